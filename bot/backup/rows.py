"""A database as lines of JSON, which SQLite and PostgreSQL can both take back.

Tables are read from the database itself, since an older one does not match the models.
"""

import json
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import date, datetime
from itertools import islice
from pathlib import Path
from typing import Any
from zipfile import ZipFile

from sqlalchemy import (
    Column,
    Connection,
    Engine,
    MetaData,
    NullPool,
    Table,
    create_engine,
    func,
    select,
)

from bot.backup.stores import copy_sqlite
from bot.settings import sqlite_url
from harness.store.full_text import index_tables, is_index
from migrations.runner import VERSION_TABLE

BATCH = 200


@contextmanager
def snapshot(engine: Engine, scratch: Path) -> Iterator[Connection]:
    """The database at one moment, holding up no writer."""
    if engine.dialect.name == "sqlite":
        # A long read of the file itself would keep the coach from emptying its write-ahead log.
        copy_sqlite(Path(engine.url.database or ""), scratch / "snapshot.db")
        with create_engine(sqlite_url(scratch / "snapshot.db"), poolclass=NullPool).begin() as db:
            yield db
    else:
        with engine.connect() as db:
            yield db.execution_options(isolation_level="REPEATABLE READ")


def tables_of(db: Connection) -> dict[str, Table]:
    """Parents first. Full-text indexes are left out: they fill as rows are loaded."""
    return {
        table.name: table for table in _reflected(db).sorted_tables if table.name != VERSION_TABLE
    }


def drop_tables(db: Connection) -> None:
    _reflected(db).drop_all(db)
    for name in index_tables(db):
        db.exec_driver_sql(f"DROP TABLE {name}")


def dump(db: Connection, table: Table, archive: ZipFile, pause: Callable[[], None]) -> None:
    rows = db.execute(select(table).order_by(*table.primary_key).execution_options(yield_per=BATCH))
    with archive.open(_member(table), "w", force_zip64=True) as file:
        for batch in rows.mappings().partitions():
            file.write("".join(json.dumps(dict(row), default=str) + "\n" for row in batch).encode())
            if len(batch) == BATCH:
                pause()


def load(db: Connection, table: Table, archive: ZipFile) -> None:
    with archive.open(_member(table)) as file:
        while batch := [json.loads(line) for line in islice(file, BATCH)]:
            rows = [{c.name: _value(c, row[c.name]) for c in table.columns} for row in batch]
            db.execute(table.insert(), rows)
    if db.dialect.name == "postgresql" and "id" in table.c:
        sequence = func.pg_get_serial_sequence(table.name, "id")
        db.execute(select(func.setval(sequence, func.max(table.c.id))))


def _reflected(db: Connection) -> MetaData:
    found = MetaData()
    found.reflect(db, only=lambda name, _: not is_index(name))
    return found


def _member(table: Table) -> str:
    return f"database/{table.name}.jsonl"


def _value(column: Column[Any], stored: Any) -> Any:
    if not isinstance(stored, str):
        return stored
    kind = column.type.python_type
    # PostgreSQL cannot store a NUL.
    return kind.fromisoformat(stored) if kind in (date, datetime) else stored.replace("\0", "")
