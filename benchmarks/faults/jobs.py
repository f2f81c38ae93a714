"""Work that a kill cuts short, and what must be true once it is over. These need no model."""

import asyncio
import re
from collections.abc import Callable, Sized
from dataclasses import dataclass, field
from datetime import UTC, date, datetime, timedelta
from functools import partial
from typing import ClassVar
from zoneinfo import ZoneInfo

from benchmarks.faults.stage import ADDED, DONE, PLATFORMS, WAIT, Stage
from harness.features.goals.tables import goals
from harness.features.reminders import reminders
from harness.features.reminders.tables import reminders as reminder_rows
from harness.features.week import keeping
from harness.features.week.tables import blocks
from harness.features.work_log.tables import work_stretches
from harness.store.tables import cards, journal
from tests.standins import Message, Sent, User, eventually


@dataclass
class Job:
    platforms: ClassVar[tuple[str, ...]] = PLATFORMS

    stage: Stage
    user: User
    name: str = ""
    answer: str = ""
    """Words of the one new message that the work must bring, if it brings one."""
    cards: list[Message] = field(default_factory=list)
    """Those that must lose their buttons for the task."""
    expected: dict[str, tuple[str, int]] = field(default_factory=dict)
    """By description, the final statuses of the tasks that have it, and the number of writes."""
    sent: Sent | None = None
    earlier: int = 0
    was_never_stored: bool = False
    """The kill came before the request reached the inbox."""
    unrecorded: list[Message] = field(default_factory=list)
    """What the platform had taken at the kill, and the coach had not yet noted as sent."""

    async def prepare(self) -> None:
        """Undisturbed: a task, on two cards."""
        self.name, added = await self.stage.add(self.user)
        self.cards = [added, await self.stage.ask(self.user, f"/tasks /{self.name}/")]
        assert all(DONE in card.labels for card in self.cards), self.cards

    async def begin(self) -> None:
        raise NotImplementedError

    async def is_under_way(self) -> None:
        """Returns when the coach takes it up."""

    async def note_kill(self) -> None:
        """While the coach is down: what it could not know excuses a second request or send."""
        stage, user = self.stage, self.user
        self.was_never_stored = not self.is_answered() and (
            stage.id_of(user) not in await stage.busy_with()
        )
        kept = {sent for row in await stage.rows(user, cards) for sent in row.messages.split()}
        self.unrecorded = [m for m in self.news() if f"{m.chat}:{m.id}" not in kept]

    async def tidy(self) -> None:
        """Takes back what would be in the way of later work."""

    def day(self, from_today: int) -> date:
        return datetime.now(ZoneInfo(self.stage.zone)).date() + timedelta(days=from_today)

    async def uuid(self) -> str:
        return (await self.stage.named(self.user, self.name))[0]["uuid"]

    async def undo(self, on: Message) -> None:
        await self.user.taps("Undo", on=on, timeout=WAIT)

    def news(self) -> list[Message]:
        return self.stage.chat(self.user)[self.earlier :]

    def is_answered(self) -> bool:
        return any(self.answer in message.text for message in self.news())

    def is_copy(self, message: Message) -> bool:
        return bool(self.answer) and self.answer in message

    def stale_cards(self) -> list[Message]:
        """The pinned panel counts too, while it lists the task."""
        panels = [pin for pin in getattr(self.user, "pins", ()) if self.cards and self.name in pin]
        listing = [pin for pin in panels if re.search(rf"\d\W+{self.name}", pin.text)]
        unmarked = [pin for pin in listing if self.name not in pin.struck]
        live = [c for c in self.cards if self.name not in "".join(c.struck) or DONE in c.labels]
        return unmarked + live

    async def wrong_writes(self) -> list[str]:
        wrong = []
        for name, (status, writes) in self.expected.items():
            found = await self.stage.statuses(self.user, name), self.stage.writes(self.user, name)
            if found != (status.split(), writes):
                wrong.append(f"{name} should be {status} after {writes} writes, and is {found}")
        return wrong


class NewNameJob(Job):
    """It needs no task to begin with."""

    async def prepare(self) -> None:
        self.name = self.stage.name()


def just_one(rows: Sized, what: str) -> list[str]:
    return [] if len(rows) == 1 else [f"{len(rows)} {what}"]


class DoneCommand(Job):
    async def begin(self) -> None:
        self.answer, self.expected = f"Finished “{self.name}”", {self.name: ("completed", 2)}
        self.sent = await self.user.sends(f"/done {self.name}")


class AddCommand(NewNameJob):
    async def begin(self) -> None:
        self.answer, self.expected = f"{ADDED} {self.name}", {self.name: ("pending", 1)}
        self.sent = await self.user.sends(f"/add {self.name}")


class PastedList(NewNameJob):
    async def begin(self) -> None:
        self.expected = self.expected or {self.stage.name(): ("pending", 1) for _ in range(5)}
        self.answer = next(iter(self.expected))
        self.sent = await self.user.sends("/add " + "\n".join(self.expected))

    def is_answered(self) -> bool:
        return any(all(m.text.count(name) == 1 for name in self.expected) for m in self.news())


class RepeatCommand(NewNameJob):
    async def begin(self) -> None:
        self.answer = f"Added “{self.name}”, repeats"
        self.expected = {self.name: ("pending recurring", 3)}
        self.sent = await self.user.sends(f"/add {self.name} every day from {self.day(20)}")


class WaitingCommand(Job):
    async def prepare(self) -> None:
        self.name, _ = await self.stage.add(self.user)

    async def begin(self) -> None:
        self.answer, self.expected = "waiting for Jonas", {self.name: ("pending", 2)}
        self.sent = await self.user.sends(f"/waiting Jonas {self.name}")


class LogCommand(Job):
    async def prepare(self) -> None:
        self.name, _ = await self.stage.add(self.user)

    async def begin(self) -> None:
        self.answer = f"Logged 30 min on “{self.name}”"
        self.sent = await self.user.sends(f"/log 30m {self.name}")

    async def wrong_writes(self) -> list[str]:
        logged = await self.stage.rows(self.user, work_stretches, task=await self.uuid())
        return just_one(logged, "stretches of work")


class GoalCommand(NewNameJob):
    async def begin(self) -> None:
        self.answer = "3 times a week"
        self.sent = await self.user.sends(f"/goals {self.name} 3 times a week")

    async def wrong_writes(self) -> list[str]:
        return just_one(await self.stage.rows(self.user, goals, name=self.name), "goals")

    async def tidy(self) -> None:
        await self.undo(self.news()[-1])


class PinCommand(Job):
    async def prepare(self) -> None:
        self.name, _ = await self.stage.add(self.user, "estimate:30min priority:H")
        self.changes = len(await self.stage.rows(self.user, journal, kind=keeping.KIND))

    async def begin(self) -> None:
        self.answer = f"Pinned “{self.name}”"
        self.sent = await self.user.sends(f"/pin {self.name} {self.day(3)} 10:00")

    async def wrong_writes(self) -> list[str]:
        """Blocks replace each other, so only the journal shows a second write."""
        kept = await self.stage.rows(self.user, blocks, task=await self.uuid())
        changes = await self.stage.rows(self.user, journal, kind=keeping.KIND)
        return just_one(kept, "blocks") + just_one(changes[self.changes :], "changes of blocks")

    async def tidy(self) -> None:
        await self.undo(self.news()[-1])


class AcceptTap(PinCommand):
    async def prepare(self) -> None:
        await super().prepare()
        before = len(self.user.messages)
        await self.user.sends("/week")
        self.week = await self.user.sees(
            lambda message: "Accept the week" in message.labels, WAIT, after=before
        )

    async def begin(self) -> None:
        self.sent = await self.user.taps("Accept", on=self.week, wait=False)

    def is_answered(self) -> bool:
        return self.week.text.count("✓ Accepted") == 1 and "Accept the week" not in self.week.labels

    async def tidy(self) -> None:
        await self.undo(self.week)


class TriageTap(Job):
    async def prepare(self) -> None:
        self.name, _ = await self.stage.add(self.user, f"due:{self.day(-3)}")
        await self.user.sends("/triage")
        self.step = await self.user.sees(lambda m: self.name in m and "Drop" in m.labels, WAIT)

    async def begin(self) -> None:
        self.expected = {self.name: ("deleted", 2)}
        self.sent = await self.user.taps("Drop", on=self.step, wait=False)

    def is_answered(self) -> bool:
        return f"Deleted “{self.name}”" in self.step


class DoneTap(Job):
    label, status, receipt = DONE, "completed", "Finished it."

    async def begin(self) -> None:
        self.expected = {self.name: (self.status, 2)}
        self.sent = await self.user.taps(self.label, on=self.cards[0], wait=False)

    def is_answered(self) -> bool:
        return self.receipt in self.cards[0]


class UndoTap(DoneTap):
    label, status, receipt = "Undo", "deleted", "Deleted it."


class ReminderPush(NewNameJob):
    async def begin(self) -> None:
        self.answer = f"⏰ {self.name}"
        await self.stage.reminder_falls_due(self.user, self.name)

    async def is_under_way(self) -> None:
        async with asyncio.timeout(WAIT):
            while await self.stage.database.read(partial(reminders.ringing, now=datetime.now(UTC))):
                await asyncio.sleep(0.001)


class LaterTap(Job):
    """Its time counts from the tap, so running it again would set a second reminder."""

    async def prepare(self) -> None:
        self.name = self.stage.name()
        await self.stage.reminder_falls_due(self.user, self.name)
        self.ring = await self.stage.sees(self.user, f"⏰ {self.name}")

    async def begin(self) -> None:
        self.sent = await self.user.taps("In an hour", on=self.ring, wait=False)

    def is_answered(self) -> bool:
        return "Set a reminder:" in self.ring and "In an hour" not in self.ring.labels

    async def wrong_writes(self) -> list[str]:
        rows = await self.stage.rows(self.user, reminder_rows, text=self.name)
        return just_one(rows, "reminders")


async def holds(condition: Callable[[], object], seconds: float) -> bool:
    try:
        await eventually(condition, seconds)
    except AssertionError:
        return False
    return True
