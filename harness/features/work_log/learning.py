"""What the work log says about a person's tasks and days."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import timedelta
from typing import Literal

from sqlalchemy import Connection

from harness.common.ids import TaskId
from harness.features.work_log import work_log
from harness.people.person import Actor
from harness.store.database import Database
from harness.tasks.finished import FinishedTasks
from harness.tasks.task import Task

DEFAULT_MINUTES = 30
MINUTE = timedelta(minutes=1)


@dataclass(frozen=True, slots=True)
class Length:
    minutes: int
    basis: Literal["estimate", "learned", "default"]


@dataclass(frozen=True)
class Learned:
    """Equal to the last one while nothing in it has changed, so results can be kept by it."""

    worked: Mapping[TaskId, int]
    """Minutes, not counting a timer that still runs."""
    pace: int | None = None
    """The minutes of listed work that a usual working day holds."""
    done_today: int = 0
    """The minutes of that which today has already had."""

    def length_of(self, task: Task) -> Length:
        if estimate := task.estimate:
            return Length(max(1, estimate // MINUTE), "estimate")
        return Length(DEFAULT_MINUTES, "default")


class Learning:
    def __init__(self, database: Database, finished: FinishedTasks) -> None:
        self.finished = finished
        self._database = database

    async def of(self, actor: Actor) -> Learned:
        def read(db: Connection) -> Learned:
            worked: Counter[TaskId] = Counter()
            for stretch in work_log.stretches(db, actor.person_id):
                worked[stretch.task] += stretch.length // MINUTE
            return Learned(worked)

        return await self._database.read(read)
