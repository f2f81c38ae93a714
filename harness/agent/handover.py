"""What a new conversation is told of the last, so that "it" and "the second one" still resolve."""

import json
import re
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import timedelta

from sqlalchemy import Connection, bindparam, select

from harness.agent import tags
from harness.agent.context.markup import changes_made, data, element
from harness.common.words import clip
from harness.dispatch import confirmation
from harness.people.person import Actor
from harness.store import journal
from harness.store.tables import exchanges, transcript

MAX_EXCHANGES = 20
MAX_BYTES = 14_000
MAX_AGE = timedelta(days=30)
RECENT = timedelta(hours=12)
MIN_EXCHANGES = 4
"""Each cold cache pays for these again, and search reaches the older ones."""
ANSWERS_LAST = timedelta(hours=1)
"""Of an exchange before the newest few, only the person's words outlast this."""
IN_DETAIL = 3
"""The newest exchanges come with their changes, their tasks and what was shown before them."""
MAX_CHANGES = 5
MAX_TASKS = 6
MAX_SHOWN = 2

_SHOWN = re.compile(r"<(?:shown|replying-to)>(.*?)</(?:shown|replying-to)>", re.DOTALL)
_LAST_CONTEXTS = (
    select(transcript.c.message)
    .where(transcript.c.conversation_id == bindparam("conversation"))
    .where(transcript.c.message.contains('"text":"<context>'))
    .order_by(transcript.c.id.desc())
    .limit(IN_DETAIL)
)


@dataclass(frozen=True)
class Handover:
    text: str = ""
    tasks: Sequence[str] = ()
    """Those last spoken of, each by its uuid or the start of it."""


def write_handover(db: Connection, actor: Actor, last_seen: Sequence[str]) -> Handover:
    """`last_seen` is from `last_shown`, if the last conversation may still be read."""
    rows = db.execute(
        select(exchanges)
        .where(exchanges.c.person_id == actor.person_id, exchanges.c.surface == actor.surface)
        .where(exchanges.c.turn != actor.key)
        .order_by(exchanges.c.id.desc())
        .limit(MAX_EXCHANGES)
    ).all()
    rows = [row for row in rows if not row.is_closed and actor.now - row.at < MAX_AGE]
    rows[MIN_EXCHANGES:] = [row for row in rows[MIN_EXCHANGES:] if actor.now - row.at < RECENT]
    if not rows:
        return Handover()
    shown = [element("shown-earlier", each) for each in last_seen]
    lines: list[str] = []
    names: list[str] = []
    room = MAX_BYTES - len("".join(shown).encode())
    for position, row in enumerate(rows):
        changes = ""
        if position < IN_DETAIL:
            entries = journal.entries_of(db, actor.person_id, row.turn)
            changes = changes_made(entries, MAX_CHANGES) + _held(db, actor, row.turn)
            names += [e.subject for e in entries if e.kind == "task" and e.subject][:MAX_CHANGES]
            names += tags.names_in(row.answered)
        room = max(0, room - len(changes.encode()))
        # The newest may take more than its share, since it is the one most likely meant.
        share = room // min(len(rows) - position, 4 if position == 0 else MAX_EXCHANGES) // 2
        asked, answered = (_cut(data(words), share) for words in (row.said, row.answered))
        if position >= MIN_EXCHANGES and actor.now - row.at > ANSWERS_LAST:
            answered = ""
        when = row.at.astimezone(actor.person.zone)
        at = f"{when:%H:%M}" if when.date() == actor.now.date() else f"{when:%a %d %b %H:%M}"
        yours = element("you", answered) if answered else ""
        lines.append(element("person", asked, at=at) + yours + changes)
        room -= len(asked.encode()) + len(answered.encode())
    is_cut = len(rows) > MIN_EXCHANGES and actor.now - rows[-1].at > ANSWERS_LAST
    note = {"omits": "your older answers"} if is_cut else {}
    text = element("earlier-conversation", "\n".join([*shown, *reversed(lines)]), **note)
    return Handover(text, list(dict.fromkeys(names))[:MAX_TASKS])


def last_shown(db: Connection, conversation: int) -> list[str]:
    """The pushes and lists that the model was told of, which no later context block repeats."""
    newest = db.scalars(_LAST_CONTEXTS, {"conversation": conversation}).all()
    messages = (json.loads(stored) for stored in reversed(newest) if _SHOWN.search(stored))
    texts = (block.get("text", "") for message in messages for block in message["content"])
    contexts = (text for text in texts if text.startswith("<context>"))
    return [shown for context in contexts for shown in _SHOWN.findall(context)][-MAX_SHOWN:]


def _held(db: Connection, actor: Actor, turn: str) -> str:
    changes = confirmation.changes(confirmation.waiting(db, actor, turn))
    listed = "; ".join(clip(change.preview, 120) for change in changes[:MAX_CHANGES])
    return element("waits-for-their-confirm", data(listed), count=len(changes)) if changes else ""


def _cut(text: str, size: int) -> str:
    """Out of the middle, since a "yes" answers the question at the end."""
    whole = text.encode()
    if len(whole) <= size:
        return text
    tail = size // 4
    start, end = whole[: size - tail], whole[len(whole) - tail :]
    return f"{start.decode(errors='ignore')}…{end.decode(errors='ignore')}"
