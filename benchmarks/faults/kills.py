"""kill -9 at seeded moments, while a Telegram and a Slack person have the same kind of work open.

The moment is a random share of how long that work takes. One that comes after the work does not
count, and shortens the estimate; one that counts lengthens it. So the kills spread over the whole
of the work, on a machine of any speed.
"""

import asyncio
import sys
import time
import traceback
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import partial
from itertools import cycle, islice
from pathlib import Path
from random import Random

from benchmarks.faults import agent_jobs, jobs
from benchmarks.faults.jobs import Job, holds
from benchmarks.faults.stage import WAIT, Stage, play

ROTA: tuple[type[Job], ...] = (
    agent_jobs.Turn,
    jobs.DoneTap,
    jobs.DoneCommand,
    jobs.ReminderPush,
    agent_jobs.OneCall,
    jobs.PastedList,
    jobs.RepeatCommand,
    jobs.PinCommand,
    jobs.AcceptTap,
    jobs.TriageTap,
    jobs.LogCommand,
    jobs.GoalCommand,
    jobs.WaitingCommand,
    agent_jobs.Capture,
    agent_jobs.McpCall,
    jobs.LaterTap,
    agent_jobs.PlanPush,
    jobs.AddCommand,
    jobs.UndoTap,
)
SDK_ROTA = (agent_jobs.Turn, agent_jobs.OneCall, agent_jobs.Capture)
FAULTS = ("unanswered", "wrong writes", "stale cards", "stray messages", "coaches given up")
REDRAW_SECONDS = 15
PROGRESS_EVERY = 20


@dataclass(frozen=True)
class Series:
    kills: int = 200
    seed: int = 1
    coaches: int = 3
    sdk_share: float = 0.08
    jobs: Sequence[str] = ()
    """Names of the only kinds of work to use."""

    def shares(self) -> list[tuple[str, list[type[Job]]]]:
        """Each coach's runtime, and the work in which it is killed."""
        usual, for_sdk = (
            [job for job in rota if not self.jobs or job.__name__ in self.jobs]
            for rota in (ROTA, SDK_ROTA)
        )
        on_sdk = list(islice(cycle(for_sdk), round(self.kills * self.sdk_share)))
        on_api = list(islice(cycle(usual), self.kills - len(on_sdk)))
        shares = [("api", on_api[n :: self.coaches]) for n in range(self.coaches)]
        return [(runtime, work) for runtime, work in [*shares, ("agent-sdk", on_sdk)] if work]


@dataclass
class Tally:
    kills: Counter[str] = field(default_factory=Counter)
    too_late: int = 0
    cut_short: Counter[str] = field(default_factory=Counter)
    doubled: Counter[str] = field(default_factory=Counter)
    unacknowledged: int = 0
    """Slack commands, taps and mentions that never reached the inbox."""
    faults: dict[str, list[str]] = field(default_factory=lambda: {name: [] for name in FAULTS})
    takes: dict[str, float] = field(default_factory=dict)
    """The estimated seconds of each kind of work."""

    @property
    def findings(self) -> list[str]:
        return [fault for found in self.faults.values() for fault in found]

    def note(self, fault: str, *findings: str) -> None:
        self.faults[fault] += findings
        for finding in findings:
            print(f"{fault}: {finding}", file=sys.stderr, flush=True)

    def __str__(self) -> str:
        work = ", ".join(f"{kind} {kills}" for kind, kills in sorted(self.kills.items()))
        faults = ", ".join(f"{len(found)} {name}" for name, found in self.faults.items())
        return (
            f"{self.kills.total()} kills inside the work ({self.too_late} more moments came after "
            f"it): {work}. Cut short: {self.cut_short['telegram']} on Telegram, "
            f"{self.cut_short['slack']} on Slack. {faults}. "
            f"Doubled sends: {self.doubled['telegram']} on Telegram, {self.doubled['slack']} on "
            f"Slack. {self.unacknowledged} Slack taps, commands or mentions were killed before "
            "they were stored or acknowledged, and had to be repeated"
        )


@dataclass
class Killer:
    stage: Stage
    tally: Tally
    random: Random

    async def round(self, job: type[Job]) -> bool:
        """Whether it cut work short. The first of each kind is only timed."""
        stage, tally = self.stage, self.tally
        kind = job.__name__ + " on the SDK" * stage.is_on_sdk
        both = [job(stage, user) for user in stage.pair if user.platform in job.platforms]
        for each in both:
            await each.prepare()
        await stage.join()
        for each in both:
            each.earlier = len(stage.chat(each.user))
            await each.begin()
        await both[0].is_under_way()
        cut: list[Job] = []
        if kind not in tally.takes:
            began = time.perf_counter()
            if await holds(lambda: all(map(_looks_over, both)), WAIT):
                tally.takes[kind] = time.perf_counter() - began
        else:
            await asyncio.sleep(self.random.random() * tally.takes[kind])
            # A restart is most of a round's cost, so none is spent on work that is over.
            if not all(map(_looks_over, both)) or await self._open(both):
                await stage.kill()
                cut = await self._open(both)
                for each in both:
                    await each.note_kill()
                await stage.start()
            tally.too_late += not cut
            tally.takes[kind] *= 1.1 if cut else 0.6
        for each in both:
            await self._judge(each, f"{kind} {each.name} on {each.user.platform}")
        assert kind in tally.takes, f"{kind} fails with no kill."
        if cut:
            tally.cut_short.update(each.user.platform for each in cut)
            tally.kills[kind] += 1
            if tally.kills.total() % PROGRESS_EVERY == 0:
                print(tally, file=sys.stderr, flush=True)
        return bool(cut)

    async def _open(self, both: Sequence[Job]) -> list[Job]:
        busy = await self.stage.busy_with()
        return [job for job in both if self.stage.id_of(job.user) in busy or not _looks_over(job)]

    async def _judge(self, job: Job, about: str) -> None:
        stage, tally = self.stage, self.tally
        is_unacknowledged = job.user.platform == "slack" and job.sent and job.sent.acked_at is None
        if is_unacknowledged and job.was_never_stored:
            await stage.join()
            if not job.is_answered():
                tally.unacknowledged += 1
                await job.begin()
        if not (is_answered := await holds(job.is_answered, WAIT)):
            tally.note("unanswered", f"{about}: the chat ends {stage.chat(job.user)[-3:]}")
        if not await holds(lambda: not job.stale_cards(), REDRAW_SECONDS):
            tally.note("stale cards", f"{about}: {job.stale_cards()}")
        await stage.join()
        tally.note("wrong writes", *(f"{about}: {wrong}" for wrong in await job.wrong_writes()))
        copies = [message for message in job.news() if job.is_copy(message)]
        tally.doubled[job.user.platform] += len(copies[1:])
        strays = [message for message in job.news() if message not in copies]
        strays += [copy for copy in copies if copy not in job.unrecorded][1:]
        tally.note("stray messages", *(f"{about}: {message!r}" for message in strays))
        if is_answered:
            await job.tidy()


def _looks_over(job: Job) -> bool:
    return job.is_answered() and not job.stale_cards()


async def _kill_one_coach(
    folder: Path, runtime: str, work: list[type[Job]], tally: Tally, random: Random
) -> None:
    async def scenario(stage: Stage) -> str:
        stage.settings["coach_runtime"] = runtime
        stage.model.default = partial(agent_jobs.play_model, stage.scripts)
        await stage.open()
        killer = Killer(stage, tally, random)
        for job in work:
            while not await killer.round(job):
                pass
        for user in stage.pair:
            await agent_jobs.greet(user)
            # Nobody else writes to these lists, and such news comes seconds after its round.
            tally.note("stray messages", *map(repr, stage.holding(user, "Changed elsewhere")))
        return ""

    # The two who talk, and two for each plan, with some for rounds that do not count.
    plans = work.count(agent_jobs.PlanPush)
    try:
        await play(scenario, folder, people=2 + 2 * (plans and 2 * plans + 4))
    except Exception as error:
        tally.note("coaches given up", "".join(traceback.format_exception(error)))


async def kill_at_random(series: Series, folder: Path) -> str:
    tally = Tally()
    try:
        async with asyncio.TaskGroup() as coaches:
            for number, (runtime, work) in enumerate(series.shares()):
                random = Random(f"{series.seed}/{number}")
                own = folder / str(number)
                coaches.create_task(_kill_one_coach(own, runtime, work, tally, random))
    except asyncio.CancelledError:
        print(f"| kill -9, seed {series.seed} | stopped | {tally} |", flush=True)
        raise
    assert not tally.findings, "\n".join([str(tally), *tally.findings])
    return str(tally)
