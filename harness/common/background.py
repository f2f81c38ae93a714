"""Owners for work that outlives the call that started it."""

import asyncio
from collections.abc import Awaitable, Callable, Coroutine, Hashable
from typing import Any, Generic, TypeVar

import structlog

from harness.common.errors import UserFacingError

T = TypeVar("T")
K = TypeVar("K", bound=Hashable)
log = structlog.get_logger()


class Background:
    """Holds tasks until they end, and logs those that fail."""

    def __init__(self) -> None:
        self._tasks: set[asyncio.Task[Any]] = set()
        self._is_stopped = False

    def __bool__(self) -> bool:
        return bool(self._tasks)

    def start(self, work: Coroutine[Any, Any, T]) -> asyncio.Task[T]:
        task = asyncio.create_task(work)
        self._tasks.add(task)
        task.add_done_callback(self._ended)
        if self._is_stopped:
            task.cancel()
        return task

    async def complete(self, work: Callable[[], Awaitable[T]]) -> T:
        """Awaits it, but cancelling the caller does not cut it short."""

        async def attempt() -> T | UserFacingError:
            try:
                return await work()
            except UserFacingError as fault:
                return fault  # It is the caller's to report, so it is not logged as a failure.

        result = await asyncio.shield(self.start(attempt()))
        if isinstance(result, UserFacingError):
            raise result
        return result

    async def join(self) -> None:
        while self._tasks:
            await asyncio.wait(self._tasks)

    async def stop(self) -> None:
        """For good: a part that is still stopping may ask for more, and that is cancelled too."""
        self._is_stopped = True
        while self._tasks:
            for task in self._tasks:
                task.cancel()
            await asyncio.wait(self._tasks)

    def _ended(self, task: asyncio.Task[Any]) -> None:
        self._tasks.discard(task)
        if not task.cancelled() and (error := task.exception()):
            log.error("background work failed", exc_info=error)


class KeyedWorkers(Generic[K, T]):
    """At most one task for each key. Wakes that come during a run cause one more run."""

    def __init__(self, background: Background, work: Callable[[K], Awaitable[T]]) -> None:
        self.running: dict[K, asyncio.Task[T]] = {}
        self.woken: set[K] = set()
        """The keys that have a run to come."""
        self._background = background
        self._work = work

    def wake(self, key: K) -> asyncio.Task[T]:
        """The task's result is that of its last run."""
        self.woken.add(key)
        if key not in self.running:
            self.running[key] = self._background.start(self._repeat(key))
        return self.running[key]

    async def _repeat(self, key: K) -> T:
        try:
            while True:
                self.woken.discard(key)
                result = await self._work(key)
                if key not in self.woken:
                    return result
        finally:
            del self.running[key]
