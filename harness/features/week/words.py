"""The schedule in words that a person and the model both read."""

from collections.abc import Iterator
from datetime import datetime, timedelta

from harness.common.words import count, duration, full_date
from harness.features.week.week import Day, Week
from harness.features.work_log.learning import Length
from harness.tasks.describe import title

MAX_NAMED = 3
BASIS = {"estimate": "", "learned": ", going by like tasks", "default": ", at a guess"}


def minutes_in_words(minutes: int) -> str:
    return duration(timedelta(minutes=minutes))


def length_in_words(length: Length) -> str:
    return minutes_in_words(length.minutes) + BASIS[length.basis]


def span_in_words(start: datetime, end: datetime) -> str:
    return f"{start:%H:%M}–{end:%H:%M}"


def load_in_words(day: Day) -> str:
    """ "3 h planned, 2 h free, 2 meetings"."""
    planned = sum(slot.minutes for slot in day.slots if not slot.is_appointment)
    fixed = len(day.meetings) + sum(slot.is_appointment for slot in day.slots)
    free = max(0, sum(day.free.values()) - planned)
    clauses = [f"{minutes_in_words(planned)} planned"] if planned else []
    if free:
        clauses.append(f"{minutes_in_words(free)} free")
    else:
        clauses.append("no free time" if day.has_hours else "day off")
    return ", ".join([*clauses, *([count(fixed, "meeting")] if fixed else [])])


def caveats(week: Week, days: tuple[Day, ...]) -> Iterator[str]:
    """What the schedule of those days could not do, or does not know."""

    def named(uuids: frozenset[str]) -> str:
        titles = sorted(f"“{title(task)}”" for uuid, task in week.tasks.items() if uuid in uuids)
        more = f" and {len(titles) - MAX_NAMED} more" if len(titles) > MAX_NAMED else ""
        return ", ".join(titles[:MAX_NAMED]) + more

    if week.in_cycle:
        yield f"No time for {named(week.in_cycle)}: their dependencies run in a circle."
    if week.too_long:
        last = full_date(week.days[-1].date, week.now)
        yield f"Longer than all the free time up to {last}: {named(week.too_long)}."
    yield from dict.fromkeys(day.agenda.fault for day in days if day.agenda and day.agenda.fault)
