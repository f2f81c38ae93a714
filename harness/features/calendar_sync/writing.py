"""Making a calendar match the blocks. Each step reads the event first, so it is safe to repeat."""

import asyncio
from collections.abc import Iterator, Sequence
from dataclasses import replace
from datetime import datetime
from functools import partial
from itertools import count

from harness.common.ids import PersonId, TaskId
from harness.features.calendar_sync import tables
from harness.features.calendar_sync.caldav import Calendar, Login, UidTaken, connect
from harness.features.calendar_sync.events import Event, read_event, uid_of, write_calendar
from harness.features.calendar_sync.tables import Entry
from harness.people.person import Actor
from harness.store.database import Database

Wanted = Sequence[tuple[TaskId, Event]]
Step = tuple[Entry, Event | None]
"""An event and what it should become. None takes it out."""


async def write_blocks(database: Database, actor: Actor, login: Login, wanted: Wanted) -> bool:
    """False if there was nothing to do, so that the server was not asked."""
    person, now = actor.person_id, actor.now

    async def to_do() -> list[Step]:
        entries = await database.read(partial(tables.load, person=person, calendar=login.url))
        return list(filter(_is_needed, _pair(person, login.url, entries, wanted, now)))

    if not (steps := await to_do()):
        return False
    async with connect(login) as calendar:
        # Otherwise a missing calendar would look as if they had deleted every event.
        await calendar.check()
        while steps:
            for entry, event in steps:
                await _take_step(database, calendar, person, entry, event, now)
            steps = await to_do()
    return True


def _pair(
    person: PersonId, calendar: str, entries: list[Entry], wanted: Wanted, now: datetime
) -> Iterator[Step]:
    """A block keeps the event at its time, or else takes over a spare one of its task."""
    spare = [entry for entry in entries if entry.end > now]
    taken = {entry.uid for entry in entries}
    moved = []
    for task, event in (each for each in wanted if each[1].end > now):
        if same := next((e for e in spare if (e.task, e.start) == (task, event.start)), None):
            spare.remove(same)
            yield same, event
        else:
            moved.append((task, event))
    for task, event in moved:
        if entry := next((each for each in spare if each.task == task), None):
            spare.remove(entry)
        else:
            uid = next(uid for n in count() if (uid := uid_of(person, task, n)) not in taken)
            taken.add(uid)
            entry = Entry(calendar, uid, task, event.start, event.end, "", "unsure")
        yield entry, event
    yield from ((entry, None) for entry in spare)


def _is_needed(step: Step) -> bool:
    entry, event = step
    if event is None:
        return entry.state != "theirs"
    return entry.state == "unsure" or entry.checksum != event.checksum


async def _take_step(
    database: Database,
    calendar: Calendar,
    person: PersonId,
    entry: Entry,
    wanted: Event | None,
    now: datetime,
) -> None:
    async def record(state: tables.State, event: Event | None) -> None:
        new = replace(entry, state=state)
        if event:
            new = replace(new, start=event.start, end=event.end, checksum=event.checksum)
        await database.write(partial(tables.save, person=person, entry=new))

    async def put(event: Event, etag: str | None) -> None:
        text = await asyncio.to_thread(write_calendar, [(entry.uid, event)], now)
        try:
            await calendar.put(entry.uid, text, etag)
        except UidTaken:
            return await record("theirs", event)
        return await record("written", event)

    forget = partial(database.write, partial(tables.drop, person=person, entry=entry))
    if entry.state == "theirs":
        return await record("theirs", wanted)
    if (answer := await calendar.get(entry.uid)) is None:
        if entry.state == "written":
            return await record("theirs", wanted)
        if wanted is None:
            return await forget()
        await record("unsure", wanted)
        return await put(wanted, None)

    found = await asyncio.to_thread(read_event, answer.body)
    there, is_ours = (
        found.event,
        found.is_untouched(entry.checksum, wanted.checksum if wanted else ""),
    )
    if there and there.end <= now and (is_ours or entry.state == "unsure"):
        # It is past, so it stays, and the block gets another UID.
        return await record("written", there)
    if there is None or not is_ours:
        return await record("theirs", wanted)
    if wanted is None and there.start < (minute := now.replace(second=0, microsecond=0)):
        wanted = replace(there, end=minute)
    if wanted is None:
        await record("unsure", None)
        await calendar.delete(entry.uid, answer.etag)
        return await forget()
    if wanted.checksum == there.checksum:
        return await record("written", wanted)
    return await put(wanted, answer.etag)
