"""The `task` program."""

import re
import shutil
import subprocess
from dataclasses import dataclass
from pathlib import Path

from harness.common.errors import CoachError
from harness.taskwarrior.environment import basic_variables

REMEDY = "Install Taskwarrior 2.6 or 3.x (scripts/run does), or set COACH_TASK_BIN to its path."
VERSION_SECONDS = 10


@dataclass(frozen=True)
class TaskBinary:
    path: Path
    version: str

    @property
    def major(self) -> int:
        return int(self.version.partition(".")[0])


class OtherVersion(CoachError):
    def __init__(self, whose: str, written_by: int, binary: TaskBinary) -> None:
        convert = ", or convert the list with `task import-v2`" if written_by == 2 else ""
        super().__init__(
            f"{whose} was written by Taskwarrior {written_by}, "
            f"but the coach runs {binary.version}.",
            remedy=f"Set COACH_TASK_BIN to the matching `task`{convert}.",
        )


def find_taskwarrior(command: str) -> TaskBinary:
    found = shutil.which(command)
    if not found:
        raise CoachError(
            f"Taskwarrior was not found: there is no program called {command!r}.", remedy=REMEDY
        )
    try:
        printed = subprocess.run(
            [found, "--version"],
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            errors="replace",
            env=basic_variables(),
            timeout=VERSION_SECONDS,
        ).stdout.strip()
    except subprocess.TimeoutExpired:
        raise CoachError(f"{found} did not tell its version in time.", remedy=REMEDY) from None
    if not re.fullmatch(r"(2\.6|3\.\d+)\.\S+", printed):
        raise CoachError(
            f"{found} is not Taskwarrior 2.6 or 3.x: its version is {printed[:40]!r}.",
            remedy=REMEDY,
        )
    return TaskBinary(Path(found).absolute(), printed)
