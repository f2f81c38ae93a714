"""When a repeating reminder rings. A rule names no zone, so it follows the person's wall clock."""

import math
from collections.abc import Collection, Iterator
from dataclasses import replace
from datetime import UTC, datetime, timedelta, tzinfo
from itertools import pairwise

from dateutil.relativedelta import relativedelta

from harness.common.errors import CoachError
from harness.dates.rules import Rule
from harness.dates.times import wall_clock

SHORTEST_REPEAT_MINUTES = 5
LONGEST_CLOCK_CHANGE = timedelta(hours=2)


def for_reminder(rule: Rule, first: datetime) -> Rule:
    """A rule of whole days takes its time from `first`."""
    if rule.after_completion:
        raise CoachError(
            "Only a task can repeat after it is finished.", remedy="Add it as one with /add."
        )
    gaps = [b - a for a, b in pairwise(sorted({at.hour * 60 + at.minute for at in rule.times}))]
    if rule.frequency == "MINUTELY":
        gaps = [rule.interval]
    if any(gap < SHORTEST_REPEAT_MINUTES for gap in gaps):
        raise CoachError(
            "That repeats too often.", remedy=f"Leave at least {SHORTEST_REPEAT_MINUTES} minutes."
        )
    return replace(rule, times=rule.times or (first.time().replace(second=0, microsecond=0),))


def is_interval(rule: Rule) -> bool:
    """Whether it names a length of time, such as 20 minutes, and no time of day."""
    return rule.frequency == "MINUTELY" and not rule.between


def rings_after(
    rule: Rule, after: datetime, skipped: Collection[datetime] = ()
) -> Iterator[datetime]:
    """On the wall clock of the zone of `after`. `skipped` are wall-clock times, without a zone."""
    left_out = {_placed(each, after.tzinfo).timestamp() for each in skipped}
    previous = after
    for ring in rule.occurrences(after.tzinfo, after):
        assert isinstance(ring, datetime)
        for each in (*_in_repeated_hour(rule, previous, ring), ring):
            if each.timestamp() not in left_out:
                yield each
        previous = ring


def next_ring(rule: Rule, after: datetime, skipped: Collection[datetime] = ()) -> datetime | None:
    return next(rings_after(rule, after, skipped), None)


def _in_repeated_hour(rule: Rule, after: datetime, before: datetime) -> list[datetime]:
    """A short interval goes on while the clocks show an hour for the second time."""
    found: list[datetime] = []
    if is_interval(rule) and rule.interval <= 60 and not rule.count:
        step = timedelta(minutes=rule.interval)
        sooner = before.astimezone(UTC) - step
        while sooner > after.astimezone(UTC) and sooner.astimezone(after.tzinfo).fold:
            found.insert(0, sooner.astimezone(after.tzinfo))
            sooner -= step
    return found


def as_ruled(rule: Rule, ring: datetime) -> datetime:
    """Its wall-clock time in the rule, which differs if the clocks skipped that time."""
    shown = ring.replace(tzinfo=UTC)
    for ruled in rings_after(rule, shown - LONGEST_CLOCK_CHANGE):
        if ruled > shown:
            break
        if _placed(ruled, ring.tzinfo).timestamp() == ring.timestamp():
            return ruled.replace(tzinfo=None)
    return ring.replace(tzinfo=None)


def after_travel(rule: Rule, planned: datetime, now: datetime) -> tuple[Rule, datetime]:
    """The rule and its next ring. `planned` is in the zone that was left.

    Going west does not bring back a ring, and going east does not skip one: if its time has passed
    in the new zone, the result is in the past, and it rings late.
    """
    if not is_interval(rule):
        return rule, _placed(as_ruled(rule, planned), now.tzinfo)
    if rule.count:
        # The count goes by the wall clock, so the start has to move with it.
        shift = planned.astimezone(now.tzinfo).replace(tzinfo=None) - planned.replace(tzinfo=None)
        return _shifted(rule, shift), planned
    return rule, min(next_ring(rule, now) or planned, planned, key=datetime.timestamp)


def started_earlier(rule: Rule, by: timedelta) -> Rule:
    """The same days and times, begun at least that much sooner."""
    if rule.frequency in ("MONTHLY", "YEARLY"):
        months = rule.interval * (12 if rule.frequency == "YEARLY" else 1)
        periods = math.ceil(by / timedelta(days=28 * months))
        days = rule.month_days or (() if rule.weekdays else (rule.start.day,))
        start = rule.start - relativedelta(months=periods * months)
        return replace(rule, start=start, month_days=days)
    unit = {"MINUTELY": timedelta(minutes=1), "DAILY": timedelta(1), "WEEKLY": timedelta(7)}
    period = unit[rule.frequency] * rule.interval
    return _shifted(rule, -math.ceil(by / period) * period)


def _shifted(rule: Rule, by: timedelta) -> Rule:
    first = datetime.combine(rule.start, rule.times[0]) + by
    return replace(rule, start=first.date(), times=(first.time(), *rule.times[1:]))


def _placed(wall_time: datetime, zone: tzinfo | None) -> datetime:
    return wall_clock(wall_time.date(), wall_time.time(), zone)
