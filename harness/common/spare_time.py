"""Work that nobody is waiting for starts when the process has time for it."""

import asyncio
import time
from collections.abc import Awaitable, Callable, Collection, Coroutine
from typing import Any

SAMPLE_SECONDS = 0.02
HEAD_START_SECONDS = 0.1
"""Longer than a run of `task`, after which the work needs the CPU again."""
IDLE_SHARE = 0.1
"""Of a core. Below it, all that is under way is waiting for the model, the network or `task`."""
MAX_WAIT_SECONDS = 3.0
"""So that a process which is never idle still gets on with the rest."""


async def until_idle(
    unless_done: Collection[asyncio.Future[Any]] | None = None, seconds: float = SAMPLE_SECONDS
) -> None:
    """Waits until the process has been idle for so long, or until all of those are done."""
    give_up = time.monotonic() + MAX_WAIT_SECONDS
    while (began := time.monotonic()) < give_up:
        used = time.process_time()
        if unless_done is None:
            await asyncio.sleep(seconds)
        elif all(each.done() for each in unless_done):
            return
        else:
            await asyncio.wait(unless_done, timeout=seconds)
        if time.process_time() - used < IDLE_SHARE * (time.monotonic() - began):
            return


class SpareTime:
    """Pieces of work start in order, each once the last has ended or is only waiting."""

    def __init__(self, give_way: Callable[[], Awaitable[None]]) -> None:
        self._give_way = give_way
        self._starting = asyncio.Lock()

    async def run(self, work: Callable[[], Coroutine[Any, Any, None]]) -> None:
        task = None
        try:
            async with self._starting:
                await self._give_way()
                task = asyncio.create_task(work())
                await until_idle([task], HEAD_START_SECONDS)
            await task
        finally:
            if task:
                task.cancel()
                await asyncio.wait([task])
