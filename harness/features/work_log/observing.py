"""Logging the postponements and timers that changes to the list show."""

from dataclasses import replace
from datetime import datetime

from sqlalchemy import Connection

from harness.common.ids import PersonId
from harness.common.words import day_of
from harness.features.work_log import work_log
from harness.features.work_log.sightings import Sighting, is_forgotten
from harness.features.work_log.tables import work_stretches
from harness.store import journal
from harness.store.journal import Entry
from harness.tasks.changes import TasksChanged
from harness.tasks.task import Task


def observe(db: Connection, event: TasksChanged, now: datetime) -> None:
    person = event.person.id
    is_ours = any(change.by_coach for change in event.changes)
    writes = {entry.subject: entry for entry in journal.intended(db, person)} if is_ours else {}
    for change in event.changes:
        before, after = change.before, change.after
        if before is None or after is None:
            continue
        _observe_dates(db, person, before, after, now)
        write = writes.get(change.uuid) if change.by_coach else None
        if before.is_active and not after.is_active:
            _stopped(db, person, before, after, write, now)
        elif write and after.is_active and not before.is_active:
            _started(db, person, after, write)
        if before.project != after.project:
            seen = work_log.sightings(db, person, work_stretches.c.task == after.uuid)
            work_log.store(db, person, [replace(each, project=after.project) for each in seen])


def running_timer(db: Connection, person: PersonId, task: Task) -> Sighting:
    """For an active task. One that was started in the shell may have no row yet."""
    start = task.moment("start")
    assert start is not None
    rows = (seen for seen in _timers(db, person, task) if seen.state in ("running", "asked"))
    return next(rows, Sighting(task.uuid, task.project, start, 0, "timer", "running", start))


def _timers(db: Connection, person: PersonId, task: Task) -> list[Sighting]:
    """The rows of its present `start`, the latest first."""
    column = work_stretches.c
    which = column.task == task.uuid, column.task_start == task.moment("start")
    return work_log.sightings(db, person, *which, column.source.in_(("timer", "coach")))[::-1]


def _is_undo(write: Entry | None) -> bool:
    return write is not None and write.step.startswith("undo")


def _started(db: Connection, person: PersonId, task: Task, write: Entry) -> None:
    if not _is_undo(write):
        timer = Sighting(task.uuid, task.project, write.at, 0, "timer", "running")
        work_log.store(db, person, [replace(timer, task_start=task.moment("start"))])
    elif stopped := _timers(db, person, task)[:1]:
        timer = replace(stopped[0], seconds=0, source="timer")
        timer = timer if timer.state == "asked" else replace(timer, state="running")
        work_log.store(db, person, [timer], stopped)


def _stopped(
    db: Connection, person: PersonId, before: Task, after: Task, write: Entry | None, now: datetime
) -> None:
    timer = running_timer(db, person, before)
    if _is_undo(write):
        work_log.store(db, person, [], [timer])
        return
    if write:
        # Only a write that says when the task was finished intends an `end`.
        said = (write.after or {}).get("end")
        length = (datetime.fromisoformat(said) if said else write.at) - timer.start
    else:
        end = after.moment("end") or after.moment("modified") or now
        length = end - (timer.task_start or timer.start)
    seconds = length.total_seconds()
    seen = replace(timer, seconds=max(seconds, 0), source="coach" if write else "timer")
    if seconds < 0 and write:
        # Finished "yesterday", at no known hour: all that is known is when the timer stopped.
        seen = replace(seen, seconds=max((write.at - timer.start).total_seconds(), 0))
    if not is_forgotten(seen, now.tzinfo):
        seen = replace(seen, state="believed")
    elif seen.state != "asked":
        seen = replace(seen, state="to_ask")
    work_log.store(db, person, [seen], [timer])


def _observe_dates(
    db: Connection, person: PersonId, before: Task, after: Task, now: datetime
) -> None:
    for field in ("due", "scheduled"):
        was, became = ((when := t.when(field)) and day_of(when, now) for t in (before, after))
        if was and became and became > was:
            work_log.record_postponement(db, person, after.uuid, str(became), now, field, was)
            break
        if was and was != became:
            work_log.bring_forward(db, person, after.uuid, field, was, became)
