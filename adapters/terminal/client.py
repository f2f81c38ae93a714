"""The terminal's end of the WebSocket. It outlives any one server."""

import asyncio
import secrets
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import aiohttp
import structlog

from harness.common.errors import CoachError

log = structlog.get_logger()

Json = dict[str, Any]
RETRY_SECONDS = 0.1
PATIENCE_SECONDS = 60
MAX_SENT = 100_000
"""Far more than the coach reads, so it still refuses the line, yet within a frame."""


@dataclass(frozen=True)
class Address:
    url: str
    token: str


Finder = Callable[[], Address | None]
"""Where the server is now, or None while one is starting or stopping."""


class ServerClient:
    """Sends each message again on every new connection until it is handled. That is safe, since
    the server knows a repeat by its id."""

    def __init__(self, find: Finder, on_event: Callable[[Json], None], *, is_piped: bool) -> None:
        self.connected = asyncio.Event()
        self._find = find
        self._on_event = on_event
        self._query = {"piped": "yes"} if is_piped else {}
        self._unhandled: dict[str, tuple[Json, asyncio.Future[None]]] = {}
        self._outgoing: asyncio.Queue[Json] = asyncio.Queue()

    @property
    def is_busy(self) -> bool:
        return bool(self._unhandled)

    def send(self, message: Json) -> asyncio.Future[None]:
        """The future is done once all that it led to has been shown."""
        message = message | {"id": secrets.token_hex(12)}
        handled: asyncio.Future[None] = asyncio.get_running_loop().create_future()
        self._unhandled[message["id"]] = message, handled
        self._outgoing.put_nowait(message)
        return handled

    async def run(self) -> None:
        clock = asyncio.get_running_loop().time
        deadline = clock() + PATIENCE_SECONDS
        async with aiohttp.ClientSession() as session:
            while clock() < deadline:
                try:
                    if address := self._find():
                        await self._converse(session, address)
                except (aiohttp.ClientError, ConnectionError, TimeoutError) as fault:
                    log.info("coach not reached", reason=type(fault).__name__)
                if self.connected.is_set():
                    self.connected.clear()
                    self._on_event({"type": "disconnected"})
                    deadline = clock() + PATIENCE_SECONDS
                await asyncio.sleep(RETRY_SECONDS)
        raise CoachError(
            "Another coach process has this home, but it does not answer.",
            remedy="Stop or restart it, then run `coach chat` again.",
        )

    async def _converse(self, session: aiohttp.ClientSession, address: Address) -> None:
        async with asyncio.timeout(10):
            socket = await session.ws_connect(
                f"{address.url}/ws",
                params=self._query,
                headers={"Authorization": f"Bearer {address.token}"},
                heartbeat=20,
                max_msg_size=0,
            )
        self._outgoing = asyncio.Queue()
        for message, _ in self._unhandled.values():
            self._outgoing.put_nowait(message)
        writer = asyncio.create_task(self._write(socket))
        try:
            async for frame in socket:
                if frame.type is aiohttp.WSMsgType.TEXT:
                    self._take(frame.json())
        finally:
            writer.cancel()
            await asyncio.wait([writer])
            await socket.close()

    async def _write(self, socket: aiohttp.ClientWebSocketResponse) -> None:
        try:
            while True:
                await socket.send_json(await self._outgoing.get())
        except ConnectionError:
            log.info("message waits for the next connection")

    def _take(self, event: Json) -> None:
        self.connected.set()
        ended = [event["id"]] if event["type"] == "refused" else event.get("ids", ())
        for name in self._unhandled.keys() & ended:
            if not (handled := self._unhandled.pop(name)[1]).done():
                handled.set_result(None)
        self._on_event(event)
