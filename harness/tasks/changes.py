"""What changed between two exports of a list, and who changed it."""

from collections.abc import Mapping
from dataclasses import dataclass

from harness.common.ids import TaskId
from harness.people.person import Person
from harness.tasks.task import Task, changed_fields
from harness.tasks.tasklist import TaskList
from harness.taskwarrior.records import Record


@dataclass(frozen=True)
class Change:
    uuid: TaskId
    before: Task | None
    """None for a task that is new, or was not open."""
    after: Task | None
    """None for one that was purged."""
    by_coach: bool


@dataclass(frozen=True)
class TasksChanged:
    person: Person
    previous: TaskList
    current: TaskList
    changes: list[Change]
    is_first_export: bool
    """The list had never been read, so nothing in it is news."""


def compare(
    previous: TaskList,
    current: TaskList,
    closed: Mapping[TaskId, Task],
    ours: Mapping[TaskId, Record | None],
) -> list[Change]:
    """`closed` has the tasks that left the list; `ours`, each written task as we found it."""
    changes = []
    for uuid in previous.tasks | current.tasks | dict(closed):
        before = previous.tasks.get(uuid)
        after = current.tasks.get(uuid) or closed.get(uuid)
        if uuid in ours:
            found = (record := ours[uuid]) and previous.wrap(record)
            # After a crash, the last export may already hold our write.
            is_seen = not (_differ(before, after) if before else after and after.is_open)
            if found and not is_seen and (_differ(before, found) if before else found.is_open):
                changes.append(Change(uuid, before, found, by_coach=False))
            before = found or None
        if _differ(before, after):
            changes.append(Change(uuid, before, after, by_coach=uuid in ours))
    return changes


def _differ(before: Task | None, after: Task | None) -> bool:
    if before is None or after is None:
        return before is not after
    return before.record != after.record and bool(changed_fields(before.record, after.record))
