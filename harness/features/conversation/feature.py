"""The conversation itself: help, starting afresh, stopping and trying again."""

from functools import partial

from harness.agent.agent import Agent
from harness.agent.forgetting import start_afresh
from harness.agent.turn import RETRY
from harness.dispatch.feature import Command, Feature, Registry, View, on
from harness.dispatch.request import Request, Result, Toast
from harness.features.conversation.help import HELP, help_page
from harness.features.conversation.usage import USAGE, usage
from harness.inbox import inbox
from harness.inbox.lanes import Lanes
from harness.messages.reply import Reply, reply, text
from harness.outbox.outbox import Outbox
from harness.people.person import Actor


def conversation_feature(
    features: Registry, outbox: Outbox, lanes: Lanes, agent: Agent | None
) -> Feature:
    spent = partial(usage, outbox.database, agent.daily_budget if agent else None)

    async def show_usage(request: Request, _: str) -> Reply:
        return await spent(request.actor)

    async def help_on(_: Actor, topic: str) -> Reply:
        return help_page(features.commands, topic, has_model=agent is not None)

    async def show_help(request: Request, words: str) -> Reply:
        return await help_on(request.actor, words.capitalize())

    return Feature(
        commands=[
            Command("new", _new, "Start a new conversation"),
            Command("cancel", partial(_cancel, lanes), "Stop the answer in progress"),
            Command("usage", show_usage, "What the model has cost"),
            Command("help", show_help, "What I can do"),
        ],
        actions=[on(RETRY, partial(_retry, outbox, lanes))],
        views=[View(USAGE.name, spent), View(HELP.name, help_on)],
    )


async def _new(request: Request, _: str) -> Reply:
    surface = request.arrival.account.surface
    await request.write(lambda db, who: start_afresh(db, who.person_id, surface))
    return reply("This is a new conversation. Your tasks and my memories are as they were.")


async def _cancel(lanes: Lanes, request: Request, _: str) -> Reply:
    was_running = lanes.cancel_turn(request.actor.person_id, request.actor.surface)
    return reply() if was_running else reply("I am not working on anything here.")


async def _retry(outbox: Outbox, lanes: Lanes, request: Request, turn: str) -> Result:
    person = request.actor.person_id
    assert request.card is not None
    is_offered = request.still_offers(RETRY)
    await lanes.wait_until_finished(person, turn)
    if not (is_offered and await request.write(lambda db, _: inbox.reopen(db, person, turn))):
        return Toast("That cannot be tried again. Send the message once more if you need to.")
    waiting = reply(text("Trying again…", style="aside"))
    await outbox.revise({request.card.id: lambda _: waiting}, urgent=True)
    lanes.wake(person, "turn")
    return None
