"""Files of a surface that has no storage of its own, kept until their message is answered."""

import base64
from collections.abc import Collection
from datetime import datetime

from sqlalchemy import Connection, Select, delete, func, select

from harness.common.errors import CoachError
from harness.common.ids import PersonId
from harness.store.database import upsert, value_of
from harness.store.tables import uploads

MAX_HELD_BYTES = 200_000_000
"""For one person: what the largest message may carry."""


def handle_of(key: str, number: int) -> str:
    return f"{key}/{number}"


def store(
    db: Connection, person: PersonId, key: str, number: int, content: bytes, now: datetime
) -> None:
    """`key` is that of the message, which arrives after its files."""
    handle = handle_of(key, number)
    others = uploads.c.person_id == person, uploads.c.handle != handle
    held = db.scalar(select(func.sum(uploads.c.size)).where(*others)) or 0
    if held + len(content) > MAX_HELD_BYTES:
        raise CoachError(
            f"I hold at most {MAX_HELD_BYTES // 10**6} MB of files that I have yet to read.",
            remedy="Send fewer, or wait for my answer.",
        )
    row = {"handle": handle, "person_id": person, "key": key, "size": len(content), "at": now}
    upsert(db, uploads, row | {"content": base64.b64encode(content).decode()})


def load(db: Connection, handle: str) -> bytes | None:
    stored = value_of(db, select(uploads.c.content).where(uploads.c.handle == handle), str)
    return None if stored is None else base64.b64decode(stored)


def erase(db: Connection, keys: Collection[str] | Select[tuple[str]]) -> None:
    db.execute(delete(uploads).where(uploads.c.key.in_(keys)))
