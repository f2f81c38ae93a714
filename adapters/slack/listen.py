"""Socket Mode.

The library's client hides its failures and takes seconds to notice a drop, so the socket is
held here, and each envelope is handed to Bolt.
"""

import asyncio
import json
import time
from dataclasses import replace
from datetime import timedelta
from weakref import WeakValueDictionary

import aiohttp
import structlog
from slack_bolt.request.async_request import AsyncBoltRequest

from adapters.slack.api import Json, Report, SlackApi, unreachable
from adapters.slack.catch_up import CatchUp
from adapters.slack.home import Home
from adapters.slack.names import Names
from adapters.slack.routes import NOT_STORED, build_app
from harness.common.background import Background
from harness.common.clock import Clock
from harness.common.ids import Account
from harness.messages.incoming import Incoming, IncomingMessage
from harness.messages.retry_pause import RetryPause
from harness.messages.surface import Receiver, SurfaceError, TryLater

log = structlog.get_logger()

PING_SECONDS = 15
STEADY_SECONDS = 5
CATCH_UP_SECONDS = 1.5
STORE_FAULT = "Slack's messages cannot be stored. Check the disk and the database."


class Listener:
    def __init__(
        self,
        api: SlackApi,
        names: Names,
        home: Home,
        clock: Clock,
        report: Report,
        intake: Receiver,
    ) -> None:
        self._api = api
        self._report = report
        self._intake = intake
        self._background = Background()
        self._catch_up = CatchUp(api, names, self._store, report, self._background)
        self._app = build_app(api, names, home, clock, self._take, self._background)
        self._queues: WeakValueDictionary[Account, asyncio.Lock] = WeakValueDictionary()

    async def run(self) -> None:
        self._background.start(self._catch_up.run())
        pause = RetryPause(first=0)
        try:
            while True:
                began, asked = time.monotonic(), None
                try:
                    await self._hold_socket()
                except SurfaceError as error:
                    log.warning("slack socket lost", reason=str(error))
                    self._report("socket", str(error))
                    asked = error.seconds
                except Exception:
                    log.exception("slack catch-up could not start")
                    self._report("socket", STORE_FAULT)
                if time.monotonic() - began > STEADY_SECONDS:
                    pause.reset()
                await pause.wait(asked)
        finally:
            await self._background.stop()

    async def _hold_socket(self) -> None:
        """Returns when Slack asks for a fresh socket, as it does every few hours."""
        url = await self._api.socket_url()
        try:
            async with self._api.session.ws_connect(url, heartbeat=PING_SECONDS) as socket:
                async for frame in socket:
                    if frame.type != aiohttp.WSMsgType.TEXT or not frame.data.startswith("{"):
                        continue
                    envelope = json.loads(frame.data)
                    if envelope.get("type") == "hello":
                        await self._greet()
                    elif envelope.get("reason") == "link_disabled":
                        raise TryLater(
                            "Socket Mode is off. Turn it on in the Slack app's settings."
                        )
                    elif envelope.get("type") == "disconnect":
                        return
                    elif "envelope_id" in envelope:
                        self._background.start(self._handle(socket, envelope))
        except (aiohttp.ClientError, TimeoutError, json.JSONDecodeError) as error:
            # The error's own text holds the socket's URL, which is a secret.
            raise unreachable(type(error).__name__) from None
        raise unreachable("the connection dropped")

    async def _greet(self) -> None:
        """No envelope is read meanwhile: a live message would move the mark past missed ones."""
        for account, since in (await self._intake.last_heard("slack")).items():
            self._catch_up.owe(account, since)
        self._report("socket", None)

    async def _handle(self, socket: aiohttp.ClientWebSocketResponse[bool], envelope: Json) -> None:
        request = AsyncBoltRequest(mode="socket_mode", body=envelope["payload"])
        response = await self._app.async_dispatch(request)
        if response.status == NOT_STORED:
            return
        ack = {"envelope_id": envelope["envelope_id"]}
        if response.status == 200 and response.body:
            ack["payload"] = {"text": response.body}
        try:
            await socket.send_json(ack)
        except (aiohttp.ClientError, ConnectionError):
            log.info("slack socket closed before an acknowledgement")

    async def _take(self, arrival: Incoming) -> bool:
        """A person's messages are stored in order; a tap waits for nothing."""
        if isinstance(arrival, IncomingMessage):
            deadline = time.monotonic() + CATCH_UP_SECONDS
            async with self._queues.setdefault(arrival.account, asyncio.Lock()):
                await self._catch_up.go_first(arrival.account, deadline - time.monotonic())
                has_missed_earlier = self._catch_up.owes(arrival.account)
                is_stored = await self._store(
                    replace(arrival, has_missed_earlier=has_missed_earlier)
                )
        else:
            is_stored = await self._store(arrival)
        if not is_stored:
            # Slack gives up after five minutes, and the fault may last longer.
            self._catch_up.owe(arrival.account, arrival.at - timedelta(microseconds=1))
        return is_stored

    async def _store(self, *arrivals: Incoming) -> bool:
        try:
            if arrivals:
                await self._intake.receive(*arrivals)
        except Exception:
            log.exception("slack messages not stored")
            self._report("store", STORE_FAULT)
            return False
        self._report("store", None)
        return True
