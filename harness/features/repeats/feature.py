"""Repeating tasks: saying what did not get made. Reading a list makes the instances."""

from collections.abc import Collection, Iterator
from datetime import datetime, timedelta
from functools import partial

from sqlalchemy import Connection

from harness.common.words import count
from harness.dispatch.feature import Feature
from harness.messages.reply import reply
from harness.outbox.cards import Post
from harness.outbox.outbox import Outbox
from harness.people.person import Actor
from harness.people.sides import Sides
from harness.scheduler import times
from harness.scheduler.destinations import destination_for
from harness.store.flags import read_flags, set_flag
from harness.tasks.describe import title
from harness.tasks.export_cache import Export
from harness.tasks.lists import TaskLists
from harness.tasks.task import NEWEST, PASSED, Task

FLAG = "repeat:"
NEWS_FOR = timedelta(days=30)
"""Shorter than a flag lasts, so that nothing is said twice."""


def repeats_feature(lists: TaskLists, outbox: Outbox) -> Feature:
    return Feature(on_wake=[partial(_tell, lists, outbox)])


async def _tell(lists: TaskLists, outbox: Outbox, actor: Actor) -> datetime | None:
    person, now = actor.person, actor.now
    if not (notices := list(_notices(await lists.current(person), now))):
        return None
    sides = Sides(outbox.work_surface)
    opens = {
        key: times.may_nudge_from(person.preferences, now, sides.of(person, task.project))
        for key, task, _ in notices
    }
    told = await outbox.database.read(partial(read_flags, person=person.id, prefix=FLAG))
    news = [
        (key, task, words) for key, task, words in notices if key not in told and opens[key] <= now
    ]
    places = {key: destination_for(person, outbox, task.project) for key, task, _ in news}
    for place in filter(None, set(places.values())):
        lines = {key: words for key, _, words in news if places[key] == place}

        def mark(db: Connection, keys: Collection[str] = lines) -> None:
            for key in keys:
                set_flag(db, person.id, key, now)

        post = Post(
            person.id, min(lines), place, reply("\n".join(lines.values())), "push", tell_model=True
        )
        await outbox.post(post, along_with=mark)
    return min((at for at in opens.values() if at > now), default=None)


def _notices(export: Export, now: datetime) -> Iterator[tuple[str, Task, str]]:
    """Each with the key under which it is said once."""
    for task in export.tasks.tasks.values():
        passed = str(task.record.get(PASSED, ""))
        if passed.isdecimal() and now - (task.moment("entry") or now) < NEWS_FOR:
            missed = count(int(passed), "earlier repeat")
            words = (
                f"I passed over {missed} of “{title(task)}” while I was off, and kept the latest."
            )
            yield f"{FLAG}{task.uuid}", task, words
        if fault := export.faults.get(task.uuid):
            words = f"I could not add the next “{title(task)}”. {fault} I'll keep trying."
            yield f"{FLAG}{task.uuid}:{task.record.get(NEWEST)}", task, words
