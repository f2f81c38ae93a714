"""Work that comes all at once is done in order. Side by side, all of it would end last."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager


class InOrder:
    def __init__(self, head_start_seconds: float) -> None:
        self._head_start_seconds = head_start_seconds
        self._lock = asyncio.Lock()

    @asynccontextmanager
    async def place(self) -> AsyncIterator[None]:
        """The next goes on when this ends or has had its head start, so a hang holds up nobody."""
        await self._lock.acquire()
        loop = asyncio.get_running_loop()
        is_held = True

        def release() -> None:
            nonlocal is_held
            if is_held:
                is_held = False
                self._lock.release()

        timer = loop.call_later(self._head_start_seconds, release)
        try:
            yield
        finally:
            timer.cancel()
            release()
