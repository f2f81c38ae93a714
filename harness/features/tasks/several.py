"""Changing several tasks by one request, which gives them one receipt and one Undo."""

import asyncio
from datetime import date

from harness.common.errors import CoachError
from harness.dates.stored import on_day, to_iso
from harness.dispatch.questions import speaker_of
from harness.dispatch.request import Request, Result, Toast
from harness.features.tasks.buttons import toast_if_unchanged
from harness.features.tasks.forms import NO_PRIORITY, read_fields
from harness.messages.reply import ActionType
from harness.tasks.fields import StatusAction, TaskChange
from harness.tasks.task import Task
from harness.tasks.writer import Outcome

SET_STATUSES = ActionType[StatusAction, str]("set_statuses")
EDIT_TASKS = ActionType[str]("edit_tasks")
"""Both take UUIDs parted by commas."""
FIELDS = ("due", "project", "priority", "tags")


async def set_statuses(request: Request, action: StatusAction, uuids: str) -> Result:
    return _result(await request.tasks.set_status(request.actor, uuids.split(","), action))


async def edit_tasks(request: Request, uuids: str) -> Result:
    """A blank field stays as each task has it, and "none" clears a date or a project."""
    actor = request.actor
    typed = {name: text for name, text in request.changed_values({}).items() if name in FIELDS}
    if not typed:
        raise CoachError("There is nothing to change.", remedy="Fill in a field.")
    typed |= {name: "" for name in ("due", "project") if typed.get(name, "").lower() == NO_PRIORITY}
    fields = await asyncio.to_thread(read_fields, typed, "", speaker_of(request))

    def change(task: Task) -> TaskChange:
        """A day alone keeps each task's time of day, and an appointment stays one."""
        own, zone = dict(fields), actor.person.zone
        if (due := own.get("due")) and "T" not in due:
            own["due"] = to_iso(on_day(task.due, date.fromisoformat(due), zone), zone)
        if due and task.due and task.record.get("scheduled") == task.record["due"]:
            own["scheduled"] = own["due"]
        return TaskChange(uuid=task.uuid, **own)

    found = await request.tasks.require(actor, uuids.split(","))
    changes = [change(task) for task in found.values() if task.status != "deleted"]
    if not changes:
        raise CoachError("Those tasks are gone: they were deleted, so I have changed nothing.")
    return _result(await request.tasks.update(actor, changes))


def _result(outcomes: list[Outcome]) -> Toast | None:
    if not all(map(toast_if_unchanged, outcomes)):
        return None
    return Toast("Nothing changed: they are all that way already.")
