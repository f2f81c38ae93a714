"""Where a person's list lives."""

import os
import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import Self

from harness.common.codec import digest
from harness.common.errors import CoachError
from harness.common.ids import PersonId
from harness.people.person import Person
from harness.taskwarrior.taskrc import hooks_folder, is_on, read_settings

PEOPLE = "people"
LOCK_FILE = "lock"
"""In a person's folder. The coach holds it while it runs `task` on their list, or copies it."""
GUARD_HOOK = "on-launch.00-cas-coach"
OUTDATED_HOOKS = ("on-modify.00-cas-coach", "on-modify.zz-cas-coach", "on-add.zz-cas-coach")
"""An upgraded list may have these among a person's own. Opening the list removes them."""
EVENT = re.compile(r"on-(launch|add|modify|exit)")
STORE_OF_VERSION = {2: "pending.data", 3: "taskchampion.sqlite3"}
CHANGING_FILES = (*STORE_OF_VERSION.values(), "completed.data", "taskchampion.sqlite3-wal")

OWN_TASKRC = """\
# The list that CAS Coach keeps for you. `coach task -- ARGS` runs Taskwarrior on it.
uda.estimate.type=duration
uda.estimate.label=Estimate
verbose=affected,blank,context,edit,header,footnote,label,new-id,project,recur,special,sync
news.version=99.99.99
"""


def person_folder(home: Path, person: PersonId) -> Path:
    return home / PEOPLE / str(person)


def stores_in(data: Path) -> list[int]:
    """The major versions of Taskwarrior that have kept a list there."""
    return [major for major, name in STORE_OF_VERSION.items() if (data / name).exists()]


@dataclass(frozen=True)
class ListPaths:
    home: Path
    person: PersonId
    secret: str = field(repr=False)
    taskrc: Path
    data: Path
    hooks: Path
    zone: str
    is_linked: bool
    variables: tuple[tuple[str, str], ...] = ()

    @classmethod
    def of(cls, person: Person, home: Path) -> Self:
        own = person_folder(home, person.id)
        link = person.link
        return cls(
            home,
            person.id,
            person.secret,
            link.taskrc if link else own / "taskrc",
            link.data if link else own / "tasks",
            link.hooks if link else own / "tasks" / "hooks",
            person.list_zone.key,
            is_linked=link is not None,
            variables=link.variables if link else (),
        )

    @property
    def folder(self) -> Path:
        """The coach's folder for this person, even when their list is linked from elsewhere."""
        return person_folder(self.home, self.person)

    @property
    def coach_hooks(self) -> Path:
        """The hooks folder of the coach's own calls. It passes each event on to theirs."""
        # One for each list, since linking has the old and the new open at once.
        return self.folder / f"hooks-{digest(str(self.hooks), length=8)}"

    @property
    def guard(self) -> Path:
        return self.coach_hooks / GUARD_HOOK

    @property
    def coach_lock(self) -> Path:
        """Exists while the coach writes, and holds its process id."""
        return self.folder / "writing"

    @property
    def shell_locks(self) -> Path:
        """Has a lock file for each `task` of the person's own that is running."""
        return self.folder / "running"

    def their_hooks(self) -> dict[Path, str]:
        """Those that their own `task` runs, with the event of each."""
        settings = read_settings(self.taskrc)
        folder = hooks_folder(settings, self.data)
        if folder.is_dir() and folder != self.hooks.resolve():
            raise CoachError(
                "Your hooks folder has moved, so my writes and yours could erase each other.",
                remedy="The owner can run `coach link-taskwarrior` again, or move it back.",
            )
        return {
            path: event[0]
            for path in sorted(self.hooks.glob("on-*") if is_on(settings, "hooks") else ())
            if (event := EVENT.match(path.name)) and not path.name.endswith("cas-coach")
            if path.is_file() and os.access(path, os.X_OK)
        }

    def stamp(self) -> str:
        """Differs after any write to the list or its settings, and after no read."""
        parts = []
        stores = (self.data / name for name in CHANGING_FILES)
        # An outdated hook counts as a change, so that the first sweep after an upgrade removes it.
        for path in (self.taskrc, *stores, self.hooks / OUTDATED_HOOKS[0]):
            try:
                status = path.stat()
            except OSError:
                # Missing or out of reach. Whoever opens the list next says which.
                continue
            # Taskwarrior 3 touches an empty write-ahead log on every read.
            if status.st_size:
                parts.append(f"{status.st_mtime_ns}:{status.st_size}")
        return " ".join(parts)
