"""A list of tasks parted by when each wants attention."""

from datetime import datetime, timedelta

from harness.common.words import day_of
from harness.dates.stored import end_of
from harness.tasks.task import Task

OVERDUE, TODAY, UPCOMING, LATER, CLOSED = "Overdue", "Today", "Upcoming", "Later", "Closed"
UPCOMING_DAYS = 7


def grouped(ranked: list[Task], now: datetime) -> dict[str, list[Task]]:
    """Today and Upcoming are in order of time. The others keep the order given."""
    groups: dict[str, list[Task]] = {name: [] for name in (OVERDUE, TODAY, UPCOMING, LATER, CLOSED)}
    for task in ranked:
        groups[_group_of(task, now)].append(task)
    for name in (TODAY, UPCOMING):
        groups[name].sort(key=lambda task: (not task.is_active, _next_time(task, now)))
    return {name: tasks for name, tasks in groups.items() if tasks}


def _group_of(task: Task, now: datetime) -> str:
    if not task.is_open:
        return LATER if task.is_series else CLOSED
    if task.is_overdue(now):
        return OVERDUE
    days = [day_of(when, now) for when in (task.due, task.when("scheduled")) if when]
    if task.is_active or any(day <= now.date() for day in days):
        return TODAY
    return UPCOMING if any(day <= now.date() + timedelta(UPCOMING_DAYS) for day in days) else LATER


def _next_time(task: Task, now: datetime) -> datetime:
    """Work left over from an earlier day comes after what has a time today."""
    tonight = end_of(now.date(), now.tzinfo)
    dates = filter(None, (task.due, task.when("scheduled")))
    times = (tonight if day_of(w, now) < now.date() else end_of(w, now.tzinfo) for w in dates)
    return min(times, default=tonight)
