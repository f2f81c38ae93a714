"""The tables of times. The bots run one after another, on the real clock."""

import asyncio
import time
from statistics import mean, median

from benchmarks.peer.asks import EVERYDAY, TALK
from benchmarks.peer.bot import Bot
from benchmarks.peer.compare import BOTS, Figures, row
from benchmarks.report import Options, Table
from benchmarks.timing import TURN_GAP, appears, ms
from tests.standins.model_replies import REALISTIC, say

CROWD = 50
PACE = "The model takes a second to its first token, then writes 60 tokens a second."
UNCHANGED, EDITED = "a streamed turn", "a streamed turn just after a shell edit"
START = "start to the first answer"
WITH_LISTS, WITHOUT_LISTS = "50 people with lists", "50 people, 49 of them with no list yet"
LIMITED, LIFTED = "Telegram's limits on the coaches only", "limits lifted for all"


async def requests(options: Options) -> Table:
    figures = {bot: await _requests(bot, options) for bot in BOTS}
    rows = [row(figures, f"{kind}: model calls", most=1) for kind in EVERYDAY]
    rows += [row(figures, f"{kind}: whole answer", "ms", most_times=0.5) for kind in EVERYDAY]
    rows.append(row(figures, "mean of the five: whole answer", "ms", most_times=0.5))
    return Table("Everyday requests", f"One conversation, in this order. {PACE}", rows)


async def turn(options: Options) -> Table:
    rounds = 2 if options.is_quick else 5
    figures = {bot: await _turns(bot, options, rounds) for bot in BOTS}
    rows = [
        row(figures, f"{case}: {measure}", "ms", most_times=0.4)
        for case in (UNCHANGED, EDITED)
        for measure in ("own time", "CPU")
    ]
    note = f"Own time is the wait less the model's, a median of {rounds}; CPU is a mean. {PACE}"
    return Table("The bot's own share of a turn", note, rows)


async def start(options: Options) -> Table:
    rounds = 1 if options.is_quick else 3
    figures = {bot: await _starts(bot, options, rounds) for bot in BOTS}
    note = f"With a message at the first poll and an instant model: a median of {rounds} restarts."
    return Table("Starting", note, [row(figures, START, "ms", most_times=0.5)])


async def crowd(options: Options) -> Table:
    cases = {
        f"{who}, {limits}": (lists, is_limited)
        for limits, is_limited in ((LIMITED, True), (LIFTED, False))
        for who, lists in ((WITH_LISTS, CROWD), (WITHOUT_LISTS, 1))
    }
    figures = {
        bot: {case: await _crowd(bot, options, *how) for case, how in cases.items()} for bot in BOTS
    }
    rows = [row(figures, case, "ms", most_times=0.5) for case in cases]
    note = "First messages, all at once: the time to the last answer, less the model's second."
    return Table("A crowd", note, rows)


async def _warmed_up(bot: Bot) -> None:
    await bot.move_in()
    await bot.answer(TALK)
    bot.model.speed = REALISTIC
    await asyncio.sleep(TURN_GAP)


async def _requests(kind_of_bot: type[Bot], options: Options) -> Figures:
    figures: Figures = {}
    async with kind_of_bot(options.folder / "requests" / kind_of_bot.name, options.seed) as bot:
        await _warmed_up(bot)
        for kind in EVERYDAY:
            exchange = await bot.answer(ask := bot.asker.ask(kind))
            await asyncio.sleep(TURN_GAP)
            await bot.check(ask, exchange)
            figures[f"{kind}: model calls"] = len(exchange.requests)
            figures[f"{kind}: whole answer"] = ms(exchange.sent_at, exchange.shown_at)
    times = (figures[f"{kind}: whole answer"] for kind in EVERYDAY)
    return figures | {"mean of the five: whole answer": mean(times)}


async def _turns(kind_of_bot: type[Bot], options: Options, rounds: int) -> Figures:
    figures: Figures = {}
    async with kind_of_bot(options.folder / "turn" / kind_of_bot.name, options.seed) as bot:
        await _warmed_up(bot)
        for case in (UNCHANGED, EDITED):
            own, cpu = [], bot.cpu_seconds()
            for _ in range(rounds):
                if case == EDITED:
                    await bot.shell(bot.asker.ask("finish").uuid, "annotate", "Asked Dana")
                exchange = await bot.answer(TALK)
                (request,) = exchange.requests
                assert request.finished_at
                waited = ms(exchange.sent_at, exchange.shown_at)
                own.append(waited - ms(request.at, request.finished_at))
                await asyncio.sleep(TURN_GAP)
            figures[f"{case}: own time"] = median(own)
            figures[f"{case}: CPU"] = ms(cpu, bot.cpu_seconds()) / rounds
    return figures


async def _starts(kind_of_bot: type[Bot], options: Options, rounds: int) -> Figures:
    times = []
    async with kind_of_bot(options.folder / "start" / kind_of_bot.name, options.seed) as bot:
        await bot.move_in()
        for _ in range(rounds):
            await asyncio.gather(bot.stop(), asyncio.sleep(TURN_GAP))
            began = time.perf_counter()
            # Sent at the first poll, since a bot may drop what came while it was down.
            await bot.start()
            times.append(ms(began, (await bot.answer(TALK)).shown_at))
    return {START: median(times)}


async def _crowd(kind_of_bot: type[Bot], options: Options, lists: int, is_limited: bool) -> float:
    folder = options.folder / f"crowd-{lists}-{is_limited}" / kind_of_bot.name
    async with kind_of_bot(folder, options.seed, people=CROWD, rate_limits=is_limited) as bot:
        bot.give_lists(range(lists))
        bot.model.default = say(TALK.answer, chunks=1, delay=REALISTIC.first_token_seconds)
        await bot.start()
        await asyncio.sleep(3)
        users, began = [bot.user(person) for person in range(CROWD)], time.perf_counter()
        for user in users:
            await user.sends(TALK.words)
        shown = await asyncio.gather(*(appears(user, TALK.answer, began) for user in users))
    return ms(began, max(state.at for state in shown) - REALISTIC.first_token_seconds)
