"""What every turn, command and tap ends with."""

from dataclasses import replace
from functools import partial

from sqlalchemy import Connection

from harness.common.ids import Account
from harness.dispatch.feature import OnSent, Registry
from harness.dispatch.redraw import Redrawer
from harness.messages.reply import Reply
from harness.outbox.cards import Post
from harness.outbox.outbox import Outbox
from harness.people import directory
from harness.people.person import Actor
from harness.store import journal
from harness.store.journal import Entry


def is_newcomer(actor: Actor, account: Account) -> bool:
    membership = actor.person.membership_on(account.surface)
    return membership is not None and membership.is_chat and not membership.is_greeted


class Answers:
    def __init__(self, features: Registry, outbox: Outbox, redrawer: Redrawer) -> None:
        self._features = features
        self._outbox = outbox
        self._redrawer = redrawer

    async def send(
        self, actor: Actor, post: Post, *along_with: OnSent, again: bool = False
    ) -> None:
        """A first answer carries the greeting, which spares a message of the platform's budget."""
        account = post.to.account
        work = list(along_with)
        if is_newcomer(actor, account):
            answer = post.reply
            lasting = None if post.is_secret or answer.view or answer.on_reply else answer
            greeting = (part for greet in self._features.greeting for part in greet(actor, lasting))
            post = replace(post, reply=replace(answer, parts=(*answer.parts, *greeting)))
            work.append(partial(directory.change_account, account=account, is_greeted=True))

        def together(db: Connection) -> None:
            for step in work:
                step(db)

        if post.reply != Reply(()):
            await self._outbox.post(post, replace=again, along_with=together)

    async def follow_up(self, actor: Actor, account: Account, *, wrote: bool) -> None:
        """Redraws the views of what was just changed."""
        read = partial(journal.entries_of, person=actor.person_id, key=actor.key)
        entries = await self._outbox.database.read(read) if wrote else []
        await self.redraw_views(actor, entries)
        for listener in self._features.on_answered:
            await listener(actor, account, entries)

    async def redraw_views(self, actor: Actor, entries: list[Entry]) -> None:
        kinds = {entry.kind for entry in entries}
        for undoer in self._features.undo:
            if undoer.view and undoer.kind in kinds:
                await self._redrawer.redraw_views(actor.person, undoer.view)
