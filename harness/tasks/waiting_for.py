"""Whom a task waits for, in the UDA and the tag that the person keeps for it."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import date, datetime, timedelta
from functools import cached_property
from itertools import islice
from typing import Any, Self

from harness.people.preferences import Preferences
from harness.taskwarrior.overrides import uda_types
from harness.taskwarrior.records import Record

WHO, SINCE = "waitingfor", "waitingsince"
"""The coach's own attributes. The day to chase is the task's `wait`."""
SOMEONE = "someone"
"""For a task that is marked as waiting, with no name."""
NAMES = re.compile(r"(?i)waiting(?:[-_]?(?:for|on))?|wait[-_]?for|delegated?(?:[-_]?to)?")
CHASE_AFTER_WORKING_DAYS = 3

_YES, _NO = ("yes", "y", "true", "1"), ("no", "n", "false", "0", "none", "")


@dataclass(frozen=True)
class WaitingFor:
    udas: tuple[tuple[str, tuple[str, ...]], ...] = ()
    """The list's own, each with the values that it allows, if it limits them."""
    tag: str = ""
    """The one that the list uses most."""

    @classmethod
    def of(cls, settings: Mapping[str, str], records: Sequence[Record]) -> Self:
        udas = tuple(
            (name, tuple(filter(None, settings.get(f"uda.{name}.values", "").split(","))))
            for name, kind in sorted(uda_types(settings).items())
            if kind == "string" and NAMES.fullmatch(name)
        )
        tags = Counter(tag for record in records for tag in record.get("tags", ()))
        for key, value in settings.items():
            if key.startswith(("report.", "context.")):
                # In capitals it is Taskwarrior's virtual tag.
                tags.update(re.findall(r"(?<![^\s(])[+-]([a-z][\w-]*)", value))
        return cls(udas, next((tag for tag, _ in tags.most_common() if NAMES.fullmatch(tag)), ""))

    @cached_property
    def names(self) -> list[str]:
        return [*(name for name, _ in self.udas), WHO]

    def read(self, record: Record) -> str:
        """Empty if it waits for nobody."""
        if not self.tag and record.keys().isdisjoint(self.names):
            return ""
        values = [str(record[name]).strip() for name in self.names if name in record]
        marks = [value for value in values if value.lower() not in _NO]
        if named := next((mark for mark in marks if mark.lower() not in _YES), ""):
            return named
        is_tagged = self.tag and any(map(NAMES.fullmatch, record.get("tags", ())))
        return SOMEONE if marks or is_tagged else ""

    def fields(self, record: Record, who: str) -> dict[str, Any]:
        """What to change so that it reads as waiting for them. None clears a field."""
        tags = record.get("tags", [])
        changed: dict[str, Any] = dict.fromkeys(self.names)
        if not who:
            return changed | {SINCE: None, "tags": [t for t in tags if not NAMES.fullmatch(t)]}
        if self.tag and not any(map(NAMES.fullmatch, tags)):
            changed["tags"] = sorted([*tags, self.tag])
        if who == SOMEONE and self.tag:
            return changed
        for name, allowed in self.udas:
            if value := next((v for v in allowed or [who] if v.casefold() == who.casefold()), ""):
                return changed | {name: value}
            changed[name] = next((v for v in allowed if v.lower() in _YES), None)
        return changed | {WHO: who}


def chase_day(due: date | None, preferences: Preferences, now: datetime) -> date:
    """A few working days on, but before a due date that is still to come."""
    days = [now.date() + timedelta(ahead) for ahead in range(1, 60)]
    working = list(islice(filter(preferences.is_working_day, days), CHASE_AFTER_WORKING_DAYS))
    in_time = [day for day in working if due is None or due < now.date() or day < due]
    return in_time[-1] if in_time else days[0]
