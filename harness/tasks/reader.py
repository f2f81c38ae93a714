"""Reads tasks for an actor. Scope is enforced here, below every tool, command and page."""

import asyncio
import re
from collections.abc import Collection, Iterable, Mapping
from itertools import product

from harness.common.errors import CoachError
from harness.common.ids import TaskId
from harness.dates.order import order_of
from harness.people.person import Actor
from harness.tasks.lists import TaskLists
from harness.tasks.local_filters import local_filters
from harness.tasks.query import EVERYTHING, read_query
from harness.tasks.task import Task
from harness.tasks.tasklist import SHORT, TaskList
from harness.taskwarrior.client import Taskwarrior
from harness.taskwarrior.filters import EVERY_TASK
from harness.taskwarrior.records import UUID

_PREFIX = re.compile(r"[0-9a-f]{8}[0-9a-f-]{0,28}")


class TaskReader:
    def __init__(self, lists: TaskLists) -> None:
        self.lists = lists

    async def list_of(self, actor: Actor) -> TaskList:
        if actor.is_model and not await self.lists.exists(actor.person):
            # Making a list takes three runs of `task`, which a first answer need not wait for.
            return TaskList((), actor.person.list_zone)
        return (await self.lists.current(actor.person)).tasks.within(actor.scope)

    async def settings(self, actor: Actor) -> Mapping[str, str]:
        return await self.lists.call(actor.person, Taskwarrior.settings)

    async def find(
        self, actor: Actor, typed: str, *, with_waiting: bool = False, is_strict: bool = False
    ) -> list[Task]:
        """Open tasks by relevance, then any closed ones that were asked for, newest first."""
        tasks, now = await self.list_of(actor), actor.now
        order, query = order_of(actor), EVERYTHING
        if typed:
            query = await asyncio.to_thread(
                read_query, typed, tasks, now, order, is_strict=is_strict
            )
        wanted = query.filter
        found = tasks.ranked(now)
        if wanted.text:
            terms = local_filters(wanted.words, now, actor.person.list_zone)

            def export(task: Taskwarrior) -> dict[TaskId, Task]:
                # Export once per combination of answers; keep tasks that really give them.
                return {
                    match.uuid: match
                    for truths in product((True, False), repeat=len(terms))
                    for narrowed in [wanted.with_answers(dict(zip(terms, truths, strict=True)))]
                    for match in map(tasks.wrap, task.export(narrowed))
                    if truths == tuple(test(match) for test in terms.values())
                    if actor.scope.admits(match.project)
                }

            matches = await self.lists.call(actor.person, export)
            found = [task for task in found if task.uuid in matches]
            if wanted.asks_for_closed:
                others = (task for task in matches.values() if not task.is_open)
                found += sorted(others, key=lambda task: task.record.get("end", ""), reverse=True)
        if query.readings:
            found = await asyncio.to_thread(query.narrow, found)
        if with_waiting or wanted.asks_for_waiting or query.asks_for_someday:
            return found
        return [task for task in found if not task.is_waiting(now)]

    async def look_up(self, actor: Actor, names: Collection[str]) -> dict[str, Task]:
        """By UUID or a unique prefix, open or not. A name that fits no one task is left out."""
        cached = await self.lists.current(actor.person)
        tasks = cached.tasks.within(actor.scope)
        spelled = {name: name.strip().lower() for name in names}
        prefixes = {prefix for prefix in spelled.values() if _PREFIX.fullmatch(prefix)}
        found = {prefix: tasks.starting_with(prefix) for prefix in prefixes}

        def search(among: Iterable[Task]) -> list[str]:
            missing = [prefix for prefix in prefixes if not found[prefix]]
            starts = {prefix[:SHORT] for prefix in missing}
            for task in among:
                if task.uuid[:SHORT] in starts and actor.scope.admits(task.project):
                    for prefix in filter(task.uuid.startswith, missing):
                        found[prefix].append(task)
            return [prefix for prefix in missing if not found[prefix]]

        if missing := search(cached.closed.values()):

            def export(task: Taskwarrior) -> list[Task]:
                if all(map(UUID.fullmatch, missing)):
                    fresh = task.read([TaskId(uuid) for uuid in missing])
                    return [tasks.wrap(each.record) for each in fresh.values()]
                return [tasks.wrap(record) for record in task.export(EVERY_TASK)]

            search(await self.lists.call(actor.person, export))
        return {
            name: found[prefix][0]
            for name, prefix in spelled.items()
            if len(found.get(prefix, ())) == 1
        }

    async def require(self, actor: Actor, names: Collection[str]) -> dict[str, Task]:
        found = await self.look_up(actor, names)
        if unknown := [name[:40] for name in names if name not in found]:
            raise UnknownTask(unknown)
        return found


class UnknownTask(CoachError):
    """Also for a task outside the scope, so that the two cannot be told apart."""

    def __init__(self, names: list[str]) -> None:
        super().__init__("I could not find that task here.")
        self.names = names
