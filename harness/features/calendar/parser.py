"""`read_feed`'s subprocess. Arguments: first day, last day, zone. Reads a feed, writes JSON."""

import json
import re
import sys
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import UTC, date, datetime, time, timedelta, tzinfo
from functools import cache
from itertools import islice
from time import process_time
from zoneinfo import ZoneInfo

from harness.common.clock import DAY
from harness.features.calendar.events import Event, busy_periods, events_near, heading_of, parameter
from harness.features.calendar.own import UID_SUFFIX
from harness.features.calendar.rules import end_of_rule, is_tied_to, repeats
from harness.features.calendar.zones import Zones, cpu_limit

MAX_PER_DAY = 24
"""Repeats of one event, on average."""
RULE_SECONDS = 0.3
HURRY_AFTER_SECONDS = 4
HURRIED_RULE_SECONDS = 0.01
PARSE_ERRORS = (ValueError, LookupError, TypeError, ArithmeticError, TimeoutError)
UNKNOWN_ZONE = "is in a time zone that I don't know, so its time may be off"
BAD_RULE = "repeats in a way that I can't follow, so I left its repeats out"
BAD_EXCEPTION = "has exceptions that I can't follow, so I kept all its repeats"
BAD_DATE = "has an extra date that I can't read, so I left that date out"
BAD_TIME = "has a time that I can't read, so I left it out"


@dataclass(frozen=True)
class Time:
    naive: datetime
    zone: tzinfo
    is_day: bool = False
    is_guess: bool = False
    length: timedelta | None = None
    """Of an RDATE that is a period."""


class Parser:
    def __init__(self, feed: bytes, first: date, last: date, zone: ZoneInfo) -> None:
        self.meetings: set[tuple[float, float, str]] = set()
        self.doubts: set[tuple[float, float, str, str]] = set()
        self._first, self._last = (datetime.combine(day, time()) for day in (first, last + DAY))
        self._horizon = self._last + 400 * DAY
        self._zone = zone
        self._zones = Zones(feed, self._horizon)
        self._window = [self._instant(Time(naive, zone)) for naive in (self._first, self._last)]
        heading = heading_of(feed)
        owner = heading.value("X-WR-CALNAME").lower()
        self._is_busy = cache(lambda event: event.is_busy(owner))
        named = heading.value("X-WR-TIMEZONE")
        self._feed_zone = self._zones.named(named) if named else None
        families = defaultdict(list)
        for number, event in enumerate(events_near(feed, first, last)):
            if not (uid := event.value("UID")).endswith(UID_SUFFIX):
                families[uid or number].append(event)
        for family in families.values():
            self._read_family(family)
        for period in busy_periods(feed):
            self._read_family([period])

    def _read_family(self, family: list[Event]) -> None:
        """The events with one UID: a series, and the changes to its occurrences."""
        newest: dict[str, int] = defaultdict(int)
        for event in family:
            which = event.value("RECURRENCE-ID")
            newest[which] = max(newest[which], event.revision)
        family = [each for each in family if each.revision == newest[each.value("RECURRENCE-ID")]]
        changes = [event for event in family if "RECURRENCE-ID" in event]
        series = [event for event in family if "RECURRENCE-ID" not in event]
        if series and all(event.is_cancelled for event in series):
            return
        for event in family:
            own_changes = [] if "RECURRENCE-ID" in event else changes
            try:
                self._read(event, own_changes)
            except PARSE_ERRORS:
                self._add_doubt(event, *self._rough_span(event), BAD_TIME)

    def _read(self, event: Event, changes: list[Event]) -> None:
        if "DTSTART" not in event:
            return
        start, length = self._timing(event)
        skipped = list(self._readable(event, "EXDATE", start.zone))
        onwards = []
        for change in changes:
            for was in self._readable(change, "RECURRENCE-ID", start.zone):
                # Exchange may name an occurrence by its day's midnight.
                is_day = was.zone == start.zone and was.naive.time() == time() != start.naive.time()
                skipped.append(replace(was, is_day=True) if is_day else was)
                if "THISANDFUTURE" in change.lines["RECURRENCE-ID"][0].upper():
                    onwards.append((was, change, *self._timing(change)))
        onwards.sort(key=lambda each: self._instant(each[0]))
        days = {self._midnight(each).date() for each in skipped if each.is_day or start.is_day}
        instants = {self._instant(each) for each in skipped if not each.is_day}
        moves = [abs(moved.naive - was.naive) + lasts for was, _, moved, lasts in onwards]
        for at in self._occurrences(event, start, max([length, *moves])):
            if at.naive.date() in days or self._instant(at) in instants:
                continue
            source, begins, lasts = event, at, at.length or length
            for was, change, moved, new_length in onwards:
                if self._instant(was) < self._instant(at):
                    since = at.naive - self._naive_in(was, at.zone)
                    source, lasts = change, new_length
                    begins = replace(moved, naive=moved.naive + since)
            self._add_meeting(source, begins, lasts)

    def _occurrences(self, event: Event, start: Time, reach: timedelta) -> list[Time]:
        """Those that may touch the days asked for, given that one can lie `reach` away."""
        if "RECURRENCE-ID" in event:
            return [start]
        found = [start]
        extras = list(self._readable(event, "RDATE", start.zone))
        if len(extras) < len(list(_written_times(event, "RDATE"))):
            self._add_doubt(event, self._instant(start), self._window[1], BAD_DATE)
        for extra in extras:
            is_bare = extra.is_day and not start.is_day
            on_day = datetime.combine(extra.naive, start.naive.time())
            found.append(replace(start, naive=on_day) if is_bare else extra)
        reach = min(reach, 366 * DAY) + 2 * DAY
        first, last = self._first - reach, self._last + reach
        found += self._repeats(event, "RRULE", start, first, last)
        excluded = set(map(self._instant, self._repeats(event, "EXRULE", start, first, last)))
        return [each for each in found if not excluded or self._instant(each) not in excluded]

    def _repeats(
        self, event: Event, name: str, start: Time, first: datetime, last: datetime
    ) -> list[Time]:
        found: list[Time] = []
        limit = MAX_PER_DAY * (last - first).days
        for _, rule in event.all(name):
            until = last
            try:
                until = min(last, self._until(rule, start))
                if not rule or until < first or start.naive > last:
                    continue
                is_late = process_time() > HURRY_AFTER_SECONDS
                with cpu_limit(HURRIED_RULE_SECONDS if is_late else RULE_SECONDS):
                    starts = list(islice(repeats(rule, start.naive, first, until), limit + 1))
                if len(starts) > limit:
                    raise ValueError("too dense")
                found += [Time(naive, start.zone, start.is_day, start.is_guess) for naive in starts]
            except PARSE_ERRORS:
                ends = self._instant(replace(start, naive=until))
                self._add_doubt(
                    event,
                    self._instant(start),
                    ends,
                    BAD_RULE if name == "RRULE" else BAD_EXCEPTION,
                )
        return found

    def _until(self, rule: str, start: Time) -> datetime:
        if not (written := end_of_rule(rule)):
            return self._horizon
        # An end that is long past need not be a real day.
        if written.replace("-", "")[:6] < f"{self._first - 366 * DAY:%Y%m}":
            return start.naive
        end = self._time(written, "", start.zone)
        if end.is_day or start.is_day:
            return datetime.combine(self._local(end), time.max)
        return self._naive_in(end, start.zone)

    def _timing(self, event: Event) -> tuple[Time, timedelta]:
        start, *_ = self._times(event, "DTSTART", self._feed_zone or self._zone)
        end = next(self._times(event, "DTEND", start.zone), None)
        if event.is_whole_day:
            start = Time(self._midnight(start), self._zone, is_day=True)
            if end:
                return start, max(DAY, self._midnight(end) - start.naive)
        elif start.zone is UTC and self._feed_zone:
            naive = self._naive_in(start, self._feed_zone)
            if not any(is_tied_to(rule, start.naive, naive) for _, rule in event.all("RRULE")):
                start = Time(naive, self._feed_zone)
        if end:
            return start, timedelta(seconds=self._instant(end) - self._instant(start))
        written = event.value("DURATION")
        return start, _length(written) if written else DAY * start.is_day

    def _times(self, event: Event, name: str, zone: tzinfo) -> Iterator[Time]:
        for written, zone_name in _written_times(event, name):
            yield self._time(written, zone_name, zone)

    def _readable(self, event: Event, name: str, zone: tzinfo) -> Iterator[Time]:
        """An exception that cannot be read leaves its occurrence standing."""
        for written, zone_name in _written_times(event, name):
            with suppress(*PARSE_ERRORS):
                yield self._time(written, zone_name, zone)

    def _time(self, written: str, zone_name: str, usual: tzinfo) -> Time:
        written, _, end = written.partition("/")
        if "T" not in written:
            return Time(datetime.fromisoformat(written.rstrip("Z")), self._zone, is_day=True)
        when = _date_time(written)
        zone = when.tzinfo or (self._zones.named(zone_name) if zone_name else usual)
        length = None
        if end:
            length = _length(end) if "P" in end else _date_time(end) - when
        return Time(when.replace(tzinfo=None), zone or usual, False, zone is None, length)

    def _instant(self, at: Time) -> float:
        return min(at.naive, self._horizon).replace(tzinfo=at.zone).timestamp()

    def _naive_in(self, at: Time, zone: tzinfo) -> datetime:
        return datetime.fromtimestamp(self._instant(at), zone).replace(tzinfo=None)

    def _local(self, at: Time) -> datetime:
        """Outlook and Google may give the edge of a whole day in UTC."""
        is_converted = at.zone is UTC and at.naive.time() != time()
        return self._naive_in(at, self._zone) if is_converted else min(at.naive, self._horizon)

    def _midnight(self, at: Time) -> datetime:
        """The nearest midnight."""
        return datetime.combine(self._local(at) + timedelta(hours=11, minutes=59), time())

    def _add_meeting(self, event: Event, start: Time, length: timedelta) -> None:
        begins = self._instant(start)
        ends = min(begins + length.total_seconds(), self._instant(Time(self._horizon, UTC)))
        if start.is_day:
            ends = self._instant(replace(start, naive=start.naive + length))
        begins, ends = sorted((begins, ends))  # Some programs swap them.
        if start.is_guess:
            self._add_doubt(event, begins, ends, UNKNOWN_ZONE)
        if max(begins, self._window[0]) < min(ends, self._window[1]) and self._is_busy(event):
            self.meetings.add((max(begins, 0), ends, event.title))

    def _add_doubt(self, event: Event, begins: float, ends: float, why: str) -> None:
        begins, ends = max(begins, self._window[0]), min(ends, self._window[1])
        if begins < ends and self._is_busy(event):
            self.doubts.add((begins, ends, event.title, why))

    def _rough_span(self, event: Event) -> tuple[float, float]:
        """The days on which an event that could not be read may lie."""
        lines = [
            line for name in ("DTSTART", "DTEND", "RDATE") for line in event.lines.get(name, ())
        ]
        ends = [end_of_rule(rule) or "99991231" for _, rule in event.all("RRULE")]
        days = re.findall(r"\d{8}", " ".join(lines + ends).replace("-", ""))
        every_day = (self._first + n * DAY for n in range((self._last - self._first).days))
        within = [day for day in every_day if not days or min(days) <= f"{day:%Y%m%d}" <= max(days)]
        first, last = (within[0], within[-1] + DAY) if within else (self._first, self._first)
        return self._instant(Time(first, self._zone)), self._instant(Time(last, self._zone))


def _written_times(event: Event, name: str) -> Iterator[tuple[str, str]]:
    """Each with its zone's name, in which Outlook may leave a colon unquoted."""
    for line in event.lines.get(name, ()):
        parameters, *values = re.split(r":(?=\s*\d{4}-?\d\d-?\d\d|[^:]*$)", line, maxsplit=1)
        for written in re.findall(r"[^,\s]+", "".join(values).upper()):
            yield written, parameter(parameters, "TZID")


def _date_time(written: str) -> datetime:
    """24:00 is the midnight that ends the day."""
    plain, ends_day = re.subn(r"T24(?=[0:]*(?:$|[Z+-]))", "T00", written)
    return datetime.fromisoformat(plain) + ends_day * DAY


def _length(written: str) -> timedelta:
    units = {"W": "weeks", "D": "days", "H": "hours", "M": "minutes", "S": "seconds"}
    if not re.fullmatch(r"\+?P(\d+[WD])*(T(\d+[HMS])*)?", written := written.upper()):
        raise ValueError("duration")
    return timedelta(**{units[unit]: int(n) for n, unit in re.findall(r"(\d+)(\D)", written)})


def main() -> None:
    first, last = map(date.fromisoformat, sys.argv[1:3])
    feed = sys.stdin.buffer.read()
    if feed.find(b"\n", 0, 1000) < 0:
        feed = feed.replace(b"\r", b"\n")
    parser = Parser(feed, first, last, ZoneInfo(sys.argv[3]))
    json.dump({"meetings": sorted(parser.meetings), "doubts": sorted(parser.doubts)}, sys.stdout)


if __name__ == "__main__":
    main()
