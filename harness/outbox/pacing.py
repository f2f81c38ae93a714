"""Keeping within the platforms' rates, with room left for whoever is waiting on an answer."""

import asyncio
import math
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from aiolimiter import AsyncLimiter

from harness.common.spare_time import until_idle
from harness.messages.surface import Rate

UNHURRIED_SHARE = 0.9
"""Of a rate, for pushes and redraws. They also get only half of its burst."""


class Pacer:
    def __init__(self, *, enabled: bool) -> None:
        self._enabled = enabled
        self._whole: dict[str, AsyncLimiter] = {}
        self._spare: dict[str, AsyncLimiter] = {}
        self._paused_until: dict[str, float] = {}
        self._hurried: set[asyncio.Future[None]] = set()

    @contextmanager
    def answering(self) -> Iterator[None]:
        """Around work that a person is waiting for."""
        over = asyncio.get_running_loop().create_future()
        self._hurried.add(over)
        try:
            yield
        finally:
            over.cancel()
            self._hurried.discard(over)

    async def yield_to_answers(self) -> None:
        """Lets what was just asked for go first. Later arrivals do not lengthen the wait."""
        await until_idle(list(self._hurried))

    async def take(self, rates: Sequence[Rate]) -> None:
        """Waits until one call is allowed."""
        for rate in rates:
            if (pause := self._pause_left(rate)) > 0:
                await asyncio.sleep(pause)
            if self._enabled:
                await self._limiter(rate).acquire()

    async def give_way(self, rates: Sequence[Rate]) -> None:
        """What can wait queues here first, so that `take` never has a queue in it."""
        for rate in rates if self._enabled else ():
            if rate.name not in self._spare:
                burst = math.ceil(rate.calls / 2)
                seconds = burst * rate.seconds / (rate.calls * UNHURRIED_SHARE)
                self._spare[rate.name] = AsyncLimiter(burst, seconds)
            await self._spare[rate.name].acquire()

    def has_room(self, rates: Sequence[Rate]) -> bool:
        """Whether a call that may be skipped would still leave half of each budget."""
        return all(
            self._pause_left(rate) <= 0
            and self._limiter(rate).has_capacity(math.ceil(rate.calls / 2))
            for rate in rates
        )

    def pause(self, rates: Sequence[Rate], seconds: float) -> None:
        for rate in rates[:1]:
            if seconds > max(self._pause_left(rate), 0):
                self._paused_until[rate.name] = asyncio.get_running_loop().time() + seconds

    def _pause_left(self, rate: Rate) -> float:
        return self._paused_until.get(rate.name, 0) - asyncio.get_running_loop().time()

    def _limiter(self, rate: Rate) -> AsyncLimiter:
        if rate.name not in self._whole:
            self._whole[rate.name] = AsyncLimiter(rate.calls, rate.seconds)
        return self._whole[rate.name]
