"""Erasing what was said, so that a deleted memory cannot come back from it."""

import json
import re
from dataclasses import replace
from datetime import datetime

from sqlalchemy import Connection, delete, select, update

from harness.agent.traces import Traces
from harness.common.ids import CardId, PersonId, SurfaceName
from harness.inbox import inbox
from harness.messages.reply import Part, Receipt, Reply, TaskCard, Text
from harness.messages.rows import row_of
from harness.outbox import cards
from harness.store.full_text import drop_deleted_words
from harness.store.tables import conversations, exchanges, proposals, transcript

_PROSE = re.compile(r'"(?:text|note)":("[^"\\]*(?:\\.[^"\\]*)*")')
"""The words of a stored card or arrival. Titles are left out, since the tasks themselves stay."""


def start_afresh(db: Connection, person: PersonId, surface: SurfaceName) -> None:
    """The next turn on that surface begins a conversation with no handover. Search keeps all."""
    drop_transcript(db, person, surface)
    there = exchanges.c.person_id == person, exchanges.c.surface == surface
    db.execute(update(exchanges).where(*there, ~exchanges.c.is_closed), {"is_closed": True})
    cards.mark_told(db, person, surface, None)


def drop_transcript(db: Connection, person: PersonId, surface: SurfaceName) -> None:
    """Its context blocks hold what that surface may no longer see. The handover remains."""
    there = conversations.c.person_id == person, conversations.c.surface == surface
    db.execute(delete(conversations).where(*there))


def drop_transcripts(db: Connection, person: PersonId) -> None:
    db.execute(delete(conversations).where(conversations.c.person_id == person))


def erase_conversations(
    db: Connection, person: PersonId, surface: SurfaceName | None = None, keep: CardId | None = None
) -> None:
    """All that was said and sent, there or anywhere. A running turn stores no more."""
    for table in (conversations, exchanges):
        there = [table.c.surface == surface] if surface else []
        db.execute(delete(table).where(table.c.person_id == person, *there))
    drop_deleted_words(db)
    inbox.erase_words(db, person, surface)
    db.execute(delete(proposals).where(proposals.c.person_id == person))
    cards.erase(db, person, surface, keep)
    # Building a view afresh would keep the receipts under it.
    for card in cards.views_with_receipts(db, person):
        if surface in (None, card.to.account.surface):
            cards.revise(db, card.id, _without_receipts)


def erase_older(db: Connection, person: PersonId, before: datetime, *, closed_too: bool) -> bool:
    """The exchanges before then, with our copies of their messages. False if there were none."""
    theirs = conversations.c.person_id == person
    db.execute(delete(conversations).where(theirs, conversations.c.spoke_at < before))
    inbox.erase_commands(db, person, before)
    is_old = (
        (exchanges.c.at < before) | exchanges.c.is_closed if closed_too else exchanges.c.at < before
    )
    gone = delete(exchanges).where(exchanges.c.person_id == person, is_old)
    if not (turns := set(db.scalars(gone.returning(exchanges.c.turn)))):
        return False
    drop_deleted_words(db)
    inbox.erase_words(db, person, turns=turns & {turn for turn, _ in inbox.kept_words(db, person)})
    answers = {cards.card_id(person, turn) for turn in turns}
    for card, _ in cards.stored_messages(db, person):
        if card in answers:
            cards.redact(db, card, lambda shown: _without(shown, Traces(())))
    return True


def turns_naming(db: Connection, person: PersonId, name: str) -> set[str]:
    """Those in which the model gave a memory's id to a tool. In text, its quotes are escaped."""
    found = select(transcript.c.turn).join(conversations).where(conversations.c.person_id == person)
    return set(db.scalars(found.where(transcript.c.message.contains(f'"{name}"', autoescape=True))))


def turn_confirmed_by(db: Connection, person: PersonId, tap: str) -> str:
    """The turn whose held changes that tap carries out, or ""."""
    held = select(proposals.c.key).where(
        proposals.c.person_id == person, proposals.c.used_by == tap
    )
    return db.scalar(held) or ""


def erase_traces(db: Connection, person: PersonId, traces: Traces, view: str) -> None:
    """Every context block holds every memory, so transcripts go. The handover remains."""
    drop_transcripts(db, person)
    turns = set(traces.turns)
    spoken = select(*exchanges.c["turn", "said", "answered"]).where(exchanges.c.person_id == person)
    for turn, said, answered in db.execute(spoken.execution_options(yield_per=500)):
        if traces.are_in(said) or traces.are_in(answered):
            turns.add(turn)
    turns.update(turn for turn, stored in inbox.kept_words(db, person) if _holds(stored, traces))
    db.execute(
        delete(exchanges).where(exchanges.c.person_id == person, exchanges.c.turn.in_(turns))
    )
    drop_deleted_words(db)
    inbox.erase_words(db, person, turns=turns)
    theirs = proposals.c.person_id == person
    held = [r.key for r in db.execute(select(proposals).where(theirs)) if traces.are_in(r.edits)]
    db.execute(delete(proposals).where(theirs, proposals.c.key.in_(held)))

    answers = {cards.card_id(person, turn) for turn in turns}
    for card, stored in cards.stored_messages(db, person):
        if card in answers or _holds(stored, traces):
            cards.redact(db, card, lambda shown: _without(shown, traces))
    for listed in cards.views_with_receipts(db, person, view):
        cards.revise(db, listed.id, _without_receipts)


def _holds(stored: str, traces: Traces) -> bool:
    if not traces.may_be_in(stored):
        return False
    return traces.are_in(" ".join(json.loads(f"[{','.join(_PROSE.findall(stored))}]")))


def _without(shown: Reply, traces: Traces) -> Reply:
    """The prose goes. Tasks, and the receipts and buttons of other changes, stay."""
    parts: list[Part] = []
    for part in shown.parts:
        if isinstance(part, Receipt):
            if lines := tuple(line for line in part.lines if not traces.are_in(line.text)):
                parts.append(replace(part, lines=lines))
        elif isinstance(part, TaskCard):
            parts.append(replace(part, note="", named_above=False))
        elif not isinstance(part, Text) or (part.buttons and not traces.are_in(row_of(part).text)):
            parts.append(part)
    return Reply(tuple(parts))


def _without_receipts(shown: Reply) -> Reply:
    return replace(shown, parts=tuple(p for p in shown.parts if not isinstance(p, Receipt)))
