"""The tables that need days to pass. Nothing in them is a time, so the bots run side by side."""

import asyncio
from collections.abc import Awaitable, Callable, Iterable
from datetime import datetime, timedelta
from random import Random
from statistics import mean
from zoneinfo import ZoneInfo

from benchmarks.peer.asks import A_DAY, TODAY
from benchmarks.peer.bot import Bot
from benchmarks.peer.coach import Coach, Released
from benchmarks.peer.compare import BOTS, Figures, row
from benchmarks.peer.nanobot import Nanobot
from benchmarks.report import Options, Row, Table
from tests.standins.loopback import Json

MONDAY = datetime(2027, 3, 1, tzinfo=ZoneInfo("Europe/Berlin"))
MORNING, NIGHT = timedelta(hours=8, minutes=30), timedelta(hours=23, minutes=30)
GAPS: dict[str, Callable[[Random], list[float]]] = {
    "55 minutes apart": lambda _: [30 + 55 * n for n in range(len(A_DAY))],
    "at random": lambda random: sorted(random.sample(range(1, 720), len(A_DAY))),
    "in four bursts": lambda _: [30 + 180 * burst + 2 * n for burst in range(4) for n in range(3)],
}
"""When a day's messages come, in minutes after the morning plan."""
ALL_THREE, MISSTATED = "mean of the three", "`/usage` against this price, at worst"
CALLS, SENT = f"“{TODAY.words}”: model calls", f"“{TODAY.words}”: sent"
MEMORY = "memory after a week"


def dollars(usage: Json) -> float:
    """At claude-sonnet-5-6's prices, and with none of the coach's code, which this checks."""
    written = usage["cache_creation"]
    millionths: float = (
        2 * usage["input_tokens"]
        + 2.5 * written["ephemeral_5m_input_tokens"]
        + 4 * written["ephemeral_1h_input_tokens"]
        + 0.1 * usage["cache_read_input_tokens"]
        + 10 * usage["output_tokens"]
    )
    return millionths / 1e6


async def cost(options: Options) -> Table:
    days = 1 if options.is_quick else 4

    async def measure(bot: type[Bot]) -> Figures:
        runs = await asyncio.gather(*(_costs(bot, options, gaps, days) for gaps in GAPS))
        prices = {gaps: price for gaps, (price, _) in zip(GAPS, runs, strict=True)}
        return prices | {ALL_THREE: mean(prices.values()), MISSTATED: max(off for _, off in runs)}

    figures = await _side_by_side(measure)
    rows = [row(figures, gaps, "$", (Released, Nanobot), most_times=1) for gaps in GAPS]
    rows += [
        row(figures, ALL_THREE, "$", (Released,), most_times=0.5),
        row(figures, ALL_THREE, "$", (Nanobot,), most_times=0.25),
        # It rounds to the cent.
        Row(MISSTATED, figures[Coach][MISSTATED], "$", most=0.005),
    ]
    note = (
        f"A morning plan and 12 messages: the mean of {days} days, after one that is not counted."
    )
    return Table("A day's cost", note, rows)


async def today(options: Options) -> Table:
    async def measure(kind_of_bot: type[Bot]) -> Figures:
        folder, start = options.folder / "today" / kind_of_bot.name, MONDAY + timedelta(hours=10)
        async with kind_of_bot(folder, options.seed, start=start) as bot:
            await bot.move_in()
            await bot.check(TODAY, exchange := await bot.answer(TODAY))
        return {CALLS: len(exchange.requests), SENT: sum(r.size for r in exchange.requests)}

    figures = await _side_by_side(measure)
    rows = [row(figures, CALLS, most=1), row(figures, SENT, "bytes", most=24_000)]
    return Table("Today's work", "The first message of a conversation, on a Monday.", rows)


async def memory(options: Options) -> Table:
    days = 1 if options.is_quick else 7

    async def measure(kind_of_bot: type[Bot]) -> Figures:
        folder = options.folder / "memory" / kind_of_bot.name
        async with kind_of_bot(folder, options.seed, start=MONDAY + MORNING / 2) as bot:
            await bot.move_in()
            for day in _days(days):
                await _live(bot, day, GAPS["in four bursts"](Random()))
                await bot.review()
            return {MEMORY: bot.memory_mib()}

    note = f"The process tree's resident memory after {days} such days, each with a `/review`."
    return Table("Memory", note, [row(await _side_by_side(measure), MEMORY, "MiB", most=165)])


async def _side_by_side(
    measure: Callable[[type[Bot]], Awaitable[Figures]],
) -> dict[type[Bot], Figures]:
    return dict(zip(BOTS, await asyncio.gather(*map(measure, BOTS)), strict=True))


def _days(count: int) -> list[datetime]:
    return [MONDAY + timedelta(days=number) for number in range(count)]


async def _costs(
    kind_of_bot: type[Bot], options: Options, gaps: str, days: int
) -> tuple[float, float]:
    """A day's mean price, and the most that the bot's own figure was off.

    The first day is left out, since a bot may learn the person's gaps from it.
    """
    folder = options.folder / gaps.replace(" ", "-") / kind_of_bot.name
    random, prices, errors = Random(options.seed), [], [0.0]
    async with kind_of_bot(folder, options.seed, start=MONDAY + MORNING / 2) as bot:
        await bot.move_in()
        for day in _days(1 + days):
            earlier = len(bot.model.requests)
            await _live(bot, day, GAPS[gaps](random))
            prices.append(sum(dollars(r.usage) for r in bot.model.requests[earlier:] if r.usage))
            if (stated := await bot.stated_dollars()) is not None:
                errors.append(abs(stated - prices[-1]))
    return mean(prices[1:]), max(errors)


async def _live(bot: Bot, day: datetime, minutes: Iterable[float]) -> None:
    await bot.plan_the_day(day + MORNING)
    for kind, minute in zip(A_DAY, minutes, strict=True):
        await bot.reach(day + MORNING + timedelta(minutes=minute))
        ask = bot.asker.ask(kind)
        await bot.check(ask, await bot.answer(ask))
    await bot.reach(day + NIGHT)
