"""One person's talk on one surface. It is only ever appended to, or replaced by a new one."""

import json
import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import timedelta

from sqlalchemy import Connection, bindparam, delete, insert, select, update

from harness.agent import cache
from harness.agent.context.tasks import Baseline
from harness.agent.exchanges import pieces_said
from harness.agent.handover import Handover, write_handover
from harness.agent.runtimes.runtime import Message
from harness.common.codec import to_json
from harness.common.words import clip
from harness.people.person import Actor
from harness.store.database import insert_new
from harness.store.full_text import indexed
from harness.store.tables import conversations, exchanges, transcript

LARGEST = 66_000
"""Bytes of history, past which a new conversation starts."""
IMAGE_WEIGHT = 6000
MAX_SILENCE = timedelta(hours=4)
MAX_KEPT_CHARS = 14_000
"""Of each side of an exchange."""

_IS_HERE = (conversations.c.person_id == bindparam("person")) & (
    conversations.c.surface == bindparam("surface")
)
_CURRENT = select(conversations).where(_IS_HERE)
_EXISTS = select(conversations.c.id).where(conversations.c.id == bindparam("conversation"))
_CHANGE = update(conversations).where(conversations.c.id == bindparam("conversation"))
_GROW = _CHANGE.values(size=conversations.c.size + bindparam("weight"))
_APPEND = insert(transcript)
_TRANSCRIPT = (
    select(transcript.c.turn, transcript.c.message)
    .where(transcript.c.conversation_id == bindparam("conversation"))
    .order_by(transcript.c.id)
)
_TIMES = (
    select(exchanges.c.at)
    .where(
        exchanges.c.person_id == bindparam("person"), exchanges.c.surface == bindparam("surface")
    )
    .order_by(exchanges.c.id.desc())
    .limit(cache.GAPS_WEIGHED + 1)
)
_ATTACHED = re.compile(r'"type": ?"image"|<file ')
_DROP_EXCHANGE = delete(exchanges).where(
    exchanges.c.person_id == bindparam("person"), exchanges.c.turn == bindparam("turn")
)


@dataclass
class Conversation:
    id: int
    turns: int = 0
    baseline: Baseline | None = None
    """Before its first turn, the last conversation's, which tells what has changed since."""
    history: list[Message] = field(default_factory=list)
    resumes_at: int | None = None
    handover: Handover = field(default_factory=Handover)
    has_long_cache: bool = False
    is_erased: bool = False
    """It was forgotten while a turn was running, so that turn keeps nothing."""


def open_conversation(
    db: Connection, actor: Actor, fingerprint: str, *, afresh: bool = False, is_cached: bool = False
) -> Conversation:
    """`fingerprint` stands for all that it is bound to: runtime, model, prompt, tools.

    Once the cache is cold, a new one is cheaper than all the old context blocks.
    """
    times = list(db.scalars(_TIMES, _here(actor))) if is_cached else []
    is_long = is_cached and cache.life_after([actor.now, *times]) == cache.LONG
    row = db.execute(_CURRENT, _here(actor)).first()
    history: list[Message] = []
    baseline = None
    if row and row.turns and row.fingerprint == fingerprint and not afresh:
        stored = db.execute(_TRANSCRIPT, {"conversation": row.id}).all()
        turns = [entry.turn for entry in stored]
        resumes_at = turns.index(actor.key) if turns[-1:] == [actor.key] else None
        # A handover could not carry a picture or a file.
        lasts_longer = not is_cached or any(_ATTACHED.search(entry.message) for entry in stored)
        silence = MAX_SILENCE if lasts_longer else cache.life_after(times)
        is_current = row.size <= LARGEST and abs(actor.now - row.spoke_at) < silence
        history = json.loads(f"[{','.join(entry.message for entry in stored)}]")
        baseline = Baseline(**json.loads(row.baseline)) if row.baseline else None
        if stored and (is_current or resumes_at is not None):
            return Conversation(
                row.id, row.turns, baseline, history, resumes_at, has_long_cache=is_long
            )
    close(db, actor)
    values = {"person_id": actor.person_id, "surface": actor.surface, "fingerprint": fingerprint}
    made = insert(conversations).values(**values, spoke_at=actor.now).returning(conversations.c.id)
    number, handover = db.execute(made).scalar_one(), write_handover(db, actor, history)
    return Conversation(number, baseline=baseline, handover=handover, has_long_cache=is_long)


def close(db: Connection, actor: Actor) -> None:
    db.execute(delete(conversations).where(_IS_HERE), _here(actor))


def append(
    db: Connection, actor: Actor, conversation: Conversation, messages: Sequence[Message]
) -> None:
    growth = {"weight": sum(map(_weight, messages)), "spoke_at": actor.now}
    if not db.execute(_GROW, {"conversation": conversation.id, **growth}).rowcount:
        conversation.is_erased = True
    elif messages:
        place = {"conversation_id": conversation.id, "turn": actor.key}
        db.execute(_APPEND, [place | {"message": to_json(m)} for m in messages])


def note_received(db: Connection, conversation: Conversation, baseline: Baseline | None) -> None:
    values: dict[str, object] = {"turns": conversation.turns + 1}
    if baseline != conversation.baseline or not conversation.turns:
        values["baseline"] = baseline and to_json(vars(baseline))
    db.execute(_CHANGE, {"conversation": conversation.id, **values})


def record_exchange(
    db: Connection, actor: Actor, conversation: Conversation, asked: str, answered: str, shown: str
) -> None:
    """For a later handover, and for search. `shown` is the answer as the person read it."""
    if db.scalar(_EXISTS, {"conversation": conversation.id}) is None:
        conversation.is_erased = True
        return
    db.execute(_DROP_EXCHANGE, {"person": actor.person_id, "turn": actor.key})
    said = clip(asked.replace("\0", ""), MAX_KEPT_CHARS)
    insert_new(
        db,
        exchanges,
        person_id=actor.person_id,
        surface=actor.surface,
        turn=actor.key,
        said=said,
        answered=clip(answered.replace("\0", ""), MAX_KEPT_CHARS),
        at=actor.now,
        words=indexed(*(piece for piece, _ in pieces_said(said)), clip(shown, MAX_KEPT_CHARS)),
        is_scoped=actor.scope.is_scoped,
    )


def _weight(message: Message) -> int:
    """An image costs few tokens for its bytes, so it must not end a conversation by itself."""
    content = message.get("content")
    if not isinstance(content, list):
        return len(to_json(message).encode())
    weights = (IMAGE_WEIGHT if b["type"] == "image" else len(to_json(b).encode()) for b in content)
    return 30 + sum(weights)


def _here(actor: Actor) -> dict[str, object]:
    return {"person": actor.person_id, "surface": actor.surface}
