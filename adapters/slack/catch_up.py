"""Messages that Slack could not deliver, read back from each DM's history."""

import asyncio
from collections import defaultdict
from collections.abc import AsyncIterator, Awaitable, Callable, Iterator
from datetime import datetime

import structlog
from aiolimiter import AsyncLimiter

from adapters.slack.api import Json, Report, SlackApi
from adapters.slack.ids import time_of
from adapters.slack.names import Names
from adapters.slack.payloads import ids_in, said
from harness.common.background import Background
from harness.common.ids import Account
from harness.messages.incoming import IncomingMessage
from harness.messages.retry_pause import RetryPause
from harness.messages.surface import Blocked, SurfaceError, Undeliverable

log = structlog.get_logger()

PAGE_SIZE = 200
NAMES_SECONDS = 5


class CatchUp:
    """Keeps what is owed for each account until it is stored, across reconnections."""

    def __init__(
        self,
        api: SlackApi,
        names: Names,
        store: Callable[..., Awaitable[bool]],
        report: Report,
        background: Background,
    ) -> None:
        self._api = api
        self._names = names
        self._store = store
        self._report = report
        self._background = background
        self._missed_since: dict[Account, datetime] = {}
        self._reading: dict[Account, asyncio.Task[float | None]] = {}
        self._has_work = asyncio.Event()
        # A burst of 10 and 40 a minute stay within the 50 a minute that each method allows.
        self._pace: defaultdict[str, AsyncLimiter] = defaultdict(lambda: AsyncLimiter(10, 15))

    def owe(self, account: Account, since: datetime) -> None:
        self._missed_since[account] = min(since, self._missed_since.get(account, since))
        self._has_work.set()

    def owes(self, account: Account) -> bool:
        return account in self._missed_since or account in self._reading

    async def go_first(self, account: Account, seconds: float) -> None:
        """Lets an account's missed messages in ahead of a live one, if that is quick enough."""
        if self.owes(account):
            await asyncio.wait([self._start(account)], timeout=seconds)

    async def run(self) -> None:
        pause = RetryPause()
        while await self._has_work.wait():
            self._has_work.clear()
            # Those who wrote last are the likeliest to have written again.
            for account in sorted(
                self._missed_since, key=self._missed_since.__getitem__, reverse=True
            ):
                if account not in self._missed_since:
                    continue
                if (asked := await self._start(account)) is None:
                    pause.reset()
                else:
                    await pause.wait(asked)
            if self._missed_since:
                self._has_work.set()

    def _start(self, account: Account) -> asyncio.Task[float | None]:
        if account not in self._reading:
            work = self._store_missed(account, self._missed_since.pop(account))
            self._reading[account] = self._background.start(work)
        return self._reading[account]

    async def _store_missed(self, account: Account, since: datetime) -> float | None:
        """None once nothing more can be done; otherwise the pause that Slack asked for, or 0."""
        pause = 0.0
        try:
            missed = await self._missed(account, since)
            self._report("history", None)
            if await self._store(*missed):
                return None
        except (Blocked, Undeliverable) as error:
            log.warning("slack history cannot be read", account=str(account), reason=str(error))
            self._report("history", None)
            return None
        except SurfaceError as error:
            log.warning("slack history not read yet", account=str(account), reason=str(error))
            if error.seconds:
                pause = error.seconds
            else:
                self._report("history", str(error))
        except Exception:
            log.exception("slack history not understood", account=str(account))
            return None
        finally:
            del self._reading[account]
        self.owe(account, since)
        return pause

    async def _missed(self, account: Account, since: datetime) -> list[IncomingMessage]:
        if account.user not in self._api.direct_channels:
            await self._pace["conversations.open"].acquire()
        channel = await self._api.direct_channel(account.user)
        messages: list[Json] = []
        # Newest first and with no `oldest`, since an old message may have new replies.
        async for page in self._pages("conversations.history", channel=channel):
            messages += page
            if any(time_of(message["ts"]) <= since for message in page):
                break
        for parent in [each for each in messages if time_of(each.get("latest_reply", "0")) > since]:
            async for page in self._pages(
                "conversations.replies", channel=channel, ts=parent["ts"]
            ):
                messages += page
        ids = (
            id_
            for each in messages
            if any(_arrivals_since(channel, [each], since, {}))
            for id_ in ids_in(each)
        )
        names = await self._names.of(ids, NAMES_SECONDS)
        missed = {
            arrival.key: arrival for arrival in _arrivals_since(channel, messages, since, names)
        }
        return sorted(missed.values(), key=lambda arrival: arrival.at)

    async def _pages(self, method: str, **arguments: str) -> AsyncIterator[list[Json]]:
        while True:
            await self._pace[method].acquire()
            asked = {**arguments, "limit": PAGE_SIZE}
            page = await self._api.call(self._api.client.api_call(method, params=asked))
            yield page["messages"]
            if not (cursor := (page["response_metadata"] or {}).get("next_cursor")):
                return
            arguments["cursor"] = cursor


def _arrivals_since(
    channel: str, messages: list[Json], since: datetime, names: dict[str, str]
) -> Iterator[IncomingMessage]:
    for message in messages:
        is_old = time_of(message["ts"]) <= since
        arrival = said(channel, message, names, edited=is_old and "edited" in message)
        if arrival and arrival.at > since:
            yield arrival
