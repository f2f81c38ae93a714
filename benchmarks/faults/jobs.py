"""The kinds of work that a kill cuts short, each with what must be true once it is over."""

import asyncio
import re
from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import UTC, datetime
from functools import partial

from benchmarks.faults.stage import ADDED, DONE, PLAN, WAIT, Stage
from harness.features.reminders import reminders
from harness.features.reminders.tables import reminders as reminder_rows
from tests.standins import Message, ModelRequest, Sent, User, eventually
from tests.standins.model_replies import Reply, call, call_many, say
from tests.standins.model_rules import text_of

ORDER = re.compile(r"Work on (\w+) ([0-9a-f-]{36})")


def play_model(request: ModelRequest) -> Reply:
    """Decides from the request alone, as a model does, so a turn can resume at any step."""
    messages = request.body["messages"]
    asked = max(n for n, m in enumerate(messages) if m["role"] == "user" and text_of(m["content"]))
    # Only the last blocks: a new conversation opens with a handover that quotes old orders.
    orders = ORDER.findall(text_of(messages[asked]["content"][-2:]))
    if not orders:
        return say("Good day.", delay=0.02)
    name, uuid = orders[-1]
    steps = (
        call_many(
            [
                ("add_tasks", {"tasks": [{"description": f"after{name}"}]}),
                ("update_tasks", {"changes": [{"uuid": uuid, "notes": ["looked at"]}]}),
            ]
        ),
        call("set_task_status", uuids=[uuid], action="done"),
        say("", chunks=[f"Finished {name}", " for", " you", " now."], pace=0.04),
    )
    return steps[sum(message["role"] == "assistant" for message in messages[asked:])]


async def greet(user: User) -> None:
    """A plain turn is answered, so the conversation is not wedged."""
    before = len(user.messages)
    await user.sends("Hello")
    await user.sees("Good day.", WAIT, after=before)


@dataclass
class Job:
    stage: Stage
    user: User
    name: str = ""
    answer: str = ""
    """Words of the one new message that the work must bring, if it brings one."""
    cards: list[Message] = field(default_factory=list)
    """Those that must lose their buttons for the task."""
    expected: dict[str, tuple[str, int]] = field(default_factory=dict)
    """By description, each task's final status and the number of writes that lead to it."""
    sent: Sent | None = None
    earlier: int = 0

    async def prepare(self) -> None:
        """Undisturbed: a task, on two cards."""
        self.name, added = await self.stage.add(self.user)
        self.cards = [added, await self.stage.ask(self.user, f"/tasks /{self.name}/")]
        assert all(DONE in card.labels for card in self.cards), self.cards

    async def begin(self) -> None:
        raise NotImplementedError

    async def is_under_way(self) -> None:
        """Returns when the coach takes it up."""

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
            if found != ([status], writes):
                wrong.append(f"{name} should be {status} after {writes} writes, and is {found}")
        return wrong


class Turn(Job):
    uuid = ""

    async def prepare(self) -> None:
        await super().prepare()
        self.uuid = (await self.stage.named(self.user, self.name))[0]["uuid"]
        # The model's client loads after the start, and the kill must not be spent on that.
        await greet(self.user)

    async def begin(self) -> None:
        self.answer = f"Finished {self.name}"
        self.expected = {self.name: ("completed", 3), f"after{self.name}": ("pending", 1)}
        await self.user.sends(f"Work on {self.name} {self.uuid}")

    def is_copy(self, message: Message) -> bool:
        """A Slack answer begins as a frame that says what the model is doing."""
        return super().is_copy(message) or message.text.endswith("tasks…")

    def is_answered(self) -> bool:
        lines = (
            f"Added “after{self.name}”",
            "note “looked at",
            f"Finished “{self.name}”",
            "you now.",
        )
        return any(all(m.text.count(line) == 1 for line in lines) for m in self.news())


class DoneCommand(Job):
    async def begin(self) -> None:
        self.answer, self.expected = f"Finished “{self.name}”", {self.name: ("completed", 2)}
        self.sent = await self.user.sends(f"/done {self.name}")


class AddCommand(Job):
    async def prepare(self) -> None:
        self.name = self.stage.name()

    async def begin(self) -> None:
        self.answer, self.expected = f"{ADDED} {self.name}", {self.name: ("pending", 1)}
        self.sent = await self.user.sends(f"/add {self.name}")


class DoneTap(Job):
    label, status, receipt = DONE, "completed", "Finished it."

    async def begin(self) -> None:
        self.expected = {self.name: (self.status, 2)}
        self.sent = await self.user.taps(self.label, on=self.cards[0], wait=False)

    def is_answered(self) -> bool:
        return self.receipt in self.cards[0]


class UndoTap(DoneTap):
    label, status, receipt = "Undo", "deleted", "Deleted it."


class ReminderPush(Job):
    async def prepare(self) -> None:
        self.name = self.stage.name()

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
        named = reminder_rows.select().where(reminder_rows.c.text == self.name)
        rows = await self.stage.database.read(lambda db: db.execute(named).all())
        return [] if len(rows) == 1 else [f"{len(rows)} reminders of {self.name}"]


class PlanPush(Job):
    """There is one plan a day, so each takes a person of its own."""

    async def prepare(self) -> None:
        others = self.stage.everyone[2:]
        self.user = next(u for u in others if u.platform == self.user.platform and not u.messages)
        await greet(self.stage.pair[0])

    async def begin(self) -> None:
        self.answer, self.asked = PLAN, len(self.stage.model.requests)
        await self.stage.plan_falls_due(self.user)

    async def is_under_way(self) -> None:
        await self.stage.model.request(self.asked + 1, WAIT)


async def holds(condition: Callable[[], object], seconds: float) -> bool:
    try:
        await eventually(condition, seconds)
    except AssertionError:
        return False
    return True
