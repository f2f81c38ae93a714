"""A bot on the lived-in list, with a model that takes that bot's shortest way to each answer."""

import asyncio
from collections.abc import Iterable
from dataclasses import dataclass, replace
from datetime import datetime
from pathlib import Path
from typing import ClassVar
from zoneinfo import ZoneInfo

from benchmarks.lists import Store
from benchmarks.peer.asks import ADVICE, Ask, Asker, Record
from benchmarks.peer.clock import MovedClock
from benchmarks.rig import Rig
from benchmarks.timing import appears
from tests import lived_in
from tests.standins import ModelRequest
from tests.standins.model_replies import Reply, say

TICK_SECONDS = 1.1
"""Each bot looks at its clock once a second."""


@dataclass(frozen=True)
class Exchange:
    """Moments are the stand-ins' own stamps."""

    sent_at: float
    shown_at: float
    requests: list[ModelRequest]


class Bot(Rig):
    """With a `start`, it lives on a clock that can be moved, and Telegram's limits are lifted."""

    name: ClassVar[str]
    is_rate_limited: ClassVar[bool] = True

    def __init__(
        self,
        folder: Path,
        seed: int,
        *,
        people: int = 1,
        start: datetime | None = None,
        rate_limits: bool = True,
    ) -> None:
        rate_limits = rate_limits and self.is_rate_limited and not start
        super().__init__(folder, people=people, rate_limits=rate_limits)
        self.clock = MovedClock(folder / "clock", start) if start else None
        if start and self.clock:
            self.zone = str(start.tzinfo)
            self.binary = replace(self.binary, path=self.clock.wrap(self.binary.path))
            self.model.now = self.telegram.now = self.clock.time
        self.began = start or datetime.now(ZoneInfo(self.zone))
        self.records = lived_in.lived_in_tasks(self.began, seed)
        self.asker = Asker(self.records, self.began, seed)
        self.model.default = ADVICE

    def way(self, ask: Ask, request: ModelRequest) -> list[Reply]:
        """The responses with tool calls that come before the answer, given the first request."""
        raise NotImplementedError

    async def settle_in(self) -> None:
        """Once started, it is met and given the person's memories, and their calendar."""
        raise NotImplementedError

    async def plan_the_day(self, at: datetime) -> None:
        raise NotImplementedError

    async def review(self) -> None:
        """What it offers for looking over the week, if anything."""

    async def stated_dollars(self) -> float | None:
        """What it says that today has cost, if it says."""
        return None

    def readable(self, record: Record) -> Record:
        return record

    def worth_showing(self) -> Iterable[str]:
        """Titles, of which the model must see one to say what to do today."""
        return lived_in.LIVE

    def give_lists(self, people: Iterable[int] | None = None) -> None:
        """Before the first start."""
        people, folder = list(people or range(self.people)), self.folder / "lived-in"
        lived_in.write_store(folder, list(map(self.readable, self.records)), self.binary)
        self.give(Store(folder, []), people)
        for person in people:
            with (self.person_folder(person) / "taskrc").open("a") as taskrc:
                taskrc.write(lived_in.TASKRC)

    async def move_in(self) -> None:
        self.give_lists()
        await self.start()
        await self.settle_in()

    def clock_environment(self) -> dict[str, str]:
        return self.clock.environment() if self.clock else {}

    async def reach(self, moment: datetime) -> None:
        """Moves the clock and lets the bot do what fell due on the way."""
        assert self.clock, "This bot is on the real clock."
        self.clock.set(moment)
        await asyncio.sleep(TICK_SECONDS)
        await self.quiet()

    async def answer(self, ask: Ask) -> Exchange:
        requests: list[ModelRequest] = []
        steps: list[Reply] = []

        def respond(request: ModelRequest) -> Reply:
            if not requests and ask.words not in request.last_user_text:
                return say(ADVICE)
            if not requests:
                steps.extend(self.way(ask, request))
            requests.append(request)
            return steps.pop(0) if steps else say(ask.answer)

        self.model.default = respond
        sent = await self.user().sends(ask.words)
        shown = await appears(self.user(), ask.answer, sent.at)
        await self.model.changed.until(lambda: requests[-1].finished_at, 10, lambda: "it goes on")
        self.model.default = ADVICE
        return Exchange(sent.at, shown.at, requests)

    async def check(self, ask: Ask, exchange: Exchange) -> None:
        """No answer is taken on trust: the work was done, from what the model could know."""
        results = [result for request in exchange.requests for result in request.tool_results]
        failed = [r for r in results if r.is_error or r.text.startswith("Error")]
        assert not failed and not self.model.rejections, (ask, failed, self.model.rejections)
        if ask.kind == "today":
            seen = exchange.requests[-1].text
            assert any(title in seen for title in self.worth_showing()), "No work was shown."
        if ask.kind in ("add", "finish", "move"):
            (task,) = await self.tasks(ask.uuid or f"description.is:'{ask.subject}'")
            if ask.kind == "finish":
                assert task["status"] == "completed", (ask, results)
            else:
                due = datetime.fromisoformat(task["due"]).astimezone(self.began.tzinfo)
                assert f"{due:%Y-%m-%d}" == ask.day, (ask, task, results)
        if ask.uuid:
            assert self.knows(ask, exchange.requests[-1]), "The model could not know the task."

    def knows(self, ask: Ask, request: ModelRequest) -> bool:
        """Whether the bot has shown the model the task that is asked about."""
        raise NotImplementedError


def shown_text(request: ModelRequest) -> str:
    """The request less the model's own calls, which prove nothing about what it was shown."""
    theirs = [message for message in request.body["messages"] if message["role"] == "user"]
    return replace(request, body={"messages": theirs}).text
