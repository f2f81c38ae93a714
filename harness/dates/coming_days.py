"""Whole days from today on: "next week", "8-12 March", "until the 15th", "mon and wed"."""

import re
from collections.abc import Iterable
from datetime import date, datetime, time

from dateutil.relativedelta import relativedelta

from harness.common.clock import DAY
from harness.common.errors import AmbiguousValue, CoachError
from harness.common.words import full_date
from harness.dates.day_ranges import DayRange, has_year, read_day_ranges
from harness.dates.days import WEEKDAY, DateOrder, in_order
from harness.dates.lengths import read_length
from harness.dates.spelling import tidy, unreadable
from harness.dates.when import read_when

MAX_DAYS = 400
RECENT = 31 * DAY
"""A day with no year that is further back than this means next year's."""
_JOINT = re.compile(r" ?(?:-+|\.\.+|/|\b(?:to|until|till?|through|thru)\b) ?")
_DAY_NUMBER = re.compile(r"(?:the )?([12]?\d|3[01]|0\d)(?:st|nd|rd|th)?")


def parse_coming_days(text: str, now: datetime, order: DateOrder | None = None) -> set[date]:
    if order:
        text = in_order(re.sub(r"(/\d+)[-–](?=\d+/)", r"\1 to ", text), order)
    whole = _run(tidy(text), now)
    runs = [whole] if whole else [_run(tidy(each), now) for each in re.split(r"[,;&]| and ", text)]
    days: set[date] = set()
    for run in runs:
        if not run:
            examples = "“fri”, “next week”, “8-12 March” or “until the 15th”"
            raise unreadable(text, "whole days", examples)
        first, last = max(run[0], now.date()), run[1]
        if last < run[0]:
            raise CoachError(
                "Those days end before they begin.", remedy="Name the first day first."
            )
        if last < first:
            raise CoachError(f"{full_date(last, now)} has passed.", remedy="Name a later day.")
        if (last - first).days >= MAX_DAYS:
            raise CoachError("That is more than a year.", remedy="Name fewer days.")
        days.update(first + ahead * DAY for ahead in range((last - first).days + 1))
    return days


def show_days(days: Iterable[date], now: datetime) -> str:
    """ "Fri 5 Mar, Mon 8 Mar to Fri 12 Mar"."""
    known = set(days)
    firsts = sorted(day for day in known if day - DAY not in known)
    lasts = sorted(day for day in known if day + DAY not in known)
    return ", ".join(
        " to ".join(full_date(day, now) for day in sorted({first, last}))
        for first, last in zip(firsts, lasts, strict=True)
    )


def _run(words: str, now: datetime) -> DayRange | None:
    words, today = re.sub(r"^(?:from|for|all(?: of)?) ", "", words), now.date()
    if lead := re.fullmatch(r"(until|till?|through|thru) (.+)", words):
        # As in a pause, "until Monday" ends as Monday begins.
        end = _named(lead[2], now)
        return end and (today, end[1] if lead[1].startswith("thr") else end[0] - DAY)
    if (length := read_length(words)) and not length.seconds and not words.isdecimal():
        step = relativedelta(months=min(length.months, 24), days=min(length.days, 2 * MAX_DAYS))
        return today, today + step - DAY
    if whole := _named(words, now):
        return whole
    splits = ((words[: joint.start()], words[joint.end() :]) for joint in _JOINT.finditer(words))
    return next(filter(None, (_between(start, end, now) for start, end in splits)), None)


def _between(start: str, end: str, now: datetime) -> DayRange | None:
    """An end that is only a number takes its month from the other."""
    opening, closing = _DAY_NUMBER.fullmatch(start), _DAY_NUMBER.fullmatch(end)
    if opening and not closing:
        if not (last := _named(end, now)):
            return None
        back = (last[1] - ago * DAY for ago in range(62))
        return next(((day, last[1]) for day in back if day.day == int(opening[1])), None)
    if not (first := _named(start, now)):
        return None
    if closing:
        onward = (first[0] + ahead * DAY for ahead in range(62))
        return next(((first[0], day) for day in onward if day.day == int(closing[1])), None)
    since = datetime.combine(first[0], time(), now.tzinfo)
    last = _named(end, since if re.fullmatch(WEEKDAY, end) else now)
    return last and (first[0], last[1])


def _named(words: str, now: datetime) -> DayRange | None:
    """One day, week or month."""
    readings, today = read_day_ranges(words, now), now.date()
    has_time = any(isinstance(when, datetime) for when in read_when(words, now))
    if not readings or has_time or date.min in readings[0] or date.max in readings[0]:
        return None
    first, last = readings[0]
    if len(readings) > 1 and not re.fullmatch(rf"(?:on )?{WEEKDAY}", words):
        days = {
            full_date(start, now): f"{start} to {end}" if start != end else str(start)
            for start, end in readings
        }
        cause = f"“{words}” can mean {' or '.join(days)}."
        raise AmbiguousValue(cause, words, days, remedy="Name the day and its month.")
    if last < today - RECENT and not (has_year(words) or re.search("last|ago", words)):
        return first + relativedelta(years=1), last + relativedelta(years=1)
    return first, last
