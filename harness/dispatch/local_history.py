"""What a surface with no message history of its own needs, to show a client what it missed."""

from dataclasses import dataclass, fields
from datetime import datetime

from sqlalchemy import Connection, select, update

from harness.common.ids import CardId, PersonId, SurfaceName
from harness.messages.events import Usage
from harness.messages.incoming import INCOMING, IncomingMessage
from harness.outbox import cards
from harness.store import tables
from harness.store.flags import drop_flags, read_flags, set_flag
from harness.store.tables import inbox, spend

FIGURES = [each.name for each in fields(Usage) if each.name in spend.c]


@dataclass(frozen=True)
class Question:
    key: str
    said: IncomingMessage
    is_answered: bool
    card: CardId
    """The card that holds its answer, or will."""


def note_unseen(
    db: Connection, person: PersonId, surface: SurfaceName, card: CardId, now: datetime
) -> None:
    set_flag(db, person, f"unseen:{surface}:{card}", now, card)


def take_unseen(db: Connection, person: PersonId, surface: SurfaceName) -> list[str]:
    """The cards that were sent while no client was there.

    Pushes that wait on the other of the page and the terminal move here, where they will be seen.
    """
    own, card = f"unseen:{surface}:", tables.cards.c
    unseen = []
    for key, name in read_flags(db, person, "unseen:").items():
        move = update(tables.cards).where(card.card == name, card.kind.in_(("push", "nudge")))
        if key.startswith(own) or db.execute(move, {"surface": surface}).rowcount:
            drop_flags(db, person, key)
            unseen.append(name)
    return unseen


def is_handled(db: Connection, key: str) -> bool:
    return bool(db.scalar(select(inbox.c.is_done).where(inbox.c.key == key)))


def recent_turns(
    db: Connection, person: PersonId, surface: SurfaceName, limit: int
) -> tuple[list[Question], list[tuple[CardId, Usage]]]:
    """What was asked, oldest first, and what each answer cost."""
    rows = db.execute(
        select(inbox.c.key, inbox.c.turn, inbox.c.payload, inbox.c.is_done)
        .where(inbox.c.person_id == person, inbox.c.surface == surface)
        .where((inbox.c.lane == "turn") | inbox.c.payload.is_not(None))
        .order_by(inbox.c.id.desc())
        .limit(limit)
    ).all()
    questions = []
    for row in reversed(rows):
        said = row.payload and INCOMING.load(row.payload)
        # Without a message, it is a request that a button made in the person's name.
        if isinstance(said, IncomingMessage) and said.message:
            card = cards.card_id(person, row.turn or row.key)
            questions.append(Question(row.key, said, row.is_done, card))
    of_turns = spend.c.person_id == person, spend.c.turn.in_({row.turn for row in rows})
    costs = [
        (cards.card_id(person, cost["turn"]), Usage(**{name: cost[name] for name in FIGURES}))
        for cost in db.execute(select(spend).where(*of_turns)).mappings()
    ]
    return questions, costs
