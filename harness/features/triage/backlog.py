"""Which tasks want a decision."""

from datetime import datetime, timedelta

from harness.dates.stored import stamp, start_of
from harness.tasks.task import Task
from harness.tasks.tasklist import TaskList

STALE_AFTER = timedelta(days=30)


def backlog(tasks: TaskList, now: datetime) -> list[Task]:
    """The overdue tasks, then the stale ones."""
    overdue, stale = overdue_and_stale(tasks, now)
    return [task for task in (*overdue, *stale) if not task.is_active and not _is_ahead(task, now)]


def overdue_and_stale(tasks: TaskList, now: datetime) -> tuple[list[Task], list[Task]]:
    """Each with the most relevant first. A stale task has no date and was long left untouched."""
    present = [task for task in tasks.ranked(now) if not task.is_waiting(now)]
    cutoff = stamp(now - STALE_AFTER)
    overdue = [task for task in present if task.is_overdue(now)]
    stale = [
        task
        for task in present
        if task.due is None and (task.record.get("modified") or task.record["entry"]) < cutoff
        if not task.is_active and task.record.get("scheduled", "") < cutoff
    ]
    return overdue, stale


def _is_ahead(task: Task, now: datetime) -> bool:
    scheduled = task.when("scheduled")
    return scheduled is not None and start_of(scheduled, now.tzinfo) > now
