"""Tasks that the person chose to leave as they are, for now."""

from collections.abc import Iterable
from datetime import timedelta

from sqlalchemy import Connection

from harness.dispatch.receipts import about
from harness.people.person import Actor
from harness.store import journal
from harness.store.flags import drop_flags, read_flags, set_flag
from harness.store.journal import Entry
from harness.tasks.describe import quoted
from harness.tasks.task import Task

KIND = "triage"
PREFIX = "triage-kept:"
KEPT_FOR = timedelta(days=30)


def keep(db: Connection, actor: Actor, tasks: Iterable[Task]) -> None:
    until = str(actor.now.date() + KEPT_FOR)
    for task in tasks:
        set_flag(db, actor.person_id, _key(task), actor.now, until)
        summary = f"Kept {quoted(task)} as it is."
        journal.record(
            db, actor, KIND, task.uuid, summary, after={"until": until} | about(task, "Kept")
        )


def undo_keep(db: Connection, actor: Actor, entry: Entry) -> None:
    drop_flags(db, actor.person_id, PREFIX + entry.subject)


def not_kept(db: Connection, actor: Actor, tasks: Iterable[Task]) -> list[Task]:
    until, today = read_flags(db, actor.person_id, PREFIX), str(actor.now.date())
    return [task for task in tasks if until.get(_key(task), "") <= today]


def _key(task: Task) -> str:
    """With the due date, since missing a new deadline calls for a new decision."""
    return f"{PREFIX}{task.uuid}:{task.record.get('due', '')}"
