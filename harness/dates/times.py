"""Times of day: "3pm", "08.30", "at 4", "7 in the evening"."""

import re
from datetime import UTC, date, datetime, time, tzinfo

from harness.dates.spelling import tidy, unreadable

PARTS_OF_DAY = {"morning": time(9), "afternoon": time(15), "evening": time(18), "night": time(20)}
PART = "|".join(PARTS_OF_DAY)

_NAMED = {"noon": time(12), "midday": time(12), "midnight": time(0)}
_CLOCK = re.compile(
    r"(?P<hour>\d\d?)(?:[:.h]?(?P<minute>[0-5]\d)(?::(?P<second>[0-5]\d))?)?"
    r" ?(?P<suffix>am|pm|o'?clock)?"
)
_PART = rf"(?:in the |at )?({PART})"


def wall_clock(day: date, at: time, zone: tzinfo | None) -> datetime:
    """When the clocks show `at`: the first time in a doubled hour, an hour on in a missing one."""
    return datetime.combine(day, at.replace(fold=0), zone).astimezone(UTC).astimezone(zone)


def _as_written(words: str) -> time | None:
    if not (found := _CLOCK.fullmatch(words)):
        return _NAMED.get(words.removeprefix("12 "))
    hour = int(found["hour"])
    if found["suffix"] in ("am", "pm"):
        if not 1 <= hour <= 12:
            return None
        hour = hour % 12 + 12 * (found["suffix"] == "pm")
    return time(hour, int(found["minute"] or 0), int(found["second"] or 0)) if hour < 24 else None


def read_times(words: str) -> tuple[time, ...]:
    """What the words can mean: nothing, one time, or a morning and an evening one."""
    part = ""
    if found := re.fullmatch(rf"{_PART}(?: (.+))?", words):
        part, words = found[1], found[2] or ""
    elif found := re.fullmatch(rf"(?:at )?(.+?) {_PART}", words):
        words, part = f"at {found[1]}", found[2]
    if part and not words:
        return (PARTS_OF_DAY[part],)
    clock = re.sub(r"^(?:(?:at|by|around) |@ ?)", "", words)
    # A number with nothing to mark it as a time is a count or a year.
    if words.isdecimal() or (written := _as_written(clock)) is None:
        return ()
    found = _CLOCK.fullmatch(clock)
    if not found or found["suffix"] in ("am", "pm") or clock[0] == "0" or written.hour > 12:
        return (written,)
    early, late = (written.replace(hour=written.hour % 12 + half) for half in (0, 12))
    if part:
        return (early if part == "morning" or (part == "night" and early.hour < 5) else late,)
    # "At 4" is speech and means the afternoon; "4:45" may be a 24-hour clock and an early taxi.
    unclear = range(4, 7) if found["minute"] else range(7, 9)
    if early.hour in unclear:
        return (early, late)
    return (late if early.hour < unclear.start else early,)


def parse_time_of_day(text: str) -> time:
    """For settings: without am or pm it is the 24-hour clock."""
    if (written := _as_written(tidy(text).removeprefix("at "))) is None:
        raise unreadable(text, "a time of day", "“08:30”, “8am” or “17:30”")
    return written
