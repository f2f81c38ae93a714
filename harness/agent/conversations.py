"""One person's talk on one surface. It is only ever appended to, or replaced by a new one."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import datetime, timedelta

from sqlalchemy import Connection, bindparam, delete, insert, select, update

from harness.agent import cache
from harness.agent.cache import Lives
from harness.agent.context.tasks import Baseline
from harness.agent.exchanges import pieces_said
from harness.agent.handover import Handover, last_shown, write_handover
from harness.agent.runtimes.runtime import MAX_ROUNDS, Message
from harness.common.codec import to_json
from harness.common.words import clip
from harness.people.person import Actor
from harness.store import journal
from harness.store.database import insert_new
from harness.store.full_text import indexed
from harness.store.tables import conversations, exchanges, spend, transcript
from harness.taskwarrior.records import Record

LARGEST = 66_000
"""Bytes of history, past which a new conversation starts."""
IMAGE_WEIGHT = 6000
MAX_SILENCE = timedelta(hours=4)
HABITS_LAST = timedelta(days=30)
"""Older requests have no say in the cache's life."""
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
_IS_ITS = transcript.c.conversation_id == bindparam("conversation")
_TRANSCRIPT = (
    select(transcript.c.turn, transcript.c.message).where(_IS_ITS).order_by(transcript.c.id)
)
_LAST_TURN = select(transcript.c.turn).where(_IS_ITS).order_by(transcript.c.id.desc()).limit(1)
_ATTACHMENT = _LAST_TURN.where(
    transcript.c.message.contains('"type":"image"') | transcript.c.message.contains("<file ")
)
_EVERYONES_TIMES = select(exchanges.c.at).order_by(exchanges.c.id.desc()).limit(cache.GAPS_WEIGHED)
# A row for each request, so that a turn's second call counts as a gap of nothing.
_THEIR_TIMES = (
    select(exchanges.c.at)
    .select_from(spend)
    .join(
        exchanges, (exchanges.c.person_id == spend.c.person_id) & (exchanges.c.turn == spend.c.turn)
    )
    .where(spend.c.person_id == bindparam("person"), spend.c.at > bindparam("since"))
    .where(exchanges.c.surface == bindparam("surface"))
    .order_by(spend.c.at.desc())
    .limit(cache.GAPS_WEIGHED + MAX_ROUNDS)
)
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
    cache: Lives = field(default_factory=Lives)
    last_turn: tuple[str, datetime] | None = None
    """Its key, and when it ended."""
    is_erased: bool = False
    """It was forgotten while a turn was running, so that turn keeps nothing."""


def open_conversation(
    db: Connection, actor: Actor, fingerprint: str, *, afresh: bool = False, is_cached: bool = False
) -> Conversation:
    """`fingerprint` stands for all that it is bound to: runtime, model, prompt, tools.

    Once the cache is cold, a new one is cheaper than all the old context blocks.
    """
    times, lives = [], Lives()
    if is_cached:
        times = list(db.scalars(_THEIR_TIMES, _here(actor) | {"since": actor.now - HABITS_LAST}))
        lives = cache.lives_after([actor.now, *db.scalars(_EVERYONES_TIMES)], [actor.now, *times])
    row = db.execute(_CURRENT, _here(actor)).first()
    shown, baseline = [], None
    if row and row.turns and row.fingerprint == fingerprint and not afresh:
        its = {"conversation": row.id}
        baseline = Baseline(**json.loads(row.baseline)) if row.baseline else None
        last_turn, silence = db.scalar(_LAST_TURN, its), abs(actor.now - row.spoke_at)
        is_current = (
            row.size <= LARGEST
            and silence < MAX_SILENCE
            # A handover could not carry a picture or a file.
            and (not is_cached or silence < _last_life(times) or db.scalar(_ATTACHMENT, its))
        )
        if last_turn == actor.key or (last_turn and is_current):
            turns, messages = zip(*db.execute(_TRANSCRIPT, its), strict=True)
            history = json.loads(f"[{','.join(messages)}]")
            resumes_at = turns.index(actor.key) if last_turn == actor.key else None
            last = last_turn, row.spoke_at
            return Conversation(
                row.id, row.turns, baseline, history, resumes_at, cache=lives, last_turn=last
            )
        shown = last_shown(db, row.id)
    close(db, actor)
    values = {"person_id": actor.person_id, "surface": actor.surface, "fingerprint": fingerprint}
    made = insert(conversations).values(**values, spoke_at=actor.now).returning(conversations.c.id)
    number, handover = db.execute(made).scalar_one(), write_handover(db, actor, shown)
    return Conversation(number, baseline=baseline, handover=handover, cache=lives)


def tasks_written(
    db: Connection, actor: Actor, conversation: Conversation, *, with_shown: bool
) -> list[Record]:
    """As the last turn left them, or `with_shown`, the taps and commands here since."""
    if conversation.last_turn is None:
        return []
    key, ended = conversation.last_turn
    entries = journal.entries_of(db, actor.person_id, key)
    if with_shown:
        entries += journal.entries_since(db, actor.person_id, "task", ended)
    heard = {
        entry.subject: entry.after
        for entry in sorted(entries, key=lambda entry: entry.id)
        if entry.kind == "task" and entry.surface == actor.surface
        if entry.after and entry.state in ("done", "undone")
    }
    return list(heard.values())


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


def _last_life(times: Sequence[datetime]) -> timedelta:
    """That of the last turn's cache. A quick follow-up continues even without one."""
    before_it = [time for time in times if time != times[0]]
    return max(cache.conversation_life([*times[:1], *before_it]), cache.SHORT)


def _weight(message: Message) -> int:
    """An image costs few tokens for its bytes, so it must not end a conversation by itself."""
    content = message.get("content")
    if not isinstance(content, list):
        return len(to_json(message).encode())
    weights = (IMAGE_WEIGHT if b["type"] == "image" else len(to_json(b).encode()) for b in content)
    return 30 + sum(weights)


def _here(actor: Actor) -> dict[str, object]:
    return {"person": actor.person_id, "surface": actor.surface}
