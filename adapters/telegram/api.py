"""The way to the Bot API, and its refusals in our own terms."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta
from functools import cached_property
from typing import Any
from urllib.request import getproxies

import aiohttp
from telegram import Bot
from telegram.error import (
    BadRequest,
    Conflict,
    Forbidden,
    InvalidToken,
    NetworkError,
    RetryAfter,
    TelegramError,
)
from telegram.request import BaseRequest, RequestData

from harness.common.words import one_line
from harness.messages.surface import Blocked, MessageGone, SurfaceError, TryLater, Undeliverable

CALL_SECONDS = 30
CONNECT_SECONDS = 10
GONE = (
    "message to edit not found",
    "message to delete not found",
    "message can't be edited",
    "message_id_invalid",
    "in the message to edit",
)
HARMLESS = ("message is not modified", "query is too old")


class TelegramTokenRefused(TryLater):
    pass


class TooOldToDelete(MessageGone):
    """A bot may delete its message for 48 hours."""


class StylesRefused(Undeliverable):
    pass


class Transport(BaseRequest):
    """Carries the library's calls over aiohttp.

    Its own httpx transport builds an SSL context for each pool and logs every URL, token included.
    """

    read_timeout = CALL_SECONDS

    @cached_property
    def _session(self) -> aiohttp.ClientSession:
        # Trusting the environment costs a thread on each call, so it is kept for proxies.
        return aiohttp.ClientSession(trust_env=bool(getproxies()))

    async def initialize(self) -> None:
        """The session opens with the first call."""

    async def shutdown(self) -> None:
        await self._session.close()

    async def do_request(
        self,
        url: str,
        method: str,
        request_data: RequestData | None = None,
        read_timeout: Any = None,
        write_timeout: Any = None,
        connect_timeout: Any = None,
        pool_timeout: Any = None,
    ) -> tuple[int, bytes]:
        form = None
        if request_data:
            form = aiohttp.FormData(request_data.json_parameters)
            for field, (name, content, kind) in request_data.multipart_data.items():
                form.add_field(field, content, filename=name, content_type=kind)
        seconds = read_timeout if isinstance(read_timeout, int | float) else CALL_SECONDS
        timeout = aiohttp.ClientTimeout(total=seconds, sock_connect=CONNECT_SECONDS)
        try:
            async with self._session.request(method, url, data=form, timeout=timeout) as answer:
                body = await answer.read()
        except (aiohttp.ClientError, TimeoutError) as error:
            raise NetworkError(f"No answer: {type(error).__name__}") from None
        if not answer.ok and answer.content_type != "application/json":
            # The library would log a proxy's error page, which may quote the URL.
            raise NetworkError(f"HTTP {answer.status}")
        return answer.status, body


class TelegramApi:
    def __init__(self, token: str, url: str) -> None:
        # Advice that does not apply: we read updates raw, and take either type of `retry_after`.
        warnings.filterwarnings("ignore", message="Please use 'Bot.getUpdates'|.*`retry_after`")
        token, url = token.strip(), url.rstrip("/")
        self._transport = Transport()
        self.bot_id, _, secret = token.partition(":")
        self._secret = secret or token
        self.bot = Bot(
            token,
            base_url=f"{url}/bot",
            base_file_url=f"{url}/file/bot",
            request=self._transport,
            get_updates_request=self._transport,
        )
        self._username = ""

    async def username(self, *, afresh: bool = False) -> str:
        if afresh or not self._username:
            with self.refusals():
                self._username = (await self.bot.get_me()).username or ""
        return self._username

    async def close(self) -> None:
        await self._transport.shutdown()

    @contextmanager
    def refusals(self) -> Iterator[None]:
        """Raises a `SurfaceError` in place of the library's, whose causes may hold the token."""
        try:
            yield
        except TelegramError as error:
            if not any(words in error.message.lower() for words in HARMLESS):
                raise self._translated(error) from None

    def _translated(self, error: TelegramError) -> SurfaceError:
        said = one_line(error.message.replace(self._secret, "…"), 200)
        words = said.lower()
        match error:
            case RetryAfter():
                return TryLater("Telegram asked for a pause.", _pause(error))
            case InvalidToken():
                return TelegramTokenRefused(
                    "Telegram refused the bot token. "
                    "Get it from @BotFather, set TELEGRAM_BOT_TOKEN and start the coach again."
                )
            case Conflict() if "webhook" in words:
                return TryLater(
                    "Another program has set a webhook for this Telegram bot. "
                    "Stop that program and start the coach again."
                )
            case Conflict():
                return TryLater(
                    "Another program is polling with this Telegram bot token. "
                    "Stop it, or give each its own bot."
                )
            case Forbidden():
                return Blocked(f"Telegram: {said}")
            case BadRequest() if "chat not found" in words:
                return Blocked(f"Telegram: {said}")
            case BadRequest() if "message can't be deleted" in words:
                return TooOldToDelete(f"Telegram: {said}")
            case BadRequest() if any(gone in words for gone in GONE):
                return MessageGone(f"Telegram: {said}")
            case BadRequest() if "entit" in words or "url" in words:
                return StylesRefused(f"Telegram: {said}")
            case BadRequest():
                return Undeliverable(f"Telegram: {said}")
            case _:
                return TryLater(
                    f"Telegram cannot be reached ({said}). Check the network and TELEGRAM_API_URL."
                )


def _pause(error: RetryAfter) -> float:
    pause = error.retry_after
    return pause.total_seconds() if isinstance(pause, timedelta) else pause
