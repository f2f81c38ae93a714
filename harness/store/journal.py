"""Every write with its before and after: the source of receipts, undo and crash recovery."""

import json
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime
from typing import Any, Literal, Protocol

from sqlalchemy import Connection, Result, bindparam, delete, func, insert, select, update

from harness.common.codec import to_json
from harness.common.ids import PersonId, SurfaceName
from harness.store.database import value_of
from harness.store.tables import journal

Image = dict[str, Any]
Kind = str
"""What an entry is about: "task", or the kind of a feature's `Undoer`."""
State = Literal["intended", "done", "failed", "undone"]
GROUP_END = "/"
"""A key that ends in it stands for all the keys that begin with it."""

_THEIRS = select(journal).where(journal.c.person_id == bindparam("person")).order_by(journal.c.id)
_OF_KEY = _THEIRS.where(journal.c.key == bindparam("key"))
_INTENDED = _THEIRS.where(journal.c.state == "intended")
_VERSION = _THEIRS.with_only_columns(func.count(), func.max(journal.c.id)).order_by(None)


class ActorLike(Protocol):
    """What an entry needs of `Actor`, which this layer may not import."""

    @property
    def person_id(self) -> PersonId: ...
    @property
    def surface(self) -> SurfaceName | None: ...
    @property
    def key(self) -> str: ...
    @property
    def is_undoing(self) -> bool: ...
    @property
    def now(self) -> datetime: ...


@dataclass(frozen=True)
class Entry:
    id: int
    key: str
    """The turn, tap or command that made it."""
    surface: SurfaceName | None
    kind: Kind
    subject: str
    step: str
    """Names the request, so that a rerun can tell that it has been carried out."""
    state: State
    before: Image | None
    after: Image | None
    """While the state is `intended`, what the write is meant to leave."""
    summary: str
    """Its line in a receipt."""
    can_undo: bool
    at: datetime


def record(
    db: Connection,
    actor: ActorLike,
    kind: Kind,
    subject: str,
    summary: str,
    *,
    before: Image | None = None,
    after: Image | None = None,
    step: str = "",
    state: State = "done",
) -> int:
    values = {
        "person_id": actor.person_id,
        "surface": actor.surface,
        "key": actor.key,
        "kind": kind,
        "subject": subject,
        "step": step,
        "state": state,
        "before": before and to_json(before),
        "after": after and to_json(after),
        "summary": summary,
        "can_undo": bool(before or after) and not actor.is_undoing,
        "at": actor.now,
    }
    return int(db.execute(insert(journal).returning(journal.c.id), values).scalar_one())


def record_failure(db: Connection, actor: ActorLike, kind: Kind, summary: str) -> None:
    record(db, actor, kind, "", summary, state="failed")


def restate(db: Connection, entry: int, before: Image | None, after: Image) -> None:
    images = {"before": before and to_json(before), "after": to_json(after)}
    db.execute(update(journal).where(journal.c.id == entry), images)


def conclude(db: Connection, entry: int, state: State, summary: str, after: Image | None) -> None:
    values = {"state": state, "summary": summary, "after": after and to_json(after)}
    db.execute(update(journal).where(journal.c.id == entry), values)


def discard(db: Connection, entry: int) -> None:
    db.execute(delete(journal).where(journal.c.id == entry))


def mark_undone(db: Connection, entries: Iterable[int]) -> None:
    db.execute(update(journal).where(journal.c.id.in_(list(entries))).values(state="undone"))


def mark_final(db: Connection, entries: Iterable[int]) -> None:
    """They stand, and no longer have an Undo."""
    db.execute(update(journal).where(journal.c.id.in_(list(entries))).values(can_undo=False))


def erase(db: Connection, person: PersonId, kind: Kind, subject: str | None = None) -> None:
    about = [] if subject is None else [journal.c.subject == subject]
    db.execute(delete(journal).where(journal.c.person_id == person, journal.c.kind == kind, *about))


def entries_of(db: Connection, person: PersonId, key: str) -> list[Entry]:
    is_group = key.endswith(GROUP_END)
    found = _THEIRS.where(journal.c.key.startswith(key, autoescape=True)) if is_group else _OF_KEY
    return _entries(db.execute(found, {"person": person, "key": key}))


def undoable_on(db: Connection, person: PersonId, surface: SurfaceName, most: int) -> list[Entry]:
    """Newest first."""
    found = _THEIRS.where(
        journal.c.surface == surface, journal.c.state == "done", journal.c.can_undo
    )
    newest = found.order_by(None).order_by(journal.c.id.desc()).limit(most)
    return _entries(db.execute(newest, {"person": person}))


def version(db: Connection, person: PersonId) -> object:
    """Differs after anything is written for them, or erased."""
    return tuple(db.execute(_VERSION, {"person": person}).one())


def intended(db: Connection, person: PersonId) -> list[Entry]:
    return _entries(db.execute(_INTENDED, {"person": person}))


def entries_since(db: Connection, person: PersonId, kind: Kind, start: datetime) -> list[Entry]:
    found = _THEIRS.where(journal.c.state == "done", journal.c.kind == kind, journal.c.at >= start)
    return _entries(db.execute(found, {"person": person}))


def entries_about(db: Connection, person: PersonId, kind: Kind, subject: str) -> list[Entry]:
    """Those that were undone too."""
    found = _THEIRS.where(journal.c.kind == kind, journal.c.subject == subject)
    return _entries(db.execute(found, {"person": person}))


def last_undoable(
    db: Connection, person: PersonId, surface: SurfaceName | None, other_than: str = ""
) -> str | None:
    """The key of the newest turn, tap or command on that surface that can still be reversed."""
    newest = (
        select(journal.c.key)
        .where(journal.c.person_id == person, journal.c.surface == surface)
        .where(journal.c.state == "done", journal.c.can_undo, journal.c.key != other_than)
        .order_by(journal.c.id.desc())
        .limit(1)
    )
    return value_of(db, newest, str)


def _entries(found: Result[Any]) -> list[Entry]:
    return [
        Entry(
            row.id,
            row.key,
            row.surface,
            row.kind,
            row.subject,
            row.step,
            row.state,
            row.before and json.loads(row.before),
            row.after and json.loads(row.after),
            row.summary,
            row.can_undo,
            row.at,
        )
        for row in found
    ]
