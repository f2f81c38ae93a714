"""Which open tasks matter now. Lists, the panel, the plan and the model's view share this order."""

from dataclasses import dataclass
from datetime import date, datetime, timedelta
from enum import IntEnum

from harness.common.ids import TaskId
from harness.common.words import day_of
from harness.dates.stored import start_of
from harness.tasks.task import Task

DUE_SOON = timedelta(days=3)
COMING_UP = timedelta(days=14)
RECENT = timedelta(days=7)
"""A task that has been overdue, or left started, for longer is no longer live work."""


class Relevance(IntEnum):
    STARTED = 0
    TODAY = 1
    JUST_OVERDUE = 2
    SOON = 3
    HIGH_PRIORITY = 4
    COMING_UP = 5
    ANY_TIME = 6
    BACKLOG = 7
    HIDDEN = 8

    @property
    def is_live(self) -> bool:
        return self <= Relevance.HIGH_PRIORITY


@dataclass(frozen=True)
class Ranking:
    order: list[Task]
    relevance: dict[TaskId, Relevance]
    holds_up: dict[TaskId, Task]
    """For a task that blocks live work, directly or not, the most pressing such work."""
    made_at: datetime
    valid_until: datetime

    def holds_at(self, now: datetime) -> bool:
        is_current = self.made_at.timestamp() <= now.timestamp() < self.valid_until.timestamp()
        return is_current and self.made_at.tzinfo == now.tzinfo


def rank(tasks: list[Task], now: datetime) -> Ranking:
    """A blocker is as relevant as what it holds up, and comes before it."""
    newest_missed = _newest_missed(tasks, now)
    relevance: dict[TaskId, Relevance] = {}
    keys: dict[TaskId, tuple[float, ...]] = {}
    for task in tasks:
        uuid, due = task.uuid, _day(task, "due", now)
        relevance[uuid] = _relevance(task, due, now, newest_missed)
        keys[uuid] = _sort_key(task, due, relevance[uuid], now)
    by_uuid = {task.uuid: task for task in tasks}
    holds_up: dict[TaskId, Task] = {}
    depth: dict[TaskId, int] = {}
    live = [task for task in tasks if task.depends and relevance[task.uuid].is_live]
    for work in sorted(live, key=lambda task: keys[task.uuid]):
        chain = [work]
        for blocked in chain:
            for uuid in blocked.depends:
                if uuid in by_uuid and uuid not in holds_up and uuid != work.uuid:
                    holds_up[uuid] = holds_up.get(work.uuid, work)
                    chain.append(by_uuid[uuid])
                    if keys[uuid] > keys[blocked.uuid]:
                        keys[uuid], relevance[uuid] = keys[blocked.uuid], relevance[blocked.uuid]
                        depth[uuid] = depth.get(blocked.uuid, 0) + 1
    order = sorted(tasks, key=lambda task: (keys[task.uuid], -depth.get(task.uuid, 0), task.uuid))
    midnight = start_of(now.date() + timedelta(days=1), now.tzinfo)
    waits = (start_of(wait, now.tzinfo) for task in tasks if (wait := task.when("wait")))
    return Ranking(order, relevance, holds_up, now, min([midnight, *(w for w in waits if w > now)]))


def _relevance(
    task: Task, due: date, now: datetime, newest_missed: dict[TaskId, Task]
) -> Relevance:
    today, scheduled = now.date(), _day(task, "scheduled", now)
    started = task.moment("start")
    if started and now - started <= RECENT:
        return Relevance.STARTED
    if task.is_waiting(now):
        return Relevance.HIDDEN
    if today in (due, scheduled) or (_day(task, "wait", now) == today and task.waiting_for):
        return Relevance.TODAY
    if due < today and task.parent and newest_missed[task.parent] is not task:
        return Relevance.BACKLOG
    if today - RECENT <= due < today:
        return Relevance.JUST_OVERDUE
    if today < due <= today + DUE_SOON or today - RECENT <= scheduled <= today + DUE_SOON:
        return Relevance.SOON
    if task.is_high_priority:
        return Relevance.HIGH_PRIORITY
    if today < min(due, scheduled) <= today + COMING_UP or today < due <= today + COMING_UP:
        return Relevance.COMING_UP
    return Relevance.BACKLOG if due < today else Relevance.ANY_TIME


def _sort_key(task: Task, day: date, relevance: Relevance, now: datetime) -> tuple[float, ...]:
    """Taskwarrior's urgency only breaks ties, since it grows with a task's age."""
    due = task.due and start_of(task.due, now.tzinfo).timestamp()
    if relevance in (Relevance.JUST_OVERDUE, Relevance.BACKLOG):
        within: tuple[float, ...] = (task.priority_rank, -(due or 0))
    elif relevance == Relevance.HIGH_PRIORITY:
        within = (day < now.date(), task.priority_rank, abs((day - now.date()).days))
    elif relevance in (Relevance.TODAY, Relevance.SOON, Relevance.COMING_UP):
        is_whole_day = not isinstance(task.due, datetime)
        within = (abs((day - now.date()).days), is_whole_day, due or 0, task.priority_rank)
    else:
        within = (not task.is_active,)
    return relevance, *within, -task.urgency


def _newest_missed(tasks: list[Task], now: datetime) -> dict[TaskId, Task]:
    """By series. One missed instance stands for them all."""
    missed = (task for task in tasks if task.parent and _day(task, "due", now) < now.date())
    return {task.parent: task for task in sorted(missed, key=_stored_due) if task.parent}


def _stored_due(task: Task) -> str:
    return str(task.record["due"])


def _day(task: Task, field: str, now: datetime) -> date:
    when = task.when(field)
    return day_of(when, now) if when else date.max
