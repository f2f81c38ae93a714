"""The conversation so far, for a client that has just connected."""

from collections import defaultdict
from dataclasses import asdict
from datetime import datetime

from sqlalchemy import Connection, select, update

from adapters.web.wire import Json, client_id, drawn
from harness.common.ids import CardId, PersonId, SurfaceName
from harness.messages.events import Usage
from harness.messages.incoming import INCOMING, IncomingMessage
from harness.outbox import cards
from harness.store import tables
from harness.store.flags import drop_flags, read_flags, set_flag
from harness.store.tables import inbox, spend

MAX_CARDS = 100
FIGURES = [name for name in asdict(Usage()) if name != "type"]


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


def read(db: Connection, person: PersonId, surface: SurfaceName) -> list[Json]:
    """As events, oldest first. Commands are left out: their words are never kept."""
    rows = db.execute(
        select(inbox.c.key, inbox.c.turn, inbox.c.payload, inbox.c.is_done)
        .where(inbox.c.person_id == person, inbox.c.surface == surface, inbox.c.lane == "turn")
        .order_by(inbox.c.id.desc())
        .limit(2 * MAX_CARDS)
    ).all()
    questions: defaultdict[CardId, list[Json]] = defaultdict(list)
    for row in reversed(rows):
        said = row.payload and INCOMING.load(row.payload)
        # Without a message, it is a request that a button made in the person's name.
        if isinstance(said, IncomingMessage) and said.message:
            event = {"type": "said", "id": client_id(row.key), "text": said.text}
            card = cards.card_id(person, row.turn or row.key)
            questions[card].append(event | {"is_waiting": not row.is_done})
    costs: defaultdict[CardId, list[Json]] = defaultdict(list)
    of_turns = spend.c.person_id == person, spend.c.turn.in_({row.turn for row in rows})
    for cost in db.execute(select(spend).where(*of_turns)).mappings():
        card = cards.card_id(person, cost["turn"])
        costs[card].append({"type": "usage", "card": card} | {name: cost[name] for name in FIGURES})
    events: list[Json] = []
    for stored in reversed(cards.history(db, person, surface, MAX_CARDS)):
        if stored.reply.parts:
            answer = {"type": "reply", "card": stored.id, "reply": drawn(stored.reply, stored.id)}
            events += [*questions.pop(stored.id, ()), answer, *costs[stored.id]]
    return events + [said for turn in questions.values() for said in turn if said["is_waiting"]]
