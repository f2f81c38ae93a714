"""A whole workspace in one `coach run`: everyone's plan at the same minute, and turns a second.

The stand-in model answers at once, so every figure is the coach's own share. The stand-ins run on
the same cores.
"""

import asyncio
import sys
import time
from collections.abc import Callable
from contextlib import closing
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from pathlib import Path
from statistics import median, quantiles
from tempfile import TemporaryDirectory

import click
from sqlalchemy import Connection, func, select

from adapters.slack.surface import SlackSurface
from adapters.telegram.surface import TelegramSurface
from benchmarks.faults.stage import PLAN, PLATFORMS, plan_now
from benchmarks.lists import build_store
from benchmarks.rig import PATIENCE, Rig
from bot.clock import system_clock
from bot.settings import Settings
from harness.common.clock import MINUTE
from harness.common.ids import Account, PersonId
from harness.messages.surface import Rate
from harness.outbox import cards
from harness.people import directory
from harness.scheduler.pushes import READY_BEFORE
from harness.store import tables
from harness.store.database import Database
from tests.standins import User

CALM_TURNS = 20
CHAT_EVERY = 1.2
"""Seconds, which keeps one chat within its own rate."""
TALKERS = 40
TALKING_SECONDS = 15
MAX_GROWTH = 1.15
"""Of the peak memory, from the first half of the plans to the second."""
OVER_FLOOR = 1.15
LEAD_EACH = timedelta(seconds=0.55)
ANSWER = "OK."


@dataclass(frozen=True)
class Line:
    measure: str
    figure: str
    is_met: bool | None = None

    def __str__(self) -> str:
        verdict = {True: "met", False: "MISSED", None: ""}[self.is_met]
        return f"| {self.measure} | {self.figure} | {verdict} |"


def sending_rate(platform: str) -> Rate:
    """What the platform lets a bot send to all its people together."""
    surface = (
        TelegramSurface("1:unused", "http://127.0.0.1", system_clock, {})
        if platform == "telegram"
        else SlackSurface("unused", "unused", "http://127.0.0.1", system_clock, {})
    )
    return surface.rates("send", Account(surface.platform.name, "1"))[-1]


async def turn(user: User) -> float:
    """Seconds from a message to its answer."""
    before = len(user.messages)
    sent = await user.sends("What should I do next?")
    return (await user.sees(ANSWER, PATIENCE, after=before)).sent_at - sent.at


async def chat(user: User, goes_on: Callable[[int], bool]) -> list[float]:
    took: list[float] = []
    while goes_on(len(took)):
        await asyncio.sleep(CHAT_EVERY)
        took.append(await turn(user))
    return took


async def everyone_is_read(rig: Rig, database: Database) -> None:
    """The first start reads every list, and sends the nudges that they have earned."""
    people = tables.people.c

    def is_busy(db: Connection) -> bool:
        waking = select(func.count()).where(people.wake_at <= system_clock())
        return bool(db.scalar(waking) or cards.undelivered(db))

    async with asyncio.timeout(PATIENCE + rig.people):
        while await database.read(is_busy):
            await asyncio.sleep(0.5)


def plan_at(db: Connection, person: PersonId, at: datetime) -> None:
    plan_now(db, person)
    found = directory.load(db, person)
    assert found
    chosen = replace(found.preferences, morning=at.astimezone(found.zone).time())
    directory.save_preferences(db, person, chosen, system_clock())


async def morning(folder: Path, platform: str, people: int, tasks: int) -> list[Line]:
    async with Rig(folder, people=people + 1, platforms=[platform], rate_limits=False) as rig:
        rig.give(build_store(folder / "store", tasks))
        talker, *planners = (rig.user(number) for number in range(rig.people))
        server = getattr(rig, platform)
        await rig.start()
        with closing(
            Database(Settings(coach_home=rig.home, database_url=None).sqlalchemy_url)
        ) as database:
            await everyone_is_read(rig, database)
            await rig.stop()
            rig.settings["coach_rate_limits"] = server.rate_limits = True
            await rig.start()
            await chat(talker, lambda done: done < 3)
            calm = await chat(talker, lambda done: done < CALM_TURNS)
            # On the real clock, with as much of the usual lead as this many people need.
            lead = min(READY_BEFORE, MINUTE + people * LEAD_EACH)
            at, cpu_ahead = (
                (system_clock() + lead).replace(second=0, microsecond=0),
                rig.cpu_seconds(),
            )
            await database.write(
                lambda db: [plan_at(db, PersonId(n + 2), at) for n in range(people)]
            )
            await asyncio.sleep((at - system_clock()).total_seconds())
            cpu_ahead = rig.cpu_seconds() - cpu_ahead
            memory = [(0, rig.memory_mib())]
            began, cpu = time.perf_counter(), rig.cpu_seconds()

            def plans() -> list[list[float]]:
                return [[m.sent_at for m in user.messages if PLAN in m] for user in planners]

            def is_sending(_: int) -> bool:
                memory.append((sum(map(bool, plans())), rig.memory_mib()))
                return memory[-1][0] < people and time.perf_counter() < began + PATIENCE + people

            busy = await chat(talker, is_sending)
            cpu = rig.cpu_seconds() - cpu
            await everyone_is_read(rig, database)
        sent = plans()
        took = max(max(times, default=began) for times in sent) - began
        rate = sending_rate(platform)
        floor = people * rate.seconds / rate.calls
        once, twice = sum(map(bool, sent)), sum(len(times) > 1 for times in sent)
        early = max(mib for done, mib in memory if done <= people / 2)
        peak = max(mib for _, mib in memory)
        return [
            Line(
                "plans sent; sent twice",
                f"{once} of {people}; {twice}",
                (once, twice) == (people, 0),
            ),
            Line(
                "calls over the platform's rates",
                str(len(server.violations)),
                not server.violations,
            ),
            Line(f"floor set by {rate.calls} sends in {rate.seconds:g} s", f"{floor:.0f} s"),
            Line(
                f"time to the last plan (within {OVER_FLOOR} times the floor)",
                f"{took:.0f} s, at {1000 * cpu / people:.0f} ms of CPU a plan",
                took <= OVER_FLOOR * floor,
            ),
            Line("CPU a plan in the minutes before", f"{1000 * cpu_ahead / people:.0f} ms"),
            _latency("median", median(calm), median(busy)),
            _latency("95th percentile", _high(calm), _high(busy)),
            Line(
                f"slowest of {len(busy)} answers (ahead of the plans: under a tenth of their time)",
                f"{1000 * max(busy):.0f} ms",
                max(busy) < took / 10,
            ),
            Line(
                "memory before; peak by half the plans; peak",
                f"{memory[0][1]:.0f}; {early:.0f}; {peak:.0f} MiB",
                peak <= MAX_GROWTH * early,
            ),
        ]


async def throughput(folder: Path, platform: str, tasks: int) -> list[Line]:
    async with Rig(
        folder, people=TALKERS, platforms=[platform], rate_limits=False, coach_daily_budget="off"
    ) as rig:
        rig.give(build_store(folder / "store", tasks))
        users = [rig.user(number) for number in range(TALKERS)]
        await rig.start()
        await asyncio.gather(*map(turn, users))
        await rig.quiet()
        began = time.perf_counter()

        async def talk(user: User) -> int:
            turns = 0
            while time.perf_counter() < began + TALKING_SECONDS:
                await turn(user)
                turns += 1
            return turns

        held = sum(await asyncio.gather(*map(talk, users))) / (time.perf_counter() - began)
        assert not rig.model.rejections, rig.model.rejections
    rate = sending_rate(platform)
    measure = f"turns a second, {TALKERS} people, limits lifted; sends a second allowed"
    return [Line(measure, f"{held:.0f}; {rate.calls / rate.seconds:g}")]


def _high(samples: list[float]) -> float:
    return quantiles(samples, n=20, method="inclusive")[-1] if len(samples) > 1 else samples[0]


def _latency(name: str, calm: float, busy: float) -> Line:
    figure = f"{1000 * calm:.0f} ms; {1000 * busy:.0f} ms ({busy / calm:.1f} times)"
    return Line(f"an answer's {name} before; during (at most double)", figure, busy <= 2 * calm)


@click.command(help=__doc__)
@click.option("--people", default=1000, show_default=True)
@click.option("--tasks", default=200, show_default=True)
@click.option("--platform", "platforms", type=click.Choice(PLATFORMS), multiple=True)
def main(people: int, tasks: int, platforms: tuple[str, ...]) -> None:
    is_met = True
    for platform in platforms or PLATFORMS:
        with TemporaryDirectory() as first, TemporaryDirectory() as second:
            lines = asyncio.run(morning(Path(first), platform, people, tasks))
            lines += asyncio.run(throughput(Path(second), platform, tasks))
        heading = (
            f"| {platform.title()}, {people:,} people with {tasks} tasks each | figure | target |"
        )
        print(heading, "|---|---|---|", *lines, "", sep="\n", flush=True)
        is_met &= all(line.is_met is not False for line in lines)
    sys.exit(0 if is_met else 1)


if __name__ == "__main__":
    main()
