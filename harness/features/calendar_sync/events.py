"""Blocks as iCalendar events."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any

from harness.common.codec import digest
from harness.common.ids import PersonId, TaskId
from harness.features.calendar.own import UID_SUFFIX
from harness.features.week.model import Block, from_minute

MEDIA_TYPE = "text/calendar"
CHECKSUM = "X-CAS-COACH-CHECKSUM"
"""Shows that an event is as the coach wrote it, even if a crash or a restore lost the record."""
WRITTEN = {"UID", "DTSTART", "DTEND", "SUMMARY", CHECKSUM}
BOOKKEEPING = {"DTSTAMP", "CREATED", "LAST-MODIFIED", "SEQUENCE"}
DEFAULTS = {"TRANSP": "OPAQUE", "STATUS": "CONFIRMED", "CLASS": "PUBLIC"}
"""A server may spell these out by itself."""
SEQUENCE_EPOCH = datetime(2025, 1, 1, tzinfo=UTC)


@dataclass(frozen=True)
class Event:
    start: datetime
    end: datetime
    title: str

    @classmethod
    def of(cls, block: Block, title: str) -> "Event":
        printable = "".join(c for c in title if c >= " " and c not in "\x7f\ufffe\uffff").strip()
        return cls(from_minute(block.start, UTC), from_minute(block.end, UTC), printable)

    @property
    def checksum(self) -> str:
        # Servers differ in how they give a backslash back.
        return digest(self.start.timestamp(), self.end.timestamp(), self.title.replace("\\", ""))


@dataclass(frozen=True)
class Found:
    """What a server holds."""

    event: Event | None = None
    """None if it has no clock times, or cannot be read."""
    has_additions: bool = False
    checksum: str = ""

    def is_untouched(self, *checksums: str) -> bool:
        if self.event is None or self.has_additions:
            return False
        return self.event.checksum in (self.checksum, *checksums)


def uid_of(person: PersonId, task: TaskId, number: int) -> str:
    """Of a task's nth block, wherever that moves."""
    return digest(person, task, number, length=32) + UID_SUFFIX


def write_calendar(events: Iterable[tuple[str, Event]], now: datetime) -> str:
    import icalendar

    calendar = icalendar.Calendar()
    calendar.add("VERSION", "2.0")
    calendar.add("PRODID", "-//CAS Coach//EN")
    for uid, event in events:
        properties = {
            "UID": uid,
            "DTSTAMP": now.astimezone(UTC),
            # An import replaces an event only with one of a higher number.
            "SEQUENCE": max(0, int((now - SEQUENCE_EPOCH).total_seconds())),
            "DTSTART": event.start.astimezone(UTC),
            "DTEND": event.end.astimezone(UTC),
            "SUMMARY": event.title,
            CHECKSUM: event.checksum,
        }
        component = icalendar.Event()
        for name, value in properties.items():
            component.add(name, value)
        calendar.add_component(component)
    return str(calendar.to_ical().decode())


def read_event(body: bytes) -> Found:
    import icalendar

    try:
        components: list[Any] = icalendar.Calendar.from_ical(body).walk("VEVENT")
        first = components[0]
        start, end = first.start, first.end
    except (ValueError, LookupError):
        return Found()
    if not all(isinstance(each, datetime) and each.tzinfo for each in (start, end)):
        return Found()
    added = [n for n in set(first) - WRITTEN - BOOKKEEPING if first[n] != DEFAULTS.get(n, "")]
    return Found(
        Event(start, end, str(first.get("SUMMARY", ""))),
        bool(added or first.subcomponents or components[1:]),
        str(first.get(CHECKSUM, "")),
    )
