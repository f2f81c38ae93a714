"""The figures of the last seven days. Code computes them; the model only comments."""

from collections import Counter
from dataclasses import dataclass
from datetime import date, datetime, timedelta

from harness.common.words import day_of
from harness.dates.stored import stamp, start_of
from harness.features.memory import memories
from harness.features.plan import plans
from harness.features.work_log import work_log
from harness.people.person import Actor
from harness.scheduler.times import DAY
from harness.store.database import Database
from harness.tasks.reader import TaskReader
from harness.tasks.task import Task
from harness.tasks.tasklist import TaskList

STALE_AFTER = timedelta(days=30)
NO_PROJECT = "no project"


@dataclass(frozen=True)
class Week:
    days: list[date]
    finished: dict[date, Counter[str]]
    """For each local day, by top-level project."""
    planned: int
    kept: int
    """Planned tasks that were finished by the end of their day."""
    worked: dict[str, timedelta]
    slipped: list[Task]
    stale: list[Task]
    coming: list[Task]
    visions: list[str]

    @property
    def by_project(self) -> Counter[str]:
        return sum(self.finished.values(), Counter())


def slipped_and_stale(tasks: TaskList, now: datetime) -> tuple[list[Task], list[Task]]:
    present = [task for task in tasks.ranked(now) if not task.is_waiting(now)]
    cutoff = stamp(now - STALE_AFTER)
    slipped = [task for task in present if task.is_overdue(now)]
    stale = [
        task
        for task in present
        if task.due is None and (task.record.get("modified") or task.record["entry"]) < cutoff
        if not task.is_active and task.record.get("scheduled", "") < cutoff
    ]
    return slipped, stale


async def measure_week(actor: Actor, reader: TaskReader, database: Database) -> Week:
    now, person = actor.now, actor.person_id
    days = [now.date() - back * DAY for back in range(6, -1, -1)]
    start = start_of(days[0], now.tzinfo)
    done = await reader.find(actor, f"status:completed end.after:{stamp(start - DAY)}")
    ended = {task.uuid: day_of(end, now) for task in done if (end := task.moment("end"))}
    finished = {
        day: Counter(_top(t.project) for t in done if ended.get(t.uuid) == day) for day in days
    }
    week_plans, stretches, known = await database.read(
        lambda db: (
            plans.between(db, person, days[0], days[-1]),
            work_log.stretches(db, person),
            memories.visible(db, actor),
        )
    )
    tasks = await reader.list(actor)
    planned = [
        (uuid, plan.day)
        for plan in week_plans
        for uuid in plan.fixed_uuids
        if uuid in tasks.tasks or uuid in ended
    ]
    worked: dict[str, timedelta] = {}
    for stretch in stretches:
        if stretch.start >= start and actor.scope.admits(stretch.project):
            project = _top(stretch.project)
            worked[project] = worked.get(project, timedelta()) + stretch.length
    upcoming = [t for t in tasks.open if t.due and not t.is_overdue(now)]
    due_at = {task: start_of(task.due, now.tzinfo) for task in upcoming if task.due}
    return Week(
        days,
        finished,
        len(planned),
        sum(uuid in ended and ended[uuid] <= day for uuid, day in planned),
        worked,
        *slipped_and_stale(tasks, now),
        sorted((task for task in upcoming if due_at[task] < now + 7 * DAY), key=due_at.__getitem__),
        [memory.content for memory in known if memory.type == "vision"],
    )


def _top(project: str) -> str:
    return project.partition(".")[0] or NO_PROJECT
