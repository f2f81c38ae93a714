"""Linking a calendar, and writing to it. The server and the commands take turns by a file lock."""

import asyncio
from dataclasses import dataclass, replace
from datetime import datetime
from functools import partial
from pathlib import Path

import filelock
from sqlalchemy import Connection, delete, select, update

from harness.common.codec import Codec
from harness.common.errors import CoachError
from harness.common.ids import PersonId
from harness.features.calendar.tables import calendar_links
from harness.features.calendar_sync.caldav import Login, NeedsLinking, connect
from harness.features.calendar_sync.events import Event
from harness.features.calendar_sync.writing import Wanted, write_blocks
from harness.features.week import accepted
from harness.people import directory
from harness.people.person import Actor
from harness.people.sides import Sides
from harness.store.database import Database, upsert
from harness.store.files import write_file
from harness.tasks.describe import title
from harness.tasks.reader import TaskReader
from harness.taskwarrior.paths import person_folder

LOGIN: Codec[Login] = Codec(Login)
LOGIN_FILE = "caldav-login.json"
"""In the person's folder, which is removed with them. A backup takes only the files it names."""
HIDDEN = "Busy"


@dataclass(frozen=True)
class Link:
    url: str
    failing_since: datetime | None
    told: str | None
    """The kind of the present fault, once the person has heard of it."""


def load(db: Connection, person: PersonId) -> Link | None:
    row = db.execute(select(calendar_links).where(calendar_links.c.person_id == person)).first()
    return Link(row.url, row.failing_since, row.told) if row else None


def linked(db: Connection) -> list[PersonId]:
    return list(db.scalars(select(calendar_links.c.person_id)))


def change(db: Connection, person: PersonId, **columns: object) -> None:
    db.execute(update(calendar_links).where(calendar_links.c.person_id == person), columns)


def read_login(home: Path, person: PersonId) -> Login:
    try:
        return LOGIN.load((person_folder(home, person) / LOGIN_FILE).read_bytes())
    except (FileNotFoundError, ValueError):
        raise NeedsLinking(
            "I no longer have the calendar's password: backups leave it out."
        ) from None


class Links:
    def __init__(self, database: Database, home: Path, reader: TaskReader, sides: Sides) -> None:
        self._database = database
        self._home = home
        self._reader = reader
        self._sides = sides

    async def of(self, person: PersonId) -> Link | None:
        return await self._database.read(partial(load, person=person))

    async def link(self, actor: Actor, login: Login) -> None:
        person = actor.person_id
        async with connect(login) as calendar:
            await calendar.check()
        login = replace(login, url=str(calendar.url))

        def store(db: Connection) -> None:
            row = {"person_id": person, "url": login.url, "failing_since": None, "told": None}
            upsert(db, calendar_links, dict(row))
            directory.change(db, person, wake_at=actor.now)

        async with self._lock(person):
            if (link := await self.of(person)) and link.url != login.url:
                raise CoachError(
                    f"The blocks already go to {link.url}.",
                    remedy="Run `coach unlink-calendar` first, which takes them out of it.",
                )
            await asyncio.to_thread(
                write_file, self._folder(person) / LOGIN_FILE, LOGIN.dump(login)
            )
            await self._database.write(store)

    async def unlink(self, actor: Actor) -> CoachError | None:
        """Unlinks even from a server that is gone. Returns why events had to stay, if they did."""
        person, fault = actor.person_id, None
        unlink = delete(calendar_links).where(calendar_links.c.person_id == person)
        async with self._lock(person):
            try:
                await write_blocks(self._database, actor, await self._login(person), [])
            except CoachError as error:
                fault = error
            await asyncio.to_thread((self._folder(person) / LOGIN_FILE).unlink, missing_ok=True)
            await self._database.write(lambda db: db.execute(unlink))
        return fault

    async def sync(self, actor: Actor) -> None:
        person = actor.person_id
        async with self._lock(person):
            if (link := await self.of(person)) is None:
                return
            login = await self._login(person)
            has_written = await write_blocks(
                self._database, actor, login, await self._wanted(actor)
            )
            if link.failing_since:
                if not has_written:
                    async with connect(login) as calendar:
                        await calendar.check()
                await self._database.write(
                    partial(change, person=person, failing_since=None, told=None)
                )

    async def _wanted(self, actor: Actor) -> Wanted:
        read = partial(accepted.load, person=actor.person_id, since=actor.now)
        blocks = await self._database.read(read)
        tasks = (await self._reader.list_of(actor)).tasks if blocks else {}
        wanted = []
        for block in blocks:
            if task := tasks.get(block.uuid):
                is_work = self._sides.of(actor.person, task.project) == "work"
                wanted.append((task.uuid, Event.of(block, title(task) if is_work else HIDDEN)))
        return wanted

    async def _login(self, person: PersonId) -> Login:
        return await asyncio.to_thread(read_login, self._home, person)

    def _folder(self, person: PersonId) -> Path:
        return person_folder(self._home, person)

    def _lock(self, person: PersonId) -> "filelock.AsyncFileLock":
        self._folder(person).mkdir(mode=0o700, parents=True, exist_ok=True)
        # Each try returns at once, and one in a thread could win after being cancelled.
        return filelock.AsyncFileLock(self._folder(person) / "caldav.lock", run_in_executor=False)
