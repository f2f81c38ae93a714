"""Noticing changes made outside the coach, and keeping synced lists in step."""

import asyncio
from collections.abc import Awaitable, Callable
from datetime import datetime, timedelta
from functools import partial

import structlog
from sqlalchemy import select

from harness.common.background import Background, KeyedWorkers
from harness.common.backoff import Backoff
from harness.common.clock import Clock
from harness.common.errors import CoachError, UserFacingError
from harness.common.ids import PersonId
from harness.people import directory
from harness.people.person import Person
from harness.store.database import Database
from harness.store.tables import people
from harness.tasks.changes import TasksChanged
from harness.tasks.lists import TaskLists
from harness.taskwarrior.paths import ListPaths

log = structlog.get_logger()

SYNC_EVERY = timedelta(minutes=5)
PAUSE_SECONDS = 0.2
"""Between two exports of one list, so that a script's 500 changes are read in a few."""
MAX_SYNCS_AT_ONCE = 2


class Watcher:
    def __init__(
        self,
        database: Database,
        clock: Clock,
        lists: TaskLists,
        on_sync: Callable[[Person, CoachError | None], Awaitable[None]],
    ) -> None:
        self.background = Background()
        self._database = database
        self._clock = clock
        self._lists = lists
        self._on_sync = on_sync
        self._workers = KeyedWorkers(self.background, self._look)
        self._to_sync: set[PersonId] = set()
        self._synced_at: dict[PersonId, datetime] = {}
        self._failing_to_sync: set[PersonId] = set()
        self._unreadable_stamps: dict[PersonId, str] = {}
        self._backoff = Backoff(timedelta(seconds=4), timedelta(minutes=2))
        self._sync_slots = asyncio.Semaphore(MAX_SYNCS_AT_ONCE)

    def look_soon(self, person: PersonId) -> None:
        self._workers.wake(person)

    async def sweep(self) -> None:
        """Finds changes that fired no hook. A list whose files are unchanged runs no `task`."""
        now = self._clock()
        ids = list(await self._database.read(lambda db: db.scalars(select(people.c.id)).all()))
        # In slices, so that a large workspace never keeps the database from a waiting turn.
        for start in range(0, len(ids), 50):
            batch = people.c.id.in_(ids[start : start + 50])
            found = await self._database.read(partial(directory.find, where=batch))
            stamps = await asyncio.to_thread(self._stamps, found)
            for person, stamp in zip(found, stamps, strict=True):
                last_sync = self._synced_at.get(person.id)
                if _syncs(person) and not (last_sync and last_sync <= now < last_sync + SYNC_EVERY):
                    self._to_sync.add(person.id)
                    self.look_soon(person.id)
                elif (failed := self._unreadable_stamps.get(person.id)) is not None:
                    if stamp != failed or not self._backoff.is_paused(person.id, now):
                        self.look_soon(person.id)
                elif stamp != (person.list_stamp or ""):
                    self.look_soon(person.id)

    def _stamps(self, found: list[Person]) -> list[str]:
        return [ListPaths.of(person, self._lists.home).stamp() for person in found]

    async def _look(self, person_id: PersonId) -> None:
        person = await self._database.read(partial(directory.load, person=person_id))
        if person is None:
            return
        if person_id in self._to_sync:
            await self._sync(person)
        await self._read(person)
        if person_id in self._workers.woken:
            await asyncio.sleep(PAUSE_SECONDS)

    async def _read(self, person: Person) -> None:
        try:
            await self._lists.current(person)
            self._unreadable_stamps.pop(person.id, None)
            self._backoff.reset(person.id)
        except UserFacingError as fault:
            # Only logged: the person gets the error when they next ask for something.
            log.warning("list unreadable", person=person.id, reason=str(fault))
            (self._unreadable_stamps[person.id],) = await asyncio.to_thread(self._stamps, [person])
            self._backoff.failed(person.id, self._clock())

    async def _sync(self, person: Person) -> None:
        self._to_sync.discard(person.id)
        self._synced_at[person.id] = self._clock()
        try:
            async with self._sync_slots, self._lists.lock(person):
                await self._lists.call(person, lambda task: task.sync())
        except CoachError as fault:
            self._failing_to_sync.add(person.id)
            await self._on_sync(person, fault)
        else:
            self._failing_to_sync.discard(person.id)
            await self._on_sync(person, None)

    async def on_tasks_changed(self, event: TasksChanged) -> None:
        """Syncs the coach's own writes."""
        if event.person.id in self._failing_to_sync:
            return  # Left to the schedule, or each write would wait behind the last one's sync.
        if _syncs(event.person) and any(change.by_coach for change in event.changes):
            self._to_sync.add(event.person.id)
            self.look_soon(event.person.id)


def _syncs(person: Person) -> bool:
    return bool(person.link and person.link.sync)
