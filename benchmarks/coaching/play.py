"""One scenario through the whole coach, in a home of its own, over the loopback Telegram."""

from collections.abc import Mapping
from dataclasses import dataclass

from sqlalchemy import Connection, select

from benchmarks.coaching.checks import IN_EVERY_ANSWER, Outcome, State
from benchmarks.coaching.scenarios import TASKS, Scenario
from harness.agent import spend
from harness.agent.spend import Total
from harness.features.memory import memories
from harness.features.plan import plans
from harness.features.reminders import reminders
from harness.messages.events import LiveEvent, ToolUse, TurnEvent
from harness.people.person import Actor
from harness.store.tables import exchanges
from tests.lived_in import move_in
from tests.world import Someone, World

COMPUTED = ("id", "urgency")
"""Taskwarrior changes these without any write to the task."""


@dataclass(frozen=True)
class Result:
    missed: list[str]
    """The checks that failed, or what the coach said when the model gave no answer."""
    text: str
    cost: Total


async def play(scenario: Scenario, world: World, settings: Mapping[str, object]) -> Result:
    # Named here so that the shell's own DATABASE_URL and limits play no part.
    database = f"sqlite:///{world.home / 'coach.db'}"
    await world.start(
        **settings, database_url=database, coach_read_only=False, coach_daily_budget="off"
    )
    me = await world.telegram.arrives()
    coach, actor = world.app.coach, await _actor(me)
    await move_in(me)
    await me.has(*TASKS, *scenario.more_tasks)
    for fact in scenario.memories:
        await coach.outbox.database.write(
            lambda db, fact=fact: memories.save(db, actor, "profile", fact)
        )
    fault = await _say(me, scenario.earlier) if scenario.earlier else None
    before = await _state(me)
    events: list[LiveEvent] = []
    with coach.events.watch(actor.person_id, events.append):
        fault = fault or await _say(me, scenario.says)
    cost = await coach.outbox.database.read(
        lambda db: spend.total_since(db, actor, actor.now.date())
    )
    if fault:
        return Result([fault], "", cost)
    steps = [each.event for each in events if isinstance(each, TurnEvent)]
    tools = [step.name for step in steps if isinstance(step, ToolUse)]
    outcome = Outcome(before, await _state(me), await _model_text(me, scenario), tools)
    checks = (*scenario.checks, *IN_EVERY_ANSWER)
    return Result([check.wants for check in checks if not check.holds(outcome)], outcome.text, cost)


async def _say(me: Someone, words: str) -> str | None:
    """Returns the coach's apology if the turn failed. It waits as long as the turn may take."""
    await me.acked(await me.sends(words))
    await me.world.app.idle()
    return next((message.text for message in me.chat if "Retry" in message.labels), None)


async def _model_text(me: Someone, scenario: Scenario) -> str:
    asked = select(exchanges.c.answered).where(exchanges.c.said == scenario.says)
    stored = await me.world.app.home.database.read(lambda db: db.scalar(asked))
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
        plan = plans.load(db, actor.person_id, actor.now.date())
        kept = memories.visible(db, actor), reminders.visible(db, actor)
        return State(tasks, *kept, list(plan.uuids) if plan else [], actor.person.preferences)

    return await me.world.app.home.database.read(read)
