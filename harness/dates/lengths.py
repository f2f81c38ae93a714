"""Lengths of time: "30m", "1h30", "half an hour", "2 weeks", "PT45M"."""

import re
from dataclasses import dataclass
from datetime import timedelta

from harness.dates.spelling import tidy, unreadable

_UNITS = {
    "s|secs?|seconds?": (0, 0, 1),
    "m|mins?|minutes?": (0, 0, 60),
    "h|hrs?|hours?": (0, 0, 3600),
    "d|days?": (0, 1, 0),
    "w|wks?|weeks?": (0, 7, 0),
    "fortnights?": (0, 14, 0),
    "mos?|mths?|months?": (1, 0, 0),
    "q|qtrs?|quarters?": (3, 0, 0),
    "y|yrs?|years?": (12, 0, 0),
}
_IDIOMS = {
    r"^(?:a )?half(?: an?)?[ -](?:hour|hr)$": "30 min",
    r"^(?:a )?quarter (?:of )?(?:an )?(?:hour|hr)$": "15 min",
    r"^(?:3[ -]quarters|3[/⁄]4)(?: of an)? ?(?:hour|hr|h)$": "45 min",
    r"^1[/⁄]2(?: an)? ?(?:hour|hr|h)$": "30 min",
    r"^1[/⁄]4(?: of an)? ?(?:hour|hr|h)$": "15 min",
    r"^(\d+?) ?1[/⁄]2 ": r"\1.5 ",
    r"^(?:a )?few ": "3 ",
    r"^half a year$": "6 months",
    r"^half a day$": "12 hours",
    r"^(?:a )?couple(?: of)? ": "2 ",
    r"^an? ": "1 ",
    r"^(\d+) and a half ": r"\1.5 ",
    r"^(\d+) ([a-z]+) and a half$": r"\1.5 \2",
    r"^(\d+) (hours?) and a quarter$": r"\1.25 \2",
    r"^(\d+) ?(?:h|hrs?|hours?) ?([0-5]\d)$": r"\1h \2m",
    r"^p(\d+)m$": r"\1mo",
    r"^p(?=\d+[dwy]|t\d)(\d+[dwy])?(?:t([\d.hms]+))?$": r"\1\2",
}
_AMOUNT = re.compile(r"(\d{1,6}(?:[.,]\d{1,2})?|\.\d{1,2}) ?([a-z]+)(?: and | )?")


@dataclass(frozen=True)
class Length:
    """Months and days follow the calendar; seconds really elapse."""

    months: int
    days: int
    seconds: int


def read_length(words: str) -> Length | None:
    for idiom, plain in _IDIOMS.items():
        words = re.sub(idiom, plain, words)
    if not words or _AMOUNT.sub("", words):
        return None
    months = days = seconds = 0.0
    for number, name in _AMOUNT.findall(words):
        unit = next((size for names, size in _UNITS.items() if re.fullmatch(names, name)), None)
        if unit is None:
            return None
        amount = float(number.replace(",", "."))
        months += amount * unit[0]
        days += amount * unit[1]
        seconds += amount * unit[2]
    return None if months % 1 else Length(int(months), int(days), round(seconds + days % 1 * 86400))


def parse_duration(text: str) -> timedelta:
    """A bare number is minutes, and "1:30" is an hour and a half."""
    words = re.sub(r"^(\d+):([0-5]\d)$", r"\1h\2", tidy(text))
    length = read_length(f"{words}m" if words.isdecimal() else words)
    if length is None or length.months:
        raise unreadable(text, "a length of time", "“30m”, “1h30”, “1.5 hours” or “2 days”")
    return timedelta(days=length.days, seconds=length.seconds)
