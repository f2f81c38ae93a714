"""The one gate: which of the model's changes wait for the person's tap."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from datetime import timedelta
from typing import Any

from sqlalchemy import ColumnElement, Connection, select, update

from harness.common.codec import Codec, digest
from harness.people.person import Actor
from harness.store import journal
from harness.store.database import upsert
from harness.store.tables import proposals

MAX_UNCONFIRMED = 5
"""Existing things that the model may change in one turn by itself."""
LIFETIME = timedelta(minutes=30)
HELD = (
    "Not done yet. This turn deletes something or changes more than "
    f"{MAX_UNCONFIRMED} things, so the person sees a preview with a Confirm button, and only "
    "their tap carries it out. Say so briefly; do not call it again."
)


@dataclass(frozen=True)
class Effect:
    """What one item of a tool call would do to things that exist."""

    name: str
    """What to call the thing in a sentence."""
    version: str
    """A digest of the thing as it is now."""
    preview: str = ""
    subjects: tuple[str, ...] = ()
    """All that would change, as the journal names them. None, if it is already as asked."""
    is_destructive: bool = False
    is_left_out: bool = False
    """The person has taken it out of the preview."""

    @property
    def key(self) -> str:
        return digest(self.subjects, self.preview)


@dataclass(frozen=True)
class Proposal:
    """A tool call that has not been run."""

    tool: str
    arguments: dict[str, Any]
    effects: tuple[Effect, ...]


@dataclass(frozen=True)
class Proposed:
    """All that one turn has proposed."""

    calls: list[Proposal]
    is_expired: bool
    answered_by: str | None


PROPOSALS: Codec[list[Proposal]] = Codec(list[Proposal])


def hold_if_risky(
    db: Connection, actor: Actor, calls: Sequence[Proposal], kinds: Collection[str]
) -> bool:
    """Judges a response's calls together, and with the turn's earlier changes of these kinds."""
    if not is_risky(db, actor, calls, kinds):
        return False
    earlier = waiting(db, actor, actor.key)
    hold(db, actor, actor.key, [*earlier, *(call for call in calls if call not in earlier)])
    return True


def is_risky(
    db: Connection, actor: Actor, calls: Sequence[Proposal], kinds: Collection[str]
) -> bool:
    """Once a turn has something waiting, all its later changes wait too."""
    history = journal.entries_of(db, actor.person_id, actor.key)
    done = [entry for entry in history if entry.state == "done" and entry.kind in kinds]
    effects = [effect for call in calls for effect in call.effects if effect.subjects]
    touched = {entry.subject for entry in done}.union(*(effect.subjects for effect in effects))
    existing = touched - {entry.subject for entry in done if entry.before is None}
    is_much = len(existing) > MAX_UNCONFIRMED or any(e.is_destructive for e in effects)
    return bool(effects) and (is_much or is_waiting(db, actor, actor.key))


def is_waiting(db: Connection, actor: Actor, turn: str) -> bool:
    """The turn may be a group of keys."""
    is_group = turn.endswith(journal.GROUP_END)
    return any(is_group or key == turn for key in unanswered(db, actor, turn))


def unanswered(db: Connection, actor: Actor, prefix: str) -> list[str]:
    """The keys of the previews."""
    theirs = proposals.c.person_id == actor.person_id, proposals.c.used_by.is_(None)
    begins = proposals.c.key.startswith(prefix, autoescape=True)
    return list(db.scalars(select(proposals.c.key).where(begins, *theirs)))


def hold(db: Connection, actor: Actor, turn: str, calls: list[Proposal]) -> None:
    row = {"person_id": actor.person_id, "key": turn, "expires_at": actor.clock() + LIFETIME}
    upsert(db, proposals, {**row, "edits": PROPOSALS.dump(calls), "used_by": None})


def load(db: Connection, actor: Actor, turn: str) -> Proposed | None:
    row = db.execute(select(proposals).where(*_of(actor, turn))).first()
    if row is None:
        return None
    is_expired = (
        row.used_by is None and not timedelta() < row.expires_at - actor.clock() <= LIFETIME
    )
    return Proposed(PROPOSALS.load(row.edits), is_expired, row.used_by)


def waiting(db: Connection, actor: Actor, turn: str) -> list[Proposal]:
    proposed = load(db, actor, turn)
    return proposed.calls if proposed and proposed.answered_by is None else []


def changes(calls: Sequence[Proposal]) -> list[Effect]:
    """Two tasks may read alike, but one change asked for twice is one."""
    return list({e.key: e for call in calls for e in call.effects if e.subjects}.values())


def fingerprint(calls: Sequence[Proposal]) -> str:
    """Tells whether a preview has grown since it was drawn."""
    return digest([change.key for change in changes(calls)])


def leave_out(db: Connection, actor: Actor, turn: str, key: str, *, is_left_out: bool) -> None:
    def marked(effect: Effect) -> Effect:
        return replace(effect, is_left_out=is_left_out) if effect.key == key else effect

    if calls := waiting(db, actor, turn):
        calls = [replace(call, effects=tuple(map(marked, call.effects))) for call in calls]
        db.execute(update(proposals).where(*_of(actor, turn)), {"edits": PROPOSALS.dump(calls)})


def mark_answered(db: Connection, actor: Actor, turn: str, calls: Sequence[Proposal]) -> None:
    """A rerun after a crash needs the calls. The previews go, since one may quote a memory."""
    bare = [
        replace(call, effects=tuple(replace(e, name="", preview="") for e in call.effects))
        for call in calls
    ]
    answer = {"used_by": actor.key, "edits": PROPOSALS.dump(bare)}
    db.execute(update(proposals).where(*_of(actor, turn)), answer)


def _of(actor: Actor, turn: str) -> tuple[ColumnElement[bool], ...]:
    return proposals.c.person_id == actor.person_id, proposals.c.key == turn
