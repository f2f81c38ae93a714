"""How long things take, by the stand-ins' own stamps, so that no polling is in a figure."""

import asyncio
import shutil
import subprocess
import time
from collections.abc import AsyncIterator, Awaitable, Callable, Iterator, Mapping, Sequence
from contextlib import asynccontextmanager
from dataclasses import dataclass
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

from benchmarks.lists import Store, taskwarrior
from benchmarks.rig import PATIENCE, Rig
from harness.taskwarrior.paths import OWN_TASKRC
from tests.standins import Message, ModelRequest, Sent, State, User
from tests.standins.model_replies import say

TURN_GAP = 1.2
"""Seconds. Telegram allows a chat one message a second."""

Wanted = str | Callable[[State], object]
"""Words in a message's text or buttons, or a test of it."""


@dataclass(frozen=True)
class Turn:
    to_request: float
    to_answer: float
    requests: list[ModelRequest]


@dataclass(frozen=True)
class Floor:
    """Milliseconds that Taskwarrior itself takes on a list, with no coach and no hooks."""

    export: float
    done: float

    @property
    def tap(self) -> float:
        return self.done + self.export


def ms(began: float, ended: float) -> float:
    return (ended - began) * 1000


async def appears(user: User, wanted: Wanted, since: float, on: Message | None = None) -> State:
    """The first drawing after `since` that is as wanted, of `on` or of anything newer."""

    def is_wanted(state: State) -> object:
        if callable(wanted):
            return wanted(state)
        return any(wanted in words for words in (state.text, *state.labels))

    def drawings() -> Iterator[State]:
        passing = (*getattr(user, "modals", ()), *getattr(user, "ephemerals", ()))
        new = (message for message in (*user.messages, *passing) if message.sent_at > since)
        for message in filter(None, (on, *new)):
            yield from (state for state in (*message.history, message.state) if state.at > since)
        yield from (State(toast.text, at=toast.at) for toast in user.toasts if toast.at > since)

    def first() -> State | None:
        return min(filter(is_wanted, drawings()), key=lambda state: state.at, default=None)

    return await user.until(first, PATIENCE, f"nothing shows {wanted!r}")


async def lag(
    user: User, action: Awaitable[Sent], wanted: Wanted, on: Message | None = None
) -> tuple[float, Message | None]:
    """Milliseconds from the person's action to what they wanted of it, and where that stands."""
    sent = await action
    state = await appears(user, wanted, sent.at, on)
    return ms(sent.at, state.at), state.message


@asynccontextmanager
async def greeted(folder: Path, store: Store, **settings: object) -> AsyncIterator[Rig]:
    """A coach that has settled after its start, and that the owner has met."""
    async with Rig(folder, **settings) as rig:
        rig.give(store)
        await rig.start()
        await lag(rig.user(), rig.user().sends("/start"), "your coach")
        await rig.quiet(0.3)
        yield rig


async def turn(rig: Rig, words: str, answer: str, user: User | None = None) -> Turn:
    """A message, to which the model gives this answer once its script has run out."""
    user, earlier = user or rig.user(), len(rig.model.requests)
    rig.model.default = say(answer, chunks=1)
    sent = await user.sends(words)
    shown = await appears(user, answer, sent.at)
    requests = rig.model.requests[earlier:]
    return Turn(ms(sent.at, requests[0].at), ms(sent.at, shown.at), requests)


async def small_talk(rig: Rig, numbers: range) -> list[Turn]:
    turns = []
    for number in numbers:
        gap = asyncio.ensure_future(asyncio.sleep(TURN_GAP))
        turns.append(await turn(rig, f"Here is thought {number}.", f"Thought {number} is noted."))
        await gap
    return turns


def command_ms(command: Sequence[str | Path], environment: Mapping[str, str]) -> float:
    """It blocks, since the event loop's way of waiting for a child would be in the figure."""
    began = time.perf_counter()
    subprocess.run(
        command, env=environment, stdin=subprocess.DEVNULL, capture_output=True, check=True
    )
    return ms(began, time.perf_counter())


def floor_of(store: Store, rounds: int) -> Floor:
    """On a copy. Without gc, as the coach runs it: that is the faster way."""
    with TemporaryDirectory() as scratch:
        data = shutil.copytree(store.folder, Path(scratch) / "tasks")
        (taskrc := Path(scratch) / "taskrc").write_text(OWN_TASKRC)
        environment = {"HOME": scratch, "TASKRC": str(taskrc), "TASKDATA": str(data)}
        task = taskwarrior().path, "rc.gc=off"
        exports = [(*task, "status:pending", "export")] * rounds
        dones = [(*task, record["uuid"], "done") for record in store.pending[:rounds]]
        return Floor(
            *(median(command_ms(each, environment) for each in kind) for kind in (exports, dones))
        )
