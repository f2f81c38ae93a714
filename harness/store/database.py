"""Transactions, run off the event loop."""

import asyncio
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from importlib import import_module
from typing import Any, TypeVar

from sqlalchemy import Connection, Executable, Table, create_engine, event
from sqlalchemy.exc import OperationalError

from harness.common.errors import UserFacingError
from harness.store.full_text import drop_deleted_words

T = TypeVar("T")

SQLITE_PRAGMAS = (
    "busy_timeout=30000",
    "journal_mode=WAL",
    "synchronous=FULL",
    "foreign_keys=ON",
    "secure_delete=ON",
    "cache_size=-512",
)


class DatabaseDown(UserFacingError):
    """The database cannot be reached or written at present. The work is run again later."""


class Database:
    """One function is one transaction. One thread runs them all, in the order they were asked."""

    def __init__(self, url: str) -> None:
        self.is_sqlite = url.startswith("sqlite")
        # Parameters hold people's words, which must stay out of errors and logs.
        self.engine = create_engine(url, pool_pre_ping=not self.is_sqlite, hide_parameters=True)
        self._thread = ThreadPoolExecutor(1, "database")
        if self.is_sqlite:
            event.listen(self.engine, "connect", _configure_sqlite)

    async def read(self, work: Callable[[Connection], T]) -> T:
        return await asyncio.wrap_future(self._thread.submit(self._run, work, writes=False))

    async def write(self, work: Callable[[Connection], T]) -> T:
        return await asyncio.wrap_future(self._thread.submit(self._run, work, writes=True))

    async def scrub(self) -> None:
        """Removes erased text from SQLite's full-text indexes and its log as well."""
        if self.is_sqlite:
            await self.write(drop_deleted_words)
            await self.read(lambda db: db.exec_driver_sql("PRAGMA wal_checkpoint(TRUNCATE)").all())

    def close(self) -> None:
        self._thread.shutdown()
        self.engine.dispose()

    def _run(self, work: Callable[[Connection], T], *, writes: bool) -> T:
        try:
            with self.engine.begin() as connection:
                if writes and self.is_sqlite:
                    connection.exec_driver_sql("BEGIN IMMEDIATE")
                return work(connection)
        except OperationalError as error:
            reason = str(error.orig).partition("\n")[0]
            raise DatabaseDown(
                f"The coach's database failed: {reason}.",
                remedy="Check that it is running and that the disk has room, then try again.",
            ) from error


def _configure_sqlite(connection: Any, _record: object) -> None:
    connection.isolation_level = None
    for pragma in SQLITE_PRAGMAS:
        connection.execute(f"PRAGMA {pragma}")


def value_of(
    db: Connection, query: Executable, kind: Callable[[Any], T], /, **bound: object
) -> T | None:
    """The one value that the query selects, if there is a row."""
    found = db.scalar(query, bound)
    return None if found is None else kind(found)


@cache
def _insert(dialect: str, table: Table, overwriting: tuple[str, ...]) -> Executable:
    """Built once, since building a statement costs more than running it."""
    insert = import_module(f"sqlalchemy.dialects.{dialect}").insert(table)
    key = list(table.primary_key)
    changed = {name: insert.excluded[name] for name in overwriting if not table.c[name].primary_key}
    statement: Executable = (
        insert.on_conflict_do_update(index_elements=key, set_=changed)
        if changed
        else insert.on_conflict_do_nothing().returning(*key)
    )
    return statement


def insert_new(db: Connection, table: Table, /, **values: object) -> bool:
    """False if a row with the same unique key is there already."""
    return db.execute(_insert(db.dialect.name, table, ()), values).first() is not None


def upsert(db: Connection, table: Table, /, *rows: dict[str, object]) -> None:
    """Inserts the rows, or overwrites those with the same primary key."""
    if rows:
        db.execute(_insert(db.dialect.name, table, tuple(rows[0])), list(rows))
