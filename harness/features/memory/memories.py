"""What the coach remembers about a person. Only they, or the model's explicit tools, write it."""

from dataclasses import asdict, dataclass, replace
from datetime import date
from typing import Literal, get_args

from rapidfuzz import fuzz, utils
from sqlalchemy import ColumnElement, Connection, bindparam, delete, insert, select, update

from harness.agent.forgetting import (
    drop_transcript,
    erase_conversations,
    erase_traces,
    turn_confirmed_by,
    turns_naming,
)
from harness.agent.traces import Traces
from harness.common.codec import digest
from harness.common.errors import CoachError
from harness.common.ids import CardId, SurfaceName
from harness.common.words import full_date, sentence
from harness.dispatch.feature import Erasure, Registry
from harness.features.memory.tables import memories
from harness.messages.reply import ActionType
from harness.people.person import Actor, Person
from harness.store import journal
from harness.store.flags import read_flag, set_flag
from harness.store.journal import Entry, Image

MemoryType = Literal["profile", "vision", "preference", "pattern", "strategy"]
TYPES: tuple[MemoryType, ...] = get_args(MemoryType)

MEMORIES = ActionType[str, str]("memories")
"""The list view. Its arguments are "panel" or "", and a page."""

MAX_MEMORIES = 60
MAX_CHARACTERS = 4000
MAX_MEMORY_CHARS = 400
NEAR_DUPLICATE = 85

_BY_PERSON = (
    select(memories).where(memories.c.person_id == bindparam("person")).order_by(memories.c.id)
)


@dataclass(frozen=True)
class Memory:
    name: str
    """The id that the model and the buttons use."""
    type: MemoryType
    content: str
    surface: SurfaceName | None
    """Where its present words were written."""
    is_shared: bool = False
    """Also seen on scoped surfaces other than `surface`."""
    last_day: date | None = None

    def is_seen_on(self, surface: SurfaceName | None, person: Person) -> bool:
        return self.is_shared or self.surface == surface or not person.scope_on(surface).is_scoped


def visible(db: Connection, actor: Actor) -> list[Memory]:
    return [m for m in _all(db, actor) if m.is_seen_on(actor.surface, actor.person)]


def find(db: Connection, actor: Actor, name: str) -> Memory:
    for memory in visible(db, actor):
        if memory.name == name.strip():
            return memory
    raise CoachError("That memory is no longer there.")


def save(
    db: Connection, actor: Actor, type_: MemoryType, content: str, last_day: date | None = None
) -> Memory:
    content = _checked(content, last_day, actor)
    name = digest(actor.person.secret, actor.key, content, length=8)
    for known in visible(db, actor):
        if known.name == name:
            return known
        likeness = fuzz.token_sort_ratio(known.content, content, processor=utils.default_process)
        is_same = known.content.casefold() == content.casefold()
        if is_same or (actor.is_model and likeness >= NEAR_DUPLICATE):
            raise AlreadyKnown(known)
    if actor.is_model and read_flag(db, actor.person_id, _tombstone(actor, content)) is not None:
        raise CoachError(
            "That was deleted from memory lately, so I did not save it again.",
            remedy="To bring it back, use /memory add.",
        )
    memory = Memory(name, type_, content, actor.surface, last_day=last_day)
    _require_room(db, actor, memory)
    db.execute(insert(memories), {"person_id": actor.person_id, **asdict(memory)})
    summary = sentence(f"Remembered this: {_wording(memory, actor)}")
    journal.record(db, actor, "memory", name, summary, after=_image(memory))
    return memory


def revise(db: Connection, actor: Actor, changed: Memory) -> Memory:
    """Takes a memory from `find` with some fields replaced."""
    old = find(db, actor, changed.name)
    new = replace(changed, content=_checked(changed.content, changed.last_day, actor))
    if new == old:
        return old
    if new.content != old.content and not actor.is_undoing:
        # Reworded text is hidden from other scoped surfaces until it is shared again.
        new = replace(new, surface=actor.surface, is_shared=False)
    _require_room(db, actor, new)
    db.execute(update(memories).where(*_named(actor, new.name)), asdict(new))
    was = f"{old.content} → " if old.content != new.content else ""
    moved = f" It is now a {new.type} memory." if old.type != new.type else ""
    sharing = " It is shared with every surface." if new.is_shared else " It is no longer shared."
    summary = sentence(f"Changed a memory: {was}{_wording(new, actor)}") + moved
    hidden_from = [
        name
        for name in actor.person.preferences.scopes
        if old.is_seen_on(name, actor.person) and not new.is_seen_on(name, actor.person)
    ]
    for surface in hidden_from:
        drop_transcript(db, actor.person_id, surface)
    if hidden_from and was:
        names = " and ".join(map(str.title, hidden_from))
        summary += f" It is hidden from {names} until you share it."
    elif old.is_shared != new.is_shared:
        summary += sharing
    before, after = _image(old), _image(new)
    asked_in = turn_confirmed_by(db, actor.person_id, actor.key)
    journal.record(
        db, actor, "memory", new.name, summary, before=before, after=after, step=asked_in
    )
    return new


def forget(features: Registry, db: Connection, actor: Actor, name: str) -> None:
    """Erases it with all that holds any wording that it has had, so it cannot be undone."""
    memory = find(db, actor, name)
    writes = journal.entries_about(db, actor.person_id, "memory", memory.name)
    turns = {turn for entry in writes for turn in (entry.key, entry.step) if turn}
    traces = Traces(
        {memory.content, *(entry.before["content"] for entry in writes if entry.before)},
        turns | turns_naming(db, actor.person_id, memory.name),
    )
    db.execute(delete(memories).where(*_named(actor, memory.name)))
    journal.erase(db, actor.person_id, "memory", memory.name)
    erase_traces(db, actor.person_id, traces, MEMORIES.name)
    features.erase_all(db, actor, Erasure(traces.are_in, traces.may_be_in))
    set_flag(db, actor.person_id, _tombstone(actor, memory.content), actor.now)
    journal.record(db, actor, "memory", "", f"Forgot a {memory.type} memory for good.")


def forget_everything(
    features: Registry, db: Connection, actor: Actor, keep: CardId | None = None
) -> None:
    """`keep` is the card that will show the receipt."""
    db.execute(delete(memories).where(memories.c.person_id == actor.person_id))
    journal.erase(db, actor.person_id, "memory")
    erase_conversations(db, actor.person_id, keep=keep)
    features.erase_all(db, actor, Erasure())
    journal.record(db, actor, "memory", "", "Erased all memories and conversations.")


def undo(db: Connection, actor: Actor, entry: Entry) -> None:
    memory = find(db, actor, entry.subject)
    if _image(memory) != entry.after:
        raise CoachError(f"Kept the memory “{memory.content}”: it has changed since.")
    if entry.before:
        last_day = entry.before["last_day"] and date.fromisoformat(entry.before["last_day"])
        earlier = replace(Memory(**entry.before), last_day=last_day)
        revise(db, replace(actor, is_undoing=True), earlier)
    else:
        db.execute(delete(memories).where(*_named(actor, memory.name)))
        summary = sentence(f"Took back a memory: {memory.content}")
        journal.record(db, actor, "memory", memory.name, summary)


class AlreadyKnown(CoachError):
    """Not a failure: nothing needed storing."""

    def __init__(self, known: Memory) -> None:
        super().__init__(f"I already remember “{known.content}”.")
        self.known = known


def _all(db: Connection, actor: Actor) -> list[Memory]:
    today = actor.now.date()
    return [
        Memory(row.name, row.type, row.content, row.surface, row.is_shared, row.last_day)
        for row in db.execute(_BY_PERSON, {"person": actor.person_id})
        if row.last_day is None or row.last_day >= today
    ]


def _checked(content: str, last_day: date | None, actor: Actor) -> str:
    content = " ".join(content.replace("\0", "").split())
    if not 0 < len(content) <= MAX_MEMORY_CHARS:
        raise CoachError(
            f"A memory needs 1 to {MAX_MEMORY_CHARS} characters.", remedy="Keep it brief."
        )
    if last_day and last_day < actor.now.date():
        raise CoachError("That memory's last day has already passed.")
    return content


def _require_room(db: Connection, actor: Actor, memory: Memory) -> None:
    others = [other.content for other in _all(db, actor) if other.name != memory.name]
    if len(others) >= MAX_MEMORIES or len("".join(others) + memory.content) > MAX_CHARACTERS:
        raise CoachError(
            f"Memory is full ({MAX_MEMORIES} entries or {MAX_CHARACTERS:,} characters), "
            "so that was not saved.",
            remedy="Merge or delete some memories first.",
        )


def _wording(memory: Memory, actor: Actor) -> str:
    until = f" (until {full_date(memory.last_day, actor.now)})" if memory.last_day else ""
    return memory.content + until


def _image(memory: Memory) -> Image:
    return asdict(memory) | {"last_day": memory.last_day and memory.last_day.isoformat()}


def _tombstone(actor: Actor, content: str) -> str:
    return f"forgotten:{digest(actor.person.secret, content.casefold().rstrip('.'))}"


def _named(actor: Actor, name: str) -> tuple[ColumnElement[bool], ...]:
    return memories.c.person_id == actor.person_id, memories.c.name == name
