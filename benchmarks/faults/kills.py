"""kill -9 at seeded moments, while a Telegram and a Slack person have the same kind of work open.

The moment is a random share of how long that work takes. A kill that turns out to have come after
the work does not count, and shortens the estimate; one that counts lengthens it. So the kills
spread over the whole of the work, on a machine of any speed.
"""

import asyncio
import sys
import time
from collections import Counter
from dataclasses import dataclass, field
from random import Random

from benchmarks.faults import jobs
from benchmarks.faults.jobs import Job, holds
from benchmarks.faults.stage import PLATFORMS, WAIT, Stage

ROTA: tuple[tuple[str, type[Job]], ...] = (
    ("turns", jobs.Turn),
    ("taps", jobs.DoneTap),
    ("commands", jobs.DoneCommand),
    ("pushes", jobs.ReminderPush),
    ("taps", jobs.LaterTap),
    ("pushes", jobs.PlanPush),
    ("turns", jobs.Turn),
    ("commands", jobs.AddCommand),
    ("taps", jobs.UndoTap),
    ("turns", jobs.Turn),
)
REDRAW_SECONDS = 15
PROGRESS_EVERY = 10


def people_for(kills: int) -> int:
    """The two who talk, and two for each plan that may be needed."""
    return 2 + 2 * (2 * kills // len(ROTA) + 8)


@dataclass
class Tally:
    kills: int = 0
    too_late: int = 0
    cut_short: Counter[tuple[str, str]] = field(default_factory=Counter)
    doubled: Counter[str] = field(default_factory=Counter)
    unacknowledged: int = 0
    """Slack commands and taps that never reached the inbox. Slack shows the person an error."""
    faults: dict[str, list[str]] = field(
        default_factory=lambda: {
            name: [] for name in ("unanswered", "wrong writes", "stale cards", "stray messages")
        }
    )

    @property
    def findings(self) -> list[str]:
        return [fault for found in self.faults.values() for fault in found]

    def __str__(self) -> str:
        work = ", ".join(
            f"{kind} {' + '.join(str(self.cut_short[kind, each]) for each in PLATFORMS)}"
            for kind in dict(ROTA)
        )
        faults = ", ".join(f"{len(found)} {name}" for name, found in self.faults.items())
        return (
            f"{self.kills} kills inside the work ({self.too_late} more came after it). "
            f"Cut short on Telegram + Slack: {work}. {faults}. "
            f"Doubled sends: {self.doubled['telegram']} on Telegram, {self.doubled['slack']} on "
            f"Slack. {self.unacknowledged} Slack taps or commands were killed before they were "
            "stored or acknowledged, and had to be repeated"
        )


class Killer:
    def __init__(self, stage: Stage, seed: int) -> None:
        self.tally = Tally()
        self._stage = stage
        self._random = Random(seed)
        self._takes: dict[type[Job], float] = {}

    async def round(self, kind: str, job: type[Job]) -> None:
        """The first of each kind is only timed."""
        stage, tally = self._stage, self.tally
        both = [job(stage, user) for user in stage.pair]
        for each in both:
            await each.prepare()
        await stage.join()
        for each in both:
            each.earlier = len(stage.chat(each.user))
            await each.begin()
        await both[0].is_under_way()
        if job not in self._takes:
            began = time.perf_counter()
            await holds(lambda: all(map(_looks_over, both)), WAIT)
            self._takes[job] = time.perf_counter() - began
        else:
            await asyncio.sleep(self._random.random() * self._takes[job])
            await stage.kill()
            busy = await stage.busy_with()
            cut = [each for each in both if stage.id_of(each.user) in busy or not _looks_over(each)]
            tally.cut_short.update((kind, each.user.platform) for each in cut)
            tally.kills += bool(cut)
            tally.too_late += not cut
            self._takes[job] *= 1.1 if cut else 0.6
            await stage.start()
        for each in both:
            await self._judge(each)

    async def _judge(self, job: Job) -> None:
        stage, tally, faults = self._stage, self.tally, self.tally.faults
        about = f"{type(job).__name__} {job.name} on {job.user.platform}"
        if job.user.platform == "slack" and job.sent and job.sent.acked_at is None:
            await stage.join()
            if not job.is_answered():
                tally.unacknowledged += 1
                await job.begin()
        if not await holds(job.is_answered, WAIT):
            faults["unanswered"].append(f"{about}: {job.news()} {job.cards}")
        if not await holds(lambda: not job.stale_cards(), REDRAW_SECONDS):
            faults["stale cards"].append(f"{about}: {job.stale_cards()}")
        await stage.join()
        faults["wrong writes"] += [f"{about}: {wrong}" for wrong in await job.wrong_writes()]
        copies = [message for message in job.news() if job.is_copy(message)]
        tally.doubled[job.user.platform] += len(copies[1:])
        faults["stray messages"] += [f"{about}: {m!r}" for m in job.news() if m not in copies]


def _looks_over(job: Job) -> bool:
    return job.is_answered() and not job.stale_cards()


async def kill_at_random(stage: Stage, kills: int, seed: int) -> str:
    stage.model.default = jobs.play_model
    await stage.open()
    killer = Killer(stage, seed)
    tally, shown = killer.tally, 0
    while tally.kills < kills:
        await killer.round(*ROTA[tally.kills % len(ROTA)])
        if tally.kills // PROGRESS_EVERY > shown:
            shown += 1
            print(tally, *tally.findings, sep="\n", file=sys.stderr, flush=True)
    for user in stage.pair:
        await jobs.greet(user)
        # Nobody else writes to these lists, and such news comes seconds after its round.
        tally.faults["stray messages"] += map(repr, stage.holding(user, "Changed elsewhere"))
    assert not tally.findings, "\n".join([str(tally), *tally.findings])
    return str(tally)
