"""Copying a Taskwarrior store, or any SQLite file, while others may be writing to it."""

import fcntl
import re
import sqlite3
from collections.abc import Sequence
from contextlib import closing, suppress
from pathlib import Path

from filelock import FileLock, Timeout

from harness.common.errors import CoachError
from harness.taskwarrior.client import BUSY_SECONDS
from harness.taskwarrior.paths import LOCK_FILE, STORE_OF_VERSION

TEXT_FILES = ("pending.data", "completed.data", "undo.data", "backlog.data")
STORE_FILES = (*TEXT_FILES, STORE_OF_VERSION[3])
ATTEMPTS = 20
_OPEN = re.compile(rb'status"?: ?"(?:pending|waiting|recurring)"')


def copy_sqlite(source: Path, target: Path) -> None:
    opened = sqlite3.connect(f"{source.absolute().as_uri()}?mode=rw", BUSY_SECONDS, uri=True)
    with closing(opened), closing(sqlite3.connect(target)) as copy:
        # Read first: `backup` alone would wait on a locked file for ever.
        opened.execute("BEGIN")
        opened.execute("SELECT count(*) FROM sqlite_master").fetchall()
        opened.backup(copy)


def copy_store(data: Path, target: Path, person_folder: Path) -> list[Path]:
    """Returns the copies. Nothing else is taken: a person's data folder may also hold keys."""
    person_folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    try:
        with FileLock(person_folder / LOCK_FILE, BUSY_SECONDS, mode=0o600):
            _copy_text_files(data, target)
            if (database := data / STORE_OF_VERSION[3]).exists():
                copy_sqlite(database, target / database.name)
    except Timeout:
        raise CoachError(f"Something else is holding {data}.", remedy="Try again.") from None
    except sqlite3.Error as error:
        raise CoachError(
            f"{data} cannot be copied: {error}.",
            remedy="Check that `task` can read it, and try again.",
        ) from None
    return [target / name for name in STORE_FILES if (target / name).exists()]


def stored_uuids(copies: Sequence[Path], *, only_open: bool = False) -> set[str]:
    """A damaged store has none."""
    found: set[str] = set()
    for copy in copies:
        if copy.name == STORE_OF_VERSION[3]:
            with suppress(sqlite3.Error), closing(sqlite3.connect(copy)) as store:
                if store.execute("PRAGMA quick_check(1)").fetchone() == ("ok",):
                    tasks = store.execute("SELECT uuid, CAST(data AS BLOB) FROM tasks")
                    found.update(u for u, data in tasks if not only_open or _OPEN.search(data))
        elif copy.name in ("pending.data", "completed.data"):
            for line in copy.read_bytes().splitlines():
                if not only_open or _OPEN.search(line):
                    found.update(re.findall(r'uuid:"([\w-]{36})"', line.decode("latin-1")))
    return found


def _copy_text_files(data: Path, target: Path) -> None:
    """A person's own shell does not take our lock, so this reads until two readings agree."""
    last = None
    for _ in range(ATTEMPTS):
        contents = {name: _read(data / name) for name in TEXT_FILES if (data / name).exists()}
        if contents == last:
            for name, content in contents.items():
                (target / name).write_bytes(content)
            return
        last = contents
    raise CoachError(f"{data} kept changing while it was copied.", remedy="Try again.")


def _read(path: Path) -> bytes:
    with path.open("rb") as file:
        # Taskwarrior 2.6 holds this lock between emptying a file and filling it again.
        fcntl.lockf(file, fcntl.LOCK_SH)
        return file.read()
