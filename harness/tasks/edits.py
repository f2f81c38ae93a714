"""Requests as steps. One request about a series may take several."""

import uuid as uuids
from contextlib import suppress
from dataclasses import dataclass

from harness.common.codec import digest
from harness.common.errors import CoachError
from harness.common.ids import TaskId
from harness.common.words import count
from harness.dates.stored import stamp
from harness.people.person import Actor
from harness.tasks.describe import chip_of, describe_change, title
from harness.tasks.fields import (
    EditContext,
    StatusAction,
    TaskChange,
    TaskFields,
    apply_fields,
    as_series,
)
from harness.tasks.steps import NothingToDo, Step, existing, status_step
from harness.tasks.task import VOLATILE, Task, changed_fields
from harness.taskwarrior.records import DATE_FIELDS, Record

NOT_COPIED = VOLATILE | {"parent", "imask", "recur", "rtype", "start", "end"}
VERBS = {"done": "Finish", "start": "Start", "stop": "Stop", "reopen": "Reopen", "delete": "Delete"}
TIMING = set(DATE_FIELDS) - {"until"}
"""Each instance of a series has these dates of its own."""


@dataclass(frozen=True)
class Edit:
    """One request about one existing task, with every name resolved."""

    uuid: TaskId
    action: StatusAction | None = None
    change: TaskChange | None = None


@dataclass(frozen=True)
class Preview:
    """What an edit would do."""

    task: Task
    line: str = ""
    changed: tuple[TaskId, ...] = ()
    deletes: bool = False


def add_step(
    uuid: TaskId, fields: TaskFields, context: EditContext, like: Record | None = None
) -> Step:
    def make(found: Task | None) -> Record:
        if found:
            raise NothingToDo(f"“{title(found)}” was already added.")
        copied = {name: value for name, value in (like or {}).items() if name not in NOT_COPIED}
        blank = copied | {"uuid": uuid, "status": "pending", "entry": stamp(context.now)}
        record = apply_fields(context.tasks.wrap(blank), fields, context)
        if "description" not in record:
            raise CoachError("A task needs a description.")
        return as_series(record, fields.recur, context) if fields.recur else record

    return Step(uuid, "add", make)


def steps_for(edit: Edit, context: EditContext, actor: Actor) -> list[Step]:
    task = context.tasks.tasks.get(edit.uuid)
    if edit.action:
        members = _members(edit.uuid, context, actor) if edit.action == "delete" else []
        return [status_step(uuid, edit.action, context.now) for uuid in [edit.uuid, *members]]

    change = edit.change
    assert change is not None
    series = context.tasks.tasks.get(task.parent or task.uuid) if task else None
    if series and not (series.is_series and actor.scope.admits(series.project)):
        series = None
    given = change.model_fields_set
    is_new_period = "recur" in given and (change.recur or "") != (task.recur if task else "")
    if series and (change.series or series is task):
        if is_new_period or given & TIMING:
            return _replace_series(series, change, context, actor)
        members = _members(series.uuid, context, actor)
        return [_update_step(uuid, change, context) for uuid in [series.uuid, *members]]
    if is_new_period and (task is None or series):
        raise CoachError(
            "That would change how a whole series repeats." if series else "That task is closed.",
            remedy="If that is meant, ask for the series to be changed." if series else "",
        )
    if is_new_period and task and change.recur:
        # Taskwarrior cannot turn a task into a series, so a series takes its place.
        successor = add_step(_successor(task, actor), change, context, task.record)
        return [successor, status_step(task.uuid, "delete", context.now)]
    return [_update_step(edit.uuid, change, context)]


def preview(edit: Edit, task: Task, context: EditContext, actor: Actor) -> Preview:
    known = {**context.tasks.tasks, task.uuid: task} if not task.is_open else context.tasks.tasks
    results: dict[Step, Record] = {}
    for step in steps_for(edit, context, actor):
        before = known.get(step.uuid)
        with suppress(NothingToDo):
            after = step.make(before)
            if before is None or changed_fields(before.record, after):
                results[step] = after
    if not results:
        return Preview(task)
    first, *rest = results
    before, after = known.get(first.uuid), results[first]
    others = f" (and {count(len(rest), 'open task')} of it)" if rest else ""
    changes = describe_change(before, context.tasks.wrap(after), context.now).partition(": ")[2]
    if edit.action:
        verb = "End the series" if task.is_series else VERBS[edit.action]
        # Two tasks may have one title.
        state = "finished" if task.status == "completed" else ""
        about = filter(None, [title(task), chip_of(task, context.tasks, context.now).detail, state])
        line = f"{verb}: {' · '.join(about)}{others}"
    elif first.verb:
        line = f"Stop repeating: {title(task)}"
    else:
        line = f"Change: {changes}{others}" if before else f"Replace with a new series: {changes}"
    # Taskwarrior deletes a task when its `until` passes.
    deletes = any(step.verb == "delete" for step in results) or bool(
        edit.change and edit.change.until
    )
    return Preview(task, line, tuple(step.uuid for step in results), deletes)


def _update_step(uuid: TaskId, change: TaskChange, context: EditContext) -> Step:
    name = digest(change.model_dump_json(exclude_unset=True))
    return Step(uuid, name, lambda found: apply_fields(existing(found), change, context))


def _replace_series(
    series: Task, change: TaskChange, context: EditContext, actor: Actor
) -> list[Step]:
    """Changed in place, a series would keep its old mask and skip instances."""
    ending = status_step(series.uuid, "delete", context.now)
    period = change.recur if "recur" in change.model_fields_set else series.recur
    if not period:
        return [ending]
    members = _members(series.uuid, context, actor)
    ahead = [uuid for uuid in members if not context.tasks.tasks[uuid].is_overdue(context.now)]
    next_due = min((context.tasks.tasks[uuid].record["due"] for uuid in ahead), default=None)
    like = {name: value for name, value in series.record.items() if name not in TIMING}
    like |= {"due": next_due} if next_due else {}
    fields = change.model_copy(update={"recur": period})
    successor = add_step(_successor(series, actor), fields, context, like)
    return [successor, ending, *(status_step(uuid, "delete", context.now) for uuid in ahead)]


def _members(series: TaskId, context: EditContext, actor: Actor) -> list[TaskId]:
    return [task.uuid for task in context.tasks.within(actor.scope).instances_of(series)]


def _successor(task: Task, actor: Actor) -> TaskId:
    return TaskId(str(uuids.UUID(digest(task.uuid, actor.key, length=32), version=4)))
