"""The owner at the web page or the terminal, in the stand-ins' terms. Both are one WebSocket."""

import asyncio
import time
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager
from typing import Any
from uuid import uuid4

import aiohttp

from benchmarks.rig import Rig
from benchmarks.timing import lag, ms
from bot.server import token_file
from hooks.install import address_file
from tests.standins.users import Button, Message, Sent, State, User


class SocketUser(User):
    def __init__(
        self, platform: str, http: aiohttp.ClientSession, socket: aiohttp.ClientWebSocketResponse
    ) -> None:
        self.platform = platform
        super().__init__(0)
        self.modals: list[Message] = []
        self._http = http
        self._socket = socket

    async def sends(self, text: str, reply_to: Message | Sent | None = None) -> Sent:
        return await self._send(type="say", text=text, reply_to=reply_to and reply_to.id)

    async def submits_modal(self, values: dict[str, str]) -> Sent:
        form = self.modals.pop().raw
        filled = {field["name"]: field["value"] for field in form["fields"]} | values
        return await self._send(type="press", button=form["button"], values=filled)

    async def fetches(self, path: str) -> float:
        """Returns the milliseconds until the whole body is here."""
        began = time.perf_counter()
        async with self._http.get(path) as response:
            await response.read()
        return ms(began, time.perf_counter())

    async def listen(self) -> None:
        async for frame in self._socket:
            match event := frame.json():
                case {"type": "reply" | "redraw", "card": card, "reply": {"parts": parts}}:
                    self._draw(card, parts)
                case {"type": "notice" | "refused", "text": text}:
                    self.toast(text)
                case {"type": "form"}:
                    self.modals.append(Message(None, None, State(event["title"], raw=event)))
                    self.changed.notify()

    async def _press(self, button: Button, state: State) -> Sent:
        return await self._send(type="press", button=button.data)

    async def _send(self, **fields: object) -> Sent:
        sent = Sent(uuid4().hex)
        await self._socket.send_json({"id": sent.id, **fields})
        return sent

    def _draw(self, card: str, parts: list[dict[str, Any]]) -> None:
        buttons = [Button(b["label"], 0, b["id"]) for part in parts for b in part["buttons"]]
        state = State("".join(_words(parts)), buttons=buttons)
        if known := next((message for message in self.messages if message.id == card), None):
            known.redraw(state)
        else:
            self.receive(Message(card, None, state, on_change=self.changed.notify))

    async def _only_in_chat_apps(self, *_: object, **__: object) -> Sent:
        raise NotImplementedError("The socket carries words and taps alone.")

    edits = forwards = says_in_group = _only_in_chat_apps
    sends_sticker = sends_photo = sends_voice = sends_file = _only_in_chat_apps


@asynccontextmanager
async def connected(rig: Rig, platform: str) -> AsyncIterator[SocketUser]:
    """The page signs in with a link from the rig's first chat."""
    url = address_file(rig.home).read_text().strip()
    as_terminal = {"Authorization": f"Bearer {token_file(rig.home).read_text()}"}
    async with aiohttp.ClientSession(
        url,
        headers=as_terminal if platform == "terminal" else {"Origin": url},
        # Otherwise it keeps no cookie from a bare address.
        cookie_jar=aiohttp.CookieJar(unsafe=True),
        raise_for_status=True,
    ) as http:
        if platform == "web":
            _, link = await lag(rig.user(), rig.user().sends("/web"), "signs you in")
            await http.post("/sign-in", data=link.text.rpartition("#")[2])
        async with http.ws_connect("/ws", max_msg_size=0) as socket:
            user = SocketUser(platform, http, socket)
            listening = asyncio.create_task(user.listen())
            try:
                yield user
            finally:
                await socket.close()
                await listening


def _words(value: object) -> Iterator[str]:
    if isinstance(value, list):
        for inner in value:
            yield from _words(inner)
    elif isinstance(value, dict):
        yield from (value[name] for name in ("text", "title", "detail") if name in value)
        yield from _words(list(value.values()))
