"""The one tick, and the chores that ride on it."""

import asyncio
from collections.abc import Awaitable, Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta

import structlog

from harness.messages.background import Background
from harness.messages.clock import Clock
from harness.messages.errors import explain

log = structlog.get_logger()

TICK = timedelta(seconds=1)


@dataclass
class Chore:
    name: str
    every: timedelta
    work: Callable[[], Awaitable[object]]
    first_after: timedelta = timedelta()
    last_run: datetime | None = None
    is_running: bool = False
    fault: str | None = None


class Scheduler:
    def __init__(self, clock: Clock, chores: Sequence[Chore]) -> None:
        self.chores = chores
        self.background = Background()
        self._clock = clock
        self._started = clock()

    async def tick(self) -> None:
        """Starts what is due and returns, so that a slow chore delays no other."""
        now = self._clock()
        for chore in self.chores:
            since = chore.last_run or self._started
            rest = chore.every if chore.last_run else chore.first_after
            # A clock that was set back ends the rest.
            is_resting = since <= now < since + rest
            if not (is_resting or chore.is_running):
                chore.last_run, chore.is_running = now, True
                self.background.start(self._run(chore))

    @contextmanager
    def ticking(self) -> Iterator[None]:
        from apscheduler.schedulers.asyncio import AsyncIOScheduler

        from bot.trigger import AfterPause

        timer = AsyncIOScheduler(timezone=UTC)
        job = timer.add_job(self.tick, AfterPause(TICK), misfire_grace_time=None)
        watch: asyncio.TimerHandle

        def recall() -> None:
            # APScheduler goes by the time of day, so a clock set back a year would stop it a year.
            nonlocal watch
            if job.next_run_time > (now := datetime.now(UTC)) + 2 * TICK:
                job.modify(next_run_time=now)
            watch = loop.call_later(TICK.total_seconds(), recall)

        loop = asyncio.get_running_loop()
        timer.start()
        watch = loop.call_later(TICK.total_seconds(), recall)
        try:
            yield
        finally:
            watch.cancel()
            timer.shutdown(wait=False)

    async def _run(self, chore: Chore) -> None:
        try:
            await chore.work()
            chore.fault = None
        except Exception as error:
            if (fault := explain(error)) != chore.fault:
                log.warning("chore failed", chore=chore.name, reason=fault)
            chore.fault = fault
        finally:
            chore.is_running = False
