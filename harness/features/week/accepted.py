"""The blocks that a person has accepted or pinned, as stored."""

from collections.abc import Iterable
from datetime import UTC, datetime

from sqlalchemy import Connection, bindparam, delete, select

from harness.common.ids import PersonId
from harness.features.week.model import Block, from_minute, to_minute
from harness.features.week.tables import blocks
from harness.store.database import upsert

_SINCE = (
    select(blocks)
    .where(blocks.c.person_id == bindparam("person"), blocks.c.end > bindparam("since"))
    .order_by(blocks.c.start, blocks.c.task)
)


def load(db: Connection, person: PersonId, since: datetime) -> tuple[Block, ...]:
    """Those that end after `since`, in order."""
    return tuple(
        Block(row.task, to_minute(row.start), to_minute(row.end), row.is_pinned)
        for row in db.execute(_SINCE, {"person": person, "since": since})
    )


def swap(db: Connection, person: PersonId, old: Iterable[Block], new: Iterable[Block]) -> None:
    for block in old:
        which = blocks.c.task == block.uuid, blocks.c.start == from_minute(block.start, UTC)
        db.execute(delete(blocks).where(blocks.c.person_id == person, *which))
    for block in new:
        span = {"start": from_minute(block.start, UTC), "end": from_minute(block.end, UTC)}
        key = {"person_id": person, "task": block.uuid}
        upsert(db, blocks, key | span | {"is_pinned": block.is_pinned})
