"""One worker for each person with work, draining their inbox in order."""

import asyncio
from collections.abc import Awaitable, Callable, Iterable
from dataclasses import dataclass
from functools import partial

import structlog

from harness.common.background import Background, KeyedWorkers
from harness.common.ids import Destination, PersonId, SurfaceName
from harness.inbox import inbox
from harness.inbox.inbox import Job, Lane
from harness.store.database import Database, DatabaseDown
from harness.store.retry import write_with_retry

log = structlog.get_logger()

RESTART_WINDOW_SECONDS = 1.0
PAUSE_WHILE_DATABASE_IS_DOWN = 1.0

JobRunner = Callable[[Lane, Job], Awaitable[None]]


@dataclass
class _Running:
    job: Job
    task: asyncio.Task[None]
    started: float
    is_restarting: bool = False


class Lanes:
    def __init__(self, database: Database) -> None:
        self._database = database
        self._runner: JobRunner | None = None
        self._surfaces: list[SurfaceName] = []
        self._running: dict[tuple[PersonId, Lane], _Running] = {}
        self._unfinished: dict[tuple[PersonId, str], tuple[Job, asyncio.Event]] = {}
        self._is_closing = False
        self.background = Background()
        self._workers = KeyedWorkers(self.background, self._run_next)

    async def start(self, surfaces: Iterable[SurfaceName], runner: JobRunner) -> None:
        """Also takes up what a crash left unfinished. Rows of other surfaces go on waiting."""
        self._surfaces, self._runner = list(surfaces), runner
        for person, lane in await self._database.read(inbox.unfinished):
            self.wake(person, lane)

    def wake(self, person: PersonId, lane: Lane, source: Destination | None = None) -> None:
        """Call once a row is stored. With `source`, a turn there that has barely begun restarts."""
        if not self._is_closing:
            self._workers.wake((person, lane))
        if (
            lane == "turn"
            and (running := self._running.get((person, lane)))
            and running.job.can_restart
            and running.job.attempt == 1
            and running.job.arrivals[0].destination == source
            and asyncio.get_running_loop().time() - running.started < RESTART_WINDOW_SECONDS
        ):
            running.is_restarting = True
            running.task.cancel()

    def cancel_turn(self, person: PersonId, surface: SurfaceName | None) -> bool:
        """Ends the turn running there. Its runner is then called once more, to close it."""
        running = self._running.get((person, "turn"))
        if running is None or running.job.arrivals[0].account.surface != surface:
            return False
        if not running.job.can_cancel:
            return False
        if not running.job.is_cancelled:
            running.job.is_cancelled, running.job.can_restart = True, False
            running.is_restarting = False
            running.task.cancel()
        return True

    async def wait_until_finished(self, person: PersonId, key: str) -> None:
        """A turn's answer, and so its Retry button, goes out before the inbox has it as done."""
        if unfinished := self._unfinished.get((person, key)):
            job, finished = unfinished
            if not job.can_cancel:
                await finished.wait()

    def workers_of(self, person: PersonId) -> list[asyncio.Task[None]]:
        """For `asyncio.wait`: each ends once that lane of the person's is empty."""
        return [task for (owner, _), task in self._workers.running.items() if owner == person]

    async def close(self, grace_seconds: float) -> None:
        """Lets running jobs end. What is left stays in the inbox for the next start."""
        self._is_closing = True
        if workers := self._workers.running.values():
            await asyncio.wait(workers, timeout=grace_seconds)
        await self.background.stop()

    async def _run_next(self, key: tuple[PersonId, Lane]) -> None:
        person, lane = key
        # A command sent before a message takes effect before it.
        if lane == "turn" and (commands := self._workers.running.get((person, "command"))):
            await asyncio.wait([commands])
        if self._is_closing:
            return
        claim = partial(inbox.claim, person=person, lane=lane, surfaces=self._surfaces)
        if job := await write_with_retry(self._database, claim):
            self._unfinished[person, job.key] = job, (finished := asyncio.Event())
            try:
                await self._work(job, lane)
            finally:
                del self._unfinished[person, job.key]
                finished.set()
            self._workers.wake(key)  # More may be waiting.

    async def _work(self, job: Job, lane: Lane) -> None:
        running = await self._run(job, lane)
        if running.task.cancelled() and job.is_cancelled:
            running = await self._run(job, lane)
        if running.task.cancelled() and running.is_restarting:
            await write_with_retry(self._database, partial(inbox.release, job=job))
        elif job.must_rerun:
            await asyncio.sleep(PAUSE_WHILE_DATABASE_IS_DOWN)
        else:
            await write_with_retry(self._database, partial(inbox.finish, job=job, lane=lane))
            if not job.keeps_words:
                await self._scrub()

    async def _scrub(self) -> None:
        try:
            await self._database.scrub()
        except DatabaseDown as fault:
            log.warning("erased words stay until the next checkpoint", reason=str(fault))

    async def _run(self, job: Job, lane: Lane) -> _Running:
        async def handle() -> None:
            assert self._runner is not None
            try:
                await self._runner(lane, job)
            except DatabaseDown as fault:
                log.warning("job postponed", person=job.person, reason=str(fault))
                job.must_rerun = True

        running = _Running(job, self.background.start(handle()), asyncio.get_running_loop().time())
        self._running[job.person, lane] = running
        try:
            await asyncio.wait([running.task])
        finally:
            del self._running[job.person, lane]
        return running
