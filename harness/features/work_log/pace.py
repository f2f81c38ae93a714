"""How much listed work a person's day really holds."""

from collections.abc import Callable, Mapping
from datetime import date, timedelta
from typing import Literal

from harness.common.errors import CoachError
from harness.dates.lengths import parse_duration
from harness.people.preferences import Preference

FEWEST_DAYS = 10
LATEST_DAYS = 20
LEAST_MINUTES, MOST_MINUTES = 15, 16 * 60

PaceChoice = int | Literal["auto", "off"]
PACE: Preference[PaceChoice] = Preference("pace", PaceChoice, "auto")


def usual_pace(
    worked: Mapping[date, float], today: date, is_working_day: Callable[[date], bool]
) -> int | None:
    """The minutes that four days in five reached. A day with no work says nothing."""
    days = sorted(day for day, minutes in worked.items() if minutes > 0 and day < today)
    if len(days) < FEWEST_DAYS:
        return None
    working = [day for day in days if is_working_day(day)]
    latest = (working if len(working) >= FEWEST_DAYS else days)[-LATEST_DAYS:]
    minutes = sorted(worked[day] for day in latest)[len(latest) // 5]
    return min(max(LEAST_MINUTES, round(minutes) // 5 * 5), MOST_MINUTES)


def read_pace(text: str) -> PaceChoice:
    word = text.strip().lower()
    if word in ("auto", "off"):
        return "auto" if word == "auto" else "off"
    remedy = "Try /set pace 4h, /set pace auto or /set pace off."
    length = word.removesuffix("a day").strip()
    # Too few for minutes, so they are hours.
    length += "h" if length.isdecimal() and len(length) < 3 and int(length) < LEAST_MINUTES else ""
    try:
        minutes = parse_duration(length) // timedelta(minutes=1)
    except CoachError:
        raise CoachError("A pace is the work that a day holds.", remedy=remedy) from None
    if not LEAST_MINUTES <= minutes <= MOST_MINUTES:
        raise CoachError("A pace is from 15 minutes to 16 hours a day.", remedy=remedy)
    return minutes
