"""`python -m benchmarks.search [URL_OF_AN_EMPTY_DATABASE]`: searching 50,000 messages."""

import asyncio
import random
import statistics
import sys
import time
from collections.abc import Awaitable, Callable
from datetime import timedelta
from functools import partial
from itertools import accumulate, product
from pathlib import Path
from tempfile import TemporaryDirectory

from sqlalchemy import Connection, insert

from benchmarks.report import hardware
from bot.clock import system_clock
from bot.home import open_home
from bot.settings import Settings
from bot.wiring import declared_features
from harness.features.memory import memories
from harness.features.search.passages import Search
from harness.people.person import Actor
from harness.store.database import Database
from harness.store.full_text import indexed
from harness.store.tables import exchanges
from harness.tasks.finished import FinishedTasks
from harness.tasks.service import TaskService

EXCHANGES = 25_000
ROUNDS = 7
SYLLABLES = [consonant + vowel for consonant in "bdkmnprtvz" for vowel in "aou"]
VOCABULARY = ["".join(parts) + "k" for parts in product(SYLLABLES, repeat=3)]
"""By falling frequency, as Zipf's law has it once the 30 commonest words are left out."""
QUERIES = {
    "a rare word": [5000],
    "a question: a rare, a middling and a common word": [5000, 300, 3],
    "the 3 commonest words": range(3),
    "the 12 commonest words": range(12),
}


def fill(db: Connection, actor: Actor) -> None:
    chance = random.Random(0)
    weights = list(accumulate(1 / (rank + 30) for rank in range(len(VOCABULARY))))
    rows = []
    for number in range(EXCHANGES):
        said, answered = (
            " ".join(chance.choices(VOCABULARY, cum_weights=weights, k=k)) for k in (12, 30)
        )
        at = actor.now - timedelta(minutes=20 * (EXCHANGES - number))
        place = {"person_id": actor.person_id, "surface": "web", "turn": str(number), "at": at}
        rows.append(place | {"said": said, "answered": answered, "words": indexed(said, answered)})
    db.execute(insert(exchanges), rows)
    if db.dialect.name == "postgresql":
        db.exec_driver_sql("ANALYZE exchanges")  # As autovacuum would have, over a year.


def cpu_seconds(db: Connection) -> float:
    """Ours, and that of a PostgreSQL server on this Linux machine."""
    if db.dialect.name == "sqlite":
        return time.process_time()
    server = db.exec_driver_sql("SELECT pg_backend_pid()").scalar()
    return time.process_time() + int(Path(f"/proc/{server}/schedstat").read_text().split()[0]) / 1e9


async def report(
    database: Database, label: str, work: Callable[[], Awaitable[object]], rounds: int
) -> None:
    times = []
    for _ in range(rounds):
        began = await database.read(cpu_seconds)
        await work()
        times.append(1000 * (await database.read(cpu_seconds) - began))
    sys.stdout.write(f"| {label} | {statistics.median(times):.0f} |\n")


async def main(folder: Path, url: str | None) -> None:
    async with open_home(Settings(coach_home=folder, database_url=url), system_clock) as home:
        actor = Actor(await home.person(None), "web", "benchmark", home.clock)
        await home.database.write(partial(fill, actor=actor))
        tasks = TaskService(home.lists, is_read_only=False)
        search = Search(home.database, tasks, FinishedTasks(home.lists))
        sys.stdout.write(f"{hardware()}\n\n| | median CPU ms |\n|---|---|\n")
        for label, ranks in QUERIES.items():
            query = " ".join(VOCABULARY[rank] for rank in ranks)
            assert await search.find(actor, query)
            await report(home.database, label, partial(search.find, actor, query), ROUNDS)

        def forget(db: Connection) -> None:
            memory = memories.save(db, actor, "profile", " ".join(VOCABULARY[900::7000]))
            memories.forget(declared_features(), db, actor, memory.name)

        await report(home.database, "deleting a memory", partial(home.database.write, forget), 3)


if __name__ == "__main__":
    with TemporaryDirectory(prefix="coach-benchmark-") as scratch:
        asyncio.run(main(Path(scratch), next(iter(sys.argv[1:]), None)))
