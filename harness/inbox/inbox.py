"""What has arrived, kept until it has been dealt with."""

from collections.abc import Collection
from dataclasses import dataclass
from datetime import datetime
from typing import Literal

from sqlalchemy import Column, Connection, Executable, bindparam, select, update

from harness.common.codec import digest
from harness.common.ids import PersonId, SurfaceName
from harness.inbox import uploads
from harness.messages.incoming import INCOMING, Incoming, IncomingMessage
from harness.store.database import insert_new
from harness.store.tables import inbox

Lane = Literal["turn", "command"]
"""`turn` needs the model. `command` is taps and commands, which never wait for it."""

MAX_MESSAGES_PER_TURN = 20
MAX_ATTEMPTS = 5
"""A job that keeps crashing the process is given up, or it would block its lane for good."""

_WAITING = (
    select(inbox.c.turn, inbox.c.attempts, inbox.c.payload)
    .where(inbox.c.person_id == bindparam("person"), ~inbox.c.is_done)
    .where(inbox.c.lane == bindparam("lane"), inbox.c.surface.in_(bindparam("surfaces")))
    .order_by(inbox.c.id)
    .limit(bindparam("most"))
)
_CHANGE = update(inbox).where(inbox.c.key == bindparam("arrival"))


@dataclass
class Job:
    """A turn with every message that it answers, or one tap or command."""

    person: PersonId
    key: str
    arrivals: list[Incoming]
    attempt: int
    """More than 1 when a crash cut it short before."""
    is_new: bool
    """Neither a rerun nor a Retry, so the journal holds nothing of it yet."""
    can_restart: bool = True
    """Nothing has been shown or written yet."""
    can_cancel: bool = True
    """Its answer has not been handed to the outbox yet."""
    is_cancelled: bool = False
    must_rerun: bool = False
    keeps_words: bool = True
    kept: IncomingMessage | None = None
    """What stays of a command, for a surface that shows it again."""
    keeps_files: bool = False
    """Its answer offers Retry, which would read them again."""


def store(db: Connection, person: PersonId, arrival: Incoming, lane: Lane, now: datetime) -> bool:
    """False for a redelivery, or an edit that left the text as it was."""
    incoming = arrival if isinstance(arrival, IncomingMessage) else None
    words = incoming and digest(incoming.message, incoming.text)
    if (
        incoming
        and incoming.edited
        and db.scalar(_earlier(inbox.c.words, person, incoming)) == words
    ):
        return False
    return insert_new(
        db,
        inbox,
        person_id=person,
        key=arrival.key,
        lane=lane,
        surface=arrival.account.surface,
        message=incoming and incoming.message,
        words=words,
        payload=INCOMING.dump(arrival),
        received_at=now,
    )


def claim(db: Connection, person: PersonId, lane: Lane, surfaces: list[SurfaceName]) -> Job | None:
    most = MAX_MESSAGES_PER_TURN if lane == "turn" else 1
    wanted = {"person": person, "lane": lane, "surfaces": surfaces, "most": most}
    rows = db.execute(_WAITING, wanted).all()
    if not rows:
        return None
    first = rows[0]
    waiting = [INCOMING.load(row.payload) for row in rows if row.turn == first.turn]
    taken = [arrival for arrival in waiting if arrival.destination == waiting[0].destination]
    job = Job(person, first.turn or taken[0].key, taken, first.attempts + 1, first.turn is None)
    _change(db, job, turn=job.key, attempts=job.attempt)
    return job


def finish(db: Connection, job: Job, lane: Lane) -> None:
    # A command may hold a code or a secret URL. A turn's words are kept for Retry and for edits.
    is_erased = lane == "command" or not job.keeps_words
    erased = {"payload": job.kept and INCOMING.dump(job.kept)} if is_erased else {}
    _change(db, job, is_done=True, **erased)
    if lane == "turn" and (is_erased or not job.keeps_files):
        uploads.erase(db, [arrival.key for arrival in job.arrivals])


def release(db: Connection, job: Job) -> None:
    """Lets the next turn take these messages together with newer ones."""
    _change(db, job, turn=None, attempts=0)


def reopen(db: Connection, person: PersonId, key: str) -> bool:
    """Queues a finished turn again. False if it is queued already or its words are gone."""
    finished = update(inbox).where(
        inbox.c.person_id == person,
        inbox.c.turn == key,
        inbox.c.is_done,
        inbox.c.payload.is_not(None),
    )
    return db.execute(finished, {"is_done": False, "attempts": 0}).rowcount > 0


def earlier_version(
    db: Connection, person: PersonId, edit: IncomingMessage
) -> IncomingMessage | None:
    """The message as it stood before this edit, if its words are still kept."""
    payload = db.scalar(_earlier(inbox.c.payload, person, edit))
    earlier = payload and INCOMING.load(payload)
    return earlier if isinstance(earlier, IncomingMessage) else None


def kept_words(db: Connection, person: PersonId) -> list[tuple[str, str]]:
    """Each answered message that is still kept: its turn, and the arrival as JSON."""
    found = select(inbox.c.turn, inbox.c.payload).where(
        inbox.c.person_id == person, inbox.c.is_done, inbox.c.payload.is_not(None)
    )
    return [(turn, payload) for turn, payload in db.execute(found)]


def erase_words(
    db: Connection,
    person: PersonId,
    surface: SurfaceName | None = None,
    turns: Collection[str] | None = None,
) -> None:
    """The keys stay, so a redelivery is still known."""
    wanted = [inbox.c.person_id == person, inbox.c.is_done, inbox.c.payload.is_not(None)]
    wanted += [inbox.c.surface == surface] if surface else []
    wanted += [] if turns is None else [inbox.c.turn.in_(turns)]
    uploads.erase(db, select(inbox.c.key).where(*wanted))
    db.execute(update(inbox).where(*wanted), {"payload": None})


def erase_commands(db: Connection, person: PersonId, before: datetime) -> None:
    kept = inbox.c.lane == "command", inbox.c.is_done, inbox.c.payload.is_not(None)
    old = update(inbox).where(inbox.c.person_id == person, *kept, inbox.c.received_at < before)
    db.execute(old, {"payload": None})


def unfinished(db: Connection) -> list[tuple[PersonId, Lane]]:
    found = select(inbox.c.person_id, inbox.c.lane).where(~inbox.c.is_done).distinct()
    return [(row.person_id, row.lane) for row in db.execute(found.order_by(inbox.c.lane))]


def _earlier(column: Column[str], person: PersonId, edit: IncomingMessage) -> Executable:
    own = inbox.alias()
    itself = select(own.c.id).where(own.c.key == edit.key).scalar_subquery()
    return (
        select(column)
        .where(inbox.c.person_id == person, inbox.c.surface == edit.account.surface)
        .where(inbox.c.message == edit.message, itself.is_(None) | (inbox.c.id < itself))
        .order_by(inbox.c.id.desc())
        .limit(1)
    )


def _change(db: Connection, job: Job, **values: object) -> None:
    db.execute(_CHANGE, [{"arrival": arrival.key, **values} for arrival in job.arrivals])
