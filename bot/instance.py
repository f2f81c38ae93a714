"""One process serves a home. The system frees its locks when it ends, however it ends.

Whoever serves holds `serving.lock`. A process that must have the home holds `claim.lock` as
well, which tells a terminal chat that is serving for itself to give way.
"""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path

from filelock import FileLock, Timeout

from adapters.terminal.client import Address
from bot.server import forget_address, token_file
from bot.settings import Settings, make_folder
from harness.common.errors import CoachError
from hooks.install import address_file

POLL_SECONDS = 0.05
LOCK_PROBE_SECONDS = 0.3
"""Others take a lock for an instant to see whether it is free, so one refusal proves nothing."""
HANDOVER_SECONDS = 20


class HomeInUse(CoachError):
    def __init__(self, home: Path, *, remedy: str) -> None:
        super().__init__(f"Another coach is already running on {home}.", remedy=remedy)


@asynccontextmanager
async def hold_home(settings: Settings) -> AsyncIterator[None]:
    """Locks the home. A terminal chat gives way; any other holder is a `HomeInUse`."""
    make_folder(settings)
    taken = "Stop it first, or set COACH_HOME to another folder."
    stuck = "It is a `coach chat` or `coach mcp` that does not give way: close it."
    async with (
        _holding(_claim(settings), LOCK_PROBE_SECONDS, taken),
        _as_server(settings, HANDOVER_SECONDS, stuck),
    ):
        yield


@asynccontextmanager
async def borrow_home(settings: Settings) -> AsyncIterator[None]:
    """Locks the home while nobody else wants it: leave once `claimed` returns."""
    make_folder(settings)
    async with _as_server(settings, 0, "`coach chat` joins it."):
        yield


def is_free(settings: Settings) -> bool:
    return not (is_claimed(settings) or is_served(settings))


def is_claimed(settings: Settings) -> bool:
    return _is_held(_claim(settings))


def is_served(settings: Settings) -> bool:
    return _is_held(_serving(settings))


def address(settings: Settings) -> Address | None:
    """Only of a server that is alive: one that was killed leaves its files."""
    home = settings.coach_home
    try:
        found = Address(address_file(home).read_text().strip(), token_file(home).read_text())
    except FileNotFoundError:
        return None
    return found if is_served(settings) else None


async def claimed(settings: Settings) -> None:
    """Checks twice, since another process may hold the lock for an instant only to test it."""
    times_seen = 0
    while times_seen < 2:
        await asyncio.sleep(POLL_SECONDS if times_seen else LOCK_PROBE_SECONDS)
        times_seen = times_seen + 1 if is_claimed(settings) else 0


def _claim(settings: Settings) -> Path:
    return settings.coach_home / "claim.lock"


def _serving(settings: Settings) -> Path:
    return settings.coach_home / "serving.lock"


def _is_held(path: Path) -> bool:
    try:
        with FileLock(path, blocking=False, mode=0o600):
            return False
    except Timeout:
        return True


@asynccontextmanager
async def _as_server(settings: Settings, timeout: float, remedy: str) -> AsyncIterator[None]:
    async with _holding(_serving(settings), timeout, remedy):
        # A server that was killed leaves its address, whose port may be anyone's by now.
        forget_address(settings.coach_home)
        yield


@asynccontextmanager
async def _holding(path: Path, timeout: float, remedy: str) -> AsyncIterator[None]:
    lock = FileLock(path, blocking=False, mode=0o600)
    clock = asyncio.get_running_loop().time
    deadline = clock() + timeout
    while not lock.is_locked:
        try:
            lock.acquire()
        except Timeout:
            if clock() >= deadline:
                raise HomeInUse(path.parent, remedy=remedy) from None
            await asyncio.sleep(POLL_SECONDS)
    try:
        yield
    finally:
        lock.release()
