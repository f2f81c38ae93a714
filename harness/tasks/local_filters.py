"""The words of a filter that Taskwarrior would answer wrongly for this person, answered here.

Its OVERDUE is true all of a due day, and its days are those of the list's zone, not the person's.
"""

import operator
import re
from datetime import datetime, time, timedelta, tzinfo
from functools import partial

from harness.common.clock import When
from harness.common.errors import CoachError
from harness.common.words import day_of
from harness.dates.stored import parse_iso, start_of
from harness.tasks.query import Predicate
from harness.tasks.task import Task
from harness.taskwarrior.records import DATE_FIELDS

MAX_TERMS = 4
"""Each one doubles the number of exports."""
_FIELDS = "|".join((*DATE_FIELDS, "entry", "start", "end", "modified"))
_COMPARISON = re.compile(rf"({_FIELDS})(?:\.(before|after|by))?[:=](\S+)")
_ORDERS = {"before": operator.lt, "after": operator.gt, "by": operator.le}
_DAYS_AHEAD = {"yesterday": -1, "today": 0, "sod": 0, "tomorrow": 1}
_DAY_TAGS = {
    "YESTERDAY": "yesterday",
    "TODAY": "today",
    "DUETODAY": "today",
    "TOMORROW": "tomorrow",
}


def local_filters(words: list[str], now: datetime, list_zone: tzinfo) -> dict[str, Predicate]:
    """By word. A negated tag is listed under its plus form."""
    is_away = now.utcoffset() != now.astimezone(list_zone).utcoffset()
    terms: dict[str, Predicate] = {}
    for word in words:
        tag = word[1:] if word[0] in "+-" else ""
        if tag == "OVERDUE":
            terms[f"+{tag}"] = lambda task: task.is_overdue(now)
        elif is_away and tag in _DAY_TAGS:
            day = now.date() + timedelta(days=_DAYS_AHEAD[_DAY_TAGS[tag]])
            terms[f"+{tag}"] = partial(_is_open_and_due, day, now)
        elif is_away and (found := _COMPARISON.fullmatch(word)) and (at := _read(found[3], now)):
            terms[word] = partial(_compares, found[1], found[2], at, now)
    if len(terms) > MAX_TERMS:
        raise CoachError(f"A filter can compare up to {MAX_TERMS} dates.", remedy="Use fewer.")
    return terms


def _read(value: str, now: datetime) -> When | None:
    """None for Taskwarrior's other forms, which are left to it."""
    if value in _DAYS_AHEAD:
        return now.date() + timedelta(days=_DAYS_AHEAD[value])
    if value == "eod":
        return datetime.combine(now.date(), time(23, 59, 59), now.tzinfo)
    is_iso = re.fullmatch(r"\d{4}-\d\d-\d\d(T\d\d:\d\d(:\d\d)?)?", value)
    return parse_iso(value, now.tzinfo) if is_iso and now.tzinfo else None


def _compares(field: str, order: str | None, bound: When, now: datetime, task: Task) -> bool:
    when = task.when(field) if field in DATE_FIELDS else task.moment(field)
    if when is None:
        return False
    if order is None:
        return day_of(when, now) == day_of(bound, now)
    return bool(_ORDERS[order](start_of(when, now.tzinfo), start_of(bound, now.tzinfo)))


def _is_open_and_due(day: When, now: datetime, task: Task) -> bool:
    return task.is_open and _compares("due", None, day, now, task)
