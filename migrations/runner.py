"""Bringing a database up to date. A revision's id is the number that its file starts with."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from sqlalchemy import Connection, Engine, inspect, text

from harness.common.errors import CoachError

VERSION_TABLE = "coach_version"
FOLDER = Path(__file__).parent


def revisions() -> list[str]:
    """Read from the file names, so that a current database never has to load Alembic."""
    return sorted(path.name[:4] for path in (FOLDER / "versions").glob("[0-9]*.py"))


def written_revision(db: Connection) -> str | None:
    """None for an empty database. Raises for one that is not ours."""
    tables = inspect(db).get_table_names()
    if not tables:
        return None
    is_ours = VERSION_TABLE in tables
    revision = is_ours and db.scalar(text(f"SELECT version_num FROM {VERSION_TABLE}"))
    if not revision:
        raise CoachError(
            "The database holds tables that are not the coach's.",
            remedy="Point DATABASE_URL at an empty database, or unset it.",
        )
    return str(revision)


def stored_revision(db: Connection) -> str | None:
    """Also raises for a database that is ahead of us."""
    revision = written_revision(db)
    if revision and revision not in revisions():
        raise CoachError(
            "The database was written by a newer version of the coach.",
            remedy="Upgrade the coach, or restore a backup from this version.",
        )
    return revision


def lock_schema(db: Connection) -> None:
    """Two commands may both find a database new. On SQLite, any write waits its turn already."""
    if db.dialect.name == "postgresql":
        db.exec_driver_sql(f"SELECT pg_advisory_xact_lock(hashtext('{VERSION_TABLE}'))")


@contextmanager
def changing_schema(engine: Engine) -> Iterator[Connection]:
    """One transaction, which another process that wants the same must wait for."""
    with engine.connect() as db:
        if db.dialect.name == "sqlite":
            # SQLite alters a table by dropping it, which would cascade to every row that it owns.
            db.exec_driver_sql("PRAGMA foreign_keys=OFF")
            db.exec_driver_sql("BEGIN IMMEDIATE")
        lock_schema(db)
        # Closed afterwards, so that no other work inherits its settings.
        db.detach()
        yield db
        db.commit()


def upgrade(db: Connection, revision: str = "head") -> None:
    """Within the caller's transaction, so the tables and their version commit together."""
    from alembic import command
    from alembic.config import Config

    config = Config(attributes={"connection": db})
    config.set_main_option("script_location", str(FOLDER).replace("%", "%%"))
    command.upgrade(config, revision)
