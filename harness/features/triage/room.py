"""Days that have room for tasks from the backlog."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date

from harness.common.ids import TaskId
from harness.common.words import day_of
from harness.features.week.inputs import COMFORTABLE_SHARE
from harness.features.week.model import TASKS_PER_DAY, Need
from harness.features.week.week import Week
from harness.tasks.task import Task


@dataclass(frozen=True)
class Room:
    day: date
    is_beyond_pace: bool


def find_room(tasks: Sequence[Task], week: Week) -> dict[TaskId, Room]:
    """For each in turn, the first day after today that holds it at the person's pace.

    Failing that, the lightest day whose free hours do. A task that fits no day is left out.
    """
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
    found: dict[TaskId, Room] = {}
    for task in tasks:
        if (own := work.get(task.uuid)) is None:
            continue
        # Taskwarrior deletes a task when its `until` passes.
        last = day_of(until, week.now) if (until := task.when("until")) else date.max
        within_pace, within_hours = [], []
        for day, free in zip(week.days[1:], week.problem.free[own.side][1:], strict=True):
            minutes = taken.setdefault((day.date, own.side), {})
            if len(minutes) < TASKS_PER_DAY and day.date <= last:
                load = sum(minutes.values()) + own.minutes
                if load <= free.comfortable:
                    within_pace.append(day.date)
                elif load <= COMFORTABLE_SHARE * day.free[own.side]:
                    within_hours.append((load, day.date))
        if within_pace or within_hours:
            best = within_pace[0] if within_pace else min(within_hours)[1]
            taken[best, own.side][task.uuid] = own.minutes
            found[task.uuid] = Room(best, is_beyond_pace=not within_pace)
    return found
