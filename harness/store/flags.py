"""Facts of the form "this has been done for this person", which make things happen once."""

from datetime import datetime

from sqlalchemy import ColumnElement, Connection, delete, select

from harness.common.ids import PersonId
from harness.store.database import insert_new, upsert, value_of
from harness.store.tables import flags


def claim_flag(db: Connection, person: PersonId, key: str, now: datetime) -> bool:
    """True the first time."""
    return insert_new(db, flags, person_id=person, key=key, at=now)


def set_flag(db: Connection, person: PersonId, key: str, now: datetime, value: str = "") -> None:
    upsert(db, flags, {"person_id": person, "key": key, "value": value, "at": now})


def read_flag(db: Connection, person: PersonId, key: str) -> str | None:
    found = select(flags.c.value).where(flags.c.person_id == person, flags.c.key == key)
    return value_of(db, found, str)


def read_flags(db: Connection, person: PersonId, prefix: str) -> dict[str, str]:
    found = select(flags.c.key, flags.c.value).where(*_starting(person, prefix))
    return {row.key: row.value for row in db.execute(found)}


def drop_flags(db: Connection, person: PersonId, prefix: str) -> None:
    db.execute(delete(flags).where(*_starting(person, prefix)))


def _starting(person: PersonId, prefix: str) -> tuple[ColumnElement[bool], ...]:
    return flags.c.person_id == person, flags.c.key.startswith(prefix, autoescape=True)
