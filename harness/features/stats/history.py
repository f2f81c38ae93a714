"""Reading what the figures are counted from. The scope and the filter are applied here."""

import asyncio
from dataclasses import replace

from harness.dates.order import order_of
from harness.features.stats.figures import History
from harness.features.work_log import work_log
from harness.features.work_log.past import Past
from harness.people.person import Actor
from harness.store.database import Database
from harness.tasks.finished import FinishedTasks
from harness.tasks.query import read_query
from harness.tasks.reader import TaskReader
from harness.tasks.task import Task


class Histories:
    def __init__(
        self, database: Database, reader: TaskReader, finished: FinishedTasks, past: Past
    ) -> None:
        self._database = database
        self._reader = reader
        self._finished = finished
        self._past = past

    async def of(self, actor: Actor, typed: str = "") -> History:
        """Work belongs to the project that its task is in now, so every task is read first."""
        # A change made only in Timewarrior wakes nobody.
        await self._past.catch_up(actor)
        everywhere = replace(actor, surface=None)
        stretches = await self._database.read(lambda db: work_log.stretches(db, actor.person_id))
        current, finished = (
            await self._reader.list_of(everywhere),
            await self._finished.of(everywhere),
        )
        known = {task.uuid: task for task in (*current.open, *finished)}
        if deleted := {stretch.task for stretch in stretches} - known.keys():
            found = await self._reader.look_up(everywhere, deleted)
            known |= {task.uuid: task for task in found.values()}
        tasks = [task for task in known.values() if actor.scope.admits(task.project)]
        if typed := typed.strip():
            tasks = await self._matching(actor, typed, tasks)
        chosen = {task.uuid: task for task in tasks}
        theirs = [
            stretch
            for stretch in stretches
            if stretch.task in chosen
            or (not typed and stretch.task not in known and actor.scope.admits(stretch.project))
        ]
        return History(chosen, theirs, actor.person.zone)

    async def _matching(self, actor: Actor, typed: str, tasks: list[Task]) -> list[Task]:
        listed = await self._reader.list_of(actor)
        query = await asyncio.to_thread(
            read_query, typed, listed, actor.now, order_of(actor), is_strict=True
        )
        if query.filter.text:
            # A filter that names no status would find open tasks only.
            found = await self._reader.find(actor, f"( {query.filter.text} ) status.not:recurring")
            uuids = {task.uuid for task in found}
            tasks = [task for task in tasks if task.uuid in uuids]
        return await asyncio.to_thread(query.narrow, tasks)
