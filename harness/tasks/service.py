"""The one way to change tasks, for tools, buttons, commands and the page alike."""

from collections.abc import Sequence
from dataclasses import replace

from harness.common.errors import CoachError
from harness.common.ids import TaskId
from harness.people.person import Actor
from harness.store.journal import Entry
from harness.tasks.edits import Edit, Preview, add_step, preview, steps_for
from harness.tasks.fields import EditContext, StatusAction, TaskChange, TaskFields
from harness.tasks.lists import TaskLists
from harness.tasks.reader import TaskReader
from harness.tasks.rule_series import upkeep
from harness.tasks.steps import (
    Step,
    seeded_uuid,
    status_step,
    undo_add_step,
    undo_instance_step,
    undo_step,
)
from harness.tasks.tasklist import TaskList
from harness.tasks.writer import Outcome, Writer

MAX_TASKS_PER_CALL = 200


class ReadOnly(CoachError):
    """The owner has forbidden changes to tasks."""


class TaskService(TaskReader):
    def __init__(self, lists: TaskLists, *, is_read_only: bool) -> None:
        super().__init__(lists)
        self.is_read_only = is_read_only
        self.writer = Writer(lists)

    async def add(self, actor: Actor, drafts: Sequence[TaskFields]) -> list[Outcome]:
        """The outcome for a series names its first instance."""
        self._check(len(drafts))
        context = await self._edit_context(actor)
        ids = [
            seeded_uuid(actor.person.secret, actor.key, position, draft.model_dump_json())
            for position, draft in enumerate(drafts)
        ]
        steps = []
        for position, draft in enumerate(drafts):
            earlier = {f"#{number}": uuid for number, uuid in enumerate(ids[:position], 1)}
            depends = await self._full_uuids(actor, draft.depends, earlier)
            home = {"project": actor.scope.projects[0]} if actor.scope.is_scoped else {}
            filled = {"depends": depends} | ({} if draft.project else home)
            steps.append(add_step(ids[position], draft.model_copy(update=filled), context))
            if draft.recur:
                # What waits for a series waits for its first instance.
                series = context.tasks.wrap(steps[-1].make(None))
                made = upkeep(series, [], None, actor.now)
                ids[position] = made[0]["uuid"] if made else series.uuid
        outcomes = await self.writer.write(actor, steps)
        if not any(draft.recur for draft in drafts):
            return outcomes
        tasks = await self.list_of(actor)
        return [_as_first_instance(outcome, tasks) for outcome in outcomes]

    async def add_steps(
        self, actor: Actor, whole: str, drafts: Sequence[TaskFields]
    ) -> list[Outcome]:
        """Breaks a task down: the steps join its project, and it waits for them."""
        task = (await self.require(actor, [whole]))[whole]
        inherited = {"project": task.project}
        added = await self.add(
            actor, [d if d.project else d.model_copy(update=inherited) for d in drafts]
        )
        steps = [outcome.uuid for outcome in added if outcome.task]
        return added + await self.update(actor, [TaskChange(uuid=task.uuid, depends=list(steps))])

    async def update(self, actor: Actor, changes: Sequence[TaskChange]) -> list[Outcome]:
        return await self._edit(actor, await self.field_edits(actor, changes))

    async def set_status(
        self, actor: Actor, names: Sequence[str], action: StatusAction, *, series: bool = False
    ) -> list[Outcome]:
        edits = await self.status_edits(actor, names, action, series)
        return await self._edit(actor, list(dict.fromkeys(edits)))

    async def field_edits(self, actor: Actor, changes: Sequence[TaskChange]) -> list[Edit]:
        self._check(len(changes))
        found = await self.require(actor, [change.uuid for change in changes])
        edits = []
        for change in changes:
            resolved = {
                name: await self._full_uuids(actor, getattr(change, name), {})
                for name in change.model_fields_set & {"depends", "remove_depends"}
            }
            edits.append(Edit(found[change.uuid].uuid, change=change.model_copy(update=resolved)))
        return edits

    async def status_edits(
        self, actor: Actor, names: Sequence[str], action: StatusAction, series: bool
    ) -> list[Edit]:
        """One for each name. With `series`, deleting an instance ends its whole series."""
        self._check(len(names))
        found = await self.require(actor, names)
        whole = series and action == "delete"
        return [Edit((whole and found[name].parent) or found[name].uuid, action) for name in names]

    async def preview(self, actor: Actor, edits: Sequence[Edit]) -> list[Preview]:
        """Raises for an edit that cannot be made. Nothing is written."""
        context = await self._edit_context(actor, with_settings=any(edit.change for edit in edits))
        found = await self.require(actor, [edit.uuid for edit in edits])
        return [preview(edit, found[edit.uuid], context, actor) for edit in edits]

    async def press(self, actor: Actor, uuid: TaskId, action: StatusAction) -> Outcome:
        """A button names the whole UUID of one task, so nothing need be looked up first."""
        self._check(1)
        return (await self.writer.write(actor, [status_step(uuid, action, actor.now)]))[0]

    async def undo(self, actor: Actor, entries: Sequence[Entry]) -> list[Outcome]:
        """Reverses journal entries, newest first. Later edits stand, and are named."""
        self._check(1)
        kept: set[str] = set()
        steps = []
        for entry in reversed(entries):
            uuid, after = TaskId(entry.subject), entry.after or {}
            if entry.before:
                steps.append(undo_step(uuid, f"undo {entry.id}", entry.before, after, kept))
            else:
                steps.append(undo_add_step(uuid, after, actor.now, kept))
        actor = replace(actor, is_undoing=True)
        written = await self._write_in_order(actor, steps)
        # A series that is taken back takes its tasks with it; one that is kept, keeps them.
        tasks = await self.list_of(actor)
        ended = {e.subject: e.after or {} for e in entries if not e.before}
        orphans = [
            undo_instance_step(task.uuid, ended[task.parent], actor.now, kept)
            for task in tasks.open
            if task.parent in ended and task.parent not in tasks.tasks
        ]
        written += await self._write_in_order(actor, orphans)
        outcomes = [outcome for outcome in written if outcome.is_changed or outcome.is_failed]
        return outcomes + [Outcome(TaskId(""), line) for line in sorted(kept)]

    async def _write_in_order(self, actor: Actor, steps: list[Step]) -> list[Outcome]:
        return [each for batch in _batches(steps) for each in await self.writer.write(actor, batch)]

    async def _edit(self, actor: Actor, edits: list[Edit]) -> list[Outcome]:
        context = await self._edit_context(actor, with_settings=any(edit.change for edit in edits))
        steps = [step for edit in edits for step in steps_for(edit, context, actor)]
        refuse_twice_named([step.uuid for step in steps])
        return await self.writer.write(actor, steps)

    async def _edit_context(self, actor: Actor, *, with_settings: bool = True) -> EditContext:
        whole = (await self.lists.current(actor.person)).tasks
        settings = await self.settings(actor) if with_settings else {}
        return EditContext(whole, settings, actor.now, actor.person.preferences)

    async def _full_uuids(
        self, actor: Actor, names: list[str], known: dict[str, TaskId]
    ) -> list[TaskId]:
        others = [name for name in names if name not in known]
        found = await self.require(actor, others) if others else {}
        return [known.get(name) or found[name].uuid for name in names]

    def _check(self, number_of_tasks: int) -> None:
        if self.is_read_only:
            raise ReadOnly(
                "I am in read-only mode, so I cannot change tasks.",
                remedy="The owner can turn COACH_READ_ONLY off.",
            )
        if not 0 < number_of_tasks <= MAX_TASKS_PER_CALL:
            raise CoachError(f"I can change 1 to {MAX_TASKS_PER_CALL} tasks at a time.")


def refuse_twice_named(named: Sequence[TaskId]) -> None:
    if len(set(named)) < len(named):
        raise CoachError("The same task is named twice.", remedy="Give each task one change.")


def _as_first_instance(outcome: Outcome, tasks: TaskList) -> Outcome:
    instances = tasks.instances_of(outcome.uuid)
    first = min(instances, key=lambda task: task.record.get("due", ""), default=None)
    return replace(outcome, uuid=first.uuid, task=first) if first else outcome


def _batches(steps: list[Step]) -> list[list[Step]]:
    """In order, with no task twice in one batch: each step starts from what the last one left."""
    batches: list[dict[TaskId, Step]] = []
    for step in steps:
        if not batches or step.uuid in batches[-1]:
            batches.append({})
        batches[-1][step.uuid] = step
    return [list(batch.values()) for batch in batches]
