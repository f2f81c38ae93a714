"""From a person's tasks, meetings and hours to the scheduler's problem."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from datetime import date, datetime, timedelta

from harness.common.ids import TaskId
from harness.dates.stored import end_of, start_of
from harness.features.calendar.agenda import Agenda
from harness.features.week.hours import hours_on
from harness.features.week.model import Block, FreeDay, Need, Problem, Span, Work, to_minute
from harness.features.week.timeline import without
from harness.features.work_log.learning import MINUTE, Learned, Length
from harness.people.person import Person
from harness.people.sides import SIDES, Side, Sides
from harness.scheduler.times import DAY
from harness.tasks.relevance import Relevance
from harness.tasks.task import Task
from harness.tasks.tasklist import TaskList

DAYS_AHEAD = 28
STEP = 5
"""Blocks start and end on a multiple of so many minutes."""
LEAST_LEFT = 15
"""For an open task that has already had all its time."""
COMFORTABLE_SHARE = 0.8
LONGEST_RUNNING = timedelta(hours=12)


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

    def side_of(self, task: Task) -> Side:
        return self.sides.of(self.person, task.project)


def days_from(now: datetime) -> list[date]:
    return [now.date() + ahead * DAY for ahead in range(DAYS_AHEAD + 1)]


def remaining(task: Task, learned: Learned, now: datetime) -> Length:
    length, worked = learned.length_of(task), learned.worked.get(task.uuid, 0)
    if (started := task.moment("start")) and timedelta() < now - started < LONGEST_RUNNING:
        worked += (now - started) // MINUTE
    return replace(length, minutes=max(length.minutes - worked, min(length.minutes, LEAST_LEFT)))


def appointment(task: Task, learned: Learned) -> Block | None:
    """A task that is scheduled and due at one time happens then."""
    if isinstance(due := task.due, datetime) and task.when("scheduled") == due:
        start = to_minute(due)
        return Block(task.uuid, start, start + learned.length_of(task).minutes, is_pinned=True)
    return None


def is_routine(task: Task) -> bool:
    """Such as the morning's pills: it repeats at least daily, and takes no time to speak of."""
    is_brief = task.estimate is None or task.estimate < LEAST_LEFT * MINUTE
    return is_brief and task.recur in ("daily", "day", "1d", "weekdays", "P1D")


def problem_of(
    inputs: Inputs, lengths: Mapping[TaskId, Length], fixed: list[Block], now: datetime
) -> Problem:
    first = _rounded_up(to_minute(now))
    days, fixed_uuids = days_from(now), {block.uuid for block in fixed}
    meetings = {meeting for agenda in inputs.agendas.values() for meeting in agenda.meetings}
    busy: list[Span] = [(to_minute(each.start), to_minute(each.end)) for each in meetings]
    busy = [(0, first), *busy, *((block.start, block.end) for block in fixed)]

    def free_day(day: date, side: Side) -> FreeDay:
        hours = hours_on(day, side, inputs.person.preferences, now)
        near = [span for span in busy if hours and span[0] < hours[-1][1] and span[1] > hours[0][0]]
        gaps = [(_rounded_up(start), end - end % STEP) for start, end in without(hours, near)]
        spans = [(start, end) for start, end in gaps if start < end]
        free = sum(end - start for start, end in spans)
        return FreeDay(spans, _rounded_up(round(COMFORTABLE_SHARE * free)))

    sides = SIDES if inputs.sides.is_split(inputs.person) else SIDES[:1]
    wanted = {choice.uuid: choice.day for choice in inputs.choices if choice.is_wanted}
    after = {choice.uuid: choice.day + DAY for choice in inputs.choices if not choice.is_wanted}
    ranking = inputs.tasks.ranking(now)

    def work_of(task: Task) -> Work:
        relevance = ranking.relevance[task.uuid]
        starts = (task.when("wait"), task.when("scheduled"), wanted.get(task.uuid))
        moments = (start_of(when, now.tzinfo) for when in (*starts, after.get(task.uuid)) if when)
        due = task.due and to_minute(end_of(task.due, now.tzinfo))
        need = Need.BACKLOG if relevance == Relevance.BACKLOG else Need.TOP_UP
        return Work(
            task.uuid,
            _rounded_up(lengths[task.uuid].minutes),
            max([first, *(_rounded_up(to_minute(moment)) for moment in moments)]),
            due if due and due > to_minute(now) else None,
            Need.NOW if relevance <= Relevance.JUST_OVERDUE or task.uuid in wanted else need,
            max(1, len(inputs.tasks.priorities) - task.priority_rank),
            tuple(task.depends),
            inputs.side_of(task),
        )

    def is_taken(block: Block) -> bool:
        return any(start < block.end and block.start < end for start, end in busy)

    to_come = [replace(b, start=max(b.start, first)) for b in inputs.accepted if b.end > first]
    place = {uuid: index for index, uuid in enumerate(wanted)}
    to_place = [t for t in ranking.order if t.uuid not in fixed_uuids and not is_routine(t)]
    to_place.sort(key=lambda task: place.get(task.uuid, len(place)))
    return Problem(
        [work_of(task) for task in to_place],
        {side: [free_day(day, side) for day in days] for side in sides},
        to_minute(end_of(days[-1], now.tzinfo)),
        [block for block in to_come if not (block.is_pinned and is_taken(block))],
    )


def _rounded_up(minutes: int) -> int:
    return minutes + -minutes % STEP
