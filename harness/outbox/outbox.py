"""Outgoing messages: stored first, then sent within the platform's rates, with retries."""

import asyncio
from collections import Counter
from collections.abc import Awaitable, Callable, Iterator, Mapping
from contextlib import contextmanager
from functools import partial
from typing import Literal, TypeVar
from weakref import WeakValueDictionary

import structlog
from sqlalchemy import Connection, update
from tenacity import AsyncRetrying, RetryCallState, retry_if_exception_type, wait_exponential

from harness.common.background import Background
from harness.common.clock import Clock
from harness.common.ids import Account, CardId, SurfaceName
from harness.messages.reply import Reply, reply, text
from harness.messages.rows import plain_text
from harness.messages.surface import Blocked, Call, Surface, TryLater
from harness.outbox import cards
from harness.outbox.cards import Card, CardKind, Post
from harness.outbox.delivery import Delivery
from harness.outbox.pacing import Pacer
from harness.store.database import Database, DatabaseDown
from harness.store.tables import people

T = TypeVar("T")
log = structlog.get_logger()

Queue = Literal["answers", "pushes", "redraws"]
"""Each chat has one of each, so an answer never stands behind a push or a redraw."""

FIRST_RETRY_SECONDS = 0.25
MAX_RETRY_SECONDS = 30
STUCK_AFTER_SECONDS = 4
"""Once the pause between tries has grown to this, `fault_on` reports the surface."""
REFUSED = text(
    "The chat app refused a message of mine, so this stands in for it. /tasks shows how your "
    "tasks stand, and the coach's log has the reason.",
    style="aside",
)


class Outbox:
    def __init__(
        self,
        database: Database,
        surfaces: Mapping[SurfaceName, Surface],
        pacer: Pacer,
        clock: Clock,
        on_blocked: Callable[[Account], Awaitable[None]],
        work_surface: SurfaceName | None,
    ) -> None:
        self.work_surface = work_surface
        self.database = database
        self.surfaces = surfaces
        self.pacer = pacer
        self.clock = clock
        self.background = Background()
        self._on_blocked = on_blocked
        self._queues: dict[tuple[Account, Queue], dict[CardId, tuple[int, Call]]] = {}
        self._workers: dict[tuple[Account, Queue], asyncio.Task[None]] = {}
        self._locks: WeakValueDictionary[CardId, asyncio.Lock] = WeakValueDictionary()
        self._stuck: dict[tuple[Account, Queue], str] = {}
        self._holds: Counter[Account] = Counter()
        self._released: dict[Account, asyncio.Event] = {}

    async def start(self) -> None:
        for card in await self.database.read(cards.undelivered):
            self._enqueue_change(card, urgent=card.kind == "answer" and not card.is_sent)

    async def post(
        self,
        post: Post,
        *,
        replace: bool = False,
        along_with: Callable[[Connection], object] | None = None,
    ) -> bool:
        """False if the key was taken. `along_with` commits with the card, or not at all."""

        def store(db: Connection) -> tuple[bool, Card | None]:
            if along_with:
                along_with(db)
            if cards.add(db, post, self.clock()):
                return True, None
            return False, cards.revise(db, post.card, lambda kept: post.reply if replace else kept)

        def enqueue(stored: tuple[bool, Card | None]) -> None:
            is_new, owed = stored
            if is_new:
                self._enqueue(post.to.account, _first_queue(post.kind), post.card, 0, "send")
            elif owed:
                self._enqueue_change(owed, urgent=post.kind in ("answer", "panel"))

        return (await self._write(store, enqueue))[0]

    async def revise(
        self,
        changes: Mapping[CardId, Callable[[Reply], Reply]],
        *,
        urgent: bool = False,
        tell_model: bool = False,
    ) -> None:
        """Each change sees the card's newest Reply. A Reply with no parts withdraws the card."""

        def store(db: Connection) -> list[Card | None]:
            revise = partial(cards.revise, db, tell_model=tell_model)
            return [revise(card, change) for card, change in changes.items()]

        def enqueue(owed: list[Card | None]) -> None:
            for card in filter(None, owed):
                self._enqueue_change(card, urgent=urgent)

        if changes:
            await self._write(store, enqueue)

    async def resend(self, card_id: CardId) -> None:
        """For a push that was left unsent because its chat had blocked us."""
        if card := await self.database.read(partial(cards.load, card=card_id)):
            self._enqueue_change(card, urgent=False)

    def fault_on(self, surface: SurfaceName) -> str | None:
        """Why it is taking nothing that we send, though it may still be receiving."""
        stuck = self._stuck.items()
        return next((reason for (account, _), reason in stuck if account.surface == surface), None)

    async def answered(self, account: Account) -> None:
        """Returns once no answer is waiting for that chat."""
        if worker := self._workers.get((account, "answers")):
            await asyncio.wait([worker])

    @contextmanager
    def holding_redraws(self, account: Account) -> Iterator[None]:
        """While a tap is handled, so that its card changes once, and before the others."""
        self._holds[account] += 1
        released = self._released.setdefault(account, asyncio.Event())
        try:
            yield
        finally:
            self._holds[account] -= 1
            if not self._holds[account]:
                del self._holds[account], self._released[account]
                released.set()

    async def wait_for_release(self, account: Account) -> None:
        if released := self._released.get(account):
            await released.wait()

    def lock(self, card: CardId) -> asyncio.Lock:
        """Held by whoever is showing the card on its platform."""
        return self._locks.setdefault(card, asyncio.Lock())

    async def close(self, grace_seconds: float) -> None:
        try:
            await asyncio.wait_for(self.background.join(), grace_seconds)
        except TimeoutError:
            log.info("unsent messages wait for the next start", chats=len(self._queues))
        await self.background.stop()

    async def _write(self, store: Callable[[Connection], T], enqueue: Callable[[T], None]) -> T:
        """Both or neither: a card stored by a cancelled caller must not wait for the next start."""

        async def both() -> T:
            enqueue(stored := await self.database.write(store))
            return stored

        return await self.background.complete(both)

    def _enqueue_change(self, card: Card, *, urgent: bool) -> None:
        account = card.to.account
        if urgent:
            self._enqueue(account, "answers", card.id, 0, "edit")
        elif not card.is_sent:
            self._enqueue(account, _first_queue(card.kind), card.id, 0, "send")
        elif card.kind == "panel":
            self._enqueue(account, "redraws", card.id, 0, "panel")
        else:
            self._enqueue(account, "redraws", card.id, -card.number, "edit")

    def _enqueue(self, account: Account, queue: Queue, card: CardId, rank: int, call: Call) -> None:
        if account.surface not in self.surfaces:
            return
        if (account, queue) not in self._queues:
            self._queues[account, queue] = {}
            self._workers[account, queue] = self.background.start(self._drain(account, queue))
        self._queues[account, queue][card] = (rank, call)
        if queue == "answers":
            self._queues.get((account, "redraws"), {}).pop(card, None)

    async def _drain(self, account: Account, queue: Queue) -> None:
        retrying = AsyncRetrying(
            retry=retry_if_exception_type((TryLater, DatabaseDown)),
            wait=wait_exponential(FIRST_RETRY_SECONDS, max=MAX_RETRY_SECONDS),
            before_sleep=partial(self._note_postponed, account, queue),
        )
        try:
            while self._queues[account, queue]:
                await retrying(self._send_next, account, queue)
                self._stuck.pop((account, queue), None)
        finally:
            self._stuck.pop((account, queue), None)
            del self._queues[account, queue], self._workers[account, queue]

    async def _send_next(self, account: Account, queue: Queue) -> None:
        waiting, surface = self._queues[account, queue], self.surfaces[account.surface]

        def first() -> CardId:
            return min(waiting, key=lambda card: waiting[card][0])

        while queue == "redraws" and account in self._released:
            await self.wait_for_release(account)
        if waiting and queue != "answers":
            await self.pacer.give_way(surface.rates(waiting[first()][1], account))
        if not waiting:
            return
        place = waiting.pop(card := first())
        try:
            await self._deliver(card, surface, queue)
        except (TryLater, DatabaseDown):
            # Back at the front, so that the chat's messages keep their order.
            self._queues[account, queue] = {card: place} | waiting
            raise

    def _note_postponed(self, account: Account, queue: Queue, state: RetryCallState) -> None:
        fault = state.outcome.exception() if state.outcome else None
        log.warning("send postponed", surface=account.surface, reason=str(fault))
        is_refused = isinstance(fault, TryLater) and not fault.seconds
        if is_refused and state.upcoming_sleep >= STUCK_AFTER_SECONDS:
            self._stuck[account, queue] = str(fault)

    async def _deliver(self, card_id: CardId, surface: Surface, queue: Queue) -> None:
        async with self.lock(card_id):
            card = await self.database.read(partial(cards.load, card=card_id))
            if card is None or card.is_current or card.to.account.surface != surface.platform.name:
                return
            delivery = Delivery(card, surface, self.database, self.pacer, self.clock)
            try:
                await delivery.run()
            except (TryLater, DatabaseDown):
                raise
            except Blocked:
                await self._on_blocked(card.to.account)
                if card.messages or _first_queue(card.kind) != "pushes":
                    await delivery.conclude()
                else:
                    # Their next wake moves it to another of their chats.
                    wake = update(people).where(people.c.id == card.person)
                    await self.database.write(
                        lambda db: db.execute(wake, {"wake_at": self.clock()})
                    )
            except Exception:
                log.exception("message given up", surface=surface.platform.name, card=card_id)
                if queue != "redraws" and card.kind != "panel":
                    await self._report_refusal(card)
                await delivery.conclude()

    async def _report_refusal(self, card: Card) -> None:
        """First with its bare words, and if those are refused too, with the notice alone."""
        if card.reply.parts[-1:] != (REFUSED,):
            shown = reply(*filter(None, [plain_text(card.reply)]), REFUSED)
        elif len(card.reply.parts) > 1:
            shown = reply(REFUSED)
        else:
            return
        key, is_secret = f"refused:{card.id}:{card.version}", card.is_secret
        await self.post(
            Post(card.person, key, card.to, shown, silent=card.is_silent, is_secret=is_secret)
        )


def _first_queue(kind: CardKind) -> Queue:
    return "pushes" if kind in ("push", "nudge") else "answers"
