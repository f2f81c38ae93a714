"""The day's plan: `/today`, the morning push, and the model's part in both."""

import asyncio
from datetime import date, time, timedelta
from functools import partial

from pydantic import Field
from sqlalchemy import Connection, delete

from harness.agent.context.markup import element
from harness.common.errors import CoachError
from harness.common.ids import TaskId
from harness.dates.setting_values import or_off, show_time
from harness.dates.times import parse_time_of_day
from harness.dispatch.feature import (
    Command,
    ContextPart,
    DailyPush,
    Feature,
    Registry,
    Setting,
    Undoer,
    View,
    on,
)
from harness.dispatch.redraw import Redrawer
from harness.dispatch.request import Request, Result, Toast
from harness.dispatch.tools import Arguments, Tool, Toolbox
from harness.features.plan import plans, ranking
from harness.features.plan.forgetting import erase_from_plans
from harness.features.plan.planner import Planner
from harness.features.plan.tables import plans as table
from harness.features.plan.view import ACCEPT, DROP, PLAN_BUTTONS, PLAN_VIEW, SWAP
from harness.inbox.lanes import Lanes
from harness.messages.reply import Reply
from harness.people.person import Actor, Person
from harness.people.preferences import Preferences, core_preference
from harness.scheduler.pushes import slots
from harness.tasks.fields import StringList
from harness.tasks.tasklist import TaskList

OTHER_DAY = "That plan is for another day. /today shows today's."
PLANS_KEPT = timedelta(days=90)
POSTED_WITHIN_SECONDS = 3
MORNING = Setting(
    "morning",
    core_preference("morning"),
    "Morning plan",
    "08:30",
    or_off(lambda text, _: parse_time_of_day(text)),
    show_time,
    takes_on=True,
)


class SavePlan(Arguments):
    uuids: StringList
    reasons: StringList = Field([], description="a few words for each")


def plan_feature(features: Registry, planner: Planner) -> Feature:
    async def today(request: Request, _: str) -> Reply:
        return await _view(planner, request.actor)

    async def save(box: Toolbox, asked: SavePlan) -> str:
        is_asked_for = box.sent_at is not None
        return await planner.save(box.actor, asked.uuids, asked.reasons, is_asked_for=is_asked_for)

    description = "Record today's plan, in order."
    return Feature(
        commands=[Command("today", today, "Today's plan", tells_model=True)],
        actions=[
            on(SWAP, partial(_take_out, planner, swap=True)),
            on(DROP, partial(_take_out, planner, swap=False)),
            on(ACCEPT, partial(_accept, features)),
        ],
        views=[View(PLAN_VIEW.name, partial(_view, planner), on_tap=_touch)],
        button_sets=[PLAN_BUTTONS],
        tools=[
            Tool(
                "save_plan", description, SavePlan, save, "Saving the plan", "plan", in_pushes=True
            )
        ],
        undo=[Undoer("plan", plans.undo, PLAN_VIEW.name)],
        settings=[MORNING],
        context=[partial(_context, planner)],
        pushes=[DailyPush("morning", _morning_time, planner.push, latest=time(12))],
        on_tasks_changed=[plans.clear_stuck_task],
        erase=[erase_from_plans],
        expired=[lambda now: delete(table).where(table.c.day < (now - PLANS_KEPT).date())],
    )


async def redraw_plans(redrawer: Redrawer, lanes: Lanes, person: Person) -> None:
    """Called when a calendar's new snapshot changes today's agenda."""
    # A command may have drawn a plan without the snapshot, and not yet have posted it.
    answering = lanes.workers_of(person.id)
    await redrawer.redraw_views(person, PLAN_VIEW.name)
    if answering:
        await asyncio.wait(answering, timeout=POSTED_WITHIN_SECONDS)
        await redrawer.redraw_views(await redrawer.person(person.id), PLAN_VIEW.name)


def _morning_time(preferences: Preferences, day: date) -> time | None:
    return preferences.morning if day.weekday() in preferences.days else None


def _touch(db: Connection, actor: Actor, day: str = "") -> None:
    if day:
        plans.touch(db, actor.person_id, date.fromisoformat(day))


async def _context(planner: Planner, actor: Actor, tasks: TaskList) -> ContextPart:
    plan, agenda = await planner.stored(actor), await planner.calendars.cached_agenda(actor)
    if not (plan or agenda):
        return ContextPart()
    to_do = [uuid for uuid in plan.uuids if uuid in tasks.tasks] if plan else []
    free = ranking.time_left(agenda, actor.person.preferences, actor.now)
    minutes = {}
    if free is not None and not (agenda and agenda.fault and not agenda.meetings):
        minutes["free-minutes-left-today"] = free // timedelta(minutes=1)
    return ContextPart([element("plan", " ".join(map(tasks.short, to_do)), **minutes)], to_do)


async def _view(planner: Planner, actor: Actor, day: str = "") -> Reply:
    plan = await (planner.current(actor, date.fromisoformat(day)) if day else planner.today(actor))
    if plan is None:
        raise CoachError("That plan is no longer kept.", remedy="/today shows today's.")
    return await planner.draw(actor, plan)


async def _take_out(planner: Planner, request: Request, uuid: TaskId, *, swap: bool) -> Result:
    view = request.card.reply.view if request.card else None
    if view and view.args[:1] != (str(request.actor.now.date()),):
        return Toast(OTHER_DAY)
    await planner.drop(request.actor, uuid, swap=swap)
    return None


async def _accept(features: Registry, request: Request, day: str) -> Result:
    now = request.actor.now
    if day != str(now.date()):
        return Toast(OTHER_DAY)
    await request.write(lambda db, who: plans.touch(db, who.person_id, now.date(), accept=True))
    to_come = [
        slot.push.name
        for slot in slots(features.pushes, request.actor.person, now)
        if slot.opens > now
    ]
    return Toast("Good. I'll check in this evening." if "evening" in to_come else "Good.")
