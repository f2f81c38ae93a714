"""Finding a person's own Taskwarrior, as `task` does.

`task` itself is not asked: any call writes its version's store into the data folder.
"""

import os
from pathlib import Path

from harness.common.errors import CoachError
from harness.people.person import Link
from harness.taskwarrior.environment import folder_variables
from harness.taskwarrior.taskrc import data_folder, expanded, hooks_folder, read_settings


def usual_taskrc() -> Path:
    config = Path(os.environ.get("XDG_CONFIG_HOME") or Path.home() / ".config")
    places = (Path.home() / ".taskrc", config / "task" / "taskrc")
    return next((path for path in places if path.exists()), places[0])


def find_link(named: Path | None, *, sync: bool) -> Link:
    taskrc = expanded(str(named or os.environ.get("TASKRC") or usual_taskrc())).absolute()
    if not taskrc.is_file():
        raise CoachError(
            f"There is no taskrc at {taskrc}.",
            remedy="Name yours with --taskrc FILE, or run `task` once to make one.",
        )
    settings = read_settings(taskrc)
    override = os.environ.get("TASKDATA")
    data = data_folder({"data.location": override} if override else settings)
    if not data.is_dir():
        raise CoachError(
            f"The data folder of {taskrc}, {data}, does not exist.",
            remedy="Run `task` once to make it, or set TASKDATA as your shell does.",
        )
    variables = tuple(sorted(folder_variables().items()))
    return Link(taskrc, data, hooks_folder(settings, data), sync, variables=variables)
