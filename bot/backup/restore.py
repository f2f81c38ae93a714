"""Bringing a backup back. It is tried in full first, so a bad file changes nothing."""

import asyncio
import math
import re
import shutil
import tempfile
import zlib
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from datetime import datetime
from functools import partial
from pathlib import Path
from zipfile import BadZipFile, ZipFile

from sqlalchemy import Connection, func, select
from sqlalchemy.exc import DBAPIError, StatementError

from bot import ownership
from bot.backup import backups_folder, rows
from bot.backup.archive import OWN_ZONE, PROMPT, write_backup
from bot.backup.manifest import MANIFEST, MANIFEST_NAME, Manifest
from bot.backup.skip_missed import skip_to
from bot.backup.stores import STORE_FILES
from bot.database import connect, passes_integrity_check, sqlite_file, translate_database_errors
from bot.instance import hold_home
from bot.settings import Settings, sqlite_url
from harness.common.errors import CoachError
from harness.people import directory
from harness.people.person import Person
from harness.store.database import Database
from harness.store.files import write_file
from harness.taskwarrior.paths import PEOPLE
from migrations.runner import changing_schema, revisions, upgrade, written_revision

_STORE = "|".join(map(re.escape, STORE_FILES))
FILES = re.compile(
    rf"{PROMPT}|people/\d+/(taskrc|{OWN_ZONE}|tasks/({_STORE}))|linked/\d+/({_STORE})"
)
"""All that is ever unpacked."""
REPLACED = (PEOPLE, PROMPT)
MAX_ROWS_AFTER_SETUP = {"home": 1, "people": 1, "accounts": math.inf, "codes": math.inf}
"""What `coach setup` leaves on a new machine, which is not worth a --force."""


@dataclass(frozen=True)
class Restored:
    manifest: Manifest
    passed_reminders: int
    linked: list[tuple[Person, Path | None]]
    """Each linked person, with the taskrc of the backup's copy of their list."""
    replaced: Path | None
    """Where what was overwritten has been put."""


async def restore(settings: Settings, path: Path, now: datetime, *, force: bool) -> Restored:
    with _reading(path), ZipFile(path) as archive:
        manifest = await asyncio.to_thread(_dry_run, archive, settings.coach_home, now)
    async with hold_home(settings):
        with (
            ZipFile(path) as archive,
            closing(connect(settings)) as database,
            translate_database_errors(database),
        ):
            work = partial(_replace, database, settings.coach_home, archive, manifest, now, force)
            return await asyncio.to_thread(work)


def _replace(
    database: Database, home: Path, archive: ZipFile, manifest: Manifest, now: datetime, force: bool
) -> Restored:
    is_damaged = _is_damaged(database)
    is_occupied = is_damaged or _is_occupied(database, home)
    elsewhere = None if is_damaged else _other_home(database, home)
    if (is_occupied or elsewhere) and not force:
        raise CoachError(
            f"The database belongs to {elsewhere}, which will no longer be able to use it."
            if elsewhere
            else f"The coach in {home} already holds data.",
            remedy="Add --force to replace it; a copy of it is kept.",
        )
    if elsewhere:
        ownership.require_unused(database, elsewhere)
        is_occupied = True
    with tempfile.TemporaryDirectory(dir=home, prefix=".") as folder:
        _unpack(archive, staged := Path(folder))
        aside = Path(tempfile.mkdtemp("", f"restore-{now:%Y-%m-%d}-", backups_folder(home)))
        if is_damaged:
            _recreate_database(database, aside)
        elif is_occupied and _has_tables(database):
            write_backup(database.engine, home, aside / "replaced.zip", now)
        with changing_schema(database.engine) as db:
            people, passed = _load(db, archive, manifest, home, now)
            ownership.record(db, home)
        for name in REPLACED:
            for source, target in ((home, aside), (staged, home)):
                if (source / name).exists():
                    shutil.move(source / name, target / name)
        linked = [(person, _keep_copy(person, staged, aside)) for person in people if person.link]
    if not any(aside.iterdir()):
        aside.rmdir()
    return Restored(manifest, passed, linked, aside if is_occupied else None)


def _recreate_database(database: Database, aside: Path) -> None:
    file = sqlite_file(database)
    assert file
    database.engine.dispose()
    for part in (file, Path(f"{file}-wal"), Path(f"{file}-shm")):
        if part.is_file():
            shutil.move(part, aside)
    file.touch(0o600)


@contextmanager
def _reading(path: Path) -> Iterator[None]:
    try:
        yield
    except (
        *(BadZipFile, zlib.error, EOFError, RuntimeError, OSError),
        *(KeyError, ValueError, TypeError, StatementError),
    ) as error:
        reason = f" ({error.strerror})" if isinstance(error, OSError) and error.strerror else ""
        raise CoachError(
            f"{path} is damaged, or is not a backup of the coach{reason}.",
            remedy="Nothing was changed. Try another file that the coach wrote.",
        ) from None


def _dry_run(archive: ZipFile, home: Path, now: datetime) -> Manifest:
    manifest = MANIFEST.load(archive.read(MANIFEST_NAME))
    if archive.testzip():
        raise BadZipFile
    if manifest.revision not in revisions():
        raise CoachError(
            "That backup was written by a newer version of the coach.",
            remedy="Upgrade the coach, then restore it.",
        )
    with (
        tempfile.TemporaryDirectory() as scratch,
        closing(Database(sqlite_url(Path(scratch, "dry-run.db")))) as database,
        changing_schema(database.engine) as db,
    ):
        _load(db, archive, manifest, home, now)
    return manifest


def _load(
    db: Connection, archive: ZipFile, manifest: Manifest, home: Path, now: datetime
) -> tuple[list[Person], int]:
    """Rows are loaded into the backup's own schema revision, and then migrated."""
    rows.drop_tables(db)
    upgrade(db, manifest.revision)
    for table in rows.tables_of(db).values():
        rows.load(db, table, archive)
    upgrade(db)
    passed = skip_to(db, home, manifest.taken_at, now)
    return directory.find(db), passed


def _is_damaged(database: Database) -> bool:
    if not database.is_sqlite:
        return False
    try:
        with database.engine.connect() as db:
            return not passes_integrity_check(db)
    except DBAPIError:
        return True


def _other_home(database: Database, home: Path) -> str | None:
    with database.engine.connect() as db:
        return ownership.other_home(db, home)


def _has_tables(database: Database) -> bool:
    with database.engine.connect() as db:
        return written_revision(db) is not None


def _is_occupied(database: Database, home: Path) -> bool:
    """Raises for another program's database, which not even --force replaces."""
    if _has_tables(database):
        with database.engine.connect() as db:
            for name, table in rows.tables_of(db).items():
                held = db.execute(select(func.count()).select_from(table)).scalar_one()
                if held > MAX_ROWS_AFTER_SETUP.get(name, 0):
                    return True
    return any((home / name).exists() for name in REPLACED)


def _unpack(archive: ZipFile, folder: Path) -> None:
    for name in filter(FILES.fullmatch, archive.namelist()):
        Path(archive.extract(name, folder)).chmod(0o600)
    for path in folder.rglob("*"):
        if path.is_dir():
            path.chmod(0o700)


def _keep_copy(person: Person, staged: Path, aside: Path) -> Path | None:
    """Beside their list, never over it. The taskrc lets them read the copy, or link it."""
    if not (source := staged / "linked" / str(person.id)).exists():
        return None
    copy = Path(shutil.move(source, aside / f"linked-list-{person.id}"))
    write_file(copy / "taskrc", f"data.location={copy}\n")
    return copy / "taskrc"
