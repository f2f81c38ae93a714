"""What can be set on a task, checked here because `task import` checks almost nothing."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime, time, timedelta
from typing import Annotated, Any, Literal

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field

from harness.common.errors import CoachError
from harness.common.ids import TaskId
from harness.common.words import day_of, full_date
from harness.dates.stored import SOMEDAY, parse_iso, stamp, start_of, write_stored, write_until
from harness.people.preferences import Preferences
from harness.tasks.task import BUILT_IN, Task
from harness.tasks.tasklist import TaskList
from harness.tasks.waiting_for import SINCE, SOMEONE, chase_day
from harness.taskwarrior.overrides import uda_types
from harness.taskwarrior.records import DATE_FIELDS, Record

MAX_TEXT_CHARS = 10_000
NATIVE = "native:"
CLOCK_TOLERANCE = timedelta(minutes=5)

StringList = Annotated[
    list[str], BeforeValidator(lambda value: [value] if isinstance(value, str) else value or [])
]


class TaskFields(BaseModel):
    """A field that is absent stays as it is; an empty one is cleared. Lists are added to."""

    model_config = ConfigDict(extra="forbid", defer_build=True)

    description: str | None = None
    project: str | None = None
    priority: str | None = Field(None, description="H, M, L or the list's own")
    tags: StringList = []
    due: str | None = None
    scheduled: str | None = None
    wait: str | None = Field(None, description="hidden until then")
    until: str | None = Field(None, description="deleted then")
    recur: str | None = Field(
        None,
        description="daily, weekdays, monthly, 3d… from due, or an RRULE: "
        "FREQ=MONTHLY;BYDAY=2TU;BYHOUR=8,20. ;X-AFTER=COMPLETION counts from finishing",
    )
    depends: StringList = Field([], description='uuids; "#1" is the first task of this call')
    notes: StringList = []
    estimate: int | None = Field(None, description="minutes", ge=0, le=100_000)
    done_at: str | None = Field(None, description="finished then, in the past")
    waiting_for: str | None = Field(None, description="who has it; wait is the day to chase")
    udas: dict[str, str | int | float | None] = {}


class TaskChange(TaskFields):
    uuid: str
    remove_tags: StringList = []
    remove_depends: StringList = []
    series: bool = Field(False, description="all of it; needed for recur")


def native(period: str) -> str:
    """A value for `recur` that makes a series of Taskwarrior's own, as a typed `recur:weekly` does.

    Any other value (`str(rule)`, an RRULE or a plain period) makes a series that follows a `Rule`.
    """
    return period and NATIVE + period


StatusAction = Literal["done", "start", "stop", "reopen", "delete"]


@dataclass(frozen=True)
class EditContext:
    tasks: TaskList
    """The whole list, ignoring scope, for finding cycles."""
    settings: Mapping[str, str]
    now: datetime
    preferences: Preferences


def apply_fields(task: Task, fields: TaskFields, context: EditContext) -> Record:
    """The record with the fields set. `depends` must hold full UUIDs by now."""
    given = fields.model_fields_set
    changed: Record = {}
    if "description" in given:
        changed["description"] = _text(fields.description or "", "A task's description")
    if "project" in given:
        changed["project"] = _name((fields.project or "").strip(), "project", r"[^\x00-\x1f\\]*")
    if "priority" in given:
        changed["priority"] = context.tasks.conventions.priorities.stored(fields.priority or "")
    for name in given.intersection(DATE_FIELDS):
        when = (text := getattr(fields, name)) and parse_iso(
            text, context.now.tzinfo or task.list_zone
        )
        if name == "until":
            changed[name] = when and write_until(when, task.list_zone, context.now.tzinfo)
        else:
            changed[name] = when and write_stored(when, task.list_zone, task.series_start(name))
    if fields.done_at:
        changed |= _finished(task, fields, context.now)
    if "estimate" in given:
        changed |= context.tasks.conventions.estimates.fields(task.record, fields.estimate)
    changed |= {name: _uda(name, value, context) for name, value in fields.udas.items()}

    removed = fields if isinstance(fields, TaskChange) else TaskChange(uuid=task.uuid)
    tags = {
        _name(tag.strip().lstrip("+#"), "tag", r"(?!-)[^\s,:\\\"\x00-\x1f]+") for tag in fields.tags
    }
    gone = {tag if tag in task.tags else tag.lstrip("+-#") for tag in removed.remove_tags}
    changed["tags"] = sorted({*task.tags, *tags} - gone)
    changed["depends"] = sorted({*task.depends, *fields.depends} - set(removed.remove_depends))
    _refuse_cycles(task.uuid, fields.depends, context.tasks)
    notes = dict.fromkeys(_text(note, "A note") for note in fields.notes if note not in task.notes)
    changed["annotations"] = task.record.get("annotations", []) + [
        {"entry": stamp(context.now), "description": note} for note in notes
    ]
    if "waiting_for" in given:
        changed |= _handed_over(task, context.tasks.wrap(_set(task, changed)), fields, context)
    return _set(task, changed)


def _set(task: Task, changed: Record) -> Record:
    return {name: value for name, value in (task.record | changed).items() if value or value == 0}


def _handed_over(before: Task, task: Task, fields: TaskFields, context: EditContext) -> Record:
    """`task` has the other fields set. It is hidden until the day to chase, or brought back."""
    who = _name(" ".join((fields.waiting_for or "").split()), "name", r"[^\x00-\x1f]*")
    now, was = context.now, before.waiting_for
    if not who:
        cleared = task.conventions.waiting.fields(task.record, "")
        return (cleared | ({} if fields.wait else {"wait": None})) if was else {}
    if task.is_series or fields.recur:
        raise CoachError("A whole series cannot wait for someone.", remedy="Pick one of its tasks.")
    if not task.is_open:
        raise CoachError("That task is closed.", remedy="Reopen it first.")
    changed = task.conventions.waiting.fields(task.record, who) | {"start": None}
    if was.casefold() not in (who.casefold(), SOMEONE):
        changed[SINCE] = stamp(now)
    wait = task.when("wait")
    has_day = wait and wait.year < SOMEDAY.year and task.is_waiting(now)
    if not (fields.wait or has_day):
        day = chase_day(day_of(task.due, now) if task.due else None, context.preferences, now)
        changed["wait"] = write_stored(day, task.list_zone, task.series_start("wait"))
    return changed


def _finished(task: Task, fields: TaskFields, now: datetime) -> Record:
    """A past day ends at noon, which is the same day in the zones around it."""
    if task.is_series or fields.recur:
        raise CoachError("A whole series cannot be finished.", remedy="Pick one of its tasks.")
    if task.status == "deleted":
        raise CoachError("That task was deleted.", remedy="Reopen it first.")
    when = parse_iso(fields.done_at or "", now.tzinfo or task.list_zone)
    if day_of(when, now) > now.date() or (
        isinstance(when, datetime) and when > now + CLOCK_TOLERANCE
    ):
        raise CoachError(f"{full_date(when, now)} has not come yet, so it cannot be done then.")
    if not isinstance(when, datetime):
        when = now if when == now.date() else datetime.combine(when, time(12), now.tzinfo)
    end = stamp(min(when, now))
    entry = task.record.get("entry", end) if isinstance(fields, TaskChange) else end
    return {"status": "completed", "end": end, "entry": entry, "start": None}


def _text(text: str, what: str) -> str:
    if not text.strip() or "\0" in text or len(text) > MAX_TEXT_CHARS:
        raise CoachError(f"{what} needs 1 to {MAX_TEXT_CHARS:,} characters of text.")
    return text


def _name(text: str, what: str, pattern: str) -> str:
    if len(text) > 200 or not re.fullmatch(pattern, text):
        remedy = "Leave out spaces, commas and colons." if what == "tag" else ""
        raise CoachError(f"“{text[:40]}” cannot be a {what}.", remedy=remedy)
    return text


def declared_udas(settings: Mapping[str, str]) -> dict[str, str]:
    """Each name with its type."""
    return {name: kind for name, kind in uda_types(settings).items() if name not in BUILT_IN}


def _uda(name: str, value: str | float | None, context: EditContext) -> Any:
    declared = declared_udas(context.settings)
    if name not in declared:
        raise CoachError(
            f"Your Taskwarrior has no UDA called “{name[:40]}”.",
            remedy=f"It has: {', '.join(declared) or 'none'}.",
        )
    if value is None or value == "":
        return None
    text = _text(str(value), name)
    allowed = context.settings.get(f"uda.{name}.values")
    if allowed and text not in allowed.split(","):
        raise CoachError(f"{name} cannot be “{text[:40]}”.", remedy=f"Use one of {allowed}.")
    forms = {"numeric": r"-?\d+(\.\d+)?", "duration": r"P(?=.*\d)(\d+[YMWD])*(T(\d+[HMS])+)?"}
    if not re.fullmatch(forms.get(declared[name], "(?s).*"), text):
        raise CoachError(f"{name} takes a {declared[name]} value, such as 3 or PT30M.")
    if declared[name] == "date":
        return stamp(start_of(parse_iso(text, context.tasks.zone), context.tasks.zone))
    return float(text) if declared[name] == "numeric" else text


def _refuse_cycles(uuid: TaskId, blockers: list[str], tasks: TaskList) -> None:
    ahead, visited = [TaskId(blocker) for blocker in blockers], set()
    while ahead:
        if (blocker := ahead.pop()) == uuid:
            raise CoachError("That would make a task depend on itself, directly or in a circle.")
        if blocker not in visited and blocker in tasks.tasks:
            visited.add(blocker)
            ahead += tasks.tasks[blocker].depends
