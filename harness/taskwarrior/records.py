"""Parses an export. Taskwarrior prints what is stored unchecked, so any field may be damaged."""

import json
import re
import sys
from collections.abc import Callable, Set
from contextlib import suppress
from datetime import datetime
from typing import Any
from uuid import NAMESPACE_OID, uuid5

from harness.common.words import one_line, quoted_title

Record = dict[str, Any]
DATE_FIELDS = ("due", "scheduled", "wait", "until")
DAMAGED = "coach:damaged"
"""Names the fields that could not be read. No UDA can have this name."""
COMPUTED = frozenset({"id", "urgency", DAMAGED})

UUID = re.compile(r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}")

_DECODER = json.JSONDecoder(strict=False, parse_constant=str)
_NAME = re.compile(r'(?:^\{|,)"([^"\\,:]+)":')
_PERIOD = re.compile(r"\d|sec|min|hour|hr|da[iy]|week|wk|fortn|senn|mo|mth|q|ann|y(ea)?r|^[dwmyh]$")
"""Loose, since Taskwarrior has many spellings. Its parser is the judge."""
_STAMP = re.compile(r"(?:[12]\d{7}|999912(?:29|30))T\d{6}Z")
"""Taskwarrior's `someday` is 30 December 9999, in the list's zone."""


def _is_date(value: Any) -> bool:
    try:
        return bool(_STAMP.fullmatch(value) and datetime.fromisoformat(value))
    except (TypeError, ValueError):
        return False


def _is_text(value: Any) -> bool:
    return isinstance(value, str)


def _is_uuid(value: Any) -> bool:
    return isinstance(value, str) and bool(UUID.fullmatch(value))


def _is_note(value: Any) -> bool:
    is_whole = isinstance(value, dict) and _is_text(value.get("description"))
    return is_whole and _is_date(value.get("entry"))


def _list_of(is_item: Callable[[Any], bool]) -> Callable[[Any], bool]:
    return lambda value: isinstance(value, list) and all(map(is_item, value))


_CHECKS: dict[str, Callable[[Any], bool]] = {
    **dict.fromkeys((*DATE_FIELDS, "entry", "start", "end", "modified"), _is_date),
    **dict.fromkeys(("description", "project", "mask", "parent"), _is_text),
    **dict.fromkeys(("urgency", "imask"), lambda value: isinstance(value, int | float)),
    "status": lambda value: value in ("pending", "waiting", "recurring", "completed", "deleted"),
    "priority": lambda value: isinstance(value, str | int | float),
    "uuid": _is_uuid,
    "recur": lambda value: _is_text(value) and bool(_PERIOD.search(value)),
    "tags": _list_of(_is_text),
    "depends": _list_of(_is_uuid),
    "annotations": _list_of(_is_note),
}
_REQUIRED = {"description": "(no description)", "status": "pending"}


def lines_of(export: bytes) -> list[bytes]:
    """One for each task."""
    return [line.rstrip(b",") for line in export.split(b"\n") if line.startswith(b"{")]


def read_record(line: bytes) -> Record:
    """A field that cannot be read is left out, and named under `DAMAGED`."""
    text = line.decode(errors="replace")
    try:
        record: Record = _DECODER.decode(text)
        unread: Record = {}
    except ValueError:
        record, unread = _field_by_field(text)
    for name in record.keys() & _CHECKS.keys():
        if not _CHECKS[name](record[name]):
            unread[name] = record.pop(name)
    for name in _REQUIRED.keys() - record.keys():
        record[name], unread[name] = _REQUIRED[name], None
    if record["status"] == "recurring":
        unread |= dict.fromkeys({"due", "recur"} - record.keys())
    if unread and (blockers := UUID.findall(str(unread.get("depends", "")))):
        record["depends"] = blockers
    if "uuid" not in record:
        # It can then be shown, though no command can reach it.
        record["uuid"] = str(uuid5(NAMESPACE_OID, str(unread.setdefault("uuid", None))))
    if unread and (damaged := sorted(unread.keys() - {"urgency"})):
        record[DAMAGED] = damaged
    # Lists are kept in memory, and these few words recur in most of their tasks.
    for name in record.keys() & {"status", "project"}:
        record[name] = sys.intern(record[name])
    return record


def is_repairable(record: Record) -> bool:
    """Whether it is damaged, yet was read with nothing lost, so that storing it repairs it."""
    return record.get(DAMAGED) == ["depends"] and "depends" in record


def describe_damage(record: Record) -> str:
    name = quoted_title(record["description"])
    fields = one_line(" and ".join(record[DAMAGED]), 80)
    return f"{name} ({record['uuid'][:8]}) has a damaged {fields} field"


def _field_by_field(text: str) -> tuple[Record, Record]:
    """The fields that are JSON, and the text of those that are not."""
    record: Record = {}
    unread: Record = {}
    position = 0
    while found := _NAME.search(text, position):
        name, position = found[1], found.end()
        if name in record:
            continue  # A name inside a damaged note.
        with suppress(ValueError):
            value, end = _DECODER.raw_decode(text, position)
            if text[end:] == "}" or _NAME.match(text, end):
                record[name], position = value, end
                continue
        following = _NAME.search(text, position)
        unread[name] = text[position : following.start() if following else -1]
    return record, unread


def as_stored(record: Record) -> Record:
    """Without what Taskwarrior works out afresh for each export."""
    return without(record, COMPUTED)


def without(record: Record, names: Set[str]) -> Record:
    return {name: value for name, value in record.items() if name not in names}


def with_fields(record: Record, changed: Record) -> Record:
    """None clears a field."""
    return {name: value for name, value in (record | changed).items() if value is not None}
