"""The tick, which runs the periodic jobs."""

import asyncio
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from typing import Any

import structlog

from harness.common.background import Background
from harness.common.clock import Clock
from harness.common.errors import explain

log = structlog.get_logger()

TICK = timedelta(seconds=1)


@dataclass
class PeriodicJob:
    name: str
    every: timedelta
    work: Callable[[], Awaitable[object]]
    first_after: timedelta = timedelta()
    last_run: datetime | None = None
    is_running: bool = False
    fault: str | None = None


class Scheduler:
    def __init__(self, clock: Clock, jobs: Sequence[PeriodicJob]) -> None:
        self.jobs = jobs
        self.background = Background()
        self._clock = clock
        self._started = clock()

    async def tick(self) -> None:
        """Starts what is due and returns, so that a slow job delays no other."""
        now = self._clock()
        for job in self.jobs:
            since = job.last_run or self._started
            pause = job.every if job.last_run else job.first_after
            # A clock that was set back ends the pause.
            is_paused = since <= now < since + pause
            if not (is_paused or job.is_running):
                job.last_run, job.is_running = now, True
                self.background.start(self._run(job))

    async def keep_ticking(self) -> None:
        """Until cancelled. APScheduler is imported late, so that a first answer comes sooner."""
        await asyncio.sleep(TICK.total_seconds())
        timer, tick = await asyncio.to_thread(self._make_timer)
        timer.start()
        try:
            while True:
                await asyncio.sleep(TICK.total_seconds())
                # APScheduler goes by the time of day, so a clock set back a year would stop it.
                if tick.next_run_time > (now := datetime.now(UTC)) + 2 * TICK:
                    tick.modify(next_run_time=now)
        finally:
            timer.shutdown(wait=False)

    def _make_timer(self) -> tuple[Any, Any]:
        from apscheduler.schedulers.asyncio import AsyncIOScheduler

        from harness.scheduler.trigger import AfterPause

        timer, now = AsyncIOScheduler(timezone=UTC), datetime.now(UTC)
        tick = timer.add_job(
            self.tick, AfterPause(TICK), misfire_grace_time=None, next_run_time=now
        )
        return timer, tick

    async def _run(self, job: PeriodicJob) -> None:
        try:
            await job.work()
            job.fault = None
        except Exception as error:
            if (fault := explain(error)) != job.fault:
                log.warning("job failed", job=job.name, reason=fault)
            job.fault = fault
        finally:
            job.is_running = False
