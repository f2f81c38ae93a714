"""Everything that a person has finished. It is a second export, so no turn should wait for it."""

import asyncio
from collections import defaultdict
from datetime import timedelta

from harness.common.ids import PersonId
from harness.common.recent import keep_recent
from harness.people.person import Actor
from harness.tasks.lists import TaskLists
from harness.tasks.task import Task
from harness.taskwarrior.client import Taskwarrior
from harness.taskwarrior.filters import Filter

MAX_PEOPLE_KEPT = 8
SHORT_HISTORY = 1000
EXPORT_AGAIN = timedelta(hours=1)
"""For a longer history, which is slow to export. Until then, the tasks seen to close will do."""


class FinishedTasks:
    def __init__(self, lists: TaskLists) -> None:
        self._lists = lists
        self._kept: dict[PersonId, tuple[str, list[Task]]] = {}
        self._locks: defaultdict[PersonId, asyncio.Lock] = defaultdict(asyncio.Lock)

    async def of(self, actor: Actor) -> list[Task]:
        """Within the actor's scope, the first finished first."""
        current = await self._lists.current(actor.person)

        def export(task: Taskwarrior) -> list[Task]:
            records = task.export(Filter("status:completed"))
            return [current.tasks.wrap(r) for r in sorted(records, key=lambda r: r.get("end", ""))]

        # Callers that come together share one export.
        async with self._locks[actor.person_id]:
            stamp, tasks = self._kept.get(actor.person_id, ("", []))
            if stamp != current.stamp:
                tasks = await self._lists.call(actor.person, export)
            keep_recent(self._kept, actor.person_id, (current.stamp, tasks), MAX_PEOPLE_KEPT)
        return [task for task in tasks if actor.scope.admits(task.project)]
