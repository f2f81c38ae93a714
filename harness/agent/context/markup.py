"""Tasks as the model reads them. All of a task's text is escaped: it is data."""

from collections.abc import Iterator, Mapping, Sequence
from datetime import datetime
from html import escape

from harness.common.words import clip, relative
from harness.dates.stored import to_iso
from harness.dispatch.tools import Surprise
from harness.store.journal import Entry
from harness.tasks.task import Task
from harness.tasks.tasklist import TaskList
from harness.tasks.waiting_for import SINCE
from harness.taskwarrior.records import DATE_FIELDS

Fields = dict[str, str]
"""What the model is told of one task, less all that moves with the clock."""

BRIEF = 160
WHOLE = 2000
MAX_UDAS = 6


def element(name: str, content: str, /, **attributes: object) -> str:
    """`content` must be escaped already."""
    written = "".join(f' {key}="{escape(str(value))}"' for key, value in attributes.items())
    return f"<{name}{written}>{content}</{name}>" if content else f"<{name}{written}/>"


def data(text: str) -> str:
    return escape(text, quote=False)


def as_result(text: str) -> str:
    """A tool's result as data, still marked if it is a surprise."""
    return Surprise(data(text)) if isinstance(text, Surprise) else data(text)


def changes_made(entries: Sequence[Entry], most: int) -> str:
    """The lines of a receipt, each with the id that the tools take, and how many more there are."""
    made = [entry for entry in entries if entry.summary]
    lines = (
        element(entry.state, data(clip(entry.summary, BRIEF)), **_id_of(entry))
        for entry in made[:most]
    )
    return "".join(lines) + (element("more", "", count=len(made) - most) if made[most:] else "")


def _id_of(entry: Entry) -> dict[str, str]:
    return {"uuid" if entry.kind == "task" else "id": entry.subject} if entry.subject else {}


def fields_of(task: Task, tasks: TaskList, now: datetime, length: int = BRIEF) -> Fields:
    """`tasks` is the list as it is seen from this surface: no blocker beyond it is named."""
    blockers = [tasks.short(uuid) for uuid in task.depends if uuid in tasks.tasks]
    estimate, who = task.estimate, task.waiting_for
    told = (estimate and task.conventions.estimates.name, SINCE, *task.conventions.waiting.names)
    udas = [(name, value) for name, value in task.udas.items() if name not in told]
    since = who and task.waiting_since
    shown = slice(None) if length > BRIEF else slice(-MAX_UDAS, None)
    fields = {
        "description": clip(task.description, 2 * length),
        "status": "active" if task.is_active else task.status,
        "project": clip(task.project, length),
        "priority": clip(task.priority, length),
        "tags": clip(" ".join(task.tags), length),
        **{name: to_iso(when, now.tzinfo) for name in DATE_FIELDS if (when := task.when(name))},
        "started": _moment(task, "start", now) if task.is_active else "",
        "ended": _moment(task, "end", now),
        "added": _moment(task, "entry", now)[:10] if length > BRIEF else "",
        "waiting_for": clip(who, length),
        "waiting_since": to_iso(since, now.tzinfo)[:10] if since else "",
        "recur": task.recur,
        "blocked_by": " ".join(blockers[:10])
        or ("another task" if task.uuid in tasks.blocked else ""),
        "minutes": str(round(estimate.total_seconds() / 60)) if estimate else "",
        "notes": clip(" | ".join(_dated_notes(task, now)), length),
        "udas": clip("; ".join(f"{name}={value}" for name, value in udas[shown]), length),
    }
    return {name: value for name, value in fields.items() if value}


def task_element(
    task: Task, tasks: TaskList, now: datetime, fields: Mapping[str, str], *, is_far: bool = False
) -> str:
    """An empty value is written as an empty element: the field was cleared.

    The due date of a task that `is_far` is not put into words.
    """
    children = [element(name, data(value)) for name, value in fields.items()]
    if fields.get("due") and task.due and task.is_open and not is_far:
        place = list(fields).index("due") + 1
        children.insert(place, element("due_relative", relative(task.due, now)))
        series = tasks.instances_of(task.parent) if task.parent else []
        if (missed := sum(instance.is_overdue(now) for instance in series)) > 1:
            children.append(element("times_missed", str(missed)))
    return element("task", "".join(children), uuid=tasks.short(task.uuid))


def whole_task(task: Task, tasks: TaskList, now: datetime, length: int = BRIEF) -> str:
    return whole_element(task, tasks, now, fields_of(task, tasks, now, length))


def whole_element(
    task: Task, tasks: TaskList, now: datetime, fields: Fields, *, is_far: bool = False
) -> str:
    return task_element(task, tasks, now, unless_usual(fields), is_far=is_far)


def unless_usual(fields: Fields) -> Fields:
    return {name: value for name, value in fields.items() if (name, value) != ("status", "pending")}


def _moment(task: Task, field: str, now: datetime) -> str:
    moment = task.moment(field)
    return to_iso(moment, now.tzinfo) if moment else ""


def _dated_notes(task: Task, now: datetime) -> Iterator[str]:
    """Newest first. "Next week" in a note means nothing without the day that it was written."""
    for entry, note in reversed(task.dated_notes):
        yield f"[{datetime.fromisoformat(entry).astimezone(now.tzinfo):%Y-%m-%d}] {note}"
