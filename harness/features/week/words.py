"""The schedule in words that a person and the model both read."""

from collections.abc import Iterator
from datetime import datetime, timedelta

from harness.common.words import and_more, clip, count, duration, full_date
from harness.features.week.week import Day, Week
from harness.features.work_log.learning import Length
from harness.tasks.describe import title
from harness.tasks.task import Task
from harness.tasks.tasklist import TaskList

MAX_NAMED = 3
BASIS = {"estimate": "", "learned": ", going by like tasks", "default": ", at a guess"}


def minutes_in_words(minutes: int) -> str:
    return duration(timedelta(minutes=minutes))


def length_in_words(length: Length) -> str:
    if length.correction:
        return f"{minutes_in_words(length.minutes)} ({correction_in_words(length.correction)})"
    return minutes_in_words(length.minutes) + BASIS[length.basis]


def correction_in_words(correction: tuple[int, int]) -> str:
    estimate, usual = map(minutes_in_words, correction)
    return f"like tasks take you about {usual}, not {estimate}"


def corrections(week: Week, days: tuple[Day, ...]) -> Iterator[tuple[Task, str]]:
    """The first few tasks of those days whose estimate was corrected, one for each correction."""
    first: dict[tuple[int, int], Task] = {}
    for slot in (slot for day in days for slot in day.slots):
        if correction := week.lengths[slot.task.uuid].correction:
            first.setdefault(correction, slot.task)
    for correction, task in list(first.items())[:MAX_NAMED]:
        yield task, correction_in_words(correction)


def beyond_pace(week: Week) -> list[Task]:
    """The nearest first. A guessed length is no ground for saying so."""
    firm = (week.tasks[uuid] for uuid in week.beyond_pace if week.lengths[uuid].is_firm)
    return sorted(firm, key=lambda task: (task.record.get("due", ""), task.uuid))


def pace_risk_in_words(week: Week) -> str:
    return f"At risk at your usual pace of {minutes_in_words(week.pace or 0)} a day"


def span_in_words(start: datetime, end: datetime) -> str:
    return f"{start:%H:%M}–{end:%H:%M}"


def name_for_model(task: Task, tasks: TaskList) -> str:
    return f"{tasks.short(task.uuid)} {clip(title(task), 50)}"


def entries_of(day: Day) -> list[tuple[datetime, datetime, str]]:
    """Its blocks and held time, in order."""
    entries = [(slot.start, slot.end, title(slot.task)) for slot in day.slots]
    return sorted(entries + [(each.start, each.end, each.label) for each in day.held])


def load_in_words(day: Day) -> str:
    """ "3 h planned, 2 h free, 2 meetings"."""
    return ", ".join(load_clauses(day))


def load_clauses(day: Day) -> list[str]:
    blocks = [slot for slot in day.slots if not slot.is_appointment]
    planned = sum(slot.minutes for slot in blocks)
    fixed = len(day.meetings) + sum(slot.is_appointment for slot in day.slots)
    taken = [(slot.side, slot.minutes) for slot in blocks]
    taken += [(each.owed.side, each.minutes) for each in day.held]
    # Free evenings are no room for work, so the sides are never added up.
    free = [
        f"{minutes_in_words(left)} free" + (f" at {side}" if len(day.free) > 1 else "")
        for side, minutes in day.free.items()
        if (left := minutes - sum(length for on, length in taken if on == side)) > 0
    ]
    clauses = [f"{minutes_in_words(planned)} planned"] if planned else []
    if held := sum(each.minutes for each in day.held):
        clauses.append(f"{minutes_in_words(held)} for goals")
    clauses += free or ["no free time" if day.has_hours else "day off"]
    return [*clauses, *([count(fixed, "meeting")] if fixed else [])]


def caveats(week: Week, days: tuple[Day, ...]) -> Iterator[str]:
    """What the schedule of those days could not do, or does not know."""

    def named(uuids: frozenset[str]) -> str:
        titles = sorted(f"“{title(task)}”" for uuid, task in week.tasks.items() if uuid in uuids)
        more = and_more(len(titles), MAX_NAMED)
        return ", ".join(titles[:MAX_NAMED]) + more

    if week.in_cycle:
        yield f"No time for {named(week.in_cycle)}: their dependencies run in a circle."
    if week.too_long:
        last = full_date(week.days[-1].date, week.now)
        yield f"Longer than all the free time up to {last}: {named(week.too_long)}."
    yield from dict.fromkeys(day.agenda.fault for day in days if day.agenda and day.agenda.fault)
