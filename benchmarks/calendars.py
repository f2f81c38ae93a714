"""How long a large calendar takes to read: `python -m benchmarks.calendars [MEGABYTES]`."""

import random
import resource
import sys
from collections.abc import Iterator
from datetime import datetime, timedelta
from itertools import count
from zoneinfo import ZoneInfo

from harness.features.calendar.snapshot import read_feed

NOW = datetime(2027, 4, 7, 8, tzinfo=ZoneInfo("Europe/Berlin"))
RULES = ("FREQ=WEEKLY", "FREQ=WEEKLY;BYDAY=MO,WE,FR", "FREQ=DAILY", "FREQ=MONTHLY;BYDAY=1TU")


def events() -> Iterator[str]:
    """Six years in Google's style. One in twenty repeats, and most of those have ended."""
    chance = random.Random(1)
    for number in count():
        day = NOW + timedelta(days=chance.randrange(-6 * 365, 60), hours=chance.randrange(9))
        start, end = (f"{day + timedelta(minutes=n):%Y%m%dT%H%M%S}" for n in (0, 45))
        lines = [f"DTSTART;TZID=Europe/Berlin:{start}", f"DTEND;TZID=Europe/Berlin:{end}"]
        if number % 20 == 0:
            until = f";UNTIL={day + timedelta(days=chance.randrange(400)):%Y%m%d}T215959Z"
            ending = chance.choices([until, ";COUNT=12", ""], [85, 12, 3])[0]
            lines.append(f"RRULE:{chance.choice(RULES)}{ending}")
        lines += ["DTSTAMP:20270407T060000Z", f"UID:{number:026}@google.com"]
        lines += [
            "ATTENDEE;CUTYPE=INDIVIDUAL;ROLE=REQ-PARTICIPANT;PARTSTAT=ACCEPTED;CN=Guest\r\n"
            f" ;X-NUM-GUESTS=0:mailto:guest{guest}@example.com"
            for guest in range(chance.randrange(10))
        ]
        lines += ["DESCRIPTION:" + "\r\n ".join(["Notes and a link to join. " * 2] * 8)]
        lines += ["SEQUENCE:0", "STATUS:CONFIRMED", f"SUMMARY:Meeting {number}", "TRANSP:OPAQUE"]
        yield "\r\n".join(["BEGIN:VEVENT", *lines, "END:VEVENT", ""])


def feed_of(megabytes: float) -> bytes:
    feed, more = bytearray(b"BEGIN:VCALENDAR\r\nVERSION:2.0\r\n"), events()
    while len(feed) < megabytes * 1e6:
        feed += next(more).encode()
    return bytes(feed + b"END:VCALENDAR\r\n")


def main() -> None:
    feed = feed_of(float(sys.argv[1]) if sys.argv[1:] else 50)
    meetings = read_feed(feed, NOW).meetings
    used = resource.getrusage(resource.RUSAGE_CHILDREN)
    print(
        f"{len(feed) / 1e6:.1f} MB, {feed.count(b'BEGIN:VEVENT'):,} events, "
        f"{len(meetings):,} meetings: {used.ru_utime + used.ru_stime:.2f} s of CPU"
    )


if __name__ == "__main__":
    main()
