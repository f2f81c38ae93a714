"""Figures in words, and the words that ask for them."""

import re
from collections.abc import Iterator
from datetime import date, datetime

from harness.common.clock import MINUTE
from harness.common.errors import CoachError
from harness.common.words import count, duration, full_date, one_line
from harness.dates.day_ranges import DayRange, read_past_days
from harness.dates.days import DateOrder, in_order, possible_orders
from harness.dates.spelling import tidy
from harness.features.stats.figures import GROUPINGS, PERIODS, Figures, Group, Grouping

THIS_WEEK = "this week"
MAX_RANGE_WORDS = 10
MAX_NAME_CHARS = 40
_GROUPING = re.compile(
    r"(?i)(?<!\S)(?:by|per) (project|tag|week|month|day)s?(?!\S)|^(project|tag)s?$"
)


def read_request(
    typed: str, now: datetime, order: DateOrder | None = None
) -> tuple[str, str, Grouping]:
    """The words for the days, the filter and the grouping, typed in any order."""
    found = _GROUPING.search(typed := " ".join(typed.split()))
    named = (found[1] or found[2]).lower() if found else ""
    by = next((each for each in GROUPINGS if each == named), GROUPINGS[0])
    words = _GROUPING.sub("", typed, count=1).split()
    for length in range(min(len(words), MAX_RANGE_WORDS), 0, -1):
        for start in range(len(words) - length + 1):
            phrase = " ".join(words[start : start + length])
            # Quotes and a filter's own signs keep a word such as "May" for the filter.
            if re.fullmatch(r"\w[\w ,./–-]*", phrase) and _past_days(phrase, now, order):
                return phrase, " ".join(words[:start] + words[start + length :]), by
    return THIS_WEEK, " ".join(words), by


def _past_days(words: str, now: datetime, order: DateOrder | None) -> DayRange | None:
    readings = {read_past_days(tidy(in_order(words, each)), now) for each in possible_orders(order)}
    if len(readings) > 1:
        raise CoachError(
            f"“{one_line(words, 40)}” could have the day or the month first.",
            remedy="Write the month's name, or /set dates day first.",
        )
    return readings.pop()


def read_days(words: str, now: datetime, order: DateOrder | None = None) -> DayRange:
    if not (days := _past_days(words, now, order)):
        raise CoachError(
            f"I cannot read “{one_line(words, 40)}” as days.",
            remedy="Write 2027-03-05, last month, Q1 or 2026.",
        )
    return _forwards(days)


def read_bounds(start: str, end: str, now: datetime, order: DateOrder | None = None) -> DayRange:
    """Without a start it is from the beginning, and without an end up to today."""
    first = read_days(start, now, order)[0] if start else date.min
    return _forwards((first, read_days(end, now, order)[1] if end else max(first, now.date())))


def begun(days: DayRange, now: datetime) -> DayRange:
    if days[0] > now.date():
        raise CoachError("Those days are still to come.", remedy="/week shows what is ahead.")
    return days


def _forwards(days: DayRange) -> DayRange:
    if days[0] > days[1]:
        raise CoachError("The end is before the start.", remedy="Swap the two days.")
    return days


def days_in_words(days: DayRange, now: datetime) -> str:
    first, last = days[0], min(days[1], now.date()) if days[0] <= now.date() else days[1]
    if first == date.min:
        return "all time" if last == now.date() else f"up to {full_date(last, now)}"
    return " to ".join(full_date(day, now) for day in sorted({first, last}))


def named_groups(figures: Figures, now: datetime) -> list[tuple[str, Group]]:
    rest = [(figures.rest.name, figures.rest)] if figures.rest else []
    if figures.by not in PERIODS:
        return [(one_line(g.name, MAX_NAME_CHARS), g) for g in figures.groups] + rest
    # A week that the range cuts short is named by the day that it is counted from.
    starts = (max(date.fromisoformat(group.name), figures.days[0]) for group in figures.groups)
    lead = "Week of " if figures.by == "week" else ""
    names = (
        f"{day:%B %Y}" if figures.by == "month" else lead + full_date(day, now) for day in starts
    )
    return [*rest, *zip(names, figures.groups, strict=True)]


def amounts(group: Group) -> str:
    """ "12 finished, 9 h"."""
    parts = [f"{len(group.finished):,} finished"] if group.finished else []
    parts += [duration(group.worked)] if group.worked >= MINUTE or not parts else []
    return ", ".join(parts)


def totals(total: Group) -> Iterator[tuple[str, str]]:
    """Each with its label."""
    yield "Finished", count(len(total.finished), "task") if total.finished else "nothing"
    yield "Time", duration(total.worked) if total.worked >= MINUTE else "none logged"
    if (timed := len(total.lengths)) > 1 and total.typical:
        yield "Typical task", f"{duration(total.typical)} (of {timed:,} timed)"
    if both := total.comparison:
        took = f"{duration(both.estimated)}, took {duration(both.actual)}"
        yield "Estimated", f"{took} ({count(both.tasks, 'task')})"
