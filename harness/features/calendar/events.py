"""A feed's text as events, each read alone so that an odd one cannot spoil the others.

icalendar's parser takes a second for each megabyte, and gives up on a feed at its first fault.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date, timedelta

_BEGIN = re.compile(rb"\n(?i:BEGIN:VEVENT)")
_TIMING = re.compile(
    rb"\n(?=[DRdr])(?i:(?:DTSTART|DTEND|RECURRENCE-ID(?![^\n]*RANGE))[^\n]*:(\d{8})"
    rb"|DURATION:PT1?\d[HM]|(DTSTART|DTEND|DURATION|RRULE|RDATE|RECURRENCE-ID))"
)
"""Captures the date of a simple timing line, or the name of one that needs full parsing."""
_NESTED = re.compile(r"\n(?is:BEGIN:(?!VCALENDAR)(\w+).*?(?:\nEND:\1|$))")
_LINE = re.compile(r"\n([A-Za-z-]+)(?=[;:])(.*)")
_VALUE = re.compile(r'((?:[^:"]++|"[^"]*+"|")*+):(.*)')


@dataclass(frozen=True, eq=False)
class Event:
    lines: dict[str, list[str]]
    """By name, what follows it on each line: parameters, a colon and the value."""

    def __contains__(self, name: str) -> bool:
        return name in self.lines

    def all(self, name: str) -> list[tuple[str, str]]:
        """The parameters and value of each such line."""
        found = map(_VALUE.match, self.lines.get(name, ()))
        return [(line[1], line[2].strip()) for line in found if line]

    def value(self, name: str) -> str:
        found = _VALUE.match(self.lines[name][0]) if name in self.lines else None
        return found[2].strip() if found else ""

    @property
    def title(self) -> str:
        return re.sub(r"\\(.)", lambda m: " " if m[1] in "nN" else m[1], self.value("SUMMARY"))

    @property
    def revision(self) -> int:
        return int(number) if re.fullmatch(r"\d{1,18}", number := self.value("SEQUENCE")) else 0

    @property
    def is_whole_day(self) -> bool:
        """Outlook may write one as two midnights in the organiser's zone."""
        is_marked = self.value("X-MICROSOFT-CDO-ALLDAYEVENT").upper() == "TRUE"
        return is_marked or bool(re.fullmatch(r"[\d-]+Z?", self.value("DTSTART")))

    @property
    def is_cancelled(self) -> bool:
        return self.value("STATUS").upper() == "CANCELLED"

    def is_busy(self, owner: str) -> bool:
        answer = self._answer(owner)
        if self.is_cancelled or answer == "DECLINED":
            return False
        if outlook := self.value("X-MICROSOFT-CDO-BUSYSTATUS").upper():
            return outlook in ("BUSY", "OOF") or (outlook == "TENTATIVE" and not self.is_whole_day)
        shown = self.value("TRANSP").upper()
        if not self.is_whole_day:
            return shown != "TRANSPARENT"
        # An unmarked whole-day event is a birthday or a note more often than a day off.
        is_unsure = {answer, self.value("STATUS").upper()} & {"TENTATIVE", "NEEDS-ACTION"}
        return shown == "OPAQUE" and not is_unsure

    def _answer(self, owner: str) -> str:
        """A feed doesn't say whose it is, except that Google names it after the owner's address."""
        if re.match(r"(?:Declined|Cancell?ed): ", self.title):
            return "DECLINED"
        answers = {
            guest.lower(): parameter(parameters, "PARTSTAT").upper()
            for parameters, guest in self.all("ATTENDEE")
        }
        if (own := answers.get(f"mailto:{owner}")) is not None:
            return own
        answers.pop(self.value("ORGANIZER").lower(), None)
        return "DECLINED" if set(answers.values()) == {"DECLINED"} else ""


def parameter(parameters: str, name: str) -> str:
    found = re.search(rf'(?i);\s*{name}=(?:"([^"]*)"|((?:\\.|[^;])*))', parameters)
    return (found[1] or found[2] or "").strip() if found else ""


def unfolded(text: bytes) -> str:
    """As bytes first, since a fold may fall inside an accented letter."""
    lines = b"\n".join(filter(None, text.splitlines()))
    return (b"\n" + lines.replace(b"\n ", b"").replace(b"\n\t", b"")).decode(errors="replace")


def event_of(text: bytes) -> Event:
    lines: dict[str, list[str]] = {}
    own = re.split(r"\n(?i:END:VEVENT)", unfolded(text), maxsplit=1)[0]
    for name, rest in _LINE.findall(_NESTED.sub("", own)):
        lines.setdefault(name.upper(), []).append(rest)
    return Event(lines)


def heading_of(feed: bytes) -> Event:
    """The calendar's own properties."""
    first = _BEGIN.search(feed)
    return event_of(feed[: first.start()] if first else b"")


def busy_periods(feed: bytes) -> Iterator[Event]:
    """What a free/busy feed lists, as events."""
    for text in re.findall(rb"(?is)\nBEGIN:VFREEBUSY(.*?)(?:\nEND:VFREEBUSY|\Z)", feed):
        for parameters, periods in event_of(text).all("FREEBUSY"):
            if parameter(parameters, "FBTYPE").upper() != "FREE":
                for start, _, end in (each.partition("/") for each in periods.upper().split(",")):
                    ending = "DURATION" if "P" in end else "DTEND"
                    yield Event(
                        {"SUMMARY": [":Busy"], "DTSTART": [f":{start}"], ending: [f":{end}"]}
                    )


def events_near(feed: bytes, first: date, last: date) -> Iterator[Event]:
    """Passes over single events that are plainly far from those days: most of a large feed."""
    margin = timedelta(days=3)
    low, high = (f"{day:%Y%m%d}".encode() for day in (first - margin, last + margin))
    starts = [found.end() for found in _BEGIN.finditer(feed)]
    for start, end in zip(starts, [*starts[1:], len(feed)], strict=False):
        timing = _TIMING.findall(feed, start, end)
        days = [day for day, _ in timing if day]
        is_plain = days and not any(name for _, name in timing)
        if not is_plain or (max(days) >= low and min(days) <= high):
            yield event_of(feed[start:end])
