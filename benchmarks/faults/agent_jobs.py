"""Work that the model or another agent takes part in."""

import asyncio
from collections.abc import Sequence
from typing import ClassVar
from weakref import WeakKeyDictionary

from mcp import Client, StdioServerParameters

from benchmarks.faults.jobs import Job, NewNameJob
from benchmarks.faults.stage import PLAN, WAIT, Stage
from benchmarks.rig import COACH
from harness.features.mcp import turns
from harness.store.flags import drop_flags
from tests.standins import Message, ModelRequest, User
from tests.standins.model_replies import Reply, call, call_many, say
from tests.standins.model_rules import text_of

GREETING = "Good day."


def play_model(scripts: dict[str, Sequence[Reply]], request: ModelRequest) -> Reply:
    """Finds its step from the request alone, as a model does, so a turn can resume at any."""
    step = 0
    for message in reversed(request.body["messages"]):
        if message["role"] == "assistant":
            step += 1
            continue
        for order, steps in scripts.items():
            if order in text_of(message["content"]):
                return steps[min(step, len(steps) - 1)]
    return say(GREETING, delay=0.02)


async def greet(user: User) -> None:
    """A plain turn is answered, so the conversation is not wedged."""
    before = len(user.messages)
    await user.sends("Hello")
    await user.sees(GREETING, WAIT, after=before)


async def load_model_client(job: Job) -> None:
    """It loads after the start, and the kill must not be spent on that."""
    if job.user is job.stage.on(job.platforms[0])[0] and not job.stage.is_on_sdk:
        await greet(job.user)


class ModelJob(NewNameJob):
    lines: Sequence[str] = ()
    """One message must have each of them once."""

    async def prepare(self) -> None:
        await super().prepare()
        await load_model_client(self)

    @property
    def order(self) -> str:
        return f"Work on {self.name}"

    def script(self, *steps: Reply) -> None:
        self.stage.scripts[self.order] = steps
        self.asked = len(self.stage.model.requests)

    async def is_under_way(self) -> None:
        """Most of an SDK turn is the start of its process, in which nothing is written."""
        if self.stage.is_on_sdk:
            await self.stage.model.request(self.asked + 1, WAIT)

    def is_copy(self, message: Message) -> bool:
        """A Slack answer begins as a frame that says what the model is doing."""
        return super().is_copy(message) or message.text.endswith("…")

    def is_answered(self) -> bool:
        return any(all(m.text.count(line) == 1 for line in self.lines) for m in self.news())

    async def tidy(self) -> None:
        del self.stage.scripts[self.order]


class Turn(ModelJob):
    async def prepare(self) -> None:
        await Job.prepare(self)
        self.task = await self.uuid()
        await load_model_client(self)

    async def begin(self) -> None:
        name, other = self.name, self.stage.name()
        self.script(
            call_many(
                [
                    ("add_tasks", {"tasks": [{"description": other}]}),
                    ("update_tasks", {"changes": [{"uuid": self.task, "notes": ["looked at"]}]}),
                ]
            ),
            call("set_task_status", uuids=[self.task], action="done"),
            say("", chunks=["That is", " done for", " you", " now."], pace=0.04),
        )
        self.answer = "That is"
        self.lines = (other, "note “looked at", "✓ Finished", "you now.")
        self.expected = {name: ("completed", 3), other: ("pending", 1)}
        await self.user.sends(self.order)


class OneCall(ModelJob):
    """The second step is for the SDK, and for a rerun that goes back to the model."""

    async def begin(self) -> None:
        self.answer, self.expected = "Noted.", {self.name: ("pending", 1)}
        self.lines = (self.answer, "✓ Added", self.name)
        adding = call("add_tasks", tasks=[{"description": self.name}], reply=self.answer)
        self.script(adding, say(self.answer))
        await self.user.sends(self.order)


class Capture(ModelJob):
    platforms = ("slack",)

    async def prepare(self) -> None:
        await super().prepare()
        self.thread = self.stage.slack.colleague_says(self.order)
        self.expected = dict.fromkeys((self.stage.name(), self.stage.name()), ("pending", 1))

    async def begin(self) -> None:
        self.lines = tuple(self.expected)
        self.answer = self.lines[0]
        tasks = [{"description": name} for name in self.expected]
        self.script(call("add_tasks", tasks=tasks), say("Done"))
        self.sent = await self.user.says_in_group("I'll take this", self.thread)

    async def wrong_writes(self) -> list[str]:
        """Without the model, a capture takes the message's own words."""
        plain = await self.stage.named(self.user, self.order)
        return await super().wrong_writes() + [f"also added {self.order}" for _ in plain]


class PlanPush(Job):
    """There is one plan a day, so each takes a person of its own."""

    async def prepare(self) -> None:
        await load_model_client(self)
        others = self.stage.everyone[2:]
        self.user = next(u for u in others if u.platform == self.user.platform and not u.messages)

    async def begin(self) -> None:
        self.answer, self.asked = PLAN, len(self.stage.model.requests)
        await self.stage.plan_falls_due(self.user)

    async def is_under_way(self) -> None:
        await self.stage.model.request(self.asked + 1, WAIT)


class McpCall(NewNameJob):
    """`coach mcp` outlives the coach, and must get the call done and its receipt sent."""

    platforms = ("telegram",)
    _clients: ClassVar[WeakKeyDictionary[Stage, Client]] = WeakKeyDictionary()

    async def prepare(self) -> None:
        await super().prepare()
        stage = self.stage
        if stage not in self._clients:
            server = StdioServerParameters(
                command=str(COACH), args=["mcp"], env=stage.environment(), cwd=stage.folder
            )
            self._clients[stage] = await stage.clients.enter_async_context(Client(server))
            await self._clients[stage].list_tools()

    async def begin(self) -> None:
        self.answer, self.expected = self.name, {self.name: ("pending", 1)}
        arguments = {"tasks": [{"description": self.name}]}
        self.call = asyncio.create_task(self._clients[self.stage].call_tool("add_tasks", arguments))

    def is_answered(self) -> bool:
        if not self.call.done() or self.call.result().is_error:
            return False
        return self.name in self.call.result().content[0].text and super().is_answered()

    async def tidy(self) -> None:
        """Otherwise ten minutes of calls share one receipt."""
        person = self.stage.id_of(self.user)
        await self.stage.database.write(lambda db: drop_flags(db, person, turns.CURRENT))
