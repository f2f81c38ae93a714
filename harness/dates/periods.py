"""Things that come round again: "every weekday 9:15", "monthly on the 31st"."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from datetime import date, datetime, time, timedelta
from itertools import count

from dateutil.relativedelta import relativedelta

from harness.common.clock import When
from harness.dates.days import ORDINAL, WEEKDAY, read_weekdays
from harness.dates.lengths import read_length
from harness.dates.spelling import tidy
from harness.dates.times import PART, read_times, wall_clock
from harness.dates.when import ISO_TIME, read_when

_ADVERBS = {
    "hourly": "hour",
    "daily|everyday": "day",
    "weekly": "week",
    "biweekly|fortnightly": "2 weeks",
    "monthly": "month",
    "quarterly": "3 months",
    "semiannual": "6 months",
    "yearly|annually|annual": "year",
}
_MARKED = rf"(?:every|each|(?:on )?(?:{WEEKDAY}|weekday|weekend)s|{'|'.join(_ADVERBS)})\b"


@dataclass(frozen=True)
class Repeat:
    """Exactly one of `months`, `days` and `minutes` is set. `weekdays` go with whole weeks."""

    months: int = 0
    days: int = 0
    minutes: int = 0
    weekdays: frozenset[int] = frozenset()
    month_day: int = 0
    """A shorter month uses its last day."""

    def occurrences(self, start: datetime, near: date) -> Iterator[datetime]:
        """Wall-clock readings from `start` on, without a zone, skipping ahead to before `near`."""
        step = timedelta(days=self.days + 31 * self.months, minutes=self.minutes)
        for period in count(max(0, (near - start.date() - timedelta(2)) // step - 1)):
            if self.months:
                day = self.month_day or start.day
                found = [start + relativedelta(months=self.months * period, day=day)]
            else:
                days = sorted(self.weekdays or {start.weekday()})
                found = [start + step * period + timedelta(day - start.weekday()) for day in days]
            yield from (each for each in found if each >= start)


@dataclass(frozen=True)
class Schedule:
    repeat: Repeat
    firsts: tuple[When, ...]
    """More than one where the time of day is ambiguous."""
    at: time | None
    """The time as asked for, which the first may not have if the clocks skip it that day."""
    start_words: str


def read_repeat(text: str) -> Repeat | None:
    words = re.sub(r"^(?:every|each|on) (?!day$)", "", tidy(text))
    for adverbs, plain in _ADVERBS.items():
        words = re.sub(rf"^(?:{adverbs})\b", plain, words)
    words = re.sub(r"^(?:every|each) ", "", re.sub(r"^(?:other|second) ", "2 ", words))
    words = re.sub(rf"^2 ({WEEKDAY})$", r"2 weeks on \1", words)
    words = re.sub(r"^(.+) of (?:the|each|every) month$", r"month on \1", words)
    if days := read_weekdays(words):
        return Repeat(days=1) if len(days) == 7 else Repeat(days=7, weekdays=days)
    period, _, on = words.partition(" on ")
    if not (length := read_length(period if re.match(r"\d|p", period) else f"1 {period}")):
        return None
    if sum(map(bool, (length.months, length.days, length.seconds))) != 1 or length.seconds % 60:
        return None
    if length.months > 120 or length.days > 3660:
        return None
    repeat = Repeat(length.months, length.days, length.seconds // 60)
    if not on:
        return repeat
    if length.days and length.days % 7 == 0 and (days := read_weekdays(on)):
        return replace(repeat, weekdays=days)
    found = re.fullmatch(rf"(?:the )?(?:(3[01]|[12]\d|[1-9]){ORDINAL}?|last)(?: day)?", on)
    return replace(repeat, month_day=int(found[1] or 31)) if found and length.months else None


def read_schedule(text: str, now: datetime, usual: time | None = None) -> Schedule | None:
    """A repeat, with a time or a start on either side. Without one, it is at `usual` or all day."""
    text = re.sub(rf"(?i)^(every|each) ({PART})\b", r"\1 day \2", text)
    edges = sorted({0, len(text), *(gap.start() for gap in re.finditer(r"\s+", text))})
    splits = [(text[:edge], text[edge:]) for edge in reversed(edges)]
    for repeat_words, rest in splits + [(tail, head) for head, tail in reversed(splits)]:
        if not re.match(_MARKED, tidy(repeat_words)) or not (repeat := read_repeat(repeat_words)):
            continue
        rest = rest.strip()
        if times := read_times(tidy(rest)):
            firsts = tuple(first_time(repeat, now.date(), at, now) for at in times)
            return Schedule(repeat, firsts, times[0], rest)
        if not rest and repeat.minutes:
            later = datetime.fromtimestamp(now.timestamp() + repeat.minutes * 60, now.tzinfo)
            return Schedule(repeat, (later.replace(second=0, microsecond=0),), None, rest)
        if not rest:
            return Schedule(repeat, (first_time(repeat, now.date(), usual, now),), usual, rest)
        if found := re.fullmatch(
            rf"(?i)(?:(?:starting|from|on) |(?={ISO_TIME}|\d{{4}}-))(.+)", rest
        ):
            starts = read_when(found[1], now)
            if firsts := tuple(_from(repeat, start, usual, now) for start in starts):
                return Schedule(repeat, firsts, None, found[1])
    return None


def _from(repeat: Repeat, start: When, usual: time | None, now: datetime) -> When:
    if isinstance(start, datetime):
        return first_time(repeat, start.date(), start.time(), now)
    return first_time(repeat, start, usual, now)


def first_time(repeat: Repeat, day: date, at: time | None, now: datetime) -> When:
    """The first one on or after `day` that is not past."""
    # "Every 2 weeks on Monday" counts from the first chance.
    if repeat.weekdays:
        repeat = replace(repeat, days=7)
    elif repeat.month_day:
        repeat = replace(repeat, months=1)
    readings = repeat.occurrences(datetime.combine(day, at or time(0)), now.date())
    if at is None:
        return next(each.date() for each in readings if each.date() >= now.date())
    rings = (wall_clock(each.date(), each.time(), now.tzinfo) for each in readings)
    return next(ring for ring in rings if ring.timestamp() > now.timestamp())
