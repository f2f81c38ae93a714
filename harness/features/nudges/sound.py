"""Whether a push rings: not in a meeting, and no plan or review once a week's go unanswered."""

from dataclasses import replace
from datetime import datetime, timedelta

from sqlalchemy import Connection, select

from harness.dispatch.feature import OnSent
from harness.features.calendar.agenda import Calendars
from harness.messages.reply import reply
from harness.outbox.cards import Post
from harness.outbox.outbox import Outbox
from harness.people.person import Actor
from harness.store.flags import read_flag, set_flag
from harness.store.tables import cards

UNANSWERED_FOR = timedelta(days=7)
AFRESH, SAID = "unanswered_from", "said_silent"
GOING_SILENT = (
    "I haven't heard from you for a week, so plans and reviews now come without a sound. "
    "Deadlines and reminders still ring. Any message or tap brings the sound back."
)


async def is_in_meeting(actor: Actor, calendars: Calendars) -> bool:
    agenda, now = await calendars.cached_agenda(actor), actor.clock()
    return agenda is not None and any(m.start <= now < m.end for m in agenda.meetings)


async def post_daily(
    actor: Actor, post: Post, on_sent: OnSent, outbox: Outbox, calendars: Calendars
) -> None:
    """Sends a plan or a review."""
    person, now = actor.person, actor.now
    heard = (person.active_at or person.created_at).isoformat()
    is_ignored, has_said = await outbox.database.read(
        lambda db: (_is_ignored(db, actor), read_flag(db, person.id, SAID) == heard)
    )
    if is_ignored and not has_said:
        await outbox.post(
            Post(person.id, f"{SAID}:{heard}", post.to, reply(GOING_SILENT), "push", True)
        )

    def record_sent(db: Connection) -> None:
        on_sent(db)
        if is_ignored:
            set_flag(db, person.id, SAID, now, heard)  # Each time, so that it does not expire.

    silent = is_ignored or await is_in_meeting(actor, calendars)
    await outbox.post(replace(post, silent=silent), along_with=record_sent)


def start_afresh(db: Connection, actor: Actor) -> None:
    """After a pause or days off, which are not days of going unanswered."""
    set_flag(db, actor.person_id, AFRESH, actor.now, actor.now.isoformat())


def _is_ignored(db: Connection, actor: Actor) -> bool:
    person, afresh = actor.person, read_flag(db, actor.person_id, AFRESH)
    starts = [
        person.active_at or person.created_at,
        *([datetime.fromisoformat(afresh)] if afresh else []),
    ]
    unanswered = select(cards.c.id).where(
        cards.c.person_id == person.id,
        cards.c.kind.in_(("push", "nudge")),
        cards.c.created_at > max(starts),
        cards.c.created_at <= actor.now - UNANSWERED_FOR,
    )
    return db.execute(unanswered.limit(1)).first() is not None
