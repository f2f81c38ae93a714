"""`coach run`."""

import asyncio
import logging
import os
import signal

import structlog

from bot.app import App, run_app
from bot.clock import system_clock
from bot.settings import Settings
from bot.tuning import freeze_imports

log = structlog.get_logger()


async def serve(settings: Settings) -> None:
    settings.require_runtime()
    stop = asyncio.Event()
    for number in (signal.SIGTERM, signal.SIGINT):
        asyncio.get_running_loop().add_signal_handler(number, stop.set)
    async with run_app(settings, system_clock) as app:
        model = settings.coach_model if app.coach.agent else "none: set ANTHROPIC_API_KEY"
        log.info("coach running", url=app.url, surfaces=list(app.surfaces), model=model)
        loading = asyncio.create_task(_freeze_once_loaded(app))
        await stop.wait()
        loading.cancel()
        log.info("stopping")
    # All is stored. Python would now wait for each thread, and one may be behind a slow hook;
    # that write has a process group of its own, and the next start finds out how it ended.
    logging.shutdown()
    os._exit(0)


async def _freeze_once_loaded(app: App) -> None:
    if app.loading:
        await asyncio.wait([app.loading])
    freeze_imports()
