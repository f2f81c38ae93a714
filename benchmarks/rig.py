"""A bot as a process of its own, on the real clock, against the loopback stand-ins.

async with Rig(folder, people=50) as rig:
    rig.give(build_store(folder / "store", 200))
    await rig.start()
    await rig.telegram.user(7).sends("Hello")
"""

import asyncio
import json
import os
import signal
import sys
import time
from collections.abc import Iterable, Sequence
from contextlib import AsyncExitStack, suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, Self

import psutil

from benchmarks.lists import Store, copy_store, taskwarrior
from harness.common.ids import PersonId
from harness.taskwarrior.paths import OWN_TASKRC, person_folder
from tests.standins import FakeModel, FakeSlack, FakeTelegram, User, eventually

COACH = Path(sys.executable).with_name("coach")
FIRST_USER = 7
PATIENCE = 120
"""Seconds after which anything that is waited for counts as lost."""


def afternoon_zone() -> str:
    """A zone where it is now about 14:00, far from the plan, the review and the quiet hours."""
    hours_behind = (datetime.now(UTC).hour - 14 + 12) % 24 - 12
    return f"Etc/GMT{hours_behind:+}"


class Rig:
    """People are counted from 0, the owner. Person n is `telegram:{7 + n}` and `slack:U{7 + n}`.

    `settings` are the coach's, by field name; None unsets one. `rate_limits` is for the coach
    and the stand-ins alike.
    """

    def __init__(
        self,
        folder: Path,
        *,
        people: int = 1,
        platforms: Sequence[str] = ("telegram",),
        rate_limits: bool = True,
        **settings: object,
    ) -> None:
        self.folder = folder
        self.home = folder / "home"
        self.log = folder / "log"
        self.people = people
        self.platforms = platforms
        self.binary = taskwarrior()
        self.model = FakeModel()
        self.telegram = FakeTelegram(rate_limits=rate_limits)
        self.slack = FakeSlack(rate_limits=rate_limits)
        self.zone = afternoon_zone()
        self.settings = {"coach_rate_limits": rate_limits} | settings
        self.process: asyncio.subprocess.Process | None = None
        self._servers = AsyncExitStack()

    async def __aenter__(self) -> Self:
        self.home.mkdir(mode=0o700, parents=True, exist_ok=True)
        for server in (self.model, self.telegram, self.slack):
            await self._servers.enter_async_context(server)
        return self

    async def __aexit__(self, _: object, error: BaseException | None, __: object) -> None:
        await self.kill()
        await self._servers.aclose()
        if error and self.log.exists():
            error.add_note(f"The bot's log ends:\n{self.log.read_text()[-3000:]}")

    def user(self, person: int = 0, platform: str | None = None) -> User:
        if (platform or self.platforms[0]) == "telegram":
            return self.telegram.user(FIRST_USER + person)
        return self.slack.user(f"U{FIRST_USER + person}", tz=self.zone)

    def give(self, store: Store, people: Iterable[int] | None = None) -> None:
        """A copy of the list for each of these people, or for everyone. Before the first start."""
        for person in range(self.people) if people is None else people:
            folder = self.person_folder(person)
            copy_store(store, folder / "tasks")
            (folder / "taskrc").write_text(OWN_TASKRC)

    def person_folder(self, person: int = 0) -> Path:
        """A new database numbers people in the order in which they are allowed."""
        return person_folder(self.home, PersonId(person + 1))

    def command(self) -> list[str | Path]:
        return [COACH, "run"]

    def environment(self) -> dict[str, str]:
        """Nothing of the shell's but its PATH, so no real key or proxy can take part."""
        accounts = (
            "+".join(self.user(person, platform).account for platform in self.platforms)
            for person in range(self.people)
        )
        tokens = {
            "telegram": {
                "telegram_bot_token": self.telegram.token,
                "telegram_api_url": self.telegram.url,
            },
            "slack": {
                "slack_bot_token": self.slack.bot_token,
                "slack_app_token": self.slack.app_token,
                "slack_api_url": self.slack.url,
            },
        }
        values = {
            "path": os.environ["PATH"],
            "home": self.folder,
            "coach_home": self.home,
            "anthropic_api_key": self.model.key,
            "anthropic_base_url": self.model.url,
            "coach_allowed_users": ",".join(accounts),
            "coach_timezone": self.zone,
            "coach_task_bin": self.binary.path,
            "port": 0,
            **{name: value for p in self.platforms for name, value in tokens[p].items()},
            **self.settings,
        }
        return {name.upper(): str(value) for name, value in values.items() if value is not None}

    async def start(self) -> float:
        """Waits until every platform is listened to, and returns the seconds that this took."""
        polls, hellos = len(self.telegram.calls_to("getUpdates")), self.slack.socket.hellos
        command, environment, began = self.command(), self.environment(), time.perf_counter()
        with self.log.open("a") as log:
            process = self.process = await asyncio.create_subprocess_exec(
                *command,
                stdin=asyncio.subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                cwd=self.folder,
                env=environment,
            )

        def ready_at() -> float | None:
            if process.returncode is not None:
                raise RuntimeError(f"The bot ended with exit code {process.returncode}.")
            moments = []
            if "telegram" in self.platforms:
                moments += [call.at for call in self.telegram.calls_to("getUpdates")[polls:][:1]]
            if "slack" in self.platforms and self.slack.socket.hellos > hellos:
                moments.append(time.perf_counter())
            return max(moments) if len(moments) == len(self.platforms) else None

        return await eventually(ready_at, PATIENCE) - began

    async def stop(self, how: signal.Signals = signal.SIGTERM) -> int | None:
        """Returns the exit code, or None if nothing was started."""
        if self.process is None:
            return None
        with suppress(ProcessLookupError):
            self.process.send_signal(how)
        code = await asyncio.wait_for(self.process.wait(), PATIENCE)
        self.process = None
        return code

    async def kill(self) -> None:
        """As a crash would: a `task` that it has started lives on."""
        await self.stop(signal.SIGKILL)

    def cpu_seconds(self) -> float:
        """User and system time of the process and its children, living or finished."""
        return sum(sum(times[:4]) for times in self._of_each("cpu_times"))

    def memory_mib(self) -> float:
        return sum(memory.rss for memory in self._of_each("memory_info")) / 2**20

    async def quiet(self, seconds: float = 0.1) -> None:
        """Waits until the bot has used no CPU for this long."""
        async with asyncio.timeout(PATIENCE):
            before = None
            while before != (before := self.cpu_seconds()):
                await asyncio.sleep(seconds)

    def shell_environment(self, person: int = 0) -> dict[str, str]:
        folder = self.person_folder(person)
        place = {"TASKRC": str(folder / "taskrc"), "TASKDATA": str(folder / "tasks")}
        return {"PATH": os.environ["PATH"], "HOME": str(self.folder), "TZ": self.zone, **place}

    async def shell(self, *arguments: str, person: int = 0, hooks: bool = True) -> str:
        """`task ARGUMENTS` on that person's list, as they would type it."""
        process = await asyncio.create_subprocess_exec(
            self.binary.path,
            "rc.confirmation=off",
            *([] if hooks else ["rc.hooks=off"]),
            *arguments,
            stdin=asyncio.subprocess.DEVNULL,
            stdout=asyncio.subprocess.PIPE,
            stderr=asyncio.subprocess.PIPE,
            env=self.shell_environment(person),
        )
        printed, complaint = await process.communicate()
        if process.returncode:
            raise RuntimeError(f"task {' '.join(arguments)} failed: {complaint.decode()}")
        return printed.decode()

    async def tasks(self, *filter_words: str, person: int = 0) -> list[dict[str, Any]]:
        words = ("rc.gc=off", *filter_words, "export")
        return json.loads(await self.shell(*words, person=person, hooks=False), strict=False)

    def _of_each(self, reading: str) -> list[Any]:
        assert self.process, "The bot is not running."
        root, readings = psutil.Process(self.process.pid), []
        for process in (root, *root.children(recursive=True)):
            # A child that has just ended is counted by its parent.
            with suppress(psutil.NoSuchProcess):
                readings.append(getattr(process, reading)())
        return readings
