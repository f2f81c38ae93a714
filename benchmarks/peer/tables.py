"""The coach beside nanobot 0.5.0 and beside its own last release."""

from collections.abc import AsyncIterator, Awaitable, Callable

from benchmarks.peer import days, speed
from benchmarks.report import Options, Table

TABLES: dict[str, Callable[[Options], Awaitable[Table]]] = {
    "requests": speed.requests,
    "cost": days.cost,
    "today": days.today,
    "turn": speed.turn,
    "start": speed.start,
    "crowd": speed.crowd,
    "memory": days.memory,
}


def tables(*names: str) -> Callable[[Options], AsyncIterator[Table]]:
    async def section(options: Options) -> AsyncIterator[Table]:
        for name in names:
            yield await TABLES[name](options)

    return section
