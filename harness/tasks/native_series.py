"""Taskwarrior's own series: the instances that it will make, worked out as it does."""

import re
from calendar import monthrange
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from functools import lru_cache
from itertools import count

from harness.common.ids import TaskId
from harness.dates.stored import stamp
from harness.tasks.rule_series import NOT_COPIED, TIMING, derived_uuid
from harness.tasks.task import Task
from harness.tasks.tasklist import TaskList
from harness.taskwarrior.records import DAMAGED, Record, without

MONTHS = {"monthly": 1, "bimonthly": 2, "quarterly": 3, "semiannual": 6}
MONTHS |= {"annual": 12, "yearly": 12, "P1Y": 12, "biannual": 24, "biyearly": 24, "P2Y": 24}
DAYS = {"daily": 1, "weekly": 7, "sennight": 7, "biweekly": 14, "fortnight": 14}
DAYS_IN_UNIT = {"d|days?": 1, "w|wks?|weeks?": 7, "mo|mths?|months?": 30}
DAYS_IN_UNIT |= {"qtrs?|quarters?": 91, "y|yrs?|years?": 365}


def unmade_instances(series: Task) -> Iterator[Record]:
    """In order. None after the first for a period that is not known here."""
    record = series.record
    if DAMAGED in record:
        return
    copied = without(record, NOT_COPIED - {"recur", "rtype"})
    dates = {name: datetime.fromisoformat(record[name]) for name in TIMING if name in record}
    due: datetime | None = dates["due"]
    for index in count():
        if due is None or ("until" in record and stamp(due) > record["until"]):
            return
        if index >= len(record.get("mask", "")):
            own = {"uuid": derived_uuid(series, str(index)), "parent": series.uuid, "imask": index}
            shifted = {name: stamp(at + (due - dates["due"])) for name, at in dates.items()}
            yield copied | own | shifted | {"status": "pending"}
        following = _next(due.astimezone(series.list_zone), record["recur"])
        due = following and following.astimezone(UTC)


def given_uuids(tasks: TaskList) -> dict[TaskId, TaskId]:
    """Each open instance's UUID, by the one that stood for it before it was made."""
    return {
        derived_uuid(series, str(int(index))): task.uuid
        for task in tasks.open
        if task.parent and (series := tasks.tasks.get(task.parent)) and series.is_native
        if isinstance(index := task.record.get("imask"), int | float)
    }


def native_upkeep(series: Task, now: datetime) -> list[Record]:
    """What a report in the shell would store: instances up to the next one, then the mask."""
    made, mask = [], series.record.get("mask", "")
    blank = Task(series.record | {"mask": mask[:-1]}, series.list_zone)
    for record in unmade_instances(blank):
        if record["imask"] >= len(mask):
            made.append(record | {"entry": stamp(now)})
        if record["due"] > stamp(now):
            break
    return [*made, series.record | {"mask": mask + "-" * len(made)}] if made else []


def _next(due: datetime, period: str) -> datetime | None:
    if period == "weekdays":
        return due.astimezone(UTC) + timedelta({4: 3, 5: 2}.get(due.weekday(), 1))
    months, days = _length_of(period)
    if months:
        year, month = divmod(due.year * 12 + due.month - 1 + months, 12)
        day = min(due.day, monthrange(year, month + 1)[1])
        return due.replace(year, month + 1, day)
    return due.astimezone(UTC) + timedelta(days) if days else None


@lru_cache(64)
def _length_of(period: str) -> tuple[int, int]:
    """In months if it follows the calendar, and in days."""
    found = re.fullmatch(r"P?([1-9]\d{0,2})?([A-Za-z]+)", period)
    number, unit = (int(found[1] or 1), found[2]) if found else (0, "")
    months = MONTHS.get(period) or number * {"m": 1, "M": 1, "q": 3}.get(unit, 0)
    lengths = (days for units, days in DAYS_IN_UNIT.items() if re.fullmatch(units, unit.lower()))
    return months, DAYS.get(period) or number * next(lengths, 0)
