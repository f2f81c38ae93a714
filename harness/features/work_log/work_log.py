"""What Taskwarrior does not keep: how often a task was put off, and how long it was worked on."""

from collections import Counter
from dataclasses import dataclass
from datetime import datetime, timedelta

from sqlalchemy import Connection, delete, select

from harness.common.ids import PersonId, TaskId
from harness.common.words import day_of
from harness.features.work_log.tables import postponements, work_stretches
from harness.store.database import insert_new, upsert
from harness.tasks.changes import Change

TOO_OFTEN = 3
MAX_STRETCH = timedelta(hours=12)
"""A task left started for longer was forgotten, not worked on."""


@dataclass(frozen=True)
class Stretch:
    task: TaskId
    project: str
    start: datetime
    length: timedelta


def observe(db: Connection, person: PersonId, change: Change, now: datetime) -> None:
    before, after = change.before, change.after
    if before is None or after is None:
        return
    for field in ("due", "scheduled"):
        was, became = ((when := t.when(field)) and day_of(when, now) for t in (before, after))
        if was and became and became > was:
            record_postponement(db, person, after.uuid, str(became), now)
            break
        if was and was != became:
            # An undo, or a change of mind: that postponement no longer counts.
            clear_postponements(db, person, after.uuid, str(was))
    start, end = before.moment("start"), after.moment("end") or after.moment("modified")
    if start and end and before.is_active and not after.is_active:
        key = {"person_id": person, "task": after.uuid, "start": start}
        length = {"seconds": (end - start).total_seconds(), "project": after.project}
        upsert(db, work_stretches, key | length)


def record_postponement(
    db: Connection, person: PersonId, task: TaskId, to: str, now: datetime
) -> None:
    insert_new(db, postponements, person_id=person, task=task, moved_to=to, at=now)


def clear_postponements(db: Connection, person: PersonId, task: TaskId, to: str = "") -> None:
    """Deletes the postponement to that day or, without `to`, all of the task's."""
    column = postponements.c
    which = [column.moved_to == to] if to else []
    db.execute(delete(postponements).where(column.person_id == person, column.task == task, *which))


def often_postponed(db: Connection, person: PersonId) -> dict[TaskId, int]:
    theirs = select(postponements.c.task).where(postponements.c.person_id == person)
    return {task: n for task, n in Counter(db.scalars(theirs)).items() if n >= TOO_OFTEN}


def stretches(db: Connection, person: PersonId) -> list[Stretch]:
    rows = db.execute(select(work_stretches).where(work_stretches.c.person_id == person))
    return [
        Stretch(row.task, row.project, row.start, timedelta(seconds=row.seconds))
        for row in rows
        if 0 < row.seconds <= MAX_STRETCH.total_seconds()
    ]
