"""Writes the hooks: two beside a person's own, and a folder for the coach's calls alone.

Any on-modify hook breaks Taskwarrior's repair of a dependency chain, so their shell gets none.
"""

import shlex
import sys
from importlib.resources import files
from pathlib import Path

from harness.store.files import write_file
from harness.taskwarrior.paths import GUARD_HOOK, OUTDATED_HOOKS, ListPaths

SECRET_FILE = "hook-secret"
SHELL_HOOKS = {GUARD_HOOK: "wait-for-coach.sh", "on-exit.cas-coach": "notify.sh"}
# Hooks run in name order: ours check first and repair last.
COACH_HOOKS = {GUARD_HOOK: "guard.sh", "on-modify.00-cas-coach": "refuse-stale-write.sh"}


def address_file(home: Path) -> Path:
    """Holds the running server's URL, so that hooks need no rewriting when the port changes."""
    return home / "address"


def hook_files(paths: ListPaths) -> dict[Path, str]:
    """The path and text of each hook that their own `task` runs."""
    locks = {"coach_lock": paths.coach_lock, "shell_locks": paths.shell_locks}
    notice = {"address_file": address_file(paths.home), "secret_file": paths.folder / SECRET_FILE}
    return {
        paths.hooks / name: _script(script, **locks, **notice, person=paths.person)
        for name, script in SHELL_HOOKS.items()
    }


def install_hooks(paths: ListPaths) -> None:
    write_file(paths.folder / SECRET_FILE, f"Authorization: Bearer {paths.secret}\n")
    paths.shell_locks.mkdir(mode=0o700, exist_ok=True)
    for_the_coach = _coach_hook_files(paths)
    for path, text in (hook_files(paths) | for_the_coach).items():
        write_file(path, text, mode=0o700)
    outdated = {paths.hooks / name for name in OUTDATED_HOOKS}
    for path in outdated | set(paths.coach_hooks.glob("on-*")) - for_the_coach.keys():
        path.unlink(missing_ok=True)


def remove_hooks(hooks_folder: Path) -> None:
    for name in (*SHELL_HOOKS, *OUTDATED_HOOKS):
        (hooks_folder / name).unlink(missing_ok=True)


def _coach_hook_files(paths: ListPaths) -> dict[Path, str]:
    texts = {name: _script(script) for name, script in COACH_HOOKS.items()}
    for hook, event in paths.their_hooks().items():
        script = "run-user-exit-hook.sh" if event == "on-exit" else "run-user-hook.sh"
        texts[f"{event}.50-{hook.name}"] = _script(script, hook=hook)
        if event in ("on-add", "on-modify"):
            texts[f"{event}.zz-cas-coach"] = _script("keep-emoji.sh", python=sys.executable)
    return {paths.coach_hooks / name: text for name, text in texts.items()}


def _script(name: str, **variables: object) -> str:
    body = (files("hooks") / "scripts" / name).read_text("utf-8")
    used = {key: shlex.quote(str(value)) for key, value in variables.items() if f"${key}" in body}
    header = "".join(f"{key}={value}\n" for key, value in used.items())
    return f"#!/bin/sh\n# Installed by CAS Coach, which overwrites any edit.\n{header}{body}"
