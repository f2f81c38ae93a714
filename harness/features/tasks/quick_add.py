"""One typed line as the fields of a task."""

import math
import re
from collections.abc import Collection
from typing import Any

from harness.common.errors import CoachError, refuse_longer
from harness.common.words import PRIORITY_LETTERS, full_date, one_line
from harness.dates.days import WORKING_DAYS
from harness.dates.lengths import parse_duration
from harness.dates.lines import leading_date, read_line
from harness.dates.readings import Reading, Speaker, read_phrase
from harness.dates.repeats import REPEATING, read_rule
from harness.dates.rules import Rule
from harness.dates.spans import find_spans
from harness.dates.spelling import unreadable
from harness.dates.stored import SOMEDAY
from harness.taskwarrior.records import DATE_FIELDS

MAX_LINE_CHARS = 10_000
MAX_DATES = 8

_FIELDS = (*DATE_FIELDS, "project", "priority", "recur", "estimate", "tags", "depends")
_PERIODS = {"1d": "daily", "1w": "weekly", "P1M": "monthly", "P3M": "quarterly", "P12M": "yearly"}
_MARK = re.compile(
    r"(?<!\S)(?:\+(?P<tag>(?:[^\W\d]|@)[\w@.:/-]*?)[,.]?(?!\S)|(?P<name>[A-Za-z]+):(?!//))"
)
_REMOVAL = re.compile(
    r"(?<!\S)(?:-(?P<tag>\S+)|(?P<name>[A-Za-z]+):(?=\s*$|\s+(?:[+-]\D|[a-z]+:)))"
)
NO_TITLE = "⁂"
"""Stands in for the title, so that a line may hold only fields or a date."""
_VALUE = re.compile(r""""([^"]*)"|'([^']*)'|[“„]([^“”]*)[“”]|‘([^’]*)’|(\S*)""")


def parse_task(text: str, speaker: Speaker) -> dict[str, Any]:
    """The fields that the line gives. Whatever is not plainly a field stays in the description."""
    refuse_longer(text, MAX_LINE_CHARS, "Give the task a shorter title.")
    line, *literal = re.split(r"(?:^|\s)--(?:\s|$)", text, maxsplit=1)
    title, typed, tags = _take_fields(line, speaker)
    fields: dict[str, Any] = {"tags": tags} if tags else {}
    if "due" not in typed:
        reading = read_line(title, speaker, text)
        # "Tomorrow" alone is a title, as nothing else can be.
        if reading.title or literal or " " in title:
            title, fields = reading.title, fields | dated_fields(reading, speaker)
    # Due goes first, since the other dates may count from it: "wait:due-2d".
    for name in sorted(typed, key=_FIELDS.index):
        if name in DATE_FIELDS:
            phrase = re.sub(r"(?i)^due(?=$|[+-])", fields.get("due", "due"), typed[name])
            reading = speaker.one_date(phrase, text)
            assert reading.when
            fields |= dated_fields(reading, speaker) if name == "due" and reading.end else {}
            fields[name] = reading.when.isoformat()
        elif name == "recur":
            _set(fields, name, _period(typed[name], speaker))
        else:
            fields[name] = _value(name, typed[name])
    if "due" in typed and "recur" not in typed:
        title = _take_repeat(title, fields, speaker)
    if not (description := " ".join([title, *map(str.strip, literal)]).strip()):
        raise CoachError("The task needs a title.", remedy="Try “/add Call mum tomorrow 3pm”.")
    return {"description": description, **fields}


def dated_fields(reading: Reading, speaker: Speaker) -> dict[str, Any]:
    """A range of times is an appointment: scheduled and due at its start, and as long as it is."""
    if reading.when is None:
        return {}
    start = reading.when.isoformat()
    if reading.when == SOMEDAY:
        return {"wait": start}
    fields: dict[str, Any] = {"due": start} | ({"recur": str(reading.rule)} if reading.rule else {})
    if reading.minutes:
        fields |= {"scheduled": start, "estimate": reading.minutes}
    elif reading.end:
        fields["notes"] = [f"Until {full_date(reading.end, speaker.now)}"]
    return fields


def parse_edit(text: str, tags: Collection[str], speaker: Speaker) -> dict[str, Any]:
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

    given = parse_task(f"{NO_TITLE} {_REMOVAL.sub(take, text[: MAX_LINE_CHARS + 1])}", speaker)
    if title := given.pop("description").removeprefix(NO_TITLE).strip():
        given["description"] = title
    return fields | given


def _field(name: str) -> str | None:
    """Three letters at least, so that "re:" and "PR:" are left alone."""
    name = name.lower()
    if len(name) < 3 and name not in ("du", "sc"):
        return None
    return next((field for field in _FIELDS if field.startswith(name)), None)


def _take_fields(line: str, speaker: Speaker) -> tuple[str, dict[str, str], list[str]]:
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
        elif (name := _field(mark["name"])) and (
            taken := _take_value(name, line, mark.end(), speaker)
        ):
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


def _take_value(name: str, line: str, start: int, speaker: Speaker) -> tuple[str, int] | None:
    """The value after the colon and where it ends. None for prose such as "Project: the plan"."""
    rest = line[start:].lstrip()
    spaced, start = line[start : start + 1].isspace(), len(line) - len(rest)
    if name in DATE_FIELDS and (phrase := leading_date(rest, speaker)):
        return phrase, start + len(phrase)
    found = _VALUE.match(rest)
    assert found and found.lastindex
    value = found[found.lastindex]
    if spaced and not (name == "priority" and value.lower() in PRIORITY_LETTERS):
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


def _value(name: str, typed: str) -> str | int:
    if name == "priority":
        return PRIORITY_LETTERS.get(typed.lower(), typed)  # The list decides which others it has.
    if name == "estimate":
        return math.ceil(parse_duration(typed).total_seconds() / 60)
    if name == "depends":
        raise CoachError(
            f"/add can't set “depends:{one_line(typed, 40)}”.",
            remedy="Add the task, then tell me what it waits for.",
        )
    return typed


def _take_repeat(title: str, fields: dict[str, Any], speaker: Speaker) -> str:
    """Beside a typed due date, only a repeat is taken from the title. It starts then."""
    for span in find_spans(title, speaker):
        if span.sense == "date" and REPEATING.search(span.phrase.lower()):
            readings = read_phrase(f"{span.phrase} starting {fields['due']}", speaker)
            if len(readings) != 1:
                raise CoachError(
                    f"I can't fit “{span.phrase}” to that due date.", remedy="Keep one of them."
                )
            fields |= dated_fields(readings[0], speaker)
            return f"{title[: span.start].rstrip()} {title[span.end :].lstrip()}".strip()
    return title


def _period(typed: str, speaker: Speaker) -> str:
    """A typed recur: in Taskwarrior's words. The due date carries which day it falls on."""
    # In Taskwarrior's recur:3m the "m" is months.
    words = re.sub(r"(?i)^(\d+)m$", r"\1mo", typed)
    rule = read_rule(words, speaker.now) or read_rule(f"every {words}", speaker.now)
    if rule and rule == Rule("WEEKLY", rule.start, weekdays=tuple(sorted(WORKING_DAYS))):
        return "weekdays"
    is_plain = re.fullmatch(r"(?i)(?:every )?(?:other )?[\d ]*[a-z]+|p\w+", words)
    if not (rule and is_plain) or rule.weekdays:
        raise unreadable(typed, "a repeat", "daily, weekdays, weekly, monthly or 2w")
    period = {
        "MINUTELY": f"{rule.interval}min",
        "DAILY": f"{rule.interval}d",
        "WEEKLY": f"{rule.interval}w",
        "MONTHLY": f"P{rule.interval}M",
        "YEARLY": f"P{rule.interval * 12}M",
    }[rule.frequency]
    return _PERIODS.get(period, period)
