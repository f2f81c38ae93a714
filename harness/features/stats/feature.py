"""Figures: what was finished, and the time worked."""

from functools import partial

from harness.dates.order import order_of
from harness.dispatch.feature import Command, Feature, View
from harness.dispatch.request import Request
from harness.features.stats.history import Histories
from harness.features.stats.tool import stats_tool
from harness.features.stats.view import STATS, stats_reply
from harness.features.stats.words import read_request
from harness.messages.reply import Reply


def stats_feature(histories: Histories) -> Feature:
    async def command(request: Request, words: str) -> Reply:
        actor = request.actor
        return await stats_reply(histories, actor, *read_request(words, actor.now, order_of(actor)))

    return Feature(
        commands=[Command("stats", command, "What you finished, and the time", tells_model=True)],
        views=[View(STATS.name, partial(stats_reply, histories))],
        tools=[stats_tool(histories)],
    )
