"""Seeded task lists that look like somebody's, of any size."""

import os
import shutil
import subprocess
import time
from dataclasses import dataclass
from pathlib import Path
from random import Random
from uuid import UUID

from harness.taskwarrior.binary import TaskBinary, find_taskwarrior

DAY = 86_400
VERBS = ("Draft", "Review", "Send", "Fix", "Book", "Plan", "Renew", "Check", "Update", "Sort out")
THINGS = (
    *("the budget", "the travel claim", "the launch notes", "the lease", "the slides"),
    *("the tax return", "the café order", "the test plan", "the insurance", "the invoice"),
    *("the hiring brief", "the boiler service", "the backup", "the contract", "the survey"),
)
ENDINGS = (
    *("", "for Dana", "with Priya", "before the board meets", "for the second quarter"),
    *("and tell the team", "for the new flat", "after Jo's comments", "(second try)"),
)
PROJECTS = ("work", "work.launch", "work.hiring", "home", "home.garden", "money", "health", "study")
TAGS = ("call", "email", "errand", "deep", "quick", "waiting")


@dataclass(frozen=True)
class Store:
    """A Taskwarrior data folder with no hooks, to be copied."""

    folder: Path
    pending: list[dict[str, str]]


def taskwarrior() -> TaskBinary:
    return find_taskwarrior(os.environ.get("COACH_TASK_BIN", "task"))


def build_store(
    folder: Path, pending: int, finished: int = 0, seed: int = 0, *, blocked: float = 0.04
) -> Store:
    """Written as 2.6 files, since the `import` of Taskwarrior 3 takes quadratic time."""
    random, now = Random(seed), int(time.time())
    records: list[dict[str, str]] = []
    for _ in range(pending):
        record = _task(random, now)
        if records and random.random() < blocked:
            record["depends"] = random.choice(records)["uuid"]
        records.append(record)
    folder.mkdir(parents=True)
    _write(folder / "pending.data", records)
    _write(folder / "completed.data", [_finished(random, now) for _ in range(finished)])
    if (binary := taskwarrior()).major >= 3:
        subprocess.run(
            [binary.path, "rc.hooks=off", "import-v2"],
            env={"HOME": str(folder), "TASKRC": os.devnull, "TASKDATA": str(folder)},
            capture_output=True,
            check=True,
        )
        for path in folder.glob("*.data"):
            path.unlink()
    return Store(folder, records)


def copy_store(store: Store, to: Path) -> None:
    shutil.copytree(store.folder, to)


def _task(random: Random, now: int) -> dict[str, str]:
    entry = now - random.randrange(DAY, 180 * DAY)
    words = (random.choice(VERBS), random.choice(THINGS), random.choice(ENDINGS))
    # Whole days away, so that no nudge falls due while a benchmark runs.
    due = now + random.choice((-9, -2, *range(1, 60))) * DAY
    sometimes = {
        "project": (0.8, random.choice(PROJECTS)),
        "priority": (0.35, random.choice("HMMLL")),
        "tags": (0.5, ",".join(random.sample(TAGS, random.randint(1, 2)))),
        "due": (0.4, due),
        "scheduled": (0.05, due - 10 * DAY - DAY // 2),
        "estimate": (0.2, random.choice(("PT15M", "PT30M", "PT1H", "PT2H"))),
        f"annotation_{entry}": (0.15, f"Ask about {random.choice(THINGS)} first"),
    }
    return {
        "uuid": str(UUID(int=random.getrandbits(128), version=4)),
        "description": " ".join(words).strip(),
        "status": "pending",
        "entry": str(entry),
        "modified": str(random.randrange(entry, now)),
    } | {name: str(value) for name, (share, value) in sometimes.items() if random.random() < share}


def _finished(random: Random, now: int) -> dict[str, str]:
    record = _task(random, now)
    status = "completed" if random.random() < 0.9 else "deleted"
    return record | {"status": status, "end": record["modified"]}


def _write(path: Path, records: list[dict[str, str]]) -> None:
    lines = (" ".join(f'{name}:"{value}"' for name, value in task.items()) for task in records)
    path.write_text("".join(f"[{line}]\n" for line in lines), "utf-8")
