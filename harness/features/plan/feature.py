"""The day's plan: `/today`, `/tomorrow`, the morning push, and the model's part in them."""

import asyncio
from datetime import date, time, timedelta
from functools import partial

from pydantic import Field
from sqlalchemy import Connection, delete

from harness.agent.context.markup import as_result, element
from harness.common.clock import DAY
from harness.common.ids import TaskId
from harness.common.words import day_of
from harness.dates.setting_values import or_off, show_time
from harness.dates.stored import parse_iso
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
from harness.dispatch.pickers import TIME_OR_OFF
from harness.dispatch.redraw import Redrawer
from harness.dispatch.request import Request, Result, Toast
from harness.dispatch.tools import Arguments, Tool, Toolbox
from harness.features.plan import plans
from harness.features.plan.day import has_hours_left
from harness.features.plan.forgetting import erase_from_plans
from harness.features.plan.morning import HOME_MORNING, MORNING, Morning
from harness.features.plan.planner import Planner
from harness.features.plan.tables import plans as table
from harness.features.plan.view import ACCEPT, DROP, LATER_BUTTONS, PLAN_BUTTONS, PLAN_VIEW, SWAP
from harness.features.week.inputs import STEP
from harness.features.week.model import to_minute
from harness.features.week.tools import week_context
from harness.inbox.lanes import Lanes
from harness.messages.reply import Reply
from harness.people.person import Actor, Person
from harness.people.preferences import Preferences, core_preference
from harness.people.sides import SIDES, Side
from harness.scheduler.pushes import slots
from harness.tasks.fields import StringList
from harness.tasks.tasklist import TaskList

OTHER_DAY = "That plan is for another day. /today shows today's."
PLANS_KEPT = timedelta(days=90)
POSTED_WITHIN_SECONDS = 3
FIRST_FETCH_SECONDS = 0.4
"""Enough for a quick feed, whose plan then needs no redraw."""
SETTING = Setting(
    "morning",
    core_preference("morning"),
    "Morning plan",
    "08:30",
    or_off(lambda text, _: parse_time_of_day(text)),
    show_time,
    takes_on=True,
    picker=TIME_OR_OFF,
)


class SavePlan(Arguments):
    uuids: StringList
    reasons: StringList = Field([], description="a few words for each")
    day: str = Field("", description="or today")


def plan_feature(features: Registry, planner: Planner, morning: Morning) -> Feature:
    async def show(ahead: timedelta, request: Request, _: str) -> Reply:
        actor = request.actor
        await planner.weeks.wait(actor, FIRST_FETCH_SECONDS)
        return await planner.draw(actor, actor.now.date() + ahead, planner.side_on(actor))

    async def save(box: Toolbox, asked: SavePlan) -> str:
        actor, is_asked_for = box.actor, box.sent_at is not None
        day = day_of(parse_iso(asked.day, actor.person.zone) if asked.day else actor.now, actor.now)
        return as_result(
            await planner.save(actor, day, asked.uuids, asked.reasons, is_asked_for=is_asked_for)
        )

    description = "Record an agreed day, in order, with no blocked or waiting task."
    return Feature(
        commands=[
            Command("today", partial(show, timedelta()), "Today's plan", tells_model=True),
            Command("tomorrow", partial(show, DAY), "Tomorrow's plan", tells_model=True),
        ],
        actions=[
            on(SWAP, partial(_take_out, planner, swap=True)),
            on(DROP, partial(_take_out, planner, swap=False)),
            on(ACCEPT, partial(_accept, features, planner)),
        ],
        views=[View(PLAN_VIEW.name, partial(_view, planner), on_tap=_touch)],
        button_sets=[PLAN_BUTTONS, LATER_BUTTONS],
        tools=[
            Tool(
                "save_plan", description, SavePlan, save, "Saving the plan", "plan", in_pushes=True
            )
        ],
        undo=[Undoer("plan", plans.undo, PLAN_VIEW.name)],
        settings=[SETTING],
        context=[partial(_context, planner)],
        pushes=[
            DailyPush(
                MORNING,
                _morning_time,
                morning.push_work,
                latest=time(12),
                side="work",
                write_ahead=morning.write_ahead,
            ),
            DailyPush(
                HOME_MORNING,
                lambda preferences, _: preferences.morning,
                morning.push_home,
                latest=time(12),
                side="home",
            ),
        ],
        on_tasks_changed=[plans.clear_stuck_task, plans.follow_new_starts],
        erase=[erase_from_plans],
        expired=[lambda now: delete(table).where(table.c.day < (now - PLANS_KEPT).date())],
    )


async def redraw_plans(redrawer: Redrawer, lanes: Lanes, person: Person) -> None:
    """Called when a calendar's new snapshot changes a coming day's agenda."""
    # A command may have drawn a plan without the snapshot, and not yet have posted it.
    answering = lanes.workers_of(person.id)
    await redrawer.redraw_views(person, PLAN_VIEW.name)
    if answering:
        await asyncio.wait(answering, timeout=POSTED_WITHIN_SECONDS)
        await redrawer.redraw_views(await redrawer.person(person.id), PLAN_VIEW.name)


def _morning_time(preferences: Preferences, day: date) -> time | None:
    return preferences.morning if preferences.is_working_day(day) else None


def _which(actor: Actor, day: str = "", side: str = "") -> tuple[date, Side | None]:
    """From the arguments of a plan's view."""
    named = next((each for each in SIDES if each == side), None)
    return date.fromisoformat(day) if day else actor.now.date(), named


def _touch(db: Connection, actor: Actor, *args: str) -> None:
    plans.touch(db, actor.person_id, *_which(actor, *args))


async def _context(planner: Planner, actor: Actor, tasks: TaskList) -> ContextPart:
    """The plans and then the week, from one reading of the schedule."""
    today, weeks = actor.now.date(), planner.weeks
    stored = await weeks.database.read(
        partial(plans.between, person=actor.person_id, first=today, last=today + DAY)
    )
    to_do = {plan.day: [uuid for uuid in plan.uuids if uuid in tasks.tasks] for plan in stored}
    week = await weeks.outlook(actor)
    agenda, minutes, elements = week.days[0].agenda, {}, []
    if has_hours_left(actor, today, "work") and not (
        agenda and agenda.fault and not agenda.meetings
    ):
        # The week may have been worked out a while ago.
        spans, now = week.problem.free["work"][0].spans, to_minute(actor.now)
        free = sum(max(0, end - max(start, now)) for start, end in spans)
        minutes["minutes-left-outside-meetings"] = free - free % STEP
    if today in to_do or agenda:
        elements.append(
            element("plan", " ".join(map(tasks.short, to_do.get(today, []))), **minutes)
        )
    if tomorrows := to_do.get(today + DAY):
        elements.append(element("plan-for-tomorrow", " ".join(map(tasks.short, tomorrows))))
    planned, ahead = (u for uuids in to_do.values() for u in uuids), week_context(week, tasks)
    return ContextPart([*elements, *ahead.elements], [*planned, *ahead.tasks])


async def _view(planner: Planner, actor: Actor, *args: str) -> Reply:
    day, side = _which(actor, *args)
    is_split = planner.weeks.sides.is_split(actor.person)
    return await planner.draw(actor, day, planner.side_on(actor) or (side if is_split else None))


async def _take_out(planner: Planner, request: Request, uuid: TaskId, *, swap: bool) -> Result:
    view = request.card.reply.view if request.card else None
    day, side = _which(request.actor, *(view.args if view else ()))
    if day < request.actor.now.date():
        return Toast(OTHER_DAY)
    await planner.drop(request.actor, day, side, uuid, swap=swap)
    return None


async def _accept(features: Registry, planner: Planner, request: Request, *args: str) -> Result:
    actor, now = request.actor, request.actor.now
    day, side = _which(actor, *args)
    if day < now.date():
        return Toast(OTHER_DAY)
    await planner.accept(actor, day, side)
    to_come = [s.push.name for s in slots(features.pushes, actor.person, now) if s.opens > now]
    will_review = day == now.date() and side != "home" and "evening" in to_come
    return Toast("Good. I'll check in this evening." if will_review else "Good.")
