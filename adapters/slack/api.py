"""The way to Slack's Web API, and its refusals in our own terms."""

from collections.abc import Awaitable, Callable
from functools import cached_property
from typing import Any
from urllib.request import getproxies

import aiohttp
from slack_sdk.errors import SlackApiError, SlackRequestError
from slack_sdk.web.async_client import AsyncWebClient
from slack_sdk.web.async_slack_response import AsyncSlackResponse

from harness.messages.surface import Blocked, MessageGone, SurfaceError, TryLater, Undeliverable

Json = dict[str, Any]
Report = Callable[[str, str | None], None]
"""Sets or clears the fault of one named part."""

DEAD_TOKEN = {
    "invalid_auth",
    "not_authed",
    "account_inactive",
    "token_revoked",
    "token_expired",
    "not_allowed_token_type",
}
PASSING = {
    "internal_error",
    "fatal_error",
    "service_unavailable",
    "request_timeout",
    "update_failed",
    "team_added_to_org",
    "org_login_required",
}
TOO_FAST = {"ratelimited", "rate_limited", "message_limit_exceeded"}
GONE = {
    "message_not_found",
    "cant_update_message",
    "cant_delete_message",
    "edit_window_closed",
    "block_mismatch",
    "not_found",
}
NO_TRIGGER = {
    "expired_trigger_id",
    "exchanged_trigger_id",
    "invalid_trigger_id",
    "push_limit_reached",
}
LEFT = {"channel_not_found", "user_not_found", "user_disabled", "is_archived", "cannot_dm_bot"}
BAD_BLOCKS = {"invalid_blocks", "invalid_blocks_format", "msg_blocks_too_long", "invalid_arguments"}

BOT_TOKEN_REFUSED = (
    "Slack refused the bot token. Copy the xoxb- token from the app's OAuth & Permissions page "
    "into SLACK_BOT_TOKEN and start the coach again."
)
APP_TOKEN_REFUSED = (
    "Slack refused the app token. On the app's Basic Information page, make an xapp- token with "
    "the scope connections:write, put it in SLACK_APP_TOKEN and start the coach again."
)


class SlackTokenRefused(TryLater):
    pass


class SetupFault(TryLater):
    """The app's settings are wrong. Messages wait until they are mended."""


class BlocksRefused(Undeliverable):
    pass


class TriggerExpired(Undeliverable):
    """The tap can no longer open a modal."""


def missing_scopes(scopes: str) -> SetupFault:
    return SetupFault(
        f"The Slack app lacks a scope that it needs: {scopes}. "
        "Add it under OAuth & Permissions, then reinstall the app."
    )


def unreachable(reason: str) -> TryLater:
    return TryLater(f"Slack cannot be reached ({reason}). Check the network and SLACK_API_URL.")


class SlackApi:
    def __init__(self, bot_token: str, app_token: str, url: str, report: Report) -> None:
        self.url = url
        self._bot_token = bot_token.strip()
        self._app_token = app_token.strip()
        self._report = report
        self.direct_channels: dict[str, str] = {}
        """By user id."""
        self.response_urls: dict[str, str] = {}
        """By arrival. Each lets anyone post in that channel, so none is stored."""

    @cached_property
    def session(self) -> aiohttp.ClientSession:
        # Trusting the environment costs a thread on each call, so it is kept for proxies.
        timeout = aiohttp.ClientTimeout(total=30, sock_connect=10)
        return aiohttp.ClientSession(timeout=timeout, trust_env=bool(getproxies()))

    @cached_property
    def client(self) -> AsyncWebClient:
        # The library's retry would post a message twice, and its proxy ignores NO_PROXY.
        client = AsyncWebClient(self._bot_token, self.url, session=self.session, retry_handlers=[])
        client.proxy = None
        return client

    async def call(self, request: Awaitable[AsyncSlackResponse]) -> AsyncSlackResponse:
        """Awaits a call of `client`, raising a `SurfaceError` in place of the library's."""
        try:
            answer = await _answer(request)
        except SlackTokenRefused as error:
            self._report("token", str(error))
            raise
        self._report("token", None)
        return answer

    async def socket_url(self) -> str:
        try:
            answer = await _answer(self.client.apps_connections_open(app_token=self._app_token))
        except (SlackTokenRefused, SetupFault):
            raise SlackTokenRefused(APP_TOKEN_REFUSED) from None
        return str(answer["url"])

    async def whisper(self, response_url: str, message: Json) -> None:
        """An ephemeral message, even in a channel that the bot is not in."""
        body = message | {"response_type": "ephemeral", "replace_original": False}
        try:
            async with self.session.post(response_url, json=body) as answer:
                if not answer.ok:
                    raise Undeliverable(f"Slack: HTTP {answer.status}")
        except (aiohttp.ClientError, TimeoutError) as error:
            raise unreachable(type(error).__name__) from None

    async def direct_channel(self, user: str) -> str:
        if user not in self.direct_channels:
            opened = await self.call(self.client.conversations_open(users=user))
            self.direct_channels[user] = opened["channel"]["id"]
        return self.direct_channels[user]


async def _answer(request: Awaitable[AsyncSlackResponse]) -> AsyncSlackResponse:
    try:
        return await request
    except SlackApiError as error:
        raise _translated(error.response) from None
    except (aiohttp.ClientError, TimeoutError, SlackRequestError) as error:
        raise unreachable(type(error).__name__) from None
    except AttributeError:
        # The library takes a text/plain answer with status 200 for a dictionary.
        raise unreachable("an answer that is not JSON") from None


def _translated(answer: object) -> SurfaceError:
    if not isinstance(answer, AsyncSlackResponse):
        return unreachable("an answer that is not JSON")
    data = answer.data if isinstance(answer.data, dict) else {}
    code = data.get("error")
    if answer.status_code == 429 or code in TOO_FAST:
        seconds = answer.headers.get("Retry-After", "")
        return TryLater("Slack asked for a pause.", int(seconds) if seconds.isdigit() else None)
    if answer.status_code >= 500 or not code or code in PASSING:
        return unreachable(code or f"HTTP {answer.status_code}")
    if code in DEAD_TOKEN:
        return SlackTokenRefused(BOT_TOKEN_REFUSED)
    if code == "missing_scope":
        return missing_scopes(data.get("needed", "see the manifest"))
    if code in ("messages_tab_disabled", "not_enabled"):
        return SetupFault(
            "The Slack app's Home or Messages tab is off. Turn both on under App Home."
        )
    if code in NO_TRIGGER:
        return TriggerExpired(f"Slack: {code}")
    for codes, kind in ((GONE, MessageGone), (LEFT, Blocked), (BAD_BLOCKS, BlocksRefused)):
        if code in codes:
            return kind(f"Slack: {code}")
    return Undeliverable(f"Slack: {code}")
