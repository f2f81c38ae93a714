"""What Taskwarrior does not keep: how often a task was put off, and how long it was worked on."""

from collections import Counter
from collections.abc import Collection
from dataclasses import asdict, dataclass, fields
from datetime import date, datetime, timedelta

from sqlalchemy import ColumnElement, Connection, bindparam, delete, select, update

from harness.common.ids import PersonId, TaskId
from harness.features.work_log.sightings import Sighting, counted
from harness.features.work_log.sightings import Stretch as Stretch
from harness.features.work_log.tables import postponements, work_log_versions, work_stretches
from harness.store.database import insert_new, upsert, value_of

TOO_OFTEN = 3
RECENT = timedelta(days=60)
DROPPED = "after-"
OVERLAP_MARGIN = timedelta(days=2)
"""Read on both sides of a range, since a stretch outside it can overlap one inside."""

_VERSION = select(work_log_versions.c.version).where(
    work_log_versions.c.person_id == bindparam("person")
)
_MOVES = (
    select(postponements.c.task, postponements.c.moved_to)
    .where(postponements.c.person_id == bindparam("person"), ~postponements.c.is_forgiven)
    .where(postponements.c.at >= bindparam("since"))
    .distinct()
)


@dataclass(frozen=True)
class Postponement:
    task: TaskId
    field: str
    """`due` (also when both dates moved), `scheduled`, `plan`, or "" where it was not recorded."""
    moved_from: date | None
    """None if it had no date, or that was not recorded."""
    moved_to: date | None
    """None for a task that was dropped from a day's plan."""
    at: datetime


def stretches(
    db: Connection, person: PersonId, since: datetime | None = None, until: datetime | None = None
) -> list[Stretch]:
    """Believed work of any scope that began from `since` and before `until`, earliest first."""
    start = work_stretches.c.start
    within = [start >= since - OVERLAP_MARGIN] if since else []
    within += [start < until + OVERLAP_MARGIN] if until else []
    return [
        stretch
        for stretch in counted(sightings(db, person, *within))
        if (not since or stretch.start >= since) and (not until or stretch.start < until)
    ]


def version(db: Connection, person: PersonId) -> int:
    """Changes whenever the person's stretches do."""
    return value_of(db, _VERSION, int, person=person) or 0


def sightings(db: Connection, person: PersonId, *where: ColumnElement[bool]) -> list[Sighting]:
    columns = [work_stretches.c[field.name] for field in fields(Sighting)]
    theirs = select(*columns).where(work_stretches.c.person_id == person, *where)
    return [Sighting(*row) for row in db.execute(theirs.order_by(work_stretches.c.start))]


def store(
    db: Connection, person: PersonId, new: Collection[Sighting], gone: Collection[Sighting] = ()
) -> None:
    """Each new one replaces any of the same task, start and source."""
    column = work_stretches.c
    for old in gone:
        key = column.task == old.task, column.start == old.start, column.source == old.source
        db.execute(delete(work_stretches).where(column.person_id == person, *key))
    upsert(db, work_stretches, *({"person_id": person} | asdict(seen) for seen in new))
    if new or gone:
        upsert(db, work_log_versions, {"person_id": person, "version": version(db, person) + 1})


def postponed(
    db: Connection, person: PersonId, since: datetime | None = None, until: datetime | None = None
) -> list[Postponement]:
    """Those made from `since` and before `until`, forgiven or not, earliest first."""
    column = postponements.c
    within = ([column.at >= since] if since else []) + ([column.at < until] if until else [])
    theirs = select(postponements).where(column.person_id == person, *within)
    found = []
    for row in db.execute(theirs.order_by(column.at, column.moved_to)):
        is_dropped = row.moved_to.startswith(DROPPED)
        days = (row.moved_to.removeprefix(DROPPED), None)
        days = days if is_dropped else (row.moved_from, row.moved_to)
        was, became = (date.fromisoformat(day) if day else None for day in days)
        found.append(Postponement(row.task, row.field, was, became, row.at))
    return found


def record_postponement(
    db: Connection,
    person: PersonId,
    task: TaskId,
    to: str,
    now: datetime,
    field: str = "scheduled",
    moved_from: date | None = None,
) -> None:
    moved = {
        "field": "plan" if to.startswith(DROPPED) else field,
        "moved_from": moved_from and str(moved_from),
        "moved_to": to,
    }
    insert_new(db, postponements, person_id=person, task=task, at=now, **moved)


def bring_forward(
    db: Connection, person: PersonId, task: TaskId, field: str, was: date, became: date | None
) -> None:
    """A date that is back where it was had never been put off. Any other is forgiven."""
    column = postponements.c
    which = *_of(person, task), column.moved_to == str(was), column.field.in_((field, ""))
    is_back = column.moved_from == (became and str(became))
    db.execute(delete(postponements).where(*which, is_back))
    db.execute(update(postponements).where(*which).values(is_forgiven=True))


def clear_postponements(db: Connection, person: PersonId, task: TaskId, to: str = "") -> None:
    """Undoes the postponement to that day or, without `to`, forgives all of the task's."""
    if to:
        db.execute(delete(postponements).where(*_of(person, task), postponements.c.moved_to == to))
    else:
        db.execute(update(postponements).where(*_of(person, task)).values(is_forgiven=True))


def often_postponed(db: Connection, person: PersonId, now: datetime) -> dict[TaskId, int]:
    moves = db.execute(_MOVES, {"person": person, "since": now - RECENT})
    return {task: n for task, n in Counter(row.task for row in moves).items() if n >= TOO_OFTEN}


def _of(person: PersonId, task: TaskId) -> tuple[ColumnElement[bool], ...]:
    return postponements.c.person_id == person, postponements.c.task == task
