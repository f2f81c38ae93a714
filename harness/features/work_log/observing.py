"""Logging the postponements and timers that changes to the list show."""

from dataclasses import replace
from datetime import datetime

from sqlalchemy import Connection

from harness.common.ids import PersonId
from harness.common.words import day_of
from harness.features.work_log import work_log
from harness.features.work_log.sightings import Sighting, forgotten_from
from harness.tasks.changes import TasksChanged
from harness.tasks.task import Task


def observe(db: Connection, event: TasksChanged, now: datetime) -> None:
    person = event.person.id
    for change in event.changes:
        before, after = change.before, change.after
        if before and after:
            _observe_dates(db, person, before, after, now)
            start, end = before.moment("start"), after.moment("end") or after.moment("modified")
            if start and end and before.is_active and not after.is_active:
                seen = Sighting(after.uuid, after.project, start, (end - start).total_seconds())
                if end > forgotten_from(start, now.tzinfo):
                    seen = replace(seen, state="to_ask")
                work_log.store(db, person, [seen])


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
