"""Adding or editing a task in a form, or with a reply where there are no forms."""

import asyncio
from datetime import datetime
from typing import Any

from harness.common.errors import CoachError
from harness.common.ids import TaskId
from harness.dates.readings import Speaker
from harness.dates.stored import to_iso
from harness.dispatch.questions import speaker_of
from harness.dispatch.request import Request, Result, ask
from harness.features.tasks.buttons import toast_if_unchanged
from harness.features.tasks.quick_add import dated_fields, parse_edit
from harness.features.tasks.typed import read_tasks
from harness.messages.reply import ActionType, Field, Form
from harness.tasks.describe import title
from harness.tasks.fields import TaskChange, TaskFields
from harness.tasks.task import Task

NO_PRIORITY = "none"
ADD_TASK = ActionType[()]("add_task")
EDIT_TASK = ActionType[TaskId]("edit_task")


async def add_task(request: Request) -> Result:
    values, service = request.values, request.tasks
    if values is None:
        prompt = "Reply to this with the task, such as: Call Sam fri 3pm project:work"
        form = _form("Add a task", {}, (await service.list_of(request.actor)).priorities)
        return await ask(request, ADD_TASK(), form, prompt)
    if "text" in values:
        if drafts := await read_tasks(request, values["text"]):
            await service.add(request.actor, drafts)
    else:
        fields = await asyncio.to_thread(
            read_fields, request.changed_values({}), "", speaker_of(request)
        )
        await service.add(request.actor, [TaskFields(**fields)])
    return None


async def edit_task(request: Request, uuid: TaskId) -> Result:
    values, actor, speaker = request.values, request.actor, speaker_of(request)
    task = (await request.tasks.require(actor, [uuid]))[uuid]
    if task.status == "deleted":
        raise CoachError(f"“{title(task)}” is gone: it was deleted, so I have changed nothing.")
    present = _values(task, speaker.now)
    if values is None:
        prompt = (
            f"Reply to this with a new title for “{title(task)}”, or with due:fri pri:H +tag. "
            "A bare due: clears the date, and -tag removes a tag."
        )
        form = edit_form(task, (await request.tasks.list_of(actor)).priorities, speaker.now)
        return await ask(request, EDIT_TASK(uuid), form, prompt)
    if "text" in values:
        fields = await asyncio.to_thread(parse_edit, values["text"], task.tags, speaker)
    else:
        old_tags = request.opened_with(present)["tags"]
        fields = await asyncio.to_thread(
            read_fields, request.changed_values(present), old_tags, speaker
        )
    outcomes = await request.tasks.update(actor, [TaskChange(uuid=uuid, **fields)])
    return toast_if_unchanged(outcomes[0])


def edit_form(task: Task, priorities: tuple[str, ...], now: datetime) -> Form:
    return _form("Edit the task", _values(task, now), priorities)


def _values(task: Task, now: datetime) -> dict[str, str]:
    due = task.due and to_iso(task.due, now.tzinfo)[:16].replace("T", " ")
    return {
        "description": task.description,
        "due": due or "",
        "project": task.project,
        "priority": task.priority or NO_PRIORITY,
        "tags": " ".join(task.tags),
    }


def _form(heading: str, values: dict[str, str], priorities: tuple[str, ...]) -> Form:
    priority = values.get("priority", NO_PRIORITY)
    fields = (
        Field("description", "Task", values.get("description", ""), required=True, multiline=True),
        Field("due", "Due", values.get("due", ""), "tomorrow 3pm, fri, 6 March"),
        Field("project", "Project", values.get("project", "")),
        Field(
            "priority",
            "Priority",
            priority,
            options=tuple(dict.fromkeys((NO_PRIORITY, *priorities, priority))),
        ),
        Field("tags", "Tags", values.get("tags", ""), "parted by spaces"),
        Field("notes", "Add a note", multiline=True),
    )
    return Form(heading, fields)


def read_fields(changed: dict[str, str], old_tags: str, speaker: Speaker) -> dict[str, Any]:
    fields: dict[str, Any] = dict(changed)
    if fields.get("due"):
        reading = speaker.one_date(fields["due"])
        assert reading.when
        fields |= dated_fields(reading, speaker) if reading.minutes else {}
        fields["due"] = to_iso(reading.when, speaker.now.tzinfo)
    if fields.get("priority") == NO_PRIORITY:
        fields["priority"] = ""
    if "tags" in fields:
        fields |= _tag_changes(fields["tags"], old_tags.split())
    return fields


def _tag_changes(typed: str, old: list[str]) -> dict[str, list[str]]:
    """A tag goes if it is left out, or written with a minus as in Taskwarrior."""
    words = typed.replace(",", " ").split()
    tags = [word if word in old else word.lstrip("+#") for word in words]
    new = [tag for tag in tags if tag not in old]
    dropped = {*old} - {*tags} | {tag.lstrip("-") for tag in new if tag.startswith("-")}
    added = {"tags": [tag for tag in new if not tag.startswith("-")]}
    return added | ({"remove_tags": sorted(dropped)} if dropped else {})
