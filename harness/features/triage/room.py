"""Days that have room for tasks from the backlog."""

from collections.abc import Sequence
from datetime import date

from harness.common.ids import TaskId
from harness.common.words import day_of
from harness.features.week.model import TASKS_PER_DAY, Need
from harness.features.week.week import Week
from harness.tasks.task import Task


def days_with_room(tasks: Sequence[Task], week: Week) -> dict[TaskId, date]:
    """For each in turn the first day after today that holds it. One that fits none is left out."""
    work = {each.uuid: each for each in week.problem.work}
    moving = {task.uuid for task in tasks}
    # The rest only fills spare time, and gives way.
    firm = {u for u, w in work.items() if w.deadline or w.planned or w.need <= Need.NOW}
    taken: dict[tuple[date, str], dict[TaskId, int]] = {}
    for day in week.days:
        for slot in day.slots:
            if (uuid := slot.task.uuid) not in moving and (uuid in firm or slot.is_accepted):
                minutes = taken.setdefault((day.date, slot.side), {})
                minutes[uuid] = minutes.get(uuid, 0) + slot.minutes
    found: dict[TaskId, date] = {}
    for task in tasks:
        if (own := work.get(task.uuid)) is None:
            continue
        # Taskwarrior deletes a task when its `until` passes.
        last = day_of(until, week.now) if (until := task.when("until")) else date.max
        for day, free in zip(week.days[1:], week.problem.free[own.side][1:], strict=True):
            minutes = taken.setdefault((day.date, own.side), {})
            fits = sum(minutes.values()) + own.minutes <= free.comfortable
            if fits and len(minutes) < TASKS_PER_DAY and day.date <= last:
                minutes[task.uuid], found[task.uuid] = own.minutes, day.date
                break
    return found
