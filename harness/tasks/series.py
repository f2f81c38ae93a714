"""Series of both kinds: what is to come, and when Taskwarrior 3 may make its own instances."""

import re
from collections.abc import Callable, Mapping
from datetime import datetime, time

from harness.dates.stored import stamp, start_of
from harness.people.person import Person
from harness.tasks.native_series import unmade_instances
from harness.tasks.rule_series import instance_at, unmade_slots
from harness.tasks.task import RULE, Task
from harness.tasks.tasklist import CLOSED, TaskList
from harness.taskwarrior.records import DAMAGED, Record
from harness.taskwarrior.taskrc import is_on, read_settings

NIGHT = time(3)
"""For an hour from then, renumbering ids surprises nobody."""

PERIOD = re.compile(
    r"daily|weekdays|weekly|biweekly|fortnight|monthly|bimonthly|quarterly|semiannual|annual"
    r"|yearly|[1-9]\d{0,2} ?(d|days?|w|wks?|weeks?|mo|months?|q|quarters?|y|yrs?|years?)"
    r"|P[1-9]\d{0,2}[DWMY]"
)


def coming_instances(tasks: TaskList, now: datetime, until: datetime) -> list[Task]:
    """The instances not yet made that fall due from today until before `until`, earliest first.

    Each has the UUID that it will get, unless Taskwarrior makes it. A series that counts from
    finishing has none, since its next date is not known.
    """
    today, found = start_of(now.date(), now.tzinfo), []
    for series in (task for task in tasks.tasks.values() if task.is_series):
        by_rule = (instance_at(series, slot, now) for slot in unmade_slots(series))
        for task in map(tasks.wrap, unmade_instances(series) if series.is_native else by_rule):
            if task.due is None or (due := start_of(task.due, now.tzinfo)) >= until:
                break
            if due >= today and task.uuid not in tasks.tasks:
                found.append((due, task))
    return [task for _, task in sorted(found, key=lambda each: each[0])]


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
        if record["status"] == "recurring" and RULE not in record
    )


def needs_collecting(
    records: list[Record], person: Person, now: datetime, settings: Callable[[], Mapping[str, str]]
) -> bool:
    """Collecting garbage is the only read that makes instances and applies `until` on 3.x."""
    if not is_behind(records, now):
        return False
    if not is_on(settings(), "recurrence"):
        return False
    ids = [record["id"] for record in records if record["status"] not in CLOSED]
    moves_no_id = max(ids) == len(ids)
    if person.link and not is_on(read_settings(person.link.taskrc), "gc"):
        return bool(moves_no_id)
    return moves_no_id or not (person.link or person.uses_shell) or now.hour == NIGHT.hour
