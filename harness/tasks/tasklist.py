"""A person's open tasks at one moment."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from datetime import datetime
from functools import cached_property
from zoneinfo import ZoneInfo

from harness.common.ids import TaskId
from harness.messages.reply import TaskState
from harness.people.scope import Scope
from harness.tasks.relevance import Ranking, rank
from harness.tasks.task import SERIES, USUAL, Conventions, Task
from harness.taskwarrior.records import DAMAGED, Record, describe_damage

SHORT = 8
CLOSED = ("completed", "deleted")


class Version:
    """Stands for a list's content, as a key that does not keep the list in memory."""


class TaskList:
    """Never changed once it is made, so whatever is worked out from it can be kept."""

    def __init__(
        self, records: Iterable[Record], zone: ZoneInfo, conventions: Conventions = USUAL
    ) -> None:
        self.version = Version()
        """The same for a list that the export cache has packed and unpacked."""
        self.zone = zone
        self.conventions = conventions
        self.priorities = conventions.priorities.values
        """The most urgent first."""
        live = {record["uuid"]: record for record in records if record["status"] not in CLOSED}
        self._series = {uuid: r for uuid, r in live.items() if r["status"] == "recurring"}
        self.tasks: dict[TaskId, Task] = {uuid: self.wrap(record) for uuid, record in live.items()}
        """Pending and waiting tasks, and the templates of series."""
        self.blocked = {
            uuid
            for uuid, record in live.items()
            if any(blocker in live for blocker in record.get("depends", ()))
        }
        self._within: dict[Scope, TaskList] = {}
        self.last_ranking: Ranking | None = None

    def wrap(self, record: Record) -> Task:
        series = self._series.get(record.get("parent") or record.get(SERIES))
        return Task(record, self.zone, series, self.conventions)

    def within(self, scope: Scope) -> "TaskList":
        """A task stays blocked by one outside the scope, which is never named."""
        if not scope.is_scoped:
            return self
        if scope not in self._within:
            inside = (task for task in self.tasks.values() if scope.admits(task.project))
            self._within[scope] = self.only(inside)
        return self._within[scope]

    def only(self, tasks: Iterable[Task]) -> "TaskList":
        """Those tasks, still knowing their series and whether they are blocked."""
        part = TaskList((), self.zone, self.conventions)
        part._series = self._series
        part.tasks = {task.uuid: task for task in tasks}
        part.blocked = self.blocked & part.tasks.keys()
        return part

    @cached_property
    def open(self) -> list[Task]:
        return [task for task in self.tasks.values() if task.is_open]

    @cached_property
    def damaged(self) -> list[str]:
        """A clause for each task that could not be read whole: “X” (uuid) has a damaged…"""
        return [
            describe_damage(task.record) for task in self.tasks.values() if DAMAGED in task.record
        ]

    def instances_of(self, series: TaskId) -> list[Task]:
        return self._instances.get(series, [])

    def freed_by(self, closed: TaskId) -> list[Task]:
        """Those that depended on it, and that nothing else blocks."""
        free = (task for task in self.open if task.uuid not in self.blocked)
        return [task for task in free if closed in task.record.get("depends", ())]

    def short(self, uuid: TaskId) -> str:
        """The shortest name that tools and tags accept."""
        others = self._prefixes[uuid[:SHORT]] - (uuid in self.tasks)
        return uuid if others else uuid[:SHORT]

    def starting_with(self, prefix: str) -> list[Task]:
        if task := self.tasks.get(TaskId(prefix)):
            return [task]
        if prefix[:SHORT] not in self._prefixes:
            return []
        return [task for uuid, task in self.tasks.items() if uuid.startswith(prefix)]

    def state_of(self, task: Task, now: datetime) -> TaskState:
        if not task.is_open:
            return "series" if task.is_series else "deleted" if task.status == "deleted" else "done"
        if task.is_active:
            return "active"
        if task.is_waiting(now):
            return "waiting"
        if task.is_overdue(now):
            return "overdue"
        return "blocked" if task.uuid in self.blocked else "open"

    def ranked(self, now: datetime) -> list[Task]:
        """Open tasks, the most relevant first."""
        return self.ranking(now).order

    def ranking(self, now: datetime) -> Ranking:
        if not (self.last_ranking and self.last_ranking.holds_at(now)):
            self.last_ranking = rank(self.open, now)
        return self.last_ranking

    @cached_property
    def _instances(self) -> dict[TaskId, list[Task]]:
        by_series = defaultdict(list)
        for task in self.open:
            if task.parent:
                by_series[task.parent].append(task)
        return by_series

    @cached_property
    def _prefixes(self) -> Counter[str]:
        return Counter(uuid[:SHORT] for uuid in self.tasks)
