"""The daily pushes: each is sent once, within its window."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from functools import partial

from sqlalchemy import Connection

from harness.dispatch.feature import DailyPush
from harness.outbox import cards
from harness.people.person import Actor, Person
from harness.scheduler import times
from harness.store.database import Database
from harness.store.flags import claim_flag, read_flags

LATEST_AFTER = timedelta(hours=3)
READY_BEFORE = timedelta(minutes=10)
"""Any wake reads the list, the work log and the calendars. One this far ahead of a push does so
while nobody is waiting, and they are still fresh at its time."""


@dataclass(frozen=True)
class Slot:
    """Today's window for one push."""

    push: DailyPush
    opens: datetime
    closes: datetime


def slots(pushes: Sequence[DailyPush], person: Person, now: datetime) -> Iterator[Slot]:
    for push in pushes:
        if push.side != "home" and now.date() in person.preferences.days_off:
            continue
        if clock_time := push.time_on(person.preferences, now.date()):
            opens = times.at(now.date(), clock_time, now)
            latest = times.at(now.date(), push.latest or clock_time, now)
            closes = latest if latest - opens > timedelta(hours=1) else opens + LATEST_AFTER
            # Someone who arrives after the time has not missed anything.
            if not opens < person.created_at <= now:
                yield Slot(push, opens, closes)


def mark_sent(db: Connection, actor: Actor, name: str) -> None:
    """For a message that takes the place of today's push of that name."""
    claim_flag(db, actor.person_id, _today(actor) + name, actor.now)


def _today(actor: Actor) -> str:
    return f"pushed:{actor.now.date()}:"


async def send_due(
    pushes: Sequence[DailyPush],
    actor: Actor,
    database: Database,
    *,
    has_list: bool,
    is_crowd: bool,
) -> tuple[list[datetime], bool]:
    """Sends those that are due. Returns when to wake for today's others, and whether any went."""
    person, now = actor.person, actor.now
    preferences, today = person.preferences, _today(actor)
    done = await database.read(partial(read_flags, person=person.id, prefix=today))
    claim = partial(claim_flag, person=person.id, now=now)
    later, has_sent = [], False
    for slot in slots(pushes, person, now):
        name = slot.push.name
        # Having nothing to say ends only this time of day: they may set a later one.
        sent, passed = today + name, f"{today}{name}:{slot.opens.timestamp()}"
        if sent in done or passed in done or now >= slot.closes:
            continue
        opens = max(slot.opens, preferences.pause_of(slot.push.side or "work") or slot.opens)
        if now < opens:
            later.append(ready if now < (ready := opens - READY_BEFORE) else opens)
            if slot.push.write_ahead and has_list and is_crowd and now >= ready:
                await slot.push.write_ahead(actor, opens)
            continue
        is_late_at_night = times.is_quiet(preferences, now) and not times.is_quiet(
            preferences, slot.opens.astimezone(now.tzinfo)
        )
        if has_list and not is_late_at_night:
            # With no flag, this day's card was sent by a wrong clock, and would keep today's out.
            early = cards.card_id(person.id, f"{name}:{now.date()}")
            await database.write(partial(cards.remove, card=early))
            if await slot.push.send(actor, partial(claim, key=sent)):
                has_sent = True
                continue
        await database.write(partial(claim, key=passed))
    return later, has_sent
