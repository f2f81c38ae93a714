"""What every command starts from: the coach's folder, its database, and people's lists."""

import asyncio
from collections.abc import AsyncIterator, Iterator
from contextlib import ExitStack, asynccontextmanager, contextmanager, suppress
from dataclasses import dataclass
from datetime import datetime
from functools import partial
from pathlib import Path

from sqlalchemy import Connection, NullPool, create_engine
from sqlalchemy.exc import DBAPIError

from bot import ownership
from bot.backup import backups_folder
from bot.platforms import CHATS
from bot.settings import Settings, sqlite_url
from harness.common.clock import Clock
from harness.common.errors import CoachError
from harness.common.extras import require_extra
from harness.common.words import one_line
from harness.people import directory
from harness.people.admission import Policy, apply_policy, parse_account
from harness.people.person import Person
from harness.store.database import Database
from harness.tasks.changes import TasksChanged
from harness.tasks.lists import TaskLists
from harness.taskwarrior.binary import find_taskwarrior
from harness.taskwarrior.paths import PEOPLE, ListPaths
from hooks.install import SECRET_FILE, install_hooks
from migrations.runner import (
    changing_schema,
    lock_schema,
    revisions,
    stored_revision,
    upgrade,
    written_revision,
)

OWNERS_NUMBER = "1"


@dataclass(frozen=True)
class Home:
    settings: Settings
    policy: Policy
    clock: Clock
    database: Database
    lists: TaskLists

    async def person(self, account: str | None) -> Person:
        """The person of a `--user` option: the owner unless it names an account."""
        if account is None:
            return await self.database.read(directory.owner)
        find = partial(directory.with_account, account=parse_account(account, CHATS))
        if person := await self.database.read(find):
            return person
        raise CoachError(f"Nobody has the account {account}.", remedy="`coach people` lists them.")


def make_folder(settings: Settings) -> None:
    try:
        settings.coach_home.mkdir(mode=0o700, parents=True, exist_ok=True)
    except OSError as error:
        raise CoachError(
            f"I cannot use {settings.coach_home}: {error.strerror}.",
            remedy="Set COACH_HOME to a folder that you can write to.",
        ) from None


def connect(settings: Settings) -> Database:
    """SQLite gives its log files the mode of the database, so that is made first."""
    url = settings.sqlalchemy_url
    if url.startswith("postgresql"):
        require_extra("postgres", "A PostgreSQL DATABASE_URL")
    database = Database(url)
    make_folder(settings)
    if path := sqlite_file(database):
        try:
            if settings.database_url and path.exists():
                _refuse_foreign(path)
            if not path.exists():
                path.touch(0o600)
            elif path.is_file() and path.stat().st_mode & 0o007:
                path.chmod(0o600)
        except OSError as error:
            raise CoachError(
                f"I cannot use the database file {path}: {error.strerror}.",
                remedy="Check DATABASE_URL and COACH_HOME, and who owns that folder.",
            ) from None
    return database


def _refuse_foreign(path: Path) -> None:
    """Before our own connection changes its journal mode. A damaged file is reported later."""
    engine = create_engine(sqlite_url(path), poolclass=NullPool)
    with suppress(DBAPIError), engine.connect() as db:
        written_revision(db)


def sqlite_file(database: Database) -> Path | None:
    return Path(database.engine.url.database or "") if database.is_sqlite else None


def passes_integrity_check(sqlite: Connection) -> bool:
    return bool(sqlite.exec_driver_sql("PRAGMA quick_check(1)").scalar() == "ok")


@contextmanager
def translate_database_errors(database: Database) -> Iterator[None]:
    """Turns the database's own errors into a fault with a remedy."""
    try:
        yield
    except DBAPIError as error:
        reason = one_line(str(error.orig).partition("\n")[0], 300).rstrip(".")
        if path := sqlite_file(database):
            raise CoachError(
                f"The database {path} cannot be used: {reason}.",
                remedy="Check that the disk has room, or bring back a backup with `coach restore`.",
            ) from None
        raise CoachError(
            f"PostgreSQL cannot be used: {reason}.",
            remedy="Check that the server is running and that DATABASE_URL is right.",
        ) from None


def migrate(database: Database, settings: Settings, now: datetime) -> None:
    """Refuses another home's database before anything is read from it or changed."""
    home = settings.coach_home
    with translate_database_errors(database):
        with database.engine.connect() as db:
            if stored_revision(db) == revisions()[-1] and ownership.is_recorded(db, home):
                return
            ownership.require_own(db, settings)
        with _migrated(database, home, now) as db:
            # Two homes may both have found it new.
            ownership.require_own(db, settings)
            ownership.record(db, home)


def hand_over(database: Database, home: Path, now: datetime) -> None:
    """To a home that may lack its lists, each of which then starts empty."""
    with _migrated(database, home, now) as db:
        for person in directory.find(db):
            place = ListPaths.of(person, home)
            given = place.folder / SECRET_FILE
            if given.exists() and person.secret not in given.read_text():
                raise CoachError(
                    f"{home / PEOPLE} holds another coach's lists, which would go to other people.",
                    remedy="Use an empty COACH_HOME, or move that folder away.",
                )
            if not person.link and not place.data.exists():
                directory.switch_list(db, person.id, None, person.list_zone.key, now)
        ownership.record(db, home)


@contextmanager
def _migrated(database: Database, home: Path, now: datetime) -> Iterator[Connection]:
    """A database that holds anything is backed up before it is migrated."""
    with database.engine.connect() as db:
        revision, newest = stored_revision(db), revisions()[-1]
    if not revision:
        _refuse_orphaned_lists(home)
    elif revision != newest:
        from bot.backup.archive import write_backup

        path = backups_folder(home) / f"before-migration-{newest}.zip"
        write_backup(database.engine, home, path, now)
    with changing_schema(database.engine) as db:
        upgrade(db)
        yield db


def _refuse_orphaned_lists(home: Path) -> None:
    """A new database counts people from 1 again, and a folder is named for its person's number."""
    used = (secret.parent.name for secret in (home / PEOPLE).glob(f"*/{SECRET_FILE}"))
    if any(number != OWNERS_NUMBER for number in used):
        raise CoachError(
            f"The database is empty, but {home / PEOPLE} holds other people's lists, "
            "which would go to whoever is admitted next.",
            remedy="Check DATABASE_URL, bring back a backup with `coach restore --force`, "
            "or move that folder away.",
        )


@asynccontextmanager
async def open_home(
    settings: Settings, clock: Clock, *, shuts_out: bool = False
) -> AsyncIterator[Home]:
    """Migrates the database and makes the owner. `shuts_out` is for `coach run` alone."""
    if shuts_out:
        settings.require_both_slack_tokens()
    policy = settings.policy()
    binary = find_taskwarrior(settings.coach_task_bin)
    database = connect(settings)
    lists = TaskLists(database, binary, settings.coach_home, clock, install_hooks)

    async def record(event: TasksChanged) -> None:
        # Imported late: the wiring builds on this module, and most commands never need it.
        from bot.wiring import declared_features
        from harness.dispatch.redraw import record_changes

        await record_changes(database, declared_features(), clock, event)

    # Whoever reads a list marks its changes as seen, so a command must record them as well.
    lists.listeners = [record]

    def admit(db: Connection) -> None:
        lock_schema(db)
        apply_policy(db, policy, clock(), shuts_out=shuts_out)

    in_use = ExitStack()
    try:
        await asyncio.to_thread(migrate, database, settings, clock())
        with translate_database_errors(database):
            await asyncio.to_thread(in_use.enter_context, ownership.using(database))
            await database.write(admit)
        yield Home(settings, policy, clock, database, lists)
    finally:
        lists.close()
        in_use.close()
        database.close()
