"""The work log: time worked, and postponements."""

from datetime import datetime, timedelta

from sqlalchemy import Connection, Executable, delete

from harness.dispatch.feature import Feature
from harness.features.work_log import work_log
from harness.features.work_log.tables import postponements
from harness.tasks.changes import TasksChanged

POSTPONEMENTS_KEPT = timedelta(days=60)


def work_log_feature() -> Feature:
    return Feature(on_tasks_changed=[_observe], expired=[_old_postponements])


def _observe(db: Connection, event: TasksChanged, now: datetime) -> None:
    for change in event.changes:
        work_log.observe(db, event.person.id, change, now)


def _old_postponements(now: datetime) -> Executable:
    return delete(postponements).where(postponements.c.at < now - POSTPONEMENTS_KEPT)
