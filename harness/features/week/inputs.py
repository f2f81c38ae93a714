"""From a person's tasks, meetings and hours to the scheduler's problem."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import date, datetime, timedelta

from harness.common.clock import DAY, MINUTE, When
from harness.common.ids import TaskId
from harness.common.words import day_of
from harness.dates.stored import SOMEDAY, end_of, start_of
from harness.features.calendar.agenda import Agenda
from harness.features.week.holding import Owed
from harness.features.week.hours import hours_on
from harness.features.week.model import (
    MIN_PIECE,
    Block,
    FreeDay,
    Need,
    Problem,
    Span,
    Work,
    to_minute,
)
from harness.features.week.timeline import without
from harness.features.work_log.learning import Learned, Length
from harness.people.person import Person
from harness.people.sides import SIDES, Side, Sides
from harness.tasks.relevance import Relevance
from harness.tasks.routines import is_routine
from harness.tasks.series import coming_instances
from harness.tasks.task import RULE, Task
from harness.tasks.tasklist import TaskList

DAYS_AHEAD = 28
STEP = 5
"""Blocks start and end on a multiple of so many minutes."""
LEAST_LEFT = 15
"""For an open task that has already had all its time."""
COMFORTABLE_SHARE = 0.8
LONGEST_RUNNING = timedelta(hours=12)
EARLY_DAYS = 4
"""How long before its day a repeat may be worked on, where its length asks for no more."""
NEVER = 2**40


@dataclass(frozen=True)
class Choice:
    """A task that the person, or their plan, put on a day or took off it."""

    uuid: TaskId
    day: date
    is_wanted: bool


@dataclass(frozen=True)
class Inputs:
    """All that a schedule depends on, apart from the time."""

    person: Person
    sides: Sides
    tasks: TaskList
    """Both sides', whatever the scope."""
    agendas: Mapping[date, Agenda]
    """Empty with no calendar."""
    accepted: tuple[Block, ...]
    choices: tuple[Choice, ...]
    """In the order of the plan."""
    learned: Learned
    owed: tuple[Owed, ...] = ()

    def side_of(self, task: Task) -> Side:
        return self.sides.of(self.person, task.project)


def days_from(now: datetime) -> list[date]:
    return [now.date() + ahead * DAY for ahead in range(DAYS_AHEAD + 1)]


def remaining(task: Task, learned: Learned, now: datetime) -> Length:
    length, worked = learned.length_of(task), learned.worked.get(task.uuid, 0)
    if (started := task.moment("start")) and timedelta() < now - started < LONGEST_RUNNING:
        worked += (now - started) // MINUTE
    if not worked:
        return length
    return replace(length, minutes=max(length.minutes - worked, min(length.minutes, LEAST_LEFT)))


def open_and_coming(tasks: TaskList, now: datetime) -> dict[TaskId, Task]:
    """The open tasks, and the instances that series will make within the schedule."""

    def is_countless_routine(task: Task) -> bool:
        is_minutely = task.rule is not None and task.rule.frequency == "MINUTELY"
        return task.is_series and is_minutely and is_routine(task)

    countless = {t for t in tasks.tasks.values() if RULE in t.record and is_countless_routine(t)}
    rest = tasks.only(t for t in tasks.tasks.values() if t not in countless) if countless else tasks
    coming = coming_instances(rest, now, end_of(days_from(now)[-1], now.tzinfo))
    return {task.uuid: task for task in (*tasks.open, *coming)}


def appointment(task: Task, learned: Learned) -> Block | None:
    """A task that is scheduled and due at one time happens then."""
    due = task.due
    if not isinstance(due, datetime) or task.when("scheduled") != due:
        return None
    if due.year >= SOMEDAY.year or is_routine(task):
        return None
    start = to_minute(due)
    return Block(task.uuid, start, start + learned.length_of(task).minutes, is_pinned=True)


def problem_of(
    inputs: Inputs,
    tasks: Mapping[TaskId, Task],
    lengths: Mapping[TaskId, Length],
    fixed: list[Block],
    now: datetime,
) -> Problem:
    time, minute = _Time(inputs, fixed, now), to_minute(now)
    wanted = {c.uuid: c.day for c in inputs.choices if c.is_wanted and c.day >= now.date()}
    after = {choice.uuid: choice.day + DAY for choice in inputs.choices if not choice.is_wanted}
    ranking = inputs.tasks.ranking(now)
    appointments = {block.uuid: block for block in fixed}
    unplaced = appointments.keys() | {u for u, t in tasks.items() if t.parent and is_routine(t)}
    unplaced |= {uuid for uuid, task in tasks.items() if task.waiting_for}
    needed_by: dict[TaskId, int] = {}
    for block in sorted(fixed, key=lambda block: -block.start):
        if block.start > time.first:
            needed_by |= dict.fromkeys(tasks[block.uuid].depends, block.start)
    due_days: defaultdict[TaskId, set[date]] = defaultdict(set)
    for task in tasks.values():
        if task.parent and task.due and task.due.year < SOMEDAY.year:
            due_days[task.parent].add(day_of(task.due, now))

    to_come = [
        replace(block, start=max(block.start, time.first))
        for block in inputs.accepted
        if block.end > time.first
    ]
    under_way = {
        block.uuid: sum(each.end - each.start for each in to_come if each.uuid == block.uuid)
        for block in inputs.accepted
        if block.start < time.first < block.end
    }

    def over_at(uuid: TaskId) -> int:
        """For an appointment, a routine or what someone else has, which no block stands for."""
        if uuid in appointments:
            return appointments[uuid].end
        return max(time.start(tasks[uuid].when(field)) for field in ("wait", "scheduled"))

    def work_of(task: Task) -> Work | None:
        uuid, side = task.uuid, inputs.side_of(task)
        relevance = ranking.relevance.get(uuid, Relevance.COMING_UP)
        minutes = _rounded_up(lengths[uuid].minutes)
        # The first minutes of a block that is under way are too few to be placed again.
        if 0 < minutes - under_way.get(uuid, minutes) < MIN_PIECE:
            minutes = under_way[uuid]
        due, expires = time.end(task.due), time.end(task.when("until"))
        if expires <= time.first:
            return None
        if relevance == Relevance.BACKLOG and task.parent and task.due:
            # The newest missed instance stands for them all.
            day = day_of(task.due, now)
            if any(day < other < now.date() for other in due_days[task.parent]):
                return None
        deadline = min(due, expires) if minute < due < NEVER else None
        # What they chose for a day outranks the task's own dates.
        planned = wanted.get(uuid) or task.when("scheduled")
        starts = [time.first, time.start(planned), time.start(after.get(uuid))]
        if uuid not in wanted:
            starts.append(time.start(task.when("wait")))
        if deadline and task.parent and task.due and not (planned or task.is_active):
            day = day_of(task.due, now)
            since = max((d + DAY for d in due_days[task.parent] if d < day), default=date.min)
            if (lead := time.first_day_for(day, since, deadline, minutes, side)) is None:
                return None
            starts.append(time.start(lead))
            days = (day - back * DAY for back in range((day - lead).days + 1))
            planned = next((d for d in days if time.free_on(d, side, deadline) >= minutes), None)
        blockers = task.depends
        depends = [blocker for blocker in blockers if blocker not in unplaced]
        for blocker in unplaced.intersection(blockers):
            starts.append(over_at(blocker))
            depends += tasks[blocker].depends
        window = None
        if planned and time.start(planned) < time.last:
            window = time.start(planned), time.end(day_of(planned, now))
        is_now = relevance <= Relevance.JUST_OVERDUE or (
            window is not None and window[1] > time.first
        )
        need = Need.BACKLOG if relevance == Relevance.BACKLOG else Need.TOP_UP
        return Work(
            uuid,
            minutes,
            _rounded_up(max(starts)),
            deadline,
            Need.STARTED if relevance == Relevance.STARTED else Need.NOW if is_now else need,
            max(1, len(inputs.tasks.priorities) - task.priority_rank),
            tuple(dict.fromkeys(depends)),
            side,
            planned=window if window and window[1] > time.first else None,
            is_timed=isinstance(planned, datetime),
            needed_by=needed_by.get(uuid),
            expires=expires if expires < NEVER else None,
            series=task.parent,
        )

    on_their_day = {
        b.uuid
        for b in to_come
        if time.start(wanted.get(b.uuid)) <= b.start < time.end(wanted.get(b.uuid))
    }

    def may_stand(block: Block) -> bool:
        if block.is_pinned:
            return not any(start < block.end and block.start < end for start, end in time.busy)
        return block.uuid in on_their_day

    place = {uuid: index for index, uuid in enumerate(wanted)}
    coming = [task for uuid, task in tasks.items() if uuid not in ranking.relevance]
    to_place = [task for task in (*ranking.order, *coming) if task.uuid not in unplaced]
    to_place.sort(key=lambda task: place.get(task.uuid, len(place)))
    return Problem(
        [work for task in to_place if (work := work_of(task))],
        time.free,
        time.last,
        [block for block in to_come if may_stand(block)],
        {side: time.usual_week(side) for side in time.free},
        has_pace=inputs.learned.pace is not None,
    )


class _Time:
    """A person's free time, and their dates as minutes."""

    def __init__(self, inputs: Inputs, fixed: Sequence[Block], now: datetime) -> None:
        self._inputs, self._now, self._days = inputs, now, days_from(now)
        self.first, self.last = _rounded_up(to_minute(now)), self.end(self._days[-1])
        meetings = (meeting for agenda in inputs.agendas.values() for meeting in agenda.meetings)
        spans = {(to_minute(each.start), to_minute(each.end)) for each in meetings}
        spans |= {(block.start, block.end) for block in fixed}
        self.busy: list[Span] = [(0, self.first), (self.last, NEVER), *spans]
        sides = SIDES if inputs.sides.is_split(inputs.person) else SIDES[:1]
        self._hours = {
            (day, side): hours_on(day, side, inputs.person.preferences, now)
            for day in (now.date() - DAY, *self._days)
            for side in sides
        }
        self.free = {side: [self._free_day(day, side) for day in self._days] for side in sides}

    def start(self, when: When | None) -> int:
        if when is None:
            return 0
        return NEVER if when.year >= SOMEDAY.year else to_minute(start_of(when, self._now.tzinfo))

    def end(self, when: When | None) -> int:
        if when is None or when.year >= SOMEDAY.year:
            return NEVER
        return to_minute(end_of(when, self._now.tzinfo))

    def free_on(self, day: date, side: Side, before: int) -> int:
        index = (day - self._days[0]).days
        spans = self.free[side][index].spans if 0 <= index < len(self._days) else ()
        return sum(max(0, min(end, before) - start) for start, end in spans)

    def first_day_for(
        self, day: date, since: date, deadline: int, minutes: int, side: Side
    ) -> date | None:
        """For an instance due that day. None if it has no hours: it is done in their own time."""
        if day > self._days[-1]:
            return max(since, day - EARLY_DAYS * DAY)
        first, found, days_free = day, 0, 0
        while True:
            free = self.free_on(first, side, deadline)
            found, days_free = found + free, days_free + bool(free)
            is_enough = found >= 2 * minutes and (days_free > 1 or (day - first).days >= EARLY_DAYS)
            is_far_off = not found and (day - first).days >= EARLY_DAYS
            if is_enough or is_far_off or first <= max(since, self._days[0]):
                break
            first -= DAY
        days = (first + ahead * DAY for ahead in range((day - first).days + 1))
        hours = (span for each in days for span in self._hours.get((each, side), ()))
        return first if any(start < deadline for start, _ in hours) else None

    def usual_week(self, side: Side) -> int:
        """The freest of the coming weeks, so that a holiday is not taken for the rule."""
        days = [day.minutes for day in self.free[side]]
        return max(sum(days[first : first + 7]) for first in range(1, DAYS_AHEAD, 7))

    def _free_day(self, day: date, side: Side) -> FreeDay:
        is_today, learned = day == self._days[0], self._inputs.learned
        # Last night's hours may still be running.
        hours = [*(self._hours[day - DAY, side] if is_today else ()), *self._hours[day, side]]
        near = [s for s in self.busy if hours and s[0] < hours[-1][1] and s[1] > hours[0][0]]
        gaps = [(_rounded_up(start), end - end % STEP) for start, end in without(hours, near)]
        spans = [(start, end) for start, end in gaps if start < end]
        free = sum(end - start for start, end in spans)
        if side != "work" or learned.pace is None:
            return FreeDay(spans, _rounded_up(round(COMFORTABLE_SHARE * free)))
        pace = max(learned.pace, MIN_PIECE) - (learned.done_today if is_today else 0)
        return FreeDay(spans, _rounded_up(max(0, min(free, pace))))


def _rounded_up(minutes: int) -> int:
    return minutes + -minutes % STEP
