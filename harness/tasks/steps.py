"""A write to one task, as a function of that task as it stands just before."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime, timedelta
from uuid import UUID

from harness.common.codec import digest
from harness.common.errors import CoachError
from harness.common.ids import TaskId
from harness.common.words import quoted_title
from harness.dates.stored import stamp
from harness.tasks.describe import label, quoted
from harness.tasks.fields import StatusAction
from harness.tasks.rule_series import is_as_made
from harness.tasks.task import RULE, Task, changed_fields
from harness.taskwarrior.client import Verb
from harness.taskwarrior.records import DATE_FIELDS, Record, without

LISTS = ("tags", "depends", "annotations")
INSTANCE_FIELDS = {*DATE_FIELDS, "uuid", "status", "entry", "parent", "imask", "rtype"}


class NothingToDo(CoachError):
    """The task is already as asked, or past it. The text says which."""


@dataclass(frozen=True)
class Step:
    uuid: TaskId
    name: str
    """The same for the same request, so a rerun after a crash can tell that it was carried out."""
    make: Callable[[Task | None], Record]
    """The record as it should become. It is called again if someone else writes first."""
    verb: Verb | None = None
    """Taskwarrior's own command for it. Without one, the record is stored whole."""


def seeded_uuid(*seed: object) -> TaskId:
    """Derived from the request, so that carrying it out again adds no second task."""
    return TaskId(str(UUID(digest(*seed, length=32), version=4)))


def existing(task: Task | None) -> Task:
    if task is None:
        raise CoachError("That task no longer exists.")
    return task


def describe_closed(task: Task) -> str:
    return f"{quoted(task)} {_objection(task, 'done') or 'is a whole series'}."


def status_step(uuid: TaskId, action: StatusAction, now: datetime) -> Step:
    def make(found: Task | None) -> Record:
        task = existing(found)
        if objection := _objection(task, action):
            raise NothingToDo(f"{quoted(task)} {objection}.")
        if task.is_series and action != "delete":
            raise CoachError(f"{quoted(task)} is a whole series.", remedy="Pick one of its tasks.")
        kept = without(task.record, {"start", "end"})
        changes = {
            "done": {"status": "completed"},
            "delete": {"status": "deleted"},
            "start": {"start": stamp(now)},
            "reopen": {
                "status": "recurring" if "recur" in task.record and not task.parent else "pending"
            },
        }
        return kept | changes.get(action, {})

    return Step(uuid, action, make, None if action == "reopen" else action)


def _objection(task: Task, action: StatusAction) -> str | None:
    if task.status == "deleted" and action != "reopen":
        return "was deleted"
    if task.status == "completed" and action not in ("reopen", "delete"):
        return "is already done"
    if action == "reopen" and (task.is_open or task.is_series):
        return "is still open"
    if action == "start" and task.is_active:
        return "is already started"
    return "is not started" if action == "stop" and not task.is_active else None


def _still_there(task: Task | None, written: Record, kept: set[str]) -> Task:
    """One purged task must not keep the rest from being undone."""
    if task is None:
        line = f"{quoted_title(written['description'])} no longer exists."
        kept.add(line)
        raise NothingToDo(line)
    return task


def undo_step(uuid: TaskId, name: str, before: Record, after: Record, kept: set[str]) -> Step:
    """Restores only what that write changed. `kept` gets a line for each later edit in its way."""

    def make(found: Task | None) -> Record:
        task = _still_there(found, after, kept)
        record = dict(task.record)
        fields = changed_fields(before, after)
        conflicts = [
            field
            for field in fields
            if field not in LISTS and record.get(field) not in (after.get(field), before.get(field))
        ]
        # A status and its time stamps are restored together or not at all.
        together = {"status", "start", "end"}
        if together.intersection(fields) and (
            together.intersection(conflicts)
            or task.status not in (after["status"], before["status"])
        ):
            conflicts = [*(set(conflicts) - together), *together]
        for field in fields:
            if field in LISTS:
                was, became = before.get(field, []), after.get(field, [])
                stays = [
                    item for item in record.get(field, []) if item in was or item not in became
                ]
                record[field] = stays + [i for i in was if i not in became and i not in stays]
            elif field not in conflicts:
                record[field] = before.get(field)
        if labels := sorted(label(f).lower() for f in conflicts if f not in ("start", "end")):
            kept.add(f"Kept the {' and '.join(labels)} of {quoted(task)}: it has changed since.")
        return {field: value for field, value in record.items() if value or value == 0}

    return Step(uuid, name, make)


def undo_add_step(uuid: TaskId, added: Record, now: datetime, kept: set[str]) -> Step:
    return _removal(uuid, added, lambda task: bool(changed_fields(added, task.record)), now, kept)


def undo_instance_step(uuid: TaskId, series: Record, now: datetime, kept: set[str]) -> Step:
    """For a task that was made of a series whose adding is taken back."""

    def is_edited(task: Task) -> bool:
        if RULE in series:
            return not is_as_made(task, Task(series, task.list_zone))
        made, modified = task.moment("entry"), task.moment("modified")
        is_later = bool(made and modified and modified - made > timedelta(seconds=1))
        return is_later or not INSTANCE_FIELDS.issuperset(changed_fields(series, task.record))

    return _removal(uuid, series, is_edited, now, kept)


def _removal(
    uuid: TaskId, added: Record, is_edited: Callable[[Task], bool], now: datetime, kept: set[str]
) -> Step:
    removal = status_step(uuid, "delete", now)

    def make(found: Task | None) -> Record:
        task = _still_there(found, added, kept)
        if task.status != "deleted" and is_edited(task):
            kept.add(f"Kept {quoted(task)}: it has changed since it was added.")
            return task.record
        return removal.make(task)

    return Step(uuid, removal.name, make, removal.verb)
