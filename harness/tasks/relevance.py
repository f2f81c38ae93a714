"""Which open tasks matter now."""

from dataclasses import dataclass
from datetime import datetime, timedelta

from harness.tasks.dates import end_of, start_of
from harness.tasks.task import Task

DUE_SOON = timedelta(days=3)


@dataclass(frozen=True)
class Ranking:
    order: list[Task]
    made_at: datetime
    valid_until: datetime

    def holds_at(self, now: datetime) -> bool:
        return self.made_at.tzinfo == now.tzinfo and self.made_at <= now < self.valid_until


def rank(tasks: list[Task], now: datetime) -> Ranking:
    turns: list[datetime] = [now + DUE_SOON]
    order = sorted(tasks, key=lambda task: _rank(task, now, turns))
    return Ranking(order, now, min(turn for turn in turns if turn > now))


def _rank(task: Task, now: datetime, turns: list[datetime]) -> tuple[int, float, str]:
    """Adds to `turns` the moments at which the task's rank changes."""
    group = 3 if task.is_high_priority else 4
    if due := task.due:
        soon, over = start_of(due, now.tzinfo) - DUE_SOON, end_of(due, now.tzinfo)
        turns += (soon, over)
        group = 1 if over <= now else 2 if soon <= now else group
    if wait := task.when("wait"):
        turns.append(start_of(wait, now.tzinfo))
        group = 5 if turns[-1] > now else group
    return 0 if task.is_active else group, -task.urgency, task.uuid
