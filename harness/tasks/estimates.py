"""How long a task takes, in the UDA and the unit that the person keeps for it."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import timedelta
from typing import Any, Self

from harness.taskwarrior.overrides import uda_types

FIELDS = ("estimate", "estimated")
"""The usual names. On a list with no UDA for it, the coach uses the first that is free."""
MINUTES_IN = {"seconds": 1 / 60, "minutes": 1, "pomodoros": 25, "hours": 60, "days": 8 * 60}
"""A day is a working day."""
DURATION = "duration"
NOT_TIME = "none"
LARGEST_IN_HOURS = 10
"""A number of no known unit is read as hours below this, and as minutes from it upwards."""

_UNIT_WORDS = {
    NOT_TIME: r"points?|pts?|sp|story|size|cost|price|eur|usd",
    "minutes": r"m|mins?|minute[ns]?",
    "hours": r"h|hrs?|hours?|std|stunden|heures|horas",
    "pomodoros": r"pom\w*",
    "days": r"d|days?|tage",
    "seconds": r"secs?|seconds?",
}
_SAYS_ESTIMATE = re.compile(r"\b(est|estim\w*)\b")
_MAY_BE_ESTIMATE = re.compile(r"\b(effort|dur|duration|time|length|mins?|minutes|hours|pom\w*)\b")
_SAYS_SPENT = re.compile(r"spent|actual|total|active|elapsed|track|logged|worked")
_DURATION = re.compile(r"P(?:(\d+)D)?(?:T(?:(\d+)H)?(?:(\d+)M)?(?:(\d+)S)?)?")


@dataclass(frozen=True)
class Estimates:
    name: str = FIELDS[0]
    unit: str = DURATION
    """`DURATION`, a key of `MINUTES_IN`, or "" for a number of no known unit."""

    @classmethod
    def of(cls, settings: Mapping[str, str], linked: tuple[str, str] | None = None) -> Self:
        """`linked` is the name and unit that were picked when the list was linked."""
        kinds = _usable_udas(settings)
        if linked and linked[0] in kinds and linked[1] != NOT_TIME:
            return cls(linked[0], linked[1] if kinds[linked[0]] == "numeric" else DURATION)
        for name in candidates(settings):
            if says_estimate(name, settings) and (name, NOT_TIME) != linked:
                return cls(name, declared_unit(name, settings))
        free = (name for name in FIELDS if not settings.get(f"uda.{name}.type"))
        return cls(next(free, "coachestimate"))

    def read(self, record: Mapping[str, Any]) -> timedelta | None:
        value = record.get(self.name)
        if value is None and record.keys().isdisjoint(FIELDS):
            return None
        if isinstance(value, int | float) and self.unit != DURATION and 0 < value < 1e6:
            unit = self.unit or ("hours" if value < LARGEST_IN_HOURS else "minutes")
            return timedelta(minutes=max(1, round(value * MINUTES_IN[unit])))
        if value is None:
            # Tasks that were moved from the coach's own list have it under the usual name.
            value = next((record[name] for name in FIELDS if name in record), None)
        if isinstance(value, str) and len(value) < 16 and (found := _DURATION.fullmatch(value)):
            days, hours, minutes, seconds = (int(part or 0) for part in found.groups())
            return timedelta(min(days, 999), seconds, hours=hours, minutes=minutes) or None
        return None

    def fields(self, record: Mapping[str, Any], minutes: int | None) -> dict[str, Any]:
        """What to change in the record so that it reads as that long. None clears a field."""
        if not minutes:
            fallbacks = (name for name in FIELDS if _DURATION.fullmatch(str(record.get(name))))
            return dict.fromkeys([self.name, *fallbacks])
        if self.unit == DURATION:
            return {self.name: iso_duration(minutes)}
        unit = self.unit or ("hours" if minutes < 60 * LARGEST_IN_HOURS else "minutes")
        number = round(minutes / MINUTES_IN[unit], 3 if unit == "days" else 2)
        return {self.name: int(number) if number == int(number) else number}


def candidates(settings: Mapping[str, str]) -> list[str]:
    """The UDAs that may hold an estimate, the likeliest first."""
    found = [
        name
        for name, kind in _usable_udas(settings).items()
        if declared_unit(name, settings) != NOT_TIME
        and not _SAYS_SPENT.search(words := _words(name, settings))
        and (kind == DURATION or says_estimate(name, settings) or _MAY_BE_ESTIMATE.search(words))
    ]
    return sorted(found, key=lambda name: (name not in FIELDS, not says_estimate(name, settings)))


def says_estimate(name: str, settings: Mapping[str, str]) -> bool:
    return bool(_SAYS_ESTIMATE.search(_words(name, settings)))


def declared_unit(name: str, settings: Mapping[str, str]) -> str:
    """From its type, name and label. Empty if they do not tell."""
    if settings.get(f"uda.{name}.type") != "numeric":
        return DURATION
    words = _words(name, settings)
    return next((u for u, said in _UNIT_WORDS.items() if re.search(rf"\b({said})\b", words)), "")


def iso_duration(minutes: int) -> str:
    hours, minutes = divmod(minutes, 60)
    return "PT" + (f"{hours}H" if hours else "") + (f"{minutes}M" if minutes else "")


def _usable_udas(settings: Mapping[str, str]) -> dict[str, str]:
    """With their types. Text counts only under a usual name, and not as a choice of sizes."""
    return {
        name: kind
        for name, kind in uda_types(settings).items()
        if name != "priority"
        if kind in ("numeric", DURATION)
        or (kind == "string" and name in FIELDS and not settings.get(f"uda.{name}.values"))
    }


def _words(name: str, settings: Mapping[str, str]) -> str:
    text = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", f"{name} {settings.get(f'uda.{name}.label', '')}")
    return re.sub(r"[\W\d_]+", " ", re.sub(r"\best(?=min|h)", "est ", text.lower()))
