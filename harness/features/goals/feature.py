"""Goals: weekly targets that are counted from tasks and the work log."""

from dataclasses import replace
from functools import partial
from typing import Any

from sqlalchemy import Connection

from harness.dispatch import receipts
from harness.dispatch.feature import Command, ContextPart, Feature, Undoer, View, on
from harness.dispatch.request import CardEdit, Request, Result
from harness.features.goals import goals, view
from harness.features.goals.goals import SHARE
from harness.features.goals.setting import SET_GOAL, read_goal, set_goal, with_target
from harness.features.goals.tracker import Tracker
from harness.features.goals.view import GOALS, LOG, RETARGET
from harness.features.work_log.told import LogWork, log_work
from harness.messages.reply import Reply, reply
from harness.people.person import Actor
from harness.tasks.fields import TaskFields
from harness.tasks.tasklist import TaskList


def goals_feature(tracker: Tracker) -> Feature:
    async def command(request: Request, words: str) -> Reply:
        actor = request.actor
        if words.lower() in ("", "list", "show"):
            offered = await view.claim_offers(tracker, actor, await tracker.of(actor))
            return await view.goals_reply(tracker, actor, *offered)
        asked, tasks = read_goal(words), await request.tasks.list_of(actor)
        is_changed = await request.write(partial(set_goal, asked=asked, tasks=tasks))
        return reply() if is_changed else reply("That is already your goal.")

    async def context(actor: Actor, _: TaskList) -> ContextPart:
        standing = await tracker.of(actor)
        return ContextPart([view.for_model(standing)] if standing else [])

    help_, example = "Weekly goals and their progress", "run 3 times a week"
    return Feature(
        commands=[Command("goals", command, help_, example, tells_model=True)],
        actions=[on(LOG, _log), on(RETARGET, _retarget), on(SHARE, _share)],
        views=[View(GOALS.name, partial(view.goals_reply, tracker))],
        tools=[SET_GOAL],
        undo=[Undoer(goals.KIND, goals.undo, GOALS.name)],
        context=[context],
        on_wake=[tracker.on_wake],
        export=[_export],
    )


async def _log(request: Request, key: str, minutes: int) -> Result:
    goal = await request.read(partial(goals.find, key=key))
    match, actor = goal.criteria.matches[0], request.actor
    title, tags, day = match.title_for(goal.name), list(match.tags), str(request.said_at.date())
    if length := int(minutes):
        work = LogWork(minutes=length, day=day, description=title, project=match.project, tags=tags)
        await log_work(request.database, request.tasks, actor, work)
    else:
        task = TaskFields(description=title, project=match.project, tags=tags, done_at=day)
        await request.tasks.add(actor, [task])
    return None


async def _retarget(request: Request, key: str, target: int) -> Result:
    def write(db: Connection, actor: Actor) -> None:
        old = goals.find(db, actor, key)
        new = with_target(old, int(target), old.unit, actor) if int(target) else None
        if new != old:
            goals.change(db, actor, old, new)

    def without_offer(shown: Reply) -> Reply:
        ending = RETARGET(key, 0)
        parts = (p for p in shown.parts if all(each.action != ending for each in p.buttons))
        return replace(shown, parts=tuple(parts))

    await request.write(write)
    return CardEdit(without_offer)


async def _share(request: Request, key: str, shared: str) -> Result:
    def write(db: Connection, actor: Actor) -> None:
        old = goals.find(db, actor, key)
        if old.is_shared != bool(shared):
            goals.change(db, actor, old, replace(old, is_shared=bool(shared)))

    request.require_unscoped("Sharing")
    await request.write(write)
    return CardEdit(partial(receipts.without_offer, SHARE(key, shared)))


def _export(db: Connection, actor: Actor) -> dict[str, list[Any]]:
    return {
        "goals": [
            {"name": g.name, "filter": g.filter, "target": g.target, "unit": g.unit}
            | {"since": str(g.since)}
            for g in goals.visible(db, actor)
        ]
    }
