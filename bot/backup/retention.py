"""Which backups may be deleted: only those that hold nothing a newer one has lost."""

import json
import re
import tempfile
import zlib
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import count
from pathlib import Path
from zipfile import BadZipFile, ZipFile

from bot.backup.manifest import MANIFEST, MANIFEST_NAME
from bot.backup.stores import STORE_FILES, stored_uuids

_STORE_FILE = re.compile(rf"(?:people|linked)/(\d+)/(?:tasks/)?(?:{'|'.join(STORE_FILES)})")


@dataclass(frozen=True)
class Contents:
    """People, each by their secret, since every coach has a person 1."""

    people: set[str]
    with_tasks: set[str]
    with_gaps: set[str]
    tasks: dict[str, set[str]]
    lists: list[tuple[str, set[str]]]
    """Each by its open tasks, or by its closed ones if it has no others."""


def supersedes(new: Path, old: Path) -> bool:
    """False for another coach's backup, for one with a list that `new` lacks, or for no backup."""
    try:
        now, before = _contents(new), _contents(old)
    except (BadZipFile, zlib.error, EOFError, KeyError, ValueError, IsADirectoryError):
        return False
    in_both = now.people & before.people
    lost = (now.with_gaps - before.with_gaps) | (before.with_tasks - now.with_tasks)
    lost |= {who for who, held in before.lists if held.isdisjoint(now.tasks.get(who, ()))}
    return bool(in_both or not before.people) and not lost & in_both


def safe_destination(new: Path, wanted: Path) -> Path:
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
    tasks, lists = defaultdict[str, set[str]](set), []
    for person, every, still_open in _lists(path):
        tasks[secrets[person]] |= every
        if every:
            lists.append((secrets[person], still_open or every))
    return Contents(
        set(secrets.values()),
        {secrets[number] for number in with_tasks},
        {secrets[int(number)] for number in with_gaps},
        tasks,
        lists,
    )


def _lists(path: Path) -> Iterator[tuple[int, set[str], set[str]]]:
    """Each store's person, all its tasks, and its open ones."""
    stores = defaultdict(list)
    with ZipFile(path) as archive, tempfile.TemporaryDirectory() as scratch:
        for found in filter(None, map(_STORE_FILE.fullmatch, archive.namelist())):
            copy = Path(archive.extract(found[0], scratch))
            stores[int(found[1]), copy.parent].append(copy)
        for (person, _), copies in stores.items():
            yield person, stored_uuids(copies), stored_uuids(copies, only_open=True)
