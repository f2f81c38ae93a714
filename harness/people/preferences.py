"""How and when a person wants to hear from the coach."""

import json
from dataclasses import dataclass, field, fields
from datetime import date, datetime, time
from typing import Any, Generic, Literal, TypeVar, cast, get_type_hints

from harness.common.codec import Codec
from harness.common.ids import SurfaceName
from harness.people.scope import Scope

T = TypeVar("T")
Side = Literal["work", "home"]


@dataclass(frozen=True)
class Hours:
    """Part of each day. It may run over midnight."""

    start: time
    end: time

    def includes(self, moment: time) -> bool:
        if self.start <= self.end:
            return self.start <= moment < self.end
        return moment >= self.start or moment < self.end

    def __str__(self) -> str:
        return f"{self.start:%H:%M}-{self.end:%H:%M}"


@dataclass(frozen=True)
class Preferences:
    zone: str
    is_zone_chosen: bool = False
    """Until it is, the zone follows their chat profile."""
    morning: time | None = time(8)
    """When the day starts: the time of the plan, and of what is dated by its day alone."""
    days: tuple[int, ...] = (0, 1, 2, 3, 4)
    """Working days; Monday is 0."""
    days_off: tuple[date, ...] = ()
    hours: Hours = Hours(time(9), time(17))
    quiet: Hours | None = Hours(time(22), time(7))
    paused_until: datetime | None = None
    side_pauses: dict[Side, datetime | None] = field(default_factory=dict)
    """For a side that is named here, this stands in for `paused_until`."""
    push: SurfaceName | None = None
    scopes: dict[SurfaceName, Scope] = field(default_factory=dict)
    extra: dict[str, Any] = field(default_factory=dict, repr=False)
    """Those that features declare, as JSON values. `Preference` reads them."""

    def is_working_day(self, day: date) -> bool:
        return day.weekday() in self.days and day not in self.days_off

    def pause_of(self, side: Side) -> datetime | None:
        return self.side_pauses.get(side, self.paused_until)


_CORE: Codec[Preferences] = Codec(Preferences)
_CORE_KEYS = {each.name for each in fields(Preferences)} - {"extra"}


def to_image(preferences: Preferences) -> dict[str, Any]:
    """As stored: one flat JSON object."""
    image: dict[str, Any] = json.loads(_CORE.dump(preferences))
    extra: dict[str, Any] = image.pop("extra")
    return image | extra


def from_image(image: dict[str, Any]) -> Preferences:
    extra = {key: value for key, value in image.items() if key not in _CORE_KEYS}
    return _CORE.load(json.dumps(image | {"extra": extra}))


class Preference(Generic[T]):
    """One stored value, with its type and default."""

    def __init__(self, key: str, shape: Any, default: T) -> None:
        self.key = key
        self.default = default
        self._codec: Codec[T] = Codec(shape)

    def of(self, preferences: Preferences) -> T:
        if self.key in _CORE_KEYS:
            return cast(T, getattr(preferences, self.key))
        if self.key in preferences.extra:
            return self.from_json(preferences.extra[self.key])
        return self.default

    def from_json(self, value: object) -> T:
        return self._codec.load(json.dumps(value))

    def to_json(self, value: T) -> Any:
        return json.loads(self._codec.dump(value))


def core_preference(key: str) -> Preference[Any]:
    return Preference(key, get_type_hints(Preferences)[key], getattr(Preferences(""), key))
