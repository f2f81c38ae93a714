"""`python -m benchmarks.paste [PENDING [LINES]]`: adding many tasks at once, and undoing that."""

import asyncio
import os
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from uuid import uuid4

from benchmarks.lists import build_store, copy_store, taskwarrior
from benchmarks.report import hardware
from bot.clock import system_clock
from bot.home import open_home
from bot.settings import Settings
from harness.common.codec import to_json
from harness.people.person import Actor
from harness.store import journal
from harness.tasks.fields import TaskFields
from harness.tasks.service import TaskService
from harness.taskwarrior.paths import OWN_TASKRC


@contextmanager
def timed(label: str) -> Iterator[None]:
    """This process's CPU time, and that of each `task` and hook."""
    began = sum(os.times()[:4])
    yield
    sys.stdout.write(f"| {label} | {sum(os.times()[:4]) - began:.2f} |\n")


def bare(data: Path, *arguments: str, stdin: str = "") -> None:
    subprocess.run(
        [taskwarrior().path, "rc.gc=off", "rc.confirmation=off", "rc.bulk=0", *arguments],
        input=stdin.encode(),
        env={"HOME": str(data), "TASKRC": os.devnull, "TASKDATA": str(data)},
        capture_output=True,
        check=True,
    )


async def main(folder: Path, pending: int = 2000, lines: int = 200) -> None:
    binary, store = taskwarrior(), build_store(folder / "store", pending)
    titles = {str(uuid4()): f"Pasted line {number}" for number in range(lines)}
    records = [{"uuid": u, "description": t, "status": "pending"} for u, t in titles.items()]
    sys.stdout.write(f"{hardware()}\n\n| {lines} onto {pending} | CPU seconds |\n|---|---|\n")
    copy_store(store, folder / "bare")
    with timed("bare `task import`"):
        bare(folder / "bare", "import", stdin=to_json(records))

    settings = Settings(
        coach_home=folder / "home", coach_task_bin=str(binary.path), database_url=None
    )
    async with open_home(settings, system_clock) as home:
        person, service = await home.person(None), TaskService(home.lists, is_read_only=False)
        paths = home.lists.wrapper(person).paths
        copy_store(store, paths.data)
        paths.taskrc.write_text(OWN_TASKRC)
        actor = Actor(person, None, "paste", home.clock)
        await service.list_of(actor)
        with timed("the paste"):
            added = await service.add(actor, [TaskFields(description=t) for t in titles.values()])
        entries = await home.database.read(lambda db: journal.entries_of(db, person.id, "paste"))
        with timed("its Undo"):
            undone = await service.undo(Actor(person, None, "undo", home.clock), entries)
        assert [outcome.is_changed for outcome in added + undone] == [True] * 2 * lines
    with timed("bare `task delete`"):
        bare(folder / "bare", *titles, "delete")


if __name__ == "__main__":
    with TemporaryDirectory(prefix="coach-benchmark-") as scratch:
        asyncio.run(main(Path(scratch), *map(int, sys.argv[1:])))
