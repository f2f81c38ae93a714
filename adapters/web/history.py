"""The conversation so far, for a client that has just connected."""

from collections import defaultdict
from dataclasses import asdict

from sqlalchemy import Connection

from adapters.web.wire import Json, client_id, drawn
from harness.common.ids import CardId, PersonId, SurfaceName
from harness.dispatch.local_history import recent_turns
from harness.outbox import cards

MAX_CARDS = 100


def read(db: Connection, person: PersonId, surface: SurfaceName) -> list[Json]:
    """As events, oldest first."""
    asked, spent = recent_turns(db, person, surface, 2 * MAX_CARDS)
    questions: defaultdict[CardId, list[Json]] = defaultdict(list)
    for question in asked:
        event = {"type": "said", "id": client_id(question.key), "text": question.text}
        questions[question.card].append(event | {"is_waiting": not question.is_answered})
    costs: defaultdict[CardId, list[Json]] = defaultdict(list)
    for card, usage in spent:
        costs[card].append(asdict(usage) | {"type": "usage", "card": card})
    events: list[Json] = []
    for stored in reversed(cards.history(db, person, surface, MAX_CARDS)):
        if stored.reply.parts:
            answer = {"type": "reply", "card": stored.id, "reply": drawn(stored.reply, stored.id)}
            events += [*questions.pop(stored.id, ()), answer, *costs[stored.id]]
    return events + [said for turn in questions.values() for said in turn if said["is_waiting"]]
