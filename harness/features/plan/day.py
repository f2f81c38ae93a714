"""One day of the schedule, as a plan reads it."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass, replace
from datetime import date, datetime
from functools import cached_property

from harness.common.clock import DAY
from harness.common.ids import TaskId
from harness.common.words import day_of
from harness.features.week.hours import hours_on
from harness.features.week.model import to_minute
from harness.features.week.week import Day, Slot, Week
from harness.people.person import Actor
from harness.people.sides import SIDES, Side, Sides
from harness.tasks.relevance import Relevance
from harness.tasks.routines import is_routine
from harness.tasks.task import Task
from harness.tasks.tasklist import TaskList

MAX_ITEMS = 10


def has_hours_left(actor: Actor, day: date, side: Side) -> bool:
    hours = hours_on(day, side, actor.person.preferences, actor.now)
    return any(end > to_minute(actor.now) for _, end in hours)


@dataclass(frozen=True)
class ScheduledDay:
    actor: Actor
    sides: Sides
    side: Side | None
    """None for all that the surface may see."""
    tasks: TaskList
    week: Week
    day: Day

    @classmethod
    def of(
        cls, actor: Actor, sides: Sides, side: Side | None, tasks: TaskList, week: Week, day: Day
    ) -> "ScheduledDay":
        slots = tuple(s for s in day.slots if side in (None, s.side))
        free = {each: minutes for each, minutes in day.free.items() if side in (None, each)}
        day = replace(day, held=tuple(h for h in day.held if side in (None, h.owed.side)))
        agenda = day.agenda
        if agenda and side == "home":
            hours = hours_on(day.date, side, actor.person.preferences, actor.now)
            in_hours = (
                meeting
                for meeting in agenda.meetings
                if any(
                    s < to_minute(meeting.end) and to_minute(meeting.start) < e for s, e in hours
                )
            )
            agenda = replace(agenda, meetings=tuple(in_hours))
        return cls(
            actor, sides, side, tasks, week, replace(day, slots=slots, free=free, agenda=agenda)
        )

    @cached_property
    def now(self) -> datetime:
        return self.actor.now

    @property
    def is_today(self) -> bool:
        return self.day.date == self.now.date()

    @property
    def is_in_hours(self) -> bool:
        return not self._sides_with_hours_left.isdisjoint(self.day.free)

    @cached_property
    def _sides_with_hours_left(self) -> set[Side]:
        return {side for side in SIDES if has_hours_left(self.actor, self.day.date, side)}

    @cached_property
    def open(self) -> list[Task]:
        """The most relevant first."""
        order = self.tasks.ranking(self.now).order
        is_narrowed = self.side or self.actor.scope.is_scoped
        return list(filter(self.shows, order)) if is_narrowed else order

    @cached_property
    def appointments(self) -> list[Slot]:
        """With the blocks of repeats that are not made yet, which no plan can change either."""
        return [
            slot for slot in self.day.slots if slot.is_appointment or self.is_to_come(slot.task)
        ]

    @property
    def routines(self) -> list[Task]:
        timed = {slot.task.uuid for slot in self.day.slots}
        due = (t for t in self.open if t.parent and self.is_due(t) and t.uuid not in timed)
        return [task for task in due if is_routine(task) and self.can_be_done(task)]

    def side_of(self, task: Task) -> Side:
        return self.sides.of(self.actor.person, task.project)

    def shows(self, task: Task) -> bool:
        return self.actor.scope.admits(task.project) and self.side in (None, self.side_of(task))

    def is_to_come(self, task: Task) -> bool:
        return task.uuid not in self.tasks.tasks

    def has_hours_for(self, task: Task) -> bool:
        return self.side_of(task) in self._sides_with_hours_left

    def has_room_for(self, task: Task, minutes: int) -> bool:
        """Where only the learned pace keeps it off the day."""
        side = self.side_of(task)
        taken = sum(s.minutes for s in self.day.slots if s.side == side and not s.is_appointment)
        is_in_time = not (isinstance(task.due, datetime) and self.is_due(task))
        return bool(self.week.pace) and is_in_time and self.day.free.get(side, 0) - taken >= minutes

    def slots_of(self, task: Task) -> list[Slot]:
        return [slot for slot in self.day.slots if slot.task.uuid == task.uuid]

    def is_due(self, task: Task) -> bool:
        due = task.due
        return due is not None and day_of(due, self.now) == self.day.date

    def can_be_done(self, task: Task, after: Collection[TaskId] = ()) -> bool:
        """On that day, once the tasks in `after` are finished."""
        wait = task.when("wait")
        if not task.is_open or (wait and day_of(wait, self.now) > self.day.date):
            return False
        if task.uuid not in self.tasks.blocked:
            return True
        blockers = [uuid for uuid in task.depends if uuid in self.tasks.tasks]
        return bool(blockers) and all(uuid in after for uuid in blockers)

    def proposed(self, without: Collection[TaskId]) -> list[Task]:
        """The tasks with a block, in order of time, then what is pressing and has none."""
        relevance = self.tasks.ranking(self.now).relevance
        is_today, yesterday = self.is_today, self.day.date - DAY

        def is_pressing(task: Task) -> bool:
            due = (when := task.due) and day_of(when, self.now)
            if due == self.day.date or not is_today:
                return due == self.day.date and not self._is_finished_before(task)
            if due == yesterday or relevance[task.uuid] == Relevance.STARTED:
                return True
            return relevance[task.uuid] <= Relevance.JUST_OVERDUE and not self.has_hours_for(task)

        timed = [slot.task for slot in self.day.slots if slot not in self.appointments]
        found = {task.uuid: task for task in (*timed, *self._work(filter(is_pressing, self.open)))}
        return [task for uuid, task in found.items() if uuid not in without][:MAX_ITEMS]

    def next_best(self, without: Collection[TaskId]) -> list[Task]:
        """What else could be done on that day, in the order in which the schedule takes it up."""
        starts = {slot.task.uuid: slot.start for slot in reversed(self.week.slots)}
        place = {uuid: start.timestamp() for uuid, start in starts.items()}

        def is_for_another_day(task: Task) -> bool:
            scheduled, start = task.when("scheduled"), starts.get(task.uuid)
            if start and start.date() < self.day.date and not self.slots_of(task):
                return True
            return bool(scheduled and day_of(scheduled, self.now) > self.day.date)

        # A repeat is not done twice in a day.
        series = {slot.task.parent for slot in self.day.slots if slot.task.uuid in without} - {None}
        others = (
            t for t in self._work(self.open) if t.uuid not in without and t.parent not in series
        )
        others = (task for task in others if not is_for_another_day(task))
        return sorted(others, key=lambda task: place.get(task.uuid, float("inf")))

    def _is_finished_before(self, task: Task) -> bool:
        """By the schedule, on an earlier day."""
        earlier = (s for day in self.week.days if day.date < self.day.date for s in day.slots)
        return task.uuid not in self.week.short and any(s.task.uuid == task.uuid for s in earlier)

    def _work(self, among: Iterable[Task]) -> list[Task]:
        """What can be done, apart from appointments and routines."""
        timed = {s.task.uuid for s in self.week.slots if s.is_appointment}
        possible = (task for task in among if task.uuid not in timed and self.can_be_done(task))
        return [task for task in possible if not (task.parent and is_routine(task))]
