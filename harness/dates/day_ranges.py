"""Runs of days: "this week", "next 3 days", "March", "before friday"."""

import re
from datetime import date, datetime, timedelta

from dateutil.relativedelta import relativedelta

from harness.common.words import day_of
from harness.dates.days import DAY_NAMES, MONTH, WEEKDAY
from harness.dates.lengths import read_length
from harness.dates.when import read_when

DayRange = tuple[date, date]
"""The first day and the last."""

DAY = timedelta(1)
HALF_YEAR = timedelta(183)


def read_day_ranges(words: str, now: datetime) -> tuple[DayRange, ...]:
    """Everything that tidied `words` can mean, looking back as well as ahead."""
    if found := re.fullmatch(r"(before|by|until|till|after|since) (.+)", words):
        return tuple(
            {
                "before": (date.min, first - DAY),
                "after": (last + DAY, date.max),
                "since": (first - 7 * DAY * _is_coming_weekday(found[2], first, now), date.max),
            }.get(found[1], (date.min, last))
            for first, last in _ranges(found[2], now)[:1]
        )
    return _ranges(words, now)


def read_period(words: str, today: date) -> DayRange | None:
    """A week runs from Monday to Sunday."""
    words = re.sub(r"^(?:(?:in|during|for|over|on|at) )?(?:the )?(?:rest of (?:the )?)?", "", words)
    if found := re.fullmatch(r"(?:(this|next|last) )?(day|weekend|week|month|quarter|year)", words):
        ahead, unit = {"next": 1, "last": -1}.get(found[1], 0), found[2]
        if unit == "day":
            return today + ahead * DAY, today + ahead * DAY
        if unit.startswith("week"):
            monday = today + timedelta(7 * ahead - today.weekday())
            return monday + 5 * DAY * (unit == "weekend"), monday + 6 * DAY
        size = {"month": 1, "quarter": 3, "year": 12}[unit]
        first = date(today.year, today.month - (today.month - 1) % size, 1)
        first += relativedelta(months=size * ahead)
        return first, first + relativedelta(months=size) - DAY
    found = re.fullmatch(r"(next|coming|within|last|past) (?:the next )?(.+)", words)
    length = found and (read_length(found[2]) or read_length(f"1 {found[2]}"))
    if not found or not length or length.seconds or length.months > 1200 or length.days > 36500:
        return None
    step = relativedelta(months=length.months, days=length.days)
    return (today - step, today) if found[1] in ("last", "past") else (today, today + step)


def _ranges(words: str, now: datetime) -> tuple[DayRange, ...]:
    """The nearest reading comes first."""
    today = now.date()
    if period := read_period(words, today):
        return (period,)
    month = re.fullmatch(rf"(?:in )?({MONTH}(?: \d{{4}})?)", words)
    days = [day_of(when, now) for when in read_when(f"1 {month[1]}" if month else words, now)]
    if re.fullmatch(rf"(?:on )?(?={DAY_NAMES[today.weekday()]}){WEEKDAY}", words):
        days.insert(0, today)
    # The reader takes "1 March", said on the 2nd, for next year's.
    if not re.search(r"\d{4}|\d\D\d+\D\d|next|^in \d", words):
        days = [day - relativedelta(years=1) if day - today > HALF_YEAR else day for day in days]
    return tuple((day, day + relativedelta(day=31) if month else day) for day in days)


def _is_coming_weekday(words: str, day: date, now: datetime) -> bool:
    return bool(re.fullmatch(WEEKDAY, words)) and day > now.date()
