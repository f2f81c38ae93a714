"""One task, as Taskwarrior exported it."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from datetime import date, datetime, timedelta
from functools import lru_cache
from typing import Self
from zoneinfo import ZoneInfo

from harness.common.clock import When
from harness.common.codec import digest
from harness.common.errors import CoachError
from harness.common.ids import TaskId
from harness.dates.rule_words import rule_in_words
from harness.dates.rules import Rule
from harness.dates.stored import end_of, read_stored, read_until, stamp, start_of
from harness.people.person import Link
from harness.tasks.estimates import Estimates
from harness.tasks.priorities import Priorities, priority_text
from harness.tasks.waiting_for import SINCE, WaitingFor
from harness.taskwarrior.records import COMPUTED, DATE_FIELDS, Record

# Taskwarrior keeps attributes that no taskrc declares, through export, import and sync.
RULE, NEWEST = "coachrule", "coachnewest"
"""On the template of a series that follows a `Rule`."""
SERIES, SLOT, PASSED = "coachseries", "coachslot", "coachpassed"
"""On its instances: the template, their place, and how many just before were never made."""
ZONE = "coachzone"
SERIES_FIELDS = {RULE, NEWEST, SERIES, SLOT, PASSED, ZONE}

TIMER_NOTES = {"start": "Started task", "stop": "Stopped task"}
"""What `journal.time` leaves. They would crowd out the notes that a person wrote."""

VOLATILE = COMPUTED | {"modified", "mask", NEWEST}
"""They move by themselves or with any write, so they never count as a change."""
BUILT_IN = VOLATILE | {
    *DATE_FIELDS,
    *SERIES_FIELDS,
    *("uuid", "description", "status", "project", "priority", "tags", "depends", "annotations"),
    *("entry", "start", "end", "recur", "rtype", "parent", "imask", "template", "last"),
}


def changed_fields(before: Record, after: Record) -> list[str]:
    """The one comparison behind receipts, undo, live cards, nudges and the model's diff."""
    return [
        name
        for name in before | after
        if name not in VOLATILE and before.get(name) != after.get(name)
    ]


@dataclass(frozen=True)
class Conventions:
    """What a list's taskrc makes of priorities, estimates, waiting for someone and timers."""

    priorities: Priorities
    estimates: Estimates
    waiting: WaitingFor
    timer_notes: frozenset[str] = frozenset(TIMER_NOTES.values())

    @classmethod
    def of(cls, settings: Mapping[str, str], records: Iterable[Record], link: Link | None) -> Self:
        records = list(records)
        used = {r["priority"] for r in records if "priority" in r and "end" not in r}
        own = (settings.get(f"journal.time.{event}.annotation", "") for event in TIMER_NOTES)
        return cls(
            Priorities.of(settings, used),
            Estimates.of(settings, link.estimate if link else None),
            WaitingFor.of(settings, records),
            frozenset(filter(None, (*TIMER_NOTES.values(), *own))),
        )


USUAL = Conventions(Priorities(), Estimates(), WaitingFor())


@dataclass(frozen=True, slots=True, eq=False)
class Task:
    """Methods take `now` in the person's zone, which decides when a whole day starts and ends."""

    record: Record
    list_zone: ZoneInfo
    series: Record | None = None
    """The template that it is an instance of, while that exists."""
    conventions: Conventions = USUAL

    @property
    def uuid(self) -> TaskId:
        uuid: TaskId = self.record["uuid"]
        return uuid

    @property
    def version(self) -> str:
        """A digest, which differs after any change to the task."""
        return digest(sorted((k, v) for k, v in self.record.items() if k not in VOLATILE))

    @property
    def description(self) -> str:
        return self._text("description")

    @property
    def status(self) -> str:
        return self._text("status")

    @property
    def project(self) -> str:
        return self._text("project")

    @property
    def priority(self) -> str:
        return priority_text(self.record.get("priority", ""))

    @property
    def priority_rank(self) -> int:
        """0 for the most urgent. A task with none is where the list's order puts it."""
        return self.conventions.priorities.rank(self.priority)

    @property
    def is_high_priority(self) -> bool:
        return self.conventions.priorities.is_high(self.priority)

    @property
    def recur(self) -> str:
        """How it repeats: its series' rule in words, or Taskwarrior's own period."""
        return rule_in_words(rule) if (rule := self.rule) else self._text("recur")

    @property
    def rule(self) -> Rule | None:
        stored = (self.series or self.record).get(RULE)
        return _read_rule(str(stored)) if stored else None

    @property
    def parent(self) -> TaskId | None:
        """The template of its series, of either kind."""
        return self.record.get("parent") or self.record.get(SERIES)

    @property
    def urgency(self) -> float:
        return float(self.record.get("urgency", 0))

    @property
    def tags(self) -> list[str]:
        return list(self.record.get("tags", ()))

    @property
    def depends(self) -> list[TaskId]:
        return list(self.record.get("depends", ()))

    @property
    def dated_notes(self) -> list[tuple[str, str]]:
        """Each with the stamp of when it was written, and without the timer's."""
        notes = ((n["entry"], n["description"]) for n in self.record.get("annotations", ()))
        return [(entry, note) for entry, note in notes if note not in self.conventions.timer_notes]

    @property
    def notes(self) -> list[str]:
        return [note for _, note in self.dated_notes]

    @property
    def udas(self) -> Record:
        return {name: value for name, value in self.record.items() if name not in BUILT_IN}

    @property
    def estimate(self) -> timedelta | None:
        return self.conventions.estimates.read(self.record)

    @property
    def waiting_for(self) -> str:
        """The person who has it, if anyone does."""
        return self.conventions.waiting.read(self.record)

    @property
    def waiting_since(self) -> datetime | None:
        """None if it was not recorded. No taskrc declares it, so a shell may have put anything."""
        try:
            return datetime.strptime(self._text(SINCE), "%Y%m%dT%H%M%S%z")
        except ValueError:
            return None

    @property
    def due(self) -> When | None:
        return self.when("due")

    @property
    def is_open(self) -> bool:
        return self.record["status"] in ("pending", "waiting")

    @property
    def is_series(self) -> bool:
        return self.status == "recurring"

    @property
    def is_native(self) -> bool:
        """Whether it is a template that Taskwarrior itself makes instances of."""
        return self.is_series and RULE not in self.record

    @property
    def is_active(self) -> bool:
        return "start" in self.record and self.is_open

    def when(self, field: str) -> When | None:
        """One of `DATE_FIELDS`."""
        stored = self.record.get(field)
        if not stored:
            return None
        if field == "until":
            return read_until(stored, self.list_zone)
        if not (self.series and "parent" in self.record):
            return read_stored(stored, self.list_zone, self.series_start(field))
        moment, series = datetime.fromisoformat(stored), self.series
        if field == "scheduled" and stored == series.get(field) and self.record.get("imask"):
            # 2.6 gives every instance the first one's.
            due, first = self.moment("due"), series.get("due")
            stored = (
                stamp(moment + (due - datetime.fromisoformat(first))) if due and first else stored
            )
        when = read_stored(stored, self.list_zone, series.get(field))
        # Once its hour has drifted into the evening before, "weekdays" runs Tuesday to Saturday.
        is_drifted = type(when) is date and when > moment.astimezone(self.list_zone).date()
        if (
            field == "due"
            and is_drifted
            and (series.get("recur"), when.weekday()) == ("weekdays", 5)
        ):
            return when + timedelta(2)
        return when

    def series_start(self, field: str) -> str | None:
        if "parent" not in self.record:
            return None
        return "" if self.series is None else self.series.get(field)

    def moment(self, field: str) -> datetime | None:
        """`entry`, `start`, `end` or `modified`."""
        stored = self.record.get(field)
        return stored and datetime.fromisoformat(stored)

    def is_overdue(self, now: datetime) -> bool:
        due = self.due
        return due is not None and self.is_open and end_of(due, now.tzinfo) <= now

    def is_waiting(self, now: datetime) -> bool:
        wait = self.when("wait")
        return wait is not None and self.is_open and start_of(wait, now.tzinfo) > now

    def _text(self, field: str) -> str:
        return str(self.record.get(field, ""))


@lru_cache(512)
def _read_rule(stored: str) -> Rule | None:
    try:
        return Rule.parse(stored)
    except CoachError:
        return None
