"""Bolt's listeners. Each stores what arrived, and only then is the envelope acknowledged."""

import asyncio
import logging
import re
from collections.abc import Awaitable, Callable
from typing import TypeVar

import structlog
from slack_bolt import BoltResponse
from slack_bolt.async_app import AsyncAck, AsyncApp
from slack_bolt.authorization import AuthorizeResult

from adapters.slack import payloads
from adapters.slack.api import Json, SlackApi
from harness.common.clock import Clock
from harness.messages.incoming import Incoming
from harness.messages.surface import SurfaceError

log = structlog.get_logger()

T = TypeVar("T")

ANY = re.compile("")
LOOKUP_SECONDS = 1.0
"""What a look-up may take of the 3 seconds in which Slack wants its acknowledgement."""
ANSWERED_IN_DM = "I'll answer in our direct messages, where only you can read it."
NOT_STORED = 503


def build_app(api: SlackApi, clock: Clock, take: Callable[[Incoming], Awaitable[bool]]) -> AsyncApp:
    async def authorize() -> AuthorizeResult:
        # Bolt's default calls Slack first, and drops the event if that call fails.
        return AuthorizeResult(enterprise_id=None, team_id=None)

    # Bolt's warnings are advice on settings that we do not use, and some quote a payload.
    quiet = logging.Logger(__name__, logging.ERROR)
    app = AsyncApp(
        name="coach",
        logger=quiet,
        client=api.client,
        authorize=authorize,
        process_before_response=True,
        ignoring_self_events_enabled=False,
        attaching_conversation_kwargs_enabled=False,
    )

    async def answer(ack: AsyncAck, arrival: Incoming | None) -> BoltResponse:
        if arrival and not await take(arrival):
            return BoltResponse(status=NOT_STORED)
        return await ack()

    @app.event("message")
    async def message(ack: AsyncAck, event: Json) -> BoltResponse:
        if said := payloads.message_event(event):
            api.direct_channels[said.account.user] = event["channel"]
        return await answer(ack, said)

    @app.event("app_mention")
    async def mention(ack: AsyncAck, event: Json) -> BoltResponse:
        return await answer(ack, payloads.mention(event))

    @app.event("app_home_opened")
    async def home(ack: AsyncAck, body: Json, event: Json) -> BoltResponse:
        if "channel" in event:
            api.direct_channels[event["user"]] = event["channel"]
        return await answer(ack, payloads.home_opened(body, clock()))

    @app.action(ANY)
    async def tap(ack: AsyncAck, body: Json) -> BoltResponse:
        return await answer(ack, payloads.tap(body, clock()))

    @app.view(ANY)
    async def form(ack: AsyncAck, body: Json) -> BoltResponse:
        return await answer(ack, payloads.submission(body, clock()))

    @app.command(ANY)
    async def command(ack: AsyncAck, body: Json) -> BoltResponse:
        if not await take(payloads.command(body, clock())):
            return BoltResponse(status=NOT_STORED)
        # A DM may also be one with a colleague.
        here = body["channel_id"]
        ours = await _with_timeout(api.direct_channel(body["user_id"])) if here[0] == "D" else None
        return await ack("" if here == ours else ANSWERED_IN_DM)

    @app.message_shortcut(ANY)
    async def shortcut(ack: AsyncAck, body: Json) -> BoltResponse:
        return await answer(ack, payloads.shortcut(body, await _permalink(api, body), clock()))

    @app.error
    async def unreadable(error: Exception) -> None:
        log.error("slack payload not understood", exc_info=error)

    return app


async def _permalink(api: SlackApi, body: Json) -> str:
    channel, ts = body["channel"]["id"], body["message"]["ts"]
    if found := await _with_timeout(
        api.call(api.client.chat_getPermalink(channel=channel, message_ts=ts))
    ):
        return str(found["permalink"])
    # Slack gives no link into a private channel that the bot is not in.
    domain = (body.get("team") or {}).get("domain", "app")
    return f"https://{domain}.slack.com/archives/{channel}/p{ts.replace('.', '')}"


async def _with_timeout(lookup: Awaitable[T]) -> T | None:
    try:
        return await asyncio.wait_for(lookup, LOOKUP_SECONDS)
    except (SurfaceError, TimeoutError) as error:
        log.info("slack look-up skipped", reason=str(error) or "too slow")
        return None
