"""A lock shared with the person's own `task`, which has no lock that lasts from read to write.

Without it, 2.6 erases a write made while another runs, and 3.x a note made in the same second.
Each side writes its lock file, then checks for the other's, so they cannot both go ahead.
The shell's side is in the on-launch and on-exit hooks. It goes first when both want the lock.
"""

import os
import time
from contextlib import suppress
from pathlib import Path

from harness.taskwarrior.paths import ListPaths

MAX_WAIT = 5.0
"""Seconds. A `task` that has run for longer is waiting at a prompt or in an editor."""


def acquire_shell_lock(paths: ListPaths) -> None:
    """Blocks while their `task` runs. Taken again, it lets one that is waiting go first."""
    paths.shell_locks.mkdir(mode=0o700, parents=True, exist_ok=True)
    give_up = time.monotonic() + MAX_WAIT
    while True:
        paths.coach_lock.write_text(f"{os.getpid()}\n")
        running = [lock_file for lock_file in paths.shell_locks.iterdir() if _is_running(lock_file)]
        if not running or time.monotonic() > give_up:
            return
        release_shell_lock(paths)
        time.sleep(0.002)


def release_shell_lock(paths: ListPaths) -> None:
    paths.coach_lock.unlink(missing_ok=True)


def _is_running(lock_file: Path) -> bool:
    """Named for its process id. The on-exit hook empties it, unless the command failed."""
    with suppress(FileNotFoundError):
        status = lock_file.stat()
        if abs(time.time() - status.st_mtime) < MAX_WAIT and _is_alive(lock_file.name):
            return status.st_size > 0
        lock_file.unlink()
    return False


def _is_alive(process: str) -> bool:
    try:
        os.kill(int(process), 0)
    except (OSError, ValueError):
        return False
    return True
