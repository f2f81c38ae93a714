"""How long each kind of row is kept."""

from datetime import datetime, timedelta

from sqlalchemy import Connection, delete, select

from harness.store import tables
from harness.store.marks import read_mark, set_mark

KEPT = {
    "conversations": timedelta(days=7),
    "exchanges": timedelta(days=30),
    "inbox": timedelta(days=30),
    "marks": timedelta(days=60),
    "cards": timedelta(days=90),
    "journal": timedelta(days=90),
    "plans": timedelta(days=90),
    "spend": timedelta(days=400),
}


SETTLING = timedelta(hours=20)
"""Just under the day between two prunings."""
LAST_PRUNED = "pruned"


def prune_settled(db: Connection, now: datetime) -> None:
    """Prunes as of the last time, so a clock that is years ahead for hours erases nothing."""
    owner = db.execute(select(tables.people.c.id).where(tables.people.c.is_owner)).scalar_one()
    stored = read_mark(db, owner, LAST_PRUNED)
    last = datetime.fromisoformat(stored) if stored else None
    if last and last <= now < last + SETTLING:
        return
    if last and last < now:
        prune(db, last)
    set_mark(db, owner, LAST_PRUNED, now, now.isoformat())


def prune(db: Connection, now: datetime) -> None:
    """Nothing unanswered or unsent is removed, however old."""
    cards, inbox, journal = tables.cards.c, tables.inbox.c, tables.journal.c
    before = {name: now - kept for name, kept in KEPT.items()}
    is_settled = (cards.sent_version >= cards.version) & (cards.kind != "panel")
    old = {
        tables.conversations: tables.conversations.c.spoke_at < before["conversations"],
        tables.exchanges: tables.exchanges.c.at < before["exchanges"],
        tables.inbox: inbox.is_done & (inbox.received_at < before["inbox"]),
        tables.marks: tables.marks.c.at < before["marks"],
        tables.cards: is_settled & (cards.created_at < before["cards"]),
        tables.journal: (journal.state != "intended") & (journal.at < before["journal"]),
        tables.plans: tables.plans.c.day < before["plans"].date(),
        tables.spend: tables.spend.c.at < before["spend"],
        tables.codes: tables.codes.c.expires_at < now,
        tables.proposals: tables.proposals.c.expires_at < now - timedelta(days=1),
        tables.memories: tables.memories.c.last_day < (now - timedelta(days=2)).date(),
    }
    for table, is_old in old.items():
        db.execute(delete(table).where(is_old))
