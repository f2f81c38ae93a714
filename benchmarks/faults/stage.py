"""A running coach with one person on each platform, and ways to see what became of their work."""

import json
import re
from collections.abc import Awaitable, Callable, Sequence
from contextlib import AsyncExitStack
from dataclasses import replace
from datetime import UTC, datetime, time, timedelta
from functools import cached_property
from pathlib import Path
from random import Random
from typing import Any

import aiohttp
from sqlalchemy import Connection, Row, Table

from benchmarks.lists import build_store
from benchmarks.rig import Rig
from bot.settings import Settings
from harness.common.ids import PersonId
from harness.features.reminders import reminders
from harness.inbox import inbox
from harness.outbox import cards
from harness.people import directory
from harness.people.person import Actor
from harness.store.database import Database
from harness.store.files import write_file
from hooks.install import address_file
from tests.standins import Message, User, eventually
from tests.standins.model_replies import Reply

WAIT = 60
"""Seconds after which something that must happen counts as lost."""
PLATFORMS = ("telegram", "slack")
SEND = {"telegram": "sendMessage", "slack": "chat.postMessage"}
DONE = "✓ Done"
ADDED = "Added ⚪"
"""Leads the name in the answer to `/add`, while the task is open."""
PLAN = "Plan for"
LEDGER_HOOK = """\
while IFS= read -r line; do task=$line; done
printf '%s\\n' "$task" >>"$TASKDATA/../ledger"
printf '%s\\n' "$task"
"""


def added(name: str) -> re.Pattern[str]:
    """A turn's receipt shows a new task as a chip, or else quotes it."""
    return re.compile(rf"Added \W+{name}")


def plan_now(db: Connection, person: PersonId, *, is_active: bool = True) -> None:
    """Makes them someone who has been here a day, and whose morning plan is due."""
    now, found = datetime.now(UTC), directory.load(db, person)
    assert found
    local = now.astimezone(found.zone)
    morning = time(local.hour, local.minute)
    chosen = replace(found.preferences, morning=morning, days=tuple(range(7)))
    active_at = now if is_active else None
    directory.change(db, person, created_at=now - timedelta(days=1), active_at=active_at)
    directory.save_preferences(db, person, chosen, now)


class Stage(Rig):
    """Even people are on Telegram and odd ones on Slack."""

    def __init__(self, folder: Path, people: int = 2) -> None:
        super().__init__(folder, people=people, platforms=PLATFORMS, rate_limits=False)
        self.everyone = [self.user(number, PLATFORMS[number % 2]) for number in range(people)]
        self.pair = self.everyone[:2]
        self.settings["coach_allowed_users"] = ",".join(user.account for user in self.everyone)
        self.settings["coach_daily_budget"] = "off"
        self.slack.socket.holds_while_down = False
        self.clients = AsyncExitStack()
        """Programs that talk to the coach, and end before it."""
        self.scripts: dict[str, Sequence[Reply]] = {}
        """By the words of each open request, the steps that the model takes for it."""
        self._random = Random(0)

    async def __aexit__(self, kind: object, error: BaseException | None, trace: object) -> None:
        try:
            await self.clients.aclose()
        finally:
            await super().__aexit__(kind, error, trace)
            self.database.close()

    @property
    def is_on_sdk(self) -> bool:
        return self.settings.get("coach_runtime") == "agent-sdk"

    @cached_property
    def database(self) -> Database:
        url = self.settings.get("database_url")
        return Database(Settings(coach_home=self.home, database_url=url).sqlalchemy_url)

    def furnish(self) -> None:
        """Gives everyone a short list, with a hook of their own that notes each write to it."""
        self.give(build_store(self.folder / "store", 4))
        for user in self.everyone:
            self.hook(user, "on-add.50-ledger", LEDGER_HOOK)
            self.hook(user, "on-modify.50-ledger", LEDGER_HOOK)

    async def open(self) -> None:
        self.furnish()
        await self.start()
        for user in self.pair:
            await self.ask(user, "/start")

    def on(self, platform: str) -> tuple[User, User]:
        """The person on that platform, and the one on the other."""
        place = PLATFORMS.index(platform)
        return self.pair[place], self.pair[1 - place]

    def id_of(self, user: User) -> PersonId:
        return PersonId(self.everyone.index(user) + 1)

    def folder_of(self, user: User) -> Path:
        return self.person_folder(self.everyone.index(user))

    def hook(self, user: User, name: str, script: str) -> Path:
        path = self.folder_of(user) / "tasks" / "hooks" / name
        write_file(path, f"#!/bin/sh\n{script}\n", mode=0o700)
        return path

    def name(self) -> str:
        """Unlike any other, so that the coach sees no near-duplicate."""
        return "".join(self._random.choices("bcdfghjklmnpqrstvwxz", k=10))

    def chat(self, user: User) -> list[Message]:
        """What the coach has sent, without the pinned panel."""
        return [message for message in user.messages if not message.text.startswith("Your tasks")]

    def holding(self, user: User, words: str | re.Pattern[str]) -> list[Message]:
        pattern = re.escape(words) if isinstance(words, str) else words
        return [message for message in self.chat(user) if re.search(pattern, message.text)]

    async def sees(
        self, user: User, words: str | re.Pattern[str], timeout: float = WAIT
    ) -> Message:
        found = await user.until(lambda: self.holding(user, words), timeout, f"no {words!r}")
        return found[-1]

    async def ask(self, user: User, words: str) -> Message:
        before = len(self.chat(user))
        await user.sends(words)
        return (await user.until(lambda: self.chat(user)[before:], WAIT, f"{words!r} is lost"))[0]

    async def add(self, user: User, details: str = "") -> tuple[str, Message]:
        """A new task's name and card."""
        name = self.name()
        await user.sends(f"/add {name} {details}".strip())
        return name, await self.sees(user, name)

    async def goes_on(self, user: User) -> None:
        """A command and a button work for them."""
        name, card = await self.add(user)
        await user.taps(DONE, on=card, wait=False)
        await user.until(lambda: name in card.struck, WAIT, f"{name} is not struck out")
        assert await self.statuses(user, name) == ["completed"], f"{name} is not done"

    async def named(self, user: User, name: str) -> list[dict[str, Any]]:
        tasks = await self.tasks(person=self.everyone.index(user))
        return [task for task in tasks if task["description"] == name]

    async def statuses(self, user: User, name: str) -> list[str]:
        """Sorted. Only some versions of Taskwarrior tell waiting from pending."""
        tasks = await self.named(user, name)
        return sorted(task["status"].replace("waiting", "pending") for task in tasks)

    async def rows(self, user: User, table: Table, **values: object) -> list[Row[Any]]:
        theirs = table.select().filter_by(person_id=self.id_of(user), **values)
        return list(await self.database.read(lambda db: db.execute(theirs).all()))

    def writes(self, user: User, name: str) -> int:
        """How often Taskwarrior was made to store that task, by its own hooks' count."""
        ledger = self.folder_of(user) / "ledger"
        lines = ledger.read_text().splitlines() if ledger.exists() else []
        return sum(json.loads(line)["description"] == name for line in lines)

    async def plan_falls_due(self, user: User) -> None:
        await self.database.write(lambda db: plan_now(db, self.id_of(user)))

    async def reminder_falls_due(self, user: User, words: str) -> None:
        def add(db: Connection) -> None:
            person = directory.load(db, self.id_of(user))
            assert person
            actor = Actor(person, None, words, lambda: datetime.now(UTC))
            reminders.add(db, actor, words, actor.now)

        await self.database.write(add)

    async def busy_with(self) -> set[PersonId]:
        """Those who have a message in the inbox or the outbox."""

        def find(db: Connection) -> set[PersonId]:
            arrived = {person for person, _ in inbox.unfinished(db)}
            return arrived | {card.person for card in cards.undelivered(db)}

        return await self.database.read(find)

    async def join(self) -> None:
        async def is_idle() -> bool:
            return not await self.busy_with()

        await eventually(is_idle, WAIT)

    async def health(self) -> dict[str, str]:
        """The parts that `/healthz` says are unwell."""
        url = address_file(self.home).read_text().strip()
        async with aiohttp.request("GET", f"{url}/healthz") as answer:
            parts = (await answer.json())["parts"]
        unwell = {name: fault for name, fault in parts.items() if fault != "ok"}
        assert answer.status == (503 if unwell else 200), f"/healthz: {answer.status}, {parts}"
        return unwell

    async def unwell(self, part: str, words: str = "") -> dict[str, str]:
        async def says_so() -> dict[str, str] | None:
            faults = await self.health()
            return faults if part in faults and words in faults[part] else None

        return await eventually(says_so, WAIT)

    async def well(self) -> None:
        async def says_so() -> bool:
            return not await self.health()

        await eventually(says_so, WAIT)

    def check_manners(self) -> None:
        assert not self.model.rejections, f"The model refused a history: {self.model.rejections}"
        broken = self.telegram.violations + self.slack.violations
        assert not broken, f"A platform's rules were broken: {broken}"


Scenario = Callable[[Stage], Awaitable[str]]
"""Raises `AssertionError`, or says what it saw."""


async def play(scenario: Scenario, folder: Path, people: int = 2) -> str:
    async with Stage(folder, people) as stage:
        seen = await scenario(stage)
        stage.check_manners()
    return seen


class NotRun(Exception):
    """This machine cannot make the fault."""
