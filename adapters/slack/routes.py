"""Bolt's listeners. Each stores what arrived, and only then is the envelope acknowledged."""

import asyncio
import logging
import re
import time
from collections.abc import Awaitable, Callable
from functools import partial
from typing import TypeVar
from weakref import WeakValueDictionary

import structlog
from slack_bolt import BoltResponse
from slack_bolt.async_app import AsyncAck, AsyncApp
from slack_bolt.authorization import AuthorizeResult

from adapters.slack import payloads
from adapters.slack.api import Json, SlackApi
from adapters.slack.home import Home
from adapters.slack.ids import is_on_home
from adapters.slack.names import Names
from harness.common.background import Background
from harness.common.clock import Clock
from harness.common.recent import keep_recent
from harness.messages.incoming import ButtonPress, Incoming
from harness.messages.surface import SurfaceError

log = structlog.get_logger()

T = TypeVar("T")

ANY = re.compile("")
LOOKUP_SECONDS = 1.0
"""What a look-up may take of the 3 seconds in which Slack wants its acknowledgement."""
ANSWERED_IN_DM = "I'll answer in our direct messages, where only you can read it."
NOT_STORED = 503
MAX_RESPONSE_URLS = 500


def build_app(
    api: SlackApi,
    names: Names,
    home: Home,
    clock: Clock,
    take: Callable[[Incoming], Awaitable[bool]],
    background: Background,
) -> AsyncApp:
    queues: WeakValueDictionary[str, asyncio.Lock] = WeakValueDictionary()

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

    async def take_named(
        user: str, message: Json, read: Callable[[dict[str, str]], Incoming | None]
    ) -> bool:
        """A message that waits for a name is not overtaken by the next."""
        deadline = time.monotonic() + LOOKUP_SECONDS
        async with queues.setdefault(user, asyncio.Lock()):
            arrival = read(await names.of(payloads.ids_in(message), deadline - time.monotonic()))
            return arrival is None or await take(arrival)

    async def answer_tap(ack: AsyncAck, body: Json, tap: ButtonPress | None) -> BoltResponse:
        if tap and is_on_home(tap.thread) and home.note_tap(tap, body["view"]):
            background.start(home.refresh(tap.account.user))
        return await answer(ack, tap)

    @app.event("message")
    async def message(ack: AsyncAck, event: Json) -> BoltResponse:
        if said := payloads.message_event(event):
            user, read = said.account.user, partial(payloads.message_event, event)
            api.direct_channels[user] = event["channel"]
            if not await take_named(user, event.get("message", event), read):
                return BoltResponse(status=NOT_STORED)
        return await ack()

    @app.event("app_mention")
    async def mention(ack: AsyncAck, body: Json) -> BoltResponse:
        return await answer(ack, payloads.mention(body))

    @app.event("app_home_opened")
    async def home_opened(ack: AsyncAck, body: Json, event: Json) -> BoltResponse:
        if "channel" in event:
            api.direct_channels[event["user"]] = event["channel"]
        opened = payloads.home_opened(body, clock())
        if opened and home.dismiss(event["user"]):
            background.start(home.refresh(event["user"]))
        return await answer(ack, opened)

    @app.action(ANY)
    async def tap(ack: AsyncAck, body: Json) -> BoltResponse:
        return await answer_tap(ack, body, payloads.tap(body, clock()))

    @app.view(ANY)
    async def form(ack: AsyncAck, body: Json) -> BoltResponse:
        return await answer_tap(ack, body, payloads.submission(body, clock()))

    @app.command(ANY)
    async def command(ack: AsyncAck, body: Json) -> BoltResponse:
        if not await take_named(body["user_id"], body, partial(payloads.command, body, clock())):
            return BoltResponse(status=NOT_STORED)
        # A DM may also be one with a colleague.
        here = body["channel_id"]
        ours = await _with_timeout(api.direct_channel(body["user_id"])) if here[0] == "D" else None
        return await ack("" if here == ours else ANSWERED_IN_DM)

    @app.message_shortcut(ANY)
    async def shortcut(ack: AsyncAck, body: Json) -> BoltResponse:
        request = payloads.shortcut(body, clock())
        if url := body.get("response_url"):
            keep_recent(api.response_urls, request.key, url, MAX_RESPONSE_URLS)
        return await answer(ack, request)

    @app.error
    async def unreadable(error: Exception) -> None:
        log.error("slack payload not understood", exc_info=error)

    return app


async def _with_timeout(lookup: Awaitable[T]) -> T | None:
    try:
        return await asyncio.wait_for(lookup, LOOKUP_SECONDS)
    except (SurfaceError, TimeoutError) as error:
        log.info("slack look-up skipped", reason=str(error) or "too slow")
        return None
