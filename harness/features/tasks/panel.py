"""The panel: one message, or tab, that always shows the current list."""

from dataclasses import replace
from functools import partial

import structlog
from sqlalchemy import Connection

from harness.common.errors import CoachError, UserFacingError
from harness.common.ids import Account, Destination
from harness.dispatch.answers import is_newcomer
from harness.dispatch.feature import Erasure, Registry
from harness.dispatch.request import Request, Result
from harness.features.tasks import views
from harness.messages.navigation import PANEL
from harness.messages.platform import PanelKind
from harness.messages.reply import Action, Reply, reply
from harness.outbox import cards
from harness.outbox.cards import Post
from harness.outbox.outbox import Outbox
from harness.people.person import Actor
from harness.store.journal import Entry
from harness.tasks.reader import TaskReader

log = structlog.get_logger()

FIRST_PAGE = PANEL("", "0")


class Panel:
    def __init__(self, features: Registry, tasks: TaskReader, outbox: Outbox) -> None:
        self._features = features
        self._tasks = tasks
        self._outbox = outbox
        self._shown_to: set[Account] = set()

    async def command(self, request: Request, words: str) -> Reply:
        actor, account = request.actor, request.arrival.account
        view = PANEL(words, "0")
        if (kind := self._kind(account)) is None:
            return await self._features.build(actor, view)
        await self._show(actor, account, view, anew=kind == "pinned")
        return reply("The panel is in my Home tab.") if kind == "tab" else reply()

    async def filter(self, request: Request, wanted: str) -> Result:
        """Sets the panel's filter and lists the tasks here too: no chat app can jump to a panel."""
        listed = await views.task_list(self._tasks, request.actor, wanted)
        if self._kind(account := request.arrival.account):
            await self._show(request.actor, account, PANEL(wanted, "0"))
        return listed

    async def on_opened(self, request: Request) -> None:
        actor, account = request.actor, request.arrival.account
        try:
            await self._show(actor, account, None)
        except CoachError as fault:
            await self._post(actor, account, reply(str(fault), view=FIRST_PAGE))

    async def on_answered(self, actor: Actor, account: Account, _: list[Entry]) -> None:
        """Pins it once there is something to put in it. A tab is asked for by its platform."""
        is_due = account not in self._shown_to and not is_newcomer(actor, account)
        if self._kind(account) == "pinned" and is_due:
            try:
                if (await self._tasks.list_of(actor)).open:
                    await self._show(actor, account, None)
            except UserFacingError as fault:
                log.info("panel not shown", person=actor.person_id, reason=str(fault))

    def _kind(self, account: Account) -> PanelKind | None:
        return self._outbox.surfaces[account.surface].platform.panel

    async def _show(
        self, actor: Actor, account: Account, view: Action | None, *, anew: bool = False
    ) -> None:
        """Without a view, it keeps its page and filter. `anew` moves it to the end of the chat."""
        card = cards.card_id(actor.person_id, f"panel:{account}")
        known = await self._outbox.database.read(partial(cards.load, card=card))
        last_view = known.reply.view if known else None
        drawn = await self._features.build(actor, view or last_view or FIRST_PAGE)
        if known and anew:
            await self._outbox.revise({card: lambda _: reply()}, urgent=True)
            await self._outbox.answered(account)
        await self._post(actor, account, drawn)

    async def _post(self, actor: Actor, account: Account, drawn: Reply) -> None:
        post = Post(actor.person_id, f"panel:{account}", Destination(account), drawn, "panel", True)
        await self._outbox.post(post, replace=True)
        self._shown_to.add(account)


def erase_filter(db: Connection, actor: Actor, erasure: Erasure) -> None:
    """The panel's heading names its filter, which may come from before a scope."""
    for card in cards.views(db, actor.person_id, PANEL.name) if erasure.surface else ():
        if card.to.account.surface == erasure.surface:
            cards.revise(db, card.id, lambda shown: replace(shown, view=FIRST_PAGE))
