"""The events that the coach has written. No title is kept."""

from dataclasses import asdict, dataclass, fields
from datetime import datetime
from typing import Literal

from sqlalchemy import Column, Connection, Table, Text, delete, select

from harness.common.ids import PersonId, TaskId
from harness.store.database import upsert
from harness.store.tables import Instant, metadata, person_column, required

State = Literal["unsure", "written", "theirs"]
"""Unsure while it is being made or removed. Theirs once they have edited or deleted it."""

calendar_events = Table(
    "calendar_events",
    metadata,
    person_column(key=True),
    Column("calendar", Text, primary_key=True),
    Column("uid", Text, primary_key=True),
    required("task", Text),
    required("start", Instant),
    required("end", Instant),
    required("checksum", Text),
    required("state", Text),
)


@dataclass(frozen=True)
class Entry:
    calendar: str
    uid: str
    task: TaskId
    start: datetime
    end: datetime
    checksum: str
    state: State


def load(db: Connection, person: PersonId, calendar: str) -> list[Entry]:
    c = calendar_events.c
    found = select(*(c[field.name] for field in fields(Entry)))
    found = found.where(c.person_id == person, c.calendar == calendar).order_by(c.start, c.uid)
    return [Entry(*row) for row in db.execute(found)]


def save(db: Connection, person: PersonId, entry: Entry) -> None:
    upsert(db, calendar_events, {"person_id": person, **asdict(entry)})


def drop(db: Connection, person: PersonId, entry: Entry) -> None:
    c = calendar_events.c
    which = c.person_id == person, c.calendar == entry.calendar, c.uid == entry.uid
    db.execute(delete(calendar_events).where(*which))
