"""Getting a request to whoever serves the home, which can change even during a call."""

import asyncio
import json
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from http import HTTPStatus
from typing import Protocol

import aiohttp

from adapters.mcp.protocol import Json
from harness.common.errors import CoachError

PATH = "/mcp-relay"
RETRY_SECONDS = 0.05
PATIENCE_SECONDS = 50
ANSWER_SECONDS = 300
MAX_BYTES = 1_000_000


class Address(Protocol):
    @property
    def url(self) -> str: ...
    @property
    def token(self) -> str: ...


@dataclass(frozen=True)
class Relay:
    user: str | None
    grant: Json
    find: Callable[[], Address | None]
    answer_here: Callable[[Json], Awaitable[Json | None]]
    """None if another process has the home, or wants it."""

    async def ask(self, call: Json | None) -> Json:
        """Sends it until it is answered. That is safe, since a repeat is known by the call's id."""
        asked = {"user": self.user, "grant": self.grant, "call": call}
        if len(json.dumps(asked)) > MAX_BYTES:
            raise CoachError("That call is over 1 MB.", remedy="Send it in parts.")
        clock = asyncio.get_running_loop().time
        deadline = clock() + PATIENCE_SECONDS
        while clock() < deadline:
            address = self.find()
            if answer := await (_post(address, asked) if address else self.answer_here(asked)):
                return answer
            await asyncio.sleep(RETRY_SECONDS)
        raise CoachError(
            "Another coach process has this home, but it does not answer.",
            remedy="Restart it. Before repeating a change, look whether it was made.",
        )


async def _post(address: Address, asked: Json) -> Json | None:
    """None if the server is going or has gone."""
    headers = {"Authorization": f"Bearer {address.token}"}
    try:
        async with (
            aiohttp.ClientSession(timeout=aiohttp.ClientTimeout(ANSWER_SECONDS)) as session,
            session.post(address.url + PATH, json=asked, headers=headers) as response,
        ):
            if response.status in (HTTPStatus.NOT_FOUND, HTTPStatus.METHOD_NOT_ALLOWED):
                raise CoachError("The running coach is older than this.", remedy="Restart it.")
            answer: Json | None = await response.json() if response.ok else None
            return answer
    except (aiohttp.ClientError, TimeoutError):
        return None
