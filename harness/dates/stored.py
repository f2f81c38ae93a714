"""Taskwarrior has only instants. A whole day is stored as midnight in the list's zone."""

from datetime import UTC, date, datetime, time, timedelta, tzinfo
from functools import lru_cache

from harness.common.clock import HOUR, SECOND, When
from harness.common.errors import CoachError

YEARS = range(1980, 2200)
SOMEDAY = date(9999, 12, 30)
"""What Taskwarrior stores for `someday`."""


def stamp(moment: datetime) -> str:
    return f"{moment.astimezone(UTC):%Y%m%dT%H%M%SZ}"


def start_of(when: When, zone: tzinfo | None) -> datetime:
    """In UTC, where sums and comparisons are about instants and not wall clocks."""
    moment = when if isinstance(when, datetime) else datetime.combine(when, time(), zone)
    return moment.astimezone(UTC)


def end_of(when: When, zone: tzinfo | None) -> datetime:
    """When something due then becomes overdue for a person in that zone."""
    return start_of(when if isinstance(when, datetime) else when + timedelta(days=1), zone)


# Ranking, planning and nudging each read every date of the same list.
@lru_cache(512)
def read_stored(stored: str, list_zone: tzinfo, series_start: str | None = None) -> When:
    """`series_start` is the same field of an instance's series; "" if the series is gone."""
    moment = datetime.fromisoformat(stored)
    local = moment.astimezone(list_zone)
    if series_start:
        # Daily and weekly instances keep the first one's UTC hour, which drifts on the wall clock.
        first = datetime.fromisoformat(series_start)
        if first.time() == moment.time():
            drift = _offset(local) - _offset(first.astimezone(list_zone))
            moment -= drift
            local = moment.astimezone(list_zone)
    elif series_start == "":
        day = (local + HOUR).date()
        if abs(start_of(day, list_zone) - moment) == HOUR:
            return day
    return local.date() if start_of(local.date(), list_zone) == moment else moment


def write_stored(when: When, list_zone: tzinfo, series_start: str | None = None) -> str:
    """The inverse of `read_stored`, to within a second."""
    moment = start_of(when, list_zone)
    if isinstance(when, datetime):
        is_kept = read_stored(stamp(moment), list_zone, series_start) == moment.replace(
            microsecond=0
        )
        return stamp(moment if is_kept else moment + SECOND)
    return stamp(moment)


def read_until(stored: str, list_zone: tzinfo) -> When:
    """A task is deleted once `until` is past, so there a whole day is its last second."""
    moment = datetime.fromisoformat(stored)
    day = moment.astimezone(list_zone).date()
    return day if end_of(day, list_zone) - SECOND == moment else moment


def write_until(when: When, *zones: tzinfo | None) -> str:
    """A whole day lasts until it has ended in each of the zones."""
    if isinstance(when, datetime):
        return stamp(when)
    return stamp(max(end_of(when, zone) for zone in zones) - SECOND)


def parse_iso(text: str, zone: tzinfo) -> When:
    """A date alone is a whole day; a time without an offset is in `zone`."""
    if text.strip() in ("someday", SOMEDAY.isoformat()):
        return SOMEDAY
    try:
        parsed = datetime.fromisoformat(text.strip())
    except ValueError:
        parsed = None
    if parsed is None or parsed.year not in YEARS:
        raise CoachError(
            f"“{text[:40]}” is not a date that I can store.",
            remedy="Write 2027-03-05 for a whole day, or 2027-03-05T15:00.",
        )
    if len(text.strip()) <= len("2027-03-05"):
        return parsed.date()
    return parsed if parsed.tzinfo else parsed.replace(tzinfo=zone)


def to_iso(when: When, zone: tzinfo | None) -> str:
    if isinstance(when, datetime):
        return when.astimezone(zone).isoformat(timespec="minutes")
    return when.isoformat()


def on_day(when: When | None, day: date, zone: tzinfo | None) -> When:
    """Moved to another day, keeping its time if it has one."""
    if isinstance(when, datetime):
        return datetime.combine(day, when.astimezone(zone).time(), zone)
    return day


def _offset(moment: datetime) -> timedelta:
    return moment.utcoffset() or timedelta()
