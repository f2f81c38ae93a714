"""The model's tools for tasks."""

import asyncio

from pydantic import Field
from pydantic.json_schema import SkipJsonSchema

from harness.agent.context.markup import BRIEF, WHOLE, data, element, whole_task
from harness.common.errors import CoachError
from harness.common.words import one_line
from harness.dispatch.confirmation import Effect
from harness.dispatch.tools import Arguments, Reported, Surprise, Tool, Toolbox
from harness.features.tasks.date_notes import date_notes
from harness.tasks.describe import title
from harness.tasks.edits import Preview
from harness.tasks.fields import StatusAction, StringList, TaskChange, TaskFields
from harness.tasks.search import near_duplicates
from harness.tasks.service import refuse_twice_named
from harness.tasks.writer import Outcome

MAX_RESULT_CHARS = 12_000
FEW = 3


class Find(Arguments):
    filter: str = ""
    skip: int = Field(0, ge=0)


class Add(Arguments):
    tasks: list[TaskFields]
    steps_of: str | None = Field(None, description="uuid that these break down")


class Change(TaskChange):
    uuid: str = ""
    filter: str = Field("", description="in place of uuid")


class Update(Arguments):
    changes: list[Change]
    filter: SkipJsonSchema[str] = ""
    """For the changes that name no task: `set_task_status` has its filter at this level."""
    is_by_filter: SkipJsonSchema[bool] = False
    """A filter chose the tasks, so the model has yet to learn which they are."""


class SetStatus(Arguments):
    uuids: StringList = Field(default_factory=list)
    filter: str = Field("", description="in place of uuids")
    action: StatusAction
    series: bool = Field(False, description="with delete: end it all")
    is_by_filter: SkipJsonSchema[bool] = False


async def find_tasks(box: Toolbox, asked: Find) -> str:
    found = await box.tasks.find(box.actor, asked.filter, with_waiting=True)
    tasks = await box.tasks.list_of(box.actor)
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
        outcomes = await box.tasks.add_steps(box.actor, asked.steps_of, drafts)
    else:
        outcomes = await box.tasks.add(box.actor, drafts)
    added = [o.task for o in outcomes[: len(drafts)] if o.task and o.task.is_open]
    box.added += [task.uuid for task in added]
    report = await _report(box, outcomes)
    tasks, now = await box.tasks.list_of(box.actor), box.actor.now
    alike = await asyncio.to_thread(near_duplicates, added, tasks)
    box.meet(alike.values(), tasks)
    notes = [
        element("nearly-the-same", whole_task(old, tasks, now), **{"as": tasks.short(new.uuid)})
        for new, old in alike.items()
    ]
    return _with_notes(
        report,
        notes + date_notes(zip(drafts, (o.task for o in outcomes), strict=False), tasks, now),
    )


async def update_tasks(box: Toolbox, asked: Update) -> str:
    outcomes = await box.tasks.update(box.actor, asked.changes)
    report = await _report(box, outcomes, is_by_filter=asked.is_by_filter)
    tasks = await box.tasks.list_of(box.actor)
    changed = (
        (change, outcome.task)
        for change in asked.changes
        for outcome in outcomes
        if outcome.uuid.startswith(change.uuid.lower())
    )
    return _with_notes(report, date_notes(changed, tasks, box.actor.now))


async def set_task_status(box: Toolbox, asked: SetStatus) -> str:
    done = await box.tasks.set_status(box.actor, asked.uuids, asked.action, series=asked.series)
    return await _report(box, done, is_by_filter=asked.is_by_filter)


def _with_notes(report: str, notes: list[str]) -> str:
    return Surprise("\n".join([report, *notes])) if notes else report


async def resolve_changes(box: Toolbox, asked: Update) -> Update:
    changes = []
    for change in asked.changes:
        fields = change.model_dump(exclude_unset=True, exclude={"uuid", "filter"})
        uuids = await _named(
            box, [change.uuid] if change.uuid else [], change.filter or asked.filter
        )
        changes += [Change(uuid=uuid, **fields) for uuid in uuids]
    is_by_filter = bool(asked.filter) or any(change.filter for change in asked.changes)
    return Update(changes=changes, is_by_filter=is_by_filter)


async def resolve_status(box: Toolbox, asked: SetStatus) -> SetStatus:
    fields = asked.model_dump(exclude_unset=True, exclude={"uuids", "filter"})
    fields["is_by_filter"] = bool(asked.filter)
    return SetStatus(uuids=await _named(box, asked.uuids, asked.filter), **fields)


async def _named(box: Toolbox, uuids: list[str], wanted: str) -> list[str]:
    if uuids and wanted.strip():
        raise CoachError(
            "It is unclear which tasks are meant.", remedy="Give a uuid or a filter, not both."
        )
    if uuids:
        return uuids
    if not any(map(str.isalnum, wanted)):
        raise CoachError("No task is named.", remedy="Give a uuid, or a filter that is not empty.")
    if not (found := await box.tasks.find(box.actor, wanted, with_waiting=True, is_strict=True)):
        raise CoachError(f"No task matches {one_line(wanted, 80)}.")
    return [task.uuid for task in found]


async def effects_of_adding(box: Toolbox, asked: Add) -> list[Effect]:
    if not asked.steps_of:
        return []
    task = (await box.tasks.require(box.actor, [asked.steps_of]))[asked.steps_of]
    steps = "; ".join(one_line(draft.description or "", 60) for draft in asked.tasks)
    return [_effect(Preview(task, f"Break down: {title(task)} · Steps: {steps}", (task.uuid,)))]


async def effects_of_updating(box: Toolbox, asked: Update) -> list[Effect]:
    edits = await box.tasks.field_edits(box.actor, asked.changes)
    refuse_twice_named([edit.uuid for edit in edits])
    return [_effect(each) for each in await box.tasks.preview(box.actor, edits)]


async def effects_of_status(box: Toolbox, asked: SetStatus) -> list[Effect]:
    edits = await box.tasks.status_edits(box.actor, asked.uuids, asked.action, asked.series)
    return [_effect(each) for each in await box.tasks.preview(box.actor, edits)]


def _effect(preview: Preview) -> Effect:
    task = preview.task
    return Effect(f"“{title(task)}”", task.version, preview.line, preview.changed, preview.deletes)


async def _report(box: Toolbox, outcomes: list[Outcome], *, is_by_filter: bool = False) -> str:
    tasks = await box.tasks.list_of(box.actor)
    box.meet((outcome.task for outcome in outcomes if outcome.task), tasks)
    lines = "\n".join(
        element("result", data(outcome.summary), uuid=tasks.short(outcome.uuid))
        for outcome in outcomes
        if outcome.summary
    )
    if any(outcome.is_failed for outcome in outcomes):
        raise Reported(lines)
    is_as_asked = all(each.is_changed and not each.is_altered for each in outcomes)
    return lines if is_as_asked and not is_by_filter else Surprise(lines)


FIND_TASKS = Tool(
    "find_tasks",
    "By Taskwarrior filter: `project:work +OVERDUE`, `/some words/`, "
    "`status:completed end.after:2027-01-04`. Only open tasks, unless it names a status.",
    Find,
    find_tasks,
    "Looking through your tasks",
    in_pushes=True,
)
TASK_WRITERS = (
    Tool(
        "add_tasks",
        "Keep their words, and add no date or priority that they did not give. "
        "Reuse a project or tag that plainly fits.",
        Add,
        add_tasks,
        "Adding tasks",
        "task",
        effects_of_adding,
    ),
    Tool(
        "update_tasks",
        'Change only the fields given; "" clears one. Tags, depends and notes are added.',
        Update,
        update_tasks,
        "Changing tasks",
        "task",
        effects_of_updating,
        "changes",
        resolve_changes,
    ),
    Tool(
        "set_task_status",
        "Deleting one task of a series skips it.",
        SetStatus,
        set_task_status,
        "Updating tasks",
        "task",
        effects_of_status,
        "uuids",
        resolve_status,
    ),
)
