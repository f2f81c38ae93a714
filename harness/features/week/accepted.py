"""The blocks that a person has accepted or pinned, as stored."""

from collections.abc import Iterable
from datetime import UTC, datetime

from sqlalchemy import Connection, delete, insert, select

from harness.common.ids import PersonId
from harness.features.week.model import Block, from_minute, to_minute
from harness.features.week.tables import blocks


def load(db: Connection, person: PersonId, since: datetime) -> tuple[Block, ...]:
    """Those that end after `since`, in order."""
    theirs = select(blocks).where(blocks.c.person_id == person, blocks.c.end > since)
    return tuple(
        Block(row.task, to_minute(row.start), to_minute(row.end), row.is_pinned)
        for row in db.execute(theirs.order_by(blocks.c.start, blocks.c.task))
    )


def store(db: Connection, person: PersonId, since: datetime, kept: Iterable[Block]) -> None:
    """In place of all that end after `since`."""
    db.execute(delete(blocks).where(blocks.c.person_id == person, blocks.c.end > since))
    for block in kept:
        span = {"start": from_minute(block.start, UTC), "end": from_minute(block.end, UTC)}
        key = {"person_id": person, "task": block.uuid}
        db.execute(insert(blocks), key | span | {"is_pinned": block.is_pinned})
