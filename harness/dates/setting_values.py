"""Reading and showing the values that several settings share."""

import re
from collections.abc import Callable
from datetime import time
from itertools import product
from typing import Any, TypeVar

from harness.common.errors import AmbiguousValue, CoachError
from harness.dates.days import DAY_NAMES, parse_weekdays
from harness.dates.spelling import tidy
from harness.dates.times import minutes_between, parse_time_of_day

T = TypeVar("T")
OFF = ("off", "none", "no", "never", "disable", "disabled")
HALF_DAY_MINUTES = 12 * 60


class NeedsExample(CoachError):
    """The remedy is an example, which only the setting can give."""


def or_off(read: Callable[[str, T], Any], off: object = None) -> Callable[[str, T], Any]:
    return lambda text, actor: off if tidy(text) in OFF else read(text, actor)


def show_time(value: time, _: object) -> str:
    return f"{value:%H:%M}"


def may_be_pm(text: str) -> bool:
    """True of "6" and "5:30", but not of "06:00" or "6am"."""
    halves = _either_half(tidy(text))
    return len(halves) > 1 and halves[0].hour > 0


def in_the_afternoon(morning: time) -> time:
    return morning.replace(hour=morning.hour % 12 + 12)


def parse_hours(text: str, is_usual: Callable[[time, time], bool]) -> tuple[time, time]:
    """A start and an end. Without am or pm, `is_usual` decides, and then the shorter reading."""
    words = re.sub(r"^(?:from|between) ", "", tidy(text.replace("—", "-")))
    # "Quarter to 9" has a "to" of its own, so any other joint is tried first.
    splits = (
        re.split(joint, words) for joint in (r" ?(?:-+|\buntil\b|\btill?\b|\band\b) ?", " to ", " ")
    )
    if not (ends := next((each for each in splits if len(each) == 2), None)):
        raise NeedsExample("I need a start and an end.")
    # One hour past 12 shows that both are on the 24-hour clock.
    is_24_hour = any(re.fullmatch(r"(?:1[3-9]|2[0-4])(?:[:.h]?\d\d)?", end) for end in ends)
    sides = [_either_half(end) for end in ends]
    if is_24_hour:
        sides = [(_as_written(end),) for end in ends]
    readings = [(start, end) for start, end in product(*sides) if start != end]
    if not readings:
        raise NeedsExample("The start and the end are the same.")
    readings = [each for each in readings if is_usual(*each)] or readings
    readings = [each for each in readings if minutes_between(*each) <= HALF_DAY_MINUTES] or readings
    if len(readings) > 1:
        spans = [f"{start:%H:%M}-{end:%H:%M}" for start, end in readings]
        raise AmbiguousValue(
            f"“{text}” can mean {' or '.join(spans)}.",
            text,
            # Without am or pm, "10:00-11:00" would be asked about again.
            {
                span: f"{_with_half(a)}-{_with_half(b)}"
                for span, (a, b) in zip(spans, readings, strict=True)
            },
            remedy="Send the one that you mean.",
        )
    return readings[0]


def parse_days(text: str) -> tuple[int, ...]:
    """Also by their initials, "M-F" or "MWF", and with days left out: "all except sun"."""

    def spelled(initials: re.Match[str]) -> str:
        each = re.findall(r"t[uh]|s[au]|mo|we|fr|.", initials[0])
        names = [[day for day in DAY_NAMES if day.startswith(start)] for start in each]
        for start, fitting in zip(each, names, strict=True):
            if len(fitting) > 1:
                choices = " or ".join(day.title() for day in fitting)
                head, tail = initials.string[: initials.start()], initials.string[initials.end() :]
                raise AmbiguousValue(
                    f"“{start.upper()}” can be {choices}.",
                    text,
                    {day.title(): head + day + tail for day in fitting},
                    remedy="Use three letters.",
                )
        return " ".join(fitting[0] for fitting in names)

    words = re.sub(r"\b(?:t[uh]?|s[au]?|mo?|we?|fr?)\b|\bmwf?\b", spelled, tidy(text))
    wanted, *others = re.split(r" (?:except|but not|but|without) ", words or text, maxsplit=1)
    if not (days := parse_weekdays(wanted).difference(*map(parse_weekdays, others))):
        raise CoachError("That leaves no day.", remedy="Try mon-fri.")
    return tuple(sorted(days))


def _with_half(at: time) -> str:
    return f"{at.hour % 12 or 12}:{at:%M}{'am' if at.hour < 12 else 'pm'}"


def _as_written(words: str) -> time:
    return time() if re.fullmatch(r"24(?:[:.]?00)?", words) else parse_time_of_day(words)


def _either_half(words: str) -> tuple[time, ...]:
    """The morning's reading and the evening's, unless the words settle it."""
    at = _as_written(words)
    if at.hour > 12 or re.search(r"[ap]m\b|noon|mid|night|morning|evening|^(?:at )?0|^24", words):
        return (at,)
    return at.replace(hour=at.hour % 12), in_the_afternoon(at)
