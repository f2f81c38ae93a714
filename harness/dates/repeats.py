"""Repeats in words: "every mon and thu at 9", "monthly on the last day", "daily for a week".

A phrase is a row of clauses in any order. Each gives some parts of a rule, and no part twice.
"""

import re
from collections.abc import Iterator
from dataclasses import replace
from datetime import date, datetime, time, timedelta
from itertools import islice, product, takewhile
from typing import Any

from dateutil.relativedelta import relativedelta

from harness.common.clock import When
from harness.common.errors import CoachError
from harness.common.words import day_of
from harness.dates.days import MONTH, MONTHS, ORDINAL, WEEKDAY, read_weekdays
from harness.dates.lengths import Length, read_length
from harness.dates.rules import MAX_COUNT, Rule
from harness.dates.spelling import tidy
from harness.dates.times import PART, read_ranges, read_times
from harness.dates.when import read_when

Parts = dict[str, Any]

_ADVERBS = {
    "hourly": "hour",
    "daily|everyday": "day",
    "nightly": "night",
    "weekly": "week",
    "bi-?weekly|fortnightly": "2 weeks",
    "monthly": "month",
    "quarterly": "3 months",
    "semi-?annual(?:ly)?|twice a year": "6 months",
    "yearly|annually|annual": "year",
}
REPEATING = re.compile(
    rf"\b(?:every|each|(?:{WEEKDAY}|weekday|weekend|morning|evening)s(?<!tues)(?<!thurs)(?<!weds)"
    rf"|{'|'.join(_ADVERBS)}|(?:once|twice|times|\dx) (?:a|an|per)|of the month"
    r"|after (?:i|it|it's|each|complet\w+|finishing|done))\b"
)
"""Every repeat has one of these."""
_FINISHED = (
    r"after (?:(?:i|i've|i have) (?:last )?(?:finish(?:ed)?|completed?|do|did|done)(?: it)?"
    r"|(?:it's |it is )?(?:done|finished|completed)|(?:each )?completion|finishing(?: it)?)"
)
_AND = r" ?(?:&|\+|\band\b) ?"
_SPREAD = {1: (9,), 2: (9, 21), 3: (8, 14, 20), 4: (8, 12, 16, 20)}
"""The hours of "twice a day" and the like, when none are given."""


def read_rule(text: str, now: datetime) -> Rule | None:
    """The rule that the whole of `text` says. Raises `CoachError` if it can mean several."""
    rules = read_rules(text, now)
    if len(rules) > 1:
        raise CoachError(
            f"“{text.strip()}” can mean more than one repeat.",
            remedy="Give times with am or pm, and say “every other” or “of the month”.",
        )
    return rules[0] if rules else None


def read_rules(text: str, now: datetime, usual: time | None = None) -> tuple[Rule, ...]:
    """Each starts on its first day that is not past. With no time it is at `usual`, or all day."""
    words = tidy(re.sub(r"(?<=\d),(?=\d)", ", ", text))
    if not REPEATING.search(words):
        return ()
    words = re.sub(r"^(?:repeat(?:s|ing)?|recurring) ", "", words)
    words = re.sub(rf"\b({WEEKDAY}) eve$", r"\1 evening", words)
    for readings in _clauses(words.split(), now, {}):
        if rules := [rule for parts in readings if (rule := _rule(parts, now, usual))]:
            return tuple(dict.fromkeys(rules))
    return ()


def _clauses(
    words: list[str], now: datetime, known: dict[str, list[Parts]], taken: Parts | None = None
) -> Iterator[list[Parts]]:
    """Each way to cut the words into clauses, longest first, as the readings that it has."""
    if not words:
        yield [{}]
    for size in range(len(words), 0, -1):
        if (clause := " ".join(words[:size])) not in known:
            known[clause] = _period(clause) or _limit(clause, now) or _detail(clause, now)
        if (heads := known[clause]) and not heads[0].keys() & (taken or {}).keys():
            for tails in _clauses(words[size:], now, known, heads[0] | (taken or {})):
                yield [tail | head for head, tail in product(heads, tails)]


def _period(words: str) -> list[Parts]:
    if found := re.fullmatch(rf"(?:(?:every )?(.+) )?{_FINISHED}", words):
        period = _period(f"every {found[1]}") if found[1] else [{}]
        return [each | {"after_completion": True} for each in period]
    if found := re.fullmatch(r"(once|twice|[1-4] ?(?:times|x)) (?:(?:a|per) day|daily)", words):
        times = {"once": 1, "twice": 2}.get(found[1]) or int(found[1][0])
        return [{"every": Length(0, 1, 0), "each_day": times}]
    words = re.sub(r"^(?:once (?:an?|per|every)|each|(?:on|of) (?:every|each)) ", "every ", words)
    words = re.sub(r"^of the month$", "every month", words)
    for adverbs, plain in _ADVERBS.items():
        words = re.sub(rf"^(?:{adverbs})$", f"every {plain}", words)
    if re.fullmatch(r"(?:in the )?(?:morning|evening)s", words):
        words = f"every {words.split()[-1][:-1]}"
    if not words.startswith("every "):
        plural = re.search(r"(?:day|end)s\b", words) and read_weekdays(words.removeprefix("on "))
        return [{"weekdays": plural, "implied": Length(0, 7, 0)}] if plural else []
    words = re.sub(r"^every (?:single )?", "", words)
    if found := re.fullmatch(rf"(other|[2-4]{ORDINAL}) (.+)", words):
        step = 2 if found[1] == "other" else int(found[1][0])
        if days := read_weekdays(found[2]):
            weekly = {"weekdays": days, "implied": Length(0, 7 * step, 0)}
            # "Every second Tuesday" is fortnightly to some people and monthly to others.
            return [weekly, *_days_of_month(words, implied=True)]
        words = f"{step} {found[2]}"
    if length := read_length(words) or read_length(f"1 {words}"):
        return [{"every": length}]
    if days := read_weekdays(words):
        return [{"weekdays": days, "implied": Length(0, 7, 0)}]
    if re.match(PART, words):
        return [each | {"implied": Length(0, 1, 0)} for each in _times(words)]
    return _day_of_year(words) or _days_of_month(words, implied=True)


def _limit(words: str, now: datetime) -> list[Parts]:
    if found := re.fullmatch(r"(?:for )?(\d{1,4}) (?:times|occurrences)|x(\d{1,4})", words):
        return [{"count": int(found[1] or found[2])}]
    if found := re.fullmatch(r"for (?:the next )?(.+)", words):
        length = read_length(found[1]) or read_length(f"1 {found[1]}")
        return [{"lasts": length}] if length and not length.seconds else []
    if found := re.fullmatch(r"(?:until|till?|through|thru|ending|ends|up to) (.+)", words):
        return [{"until": day} for day in read_when(found[1], now) if type(day) is date]
    if found := re.fullmatch(r"(?:except|but not|excluding|not)(?: on)? (.+)", words):
        return [{"without": days}] if (days := read_weekdays(found[1])) else []
    found = re.fullmatch(r"(?:(?:starting|beginning|starts)(?: from)?|from) (.+)", words)
    return _starts(found[1], now) if found and not read_ranges(words) else []


def _starts(words: str, now: datetime) -> list[Parts]:
    if words == "now":
        return [{}]
    return [
        {"start": when.date(), "times": (when.time(),)}
        if isinstance(when, datetime)
        else {"start": when}
        for when in read_when(words, now)
    ]


def _detail(words: str, now: datetime) -> list[Parts]:
    bare = words.removeprefix("on ")
    if days := read_weekdays(bare):
        return [{"weekdays": days}]
    if ranges := read_ranges(words):
        return [{"between": each} for each in ranges]
    if found := _days_of_month(bare) or _times(words):
        return found
    is_date = re.search(
        rf"\d.* {MONTH}\b|\b{MONTH} \d\d?(?!\d)|\d[/.-]\d+[/.-]|\d/\d|today|tomorrow", words
    )
    return _starts(words, now) if is_date and not REPEATING.search(words) else []


def _days_of_month(words: str, *, implied: bool = False) -> list[Parts]:
    period = {"implied": Length(1, 0, 0)} if implied else {}
    words = re.sub(r"\bthe ", "", re.sub(_AND, " ", words))
    words = re.sub(r"^(?:at )?(?:end|month[ -]end)$", "last", words)
    words = re.sub(r"^(?:at )?(?:start|beginning)$", "1st", words)
    words = re.sub(r"^day (\d\d?)$", r"\1th", words)
    if not (found := re.fullmatch(rf"((?:(?:\d\d?{ORDINAL}|last) ?)+)(?: (.+))?", words)):
        return []
    numbers = tuple(sorted({int(n or -1) for n in re.findall(r"(\d+)|last", found[1])}))
    if found[2] in (None, "day"):
        return [period | {"month_days": numbers}] if 0 not in numbers and numbers[-1] < 32 else []
    days = read_weekdays(found[2])
    is_possible = days and 0 not in numbers and numbers[-1] <= min(5 * len(days), 23)
    return [period | {"weekdays": days, "positions": numbers}] if is_possible else []


def _day_of_year(words: str) -> list[Parts]:
    day = rf"(?P<day>3[01]|[12]\d|[1-9]){ORDINAL}?"
    for pattern in (rf"{day} (?:of )?(?P<month>{MONTH})", rf"(?P<month>{MONTH})(?: {day})?"):
        if found := re.fullmatch(pattern, words):
            month, number = MONTHS.index(found["month"][:3]) + 1, int(found["day"] or 1)
            return [{"implied": Length(12, 0, 0), "months": (month,), "month_days": (number,)}]
    return []


def _times(words: str) -> list[Parts]:
    if alone := read_times(words):
        return [{"times": (at,)} for at in alone]
    items = re.split(rf"{_AND}|(?<=[\dm]) (?=\d)", re.sub(r"\bat ", "", words))
    if not 1 < len(items) <= 12 or not re.match(rf"at |{PART}|\d+(?::| ?[ap]m)", words):
        return []
    rows = product(*(read_times(item) or read_times(f"at {item}") for item in items))
    options = [row for row in rows if len(set(row)) == len(row)]
    # People list times in the order of the day, which settles "at 8 and 8".
    ordered = [row for row in options if list(row) == sorted(row)] or options
    return [{"times": tuple(sorted(row))} for row in ordered[:4]]


def _rule(parts: Parts, now: datetime, usual: time | None) -> Rule | None:
    every: Length | None = parts.get("every") or parts.get("implied")
    if not every or sum(map(bool, (every.months, every.days, every.seconds))) != 1:
        return None
    if every.seconds % 60 or every.seconds > 86400 * 6 or every.months > 120 or every.days > 3660:
        return None
    weekdays = frozenset(parts.get("weekdays", ()))
    if "without" in parts and not (
        weekdays := (weekdays or frozenset(range(7))) - parts["without"]
    ):
        return None
    times, between = parts.get("times", ()), parts.get("between")
    if between and not every.seconds:
        if times:
            return None
        times, between = between[:1], None
    if each_day := parts.get("each_day"):
        times = times or tuple(map(time, _SPREAD[each_day] if each_day > 1 else ()))
        if each_day != max(len(times), 1):
            return None
    rule = Rule(
        "DAILY",
        parts.get("start", now.date()),
        times or ((usual,) if usual else ()),
        weekdays=tuple(sorted(weekdays)) if len(weekdays) < 7 else (),
        month_days=parts.get("month_days", ()),
        months=parts.get("months", ()),
        positions=parts.get("positions", ()),
        after_completion="after_completion" in parts,
    )
    if every.months:
        if rule.weekdays and not rule.positions:
            return None
        years, months = divmod(every.months, 12)
        rule = replace(rule, frequency="MONTHLY" if months else "YEARLY")
        rule = replace(rule, interval=every.months if months else years)
    elif rule.month_days or rule.positions:
        return None
    elif every.seconds:
        if len(times) > 1 or (between and between[0] >= between[1]):
            return None
        step = timedelta(seconds=every.seconds)
        soon = datetime.fromtimestamp(now.timestamp() + every.seconds, now.tzinfo)
        first = times or (between or ())[:1] or ((usual or time(9),) if "start" in parts else ())
        rule = replace(rule, frequency="MINUTELY", interval=step // timedelta(minutes=1))
        rule = replace(rule, between=between, times=first or (time(soon.hour, soon.minute),))
        rule = rule if first else replace(rule, start=soon.date())
    elif len(weekdays) == 7 or every.days % 7:
        rule = replace(rule, interval=1 if len(weekdays) == 7 else every.days)
    else:
        rule = replace(rule, frequency="WEEKLY", interval=every.days // 7)
    return _bounded(rule, parts, now)


def _bounded(rule: Rule, parts: Parts, now: datetime) -> Rule | None:
    """Started on its first day, and ended as the words say."""
    # "Every 2 weeks on Monday" counts from the first chance.
    names_days = (rule.weekdays or rule.month_days) and rule.frequency != "MINUTELY"
    if not (first := (replace(rule, interval=1) if names_days else rule).next_after(now)):
        return None
    if rule.frequency in ("MONTHLY", "YEARLY") and not names_days and rule.start.day > 28:
        rule = replace(rule, month_days=(rule.start.day,))
    if rule.frequency != "MINUTELY":
        rule = replace(rule, start=day_of(first, now))
    count, until = parts.get("count"), parts.get("until")
    # A rule counts from the start of its first day, some of which may have gone.
    gone = _count_before(rule, first)
    if count is not None and not (count > 0 and (count := count + gone) <= MAX_COUNT):
        return None
    if lasts := parts.get("lasts"):
        length = relativedelta(months=lasts.months, days=lasts.days)
        until = rule.start + length - timedelta(1)
        # A course that begins part way through a day ends part way through one.
        is_course = (gone or rule.frequency == "MINUTELY") and not rule.between
        whole = _count_before(rule, first + length) if is_course and not count else 0
        if 0 < whole <= MAX_COUNT:
            count, until = whole, None
    rule = replace(rule, count=count, until=until)
    return rule if rule.next_after(now) else None


def _count_before(rule: Rule, end: When) -> int:
    """Counting stops once past `MAX_COUNT`."""
    if not isinstance(end, datetime) or rule.after_completion:
        return 0
    earlier = takewhile(lambda at: at < end, rule.occurrences(end.tzinfo))
    return len(list(islice(earlier, MAX_COUNT + 1)))
