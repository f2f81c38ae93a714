"""The message that answers `/search`."""

from datetime import datetime
from itertools import groupby
from operator import itemgetter

from sqlalchemy import Connection

from harness.common.ids import PersonId
from harness.common.words import count, full_date
from harness.features.search.passages import Passage
from harness.messages.reply import Part, Reply, Span, Text, text
from harness.outbox import cards

TITLE = "From your history"
SPEAKERS = {"person": "You", "forwarded": "Forwarded by you", "coach": "Coach"}


def results(found: list[Passage], now: datetime) -> list[Part]:
    """The best first. Neighbours of one day share its date."""
    lines = dict.fromkeys(
        (each.at.astimezone(now.tzinfo).date(), _source(each), each.text) for each in found
    )
    parts: list[Part] = [text(TITLE, f": {count(len(lines), 'passage')}", style="heading")]
    for day, of_day in groupby(lines, itemgetter(0)):
        spans: list[Span] = []
        for _, source, words in of_day:
            lead = Span("\n") if spans else Span(f"{full_date(day, now)} · ")
            spans += [lead, Span(f"{source}: ", bold=True), Span(words)]
        parts.append(text(*spans))
    return parts


def erase_results(db: Connection, person: PersonId) -> None:
    """They quote fragments, in which erased words could not be told from the rest."""
    for card, stored in cards.stored_messages(db, person):
        if TITLE in stored:
            cards.redact(db, card, lambda shown: Reply(()) if _has_results(shown) else shown)


def _source(passage: Passage) -> str:
    return SPEAKERS.get(passage.source) or f"Note on “{passage.title}”"


def _has_results(shown: Reply) -> bool:
    headings = (part for part in shown.parts if isinstance(part, Text) and part.style == "heading")
    return any(Span(TITLE) in heading.spans for heading in headings)
