"""Everything that a person can do, on every surface, with lists from small to very large."""

from collections.abc import AsyncIterator
from contextlib import AsyncExitStack
from pathlib import Path
from statistics import median

from benchmarks.lists import Store, build_store
from benchmarks.report import Options, Row, Table
from benchmarks.socket_user import connected
from benchmarks.timing import floor_of, greeted
from benchmarks.tour import Tour

SIZES = (20, 500, 5000)
SURFACES = ("telegram", "slack", "terminal", "web")
WORDS = ("quokka", "zither", "marzipan")
"""One for each round."""
PAGES = (
    *("/", "/static/main.js", "/api/tasks", "/api/tasks?page=1", "/api/tasks?filter=project:work"),
    *("/api/task?uuid={}", "/api/memories", "/api/settings", "/api/week"),
    *("/api/figures", "/api/review", "/api/task_names"),
)
NOTE = (
    "From the action to what it should show, with an instant model and no rate limits; the median "
    "of {} round(s), slowest first. Each is held to a tap's target: three times a bare "
    "`task UUID done` and an export of the pending tasks. The terminal and the page are timed at "
    "their socket, without their drawing."
)


async def tables(options: Options) -> AsyncIterator[Table]:
    words = WORDS[:1] if options.is_quick else WORDS
    for size in SIZES:
        store = build_store(options.folder / str(size), size, 4 * size, options.seed)
        bare, rows = {"bare": floor_of(store, 7).tap}, []
        for surface in SURFACES:
            times = await visit(options.folder / f"{surface}-{size}", store, surface, words)
            rows += [Row(f"{surface}, {n}", median(t), "ms", bare, 3) for n, t in times.items()]
        rows.sort(key=lambda row: -row.figure)
        yield Table(f"{size:,} pending tasks, {4 * size:,} finished", NOTE.format(len(words)), rows)


async def visit(
    folder: Path, store: Store, surface: str, words: tuple[str, ...]
) -> dict[str, list[float]]:
    """Each step's milliseconds, from a coach of its own."""
    chat = "slack" if surface == "slack" else "telegram"
    async with AsyncExitStack() as stack:
        running = greeted(folder, store, platforms=[chat], rate_limits=False)
        rig = await stack.enter_async_context(running)
        is_chat = surface == chat
        user = rig.user() if is_chat else await stack.enter_async_context(connected(rig, surface))
        tour = Tour(rig, user)
        for word in words:
            await tour.walk(word)
            for path in PAGES if surface == "web" else ():
                taken = await user.fetches(path.format(store.pending[0]["uuid"]))
                tour.times[f"`GET {path.format('UUID')}`"].append(taken)
        return tour.times
