"""The message that answers `/search`."""

from datetime import datetime
from itertools import groupby

from sqlalchemy import Connection

from harness.common.ids import PersonId
from harness.common.words import count, full_date
from harness.features.search.passages import Passage
from harness.messages.reply import Part, Reply, Span, Text, text
from harness.outbox import cards

TITLE = "From your history"
SPEAKERS = {"person": "You", "forwarded": "Forwarded by you", "coach": "Coach"}


def results(found: list[Passage], now: datetime) -> list[Part]:
    """The best first. Neighbours of one day stand under one date."""
    parts: list[Part] = [text(TITLE, f": {count(len(found), 'passage')}", style="heading")]
    for day, passages in groupby(found, lambda each: each.at.astimezone(now.tzinfo).date()):
        spans = [Span(full_date(day, now), italic=True)]
        for passage in passages:
            source = SPEAKERS.get(passage.source) or f"Note on “{passage.title}”"
            spans += [Span("\n"), Span(f"{source}: ", bold=True), Span(passage.text)]
        parts.append(text(*spans))
    return parts


def erase_results(db: Connection, person: PersonId) -> None:
    """They quote fragments, in which erased words could not be told from the rest."""
    for card, stored in cards.stored_messages(db, person):
        if TITLE in stored:
            cards.redact(db, card, lambda shown: Reply(()) if _has_results(shown) else shown)


def _has_results(shown: Reply) -> bool:
    headings = (part for part in shown.parts if isinstance(part, Text) and part.style == "heading")
    return any(Span(TITLE) in heading.spans for heading in headings)
