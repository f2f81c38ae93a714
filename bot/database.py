"""Connecting to a home's database, and bringing it up to date."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import datetime
from pathlib import Path

from sqlalchemy import Connection, NullPool, create_engine
from sqlalchemy.exc import DBAPIError

from bot import ownership
from bot.backup import backups_folder
from bot.settings import Settings, make_folder, sqlite_url
from harness.common.errors import CoachError
from harness.common.extras import require_extra
from harness.common.words import one_line
from harness.people import directory
from harness.store.database import Database
from harness.taskwarrior.paths import PEOPLE, ListPaths
from hooks.install import SECRET_FILE
from migrations.runner import (
    changing_schema,
    revisions,
    stored_revision,
    upgrade,
    written_revision,
)

OWNERS_NUMBER = "1"


def connect(settings: Settings) -> Database:
    """SQLite gives its log files the mode of the database, so that is made first."""
    url = settings.sqlalchemy_url
    if url.startswith("postgresql"):
        require_extra("postgres", "A PostgreSQL DATABASE_URL")
    database = Database(url)
    make_folder(settings)
    if path := sqlite_file(database):
        try:
            if settings.database_url and path.exists():
                _refuse_foreign(path)
            if not path.exists():
                path.touch(0o600)
            elif path.is_file() and path.stat().st_mode & 0o007:
                path.chmod(0o600)
        except OSError as error:
            raise CoachError(
                f"I cannot use the database file {path}: {error.strerror}.",
                remedy="Check DATABASE_URL and COACH_HOME, and who owns that folder.",
            ) from None
    return database


def _refuse_foreign(path: Path) -> None:
    """Before our own connection changes its journal mode. A damaged file is reported later."""
    engine = create_engine(sqlite_url(path), poolclass=NullPool)
    with suppress(DBAPIError), engine.connect() as db:
        written_revision(db)


def sqlite_file(database: Database) -> Path | None:
    return Path(database.engine.url.database or "") if database.is_sqlite else None


def passes_integrity_check(sqlite: Connection) -> bool:
    return bool(sqlite.exec_driver_sql("PRAGMA quick_check(1)").scalar() == "ok")


@contextmanager
def translate_database_errors(database: Database) -> Iterator[None]:
    """Turns the database's own errors into a fault with a remedy."""
    try:
        yield
    except DBAPIError as error:
        reason = one_line(str(error.orig).partition("\n")[0], 300).rstrip(".")
        if path := sqlite_file(database):
            raise CoachError(
                f"The database {path} cannot be used: {reason}.",
                remedy="Check that the disk has room, or bring back a backup with `coach restore`.",
            ) from None
        raise CoachError(
            f"PostgreSQL cannot be used: {reason}.",
            remedy="Check that the server is running and that DATABASE_URL is right.",
        ) from None


def migrate(database: Database, settings: Settings, now: datetime) -> None:
    """Refuses another home's database before anything is read from it or changed."""
    home = settings.coach_home
    with translate_database_errors(database):
        with database.engine.connect() as db:
            if stored_revision(db) == revisions()[-1] and ownership.is_recorded(db, home):
                return
            ownership.require_own(db, settings)
        with _migrated(database, home, now) as db:
            # Two homes may both have found it new.
            ownership.require_own(db, settings)
            ownership.record(db, home)


def hand_over(database: Database, home: Path, now: datetime) -> None:
    """To a home that may lack its lists, each of which then starts empty."""
    with _migrated(database, home, now) as db:
        for person in directory.find(db):
            paths = ListPaths.of(person, home)
            given = paths.folder / SECRET_FILE
            if given.exists() and person.secret not in given.read_text():
                raise CoachError(
                    f"{home / PEOPLE} holds another coach's lists, which would go to other people.",
                    remedy="Use an empty COACH_HOME, or move that folder away.",
                )
            if not person.link and not paths.data.exists():
                directory.switch_list(db, person.id, None, person.list_zone.key, now)
        ownership.record(db, home)


@contextmanager
def _migrated(database: Database, home: Path, now: datetime) -> Iterator[Connection]:
    """A database that holds anything is backed up before it is migrated."""
    with database.engine.connect() as db:
        revision, newest = stored_revision(db), revisions()[-1]
    if not revision:
        _refuse_orphaned_lists(home)
    elif revision != newest:
        from bot.backup.archive import write_backup

        path = backups_folder(home) / f"before-migration-{newest}.zip"
        write_backup(database.engine, home, path, now)
    with changing_schema(database.engine) as db:
        upgrade(db)
        yield db


def _refuse_orphaned_lists(home: Path) -> None:
    """A new database counts people from 1 again, and a folder is named for its person's number."""
    used = (secret.parent.name for secret in (home / PEOPLE).glob(f"*/{SECRET_FILE}"))
    if any(number != OWNERS_NUMBER for number in used):
        raise CoachError(
            f"The database is empty, but {home / PEOPLE} holds other people's lists, "
            "which would go to whoever is admitted next.",
            remedy="Check DATABASE_URL, bring back a backup with `coach restore --force`, "
            "or move that folder away.",
        )
