"""The web page and the terminal as surfaces: their messages go to whichever clients are there."""

import asyncio
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import asdict
from functools import partial

from adapters.web.platform import WEB
from adapters.web.wire import Json, client_id, drawn
from harness.common.clock import Clock
from harness.common.ids import Account, CardId, Destination, MessageId, PersonId
from harness.dispatch import local_history, other_agents
from harness.inbox import uploads
from harness.messages.incoming import Attachment, ButtonPress, Incoming
from harness.messages.pages import Page, Size
from harness.messages.platform import Platform
from harness.messages.reply import UNDO, Form, Reply
from harness.messages.surface import Call, Profile, Rate, Receiver, Undeliverable
from harness.outbox import cards
from harness.store.database import Database

Client = Callable[[Json], None]


class SocketSurface:
    """A message's id is its card's. The card is stored, so an absent client misses nothing."""

    def __init__(self, platform: Platform, database: Database, clock: Clock) -> None:
        self.platform = platform
        self.page_limit: Size | None = None
        self.frame_seconds = 0.06
        self.fault: str | None = None
        self._database = database
        self._clock = clock
        self._clients: defaultdict[Account, list[Client]] = defaultdict(list)
        self._piped: Counter[Account] = Counter()
        self._frames: dict[Account, Json] = {}
        self._intake: asyncio.Future[Receiver] = asyncio.get_running_loop().create_future()

    @contextmanager
    def joined(self, account: Account, client: Client, *, is_piped: bool = False) -> Iterator[None]:
        """A client that joins during an answer starts from its latest frame."""
        self._clients[account].append(client)
        self._piped[account] += is_piped
        if frame := self._frames.get(account):
            client(frame)
        try:
            yield
        finally:
            self._clients[account].remove(client)
            self._piped[account] -= is_piped

    def tell(self, account: Account, event: Json) -> None:
        for client in self._clients.get(account, ()):
            client(event)

    async def receive(self, arrival: Incoming) -> None:
        await (await asyncio.shield(self._intake)).receive(arrival)

    def rates(self, call: Call, account: Account) -> tuple[Rate, ...]:
        return ()

    def is_open(self, account: Account) -> bool:
        """Nobody is watching a script that pipes lines in."""
        return len(self._clients.get(account, ())) > self._piped[account]

    async def check(self) -> str:
        return self.platform.name

    async def listen(self, intake: Receiver) -> None:
        self._intake.set_result(intake)
        await asyncio.Event().wait()

    async def close(self) -> None:
        self._frames.clear()

    async def send(self, to: Destination, page: Page) -> MessageId:
        if not self._clients.get(to.account):
            person = PersonId(int(to.account.user))
            note = partial(
                local_history.note_unseen, person=person, surface=self.platform.name, card=page.card
            )
            await self._database.write(partial(note, now=self._clock()))
        card = await self._database.read(lambda db: cards.load(db, page.card))
        rings = card is not None and card.kind in ("push", "nudge") and not page.silent
        at = card.created_at if card else self._clock()
        self._show(to, "reply", page, at=at.isoformat(), rings=rings)
        return MessageId(page.card)

    async def edit(self, to: Destination, message: MessageId, page: Page) -> None:
        self._show(to, "redraw", page, is_news=_is_agents_receipt(page.reply))

    async def delete(self, to: Destination, message: MessageId) -> None:
        self._end_frames(to, CardId(message))
        self.tell(to.account, {"type": "removed", "card": message})

    async def draft(
        self, to: Destination, message: MessageId | None, page: Page
    ) -> MessageId | None:
        frame = {"type": "text", "card": page.card, "reply": drawn(page.reply)}
        self._frames[to.account] = frame
        self.tell(to.account, frame)
        return None

    async def respond(self, to: Incoming, notice: str) -> None:
        if notice:
            self.tell(to.account, {"type": "notice", "id": client_id(to.key), "text": notice})

    async def open_form(self, tap: ButtonPress, form: Form) -> bool:
        if self.platform != WEB:
            return False
        opened = {"type": "form", "id": client_id(tap.key), "button": tap.button}
        self.tell(tap.account, opened | asdict(form))
        return True

    async def download(self, attachment: Attachment) -> bytes:
        content = await self._database.read(partial(uploads.load, handle=attachment.handle))
        if content is None:
            raise Undeliverable(f"I no longer have {attachment.name}. Send it again.")
        return content

    async def profile(self, account: Account) -> Profile:
        return Profile()

    def _show(self, to: Destination, type_: str, page: Page, **more: object) -> None:
        self._end_frames(to, page.card)
        shown = drawn(page.reply, page.card)
        self.tell(to.account, {"type": type_, "card": page.card, "reply": shown, **more})

    def _end_frames(self, to: Destination, card: CardId) -> None:
        if self._frames.get(to.account, {}).get("card") == card:
            del self._frames[to.account]


def _is_agents_receipt(shown: Reply) -> bool:
    """Another agent's later changes are told only by editing it."""
    undos = (button.action for button in shown.buttons() if button.action.name == UNDO.name)
    return any(other_agents.is_theirs(undo.args[0]) for undo in undos)
