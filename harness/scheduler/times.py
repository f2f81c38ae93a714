"""When the coach may speak. `now` is always in the person's zone; results are in UTC."""

from datetime import UTC, date, datetime, time, timedelta

from harness.common.clock import When
from harness.people.preferences import Preferences

DAY = timedelta(days=1)
USUAL_START = time(8)


def at(day: date, clock_time: time, now: datetime) -> datetime:
    """In a doubled hour, the first; in a skipped one, as far past the jump."""
    return datetime.combine(day, clock_time, now.tzinfo).astimezone(UTC)


def next_at(clock_time: time, now: datetime) -> datetime:
    today = at(now.date(), clock_time, now)
    return today if today > now else at(now.date() + DAY, clock_time, now)


def arrival(when: When, chosen: Preferences, now: datetime) -> datetime:
    """A whole day arrives when the person's day starts, never at midnight."""
    if isinstance(when, datetime):
        return when.astimezone(UTC)
    return at(when, chosen.morning or USUAL_START, now)


def is_paused(chosen: Preferences, now: datetime) -> bool:
    return chosen.paused_until is not None and now < chosen.paused_until


def is_quiet(chosen: Preferences, now: datetime) -> bool:
    return chosen.quiet is not None and chosen.quiet.includes(now.time())


def may_nudge_from(chosen: Preferences, now: datetime) -> datetime:
    """`now`, or the end of the pause and the quiet hours that hold nudges back."""
    if chosen.paused_until and is_paused(chosen, now):
        now = chosen.paused_until.astimezone(now.tzinfo)
    if chosen.quiet and is_quiet(chosen, now):
        end = next_at(chosen.quiet.end, now)
        # In a doubled hour the end may come round a second time, within the hour.
        again = datetime.combine(now.date(), chosen.quiet.end.replace(fold=1), now.tzinfo)
        return min(end, again.astimezone(UTC)) if again.timestamp() > now.timestamp() else end
    return now.astimezone(UTC)


def next_working_day(chosen: Preferences, earliest: date) -> date:
    days = (earliest + ahead * DAY for ahead in range(7))
    return next((day for day in days if day.weekday() in chosen.days), earliest)


def named_day(name: str, chosen: Preferences, now: datetime) -> date:
    """ "tomorrow", or "next week": its first working day."""
    if name == "tomorrow":
        return now.date() + DAY
    return next_working_day(chosen, now.date() + (7 - now.weekday()) * DAY)
