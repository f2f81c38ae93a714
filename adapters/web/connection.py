"""One client's WebSocket: what it sends goes to the intake, and its person's events come back."""

import asyncio
from collections import deque
from collections.abc import Awaitable, Callable
from dataclasses import asdict
from functools import partial
from typing import assert_never

import structlog
from aiohttp import WSCloseCode, WSMsgType, web
from pydantic import ValidationError
from sqlalchemy import Connection as Db

from adapters.web import controls, files, history
from adapters.web.backend import Backend
from adapters.web.platform import WEB
from adapters.web.surface import SocketSurface
from adapters.web.wire import SENT, Act, Json, Press, Say, Sent, arrival_key, client_id, id_in
from harness.common.background import Background
from harness.common.codec import to_json
from harness.common.errors import explain
from harness.common.ids import Account, Destination, MessageId, PersonId
from harness.dispatch import local_history
from harness.messages.events import Erased, Handled, LiveEvent, TaskwarriorUpdated, TurnEvent
from harness.messages.incoming import ButtonPress, Incoming, IncomingMessage
from harness.outbox.cards import card_id
from harness.people import directory

log = structlog.get_logger()

SIGNED_OUT = 4401
LARGEST_FRAME = 1 << 20
MAX_WAITING = 10_000
"""Events that a client has not read. Past this it is dropped, and catches up when it returns."""
MAX_OPEN_TAPS = 100
RECHECK_SECONDS = 1
UNREADABLE = "I could not read that message, so I did nothing. It may hold broken characters."


class Connection:
    def __init__(
        self,
        backend: Backend,
        surface: SocketSurface,
        person: PersonId,
        is_still_allowed: Callable[[], Awaitable[bool]],
    ) -> None:
        self._backend = backend
        self._surface = surface
        self._person = person
        self._account = Account(surface.platform.name, str(person))
        self._is_still_allowed = is_still_allowed
        self._socket = web.WebSocketResponse(
            timeout=1, heartbeat=20, max_msg_size=LARGEST_FRAME, compress=False
        )
        self._waiting: asyncio.Queue[Json] = asyncio.Queue()
        self._background = Background()
        self._taps: deque[str] = deque(maxlen=MAX_OPEN_TAPS)
        self._forms: dict[str, dict[str, str]] = {}
        """What this client's forms opened with, by button, for a client that does not say."""

    async def serve(self, request: web.Request) -> web.WebSocketResponse:
        backend, person = self._backend, self._person
        is_piped = "piped" in request.query
        # A script that pipes lines in must not use up what a person has yet to see.
        unseen = await backend.database.write(partial(self._enter, takes_unseen=not is_piped))
        await self._socket.prepare(request)
        with (
            backend.events.watch(person, self._follow),
            self._surface.joined(self._account, self._put, is_piped=is_piped),
        ):
            try:
                self._background.start(self._write(unseen))
                async for frame in self._socket:
                    if frame.type is WSMsgType.TEXT:
                        await self._read(frame.data)
            finally:
                await self._background.stop()
        return self._socket

    async def close(self, code: int = WSCloseCode.GOING_AWAY) -> None:
        if self._socket.prepared:
            await self._socket.close(code=code, drain=False)

    def _enter(self, db: Db, *, takes_unseen: bool) -> list[str]:
        if directory.admitted(db, self._account) is None:
            directory.attach(db, self._person, self._account, "local", self._backend.clock())
        if not takes_unseen:
            return []
        return local_history.take_unseen(db, self._person, self._surface.platform.name)

    def _put(self, event: Json) -> None:
        if event["type"] == "form" and event["id"] in self._taps:
            self._forms[event["button"]] = {each["name"]: each["value"] for each in event["fields"]}
        waiting = self._waiting.qsize()
        if waiting <= MAX_WAITING:
            self._waiting.put_nowait(event)
        if waiting == MAX_WAITING:
            self._background.start(self.close(WSCloseCode.TRY_AGAIN_LATER))

    def _follow(self, live: LiveEvent) -> None:
        match live:
            case TurnEvent(surface, card, event):
                if surface == self._surface.platform.name:
                    self._put(asdict(event) | {"card": card})
            case Handled(keys):
                ours = arrival_key(self._account, "")
                if ids := [client_id(key) for key in keys if key.startswith(ours)]:
                    self._put({"type": "handled", "ids": ids})
            case TaskwarriorUpdated():
                self._put({"type": "taskwarrior_updated"})
            case Erased():
                if self._surface.platform == WEB:
                    self._put({"type": "erased"})
            case _:
                assert_never(live)

    async def _write(self, unseen: list[str]) -> None:
        """Events wait from before the history is read, so none can fall between the two."""
        clock, code = asyncio.get_running_loop().time, int(WSCloseCode.INTERNAL_ERROR)
        read = partial(
            history.read,
            features=self._backend.features,
            person=self._person,
            surface=self._surface.platform.name,
        )
        try:
            so_far = await self._backend.database.read(read)
            event: Json = {"type": "history", "events": so_far, "unseen": unseen}
            person = await self._backend.database.read(lambda db: directory.load(db, self._person))
            event["zone"] = person and person.preferences.zone
            checked = clock()
            while True:
                await self._socket.send_str(to_json(event))
                event = await self._waiting.get()
                if clock() - checked > RECHECK_SECONDS:
                    if not await self._is_still_allowed():
                        code = SIGNED_OUT
                        return
                    checked = clock()
                if event["type"] == "erased":
                    event["events"] = await self._backend.database.read(read)
        except ConnectionError:
            code = WSCloseCode.GOING_AWAY
        except Exception:
            # Logged here, since closing the socket cancels this task before it can raise.
            log.exception("events not sent to a client")
        finally:
            await self.close(code)

    async def _read(self, data: str) -> None:
        try:
            sent = SENT.load(data)
        except ValidationError:
            self._put({"type": "refused", "id": id_in(data), "text": UNREADABLE})
            return
        try:
            if await self._is_still_allowed():
                await self._hand_in(sent)
            else:
                await self.close(SIGNED_OUT)
        except Exception as error:
            self._put({"type": "refused", "id": sent.id, "text": explain(error)})

    async def _hand_in(self, sent: Sent) -> None:
        key = arrival_key(self._account, sent.id)
        if await self._backend.database.read(partial(local_history.is_handled, key=key)):
            await self._backend.outbox.answered(self._account)
            self._put({"type": "handled", "ids": [sent.id]})
            return
        arrival = await self._arrival(key, sent)
        await self._surface.receive(arrival)
        self._put({"type": "stored", "id": sent.id, "card": card_id(self._person, key)})
        if isinstance(arrival, IncomingMessage):
            self._surface.tell(self._account, history.said(self._backend.features, arrival))

    async def _arrival(self, key: str, sent: Sent) -> Incoming:
        account, now = self._account, self._backend.clock()
        match sent:
            case Say(text=text, reply_to=reply_to):
                message = MessageId(sent.id)
                return IncomingMessage(
                    key=key,
                    account=account,
                    at=now,
                    text=text,
                    message=message,
                    reply_to=reply_to,
                    attachments=files.attachments(key, sent.files),
                )
            case Press():
                button = sent.button
            case Act():
                to = Destination(account)
                button = await self._backend.database.write(
                    lambda db: controls.button_for(db, self._person, key, to, sent, now)
                )
        self._taps.append(sent.id)
        opened_with = sent.values and (sent.opened_with or self._forms.get(button))
        return ButtonPress(
            key=key,
            account=account,
            at=now,
            button=button,
            values=sent.values,
            opened_with=opened_with,
        )
