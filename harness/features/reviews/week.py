"""The figures of the last seven days. Code computes them; the model only comments."""

import asyncio
from collections import Counter
from dataclasses import dataclass
from datetime import date

from harness.common.clock import DAY
from harness.common.words import day_of
from harness.dates.stored import start_of
from harness.features.memory import memories
from harness.features.plan import plans
from harness.features.reviews.findings import WEEKS, Finding, findings
from harness.features.stats.figures import Figures, measure
from harness.features.stats.history import Histories
from harness.features.triage.backlog import overdue_and_stale
from harness.features.work_log import work_log
from harness.people.person import Actor
from harness.store.database import Database
from harness.tasks.reader import TaskReader
from harness.tasks.task import Task

MAX_PROJECTS = 5


@dataclass(frozen=True)
class Week:
    days: list[date]
    figures: Figures
    """With the smaller projects as one."""
    planned: int
    kept: int
    """Planned tasks that were finished by the end of their day."""
    overdue: list[Task]
    put_off: list[Task]
    """Their deadline was moved to a later day in this week. None is also in `overdue`."""
    stale: list[Task]
    coming: list[Task]
    visions: list[str]
    findings: list[Finding]
    """Less those that a memory already holds."""

    @property
    def finished(self) -> dict[date, Counter[str]]:
        """For each local day, by project."""
        ends = [(each.day, each.task.project) for each in self.figures.total.finished]
        return {day: Counter(name for on, name in ends if on == day) for day in self.days}

    @property
    def slipped(self) -> list[Task]:
        return [*self.put_off, *self.overdue]


async def measure_week(
    actor: Actor, reader: TaskReader, database: Database, histories: Histories
) -> Week:
    now, person = actor.now, actor.person_id
    days = [now.date() - back * DAY for back in range(6, -1, -1)]
    history = await histories.of(actor)
    figures = await asyncio.to_thread(
        measure, history, (days[0], days[-1]), "project", MAX_PROJECTS
    )
    ended = {each.task.uuid: each.day for each in history.finished}
    week_plans, moves, told, known = await database.read(
        lambda db: (
            plans.between(db, person, days[0], days[-1]),
            work_log.postponed(db, person, now - WEEKS * 7 * DAY),
            {(s.task, s.start) for s in work_log.sightings(db, person) if s.source == "told"},
            memories.visible(db, actor),
        )
    )
    tasks = await reader.list_of(actor)
    planned = [
        (uuid, plan.day)
        for plan in week_plans
        for uuid in plan.fixed_uuids
        if uuid in tasks.tasks or uuid in ended
    ]
    moves = [move for move in moves if move.field == "due" and move.task in history.tasks]
    overdue, stale = overdue_and_stale(tasks, now)
    put_off = {move.task for move in moves if day_of(move.at, now) >= days[0]}
    put_off -= {task.uuid for task in overdue}
    timed = [stretch for stretch in history.stretches if (stretch.task, stretch.start) not in told]
    found = await asyncio.to_thread(findings, history, moves, timed, now)
    upcoming = [t for t in tasks.open if t.due and not t.is_overdue(now)]
    due_at = {task: start_of(task.due, now.tzinfo) for task in upcoming if task.due}
    return Week(
        days,
        figures,
        len(planned),
        sum(uuid in ended and ended[uuid] <= day for uuid, day in planned),
        overdue,
        [task for task in history.tasks.values() if task.uuid in put_off],
        stale,
        sorted((task for task in upcoming if due_at[task] < now + 7 * DAY), key=due_at.__getitem__),
        [memory.content for memory in known if memory.type == "vision"],
        [f for f in found if not any(memory.content.startswith(f.claim) for memory in known)],
    )
