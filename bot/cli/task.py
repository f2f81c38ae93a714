"""`coach task`: the real Taskwarrior, on a person's list."""

import os
import signal
import subprocess
import sys
from collections.abc import Sequence
from contextlib import ExitStack, suppress
from functools import partial

from bot import taskrc
from bot.clock import system_clock
from bot.home import open_home
from bot.settings import Settings
from harness.people import directory
from harness.taskwarrior.client import Taskwarrior
from harness.taskwarrior.environment import SECRET
from harness.taskwarrior.taskrc import data_folder, read_settings

WAITING_SECONDS = 2
"""On a terminal, a command that takes longer is waiting in a prompt, an editor or a pager."""


async def run_task(settings: Settings, account: str | None, arguments: Sequence[str]) -> int:
    """The exit code, as a shell would give it."""
    async with open_home(settings, system_clock) as home:
        person = await home.person(account)
        if not person.uses_shell:
            await home.database.write(partial(directory.change, person=person.id, uses_shell=True))
        task = home.lists.wrapper(person)
    return _run(task, arguments, _environment(task, settings))


def _environment(task: Taskwarrior, settings: Settings) -> dict[str, str]:
    secrets = settings.secrets
    variables = {
        name: value
        for name, value in os.environ.items()
        if not SECRET.fullmatch(name) and name != "COACH_GUARD" and value not in secrets
    }
    paths = task.paths
    variables |= {"HOME": variables.get("HOME") or str(paths.folder), **task.environment()}
    # Their taskrc may have Taskwarrior announce each override, so only a needed one is made.
    if paths.is_linked and paths.taskrc.exists():
        if taskrc.usual_taskrc().resolve() == paths.taskrc.resolve():
            del variables["TASKRC"]
        if data_folder(read_settings(paths.taskrc)) == paths.data:
            del variables["TASKDATA"]
    return variables


def _run(task: Taskwarrior, arguments: Sequence[str], variables: dict[str, str]) -> int:
    with ExitStack() as ending, ExitStack() as holding:
        # It converts a 2.6 list, which the wrapper refuses to open.
        if "import-v2" not in arguments:
            holding.enter_context(task.opened())
        process = subprocess.Popen([task.binary.path, *arguments], env=variables)
        # Ctrl-C reaches Taskwarrior by itself, and the lock must outlast its write.
        ending.callback(signal.signal, signal.SIGINT, signal.signal(signal.SIGINT, signal.SIG_IGN))
        with suppress(subprocess.TimeoutExpired):
            process.wait(WAITING_SECONDS if sys.stdin.isatty() else None)
        holding.close()
        code = process.wait()
    return code if code >= 0 else 128 - code
