"""A feed's meetings over the coming weeks."""

import json
import subprocess
import sys
from dataclasses import dataclass
from datetime import UTC, date, datetime, timedelta
from pathlib import Path

import structlog

from harness.common.errors import CoachError
from harness.common.words import one_line

MAX_SECONDS = 20.0
MAX_TITLE_CHARS = 200
DAYS_AHEAD = 35
MAX_MEETINGS = 10_000


@dataclass(frozen=True)
class Meeting:
    title: str
    start: datetime
    end: datetime


@dataclass(frozen=True)
class UncertainEvent(Meeting):
    """An event that could not be parsed fully, and the time span that it may take."""

    why: str


@dataclass(frozen=True)
class Snapshot:
    """What takes up time from `first` to `last`, in order. Times are in UTC."""

    at: datetime
    zone: str
    """Of the whole days, and of the times that name no zone."""
    first: date
    last: date
    meetings: tuple[Meeting, ...]
    doubts: tuple[UncertainEvent, ...]


def read_feed(feed: bytes, now: datetime) -> Snapshot:
    """The snapshot starts yesterday, which a move to another zone can make today again.

    The feed is read in a process of its own, where an endless repeat rule can be stopped.
    """
    if b"BEGIN:VCALENDAR" not in feed[:1000].upper():
        raise CoachError(
            "The link doesn't give a calendar.",
            remedy="Use its iCal (.ics) address, not the web page's.",
        )
    if b"END:VCALENDAR" not in feed[-10_000:].upper().rpartition(b"BEGIN:V")[2]:
        raise CoachError("The calendar is cut short.", remedy="Try again later.")
    first, last = (now.date() + timedelta(days) for days in (-1, DAYS_AHEAD))
    zone = str(now.tzinfo)
    try:
        parser = subprocess.run(
            [sys.executable, "-m", "harness.features.calendar.parser", str(first), str(last), zone],
            cwd=Path(__file__).parents[3],
            input=feed,
            capture_output=True,
            timeout=MAX_SECONDS,
            check=True,
        )
    except subprocess.TimeoutExpired:
        raise CoachError(
            f"The calendar took over {MAX_SECONDS:g} seconds to read.",
            remedy="Publish a shorter range of dates.",
        ) from None
    except (subprocess.CalledProcessError, OSError) as error:
        # The parser's error output would quote the calendar.
        structlog.get_logger().warning("calendar parser failed", reason=str(error))
        raise CoachError("Reading the calendar failed.", remedy="Try again later.") from None
    found = json.loads(parser.stdout)
    if len(found["meetings"]) > MAX_MEETINGS:
        raise CoachError(
            f"The calendar has over {MAX_MEETINGS:,} events in {DAYS_AHEAD} days.",
            remedy="Use a calendar that holds only your own.",
        )
    meetings = tuple(Meeting(*_span(*row)) for row in found["meetings"])
    doubts = tuple(UncertainEvent(*_span(*row), why) for *row, why in found["doubts"])
    return Snapshot(now.astimezone(UTC), zone, first, last, meetings, doubts)


def _span(start: float, end: float, title: str) -> tuple[str, datetime, datetime]:
    name = one_line(title, MAX_TITLE_CHARS) or "Busy"
    return name, datetime.fromtimestamp(start, UTC), datetime.fromtimestamp(end, UTC)
