"""The conversation so far, for a client that has just connected."""

from collections import defaultdict
from dataclasses import asdict

from sqlalchemy import Connection

from adapters.web.wire import Json, client_id, drawn
from harness.common.ids import CardId, PersonId, SurfaceName
from harness.dispatch.commands import without_secrets
from harness.dispatch.feature import Registry
from harness.dispatch.local_history import recent_turns
from harness.messages.incoming import IncomingMessage
from harness.outbox import cards

MAX_CARDS = 100


def said(features: Registry, message: IncomingMessage) -> Json:
    return {
        "type": "said",
        "id": client_id(message.key),
        "text": without_secrets(features, message.text),
        "files": [attachment.name for attachment in message.attachments],
        "at": message.at.isoformat(),
    }


def read(db: Connection, features: Registry, person: PersonId, surface: SurfaceName) -> list[Json]:
    """As events, oldest first."""
    asked, spent = recent_turns(db, person, surface, 2 * MAX_CARDS)
    questions: defaultdict[CardId, list[Json]] = defaultdict(list)
    for question in asked:
        event = said(features, question.said)
        questions[question.card].append(event | {"is_waiting": not question.is_answered})
    costs: defaultdict[CardId, list[Json]] = defaultdict(list)
    for card, usage in spent:
        costs[card].append(asdict(usage) | {"type": "usage", "card": card})
    events: list[Json] = []
    for stored in reversed(cards.history(db, person, surface, MAX_CARDS)):
        if stored.reply.parts:
            answer = {"type": "reply", "card": stored.id, "reply": drawn(stored.reply, stored.id)}
            answer["at"] = stored.created_at.isoformat()
            events += [*questions.pop(stored.id, ()), answer, *costs[stored.id]]
    return events + [each for turn in questions.values() for each in turn if each["is_waiting"]]
