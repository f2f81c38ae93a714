"""Calendar days: "fri", "6 March", "end of month", "03/04"."""

import re
from calendar import monthrange
from collections.abc import Iterable, Sequence
from contextlib import suppress
from datetime import date, timedelta
from itertools import count, islice
from typing import Literal

from dateutil.easter import easter
from dateutil.relativedelta import relativedelta

from harness.common.errors import CoachError
from harness.dates.spelling import tidy, unreadable

DAY_NAMES = ("mon", "tue", "wed", "thu", "fri", "sat", "sun")
WEEKDAY = (
    r"(?:mon(?:day)?|tue(?:s|sday)?|wed(?:s|nesday)?|thu(?:r|rs|rsday)?|fri(?:day)?"
    r"|sat(?:urday)?|sun(?:day)?)"
)
MONTH = (
    r"(?:jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?"
    r"|sep(?:t|tember)?|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?)"
)
ORDINAL = r"(?:st|nd|rd|th)"
TOMORROW = r"(?:tomm?orr?ow|tmrw?|tmw|tomo|tomoz|2morr?ow?)"
WORKING_DAYS = frozenset(range(5))

MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_DAYS_AHEAD = {
    "yesterday": -1,
    "today|tod|sod|later today|2day": 0,
    f"{TOMORROW}|tom|sond|eond|next day": 1,
    f"day after {TOMORROW}": 2,
}
_GROUPS = {
    r"all|every ?day|daily|all days": frozenset(range(7)),
    r"(?:week|work|working |business )days?": WORKING_DAYS,
    r"weekends?": frozenset({5, 6}),
}
_HOLIDAYS = {
    "(?:christmas|xmas) eve": "24 dec",
    "(?:christmas|xmas)(?: day)?": "25 dec",
    "boxing day": "26 dec",
    "new year'?s eve|nye": "31 dec",
    "new year(?:'?s(?: day)?)?": "1 jan",
    "valentine'?s day": "14 feb",
    "(?:st|saint) patrick(?:'?s)?(?: day)?": "17 mar",
    "anzac day": "25 apr",
    "hallowe'?en": "31 oct",
}
_FROM_EASTER = {"good friday": -2, "easter monday": 1, "easter sunday": 0, "easter": 0}
HOLIDAY = "|".join([*_HOLIDAYS, *_FROM_EASTER])
HOLIDAY_WORD = (
    r"christmas|xmas|easter|hallowe'?en|eve|nye|boxing|anzac|good|new|st|saint"
    r"|(?:valentine|patrick)(?:'?s)?"
)
_PERIODS = {"w": "week", "m": "month", "q": "quarter", "y": "year"}
_YEAR = r"(?:(?:[ /.,-]| of | in )(?P<year>(?:19|2[01])\d\d|(?<=[a-z][/-])\d\d|'\d\d))?"
_SPELLED = (
    rf"(?P<day>\d\d?){ORDINAL}?(?: (?:day )?of |\. |[ /.-])?(?P<month>{MONTH}){_YEAR}",
    rf"(?P<month>{MONTH})(?: the |[ /.-])?(?P<day>\d\d?){ORDINAL}?{_YEAR}",
    rf"(?P<year>20\d\d)[ /-](?P<month>{MONTH})[ /-](?P<day>\d\d?){ORDINAL}?",
    r"(?P<year>\d{4})[-/.](?P<month>\d\d?)[-/.](?P<day>\d\d?)",
    r"(?P<year>20\d\d)(?P<month>\d\d)(?P<day>\d\d)",
)

DateOrder = Literal["day", "month"]
"""Which comes first in 03/04."""

_NUMERIC = re.compile(
    r"(?<![\d/.:-])(0?[1-9]|1[0-2])(?:/|-(?=\d\d?-\d\d))(0?[1-9]|1[0-2])(?:[/-](\d{4}|\d\d))?(?![\d/:-])"
)


def possible_orders(order: DateOrder | None) -> tuple[DateOrder, ...]:
    return (order,) if order else ("day", "month")


def in_order(text: str, order: DateOrder) -> str:
    """With the month of each date such as 03/04 spelled out."""

    def spelled(found: re.Match[str]) -> str:
        day, month = (found[1], found[2]) if order == "day" else (found[2], found[1])
        year = f" {'20' * (len(found[3]) == 2)}{found[3]}" if found[3] else ""
        is_fraction = re.match(r" ?(?:of )?(?:an )?(?:hour|hr|h)s?\b", text[found.end() :])
        return found[0] if is_fraction else f"{int(day)} {MONTHS[int(month) - 1]}{year}"

    return _NUMERIC.sub(spelled, text)


def read_weekdays(words: str) -> frozenset[int]:
    words = re.sub(r" ?- ?| (?:to|through|thru) ", "-", words)
    for names, group in _GROUPS.items():
        if re.fullmatch(names, words):
            return group
    days: set[int] = set()
    for item in re.split(r" and |[ /&+;]+", words):
        if not (found := re.fullmatch(rf"({WEEKDAY})s?(?:-({WEEKDAY})s?)?", item)):
            return frozenset()
        first, last = (DAY_NAMES.index(name[:3]) for name in (found[1], found[2] or found[1]))
        days.update((first + step) % 7 for step in range((last - first) % 7 + 1))
    return frozenset(days)


def parse_weekdays(text: str) -> frozenset[int]:
    """Monday is 0. A range may run over the weekend."""
    if not (days := read_weekdays(tidy(text))):
        raise unreadable(text, "days of the week", "“mon-fri”, “mon, wed” or “all”")
    return days


def read_days(words: str, today: date) -> tuple[date, ...]:
    """What the words can mean: nothing, one day, or the days to ask between."""
    words = re.sub(r"^(?:on |(?:at|over|in) (?=the|end|start|mid))?(?:the )?", "", words)
    words = re.sub(r"\bupcoming\b", "coming", re.sub(r"\bfollowing\b", "next", words))
    words = re.sub(r"\b(this|next) wk\b", r"\1 week", words)
    words = re.sub(rf"^(?:this|next) (?=(?:{HOLIDAY})$)", "", words)
    for names, day in _HOLIDAYS.items():
        words = re.sub(rf"^(?:{names})(?=(?: 20\d\d| (?:this|next) year)?$)", day, words)
    words = (
        re.sub(rf"^(.*\d.*) ({WEEKDAY})$", r"\2 \1", words) if re.search(MONTH, words) else words
    )
    words = re.sub(rf"^end of (?:the )?(?=(?:this )?{WEEKDAY}$|today|{TOMORROW})", "", words)
    words = re.sub(
        rf"^(?:next|this) (?=\d.*{MONTH}|{MONTH} \d)", "", words.replace("the next", "next")
    )
    if found := re.fullmatch(rf"({'|'.join(_FROM_EASTER)})(?: (20\d\d))?", words):
        years = [int(found[2])] if found[2] else [today.year, today.year + 1]
        feasts = [easter(year) + timedelta(_FROM_EASTER[found[1]]) for year in years]
        return (next((each for each in feasts if each >= today), feasts[0]),)
    if found := re.fullmatch(rf"(.*{MONTH}.*?) (?:of )?(this|next) year", words):
        words = f"{found[1]} {today.year + (found[2] == 'next')}"
    for names, ahead in _DAYS_AHEAD.items():
        if re.fullmatch(names, words):
            return (today + timedelta(ahead),)
    if (found := re.fullmatch(rf"(?:this |next )?({WEEKDAY}) (?:the )?(.+)", words)) and (
        dates := _dated(found[2], today)
    ):
        if agreed := tuple(day for day in dates if DAY_NAMES[day.weekday()] == found[1][:3]):
            return agreed
        raise CoachError(
            f"“{words}” doesn't add up: {dates[0].day} {dates[0]:%B %Y} is a {dates[0]:%A}.",
            remedy="Give the weekday or the date alone.",
        )
    readers = (_weekday, _period, _dated, _in_month, _working_days)
    return next((days for read in readers if (days := read(words, today))), ())


def _working_days(words: str, today: date) -> tuple[date, ...]:
    found = re.fullmatch(
        r"(?:(?:in|within) (\d{1,3}|a)|next|(\d{1,3})(?=.* from )) (?:business "
        r"|working |work ?|week)days?"
        r"(?: from (?:now|today))?",
        words,
    )
    if not found:
        return ()
    ahead = (today + timedelta(n) for n in count(1))
    number = int((found[1] or found[2] or "1").replace("a", "1"))
    return tuple(islice((day for day in ahead if day.weekday() in WORKING_DAYS), number))[-1:]


def _in_month(words: str, today: date) -> tuple[date, ...]:
    """ "Second Tuesday of May", "the 15th of next month", "mid March", "in June"."""
    found = re.fullmatch(
        rf"(.*?)[ -]?(?:\b(?:of|in) )?(?:(the|this|next) month|(?<=mid[ -])month"
        rf"|({MONTH})(?: (20\d\d))?)",
        words,
    )
    if not found or words == found[3]:
        return ()
    part, first = found[1], today.replace(day=1)
    part += "th" * (part.isdecimal() and " of " in words)
    if found[4]:
        months = [date(int(found[4]), MONTHS.index(found[3][:3]) + 1, 1)]
    elif found[3]:
        months = [
            first + relativedelta(years=n, month=MONTHS.index(found[3][:3]) + 1) for n in (0, 1)
        ]
    else:
        ahead = {"this": (0,), "next": (1,)}.get(found[2], (0, 1))
        months = [first + relativedelta(months=n) for n in ahead]
    for month in months:
        days = [month + timedelta(n) for n in range(monthrange(month.year, month.month)[1])]
        picked = _pick(part, days)
        if picked and (picked[-1] >= today or month == months[-1]):
            return tuple(day for day in picked if day >= today) or picked
    return ()


def _pick(part: str, days: list[date]) -> tuple[date, ...]:
    if part in ("", "in", "during"):
        return days[0], days[-1]
    named = {"mid": 14, "middle": 14, "end": -1, "start": 0, "beginning": 0}
    if part in named:
        return (days[named[part]],)
    if not (found := re.fullmatch(rf"(?:([1-9]\d?){ORDINAL}|last)(?: (.+))?", part)):
        return ()
    if found[2] not in (None, "day") or not (found[1] or found[2]):
        weekdays = read_weekdays(found[2] or "")
        days = [day for day in days if day.weekday() in weekdays]
    return tuple(days[int(found[1]) - 1 :][:1] if found[1] else days[-1:])


def _weekday(words: str, today: date) -> tuple[date, ...]:
    if words in ("weekend", "this weekend"):
        return (today + timedelta(max(0, 5 - today.weekday())),)
    if found := re.fullmatch(rf"(?:({WEEKDAY}) (?:of )?(?:the )?)?(week )?after next", words):
        offset = DAY_NAMES.index((found[1] or "mon")[:3]) - today.weekday()
        # As with "next Friday", some count from the coming one and some from next week's.
        later = {offset + 14} if found[2] else {offset + 14, (offset % 7 or 7) + 7}
        return tuple(today + timedelta(n) for n in sorted(later)) if found[1] or found[2] else ()
    words = re.sub(rf"^({WEEKDAY}) (?:of )?((?:next|this) week)$", r"\2 \1", words)
    words = re.sub(r"^mid(?:dle of|-| )? ?(?:the |this )?((?:next )?week)$", r"\1 wed", words)
    words = re.sub(r"^week wed$", "this wed", words)
    found = re.fullmatch(
        rf"(?:(this coming|coming|last|(?:this|next)(?: week)?) (?:on )?)?({WEEKDAY})",
        words.replace("next weekend", "next sat"),
    )
    if not found:
        return ()
    offset = DAY_NAMES.index(found[2][:3]) - today.weekday()
    coming, next_week = offset % 7 or 7, offset + 7
    # On a Monday, "next Friday" is four days away to some people and eleven to others.
    ahead = {
        "this": {offset % 7},
        "this week": {offset},
        "next": {coming, next_week},
        "next week": {next_week},
        "last": {offset % 7 - 7},
    }.get(found[1], {coming})
    return tuple(today + timedelta(days) for days in sorted(ahead))


def _period(words: str, today: date) -> tuple[date, ...]:
    """The start or end of a week, month, quarter or year. A start is always the next one."""
    if found := re.fullmatch(r"([se])o(n?)(ww|[wmqy])", words):
        end, following, period = found[1] == "e", bool(found[2]), _PERIODS[found[3][0]]
        working = found[3] == "ww"
    elif found := re.fullmatch(
        r"(?:(end|start|beginning|early)(?: of)? (?:the )?)?(this |next )?(week"
        r"|month|quarter|year)",
        re.sub(
            r"^(week|month|quarter|year)[ -]end$", r"end of \1", words.replace("later this", "this")
        ),
    ):
        if not found[1] and not found[2]:
            return ()
        end = found[1] == "end" or (not found[1] and found[2] == "this ")
        following, period, working = found[2] == "next ", found[3], True
    elif found := re.fullmatch(
        rf"(?:(end|start|beginning) of )?({MONTH})", re.sub(r"of q([1-4])$", _quarter_month, words)
    ):
        month = MONTHS.index(found[2][:3]) + 1
        edge = relativedelta(month=month, day=31 if found[1] == "end" else 1)
        return (today + edge + relativedelta(years=int(today + edge < today)) + edge,)
    else:
        return ()
    start, step = period_around(today, period)
    if not end:
        return (start + step,)
    last = start + step * (1 + following) - timedelta(1)
    return (max(today, last - timedelta(2)) if period == "week" and working else last,)


def period_around(day: date, unit: str) -> tuple[date, relativedelta]:
    """The first day and the length of its week, month, quarter or year."""
    if unit == "week":
        return day - timedelta(day.weekday()), relativedelta(weeks=1)
    months = {"month": 1, "quarter": 3, "year": 12}[unit]
    return date(day.year, day.month - (day.month - 1) % months, 1), relativedelta(months=months)


def _quarter_month(found: re.Match[str]) -> str:
    return f"of {MONTHS[int(found[1]) * 3 - (1 if found.string.startswith('end') else 3)]}"


def _dated(words: str, today: date) -> tuple[date, ...]:
    if found := re.fullmatch(rf"(\d\d?){ORDINAL}", words):
        months = (today + relativedelta(months=ahead) for ahead in range(3))
        return _first(((each.year, each.month, int(found[1])) for each in months), today)
    for pattern in _SPELLED:
        if found := re.fullmatch(pattern, words):
            name = found["month"]
            month = int(name) if name.isdecimal() else MONTHS.index(name[:3]) + 1
            if day := _on(found["year"], month, int(found["day"]), today):
                return day
            raise CoachError(f"There is no such day as “{words}”.", remedy="Check the date.")
    if found := re.fullmatch(r"(\d\d?)([/.-])(\d\d?)(?:\2(\d\d|\d{4})|\.)?", words):
        first, second = int(found[1]), int(found[3])
        # Only the day-first world writes dates with dots.
        orders = {(second, first)} if found[2] == "." else {(second, first), (first, second)}
        return tuple(sorted(day for order in orders for day in _on(found[4], *order, today)))
    return ()


def _on(year: str | None, month: int, day: int, today: date) -> tuple[date, ...]:
    if year := (year or "").lstrip("'"):
        return _first([(int(year) + 2000 * (len(year) == 2), month, day)], date.min)
    # 29 February can be eight years away.
    return _first(((today.year + ahead, month, day) for ahead in range(9)), today)


def _first(candidates: Iterable[tuple[int, int, int]], earliest: date) -> tuple[date, ...]:
    for candidate in candidates:
        with suppress(ValueError):
            if (day := date(*candidate)) >= earliest:
                return (day,)
    return ()


def weekday_names(days: Sequence[int]) -> str:
    """ "Mon-Fri", or "Mon, Wed"."""
    names = [DAY_NAMES[day].title() for day in days]
    is_run = len(days) > 2 and days[-1] - days[0] == len(days) - 1
    return f"{names[0]}-{names[-1]}" if is_run else ", ".join(names)
