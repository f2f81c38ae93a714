"""How long each kind of row is kept."""

from collections.abc import Callable, Sequence
from datetime import datetime, timedelta

from sqlalchemy import Connection, Executable, delete, exists, select, update

from harness.store import tables
from harness.store.flags import read_flag, set_flag
from harness.store.full_text import drop_deleted_words

KEPT = {
    "uploads": timedelta(days=1),
    "conversations": timedelta(days=7),
    "exchanges": timedelta(days=365),
    "inbox": timedelta(days=30),
    "flags": timedelta(days=60),
    "cards": timedelta(days=90),
    "journal": timedelta(days=90),
    "spend": timedelta(days=400),
}


MIN_INTERVAL = timedelta(hours=20)
"""Just under the day between two prunings."""
LAST_PRUNED = "pruned"
Expired = Callable[[datetime], Executable | Callable[[Connection], None]]
"""Makes the statement that deletes a feature's old rows, or a function where one is not enough."""


def prune_daily(db: Connection, now: datetime, expired: Sequence[Expired]) -> None:
    """Prunes as of the last time, so a clock that is years ahead for hours erases nothing."""
    owner = db.execute(select(tables.people.c.id).where(tables.people.c.is_owner)).scalar_one()
    stored = read_flag(db, owner, LAST_PRUNED)
    last = datetime.fromisoformat(stored) if stored else None
    if last and last <= now < last + MIN_INTERVAL:
        return
    if last and last < now:
        prune(db, last)
        for work in (make(last) for make in expired):
            if isinstance(work, Executable):
                db.execute(work)
            else:
                work(db)
        drop_deleted_words(db)
    set_flag(db, owner, LAST_PRUNED, now, now.isoformat())


def prune(db: Connection, now: datetime) -> None:
    """Nothing unanswered or unsent is removed, however old."""
    cards, inbox, journal = tables.cards.c, tables.inbox.c, tables.journal.c
    before = {name: now - kept for name, kept in KEPT.items()}
    is_delivered = (cards.sent_version >= cards.version) & (cards.kind != "panel")
    is_past = (journal.state != "intended") & (journal.at < before["journal"])
    db.execute(update(tables.journal).where(is_past, journal.can_undo), {"can_undo": False})
    # Deleting a memory finds its exchanges and its earlier wordings by these entries.
    said = tables.exchanges.c
    is_needed = (journal.kind == "memory") & exists().where(said.person_id == journal.person_id)
    is_needed &= journal.at >= before["exchanges"] - timedelta(days=1)
    is_awaited = tables.uploads.c.key.in_(select(inbox.key).where(~inbox.is_done))
    old = {
        tables.uploads: ~is_awaited & (tables.uploads.c.at < before["uploads"]),
        tables.conversations: tables.conversations.c.spoke_at < before["conversations"],
        tables.exchanges: tables.exchanges.c.at < before["exchanges"],
        tables.inbox: inbox.is_done & (inbox.received_at < before["inbox"]),
        tables.flags: tables.flags.c.at < before["flags"],
        tables.cards: is_delivered & (cards.created_at < before["cards"]),
        tables.journal: is_past & ~is_needed,
        tables.spend: tables.spend.c.at < before["spend"],
        tables.codes: tables.codes.c.expires_at < now,
        tables.proposals: tables.proposals.c.expires_at < now - timedelta(days=1),
    }
    for table, is_old in old.items():
        db.execute(delete(table).where(is_old))
