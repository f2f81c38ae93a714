"""The model's tools for tasks."""

from pydantic import Field

from harness.agent.context.markup import BRIEF, WHOLE, data, element, whole_task
from harness.common.codec import digest
from harness.common.words import one_line
from harness.dispatch.confirmation import Effect
from harness.dispatch.tools import Arguments, Reported, Tool, Toolbox
from harness.tasks.describe import title
from harness.tasks.edits import Preview
from harness.tasks.fields import StatusAction, StringList, TaskChange, TaskFields
from harness.tasks.task import VOLATILE
from harness.tasks.writer import Outcome

MAX_RESULT_CHARS = 12_000
FEW = 3


class Find(Arguments):
    filter: str = ""
    skip: int = Field(0, ge=0)


class Add(Arguments):
    tasks: list[TaskFields]
    steps_of: str | None = Field(None, description="uuid of a task that these break down")


class Update(Arguments):
    changes: list[TaskChange]


class SetStatus(Arguments):
    uuids: StringList
    action: StatusAction
    series: bool = Field(False, description="with delete: end the whole recurring series")


async def find_tasks(box: Toolbox, asked: Find) -> str:
    found = await box.tasks.find(box.actor, asked.filter, with_waiting=True)
    tasks = await box.tasks.list(box.actor)
    lines: list[str] = []
    room = MAX_RESULT_CHARS
    for task in found[asked.skip :]:
        lines.append(whole_task(task, tasks, box.actor.now, WHOLE if len(found) <= FEW else BRIEF))
        if (room := room - len(lines[-1])) < 0:
            break
    shown = asked.skip + len(lines)
    box.meet(found[asked.skip : shown], tasks)
    more = {"for-more-skip": shown} if shown < len(found) else {}
    return element("found", "\n".join(lines), count=len(found), **more)


async def add_tasks(box: Toolbox, asked: Add) -> str:
    drafts = [d.model_copy(update={"notes": [*d.notes, *box.sources]}) for d in asked.tasks]
    if asked.steps_of:
        return await _report(box, await box.tasks.add_steps(box.actor, asked.steps_of, drafts))
    return await _report(box, await box.tasks.add(box.actor, drafts))


async def update_tasks(box: Toolbox, asked: Update) -> str:
    return await _report(box, await box.tasks.update(box.actor, asked.changes))


async def set_task_status(box: Toolbox, asked: SetStatus) -> str:
    done = await box.tasks.set_status(box.actor, asked.uuids, asked.action, series=asked.series)
    return await _report(box, done)


async def effects_of_adding(box: Toolbox, asked: Add) -> list[Effect]:
    if not asked.steps_of:
        return []
    task = (await box.tasks.require(box.actor, [asked.steps_of]))[asked.steps_of]
    steps = "; ".join(one_line(draft.description or "", 60) for draft in asked.tasks)
    return [_effect(Preview(task, f"Break down: {title(task)} · Steps: {steps}", (task.uuid,)))]


async def effects_of_updating(box: Toolbox, asked: Update) -> list[Effect]:
    edits = await box.tasks.field_edits(box.actor, asked.changes)
    return [_effect(each) for each in await box.tasks.preview(box.actor, edits)]


async def effects_of_status(box: Toolbox, asked: SetStatus) -> list[Effect]:
    edits = await box.tasks.status_edits(box.actor, asked.uuids, asked.action, asked.series)
    return [_effect(each) for each in await box.tasks.preview(box.actor, edits)]


def _effect(preview: Preview) -> Effect:
    task = preview.task
    version = digest(sorted((k, v) for k, v in task.record.items() if k not in VOLATILE))
    return Effect(f"“{title(task)}”", version, preview.line, preview.changed, preview.deletes)


async def _report(box: Toolbox, outcomes: list[Outcome]) -> str:
    tasks = await box.tasks.list(box.actor)
    box.meet((outcome.task for outcome in outcomes if outcome.task), tasks)
    lines = "\n".join(
        element("result", data(outcome.summary), uuid=tasks.short(outcome.uuid))
        for outcome in outcomes
        if outcome.summary
    )
    if any(outcome.is_failed for outcome in outcomes):
        raise Reported(lines)
    return lines


FIND_TASKS = Tool(
    "find_tasks",
    "Search with a Taskwarrior filter: `project:work +OVERDUE`, `/some words/`, "
    "`status:completed end.after:2027-01-04`. Only open tasks match unless it names a status.",
    Find,
    find_tasks,
    "Looking through your tasks",
    in_pushes=True,
)
TASK_WRITERS = (
    Tool("add_tasks", "Add tasks.", Add, add_tasks, "Adding tasks", "task", effects_of_adding),
    Tool(
        "update_tasks",
        'Change only the fields given; "" clears one. Tags, depends and notes are added.',
        Update,
        update_tasks,
        "Changing tasks",
        "task",
        effects_of_updating,
        "changes",
    ),
    Tool(
        "set_task_status",
        "Finish, start, stop, reopen or delete tasks. Deleting one of a series skips it.",
        SetStatus,
        set_task_status,
        "Updating tasks",
        "task",
        effects_of_status,
        "uuids",
    ),
)
