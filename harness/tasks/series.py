"""When Taskwarrior 3 may collect garbage: the only read that makes recurring instances."""

import re
from collections.abc import Callable, Mapping
from datetime import datetime, time

from harness.dates.stored import stamp
from harness.people.person import Person
from harness.tasks.tasklist import CLOSED
from harness.taskwarrior.records import DAMAGED, Record
from harness.taskwarrior.taskrc import is_on, read_settings

NIGHT = time(3)
"""For an hour from then, renumbering ids surprises nobody."""

PERIOD = re.compile(
    r"daily|weekdays|weekly|biweekly|fortnight|monthly|bimonthly|quarterly|semiannual|annual"
    r"|yearly|[1-9]\d{0,2} ?(d|days?|w|wks?|weeks?|mo|months?|q|quarters?|y|yrs?|years?)"
    r"|P[1-9]\d{0,2}[DWMY]"
)


def is_behind(records: list[Record], now: datetime) -> bool:
    """Whether a series has no instance ahead of it, or an `until` has passed."""
    present = stamp(now)
    live = [r for r in records if r["status"] not in CLOSED and DAMAGED not in r]
    if any(record.get("until", "9") < present for record in live):
        return True
    # The mask has a character for each instance ever made, so it tells which is the newest.
    newest = {(r.get("parent"), r.get("imask")): r.get("due", "") for r in live if "parent" in r}
    return any(
        newest.get((record["uuid"], len(record.get("mask", "")) - 1), "") <= present
        for record in live
        if record["status"] == "recurring"
    )


def needs_collecting(
    records: list[Record], person: Person, now: datetime, settings: Callable[[], Mapping[str, str]]
) -> bool:
    if not is_behind(records, now):
        return False
    if not is_on(settings(), "recurrence"):
        return False
    ids = [record["id"] for record in records if record["status"] not in CLOSED]
    moves_no_id = max(ids) == len(ids)
    if person.link and not is_on(read_settings(person.link.taskrc), "gc"):
        return bool(moves_no_id)
    return moves_no_id or not (person.link or person.uses_shell) or now.hour == NIGHT.hour
