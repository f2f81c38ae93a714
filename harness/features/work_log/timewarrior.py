"""Reading a person's Timewarrior, and matching its intervals to their tasks. Calls here block."""

import json
import shutil
import subprocess
from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Self

import structlog

from harness.features.work_log.sightings import SAME_MOMENT, Sighting
from harness.people.person import Person
from harness.tasks.task import Task
from harness.taskwarrior.environment import their_variables

log = structlog.get_logger()

READ_SECONDS = 30
AFTER_FINISHING = timedelta(days=1)
"""Later than this, an interval with a finished task's name is about something else."""
NEVER = datetime(9000, 1, 1, tzinfo=UTC)


@dataclass(frozen=True)
class Interval:
    start: datetime
    end: datetime
    tags: frozenset[str]


@dataclass(frozen=True)
class Timewarrior:
    program: str
    data: Path
    variables: Mapping[str, str]

    @classmethod
    def of(cls, person: Person) -> Self | None:
        """The machine's Timewarrior is the owner's, unless another's linked list feeds it."""
        link = person.link
        if link is None or not (person.is_owner or any(link.hooks.glob("on-modify*timew*"))):
            return None
        variables = their_variables(dict(link.variables))
        home = Path(variables.get("HOME", "/nonexistent"))
        shared = Path(variables.get("XDG_DATA_HOME") or home / ".local" / "share")
        named = variables.get("TIMEWARRIORDB")
        folders = [Path(named)] if named else [home / ".timewarrior", shared / "timewarrior"]
        # Where it has no database, `timew` would make one.
        data = next((folder / "data" for folder in folders if (folder / "data").is_dir()), None)
        program = shutil.which("timew", path=variables["PATH"])
        return cls(program, data, variables) if program and data else None

    def stamp(self) -> list[tuple[int, int]]:
        months = (path.stat() for path in sorted(self.data.glob("[0-9]*.data")))
        return [(month.st_mtime_ns, month.st_size) for month in months]

    def intervals(self) -> list[Interval] | None:
        """Those that have ended. None if they cannot be read."""
        try:
            printed = subprocess.run(
                [self.program, "export"],
                stdin=subprocess.DEVNULL,
                capture_output=True,
                env=self.variables,
                timeout=READ_SECONDS,
                check=True,
            ).stdout
            return [
                Interval(
                    datetime.fromisoformat(each["start"]),
                    datetime.fromisoformat(each["end"]),
                    frozenset(each.get("tags", ())),
                )
                for each in json.loads(printed.decode(errors="replace"), strict=False)
                if "end" in each
            ]
        except (OSError, subprocess.SubprocessError, ValueError) as fault:
            log.warning("timew export failed", reason=type(fault).__name__)
            return None


def matched(intervals: Iterable[Interval], tasks: Iterable[Task]) -> list[Sighting]:
    """Its hook tags an interval with the task's description, project and tags."""
    named: defaultdict[str, list[_Candidate]] = defaultdict(list)
    for task in tasks:
        entry, end = task.moment("entry") or NEVER, task.moment("end") or NEVER
        candidate = _Candidate(task, entry, end, frozenset({task.project, *task.tags} - {""}))
        for name in (task.description, task.uuid):
            named[name].append(candidate)
    found = []
    for interval in intervals:
        candidates = [
            each
            for tag in interval.tags
            for each in named.get(tag, ())
            if interval.start <= each.end + AFTER_FINISHING
        ]
        if candidates:
            task = min(candidates, key=lambda each: each.distance(interval)).task
            seconds = (interval.end - interval.start).total_seconds()
            found.append(Sighting(task.uuid, task.project, interval.start, seconds, "timew"))
    return found


@dataclass(frozen=True)
class _Candidate:
    task: Task
    entry: datetime
    end: datetime
    tags: frozenset[str]

    def distance(self, interval: Interval) -> tuple[bool, int, bool, datetime, str]:
        """Among namesakes: the same project and tags, open at the time, finished soonest after."""
        differing = (self.tags | {self.task.description}) ^ interval.tags
        was_open = self.entry - SAME_MOMENT <= interval.start < self.end
        is_named = self.task.uuid in interval.tags
        return not is_named, len(differing), not was_open, self.end, self.task.record.get("due", "")
