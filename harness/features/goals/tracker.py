"""Reading what progress is counted from. A person with no goal costs one query."""

import asyncio
from dataclasses import replace
from functools import partial

from harness.common.background import Background, KeyedWorkers
from harness.common.clock import DAY
from harness.common.ids import PersonId
from harness.common.recent import keep_recent
from harness.dates.stored import stamp, start_of
from harness.features.goals import goals
from harness.features.goals.goals import Goal
from harness.features.goals.progress import Progress, first_day, measure
from harness.features.stats.figures import History, monday_of
from harness.features.week.holding import Owed
from harness.features.work_log import work_log
from harness.people.person import Actor
from harness.people.sides import Sides
from harness.tasks.lists import TaskLists
from harness.tasks.task import Task
from harness.taskwarrior.filters import Filter

MAX_PEOPLE_KEPT = 200


class Tracker:
    def __init__(self, lists: TaskLists, sides: Sides, background: Background) -> None:
        self.database = lists.database
        self._lists = lists
        self._sides = sides
        self._finished: dict[PersonId, tuple[str, list[Task]]] = {}
        """The list's stamp, and the tasks of the last weeks."""
        self._measured: dict[PersonId, tuple[object, dict[Goal, Progress]]] = {}
        self._asked: dict[PersonId, Actor] = {}
        self._workers: KeyedWorkers[PersonId, None] = KeyedWorkers(background, self._export)

    async def of(self, actor: Actor, *, may_wait: bool = True) -> list[Progress]:
        """A visible goal counts only tasks within the scope, so the figures need no narrowing."""
        if not (seen := await self.database.read(partial(goals.visible, actor=actor))):
            return []
        person, today = actor.person, actor.now.date()
        current = await self._lists.current(person)
        version, finished = self._finished.get(person.id, (None, []))
        if version != current.stamp:
            self._asked[person.id] = actor
            exporting = self._workers.wake(person.id)
            # A turn or a schedule makes do with the last export, and the tasks seen to close since.
            if version is None or (may_wait and not actor.is_model):
                await asyncio.shield(exporting)
                version, finished = self._finished.get(person.id, (None, []))
        since = start_of(first_day(today) - DAY, person.zone)
        stretches = await self.database.read(lambda db: work_log.stretches(db, person.id, since))
        basis = current.stamp, version, stretches, today, person.zone
        kept, measured = self._measured.get(person.id, (None, {}))
        measured = measured if kept == basis else {}

        def measure_new() -> dict[Goal, Progress]:
            closed = [] if version == current.stamp else current.closed.values()
            tasks = {task.uuid: task for task in (*finished, *closed)}
            worked_on = {stretch.task for stretch in stretches}
            tasks |= {
                t.uuid: t for t in current.tasks.open if t.uuid in tasks or t.uuid in worked_on
            }
            history = History(tasks, stretches, person.zone)
            return {goal: measure(goal, history, today) for goal in seen if goal not in measured}

        if any(goal not in measured for goal in seen):
            measured = measured | await asyncio.to_thread(measure_new)
        keep_recent(self._measured, person.id, (basis, measured), MAX_PEOPLE_KEPT)
        return [measured[goal] for goal in seen]

    async def on_wake(self, actor: Actor) -> None:
        await self.of(actor)

    async def owed(self, actor: Actor) -> list[Owed]:
        """For the schedule, whatever the scope."""
        person = actor.person
        return [
            Owed(
                each.goal.name,
                each.left,
                each.usual_minutes if each.goal.unit == "times" else None,
                monday_of(each.today) + 6 * DAY,
                bool(each.by_day.get(each.today)),
                each.goal.criteria,
                self._sides.of(person, each.goal.criteria.matches[0].project),
                tuple(on for on in person.preferences.scopes if each.goal.is_seen_on(on, person)),
                each.slipping_in_words if each.is_slipping else "",
            )
            for each in await self.of(replace(actor, surface=None), may_wait=False)
            if each.left
        ]

    async def _export(self, person_id: PersonId) -> None:
        actor = self._asked.pop(person_id)
        current = await self._lists.current(actor.person)
        since = stamp(start_of(first_day(actor.now.date()) - DAY, actor.person.zone))
        recent = Filter(f"status:completed end.after:{since}")
        finished = await self._lists.call(
            actor.person, lambda task: [current.tasks.wrap(each) for each in task.export(recent)]
        )
        keep_recent(self._finished, person_id, (current.stamp, finished), MAX_PEOPLE_KEPT)
