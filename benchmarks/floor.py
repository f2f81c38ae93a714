"""The coach against what nothing can beat: Taskwarrior itself, and Python's own start."""

import asyncio
import os
import sys
import time
from collections.abc import AsyncIterator, Awaitable, Callable
from datetime import datetime, timedelta
from statistics import median
from zoneinfo import ZoneInfo

from benchmarks.lists import Store, build_store
from benchmarks.report import Options, Row, Table
from benchmarks.rig import COACH, Rig
from benchmarks.timing import (
    TURN_GAP,
    Turn,
    appears,
    command_ms,
    floor_of,
    greeted,
    lag,
    ms,
    small_talk,
    turn,
)
from harness.features.memory.memories import MAX_CHARACTERS, MAX_MEMORIES
from tests.standins import Message, State

EDIT_GAP = 2 * TURN_GAP
"""A change redraws the pinned panel as well as the card."""
MESSAGES_IN_A_DAY = 300
IN_VIEW = 20
FLAT = 1.02
SAID = "Entry {}: the meeting ran over, so the draft is not done and I am unsure what to move."
ANSWERED = "Reply {}:" + " Keep the draft for the morning, and move the errands to Friday." * 4
NOTE = (
    "On Telegram, with the coach's defaults and both sides' rate limits on. 200 tasks, and medians "
    "of {} rounds, unless a row says otherwise. A bare command runs with no hooks and no gc, and a "
    "bare export is of the pending tasks. The day of 300 messages alone runs with "
    "COACH_RATE_LIMITS=false and COACH_DAILY_BUDGET=1000, and its memory counts as flat within 2%."
)


async def tables(options: Options) -> AsyncIterator[Table]:
    folder, rounds = options.folder, 3 if options.is_quick else 10
    usual = build_store(folder / "usual", 200, seed=options.seed)
    large = build_store(folder / "large", 5000, 20_000, options.seed)
    async with greeted(folder / "turns", usual) as rig:
        first, rows = await _turns(rig, usual, rounds, "")
    async with greeted(folder / "changes", usual) as rig:
        rows += await _taps(rig, usual, rounds)
        rows += await _shell(rig, rounds)
        rows += await _reminders(rig, rounds)
    async with greeted(folder / "large-turns", large) as rig:
        label = "5,000 pending and 20,000 finished: "
        large_first, timed = await _turns(rig, large, rounds, label)
    size, against = large_first.requests[0].size, {"with 200": first.requests[0].size}
    rows += [Row(f"{label}first request", size, "bytes", against, 1.2), *timed]
    async with greeted(folder / "day", usual, rate_limits=False, coach_daily_budget=1000) as rig:
        rows += await _long_day(rig)
    yield Table("Against the floor", NOTE.format(rounds), [*rows, _help(rounds)])


async def _turns(rig: Rig, store: Store, rounds: int, label: str) -> tuple[Turn, list[Row]]:
    bare = {"bare export": floor_of(store, rounds).export}
    first, *unchanged = await small_talk(rig, range(rounds + 1))
    edited = []
    for number, task in enumerate(store.pending[:rounds]):
        await rig.quiet()
        await asyncio.sleep(EDIT_GAP)
        await rig.shell(task["uuid"], "modify", f"Retitled {number}", "priority:H")
        edited.append(await turn(rig, "I changed a task.", f"Change {number} is noted."))
        assert f"Retitled {number}" in edited[-1].requests[0].text, "The model missed the edit."
    kinds = {"first turn": [first], "list unchanged": unchanged, "just after a shell edit": edited}
    return first, [
        Row(
            f"{label}message to model request, {kind}",
            median(each.to_request for each in turns),
            "ms",
            bare,
            2,
        )
        for kind, turns in kinds.items()
    ]


async def _strike_out(
    rig: Rig, rounds: int, finish: Callable[[Message], Awaitable[float]], listing: str = "/tasks"
) -> float:
    """Median milliseconds from the moment that `finish` returns to one more struck-out task."""
    user, lags = rig.user(), []
    _, card = await lag(user, user.sends(listing), "Done")
    for number in range(rounds):
        await asyncio.sleep(EDIT_GAP)

        def is_struck(state: State, before: int = number) -> bool:
            return state.message is card and len(state.struck) > before

        since = time.perf_counter()
        began = await finish(card)
        lags.append(ms(began, (await appears(user, is_struck, since, card)).at))
    return median(lags)


async def _taps(rig: Rig, store: Store, rounds: int) -> list[Row]:
    user = rig.user()

    async def tap(card: Message) -> float:
        return (await user.taps("Done", on=card, wait=False)).at

    alone = await _strike_out(rig, rounds, tap)
    rig.model.will_say("word " * 700, chunks=700, pace=0.1)
    await user.sends("Think aloud for a while.")
    running = await rig.model.request()
    beside = await _strike_out(rig, rounds, tap)
    assert running.finished_at is None, "The turn ended before the taps did."
    await user.sends("/cancel")
    await user.sees("Stopped")
    bare = {"bare done and export": floor_of(store, rounds).tap}
    return [
        Row("tap to redrawn card", alone, "ms", bare, 3),
        Row("the same while an answer is streaming", beside, "ms", {"with no turn": alone}, 1),
    ]


async def _shell(rig: Rig, rounds: int) -> list[Row]:
    uuids = [task["uuid"] for task in (await rig.tasks("status:pending"))[:rounds]]
    times: dict[str, list[float]] = {"on": [], "off": []}
    for uuid in uuids:
        for hooks, taken in times.items():
            await rig.quiet()
            command = rig.binary.path, f"rc.hooks={hooks}", uuid, "modify", f"+hooks_{hooks}"
            taken.append(command_ms(command, rig.shell_environment()))
    hooked, bare = median(times["on"]), median(times["off"])

    async def finish(_: Message) -> float:
        await rig.shell(uuids.pop(), "done")
        return time.perf_counter()

    await asyncio.sleep(2 * EDIT_GAP)
    redrawn = await _strike_out(rig, rounds, finish, "/tasks +hooks_on")
    return [
        Row("end of a `task` command to the edited card", redrawn, "ms", most=150),
        Row("`task modify` with the hooks", hooked, "ms", {"without": bare}),
        Row("what the hooks add to it", hooked - bare, "ms", most=10),
    ]


async def _reminders(rig: Rig, rounds: int) -> list[Row]:
    user, late = rig.user(), []
    for number in range(rounds):
        now, began = datetime.now(ZoneInfo(rig.zone)), time.perf_counter()
        due = now.replace(microsecond=0) + timedelta(seconds=3)
        _, receipt = await lag(user, user.sends(f"/remind {due:%H:%M:%S} tea {number}"), "Undo")
        rung = await appears(user, f"tea {number}", receipt.sent_at)
        late.append(ms(began + (due - now).total_seconds(), rung.at))
    assert min(late) >= 0, "A reminder came early."
    return [Row("a reminder's lateness, at worst", max(late), "ms", most=5000)]


async def _long_day(rig: Rig) -> list[Row]:
    user = rig.user()
    for number in range(MAX_MEMORIES):
        memory = f"Fact {number} is that ".ljust(MAX_CHARACTERS // MAX_MEMORIES, "x")
        await lag(user, user.sends(f"/memory add {memory}"), "Remembered")
    in_view, memory_at = [], {}
    for number in range(1, MESSAGES_IN_A_DAY + 1):
        last = await turn(rig, SAID.format(number), ANSWERED.format(number))
        seen = last.requests[0].text
        if number > IN_VIEW:
            earlier = range(number - IN_VIEW, number)
            in_view.append(sum(f"Entry {n}:" in seen and f"Reply {n}:" in seen for n in earlier))
        if number % 100 == 0:
            await rig.quiet()
            memory_at[number] = rig.memory_mib()
    label, largest = "300 messages, memory store full: ", max(r.size for r in rig.model.requests)
    return [
        Row(f"{label}the last request", last.requests[0].size, "bytes", most=100_000),
        Row(f"{label}the largest request", largest, "bytes", most=100_000),
        Row(f"{label}of the last 20 exchanges, fewest in view", min(in_view), "", least=IN_VIEW),
        Row(f"{label}memory", memory_at[300], "MiB", {"after 100": memory_at[100]}, FLAT),
    ]


def _help(rounds: int) -> Row:
    commands = (COACH, "--help"), (sys.executable, "-c", "import click")
    times = [[command_ms(each, os.environ) for each in commands] for _ in range(rounds)]
    coach, bare = map(median, zip(*times, strict=True))
    return Row("`coach --help`", coach, "ms", {"Python with click": bare}, 3)
