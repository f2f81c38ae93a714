"""Making a platform's messages match one card."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from datetime import timedelta
from functools import partial

from harness.common.clock import Clock
from harness.common.codec import digest
from harness.common.ids import MessageId
from harness.messages.pages import Page, for_chat, paginate
from harness.messages.surface import Call, MessageGone, Surface, TryLater
from harness.outbox import cards
from harness.outbox.cards import Card
from harness.outbox.pacing import Pacer
from harness.store.database import Database
from harness.store.retry import write_with_retry

STALE_PUSH = timedelta(minutes=30)
"""A push that an outage held this long may now fall at night, so it makes no sound."""


class Delivery:
    """Progress is stored after each call, so a retry or a restart repeats no page."""

    def __init__(
        self, card: Card, surface: Surface, database: Database, pacer: Pacer, clock: Clock
    ) -> None:
        self._card = card
        self._surface = surface
        self._database = database
        self._pacer = pacer
        is_stale = card.kind != "answer" and clock() - card.created_at > STALE_PUSH
        self._silent = card.is_silent or is_stale
        self._messages = list(card.messages)
        self._digests = list(card.page_digests)

    async def run(self) -> None:
        card = self._card
        shown, platform = card.reply, self._surface.platform
        if platform.is_chat:
            shown = for_chat(shown, is_tab=card.kind == "panel" and platform.panel == "tab")
        replies = paginate(shown, self._surface.page_limit) if shown.parts else []
        for index, reply in enumerate(replies):
            look = digest(reply.parts)
            if self._digests[index : index + 1] == [look]:
                continue
            page = Page(card.id, reply, self._silent or index > 0, card.kind == "panel")
            self._messages[index : index + 1] = [await self._show(page, index)]
            self._digests[index : index + 1] = [look]
            if index + 1 < len(replies):
                await self._record(None)
        while len(self._messages) > len(replies):
            await self._delete(self._messages[-1])
            del self._messages[-1], self._digests[-1]
        await self.conclude()

    async def conclude(self) -> None:
        await self._record(self._card.version)

    async def _show(self, page: Page, index: int) -> MessageId:
        if index < len(self._messages):
            try:
                async with self._paced("panel" if page.panel else "edit"):
                    await self._surface.edit(self._card.to, self._messages[index], page)
                return self._messages[index]
            except MessageGone:
                # A card that the person deleted stays deleted; a panel or a new answer must show.
                if self._card.is_sent and not page.panel and self._digests[index] != "draft":
                    return self._messages[index]
            # It may only have become uneditable, and must not stand beside its successor.
            await self._delete(self._messages[index])
        async with self._paced("panel" if page.panel else "send"):
            return await self._surface.send(self._card.to, page)

    async def _delete(self, message: MessageId) -> None:
        try:
            async with self._paced("edit"):
                await self._surface.delete(self._card.to, message)
        except MessageGone:
            pass  # Someone else removed it, which is all we wanted.

    @asynccontextmanager
    async def _paced(self, call: Call) -> AsyncIterator[None]:
        rates = self._surface.rates(call, self._card.to.account)
        await self._pacer.take(rates)
        try:
            yield
        except TryLater as fault:
            self._pacer.pause(rates, fault.seconds or 0)
            raise

    async def _record(self, version: int | None) -> None:
        record = partial(
            cards.record_pages,
            card=self._card.id,
            messages=self._messages,
            digests=self._digests,
            version=version,
        )
        await write_with_retry(self._database, record)
