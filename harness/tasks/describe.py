"""Tasks and their changes, in words."""

from collections.abc import Sequence
from datetime import datetime, timedelta

from harness.common.ids import TaskId
from harness.common.words import clip, count, day_of, duration, full_date, one_line, relative
from harness.dates.rule_words import rule_with_next_dates
from harness.messages.reply import Chip
from harness.tasks.rule_series import TIMING
from harness.tasks.task import RULE, SERIES_FIELDS, Task, changed_fields
from harness.tasks.tasklist import TaskList
from harness.tasks.waiting_for import SINCE, WHO
from harness.taskwarrior.records import DATE_FIELDS

MAX_TITLE_CHARS = 200
LABELS = {"wait": "Hidden until", "until": "Expires", "recur": "Repeats", "description": "Title"}
LABELS |= {RULE: LABELS["recur"], WHO: "Waiting for", SINCE: "Waiting since"}
MAX_UNBLOCKED = 3
NOT_IN_RECEIPTS = {
    *SERIES_FIELDS - {RULE},
    SINCE,
    "uuid",
    "status",
    "start",
    "end",
    "entry",
    "parent",
    "imask",
    "rtype",
    "annotations",
}


def title(task: Task) -> str:
    return one_line(task.description, 80)


def chip_of(task: Task, tasks: TaskList, now: datetime) -> Chip:
    state = tasks.state_of(task, now)
    details = []
    if (due := task.due) and task.is_open:
        is_near = abs((day_of(due, now) - now.date()).days) <= 1
        when = full_date(due, now)
        day = f"{relative(day_of(due, now), now)}, {when}" if is_near else when
        details.append(f"{'was due' if task.is_overdue(now) else 'due'} {day}")
    wait = task.when("wait")
    if task.is_open and (who := one_line(task.waiting_for, 40)):
        chase = f", chase {full_date(wait, now)}" if wait else ""
        is_time = wait and not task.is_waiting(now)
        details.append(f"chase {who}" if is_time else f"waiting for {who}{chase}")
    elif state == "waiting" and wait:
        details.append(f"hidden until {full_date(wait, now)}")
    details += filter(None, [clip(task.project, 60), task.recur if task.is_series else ""])
    name = clip(task.description, MAX_TITLE_CHARS)
    return Chip(task.uuid, name, state, clip(task.priority, 12), " · ".join(details))


def field_text(task: Task, name: str, now: datetime) -> str:
    """Empty for a field that is not set."""
    if name in ("recur", RULE) and (rule := task.rule):
        return rule_with_next_dates(rule, now)
    if name not in task.record:
        return ""
    if name in DATE_FIELDS and (when := task.when(name)):
        return full_date(when, now)
    if name == task.conventions.estimates.name and (estimate := task.estimate):
        return duration(estimate)
    if name == SINCE and (since := task.waiting_since):
        return full_date(day_of(since, now), now)
    if name == "priority":
        return task.priority
    if name == "depends":
        return count(len(task.depends), "task")
    return " ".join(f"+{tag}" for tag in task.tags) if name == "tags" else str(task.record[name])


def label(name: str) -> str:
    return "Depends on" if name == "depends" else LABELS.get(name) or name[:1].upper() + name[1:]


def describe_change(before: Task | None, after: Task, now: datetime) -> str:
    """One line of a receipt, from what Taskwarrior held before and holds now."""
    old = before.record if before else {"description": after.description}
    details = []
    for name in changed_fields(old, after.record):
        if name == RULE:
            details.append(f"{label(name)}: {field_text(after, name, now)}")
        elif name not in NOT_IN_RECEIPTS and not (name == "recur" and after.rule):
            was = before and one_line(field_text(before, name, now), 60)
            value = one_line(field_text(after, name, now), 60) or "none"
            is_chase = name == "wait" and (after.waiting_for or (before and before.waiting_for))
            lead = "Chase" if is_chase else label(name)
            details.append(f"{lead}: {f'{was} → ' if was else ''}{value}")
    if _is_due_before_chased(after, now) and "due" not in changed_fields(old, after.record):
        details.append(f"Still due {field_text(after, 'due', now)}")
    if (end := after.moment("end")) and _is_dated_by_hand(before, after, end):
        details.append(f"Finished: {full_date(day_of(end, now), now)}")
    old_notes = before.notes if before else []
    details += [f"Note: {one_line(note, 80)}" for note in after.notes if note not in old_notes]
    details += ["Note removed" for note in old_notes if note not in after.notes]
    return " · ".join([f"{_verb(before, after)}: {title(after)}", *details])


def _is_due_before_chased(task: Task, now: datetime) -> bool:
    """Or on that very day."""
    due, wait = task.due, task.when("wait")
    if not (due and wait and task.waiting_for and task.is_open) or task.is_overdue(now):
        return False
    return task.is_waiting(now) and day_of(due, now) <= day_of(wait, now)


def _is_dated_by_hand(before: Task | None, after: Task, end: datetime) -> bool:
    """`task done` gives `end` the time of the change itself."""
    if after.status != "completed" or (before and before.moment("end") == end):
        return False
    is_own_time = abs((after.moment("modified") or end) - end) < timedelta(minutes=1)
    return not (before and before.is_open and is_own_time)


def describe_changes(
    changes: Sequence[tuple[Task | None, Task]], tasks: TaskList, now: datetime
) -> dict[TaskId, str]:
    """The lines for one write, which left `tasks`. One that would add nothing is empty.

    A series with new dates is stored as a new template, but to the person it is the same series.
    """
    lines = {after.uuid: describe_change(before, after, now) for before, after in changes}
    ended = {a.description: a for b, a in changes if b and b.is_series and not a.is_series}
    old_titles = {a.description: b.description for b, a in changes if b and a.is_open}
    for before, after in changes:
        old_title = old_titles.get(after.description, after.description)
        is_begun = after.is_series and not (before and before.is_series)
        if is_begun and (old := ended.pop(old_title, None)):
            lines[old.uuid] = ""
            lines[after.uuid] = f"Series changed: {title(after)} · {_schedule(after, now)}"
            lines[after.uuid] += "".join(
                f" · {label(name)}: {one_line(field_text(after, name, now), 60) or 'none'}"
                for name in changed_fields(old.record, after.record)
                if name not in {*NOT_IN_RECEIPTS, *TIMING, RULE, "recur"}
            )
    for before, after in changes:
        if not (before and before.is_open and after.parent):
            continue
        verb, _, details = lines[after.uuid].partition(": ")
        if verb == "Changed" and details in lines.get(after.parent, ""):
            lines[after.uuid] = ""
        elif verb in ("Done", "Skipped") and (due := _next_due(after, tasks, now)):
            lines[after.uuid] += f" · Next: {due}"
    named: set[TaskId] = set()
    for before, after in reversed(changes):
        if lines[after.uuid] and before and before.is_open and not after.is_open:
            freed = [task for task in tasks.freed_by(after.uuid) if task.uuid not in named]
            named.update(task.uuid for task in freed)
            lines[after.uuid] += _unblocked(freed)
    return lines


def _unblocked(freed: list[Task]) -> str:
    titles = ", ".join(f"“{title(task)}”" for task in freed[:MAX_UNBLOCKED])
    more = f" and {len(freed) - MAX_UNBLOCKED} more" if freed[MAX_UNBLOCKED:] else ""
    return f" · Unblocked: {titles}{more}" if freed else ""


def _schedule(series: Task, now: datetime) -> str:
    repeats = f"Repeats: {field_text(series, 'recur', now)}"
    return repeats if series.rule else f"{repeats} · Due: {field_text(series, 'due', now)}"


def _next_due(closed: Task, tasks: TaskList, now: datetime) -> str:
    others = tasks.instances_of(closed.parent) if closed.parent else []
    ahead = (task for task in others if task.due and not task.is_overdue(now))
    first = min(ahead, key=lambda task: task.record["due"], default=None)
    return field_text(first, "due", now) if first else ""


def _verb(before: Task | None, after: Task) -> str:
    if before is None:
        return "Added"
    if before.status != after.status:
        ended = "Series ended" if before.is_series else "Skipped" if after.series else "Deleted"
        return {"completed": "Done", "deleted": ended}.get(after.status, "Reopened")
    if before.is_active != after.is_active:
        return "Started" if after.is_active else "Stopped"
    return "Series changed" if after.is_series else "Changed"
