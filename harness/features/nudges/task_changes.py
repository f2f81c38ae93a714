"""Stores a trigger for each change to a task that the person should hear about."""

from collections.abc import Iterator
from datetime import UTC, datetime, timedelta

from sqlalchemy import Connection

from harness.common.codec import digest
from harness.common.ids import TaskId
from harness.features.nudges import triggers
from harness.features.nudges.settings import CHANGES
from harness.features.nudges.triggers import Kind, Trigger
from harness.tasks.changes import Change, TasksChanged
from harness.tasks.task import Task
from harness.taskwarrior.records import DATE_FIELDS

BATCH_WINDOW = timedelta(seconds=5)
"""Changes this close together are told together."""
NEAR = timedelta(days=1)


def store_triggers(db: Connection, event: TasksChanged, now: datetime) -> None:
    person, preferences = event.person, event.person.preferences
    tell_at = now.astimezone(UTC) + BATCH_WINDOW
    if event.is_first_export and person.link:
        past = (m for m in triggers.timed(event.current.open, preferences, now) if m.at <= now)
        triggers.mark_told(db, person.id, past, now)
        welcome = Trigger(f"linked:{now.timestamp()}", "linked", TaskId(""), now)
        triggers.store(db, person.id, [welcome], now)
        return
    batch = []
    for change in event.changes:
        triggers.mark_told(db, person.id, _known_already(change, event, now), now)
        before, after = change.before, change.after
        if before and after and before.due != after.due:
            triggers.end_snooze(db, person.id, change.uuid)
        task = after or before
        if task and not (
            change.by_coach or CHANGES.of(preferences) == "off" or _is_old(task, event, now)
        ):
            batch += [
                Trigger(_key(kind, task), kind, task.uuid, tell_at, task.project)
                for kind in _kinds(change, now, with_routine=CHANGES.of(preferences) == "all")
            ]
    if CHANGES.of(preferences) != "off":
        batch += [
            Trigger(_key("unblocked", task, now), "unblocked", task.uuid, tell_at, task.project)
            for task in _unblocked(event)
        ]
    told = triggers.told(db, person.id) if batch else set()
    triggers.store(db, person.id, [trigger for trigger in batch if trigger.key not in told], now)


def _is_old(task: Task, event: TasksChanged, now: datetime) -> bool:
    """Going back to the coach's own list does not make its tasks new."""
    return event.is_first_export and (task.moment("entry") or now) < now.astimezone(UTC) - NEAR


def _key(kind: Kind, task: Task, *salt: object) -> str:
    """The same when a crash makes one change be seen twice."""
    state = [task.record.get(name) for name in ("modified", "status", *DATE_FIELDS)]
    return f"{kind}:{task.uuid}:{digest(state, salt, length=8)}"


def _known_already(change: Change, event: TasksChanged, now: datetime) -> list[Trigger]:
    """Whoever sets a date that has come needs no nudge to say that it has."""
    after, preferences = change.after, event.person.preferences
    if after is None or not after.is_open or (after.parent and change.before is None):
        return []
    if not (come := [m for m in triggers.timed([after], preferences, now) if m.at <= now]):
        return []
    was = [change.before] if change.before and change.before.is_open else []
    earlier = {moment.key for moment in triggers.timed(was, preferences, now)}
    return [
        moment
        for moment in come
        if moment.key not in earlier
        if change.by_coach or moment.kind not in ("soon", "today")
    ]


def _kinds(change: Change, now: datetime, *, with_routine: bool) -> Iterator[Kind]:
    before, after = change.before, change.after
    was_open = before is not None and before.is_open
    if after and after.is_series and before is None and with_routine:
        yield "added"
    if after is None or not after.is_open:
        if was_open and with_routine:
            yield "finished" if after and after.status == "completed" else "deleted"
        return
    if after.parent and before is None:
        return  # A series made it, not a person.
    is_redated = any(before and before.record.get(f) != after.record.get(f) for f in DATE_FIELDS)
    if with_routine and (is_redated or not was_open):
        yield "redated" if was_open else "added"
    if after.is_high_priority and not (before and before.is_high_priority):
        yield "urgent"
    if _is_near(after, now) and not (before and _is_near(before, now)):
        yield "near"


def _is_near(task: Task, now: datetime) -> bool:
    due = task.due
    if due is None or task.is_overdue(now):
        return False
    if isinstance(due, datetime):
        return due <= now.astimezone(UTC) + NEAR
    return due <= now.date() + NEAR


def _unblocked(event: TasksChanged) -> Iterator[Task]:
    ours = {change.uuid for change in event.changes if change.by_coach}
    for uuid in event.previous.blocked - event.current.blocked:
        task = event.current.tasks.get(uuid)
        if task and ours.isdisjoint([uuid, *event.previous.tasks[uuid].depends]):
            yield task
