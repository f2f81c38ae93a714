"""Choosing the day's tasks without a model, and fitting them into the time there is."""

from collections.abc import Collection, Iterable
from datetime import datetime, timedelta

from harness.common.ids import TaskId
from harness.common.words import day_of, full_date, relative
from harness.features.calendar.agenda import Agenda
from harness.features.calendar.snapshot import free_time
from harness.people.preferences import Preferences
from harness.scheduler import times
from harness.tasks.describe import title
from harness.tasks.relevance import DUE_SOON, Relevance
from harness.tasks.task import Task
from harness.tasks.tasklist import TaskList

USUAL_LENGTH = 5
OVERDUE_FIRST = 2
MAX_ITEMS = 10
LONG_WAIT = timedelta(days=7)
UNESTIMATED = timedelta(minutes=30)


def can_be_done(task: Task, tasks: TaskList, now: datetime) -> bool:
    return task.is_open and task.uuid not in tasks.blocked and not task.is_waiting(now)


def is_due_today(task: Task, now: datetime) -> bool:
    return task.due is not None and day_of(task.due, now) == now.date()


def candidates(tasks: TaskList, now: datetime, without: Collection[TaskId] = ()) -> list[Task]:
    """Best first. Today's work leads, and an overdue backlog does not crowd out what is coming."""
    ranking = tasks.ranking(now)

    def is_for_later(task: Task) -> bool:
        scheduled = task.when("scheduled")
        is_ahead = scheduled is not None and day_of(scheduled, now) > now.date()
        return is_ahead and not (task.is_active or is_due_today(task, now))

    possible = [
        task
        for task in ranking.order
        if task.uuid not in without and can_be_done(task, tasks, now) and not is_for_later(task)
    ]
    overdue = [task for task in possible if task.is_overdue(now) and not is_due_today(task, now)]

    def group(task: Task) -> int:
        relevance = ranking.relevance[task.uuid]
        is_live = relevance.is_live and not task.is_overdue(now)
        groups = (
            relevance <= Relevance.TODAY,
            task.uuid in ranking.holds_up,
            task in overdue[:OVERDUE_FIRST] and relevance.is_live,
            is_live,
            task in overdue[:OVERDUE_FIRST],
            True,
        )
        return groups.index(True)

    return sorted(possible, key=group)


def choose(best_first: list[Task], free: timedelta | None, now: datetime) -> list[Task]:
    """What must happen today is taken even if it overfills the day, which the plan then says."""
    picked: list[Task] = []
    for task in best_first:
        must = task.is_active or is_due_today(task, now)
        if len(picked) >= (USUAL_LENGTH + 2 if must else USUAL_LENGTH):
            break
        if must or not picked or free is None or work_in([*picked, task]) <= free:
            picked.append(task)
    return picked


def work_in(tasks: Iterable[Task]) -> timedelta:
    return sum((task.estimate or UNESTIMATED for task in tasks), timedelta())


def overflow(planned: list[Task], free: timedelta) -> list[Task]:
    """The least important ones, without which the rest fit."""
    fitting = next(n for n in range(len(planned), -1, -1) if work_in(planned[:n]) <= free)
    return planned[fitting:]


def hours_left(preferences: Preferences, now: datetime) -> tuple[datetime, datetime]:
    """The start and end of what remains of today's working hours."""
    hours = preferences.hours
    return max(now, times.at(now.date(), hours.start, now)), times.at(now.date(), hours.end, now)


def time_left(agenda: Agenda | None, preferences: Preferences, now: datetime) -> timedelta | None:
    """Working hours still to come, less meetings. None outside working days and hours."""
    start, end = hours_left(preferences, now)
    if now.weekday() not in preferences.days or start >= end:
        return None
    free = free_time(agenda.meetings if agenda else (), start, end)
    return free - free % timedelta(minutes=5)


def reason_for(task: Task, tasks: TaskList, now: datetime) -> str:
    due = task.due
    if task.is_active:
        return "Already under way"
    if not is_due_today(task, now) and (work := tasks.ranking(now).holds_up.get(task.uuid)):
        deadline = f", due {relative(day_of(work.due, now), now)}" if work.due else ""
        return f"It holds up “{title(work)}”{deadline}"
    if due and task.is_overdue(now):
        return f"Overdue: it was due {relative(day_of(due, now), now)}"
    if due and day_of(due, now) <= (now + DUE_SOON).date():
        return f"Due {relative(day_of(due, now), now)}"
    if (scheduled := task.when("scheduled")) and day_of(scheduled, now) <= now.date():
        return f"Scheduled for {relative(day_of(scheduled, now), now)}"
    if task.is_high_priority:
        return "High priority"
    if any(task.uuid in tasks.tasks[blocked].depends for blocked in tasks.blocked):
        return "Other tasks wait for it"
    if due:
        return f"Due {relative(day_of(due, now), now)}"
    if task.priority in tasks.priorities[:-1]:
        return "Medium priority" if task.priority == "M" else f"Priority {task.priority}"
    added = day_of(task.moment("entry") or now, now)
    is_old = now.date() - added > LONG_WAIT
    return f"On your list since {full_date(added, now)}" if is_old else "Next most urgent"
