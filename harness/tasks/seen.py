"""The list as it was last read. It is kept only to tell what changed, never shown."""

import json
from datetime import datetime

from sqlalchemy import Connection, bindparam, delete, select

from harness.common.codec import to_json
from harness.common.ids import PersonId
from harness.people import directory
from harness.store.database import upsert
from harness.store.tables import seen_tasks
from harness.tasks.changes import TasksChanged
from harness.taskwarrior.records import Record


def load(db: Connection, person: PersonId) -> list[Record]:
    stored = db.scalars(select(seen_tasks.c.record).where(seen_tasks.c.person_id == person))
    records: list[Record] = json.loads(f"[{','.join(stored)}]")
    return records


def save(db: Connection, event: TasksChanged, stamp: str, now: datetime) -> None:
    person, tasks = event.person.id, event.current.tasks
    now_stored = directory.load(db, person)
    if now_stored is None or now_stored.link != event.person.link:
        return  # They were removed, or switched lists, while this one was being read.
    changed = {change.uuid for change in event.changes}
    if gone := [{"gone": uuid} for uuid in changed - tasks.keys()]:
        is_gone = (seen_tasks.c.person_id == person, seen_tasks.c.uuid == bindparam("gone"))
        db.execute(delete(seen_tasks).where(*is_gone), gone)
    rows: list[dict[str, object]] = [
        {"person_id": person, "uuid": uuid, "record": to_json(tasks[uuid].record)}
        for uuid in changed & tasks.keys()
    ]
    upsert(db, seen_tasks, *rows)
    directory.change(db, person, list_stamp=stamp)
    if not event.changes:
        # No listener has heard of it, yet finished tasks may have been imported or edited.
        directory.change(db, person, wake_at=now)
