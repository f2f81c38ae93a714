"""A feed's repeat rules, worked out in wall-clock time."""

import re
from collections.abc import Iterator
from datetime import datetime, timedelta
from itertools import takewhile

from dateutil.rrule import rrulestr

_STEPS = {
    "WEEKLY": timedelta(weeks=1),
    "DAILY": timedelta(days=1),
    "HOURLY": timedelta(hours=1),
    "MINUTELY": timedelta(minutes=1),
    "SECONDLY": timedelta(seconds=1),
}
_DATE = re.compile(r"=\s*(\d{4}-?\d\d-?\d\d(?:T[\d:]+Z?)?)")


def end_of_rule(rule: str) -> str:
    """The only date that a rule can hold is its end, however UNTIL is spelled."""
    found = _DATE.search(rule.upper())
    return found[1] if found else ""


def repeats(rule: str, start: datetime, first: datetime, last: datetime) -> Iterator[datetime]:
    """From `first` to `last`. The caller applies `end_of_rule`, which may be in another zone."""
    written = re.sub(r"\s", "", rule.upper()).split(";")
    parts = {
        name: value.strip(",")
        for name, _, value in (part.partition("=") for part in written if not _DATE.search(part))
        if value and not name.startswith("X-")
    }
    if parts.get("RSCALE") == "GREGORIAN":
        del parts["RSCALE"]
    if int(parts.get("COUNT", 1)) < 1:
        del parts["COUNT"]
    if (interval := int(parts.get("INTERVAL", 1))) < 1:
        raise ValueError("interval")
    # dateutil counts from the start, which may be decades back.
    if "COUNT" not in parts and start < first and (step := _STEPS.get(parts["FREQ"])):
        start += max(0, (first - start) // (step * interval) - 1) * step * interval
    found = rrulestr(";".join(map("=".join, parts.items())), dtstart=start)
    return (each for each in takewhile(last.__ge__, found) if each >= first)


def is_tied_to(rule: str, written: datetime, local: datetime) -> bool:
    """Whether the rule names hours or days that fit its start only as that is written."""
    rule = rule.upper()
    if "BYHOUR" in rule:
        return True
    if written.date() == local.date():
        return False
    if days := re.search(r"BYDAY=([^;]*)", rule):
        return ("MO", "TU", "WE", "TH", "FR", "SA", "SU")[written.weekday()] in days[1]
    if days := re.search(r"BYMONTHDAY=([^;]*)", rule):
        return str(local.day) not in days[1].split(",")
    return False
