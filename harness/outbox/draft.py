"""An answer shown while it is still being written. Frames may be skipped and are not stored."""

import asyncio
import time
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Protocol, Self, runtime_checkable

import structlog
from sqlalchemy import Connection

from harness.common.ids import MessageId
from harness.messages.pages import Page, paginate
from harness.messages.reply import Reply
from harness.messages.surface import SurfaceError, TryLater
from harness.outbox import cards
from harness.outbox.cards import Post
from harness.outbox.outbox import Outbox
from harness.store.retry import write_with_retry

log = structlog.get_logger()

FIRST_FRAME_SECONDS = 0.2
"""An answer that is complete sooner is better sent whole."""
WATCHING_SECONDS = 4.0
"""Until then the person still has the chat open, so a frame notifies nobody."""
TYPING_SECONDS = 4.5
LAST_FRAME_SECONDS = 1.5
"""How long a platform that hangs may hold up /cancel or a shutdown."""


@runtime_checkable
class NotifiesOnce(Protocol):
    """A surface where the first frame notifies and later ones do not."""

    def is_worth_notifying(self, frame: Reply) -> bool: ...


class Draft:
    """Within its `async with`, shows whatever `draw` gives each time that it is `touch`ed."""

    def __init__(self, outbox: Outbox, post: Post, draw: Callable[[], Reply]) -> None:
        self._outbox = outbox
        self._post = post
        self._draw = draw
        self._surface = outbox.surfaces[post.to.account.surface]
        self._first_frame_seconds = min(FIRST_FRAME_SECONDS, self._surface.frame_seconds)
        self._changed = asyncio.Event()
        self._message: MessageId | None = None
        self._began = time.monotonic()
        self._is_closed = False
        self._is_showing = False

    async def __aenter__(self) -> Self:
        self._task = self._outbox.background.start(self._stream())
        return self

    async def __aexit__(self, kind: type[BaseException] | None, *_: object) -> None:
        self._is_closed = True
        patience = LAST_FRAME_SECONDS if kind is asyncio.CancelledError else None
        # A frame on its way may create the message that the answer has to replace.
        try:
            if self._is_showing:
                await asyncio.wait([self._task], timeout=patience)
        finally:
            self._task.cancel()

    def touch(self) -> None:
        self._changed.set()

    async def _stream(self) -> None:
        await asyncio.sleep(self._first_frame_seconds)
        card = await self._outbox.database.read(partial(cards.load, card=self._post.card))
        self._message = card.messages[0] if card and card.messages else None
        while True:
            self._changed.clear()
            has_text = await self._show()
            if self._is_closed:
                return
            if has_text:
                await asyncio.sleep(self._surface.frame_seconds)
            try:
                await asyncio.wait_for(self._changed.wait(), None if has_text else TYPING_SECONDS)
            except TimeoutError:
                continue  # The typing indicator lapses unless it is renewed.
            if not has_text:
                await asyncio.sleep(self._first_frame_seconds)

    async def _show(self) -> bool:
        rates = self._surface.rates("draft", self._post.to.account)
        if not self._outbox.pacer.has_room(rates):
            self.touch()
            return True
        drawn = self._draw()
        would_notify = self._message is None and time.monotonic() - self._began > WATCHING_SECONDS
        if would_notify and isinstance(self._surface, NotifiesOnce):
            drawn = drawn if self._surface.is_worth_notifying(drawn) else Reply(())
        pages = paginate(drawn, self._surface.page_limit) or [drawn]
        self._is_showing = bool(drawn.parts)
        try:
            if drawn.parts:
                await self._outbox.pacer.take(rates)
            async with self._outbox.lock(self._post.card):
                page = Page(self._post.card, pages[0])
                message = await self._surface.draft(self._post.to, self._message, page)
                if message:
                    self._message = message
                    keep_place = partial(self._keep_place, message=message)
                    await write_with_retry(self._outbox.database, keep_place)
        except SurfaceError as fault:
            log.info("frame skipped", surface=self._surface.platform.name, reason=str(fault))
            if isinstance(fault, TryLater):
                # The first frame is a new message, so its refusal holds for the answer too.
                sending = self._surface.rates("send", self._post.to.account)
                for paused in (rates,) if self._message else (rates, sending):
                    self._outbox.pacer.pause(paused, fault.seconds or 0)
        finally:
            self._is_showing = False
        return bool(drawn.parts)

    def _keep_place(self, db: Connection, message: MessageId) -> None:
        """So that the answer replaces this message, even after a crash."""
        blank = replace(self._post, reply=Reply(()))
        cards.add(db, blank, self._outbox.clock(), version=0)
        cards.revise(db, blank.card, lambda _: blank.reply)
        card = cards.load(db, blank.card)
        assert card is not None
        rest = card.messages[1:]
        cards.record_pages(db, card.id, [message, *rest], ["draft"] * (len(rest) + 1), card.version)
