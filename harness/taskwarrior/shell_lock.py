"""Taking turns with the person's own `task`, which has no lock that lasts from read to write.

Without turns, 2.6 erases a write made while another runs, and 3.x a note made in the same second.
Each side marks its turn first and looks for the other's second, so they cannot both go ahead.
The shell's side is in the on-launch and on-exit hooks. It has the right of way.
"""

import os
import time
from contextlib import suppress
from pathlib import Path

from harness.taskwarrior.paths import ListPaths

MAX_WAIT = 5.0
"""Seconds. A `task` that has run for longer is waiting at a prompt or in an editor."""


def acquire_shell_lock(place: ListPaths) -> None:
    """Blocks while their `task` runs. Taken again, it lets one that is waiting go first."""
    place.shell_turns.mkdir(mode=0o700, parents=True, exist_ok=True)
    give_up = time.monotonic() + MAX_WAIT
    while True:
        place.coach_turn.write_text(f"{os.getpid()}\n")
        running = [mark for mark in place.shell_turns.iterdir() if _is_running(mark)]
        if not running or time.monotonic() > give_up:
            return
        release_shell_lock(place)
        time.sleep(0.002)


def release_shell_lock(place: ListPaths) -> None:
    place.coach_turn.unlink(missing_ok=True)


def _is_running(mark: Path) -> bool:
    """A mark is named for its process. The on-exit hook empties it, unless the command failed."""
    with suppress(FileNotFoundError):
        status = mark.stat()
        if abs(time.time() - status.st_mtime) < MAX_WAIT and _is_alive(mark.name):
            return status.st_size > 0
        mark.unlink()
    return False


def _is_alive(process: str) -> bool:
    try:
        os.kill(int(process), 0)
    except (OSError, ValueError):
        return False
    return True
