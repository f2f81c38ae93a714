"""One repeat rule for tasks and reminders: RFC 5545, on the wall clock of the person's zone.

Unlike the RFC, a month that lacks the day uses its last, and a skipped time is an hour on.
"""

import re
from calendar import monthrange
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date, datetime, time, timedelta, tzinfo
from itertools import count, islice, takewhile
from typing import Literal, Self, cast

from harness.common.clock import When
from harness.common.errors import CoachError
from harness.dates.times import wall_clock

Frequency = Literal["MINUTELY", "DAILY", "WEEKLY", "MONTHLY", "YEARLY"]
DAY_CODES = ("MO", "TU", "WE", "TH", "FR", "SA", "SU")
MAX_EMPTY_PERIODS = 400
"""A rule with no day in so many periods has none at all."""
MAX_COUNT = 1000
LAST_DAY = date(2199, 12, 31)


@dataclass(frozen=True)
class Rule:
    frequency: Frequency
    start: date
    """No occurrence is earlier, and periods count from here."""
    times: tuple[time, ...] = ()
    """Empty for whole days. A MINUTELY rule has one, the first."""
    interval: int = 1
    weekdays: tuple[int, ...] = ()
    """Monday is 0."""
    month_days: tuple[int, ...] = ()
    """-1 is the last."""
    months: tuple[int, ...] = ()
    positions: tuple[int, ...] = ()
    """Which of a month's `weekdays`: 2 for the second Tuesday, -1 for the last working day."""
    between: tuple[time, time] | None = None
    """For MINUTELY: each day starts afresh at the first, and the second is included."""
    count: int | None = None
    until: date | None = None
    after_completion: bool = False
    """For tasks: the next is one period after the last was finished."""

    def occurrences(self, zone: tzinfo | None, after: datetime | None = None) -> Iterator[When]:
        """In order. A whole day counts as after `after` until that day is over."""
        since = after.astimezone(zone).date() - timedelta(1) if after else self.start
        # A count has to be taken from the start.
        wall_times = self._wall_times(self.start if self.count else max(since, self.start))
        last = self.until or LAST_DAY
        previous = None
        for day, at in islice(takewhile(lambda each: each[0] <= last, wall_times), self.count):
            if at is None:
                if after is None or day > since:
                    yield day
                continue
            moment = wall_clock(day, at, zone)
            # Times in one zone compare by their wall clock, which is wrong in a repeated hour.
            floor = previous or after
            if floor is None or moment.timestamp() > floor.timestamp():
                previous = moment
                yield moment

    def next_after(self, moment: datetime) -> When | None:
        """On the wall clock of the moment's zone. None once the rule has ended."""
        return next(self.occurrences(moment.tzinfo, moment), None)

    def __str__(self) -> str:
        """The stored form: an RRULE, with what the RFC cannot say in one as extra parts."""
        parts = {
            "FREQ": self.frequency,
            "INTERVAL": self.interval if self.interval > 1 else "",
            "BYDAY": ",".join(DAY_CODES[day] for day in self.weekdays),
            "BYMONTHDAY": ",".join(map(str, self.month_days)),
            "BYMONTH": ",".join(map(str, self.months)),
            "BYSETPOS": ",".join(map(str, self.positions)),
            "COUNT": self.count,
            "UNTIL": self.until and f"{self.until:%Y%m%d}",
            "DTSTART": f"{self.start:%Y%m%d}",
            "X-TIMES": ",".join(f"{at:%H%M}" for at in self.times),
            "X-BETWEEN": ",".join(f"{at:%H%M}" for at in self.between or ()),
            "X-AFTER": "COMPLETION" if self.after_completion else "",
        }
        return ";".join(f"{name}={value}" for name, value in parts.items() if value)

    @classmethod
    def parse(cls, text: str, first: When | None = None) -> Self:
        """The stored form, or a plain RRULE with `first` in the person's zone as its start."""
        try:
            return cls._parse(text, first)
        except (KeyError, ValueError):
            raise CoachError(
                f"“{text[:60]}” is not a repeat rule that I can follow.",
                remedy="Write one such as FREQ=MONTHLY;BYDAY=2TU.",
            ) from None

    @classmethod
    def _parse(cls, text: str, first: When | None) -> Self:
        body = "".join(text.upper().split()).removeprefix("RRULE:").strip(";")
        parts = dict(part.split("=") for part in body.split(";"))

        def numbers(name: str, low: int, high: int) -> tuple[int, ...]:
            found = sorted({int(n) for n in parts.pop(name, "").split(",") if n})
            if any(not low <= n <= high or (n == 0 and low) for n in found):
                raise ValueError(name)
            return tuple(found)

        def clock_times(name: str) -> tuple[time, ...]:
            return tuple(time.fromisoformat(at) for at in parts.pop(name, "").split(",") if at)

        start_text = parts.pop("DTSTART", "")
        start = datetime.fromisoformat(start_text) if "T" in start_text else first
        start = date.fromisoformat(start_text) if len(start_text) == 8 else start
        if start is None:
            raise ValueError("DTSTART")
        at = start.time().replace(second=0, microsecond=0) if isinstance(start, datetime) else None
        hours, minutes = numbers("BYHOUR", 0, 23), numbers("BYMINUTE", 0, 59)
        times = clock_times("X-TIMES") or tuple(
            time(hour, minute)
            for hour in hours or ((at.hour,) if at else ())
            for minute in minutes or (at.minute if at else 0,)
        )
        frequency, (interval,) = parts.pop("FREQ"), numbers("INTERVAL", 1, 100_000_000) or (1,)
        window = clock_times("X-BETWEEN")
        if frequency == "HOURLY":
            frequency, interval = "MINUTELY", interval * 60
        if frequency == "MINUTELY" and hours:
            times, window = times[:1], (times[0], time(hours[-1], 59))
        days = [
            re.fullmatch(r"([+-]?[1-5])?(\w\w)", d) for d in parts.pop("BYDAY", "").split(",") if d
        ]
        weekdays = sorted({DAY_CODES.index(day[2] if day else "") for day in days})
        nths = sorted({int(day[1]) for day in days if day and day[1]})
        until = parts.pop("UNTIL", "")[:8]
        rule = cls(
            cast(Frequency, frequency),
            start.date() if isinstance(start, datetime) else start,
            times,
            interval,
            tuple(weekdays),
            numbers("BYMONTHDAY", -31, 31),
            numbers("BYMONTH", 1, 12),
            numbers("BYSETPOS", -23, 23) or tuple(nths),
            (window[0], window[-1]) if window else None,
            next(iter(numbers("COUNT", 1, MAX_COUNT)), None),
            date.fromisoformat(until) if until else None,
            parts.pop("X-AFTER", "") == "COMPLETION",
        )
        parts.pop("WKST", "")
        is_monthly = frequency in ("MONTHLY", "YEARLY")
        is_known = (
            is_monthly or frequency in ("DAILY", "WEEKLY") or (frequency == "MINUTELY" and times)
        )
        # "1MO,3WE" would need a position for each weekday.
        if (
            parts
            or not is_known
            or (nths and len(weekdays) > 1)
            or (rule.positions and not is_monthly)
        ):
            raise ValueError(text)
        return rule

    def _wall_times(self, since: date) -> Iterator[tuple[date, time | None]]:
        """Days and wall-clock times from `since` on."""
        for day in self._days(since):
            times: tuple[time | None, ...] = self.times or (None,)
            if self.frequency == "MINUTELY":
                times = self._times_on(day)
            yield from ((day, at) for at in times)

    def _times_on(self, day: date) -> tuple[time, ...]:
        step, midnight = timedelta(minutes=self.interval), datetime.combine(day, time())
        first = datetime.combine(self.start, self.times[0])
        low, high = self.between or (time(), time.max)
        at = datetime.combine(day, low) if self.between else midnight + (first - midnight) % step
        moments = takewhile(
            lambda each: each <= datetime.combine(day, high), (at + n * step for n in count())
        )
        return tuple(each.time() for each in moments if each >= first)

    def _days(self, since: date) -> Iterator[date]:
        empty = 0
        for period in count(self._period_of(since)):
            try:
                found = [day for day in self._days_in(period) if day >= since]
            except (OverflowError, ValueError):
                return  # Past the calendar's last year.
            yield from found
            if (empty := 0 if found else empty + 1) > MAX_EMPTY_PERIODS:
                return

    def _period_of(self, day: date) -> int:
        start = self.start
        elapsed = {
            "MINUTELY": (day - start).days * self.interval,
            "DAILY": (day - start).days,
            "WEEKLY": ((day - start).days + start.weekday()) // 7,
            "MONTHLY": (day.year - start.year) * 12 + day.month - start.month,
            "YEARLY": day.year - start.year,
        }
        return elapsed[self.frequency] // self.interval

    def _days_in(self, period: int) -> list[date]:
        start, steps = self.start, period * self.interval
        if self.frequency == "YEARLY":
            months = self.months or (start.month,)
            return [day for month in months for day in self._in_month(start.year + steps, month)]
        if self.frequency == "MONTHLY":
            year, month = divmod(start.year * 12 + start.month - 1 + steps, 12)
            days = self._in_month(year, month + 1)
        elif self.frequency == "WEEKLY":
            monday = start + timedelta(7 * steps - start.weekday())
            days = [monday + timedelta(day) for day in self.weekdays or (start.weekday(),)]
        else:
            day = start + timedelta(steps if self.frequency == "DAILY" else period)
            days = [day] if not self.weekdays or day.weekday() in self.weekdays else []
        return [day for day in days if not self.months or day.month in self.months]

    def _in_month(self, year: int, month: int) -> list[date]:
        length = monthrange(year, month)[1]
        wanted = self.month_days or (range(1, 32) if self.weekdays else (self.start.day,))
        numbers = {min(n, length) if n > 0 else max(length + 1 + n, 1) for n in wanted}
        days = [date(year, month, number) for number in sorted(numbers)]
        days = [day for day in days if not self.weekdays or day.weekday() in self.weekdays]
        if not self.positions:
            return days
        return sorted({days[n - 1 if n > 0 else n] for n in self.positions if abs(n) <= len(days)})
