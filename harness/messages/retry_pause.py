"""The wait between a listener's attempts to reach its platform."""

import asyncio

FIRST_SECONDS = 0.25
MAX_SECONDS = 15.0


class RetryPause:
    """Doubles with each wait until it is reset, or lasts as long as the platform asked."""

    def __init__(self, first: float = FIRST_SECONDS) -> None:
        self._first = self._seconds = first

    async def wait(self, asked: float | None = None) -> None:
        await asyncio.sleep(max(self._seconds, asked or 0))
        self._seconds = min(2 * self._seconds or FIRST_SECONDS, MAX_SECONDS)

    def reset(self) -> None:
        self._seconds = self._first
