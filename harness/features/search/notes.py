"""Keeping the copy of tasks' notes in step with Taskwarrior."""

from collections.abc import Iterable
from datetime import datetime

from sqlalchemy import Connection, bindparam, delete, insert, select

from harness.common.ids import PersonId
from harness.features.search.tables import notes
from harness.store.full_text import indexed
from harness.tasks.changes import TasksChanged
from harness.tasks.task import Task

FIELDS = ("task", "title", "project", "entry", "text")
Note = tuple[str, ...]
"""The values of `FIELDS`."""


def notes_of(tasks: Iterable[Task]) -> set[Note]:
    """Each instance of a series repeats its notes. Only the first copy counts."""
    first: dict[tuple[str, ...], Note] = {}
    for task in tasks:
        for entry, text in task.dated_notes:
            fields = (task.uuid, task.description, task.project, entry, text)
            key = task.parent or task.uuid, task.project, text
            first.setdefault(key, tuple(field.replace("\0", "") for field in fields))
    return set(first.values())


def refresh(db: Connection, person: PersonId, wanted: set[Note]) -> None:
    found = select(notes.c.id, *notes.c[FIELDS]).where(notes.c.person_id == person)
    stored = {row[1:]: row[0] for row in db.execute(found)}
    if gone := [{"gone": number} for note, number in stored.items() if note not in wanted]:
        db.execute(delete(notes).where(notes.c.id == bindparam("gone")), gone)
    added = [dict(zip(FIELDS, note, strict=True)) for note in wanted - stored.keys()]
    if rows := [
        note | {"person_id": person, "words": indexed(note["title"], note["text"])}
        for note in sorted(added, key=lambda note: note["entry"])
    ]:
        db.execute(insert(notes), rows)


def drop_removed(db: Connection, event: TasksChanged, _now: datetime) -> None:
    """So that a removed note does not stay in the database until the next search."""
    for change in event.changes:
        is_there = change.after and change.after.status != "deleted"
        left = change.after.notes if change.after and is_there else []
        if change.before and not set(change.before.notes) <= set(left):
            of_task = notes.c.person_id == event.person.id, notes.c.task == change.uuid
            db.execute(delete(notes).where(*of_task))
