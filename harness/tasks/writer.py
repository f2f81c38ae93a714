"""Carrying out steps: journalled before, and reported from what Taskwarrior holds after."""

import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from itertools import takewhile

from sqlalchemy import Connection

from harness.common.background import Background
from harness.common.errors import CoachError
from harness.common.ids import TaskId
from harness.people.person import Actor
from harness.store import journal
from harness.store.journal import Entry
from harness.store.retry import write_with_retry
from harness.tasks.describe import describe_changes, quoted
from harness.tasks.lists import TaskLists
from harness.tasks.steps import NothingToDo, Step
from harness.tasks.task import Task, changed_fields
from harness.tasks.tasklist import TaskList
from harness.taskwarrior.client import (
    MAX_UUIDS_PER_CALL,
    Busy,
    FreshRecord,
    Stale,
    StillWriting,
    Taskwarrior,
)
from harness.taskwarrior.records import DAMAGED, DATE_FIELDS, Record, with_fields
from harness.taskwarrior.shell_lock import acquire_shell_lock, release_shell_lock

STAMPS = {"entry", "start", "end", "annotations"}
"""Taskwarrior sets their times itself."""
MAX_ATTEMPTS = 25
"""Each follows a write by someone else to the same task, within milliseconds of our read."""
RUN_SECONDS = 0.4
"""How long one `task` that stores several should take, since the person's shell waits for it."""


@dataclass
class Outcome:
    uuid: TaskId
    summary: str
    task: Task | None = None
    is_changed: bool = False
    is_failed: bool = False
    is_altered: bool = False
    """A hook of the person's stored something other than what was written."""


@dataclass
class _Write:
    step: Step
    found: FreshRecord | None
    wanted: Record
    entry: int = 0
    fault: CoachError | None = None

    @property
    def before(self) -> Record | None:
        return self.found.record if self.found else None

    def task(self, wrap: Callable[[Record], Task]) -> Task | None:
        return wrap(self.found.record) if self.found else None


class Writer:
    def __init__(self, lists: TaskLists) -> None:
        self._lists = lists
        self._database = lists.database
        self.background = Background()

    async def write(self, actor: Actor, steps: Sequence[Step]) -> list[Outcome]:
        """Checks every step before it makes any. Cancelling the caller does not cut it short."""

        async def attempt() -> list[Outcome]:
            async with self._lists.lock(actor.person):
                try:
                    return await self._write(actor, steps)
                finally:
                    release_shell_lock(self._lists.wrapper(actor.person).paths)

        return await self.background.complete(attempt)

    async def recover(self, actor: Actor) -> list[Entry]:
        """Concludes writes that a crash interrupted, and returns this request's entries."""
        async with self._lists.lock(actor.person):
            return await self._journal(actor)

    async def _write(self, actor: Actor, steps: Sequence[Step]) -> list[Outcome]:
        lists, person = self._lists, actor.person
        history = await self._journal(actor)
        last_done = {entry.subject: entry for entry in history if entry.state == "done"}

        def read(task: Taskwarrior) -> dict[TaskId, FreshRecord]:
            _lock_shell(task)
            return task.read({step.uuid for step in steps})

        found = await lists.call(person, read)
        wrap = lists.last_seen(person).wrap
        outcomes: dict[TaskId, Outcome] = {}
        writes = []
        for step in steps:
            task = _visible(actor, found.get(step.uuid), wrap)
            if (entry := last_done.get(step.uuid)) and entry.step == step.name:
                outcomes[step.uuid] = Outcome(step.uuid, entry.summary, task, is_changed=True)
                continue
            try:
                writes.append(_Write(step, found.get(step.uuid), _wanted(actor, step, task)))
            except NothingToDo as reason:
                outcomes[step.uuid] = Outcome(step.uuid, str(reason), task)
        if writes:

            def intend(db: Connection) -> None:
                for write in writes:
                    write.entry = _journal_intent(db, actor, write)

            await self._database.write(intend)
            await self._carry_out_all(actor, writes, wrap)
            outcomes |= await self._conclude(actor, writes)
        return [outcomes[step.uuid] for step in steps]

    async def _carry_out_all(
        self, actor: Actor, writes: list[_Write], wrap: Callable[[Record], Task]
    ) -> None:
        """In order, as many to a run of `task` as the last run's pace allows."""
        lists, person = self._lists, actor.person
        position, limit, alone_until = 0, 1, 0
        while position < len(writes):
            try:
                if position:
                    await lists.call(person, partial(_lock_again, writes[position - 1]))
            except CoachError as fault:
                # Not raised: those already stored must be reported, or they would be asked again.
                for write in writes[position:]:
                    write.fault = fault
                return
            began = time.monotonic()
            group = writes[position : position + (limit if position >= alone_until else 1)]
            if len(group) > 1:
                group = await lists.call(person, partial(_sharing_a_run, group))
            if len(group) == 1:
                await self._carry_out(actor, group[0], wrap)
            elif left := await lists.call(person, partial(_store_together, group)):
                # One at a time, a task that is stale or refused costs the others nothing.
                writes = [*writes[:position], *left, *writes[position + len(group) :]]
                alone_until = position + len(left)
                continue
            position += len(group)
            fitting = int(RUN_SECONDS * len(group) / (time.monotonic() - began))
            limit = max(1, min(fitting, MAX_UUIDS_PER_CALL))

    async def _carry_out(self, actor: Actor, write: _Write, wrap: Callable[[Record], Task]) -> None:
        step = write.step

        def store(task: Taskwarrior) -> None:
            if step.verb and write.found:
                task.apply(step.verb, write.found)
            else:
                task.put(write.wanted, write.found)

        try:
            for _ in range(MAX_ATTEMPTS):
                try:
                    return await self._lists.call(actor.person, store)
                except Stale:
                    again = await self._lists.call(actor.person, lambda t: t.read([step.uuid]))
                write.found = again.get(step.uuid)
                write.wanted = _wanted(actor, step, _visible(actor, write.found, wrap))
                await self._database.write(
                    partial(
                        journal.restate, entry=write.entry, before=write.before, after=write.wanted
                    )
                )
            write.fault = CoachError("It kept changing elsewhere.", remedy="Try again.")
        except CoachError as fault:
            write.fault = fault

    async def _conclude(self, actor: Actor, writes: list[_Write]) -> dict[TaskId, Outcome]:
        ours = {w.step.uuid: w.before for w in writes}
        try:
            export = await self._lists.refresh(actor.person, ours)
        except CoachError as fault:
            raise StillWriting(
                "I could not read your list back, so I cannot say if that change stands.",
                remedy=str(next((write.fault for write in writes if write.fault), fault)),
            ) from fault
        release_shell_lock(self._lists.wrapper(actor.person).paths)
        stored = export.closed | export.tasks.tasks

        wrap = export.tasks.wrap
        changes = [
            # Against the list as it now is, which tells a skip from a series' end.
            (write.task(wrap), wrap(task.record) if task.status == "deleted" else task)
            for write in writes
            if (task := stored.get(write.step.uuid)) and _was_stored(write, task)
        ]
        lines = describe_changes(changes, export.tasks.within(actor.scope), actor.now)

        def conclude(db: Connection) -> dict[TaskId, Outcome]:
            outcomes = {}
            for write in writes:
                uuid = write.step.uuid
                before, after = write.task(wrap), stored.get(uuid)
                if after and uuid in lines:
                    summary = lines[uuid]
                    journal.conclude(db, write.entry, "done", summary, after.record)
                    is_altered = _is_altered(write, after)
                    outcomes[uuid] = Outcome(uuid, summary, after, True, is_altered=is_altered)
                else:
                    reason = write.fault or "Taskwarrior did not store the change."
                    name = quoted(before or wrap(write.wanted))
                    summary = f"Failed: {name} was not {'changed' if before else 'added'}. {reason}"
                    journal.conclude(db, write.entry, "failed", summary, None)
                    outcomes[uuid] = Outcome(uuid, summary, after, is_failed=True)
            return outcomes

        return await write_with_retry(self._database, conclude)

    async def _journal(self, actor: Actor) -> list[Entry]:
        """This request's entries, once every interrupted write of the person's is concluded."""
        person = actor.person

        def recall(db: Connection) -> tuple[list[Entry], list[Entry]]:
            return journal.intended(db, person.id), journal.entries_of(db, person.id, actor.key)

        interrupted, history = await self._database.read(recall)
        if not interrupted:
            return history
        export = await self._lists.refresh(person)
        stored = export.closed | export.tasks.tasks

        def recover(db: Connection) -> list[Entry]:
            for entry in interrupted:
                _recover_entry(db, entry, stored, export.tasks, actor)
            return journal.entries_of(db, person.id, actor.key)

        return await self._database.write(recover)


def _visible(
    actor: Actor, found: FreshRecord | None, wrap: Callable[[Record], Task]
) -> Task | None:
    task = wrap(found.record) if found else None
    if task and not actor.scope.admits(task.project):
        raise CoachError("That task is not available here.")
    return task


def _wanted(actor: Actor, step: Step, task: Task | None) -> Record:
    record = step.make(task)
    if task and not changed_fields(task.record, record):
        raise NothingToDo(f"{quoted(task)} is already as asked.")
    if not actor.scope.admits(record.get("project", "")):
        raise CoachError(
            f"Tasks here must stay within {actor.scope}.",
            remedy="Use one of those projects, or ask me on another surface.",
        )
    return record


def _lock_shell(task: Taskwarrior) -> None:
    with task.opened():
        acquire_shell_lock(task.paths)


def _lock_again(last: _Write, task: Taskwarrior) -> None:
    if isinstance(last.fault, Busy | StillWriting):
        # Each later write would wait as long again, and fail alike.
        raise Busy("Your list was busy.", remedy="Try again in a moment.")
    _lock_shell(task)


def _sharing_a_run(writes: list[_Write], task: Taskwarrior) -> list[_Write]:
    """The first, and those after it that can safely be made again alone if their one run fails.

    A read tells which new tasks were stored. Changes need 2.6, which stores all or nothing.
    A person's hook would see a task twice.
    """
    first = writes[0]

    def is_alike(write: _Write) -> bool:
        is_same_kind = (write.step.verb, bool(write.found)) == (first.step.verb, bool(first.found))
        return is_same_kind and DAMAGED not in (write.before or {})

    with suppress(CoachError, OSError):  # Alone, the write reports it.
        if not (first.found and task.binary.major >= 3) and not task.paths.their_hooks():
            return list(takewhile(is_alike, writes)) or [first]
    return [first]


def _store_together(writes: list[_Write], task: Taskwarrior) -> list[_Write]:
    """Returns those that must be tried alone."""
    found = [write.found for write in writes if write.found]
    try:
        try:
            if found and (verb := writes[0].step.verb):
                task.apply_all(verb, found)
            else:
                task.put_all([write.wanted for write in writes], found)
        except (Busy, StillWriting):
            raise
        except (Stale, CoachError):
            # Storing a new task again would erase an edit made to it meanwhile.
            added = task.read([write.step.uuid for write in writes if not write.found])
            return [write for write in writes if write.step.uuid not in added]
    except CoachError as fault:
        for write in writes:
            write.fault = fault
    return []


def _was_stored(write: _Write, after: Task) -> bool:
    """Taskwarrior can report a failure after it has stored the change: an on-exit hook's, say."""
    if isinstance(write.fault, NothingToDo):
        return False
    if write.before is None:
        return True
    changed = set(changed_fields(write.before, after.record))
    intended = changed_fields(write.before, write.wanted)
    return bool(changed.intersection(intended) if write.fault else changed)


def _is_altered(write: _Write, after: Task) -> bool:
    """A tag or UDA that a hook adds for its own books takes nothing from what was asked."""
    wanted, stored = write.wanted, after.record
    known = {*DATE_FIELDS, "project", "priority", "depends", *wanted, *(write.before or ())}
    notes = {note["description"] for note in wanted.get("annotations", ())}
    return bool(
        (known - STAMPS).intersection(changed_fields(wanted, stored))
        or notes - {note["description"] for note in stored.get("annotations", ())}
        or ("start" in wanted and after.is_open and not after.is_active)
    )


def _journal_intent(db: Connection, actor: Actor, write: _Write) -> int:
    return journal.record(
        db,
        actor,
        "task",
        write.step.uuid,
        "",
        before=write.before,
        after=write.wanted,
        step=write.step.name,
        state="intended",
    )


def _recover_entry(
    db: Connection, entry: Entry, stored: Mapping[TaskId, Task], tasks: TaskList, actor: Actor
) -> None:
    """Keeps the entry if Taskwarrior holds what it intended, with only its own fields changed."""
    task, before, wanted = stored.get(TaskId(entry.subject)), entry.before, entry.after or {}
    after = task and task.record
    if task and before:
        intended = set(changed_fields(before, wanted))
        landed = intended.intersection(changed_fields(before, task.record))
        ours = landed and landed | ({"end"} if "status" in landed else set())
        after = (
            with_fields(before, {name: task.record.get(name) for name in ours}) if ours else None
        )
    if after:
        change = tasks.wrap(before) if before else None, tasks.wrap(after)
        seen = tasks.within(actor.person.scope_on(entry.surface))
        (summary,) = describe_changes([change], seen, actor.now).values()
        journal.conclude(db, entry.id, "done", summary, after)
    else:
        journal.discard(db, entry.id)
