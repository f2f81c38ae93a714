"""One scenario through the whole coach, in a home of its own, over the loopback Telegram."""

from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta

from sqlalchemy import Connection, select

from benchmarks.coaching.checks import IN_EVERY_ANSWER, Outcome, State
from benchmarks.coaching.scenario import TASKS, Scenario, Setup
from harness.agent import spend
from harness.agent.spend import Total
from harness.features.goals import goals
from harness.features.memory import memories
from harness.features.plan import plans
from harness.features.reminders import reminders
from harness.features.week import accepted
from harness.features.work_log import work_log
from harness.messages.events import LiveEvent, ToolUse, TurnEvent
from harness.people.person import Actor
from harness.store.tables import exchanges
from tests.lived_in import BusyCalendar, move_in
from tests.world import BERLIN, Someone, World

COMPUTED = ("id", "urgency")
"""Taskwarrior changes these without any write to the task."""


@dataclass(frozen=True)
class Result:
    missed: list[str]
    """The checks that failed, or what the coach said when the model gave no answer."""
    text: str
    cost: Total


async def play(scenario: Scenario, world: World, settings: Mapping[str, object]) -> Result:
    async with lived_in(world, settings) as (me, feed):
        fault = await prepare(scenario, me, feed)
        return await judge(scenario, me, fault)


@asynccontextmanager
async def lived_in(
    world: World, settings: Mapping[str, object]
) -> AsyncIterator[tuple[Someone, str]]:
    """The person, and the address of a calendar that they have not yet added."""
    # Named here so that the shell's own DATABASE_URL and limits play no part.
    database = f"sqlite:///{world.home / 'coach.db'}"
    await world.start(
        **settings,
        database_url=database,
        coach_read_only=False,
        coach_daily_budget="off",
        coach_private_feeds=True,
    )
    me = await world.telegram.arrives()
    await move_in(me)
    await me.has(*TASKS)
    async with BusyCalendar(world.now.astimezone(BERLIN)) as calendar:
        yield me, calendar.feed


async def prepare(setup: Setup, me: Someone, feed: str) -> str | None:
    """Returns the coach's apology if the earlier message failed."""
    actor = await _actor(me)

    def write(db: Connection) -> None:
        for fact in setup.memories:
            memories.save(db, actor, "profile", fact)
        for ago, uuid in enumerate(setup.postponed):
            then = actor.now - timedelta(ago)
            work_log.record_postponement(db, actor.person_id, uuid, str(then.date()), then)

    if setup.more_tasks:
        await me.has(*setup.more_tasks)
    await me.world.app.home.database.write(write)
    if setup.has_calendar and feed not in str(actor.person.preferences.extra):
        # A plan waits for the calendar to be read.
        for command in (f"/set calendar {feed}", "/today", "/new"):
            await me.says(command)
    if setup.at:
        me.world.now = datetime.fromisoformat(setup.at).replace(tzinfo=BERLIN).astimezone(UTC)
    fault = await _say(me, setup.earlier) if setup.earlier else None
    for command in setup.commands:
        await me.says(command)
    return fault


async def judge(scenario: Scenario, me: Someone, fault: str | None = None) -> Result:
    coach, actor = me.world.app.coach, await _actor(me)
    before = await _state(me)
    events: list[LiveEvent] = []
    with coach.events.watch(actor.person_id, events.append):
        fault = fault or await _say(me, scenario.says)
    cost = await coach.outbox.database.read(
        lambda db: spend.total_since(db, actor, actor.now.date())
    )
    if fault:
        return Result([fault], "", cost)
    # Before Confirm, since forgetting a memory erases the exchange that asked for it.
    text = await _model_text(me, scenario)
    if "Confirm" in me.chat[-1].labels:
        await me.presses("Confirm", me.chat[-1])
    steps = [each.event for each in events if isinstance(each, TurnEvent)]
    tools = [step.name for step in steps if isinstance(step, ToolUse)]
    outcome = Outcome(before, await _state(me), text, tools)
    checks = (*scenario.checks, *IN_EVERY_ANSWER)
    return Result([check.wants for check in checks if not check.holds(outcome)], outcome.text, cost)


async def _say(me: Someone, words: str) -> str | None:
    """Returns the coach's apology if the turn failed. It waits as long as the turn may take."""
    await me.acked(await me.sends(words))
    await me.world.app.idle()
    return next((message.text for message in me.chat if "Retry" in message.labels), None)


async def _model_text(me: Someone, scenario: Scenario) -> str:
    asked = select(exchanges.c.answered).where(exchanges.c.said == scenario.says)
    stored = await me.world.app.home.database.read(
        lambda db: db.scalar(asked.order_by(exchanges.c.id.desc()))
    )
    return (stored or "").replace("(no answer)", "")


async def _actor(me: Someone) -> Actor:
    return Actor(await me.person(), "telegram", "scenario", me.world.app.home.clock)


async def _state(me: Someone) -> State:
    actor = await _actor(me)
    tasks = {
        task["uuid"]: {name: value for name, value in task.items() if name not in COMPUTED}
        for task in await me.tasks()
    }

    def read(db: Connection) -> State:
        person, today = actor.person_id, actor.now.date()
        coming = plans.between(db, person, today, today + timedelta(1))
        kept = memories.visible(db, actor), reminders.visible(db, actor)
        return State(
            tasks,
            *kept,
            {plan.day: list(plan.uuids) for plan in coming},
            actor.person.preferences,
            accepted.load(db, person, actor.now),
            work_log.stretches(db, person),
            goals.every(db, actor),
        )

    return await me.world.app.home.database.read(read)
