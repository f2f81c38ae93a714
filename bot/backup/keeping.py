"""Which backups may go: only those that hold nothing a newer one has lost."""

import json
import zlib
from collections.abc import Iterator
from itertools import count
from pathlib import Path
from zipfile import BadZipFile, ZipFile

from bot.backup.manifest import MANIFEST, MANIFEST_NAME


def supersedes(new: Path, old: Path) -> bool:
    """False for another coach's backup, for one with a list that `new` lacks, or for no backup."""
    try:
        (people, lacking), (former_people, formerly_lacking) = _contents(new), _contents(old)
    except (BadZipFile, zlib.error, EOFError, KeyError, ValueError, IsADirectoryError):
        return False
    is_same_coach = not former_people or bool(people & former_people)
    return is_same_coach and lacking <= formerly_lacking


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


def _contents(path: Path) -> tuple[set[str], set[str]]:
    """Its people, by their secrets, since every coach has a person 1; and whose lists it lacks."""
    with ZipFile(path) as archive:
        gaps = MANIFEST.load(archive.read(MANIFEST_NAME)).gaps
        people = archive.read("database/people.jsonl").splitlines()
    return {json.loads(row)["secret"] for row in people}, {gap.partition(":")[0] for gap in gaps}
