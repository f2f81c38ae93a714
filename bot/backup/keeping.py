"""Which backups may go: only those that hold nothing a newer one has lost."""

import json
import re
import zlib
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import count
from pathlib import Path
from zipfile import BadZipFile, ZipFile

from bot.backup.manifest import MANIFEST, MANIFEST_NAME


@dataclass(frozen=True)
class Contents:
    """People, each by their secret, since every coach has a person 1."""

    people: set[str]
    with_tasks: set[str]
    with_gaps: set[str]


def supersedes(new: Path, old: Path) -> bool:
    """False for another coach's backup, for one with a list that `new` lacks, or for no backup."""
    try:
        now, before = _contents(new), _contents(old)
    except (BadZipFile, zlib.error, EOFError, KeyError, ValueError, IsADirectoryError):
        return False
    in_both = now.people & before.people
    lost = (now.with_gaps - before.with_gaps) | (before.with_tasks - now.with_tasks)
    return bool(in_both or not before.people) and not lost & in_both


def place_for(new: Path, wanted: Path) -> Path:
    """`wanted`, or else a numbered name beside it."""

    def names() -> Iterator[Path]:
        yield wanted
        yield from (wanted.with_stem(f"{wanted.stem}.{number}") for number in count(2))

    return next(
        path
        for path in names()
        if not path.exists() or not path.stat().st_size or supersedes(new, path)
    )


def _contents(path: Path) -> Contents:
    with ZipFile(path) as archive:
        manifest = MANIFEST.load(archive.read(MANIFEST_NAME))
        rows = map(json.loads, archive.read("database/people.jsonl").splitlines())
        stores = re.findall(r"^people/(\d+)/tasks/", "\n".join(archive.namelist()), re.MULTILINE)
    secrets = {row["id"]: row["secret"] for row in rows}
    with_tasks = map(int, stores) if manifest.with_tasks is None else manifest.with_tasks
    with_gaps = re.findall(r"^Person (\d+):", "\n".join(manifest.gaps), re.MULTILINE)
    return Contents(
        set(secrets.values()),
        {secrets[number] for number in with_tasks},
        {secrets[int(number)] for number in with_gaps},
    )
