"""Runs of days: "this week", "next 3 days", "March", "before friday"."""

import re
from datetime import date, datetime, timedelta

from dateutil.relativedelta import relativedelta

from harness.common.clock import DAY
from harness.common.words import day_of
from harness.dates.days import DAY_NAMES, MONTH, MONTHS, WEEKDAY, period_around
from harness.dates.lengths import read_length
from harness.dates.when import read_when

DayRange = tuple[date, date]
"""The first day and the last."""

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


def read_past_days(words: str, now: datetime) -> DayRange | None:
    """Tidied `words`, looking back: "March" and "friday" are the latest that have begun."""
    today = now.date()
    words = re.sub(r"^(?:in|during|for|over|on) (?:the )?| so far$", "", words)
    if words in ("all time", "all-time", "ever", "all"):
        return date.min, today
    if found := re.fullmatch(r"(?:from |between )?(.+?) (?:to|and|until|till|[-–]) (.+)", words):
        if not (end := _past_range(found[2], now)):
            return None
        start = _past_range(found[1], now)
        if start and start[0] > end[1]:
            # "Monday to Friday", said on a Tuesday, or "March to May 2025".
            start = _past_range(found[1], datetime.combine(end[1], now.timetz()))
        return start and (start[0], end[1])
    if found := re.fullmatch(r"(since|from|after|before|until|till|up to) (.+)", words):
        days = _past_range(found[2], now)
        return days and {
            "since": (days[0], today),
            "from": (days[0], today),
            "after": (days[1] + DAY, today),
            "before": (date.min, days[0] - DAY),
        }.get(found[1], (date.min, days[1]))
    return _past_range(words, now)


def _past_range(words: str, now: datetime) -> DayRange | None:
    today = now.date()
    if words.isdecimal():
        is_year = len(words) == 4 and 1970 <= int(words) <= today.year
        return read_period("year", date(int(words), 1, 1)) if is_year else None
    if found := re.fullmatch(rf"(last )?(q[1-4]|{MONTH})(?: ((?:19|20)\d\d))?", words):
        is_quarter = found[2].startswith("q")
        month = 3 * int(found[2][1]) - 2 if is_quarter else MONTHS.index(found[2][:3]) + 1
        year = int(found[3] or today.year - (month + bool(found[1]) > today.month))
        return read_period("quarter" if is_quarter else "month", date(year, month, 1))
    if found := re.fullmatch(rf"(last )?({WEEKDAY})", words):
        latest = (today - back * DAY for back in range(bool(found[1]), 8))
        day = next(day for day in latest if f"{day:%a}".lower() == found[2][:3])
        return day, day
    if not (ranges := _ranges(words, now)):
        return None
    first, last = ranges[0]
    if re.match(r"(?:the )?(?:last|past) ", words) and first < last == today:
        return first + DAY, last  # Today is one of "the last 7 days".
    if first == last > today and re.search(MONTH + r"|\d[./]\d", words) and not has_year(words):
        return (first - relativedelta(years=1),) * 2
    return first, last


def has_year(words: str) -> bool:
    return bool(re.search(r"\d{4}|\d\D\d+\D\d", words))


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
        first, step = period_around(today, unit)
        return first + step * ahead, first + step * (ahead + 1) - DAY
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
    if not (has_year(words) or re.search(r"next|^in \d", words)):
        days = [day - relativedelta(years=1) if day - today > HALF_YEAR else day for day in days]
    return tuple((day, day + relativedelta(day=31) if month else day) for day in days)


def _is_coming_weekday(words: str, day: date, now: datetime) -> bool:
    return bool(re.fullmatch(WEEKDAY, words)) and day > now.date()
