"""The owner at their terminal."""

import asyncio
import json
import logging
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from click.testing import CliRunner

from bot.cli import main
from bot.clock import system_clock
from bot.home import open_home
from bot.settings import Settings
from harness.common.codec import to_json
from tests.tasks import record_of

COACH = [sys.executable, "-m", "bot"]
CHECKOUT = Path(__file__).parents[2]


async def coach(variables, *arguments, typed=""):
    """The real process, off the loop that the stand-ins answer on."""
    return await asyncio.to_thread(
        subprocess.run,
        [*COACH, *map(str, arguments)],
        env=variables,
        cwd=CHECKOUT,
        input=typed,
        capture_output=True,
        text=True,
        timeout=100,
    )


def files_in(folder):
    """What is there, leaving out what SQLite keeps beside a file while it is open."""
    paths = (p for p in folder.rglob("*") if not p.name.endswith(("-wal", "-shm", ".lock")))
    return {path: path.is_file() and path.read_bytes() for path in paths}


class Machine:
    """A home folder with no service set up. Commands run in this process, which is quicker."""

    def __init__(self, folder, database_url=None):
        folder.mkdir(exist_ok=True)
        self.folder = folder
        self.home = folder / "coach"
        self.task_bin = shutil.which(os.environ.get("COACH_TASK_BIN", "task"))
        self.settings = {
            "COACH_HOME": str(self.home),
            "COACH_TASK_BIN": self.task_bin,
            "COACH_TIMEZONE": "Europe/Berlin",
            "PORT": "0",
        } | ({"DATABASE_URL": database_url} if database_url else {})
        self.shell = {"PATH": os.environ["PATH"], "HOME": str(folder)}
        self.taskrc = folder / ".taskrc"
        self.data = folder / ".task"

    @property
    def variables(self):
        return self.shell | self.settings

    def run(self, *arguments, typed="", code=0, **variables):
        """What it printed."""
        given = {"XDG_CONFIG_HOME": None} | self.variables | variables
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr(logging.getLogger(), "handlers", [])
            done = CliRunner().invoke(main, list(map(str, arguments)), typed, given, False)
        assert done.exit_code == code, done.output
        return done.output

    def database(self, work):
        return self._in_home(lambda home: home.database.write(work))

    def reads_the_list(self):
        """As a running coach does."""

        async def read(home):
            await home.lists.current(await home.person(None))

        self._in_home(read)

    def _in_home(self, work):
        async def run():
            settings = Settings(**{name.lower(): value for name, value in self.settings.items()})
            async with open_home(settings, system_clock) as home:
                return await work(home)

        return asyncio.run(run())

    def exported(self, *options):
        """The tasks that the coach sees, by description."""
        return {task["description"]: task for task in json.loads(self.run("export", *options))[:-1]}

    def task(self, *arguments, typed=""):
        """Their own `task`, with no coach involved."""
        done = subprocess.run(
            [self.task_bin, *arguments], env=self.shell, input=typed, capture_output=True, text=True
        )
        assert done.returncode == 0, done.stderr
        return done.stdout

    def has_taskwarrior(self, *tasks, settings=""):
        self.taskrc.write_text(f"news.version=99.99.99\n{settings}")
        self.task("import", typed=to_json([record_of(task) for task in tasks]))

    def their_tasks(self):
        exported = json.loads(self.task("rc.hooks=off", "export"), strict=False)
        return {task["description"]: task for task in exported}

    def has_hook(self, name, script):
        hook = self.data / "hooks" / name
        hook.parent.mkdir(exist_ok=True)
        hook.write_text(f"#!/bin/sh\n{script}\n")
        hook.chmod(0o755)
        return hook
