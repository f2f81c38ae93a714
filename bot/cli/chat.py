"""`coach chat`."""

import asyncio
import signal
import sys
from contextlib import suppress
from functools import partial
from typing import TYPE_CHECKING

from adapters.terminal.client import Finder
from bot import instance
from bot.logs import configure_logs
from bot.settings import Settings, make_folder

if TYPE_CHECKING:
    from adapters.terminal.interactive import InteractiveChat
    from adapters.terminal.piped import PipedChat

MAX_LOG_BYTES = 1 << 20
POLL_SECONDS = 0.2


async def run_chat(settings: Settings) -> None:
    settings.require_runtime()
    make_folder(settings)
    is_piped = not (sys.stdin.isatty() and sys.stdout.isatty())
    path = settings.coach_home / "chat.log"
    path.touch(0o600)
    with path.open("a", encoding="utf-8") as log:
        if log.tell() > MAX_LOG_BYTES:
            log.truncate(0)
        configure_logs(settings.secrets, log)
        chat = _chat(partial(instance.address, settings), is_piped=is_piped)
        # Piped input runs no scheduler, or a script would receive the plan and reminders.
        server = _serve_when_needed(settings, ticks=not is_piped)
        tasks = [asyncio.create_task(work) for work in (chat.run(), chat.client.run(), server)]
        for number in (signal.SIGTERM, signal.SIGHUP):
            asyncio.get_running_loop().add_signal_handler(number, tasks[0].cancel)
        try:
            await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
        finally:
            for task in tasks:
                task.cancel()
                await asyncio.wait([task])
            configure_logs(settings.secrets)
        for task in tasks:
            if not task.cancelled():
                task.result()


def _chat(find: Finder, *, is_piped: bool) -> "PipedChat | InteractiveChat":
    if is_piped:
        from adapters.terminal.piped import PipedChat

        return PipedChat(find)
    from adapters.terminal.interactive import InteractiveChat

    return InteractiveChat(find, _command_help)


def _command_help() -> dict[str, str]:
    from bot.wiring import declared_features

    return declared_features().command_help


async def _serve_when_needed(settings: Settings, *, ticks: bool) -> None:
    while True:
        if instance.is_free(settings):
            from bot.app import run_app
            from bot.clock import system_clock

            # Another terminal may get there first, and then serves this one too.
            with suppress(instance.HomeInUse):
                async with run_app(settings, system_clock, with_chats=False, ticks=ticks):
                    await instance.claimed(settings)
        await asyncio.sleep(POLL_SECONDS)
