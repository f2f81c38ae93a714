"""What a feed's time zone names mean."""

import re
import signal
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import datetime, timedelta, timezone, tzinfo
from functools import cache, cached_property
from zoneinfo import ZoneInfo, available_timezones

from harness.features.calendar.events import event_of, unfolded

DEFINITION_SECONDS = 1.0
_NORTH_AMERICA = {
    "E": "America/New_York",
    "C": "America/Chicago",
    "M": "America/Denver",
    "P": "America/Los_Angeles",
}


@contextmanager
def cpu_limit(seconds: float) -> Iterator[None]:
    """Raises TimeoutError. dateutil cannot otherwise be stopped on a rule that never comes true."""

    def stop(*_: object) -> None:
        raise TimeoutError

    signal.signal(signal.SIGVTALRM, stop)
    signal.setitimer(signal.ITIMER_VIRTUAL, seconds)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)


class Zones:
    def __init__(self, feed: bytes, horizon: datetime) -> None:
        """No zone may be asked about a time past `horizon`."""
        self._feed = feed
        self._horizon = horizon
        self.named = cache(self._find)

    def _find(self, name: str) -> tzinfo | None:
        """The standard zones come first, since feeds carry outdated definitions of them."""
        name = _plain(name)
        return _standard(name) or _windows(name) or self._defined(name) or _described(name)

    @cached_property
    def _definitions(self) -> dict[str, bytes]:
        found = re.findall(rb"(?s)BEGIN:VTIMEZONE(.*?)(?:END:VTIMEZONE|BEGIN:V)", self._feed)
        return {_plain(event_of(text).value("TZID")): text for text in reversed(found)}

    def _defined(self, name: str) -> tzinfo | None:
        from icalendar import Timezone

        if name not in self._definitions:
            return None
        text = f"BEGIN:VTIMEZONE{unfolded(self._definitions[name])}\nEND:VTIMEZONE\n"
        # The library fails in many ways on a damaged one. Its events then say that it is unknown.
        with suppress(Exception), cpu_limit(DEFINITION_SECONDS):
            zone: tzinfo = Timezone.from_ical(text).to_tz(lookup_tzid=False)  # type: ignore[attr-defined]
            zone.utcoffset(self._horizon.replace(tzinfo=zone))
            return zone
        return None


def _plain(name: str) -> str:
    return re.sub(r'["\\]', "", name).strip()


def _standard(name: str) -> tzinfo | None:
    """Also behind a vendor's prefix, as in /mozilla.org/20070129_1/Europe/Berlin."""
    parts = name.split("/")[-3:]
    for skipped in range(len(parts)):
        with suppress(LookupError, ValueError, OSError):
            return ZoneInfo("/".join(parts[skipped:]))
    return None


def _windows(name: str) -> tzinfo | None:
    from icalendar.timezone.windows_to_olson import WINDOWS_TO_OLSON

    return _standard(WINDOWS_TO_OLSON.get(name, ""))


def _described(name: str) -> tzinfo | None:
    """By a city, as in "(UTC+01:00) Amsterdam, Berlin", a region, its initials, or an offset."""
    for words in re.split(r"[,()/]", name.lower()):
        if key := _cities().get(words.strip().replace(" ", "_")):
            return ZoneInfo(key)
    if region := re.fullmatch(
        r"(?:\(.*?\) *)?(.+?)(?: Standard| Daylight)? Time(?: \(.*\))?", name
    ):
        return _windows(f"{region[1]} Standard Time")
    if short := re.fullmatch(r"([ECMP])[SD]?T", name):
        return ZoneInfo(_NORTH_AMERICA[short[1]])
    if offset := re.fullmatch(r"(?:UTC|GMT) ?([+-])([01]?\d):?([0-5]\d)?", name):
        length = timedelta(hours=int(offset[2]), minutes=int(offset[3] or 0))
        return timezone(length if offset[1] == "+" else -length)
    return None


@cache
def _cities() -> dict[str, str]:
    places = (key for key in sorted(available_timezones()) if re.match(r"(?!Etc/).+/", key))
    return {key.rpartition("/")[2].lower(): key for key in places} | {"utc": "UTC"}
