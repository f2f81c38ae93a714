"""One typed line as the fields of a task, and a pasted list as its lines."""

import math
import re
from collections.abc import Collection
from datetime import datetime
from typing import Any

from harness.common.errors import CoachError
from harness.common.words import one_line
from harness.dates import parse_duration, parse_when
from harness.dates.days import WORKING_DAYS
from harness.dates.repeats import Repeat, read_repeat, read_schedule
from harness.dates.sentences import leading_date, split_trailing_date
from harness.dates.spelling import unreadable
from harness.dates.when import only_option
from harness.taskwarrior.records import DATE_FIELDS

MAX_LINE_CHARS = 10_000
MAX_DATES = 8

_FIELDS = (*DATE_FIELDS, "project", "priority", "recur", "estimate", "tags", "depends")
_PRIORITIES = {"h": "H", "high": "H", "m": "M", "med": "M", "medium": "M", "l": "L", "low": "L"}
_PERIODS = {
    Repeat(days=1): "daily",
    Repeat(days=7): "weekly",
    Repeat(days=7, weekdays=WORKING_DAYS): "weekdays",
    Repeat(months=1): "monthly",
    Repeat(months=3): "quarterly",
    Repeat(months=12): "yearly",
}
_MARK = re.compile(
    r"(?<!\S)(?:\+(?P<tag>(?:[^\W\d]|@)[\w@.:/-]*?)[,.]?(?!\S)|(?P<name>[A-Za-z]+):(?!//))"
)
_REMOVAL = re.compile(
    r"(?<!\S)(?:-(?P<tag>\S+)|(?P<name>[A-Za-z]+):(?=\s*$|\s+(?:[+-]\D|[a-z]+:)))"
)
_SAME_TITLE = "⁂"
"""Stands in for the title, so that an edit may hold only fields or a date."""
_VALUE = re.compile(r""""([^"]*)"|'([^']*)'|[“„]([^“”]*)[“”]|‘([^’]*)’|(\S*)""")
_BULLET = re.compile(
    r"^(?:(?:[-*+–—]|\(?\d{1,3}[.)])(?:\s+|$)|[•◦▪‣·●]\s*)?(?:(?:\[[ xX]?\]|[☐☑☒✅□]\ufe0f?)\s*)?"
)


def split_list(text: str) -> list[str]:
    lines = (_BULLET.sub("", line.strip()) for line in text.removeprefix("\ufeff").splitlines())
    return [line for line in lines if line]


def parse_task(text: str, now: datetime) -> dict[str, Any]:
    """The fields that the line gives. Whatever is not plainly a field stays in the description."""
    if len(text) > MAX_LINE_CHARS:
        raise CoachError(
            f"That is over {MAX_LINE_CHARS:,} characters.", remedy="Give the task a shorter title."
        )
    line, *literal = re.split(r"(?:^|\s)--(?:\s|$)", text, maxsplit=1)
    title, typed, tags = _take_fields(line, now)
    fields: dict[str, Any] = {"tags": tags} if tags else {}
    if "due" not in typed:
        title, phrase = split_trailing_date(title, now)
        fields |= _everyday(phrase, now) if phrase else {}
    elif "recur" not in typed:
        rest, phrase = split_trailing_date(title, now)
        if phrase and (schedule := read_schedule(phrase, now)) and not schedule.start_words:
            title, fields["recur"] = rest, _period(schedule.repeat, phrase)
    # Due goes first, since the other dates may count from it: "wait:due-2d".
    for name in sorted(typed, key=_FIELDS.index):
        _set(fields, name, _value(name, typed[name], fields, now))
    if not (description := " ".join([title, *map(str.strip, literal)]).strip()):
        raise CoachError("The task needs a title.", remedy="Try “/add Call mum tomorrow 3pm”.")
    return {"description": description, **fields}


def parse_edit(text: str, tags: Collection[str], now: datetime) -> dict[str, Any]:
    """As for a new task, but the title is optional, "due:" clears and "-tag" removes a tag."""
    fields: dict[str, Any] = {}

    def take(removal: re.Match[str]) -> str:
        if removal["tag"] in tags:
            fields.setdefault("remove_tags", []).append(removal["tag"])
        elif (name := _field(removal["name"] or "")) in (*DATE_FIELDS, "project", "priority"):
            fields[str(name)] = ""
        else:
            return removal[0]
        return ""

    given = parse_task(f"{_SAME_TITLE} {_REMOVAL.sub(take, text[: MAX_LINE_CHARS + 1])}", now)
    if title := given.pop("description").removeprefix(_SAME_TITLE).strip():
        given["description"] = title
    return fields | given


def _field(name: str) -> str | None:
    """Three letters at least, so that "re:" and "PR:" are left alone."""
    name = name.lower()
    if len(name) < 3 and name not in ("du", "sc"):
        return None
    return next((field for field in _FIELDS if field.startswith(name)), None)


def _take_fields(line: str, now: datetime) -> tuple[str, dict[str, str], list[str]]:
    title, position = "", 0
    typed: dict[str, str] = {}
    tags: list[str] = []
    marks = list(_MARK.finditer(line))
    if sum(_field(mark["name"] or "") in DATE_FIELDS for mark in marks) > MAX_DATES:
        raise CoachError("That has too many dates for one task.", remedy="Add one task at a time.")
    for mark in marks:
        if mark.start() < position:
            continue
        if mark["tag"]:
            tags.append(mark["tag"])
            end = mark.end()
        elif (name := _field(mark["name"])) and (taken := _take_value(name, line, mark.end(), now)):
            value, end = taken
            if name == "tags":
                tags += re.findall(r"[^\s,+]+", value)
            else:
                _set(typed, name, value)
        else:
            continue
        title += line[position : mark.start()].rstrip()
        position = end
    return (title + line[position:]).strip(), typed, list(dict.fromkeys(tags))


def _take_value(name: str, line: str, start: int, now: datetime) -> tuple[str, int] | None:
    """The value after the colon and where it ends. None for prose such as "Project: the plan"."""
    rest = line[start:].lstrip()
    spaced, start = line[start : start + 1].isspace(), len(line) - len(rest)
    if name in DATE_FIELDS and (phrase := leading_date(rest, now)):
        return phrase, start + len(phrase)
    found = _VALUE.match(rest)
    assert found and found.lastindex
    value = found[found.lastindex]
    if spaced and not (name == "priority" and value.lower() in _PRIORITIES):
        return None
    if name == "estimate" and (
        unit := re.match(r"(?i)[\d.]+ (?:min(?:ute)?|hour|hr|h|day|week)s?\b", rest)
    ):
        return unit[0], start + unit.end()
    if not value.strip():
        raise CoachError(f"“{name}:” has no value.", remedy="Give it one, or leave it out.")
    return value.strip().rstrip(","), start + found.end()


def _set(fields: dict[str, Any], name: str, value: object) -> None:
    if fields.setdefault(name, value) != value:
        both = " and ".join(f"“{one_line(str(each), 40)}”" for each in (fields[name], value))
        raise CoachError(f"“{name}” is given twice: {both}.", remedy="Keep one.")


def _value(name: str, typed: str, fields: dict[str, Any], now: datetime) -> str | int:
    if name in DATE_FIELDS:
        if "due" in fields:
            typed = re.sub(r"(?i)^due(?=$|[+-])", fields["due"], typed)
        return parse_when(typed, now).isoformat()
    if name == "priority":
        return _PRIORITIES.get(typed.lower(), typed)  # The list decides which others it has.
    if name == "estimate":
        return math.ceil(parse_duration(typed).total_seconds() / 60)
    if name == "recur":
        # In Taskwarrior's recur:3m the "m" is months.
        repeat = read_repeat(re.sub(r"(?i)^(\d+)m$", r"\1mo", typed))
        if not repeat or repeat.month_day or (repeat.weekdays and repeat not in _PERIODS):
            raise unreadable(typed, "a repeat", "daily, weekdays, weekly, monthly or 2w")
        return _period(repeat, typed)
    if name == "depends":
        raise CoachError(
            f"/add can't set “depends:{one_line(typed, 40)}”.",
            remedy="Add the task, then tell me what it waits for.",
        )
    return typed


def _everyday(phrase: str, now: datetime) -> dict[str, str]:
    if not (schedule := read_schedule(phrase, now)):
        return {"due": parse_when(phrase, now).isoformat()}
    recur = _period(schedule.repeat, phrase)
    return {
        "due": only_option(schedule.start_words, schedule.firsts, now).isoformat(),
        "recur": recur,
    }


def _period(repeat: Repeat, phrase: str) -> str:
    """The repeat in Taskwarrior's words. The due date carries which day it falls on."""
    if repeat in _PERIODS:
        return _PERIODS[repeat]
    if len(repeat.weekdays) > 1:
        raise CoachError(
            f"Taskwarrior can't repeat one task “{phrase}”.",
            remedy="Add a task for each day, or use /remind.",
        )
    if named := _PERIODS.get(Repeat(repeat.months, repeat.days)):
        return named
    if repeat.months:
        return f"P{repeat.months}M"
    if repeat.days:
        return f"{repeat.days}d" if repeat.days % 7 else f"{repeat.days // 7}w"
    return f"{repeat.minutes}min"
