"""Reads a taskrc without `task`, whose answers would hold the coach's own overrides."""

import os
from collections.abc import Mapping
from pathlib import Path

MAX_INCLUDE_DEPTH = 10


def read_settings(taskrc: Path, depth: int = 0) -> dict[str, str]:
    settings = {}
    for written in taskrc.read_text("utf-8", errors="surrogateescape").splitlines():
        line = written.partition("#")[0].strip()
        name, is_setting, value = line.partition("=")
        if is_setting:
            settings[name.strip()] = value.strip()
        elif line.startswith("include") and depth < MAX_INCLUDE_DEPTH:
            named = expanded(line.removeprefix("include").strip())
            candidates = (named, taskrc.resolve().parent / named, taskrc.parent / named)
            # One that is not found is a colour theme or a holiday list from Taskwarrior's folder.
            if included := next((path for path in candidates if path.is_file()), None):
                settings |= read_settings(included, depth + 1)
    return settings


def is_on(settings: Mapping[str, str], name: str) -> bool:
    """For a switch that is on by default."""
    return settings.get(name, "on").lower() in ("1", "on", "y", "yes", "true")


def data_folder(settings: Mapping[str, str]) -> Path:
    return expanded(settings.get("data.location") or "~/.task").resolve()


def hooks_folder(settings: Mapping[str, str], data: Path) -> Path:
    named = settings.get("hooks.location")
    return (expanded(named) if named else data / "hooks").resolve()


def expanded(text: str) -> Path:
    # The older function, since it leaves an unknown ~user as it is.
    return Path(os.path.expanduser(os.path.expandvars(text)))  # noqa: PTH111
