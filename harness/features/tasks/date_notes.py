"""What the model should hear about a task's dates before it tells the person that all is well."""

from collections.abc import Iterable, Iterator
from datetime import UTC, datetime, tzinfo

from harness.agent.context.markup import data, element
from harness.common.clock import When
from harness.common.words import day_of, full_date
from harness.dates.stored import end_of, parse_iso, start_of
from harness.tasks.describe import field_text, is_due_before_chased, quoted
from harness.tasks.fields import TaskFields
from harness.tasks.task import Task
from harness.tasks.tasklist import TaskList


def date_notes(
    written: Iterable[tuple[TaskFields, Task | None]], tasks: TaskList, now: datetime
) -> list[str]:
    """Each pair is what was asked for, and the task as it now is."""
    return [
        element("note", data(words), uuid=tasks.short(task.uuid))
        for asked, task in written
        if task and task.is_open
        for words in _clashes(asked, task, tasks, now)
    ]


def _clashes(asked: TaskFields, task: Task, tasks: TaskList, now: datetime) -> Iterator[str]:
    """Only those that this change brought about."""
    due, zone = task.due, now.tzinfo or UTC
    if not due:
        return
    if asked.due and day_of(parse_iso(asked.due, zone), now) != day_of(due, now):
        yield f"It is due {full_date(due, now)}, not on the day given."
    if asked.due and task.is_overdue(now):
        yield "It is already overdue."
    if (asked.due or asked.wait or asked.waiting_for) and is_due_before_chased(task, now):
        yield "It is due by the day to chase."
    for name in () if task.is_overdue(now) else ("wait", "scheduled"):
        if (asked.due or getattr(asked, name)) and _is_before(due, task.when(name), zone):
            yield f"Its {name} date, {field_text(task, name, now)}, is after its due date."
    if (asked.due or asked.until) and _is_before(task.when("until"), due, zone):
        yield "Its until date deletes it before it is due."
    blocked = (other for other in tasks.open if task.uuid in other.depends) if asked.due else ()
    for other in blocked:
        if _is_before(other.due, due, zone) and not other.is_overdue(now):
            yield f"It blocks {quoted(other)}, which is due {field_text(other, 'due', now)}."


def _is_before(one: When | None, other: When | None, zone: tzinfo) -> bool:
    return bool(one and other and end_of(one, zone) < start_of(other, zone))
