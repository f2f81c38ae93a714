"""Reading people's lists. Our writes, the hook and the clock all end in the one `refresh`."""

import asyncio
from collections import defaultdict
from collections.abc import Awaitable, Callable, Collection, Mapping
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, timedelta
from functools import partial
from pathlib import Path
from typing import TypeVar

from sqlalchemy import Connection

from harness.common.clock import Clock
from harness.common.ids import PersonId, TaskId
from harness.dates.stored import end_of
from harness.dates.stored import stamp as date_stamp
from harness.people import directory
from harness.people.person import Person
from harness.store import journal
from harness.store.database import Database
from harness.tasks import seen
from harness.tasks.changes import TasksChanged, compare
from harness.tasks.export_cache import Export, ExportCache
from harness.tasks.instances import Written, make_instances
from harness.tasks.series import needs_collecting
from harness.tasks.task import Conventions
from harness.tasks.tasklist import CLOSED, TaskList
from harness.taskwarrior.binary import TaskBinary
from harness.taskwarrior.client import MAX_UUIDS_PER_CALL, Taskwarrior
from harness.taskwarrior.filters import Filter
from harness.taskwarrior.paths import ListPaths
from harness.taskwarrior.records import DATE_FIELDS, Record
from harness.taskwarrior.shell_lock import acquire_shell_lock, release_shell_lock
from harness.taskwarrior.taskrc import is_on

T = TypeVar("T")

NOT_CLOSED = "status.not:completed and status.not:deleted"
MAX_REUSE = timedelta(minutes=30)
"""Urgency creeps with time, even while no file changes."""
MAX_CLOSED_KEPT = 200
MAX_ROUNDS = 3
"""Of making instances in one read: what was stored, or changed meanwhile, may call for more."""
THREADS = 16
"""Mostly waiting on `task`. There are enough that one hung list holds nobody else up."""
THREADS_EACH = 2
"""A person's calls queue for their list's lock, so more threads would only wait there."""


class TaskLists:
    def __init__(
        self,
        database: Database,
        binary: TaskBinary,
        home: Path,
        clock: Clock,
        install_hooks: Callable[[ListPaths], None],
    ) -> None:
        self.database = database
        self.binary = binary
        self.home = home
        self.clock = clock
        self.listeners: list[Callable[[TasksChanged], Awaitable[None]]] = []
        """Awaited before the change is recorded as seen, so a crash repeats it and loses none."""
        self.makes_instances = False
        """Only a running coach that may write does, not the owner's commands."""
        self._install_hooks = install_hooks
        self._threads = ThreadPoolExecutor(THREADS, "task")
        self._wrappers: dict[PersonId, Taskwarrior] = {}
        self._exports = ExportCache()
        self._timed_in: dict[PersonId, str] = {}
        """The zone to which each person's open instances were last set."""
        self._locks: defaultdict[PersonId, asyncio.Lock] = defaultdict(asyncio.Lock)
        self._thread_slots: defaultdict[PersonId, asyncio.Semaphore] = defaultdict(
            partial(asyncio.Semaphore, THREADS_EACH)
        )

    def lock(self, person: Person) -> asyncio.Lock:
        """Held from a write's first read to its refresh, so the change is known to be ours."""
        return self._locks[person.id]

    def wrapper(self, person: Person) -> Taskwarrior:
        place = ListPaths.of(person, self.home)
        known = self._wrappers.get(person.id)
        if known is None or known.paths != place:
            self._exports.drop(person.id)
            self._timed_in.pop(person.id, None)
            exists = person.list_stamp is not None
            known = Taskwarrior(self.binary, place, self._install_hooks, must_exist=exists)
            self._wrappers[person.id] = known
        return known

    async def call(self, person: Person, work: Callable[[Taskwarrior], T]) -> T:
        async with self._thread_slots[person.id]:
            return await asyncio.wrap_future(self._threads.submit(work, self.wrapper(person)))

    def last_seen(self, person: Person) -> TaskList:
        """For reading a record's dates in the light of its series. Never to show or write from."""
        export = self._exports.get(person.id)
        return export.tasks if export else TaskList((), person.list_zone)

    async def exists(self, person: Person) -> bool:
        """False until something reads or writes their list, which makes it."""
        return bool(person.link or person.list_stamp or await self._stamp(person))

    async def current(self, person: Person) -> Export:
        """The last export, while the list's files are unchanged and no date in it has passed."""
        stamp = await self._stamp(person)
        if export := self._reusable(person, stamp):
            return export
        async with self.lock(person):
            stamp = await self._stamp(person)
            return self._reusable(person, stamp) or await self.refresh(person)

    async def refresh(
        self, person: Person, ours: Mapping[TaskId, Record | None] | None = None
    ) -> Export:
        """Exports, compares and publishes. The caller holds the person's lock."""
        self.wrapper(person)
        last = self._exports.get(person.id)

        def load(db: Connection) -> tuple[Person, list[Record], dict[TaskId, Record | None]]:
            interrupted = reversed(journal.intended(db, person.id))
            return (
                directory.load(db, person.id) or person,
                [] if last else seen.load(db, person.id),
                {TaskId(entry.subject): entry.before for entry in interrupted},
            )

        person, stored, interrupted = await self.database.read(load)
        written = interrupted | dict(ours or {})
        now = self.clock().astimezone(person.zone)
        is_new_zone = self._timed_in.get(person.id) != person.zone.key

        def read(task: Taskwarrior) -> tuple[Export, TasksChanged]:
            previous = last.tasks if last else _list_of(stored, task, person)
            export = _read(task, person, previous, written, now)
            made: Written = {}
            for _ in range(MAX_ROUNDS if self.makes_instances else 0):
                if not (stored_now := _keep_up(task, export, now, is_new_zone=is_new_zone)):
                    break
                made, faults = stored_now | made, export.faults
                export = _read(task, person, previous, written | made, now)
                export.faults = faults
            changes = compare(previous, export.tasks, export.closed, made | written)
            is_first = person.list_stamp is None
            return export, TasksChanged(person, previous, export.tasks, changes, is_first)

        export, event = await self.call(person, read)
        if self.makes_instances and not export.faults:
            self._timed_in[person.id] = person.zone.key
        for listener in self.listeners if event.changes else ():
            await listener(event)
        if event.changes or export.stamp != person.list_stamp:
            await self.database.write(partial(seen.save, event=event, stamp=export.stamp, now=now))
        earlier = list(last.closed.items())[-MAX_CLOSED_KEPT:] if last else []
        still_closed = {uuid: task for uuid, task in earlier if uuid not in export.tasks.tasks}
        export.closed = still_closed | export.closed
        self._exports.keep(person.id, export)
        return export

    def close(self) -> None:
        self._threads.shutdown(wait=False, cancel_futures=True)

    async def _stamp(self, person: Person) -> str:
        """Takes none of the person's thread slots, so a hung call cannot delay it."""
        return await asyncio.wrap_future(self._threads.submit(self.wrapper(person).paths.stamp))

    def _reusable(self, person: Person, stamp: str) -> Export | None:
        export = self._exports.get(person.id)
        if not (export and export.stamp == stamp and export.read_at.tzinfo == person.zone):
            return None
        return export if export.read_at <= self.clock() < export.good_until else None


def _list_of(records: list[Record], task: Taskwarrior, person: Person) -> TaskList:
    conventions = Conventions.of(task.settings(), records, person.link)
    return TaskList(records, person.list_zone, conventions)


def _keep_up(task: Taskwarrior, export: Export, now: datetime, *, is_new_zone: bool) -> Written:
    if not any(each.is_series for each in export.tasks.tasks.values()):
        return {}
    with task.opened():
        # Where 3.x may not renumber, it makes no instances, so the coach makes them in its place.
        native = task.binary.major >= 3 and is_on(task.settings(), "recurrence")
        return make_instances(
            task, export.tasks, now, export.faults, native=native, is_new_zone=is_new_zone
        )


def _read(
    task: Taskwarrior,
    person: Person,
    previous: TaskList,
    written: Collection[TaskId],
    now: datetime,
) -> Export:
    named = written if len(written) <= MAX_UUIDS_PER_CALL else ()
    wanted = Filter(" or ".join([f"( {NOT_CLOSED} )", *(f"uuid:{uuid}" for uuid in named)]))
    with task.opened():
        # Stamped first: a write that lands during the export then shows as a later change.
        stamp = task.paths.stamp()
        records = task.export(wanted)
        if task.binary.major >= 3 and needs_collecting(records, person, now, task.settings):
            # A report in the shell at the same moment would make each instance a second time.
            acquire_shell_lock(task.paths)
            try:
                records = task.export(wanted, collect_garbage=True)
            finally:
                release_shell_lock(task.paths)
        tasks = _list_of(records, task, person)
        closed = {r["uuid"]: r for r in records if r["status"] in CLOSED}
        missing = {*previous.tasks, *written} - tasks.tasks.keys() - closed.keys()
        closed |= {uuid: fresh.record for uuid, fresh in task.read(missing).items()}
    tasks.ranked(now)  # Here, off the event loop: nearly every reader asks for it.
    present = date_stamp(now)
    dates = (record.get(name, "") for record in records for name in DATE_FIELDS)
    next_date = min((date for date in dates if date > present), default=None)
    good_until = min(
        now.astimezone(UTC) + MAX_REUSE,
        end_of(now.date(), now.tzinfo),
        datetime.fromisoformat(next_date or "9999-01-01T00Z"),
    )
    gone = {uuid: previous.wrap(r) for uuid, r in closed.items() if r["status"] in CLOSED}
    return Export(tasks, stamp, now, good_until, gone)
