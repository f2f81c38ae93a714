"""Skipping or moving one ring of a reminder, and leaving the rest as they are."""

from collections.abc import Mapping
from dataclasses import replace
from datetime import datetime, time, timedelta
from itertools import takewhile

from sqlalchemy import Connection

from harness.common.clock import When
from harness.common.errors import CoachError
from harness.common.ids import SurfaceName
from harness.common.words import day_of, full_date
from harness.dates.times import wall_clock
from harness.features.reminders import reminders
from harness.features.reminders.reminders import REMINDER, Reminder
from harness.features.reminders.rings import as_ruled
from harness.messages.surface import Surface
from harness.people.person import Actor
from harness.store import journal
from harness.store.journal import Entry

SKIP = "skip"


def rings_on(reminder: Reminder, when: When | None, now: datetime) -> list[datetime]:
    """The ring at that time, all those of that day, or without either the next."""
    first = reminder.ring_at.astimezone(now.tzinfo)
    if when is None:
        return [first]
    day = day_of(when, now)
    eve = wall_clock(day, time(), now.tzinfo) - timedelta(seconds=1)
    later = reminder.rings_after(max(eve, first, key=datetime.timestamp))
    that_day = [first] * (first.date() == day) + list(takewhile(lambda r: r.date() == day, later))
    if isinstance(when, datetime):
        that_day = [each for each in that_day if each.timestamp() // 60 == when.timestamp() // 60]
    if not that_day:
        raise CoachError(f"That reminder has no ring to come on {full_date(when, now)}.")
    return that_day


def skip(db: Connection, actor: Actor, name: str, when: When | None) -> None:
    if not _is_rerun(db, actor, name, when):
        reminder = reminders.find(db, actor, name)
        _skip(db, actor, reminder, when, rings_on(reminder, when, actor.now))


def move(
    db: Connection,
    actor: Actor,
    name: str,
    when: When | None,
    to: When,
    served: Mapping[SurfaceName, Surface],
) -> None:
    """The moved ring becomes a reminder of its own. A day alone keeps the time of day."""
    if _is_rerun(db, actor, name, when):
        return
    reminder, now = reminders.find(db, actor, name), actor.now
    ring, *others = rings_on(reminder, when, now)
    if others:
        raise CoachError("It rings several times that day.", remedy="Give the time of one.")
    at = to if isinstance(to, datetime) else wall_clock(to, ring.time(), now.tzinfo)
    if at.timestamp() <= now.timestamp():
        raise CoachError(f"{full_date(at, now)} has already passed.", remedy="Give a later time.")
    _skip(db, actor, reminder, when, [ring])
    reminders.add(
        db,
        actor,
        reminder.text,
        at,
        task=reminder.task,
        served=served,
        set_on=reminder.surface,
        check_in=reminder.check_in,
    )


def undo(db: Connection, actor: Actor, entry: Entry) -> None:
    """Of any change to a reminder."""
    if entry.step != SKIP or entry.before is None:
        reminders.undo(db, actor, entry)
        return
    old, now = REMINDER.load(entry.before["reminder"]), actor.now
    brought_back = set(map(datetime.fromisoformat, entry.before["skipped"]))
    current = old if entry.before["was_last"] else reminders.find(db, actor, old.name)
    restored = replace(current, skipped=tuple(sorted(set(current.skipped) - brought_back)))
    if old.rule:
        rings = [wall_clock(each.date(), each.time(), now.tzinfo) for each in brought_back]
        if not (ahead := [each for each in rings if each.timestamp() > now.timestamp()]):
            raise CoachError("The time of that ring has passed.")
        soonest = ahead if current is old else [*ahead, current.ring_at]
        restored = replace(restored, ring_at=min(soonest, key=datetime.timestamp))
    reminders.store(db, actor.person_id, restored)
    journal.record(db, actor, "reminder", old.name, f"Put a ring back: {restored.wording(now)}.")


def _skip(
    db: Connection, actor: Actor, reminder: Reminder, when: When | None, rings: list[datetime]
) -> None:
    now, rule = actor.now, reminder.rule
    skipped = [as_ruled(rule, each) for each in rings] if rule else []
    rest = replace(reminder, skipped=tuple(sorted({*reminder.skipped, *skipped})))
    is_next = rings[0].timestamp() == reminder.ring_at.timestamp()
    at = next(rest.rings_after(rings[-1]), None) if is_next else reminder.ring_at
    summary = f"Skipped {full_date(rings[0].date() if rings[1:] else rings[0], now)}: "
    if at:
        reminders.store(db, actor.person_id, rest := replace(rest, ring_at=at))
        summary += f"{rest.wording(now)}."
    else:
        reminders.remove(db, actor.person_id, reminder.name)
        summary += f"“{reminder.text}”."
    before = {
        "reminder": REMINDER.dump(reminder),
        "skipped": [each.isoformat() for each in skipped],
        "was_last": at is None,
        "asked": str(when),
    }
    journal.record(db, actor, "reminder", reminder.name, summary, before=before, step=SKIP)


def _is_rerun(db: Connection, actor: Actor, name: str, when: When | None) -> bool:
    return any(
        entry.subject == name and (entry.before or {}).get("asked") == str(when)
        for entry in journal.entries_of(db, actor.person_id, actor.key)
    )
