"""The backups that the coach takes by itself, in COACH_HOME/backups."""

import asyncio
import threading
from pathlib import Path
from typing import TYPE_CHECKING

import structlog

if TYPE_CHECKING:
    from bot.home import Home

log = structlog.get_logger()

DAILY_KEPT = 7
PAUSE_SECONDS = 0.01
"""After each list and each batch of rows, so that a backup does not slow replies."""


def backups_folder(home: Path) -> Path:
    folder = home / "backups"
    folder.mkdir(mode=0o700, exist_ok=True)
    return folder


async def daily_backup(home: "Home") -> None:
    """Does nothing if the UTC day has a whole one already, so it can be called often."""
    is_cancelled = threading.Event()
    try:
        await asyncio.to_thread(_back_up_today, home, is_cancelled)
    finally:
        is_cancelled.set()


def _back_up_today(home: "Home", is_cancelled: threading.Event) -> None:
    from bot.backup.archive import DRAFT_PREFIX, write_backup
    from bot.backup.retention import supersedes

    def pause() -> None:
        if is_cancelled.wait(PAUSE_SECONDS):
            raise asyncio.CancelledError

    now, folder = home.clock(), backups_folder(home.settings.coach_home)
    whole, incomplete = (folder / f"{kind}-{now:%Y-%m-%d}.zip" for kind in ("daily", "incomplete"))
    if whole.exists():
        return
    for left_by_a_crash in folder.glob(f"{DRAFT_PREFIX}daily-*"):
        left_by_a_crash.unlink()
    engine, coach_home = home.database.engine, home.settings.coach_home
    path, taken = write_backup(engine, coach_home, whole, now, pause, incomplete)
    # A file dated ahead, by a clock that was wrong, must not take the place of a real day.
    same_kind = folder.glob(f"{path.name.partition('-')[0]}-????-??-??*.zip")
    earlier = sorted(other for other in same_kind if other.name < path.name)
    for old in earlier[: 1 - DAILY_KEPT]:
        if supersedes(path, old):
            old.unlink()
    (log.warning if taken.gaps else log.info)("backup taken", file=path.name, gaps=taken.gaps)
