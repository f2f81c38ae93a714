"""The calendar that a person's blocks are written to. Its password is never in the database."""

from sqlalchemy import Column, Connection, Table, Text, select

from harness.common.ids import PersonId
from harness.store.tables import Instant, metadata, person_column, required

calendar_links = Table(
    "calendar_links",
    metadata,
    person_column(key=True),
    required("url", Text),
    Column("failing_since", Instant),
    Column("told", Text),
)


def is_linked(db: Connection, person: PersonId) -> bool:
    theirs = select(calendar_links).where(calendar_links.c.person_id == person)
    return db.execute(theirs).first() is not None
