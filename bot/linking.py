"""Switching a person to their own Taskwarrior, and back. The steps here block."""

import math
import shutil
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from datetime import datetime
from pathlib import Path
from zoneinfo import ZoneInfo

from bot.backup import backups_folder
from bot.backup.archive import OWN_ZONE
from bot.backup.stores import copy_store
from bot.home import Home
from harness.common.errors import CoachError
from harness.dates.stored import read_stored, write_stored, write_until
from harness.people.person import Link, Person
from harness.store.files import write_file
from harness.tasks.task import Conventions, Task
from harness.tasks.tasklist import TaskList
from harness.taskwarrior.binary import OtherVersion, TaskBinary
from harness.taskwarrior.client import Taskwarrior
from harness.taskwarrior.filters import EVERY_TASK
from harness.taskwarrior.paths import PEOPLE, STORE_OF_VERSION, ListPaths, stores_in
from harness.taskwarrior.records import DATE_FIELDS, Record, as_stored, with_fields
from hooks.install import hook_files, install_hooks


def list_of(home: Home, person: Person, link: Link | None) -> Taskwarrior:
    paths = ListPaths.of(replace(person, link=link), home.settings.coach_home)
    return Taskwarrior(home.lists.binary, paths, install_hooks, must_exist=True)


def check_link(home: Home, link: Link, others: Sequence[Person]) -> None:
    if link.data.is_relative_to((home.settings.coach_home / PEOPLE).resolve()):
        raise CoachError(
            f"{link.data} is one of the coach's own lists.",
            remedy="Name your taskrc with --taskrc FILE, and unset TASKDATA.",
        )
    for other in others:
        if other.link and (other.link.data == link.data or other.link.hooks == link.hooks):
            shared = "list" if other.link.data == link.data else "hooks folder"
            raise CoachError(
                f"Person {other.id} has linked that {shared} already.",
                remedy="Unlink them first; `coach people` lists everyone.",
            )
    if (found := stores_in(link.data)) and home.lists.binary.major not in found:
        raise OtherVersion(str(link.data), found[0], home.lists.binary)


@contextmanager
def trial_link(home: Home, theirs: Taskwarrior) -> Iterator[tuple[Path, list[Record]]]:
    """Backs the list up, installs the hooks and reads it. Any fault takes all of that back."""
    paths = theirs.paths
    with ExitStack() as undo:
        for folder in (paths.folder, *reversed(paths.hooks.parents), paths.hooks):
            if not folder.exists():
                folder.mkdir(mode=0o700, parents=True)
                undo.callback(shutil.rmtree if folder == paths.folder else Path.rmdir, folder)
        name = f"before-link-{home.clock():%Y-%m-%d}-"
        backup = Path(tempfile.mkdtemp("", name, backups_folder(home.settings.coach_home)))
        undo.callback(shutil.rmtree, backup)
        copy_store(paths.data, backup, paths.folder)
        for hook in hook_files(paths):
            if hook.exists():
                undo.callback(write_file, hook, hook.read_text("utf-8"), mode=0o700)
            else:
                undo.callback(hook.unlink, missing_ok=True)
        records = theirs.export(EVERY_TASK)
        if not records:
            _refuse_other_store(paths.data, theirs.binary)
        yield backup, records
        undo.pop_all()


def _refuse_other_store(data: Path, binary: TaskBinary) -> None:
    """Any call by the other version leaves an empty store of its kind beside the real one."""
    for major in stores_in(data):
        if major != binary.major and (data / STORE_OF_VERSION[major]).stat().st_size:
            raise OtherVersion(str(data), major, binary)


def zone_of_whole_days(records: Sequence[Record], candidates: Sequence[str]) -> str:
    """The one in which most of the open tasks' dates are midnight. A tie goes to the first."""
    live = (task.record for task in TaskList(records, ZoneInfo(candidates[0])).tasks.values())
    dates = [record[name] for record in live for name in DATE_FIELDS if name in record]

    def midnights(zone: str) -> int:
        return sum(not isinstance(read_stored(date, ZoneInfo(zone)), datetime) for date in dates)

    return max(candidates, key=midnights)


def own_zone(person: Person, home: Path) -> str:
    """Of the list that the coach keeps for them, which may have been left for a linked one."""
    if person.link is None:
        return person.list_zone.key
    noted = ListPaths.of(person, home).folder / OWN_ZONE
    return noted.read_text("utf-8").strip() if noted.exists() else person.preferences.zone


def _translated(task: Task, zone: ZoneInfo, conventions: Conventions) -> Record:
    """With its whole days, priority and estimate as the other list writes them."""
    changed: Record = {
        name: (write_until if name == "until" else write_stored)(when, zone)
        for name in DATE_FIELDS
        if zone != task.list_zone and (when := task.when(name))
        if not isinstance(when, datetime)
    }
    if task.priority and (conventions.priorities.values or conventions.priorities.is_numeric):
        changed["priority"] = conventions.priorities.stored(task.priority)
    if task.estimate and conventions.estimates != task.conventions.estimates:
        minutes = math.ceil(task.estimate.total_seconds() / 60)
        changed[task.conventions.estimates.name] = None
        changed |= conventions.estimates.fields(task.record, minutes)
    return with_fields(task.record, changed)


class Move:
    """Copies the coach's own tasks to a linked list. Deleted ones stay behind."""

    def __init__(self, own: Taskwarrior, zone: str) -> None:
        self.own = own
        self.zone = zone
        self.copied: dict[str, Record] = {}
        self.refused: dict[str, str] = {}
        """Why, by uuid."""

    def tasks(self) -> list[Record]:
        if not stores_in(self.own.paths.data):
            return []
        records = [as_stored(r) for r in self.own.export(EVERY_TASK) if r["status"] != "deleted"]
        return sorted(records, key=lambda record: ("parent" in record, record.get("entry", "")))

    def copy_to(self, theirs: Taskwarrior, zone: str, conventions: Conventions) -> None:
        """Called again, it copies only what has changed since."""
        records = self.tasks()
        present = theirs.read([record["uuid"] for record in records])
        settings = self.own.settings() if records else {}
        tasks = TaskList(records, ZoneInfo(self.zone), Conventions.of(settings, records, None))
        for record in records:
            uuid, task = record["uuid"], tasks.wrap(record)
            # A task that an earlier link copied may have been edited there since.
            is_theirs = uuid in present and uuid not in self.copied
            if is_theirs or uuid in self.refused or self.copied.get(uuid) == record:
                continue
            try:
                theirs.put(_translated(task, ZoneInfo(zone), conventions), None)
                self.copied[uuid] = record
            except CoachError as fault:
                self.refused[uuid] = f"“{task.description}”: {fault}"

    def put_away(self, backup: Path) -> None:
        """Otherwise each task would come back as an old copy of itself on unlinking."""
        with self.own.opened():
            shutil.move(self.own.paths.data, backup / "moved-from-the-coach")
            (self.own.paths.folder / OWN_ZONE).unlink(missing_ok=True)
