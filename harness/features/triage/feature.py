"""Clearing a backlog, a few tasks at a time."""

from dataclasses import replace
from functools import partial

from harness.common.words import count
from harness.dates.stored import SOMEDAY
from harness.dispatch.feature import Command, Feature, Undoer, View, on
from harness.dispatch.request import CardEdit, Request, Result, Toast
from harness.features.triage import kept
from harness.features.triage.view import DECIDE, STEP, TRIAGE, Decision, draw_triage
from harness.features.week.weeks import Weeks
from harness.messages.reply import Receipt, Reply
from harness.tasks.fields import TaskChange
from harness.tasks.service import TaskService
from harness.tasks.task import Task

OPEN_ENDS = "open_ends"
"""The view's name in weekly reviews that are already in people's chats."""


def triage_feature(tasks: TaskService, weeks: Weeks) -> Feature:
    draw = partial(draw_triage, tasks, weeks)

    async def triage(request: Request, _: str) -> Reply:
        await weeks.wait(request.actor)
        return await draw(request.actor)

    return Feature(
        commands=[Command("triage", triage, "Clear overdue and stale tasks", tells_model=True)],
        actions=[on(DECIDE, decide)],
        views=[View(TRIAGE.name, draw), View(OPEN_ENDS, lambda actor, *_: draw(actor))],
        undo=[Undoer(kept.KIND, kept.undo_keep, TRIAGE.name)],
    )


async def decide(
    request: Request, decision: Decision, seen: str, name: str, group: str, singles: str
) -> Result:
    """Acts only on tasks that are still as the tapped button showed them."""
    actor, service = request.actor, request.tasks
    shown = [each.split("/") for each in seen.split()]
    # After a crash, this tap's own work is no change made by someone else.
    begun = {entry.subject for entry in await service.writer.recover(actor)}
    shown = [each for each in shown if each[0] not in begun and (each[2] or decision != "day")]
    found = await service.look_up(actor, [uuid for uuid, _, _ in shown])
    days = {
        task: day
        for uuid, version, day in shown
        if (task := found.get(uuid)) and task.version == version
        if decision != "day" or day >= str(actor.now.date())
    }
    same = await request.read(lambda db, who: kept.not_kept(db, who, days))
    if not (same or begun):
        return Toast("That step was out of date, so I changed nothing.")
    if decision == "keep":
        await request.write(lambda db, who: kept.keep(db, who, same))
    elif same and decision in ("done", "drop"):
        uuids = [task.uuid for task in same]
        await service.set_status(actor, uuids, "done" if decision == "done" else "delete")
    elif same:
        changes = [_on_day(t, days[t]) if decision == "day" else _someday(t) for t in same]
        await service.update(actor, changes)

    def answered(card: Reply) -> Reply:
        """Only the newest receipt stays, so that the message does not grow."""
        parts = tuple(part for part in card.parts if not isinstance(part, Receipt))
        return replace(card, parts=parts, view=STEP(name, group, singles))

    changed = len(shown) - len(same)
    note = f"Left {count(changed, 'task')} alone: changed since it was shown."
    return CardEdit(answered, (note,) if changed else ())


def _on_day(task: Task, day: str) -> TaskChange:
    """A task that had no deadline gets none."""
    change = TaskChange(uuid=task.uuid, scheduled=day)
    return change.model_copy(update={"due": day}) if task.due else change


def _someday(task: Task) -> TaskChange:
    return TaskChange(uuid=task.uuid, wait=SOMEDAY.isoformat(), due="", scheduled="")
