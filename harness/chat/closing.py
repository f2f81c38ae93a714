"""What every turn, command and tap ends with."""

from dataclasses import replace
from functools import partial

from sqlalchemy import Connection

from harness.chat import live
from harness.chat.coach import Coach
from harness.chat.greeting import greeting
from harness.lanes.cards import Post
from harness.messages.events import Erased
from harness.messages.ids import CHAT_SURFACES, Account
from harness.messages.reply import Reply
from harness.people import directory
from harness.people.person import Actor
from harness.store import journal

VIEW_OF = {"memory": "memories", "reminder": "reminders", "plan": "plan"}


def is_newcomer(actor: Actor, account: Account) -> bool:
    membership = actor.person.membership_on(account.surface)
    return account.surface in CHAT_SURFACES and not (membership is None or membership.is_greeted)


async def send_answer(
    coach: Coach, actor: Actor, post: Post, *along_with: partial[None], again: bool = False
) -> None:
    """A first answer carries the greeting, which spares a message of the platform's budget."""
    account = post.to.account
    work = list(along_with)
    if is_newcomer(actor, account):
        parts = (*greeting(actor), *post.reply.parts)
        post = replace(post, reply=replace(post.reply, parts=parts))
        work.append(partial(directory.change_account, account=account, is_greeted=True))

    def together(db: Connection) -> None:
        for step in work:
            step(db)

    if post.reply != Reply(()):
        await coach.outbox.post(post, replace=again, along_with=together)


async def follow_up(coach: Coach, actor: Actor, account: Account, *, wrote: bool) -> None:
    """Redraws what shows the memories, reminders or plan that were just changed."""
    if wrote:
        read = partial(journal.entries_of, person=actor.person_id, key=actor.key)
        entries = await coach.database.read(read)
        for kind in {entry.kind for entry in entries} & VIEW_OF.keys():
            await live.redraw_views(coach, actor.person, VIEW_OF[kind])
        if any(entry.kind == "memory" and not entry.subject for entry in entries):
            coach.events.publish(actor.person_id, Erased())
            await coach.database.scrub()
    if not is_newcomer(actor, account):
        await live.offer_panel(coach, actor, account)
