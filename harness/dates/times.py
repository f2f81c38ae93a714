"""Times of day: "3pm", "08.30", "at 4", "7 in the evening"."""

import re
from datetime import UTC, date, datetime, time, tzinfo

from harness.dates.spelling import tidy, unreadable

PARTS_OF_DAY = {"morning": time(9), "afternoon": time(15), "evening": time(18), "night": time(20)}
PART = "|".join(PARTS_OF_DAY)

_DAILY_EVENTS = {
    "(?:at|before|with) breakfast|1st thing(?: in the morning)?|early morning": time(8),
    "mid[ -]?morning": time(10, 30),
    "before lunch|late morning": time(11, 30),
    "(?:at|by|over) lunch|(?:at |by |around )?lunch ?time": time(12),
    "after lunch|early afternoon": time(13),
    "late afternoon": time(17),
    "after work|early evening": time(18),
    "at (?:dinner|supper)|(?:at )?(?:dinner|supper) ?time": time(19),
    "after (?:dinner|supper)": time(20),
    "(?:at )?bed ?time|before bed|late (?:evening|night)": time(22),
}
"""Times named by what happens then."""

_NAMED = {"noon": time(12), "midday": time(12), "mid-day": time(12), "midnight": time(0)}
_MINUTES_OFF = re.compile(
    r"(?:(?:a )?(?P<named>half|quarter)|(?P<count>5|10|15|20|25|\d\d?(?= min| past))"
    r"(?: min(?:ute)?s?)?)"
    r"(?:[ -](?P<side>past|after|to|till?|before)|(?<=half)) (?P<hour>\d\d?|noon|midnight)"
    r"(?: o'?clock)?(?P<suffix> ?[ap]m)?"
)
_CLOCK = re.compile(
    r"(?P<hour>\d\d?)(?:[:.h]?(?P<minute>[0-5]\d)(?::(?P<second>[0-5]\d))?)?"
    r" ?(?P<suffix>am|pm|o'?clock)?"
)
_LEAD = r"(?:(?:at |by )?(?:around|about|approx) |(?:at|by|before|um) |[@~] ?)"
_PART = rf"(?:in the |at |by |in |the )?(?:early |late )?({PART})"


def wall_clock(day: date, at: time, zone: tzinfo | None) -> datetime:
    """When the clocks show `at`: the first time in a doubled hour, an hour on in a missing one."""
    return datetime.combine(day, at.replace(fold=0), zone).astimezone(UTC).astimezone(zone)


def _as_written(words: str) -> time | None:
    if not (found := _CLOCK.fullmatch(words)):
        return _NAMED.get(words.removeprefix("12 ").removeprefix("12"))
    hour = int(found["hour"])
    if found["suffix"] in ("am", "pm"):
        if not 1 <= hour <= 12 and not (
            found["minute"] and found["suffix"] == "pm" and 12 < hour < 24
        ):
            return None
        hour = hour % 12 + 12 * (found["suffix"] == "pm")
    return time(hour, int(found["minute"] or 0), int(found["second"] or 0)) if hour < 24 else None


def _clock_spelling(words: str) -> str:
    """ "3p", "3 30", "15h" and "quarter to 4" as a clock shows them."""
    words = re.sub(r"(?<=\d)([ap])$", r"\1m", re.sub(r" ?-?ish$| sharp$", "", words))
    words = re.sub(r" o'? ?clock(?= [ap]m$)", "", words)
    words = re.sub(r"^(\d\d?) ([0-5]\d)(?= ?[ap]m$|$)", r"\1:\2", words)
    words = re.sub(r"^(1[3-9]|2[0-3])h$", r"\1:00", words)
    words = re.sub(r"^(\d\d:?\d\d) ?(?:h|hrs|uhr)$", r"\1", words)
    if not (found := _MINUTES_OFF.fullmatch(words)):
        return words
    minutes = {"half": 30, "quarter": 15}.get(found["named"]) or int(found["count"])
    hour, suffix = found["hour"], found["suffix"] or ""
    if not (on_the_hour := _as_written(hour + suffix)) or minutes > 59:
        return words
    sign = 1 if found["side"] in (None, "past", "after") else -1
    at = divmod((on_the_hour.hour * 60 + sign * minutes) % 1440, 60)
    if suffix or hour in _NAMED:
        return f"{at[0] % 12 or 12}:{at[1]:02}{'ap'[at[0] > 11]}m"
    return f"{at[0] or 12}:{at[1]:02}"


def read_times(words: str) -> tuple[time, ...]:
    """What the words can mean: nothing, one time, or a morning and an evening one."""
    if named := [
        at for names, at in _DAILY_EVENTS.items() if re.fullmatch(f"(?:in the )?(?:{names})", words)
    ]:
        return (named[0],)
    part = ""
    if found := re.fullmatch(rf"{_PART}(?: (.+))?", words):
        part, words = found[1], found[2] or ""
        words = f"at {words}" if re.fullmatch(r"\d\d?", words) else words
    elif found := re.fullmatch(rf"{_LEAD}?(.+?) {_PART}", words):
        words, part = f"at {found[1]}", found[2]
    if part == "night" and words.endswith("midnight"):
        return (time(0),)
    if part and not words:
        return (PARTS_OF_DAY[part],)
    clock = _clock_spelling(re.sub(rf"^{_LEAD}", "", words))
    # A number with nothing to mark it as a time is a count or a year.
    if re.fullmatch(r"[\d ]+", words) or (written := _as_written(clock)) is None:
        return ()
    found = _CLOCK.fullmatch(clock)
    if not found or found["suffix"] in ("am", "pm") or clock[0] == "0" or written.hour > 12:
        is_at_odds = written.hour > 12 if part == "morning" else part and 4 < written.hour < 12
        return () if is_at_odds else (written,)
    early, late = (written.replace(hour=written.hour % 12 + half) for half in (0, 12))
    if part == "evening" and written.hour == 12:
        return ()
    if part:
        return (early if part == "morning" or (part == "night" and early.hour < 5) else late,)
    # "At 4" is speech and means the afternoon; "4:45" may be a 24-hour clock and an early taxi.
    unclear = range(4, 7) if found["minute"] else range(7, 9)
    if early.hour in unclear:
        return (early, late)
    return (late if early.hour < unclear.start else early,)


def read_ranges(words: str) -> tuple[tuple[time, time], ...]:
    """Each start and end that "3-4pm" or "between 9 and 5" can mean. It may pass midnight."""
    if part := re.fullmatch(rf"{_PART} (.+)", words):
        words = f"{part[2]} {part[1]}"
    found = re.fullmatch(r"between (.+?) (?:and|&) (.+)", words) or re.fullmatch(
        r"(?:from |at |between )?(.+?)(?: ?- ?| (?:to|till?|until) )(.+)", words
    )
    if not found or not all(re.search(r"\d|noon|mid", side) for side in found.groups()):
        return ()
    starts, ends = (_either_half(side) for side in found.groups())
    if not starts or not ends:
        return ()
    if len(starts) > 1 and len(ends) > 1:
        starts = read_times(f"at {found[1]}")
        # "8-5" is a working day, and "7-9" may be either end of one.
        if starts[0].hour > ends[0].hour > 0:
            starts = starts[:1]
    elif len(starts) > 1:
        starts = (min(starts, key=lambda start: minutes_between(start, ends[0])),)
    return tuple((at, min(ends, key=lambda end: minutes_between(at, end))) for at in starts)


def minutes_between(start: time, end: time) -> int:
    return ((end.hour - start.hour) * 60 + end.minute - start.minute) % 1440 or 1440


def _either_half(words: str) -> tuple[time, ...]:
    times = read_times(f"at {words}")
    if times and re.fullmatch(r"(?:[1-9]|1[0-2])(?:[:.]\d\d)?(?: o'?clock)?", words):
        return tuple(times[0].replace(hour=times[0].hour % 12 + half) for half in (0, 12))
    return times


def parse_time_of_day(text: str) -> time:
    """For settings: without am or pm it is the 24-hour clock."""
    words = tidy(text).removeprefix("at ")
    with_part = read_times(words) if re.search(rf"\d.* (?:{PART})$", words) else ()
    if (written := with_part[0] if with_part else _as_written(_clock_spelling(words))) is None:
        raise unreadable(text, "a time of day", "“08:30”, “8am” or “17:30”")
    return written
