"""When the coach may speak. `now` is always in the person's zone; results are in UTC."""

from datetime import UTC, date, datetime, time

from harness.common.clock import DAY, When
from harness.people.preferences import Preferences, Side

USUAL_START = time(8)


def at(day: date, clock_time: time, now: datetime) -> datetime:
    """In a doubled hour, the first; in a skipped one, as far past the jump."""
    return datetime.combine(day, clock_time, now.tzinfo).astimezone(UTC)


def next_at(clock_time: time, now: datetime) -> datetime:
    today = at(now.date(), clock_time, now)
    return today if today > now else at(now.date() + DAY, clock_time, now)


def arrival(when: When, preferences: Preferences, now: datetime) -> datetime:
    """A whole day arrives when the person's day starts, never at midnight."""
    if isinstance(when, datetime):
        return when.astimezone(UTC)
    return at(when, preferences.morning or USUAL_START, now)


def is_quiet(preferences: Preferences, now: datetime) -> bool:
    return preferences.quiet is not None and preferences.quiet.includes(now.time())


def may_nudge_from(preferences: Preferences, now: datetime, side: Side = "work") -> datetime:
    """`now`, or the end of the pause, days off and quiet hours that hold that side back."""
    if (until := preferences.pause_of(side)) and now < until:
        now = until.astimezone(now.tzinfo)
    now = _after_quiet(preferences, now).astimezone(now.tzinfo)
    while side == "work" and now.date() in preferences.days_off:
        midnight = at(now.date() + DAY, time(), now).astimezone(now.tzinfo)
        now = _after_quiet(preferences, midnight).astimezone(now.tzinfo)
    return now.astimezone(UTC)


def _after_quiet(preferences: Preferences, now: datetime) -> datetime:
    if preferences.quiet and is_quiet(preferences, now):
        end = next_at(preferences.quiet.end, now)
        # In a doubled hour the end may come round a second time, within the hour.
        again = datetime.combine(now.date(), preferences.quiet.end.replace(fold=1), now.tzinfo)
        return min(end, again.astimezone(UTC)) if again.timestamp() > now.timestamp() else end
    return now.astimezone(UTC)


def next_working_day(preferences: Preferences, earliest: date) -> date:
    days = (earliest + ahead * DAY for ahead in range(7 + 7 * len(preferences.days_off)))
    return next((day for day in days if preferences.is_working_day(day)), earliest)


def named_day(name: str, preferences: Preferences, now: datetime) -> date:
    """ "tomorrow", or "next week": its first working day."""
    if name == "tomorrow":
        return now.date() + DAY
    return next_working_day(preferences, now.date() + (7 - now.weekday()) * DAY)
