"""The second runtime: a Claude Agent SDK process for each turn, in a folder that goes with it."""

import asyncio
import importlib
import shutil
import uuid
from pathlib import Path

from harness.agent.runtimes.client import Capabilities
from harness.agent.runtimes.runtime import ModelSettings, RuntimeInput

MAX_PROCESSES = 4
"""Each takes over 100 MB. Further turns wait for a place."""


class SdkRuntime:
    name = "agent-sdk"

    def __init__(self, settings: ModelSettings) -> None:
        self._settings = settings
        self._capabilities = Capabilities(settings)
        self._places = asyncio.Semaphore(MAX_PROCESSES)
        self._in_use: set[Path] = set()
        self._loading: asyncio.Future[None] | None = None

    async def load(self) -> None:
        if self._loading is None:
            self._loading = asyncio.ensure_future(asyncio.to_thread(self._prepare))
        await asyncio.shield(self._loading)

    async def close(self) -> None:
        await asyncio.to_thread(self._sweep)

    async def run(self, turn: RuntimeInput) -> None:
        await self.load()
        from harness.agent.runtimes.sdk_session import Session

        accepts = await self._capabilities.accepts()
        async with self._places:
            folder = self._settings.scratch / uuid.uuid4().hex
            self._in_use.add(folder)
            try:
                await Session(self._settings, accepts, turn, folder).run()
            finally:
                self._in_use.remove(folder)
                await asyncio.shield(asyncio.to_thread(self._sweep))

    def _prepare(self) -> None:
        self._sweep()
        importlib.import_module("harness.agent.runtimes.sdk_session")

    def _sweep(self) -> None:
        """Takes every idle folder: a process that outlives a crash may write its own again."""
        for folder in self._settings.scratch.glob("*"):
            if folder not in self._in_use:
                # Two turns that end together remove the same files.
                shutil.rmtree(folder, ignore_errors=True)
