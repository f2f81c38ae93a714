"""The backup file: a zip of the database's rows and of every list's store."""

import os
import sqlite3
import tempfile
from collections.abc import Callable, Sequence
from datetime import datetime
from pathlib import Path
from typing import Any
from zipfile import ZIP_DEFLATED, ZipFile

from sqlalchemy import Engine, Row, select
from sqlalchemy.exc import DBAPIError

from bot.backup import rows
from bot.backup.manifest import MANIFEST, MANIFEST_NAME, Manifest
from bot.backup.retention import safe_destination
from bot.backup.stores import copy_store, stored_uuids
from harness.common.errors import CoachError
from harness.people.person import LINK
from harness.taskwarrior.paths import person_folder
from migrations.runner import written_revision

DRAFT_PREFIX = ".draft-"
SAMPLE_TASKS = 50
PROMPT = "prompt.md"
OWN_ZONE = "zone"
"""In a person's folder while they are linked: the zone of the list that they left."""


def write_backup(
    engine: Engine,
    home: Path,
    path: Path,
    now: datetime,
    pause: Callable[[], None] = lambda: None,
    if_incomplete: Path | None = None,
) -> tuple[Path, Manifest]:
    """The file appears whole or not at all, and beside `path` if that holds what this one lacks.

    One unreadable list does not cost the others theirs.
    """
    draft = None
    try:
        with tempfile.NamedTemporaryFile(
            dir=path.parent, prefix=DRAFT_PREFIX + path.name, delete=False
        ) as file:
            draft = Path(file.name)
            with ZipFile(
                file, "w", ZIP_DEFLATED, compresslevel=1, strict_timestamps=False
            ) as archive:
                manifest = _write_contents(archive, engine, home, now, pause)
            file.flush()
            os.fsync(file.fileno())
        wanted = if_incomplete if manifest.gaps and if_incomplete else path
        written = draft.replace(safe_destination(draft, wanted))
    except OSError as error:
        raise CoachError(
            f"The backup {path} could not be written: {error.strerror}.",
            remedy="Check that its folder exists, can be written to, and has room.",
        ) from None
    except (DBAPIError, sqlite3.Error) as error:
        reason = str(getattr(error, "orig", error)).partition("\n")[0]
        raise CoachError(
            f"The database could not be backed up: {reason}.", remedy="Run `coach doctor`."
        ) from None
    finally:
        if draft:
            draft.unlink(missing_ok=True)
    return written, manifest


def _write_contents(
    archive: ZipFile, engine: Engine, home: Path, now: datetime, pause: Callable[[], None]
) -> Manifest:
    # The database goes first: a list that is a moment newer only looks edited elsewhere.
    with tempfile.TemporaryDirectory() as scratch, rows.snapshot(engine, Path(scratch)) as db:
        tables = rows.tables_of(db)
        people = db.execute(select(tables["people"])).all()
        manifest = Manifest(written_revision(db) or "", now, len(people), with_tasks=[])
        seen = tables["seen_tasks"].c
        is_open = seen.record.contains('"pending"')
        samples = select(seen.uuid).where(is_open).limit(SAMPLE_TASKS)
        known = {p.id: db.scalars(samples.where(seen.person_id == p.id)).all() for p in people}
        for table in tables.values():
            rows.dump(db, table, archive, pause)
    for person in people:
        _add_lists(archive, home, person, known[person.id], manifest)
        pause()
    if (home / PROMPT).exists():
        archive.write(home / PROMPT, PROMPT)
    archive.writestr(MANIFEST_NAME, MANIFEST.dump(manifest))
    return manifest


def _add_lists(
    archive: ZipFile, home: Path, person: Row[Any], known: Sequence[str], manifest: Manifest
) -> None:
    """`known` is some open tasks from the last reading, by which an emptied store shows."""
    own, inside = person_folder(home, person.id), person_folder(Path(), person.id)
    for name in ("taskrc", OWN_ZONE):
        if (own / name).exists():
            archive.write(own / name, inside / name)

    def add(data: Path, member: Path, *, is_in_use: bool) -> None:
        with tempfile.TemporaryDirectory() as scratch:
            try:
                is_there = data.is_dir()
                copies = copy_store(data, Path(scratch), own) if is_there else []
            except (CoachError, PermissionError) as fault:
                manifest.gaps.append(f"Person {person.id}: {fault}")
                return
            uuids = stored_uuids(copies)
            if uuids and data.parent == own:
                manifest.with_tasks = [*(manifest.with_tasks or ()), person.id]
            if copies and is_in_use and known and uuids.isdisjoint(known):
                manifest.gaps.append(f"Person {person.id}: {data} has lost its open tasks.")
            for copy in copies:
                archive.write(copy, member / copy.name)
        if copies:
            manifest.lists += 1
        elif is_in_use:
            lack = "holds no task data" if is_there else "is missing"
            manifest.gaps.append(f"Person {person.id}: {data} {lack}.")

    was_read = person.list_stamp is not None
    add(own / "tasks", inside / "tasks", is_in_use=was_read and not person.link)
    if person.link:
        add(LINK.load(person.link).data, Path("linked", str(person.id)), is_in_use=True)
