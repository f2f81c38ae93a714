"""A person's schedule, as every view, push and tool reads it."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from datetime import date, datetime
from functools import cached_property

from harness.common.ids import SurfaceName, TaskId
from harness.features.calendar.agenda import Agenda
from harness.features.calendar.snapshot import Meeting
from harness.features.week.holding import Held, Owed, hold
from harness.features.week.hours import hours_on
from harness.features.week.inputs import (
    Inputs,
    appointment,
    days_from,
    open_and_coming,
    problem_of,
    remaining,
)
from harness.features.week.model import MIN_PIECE, Block, Problem, Schedule, from_minute, to_minute
from harness.features.week.shortfall import schedule_with_least_short
from harness.features.work_log.learning import Length
from harness.people.scope import Scope
from harness.people.sides import Side
from harness.tasks.task import Task

BUSY = "Busy"
DAYS_SHOWN = 7


@dataclass(frozen=True, slots=True)
class Slot:
    """A block, with its task and its times in the person's zone."""

    task: Task
    start: datetime
    end: datetime
    side: Side
    is_accepted: bool = False
    is_pinned: bool = False
    is_appointment: bool = False

    @property
    def block(self) -> Block:
        return Block(self.task.uuid, to_minute(self.start), to_minute(self.end), self.is_pinned)

    @property
    def minutes(self) -> int:
        return to_minute(self.end) - to_minute(self.start)


@dataclass(frozen=True)
class Day:
    date: date
    agenda: Agenda | None
    """None with no calendar."""
    slots: tuple[Slot, ...]
    free: Mapping[Side, int]
    """The minutes that are left around meetings and appointments, before any block."""
    sides_with_hours: frozenset[Side]
    held: tuple[Held, ...] = ()

    @property
    def has_hours(self) -> bool:
        """False on a day off, for the sides that are shown."""
        return not self.sides_with_hours.isdisjoint(self.free)

    @property
    def meetings(self) -> tuple[Meeting, ...]:
        return self.agenda.meetings if self.agenda else ()


@dataclass(frozen=True)
class Week:
    """It covers today and four weeks more."""

    now: datetime
    days: tuple[Day, ...]
    tasks: Mapping[TaskId, Task]
    """Every open task, and the instances that series will make in these days."""
    lengths: Mapping[TaskId, Length]
    """What is left of each."""
    short: Mapping[TaskId, int]
    """For each deadline at risk, the minutes for which no room was found."""
    in_cycle: frozenset[TaskId]
    too_long: frozenset[TaskId]
    """Tasks that all the free time together would not hold."""
    pace: int | None
    problem: Problem
    """For trying other work. It holds both sides, whatever the scope."""
    beyond_pace: frozenset[TaskId] = frozenset()
    """Deadlines that fit only on days fuller than their pace. Empty while that is not known."""
    owed: tuple[Owed, ...] = ()
    firm_short: Mapping[TaskId, int] = field(default_factory=dict)
    """As `short`, with the tasks of guessed length left out."""

    @property
    def slots(self) -> list[Slot]:
        return [slot for day in self.days for slot in day.slots]

    @cached_property
    def outlook(self) -> "Week":
        """The first days and the deadlines at risk, with only their tasks, and no work to try."""
        days = self.days[:DAYS_SHOWN]
        named = {s.task.uuid for day in days for s in day.slots} | {*self.short, *self.beyond_pace}
        named |= self.in_cycle | self.too_long
        free = {side: each[:DAYS_SHOWN] for side, each in self.problem.free.items()}
        return replace(
            self,
            days=days,
            tasks={uuid: task for uuid, task in self.tasks.items() if uuid in named},
            lengths={uuid: self.lengths[uuid] for uuid in named},
            problem=Problem((), free, self.problem.end),
        )

    def day(self, wanted: date) -> Day | None:
        return next((day for day in self.days if day.date == wanted), None)

    def within(
        self, scope: Scope, sides: tuple[Side, ...], surface: SurfaceName | None = None
    ) -> "Week":
        """Time taken outside the scope is busy, and nothing more. `sides` are those it sees."""
        if not scope.is_scoped:
            return self
        tasks = {uuid: task for uuid, task in self.tasks.items() if scope.admits(task.project)}

        def seen(day: Day) -> Day:
            hidden = [slot for slot in day.slots if slot.task.uuid not in tasks]
            taken = [slot for slot in hidden if slot.side in sides or slot.is_appointment]
            spans = [(meeting.start, meeting.end) for meeting in day.meetings]
            others = [
                h for h in day.held if surface not in h.owed.shown_on and h.owed.side in sides
            ]
            spans += [(each.start, each.end) for each in others]
            spans = sorted([*spans, *((slot.start, slot.end) for slot in taken)])
            agenda = day.agenda or Agenda()
            meetings = tuple(Meeting(BUSY, *span) for span in spans)
            doubts = tuple(replace(doubt, title=BUSY) for doubt in agenda.doubts)
            blocks = [(slot.side, slot.minutes) for slot in taken if not slot.is_appointment]
            blocks += [(each.owed.side, each.minutes) for each in others]
            return Day(
                day.date,
                Agenda(meetings, agenda.fault, doubts) if day.agenda or meetings else None,
                tuple(slot for slot in day.slots if slot.task.uuid in tasks),
                {
                    side: max(0, minutes - sum(length for on, length in blocks if on == side))
                    for side, minutes in day.free.items()
                    if side in sides
                },
                day.sides_with_hours,
                held=tuple(each for each in day.held if surface in each.owed.shown_on),
            )

        return replace(
            self,
            days=tuple(map(seen, self.days)),
            tasks=tasks,
            owed=tuple(each for each in self.owed if surface in each.shown_on),
            lengths={uuid: self.lengths[uuid] for uuid in tasks},
            short={uuid: minutes for uuid, minutes in self.short.items() if uuid in tasks},
            firm_short={uuid: lack for uuid, lack in self.firm_short.items() if uuid in tasks},
            in_cycle=self.in_cycle & frozenset(tasks),
            too_long=self.too_long & frozenset(tasks),
            beyond_pace=self.beyond_pace & frozenset(tasks),
        )


def at_risk_at_pace(problem: Problem, result: Schedule, pace: int | None) -> frozenset[TaskId]:
    """Work already done today is no risk to a deadline that a usual day's work from now meets."""
    if pace is None or not result.beyond_comfort:
        return frozenset()
    dated = {work.uuid for work in problem.work if work.side == "work" and work.deadline}
    tonight = max((end for _, end in problem.free["work"][0].spans), default=0)
    load, at_risk = 0, set()
    for block in result.blocks:
        if block.uuid in dated:
            load += block.end - block.start
            if load > max(pace, MIN_PIECE) or block.end > tonight:
                at_risk.add(block.uuid)
    return frozenset(at_risk & result.beyond_comfort)


def without_guesses(problem: Problem, lengths: Mapping[TaskId, Length]) -> Problem:
    """A guess at a length is no ground for a warning, nor does it crowd others out."""
    return replace(problem, work=[each for each in problem.work if lengths[each.uuid].is_firm])


def _firm_short(
    problem: Problem, lengths: Mapping[TaskId, Length], short: Mapping[TaskId, int]
) -> Mapping[TaskId, int]:
    if not any(lengths[uuid].is_firm for uuid in short):
        return {}
    firm = without_guesses(problem, lengths)
    return short if len(firm.work) == len(problem.work) else schedule_with_least_short(firm).short


def work_out(inputs: Inputs, now: datetime) -> Week:
    """Pure, so that other inputs can be tried without storing anything."""
    tasks = open_and_coming(inputs.tasks, now)
    lengths = {uuid: remaining(task, inputs.learned, now) for uuid, task in tasks.items()}
    fixed = [block for task in tasks.values() if (block := appointment(task, inputs.learned))]
    problem = problem_of(inputs, tasks, lengths, fixed, now)
    result = schedule_with_least_short(problem)
    held, blocks = hold(inputs.owed, problem, tasks, result.blocks, fixed, inputs.accepted, now)
    accepted: defaultdict[TaskId, list[Block]] = defaultdict(list)
    for each in inputs.accepted:
        accepted[each.uuid].append(each)

    def slot(block: Block, *, is_appointment: bool) -> Slot:
        task = tasks[block.uuid]
        return Slot(
            task,
            from_minute(block.start, now.tzinfo),
            from_minute(block.end, now.tzinfo),
            inputs.side_of(task),
            any(each.start <= block.start < each.end for each in accepted[block.uuid]),
            block.is_pinned,
            is_appointment,
        )

    slots = [slot(block, is_appointment=True) for block in fixed if block.start < problem.end]
    slots += [slot(block, is_appointment=False) for block in blocks]
    by_day: defaultdict[date, list[Slot]] = defaultdict(list)
    for placed in sorted(slots, key=lambda slot: slot.start.timestamp()):
        by_day[placed.start.date()].append(placed)
    days = (
        Day(
            day,
            inputs.agendas.get(day),
            tuple(by_day[day]),
            {side: free[index].minutes for side, free in problem.free.items()},
            frozenset(s for s in problem.free if hours_on(day, s, inputs.person.preferences, now)),
            held=tuple(each for each in held if each.start.date() == day),
        )
        for index, day in enumerate(days_from(now))
    )
    room = {side: sum(day.minutes for day in free) for side, free in problem.free.items()}
    too_long = frozenset(work.uuid for work in problem.work if work.minutes > room[work.side] > 0)
    in_cycle, pace = frozenset(result.in_cycle), inputs.learned.pace
    return Week(
        now,
        tuple(days),
        tasks,
        lengths,
        result.short,
        in_cycle,
        too_long,
        pace,
        problem,
        at_risk_at_pace(problem, result, pace),
        owed=inputs.owed,
        firm_short=_firm_short(problem, lengths, result.short),
    )
