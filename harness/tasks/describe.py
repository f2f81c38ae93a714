"""Tasks and their changes, in words."""

from collections.abc import Sequence
from datetime import datetime, timedelta

from harness.common.ids import TaskId
from harness.common.words import (
    MAX_TITLE_IN_SENTENCE,
    PRIORITY_WORDS,
    and_more,
    clip,
    count,
    day_of,
    duration,
    full_date,
    one_line,
    priority_words,
    quoted_title,
    relative,
)
from harness.dates.rule_words import rule_with_next_dates
from harness.messages.reply import Chip
from harness.tasks.rule_series import TIMING
from harness.tasks.task import RULE, SERIES_FIELDS, Task, changed_fields
from harness.tasks.tasklist import TaskList
from harness.tasks.waiting_for import SINCE, WHO
from harness.taskwarrior.records import DATE_FIELDS

Changes = Sequence[tuple[Task | None, Task]]
"""Each task before and after."""

MAX_TITLE_CHARS = 200
SERIES_CHANGED = "Changed the series"
LABELS = {"wait": "Hidden until", "until": "Expires", "recur": "Repeats", "description": "Title"}
LABELS |= {RULE: LABELS["recur"], WHO: "Waiting for", SINCE: "Waiting since"}
PHRASES = {"project": "in", "tags": "tagged"}
"""What leads a value in a sentence, where the field's label will not do."""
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
    return one_line(task.description, MAX_TITLE_IN_SENTENCE)


def quoted(task: Task) -> str:
    return quoted_title(task.description)


def chip_of(task: Task, tasks: TaskList, now: datetime) -> Chip:
    state = tasks.state_of(task, now)
    details = []
    if (due := task.due) and task.is_open:
        is_near = abs((day_of(due, now) - now.date()).days) <= 1
        at = f" {due.astimezone(now.tzinfo):%H:%M}" if isinstance(due, datetime) else ""
        # Only their dates tell a series' tasks apart.
        is_named = is_near and not task.parent
        day = relative(day_of(due, now), now) + at if is_named else full_date(due, now)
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
    verb, fields = _verb(before, after), _fields(before, after)
    if before and verb == "Moved":
        was = f" (was {field_text(before, 'due', now)})" if before.due else ""
        sentence = f"Moved {quoted(after)} to {field_text(after, 'due', now)}{was}"
    else:
        sentence = describe_fields(verb, before, after, now)
    if is_due_before_chased(after, now) and "due" not in fields:
        sentence += f". It is still due {field_text(after, 'due', now)}"
    return f"{sentence}."


def describe_fields(verb: str, before: Task | None, after: Task, now: datetime) -> str:
    """ "Added “Call Sam”, due Fri 5 Mar, in work", with no full stop."""
    facts = [_fact(name, before, after, now) for name in _fields(before, after)]
    if (end := after.moment("end")) and _is_dated_by_hand(before, after, end):
        facts.append(f"done on {full_date(day_of(end, now), now)}")
    old_notes = before.notes if before else []
    if notes := [note for note in after.notes if note not in old_notes]:
        facts.append(f"with the note “{one_line(notes[0], 80)}”{and_more(len(notes), 1)}")
    facts += ["a note removed" for note in old_notes if note not in after.notes]
    joint = ": " if verb.startswith("Change") else ", "
    return f"{verb} {quoted(after)}" + (joint + ", ".join(facts) if facts else "")


def _fields(before: Task | None, after: Task) -> list[str]:
    """Those that a receipt reports, the dates first."""
    old = before.record if before else {"description": after.description}
    changed = (
        name
        for name in changed_fields(old, after.record)
        if name not in NOT_IN_RECEIPTS and not (name == "recur" and after.rule)
        # A new rule's words give its first date.
        if not (name == "due" and before is None and after.rule and not after.rule.after_completion)
    )
    return sorted(changed, key=lambda name: (name != "due", name not in DATE_FIELDS))


def _fact(name: str, before: Task | None, after: Task, now: datetime) -> str:
    if name == RULE and after.rule:
        return f"repeats {field_text(after, name, now)}"
    was = one_line(field_text(before, name, now), 60) if before else ""
    value = one_line(field_text(after, name, now), 60)
    if name == "priority" and value:
        return priority_words(value) + (f" (was {PRIORITY_WORDS.get(was, was)})" if was else "")
    if name == "description":
        return f"renamed from “{was}”"
    is_chase = name == "wait" and (after.waiting_for or (before and before.waiting_for))
    word = "chase" if is_chase else label(name).lower()
    if not value:
        return f"no longer {PHRASES.get(name, word)} {was}".rstrip()
    return f"{PHRASES.get(name, word)} {value}" + (f" (was {was})" if was else "")


def is_due_before_chased(task: Task, now: datetime) -> bool:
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


def verbs_of(changes: Changes) -> list[str]:
    """The words that begin their lines."""
    renewed = _renewed_series(changes)
    return [SERIES_CHANGED if a.uuid in renewed else _verb(b, a) for b, a in changes]


def _renewed_series(changes: Changes) -> dict[TaskId, Task]:
    """The old template of each series that new dates have stored as a new one."""
    ended = {a.description: a for b, a in changes if b and b.is_series and not a.is_series}
    old_titles = {a.description: b.description for b, a in changes if b and a.is_open}
    return {
        after.uuid: old
        for before, after in changes
        if after.is_series and not (before and before.is_series)
        if (old := ended.pop(old_titles.get(after.description, after.description), None))
    }


def describe_changes(changes: Changes, tasks: TaskList, now: datetime) -> dict[TaskId, str]:
    """The lines for one write, which left `tasks`. One that would add nothing is empty."""
    lines = {after.uuid: describe_change(before, after, now) for before, after in changes}
    renewed = _renewed_series(changes)
    for _, after in changes:
        if old := renewed.get(after.uuid):
            lines[old.uuid] = ""
            facts = [
                _fact(name, None, after, now)
                for name in changed_fields(old.record, after.record)
                if name not in {*NOT_IN_RECEIPTS, *TIMING, RULE, "recur", "description"}
            ]
            said = ", ".join([_schedule(after, now), *facts])
            lines[after.uuid] = f"{SERIES_CHANGED} {quoted(after)}: {said}."
    by_uuid = {after.uuid: (before, after) for before, after in changes}
    for before, after in changes:
        if not (before and before.is_open and after.parent):
            continue
        verb, series = _verb(before, after), by_uuid.get(after.parent)
        is_edit = verb in ("Changed", "Moved")
        if is_edit and series and _facts(before, after, now) <= _facts(*series, now):
            lines[after.uuid] = ""
        elif verb in ("Finished", "Skipped") and (due := _next_due(after, tasks, now)):
            lines[after.uuid] += f" The next is due {due}."
    named: set[TaskId] = set()
    for before, after in reversed(changes):
        if lines[after.uuid] and before and before.is_open and not after.is_open:
            freed = [task for task in tasks.freed_by(after.uuid) if task.uuid not in named]
            named.update(task.uuid for task in freed)
            lines[after.uuid] += _unblocked(freed)
    return lines


def _facts(before: Task | None, after: Task, now: datetime) -> set[str]:
    return {_fact(name, before, after, now) for name in _fields(before, after)}


def _unblocked(freed: list[Task]) -> str:
    titles = ", ".join(map(quoted, freed[:MAX_UNBLOCKED]))
    return f" That unblocks {titles}{and_more(len(freed), MAX_UNBLOCKED)}." if freed else ""


def _schedule(series: Task, now: datetime) -> str:
    repeats = f"repeats {field_text(series, 'recur', now)}"
    return repeats if series.rule else f"{repeats}, due {field_text(series, 'due', now)}"


def _next_due(closed: Task, tasks: TaskList, now: datetime) -> str:
    others = tasks.instances_of(closed.parent) if closed.parent else []
    ahead = (task for task in others if task.due and not task.is_overdue(now))
    first = min(ahead, key=lambda task: task.record["due"], default=None)
    return field_text(first, "due", now) if first else ""


def _verb(before: Task | None, after: Task) -> str:
    if before is None:
        return "Added"
    if before.status != after.status:
        ended = "Ended the series" if before.is_series else "Skipped" if after.series else "Deleted"
        return {"completed": "Finished", "deleted": ended}.get(after.status, "Reopened")
    if before.is_active != after.is_active:
        return "Started" if after.is_active else "Stopped"
    if after.is_series:
        return SERIES_CHANGED
    return "Moved" if after.due and _fields(before, after) == ["due"] else "Changed"
