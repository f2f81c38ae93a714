"""Keeping reminders and nudges alive when the machine's clock is set back.

Nothing tells a clock that was ahead and is put right from one that has just gone wrong. So the new
time is believed at once, and what that changes is kept: if the clock gets back to the time that it
left, all is as it was.
"""

from dataclasses import dataclass, field, replace
from datetime import UTC, datetime, timedelta
from functools import partial

import structlog
from sqlalchemy import Connection, delete, or_, select

from harness.common.codec import Codec
from harness.dispatch.feature import Feature
from harness.features.nudges import triggers
from harness.features.reminders import reminders
from harness.features.reminders.reminders import Reminder
from harness.features.reminders.rings import is_interval, next_ring, started_earlier
from harness.people import directory
from harness.people.person import Person
from harness.people.sides import Side
from harness.store import journal, tables
from harness.store.database import Database
from harness.store.flags import claim_flag, drop_flags, read_flag, set_flag

log = structlog.get_logger()

SMALL_STEP = timedelta(hours=1)
"""After a step back this small, nothing already sent is sent again."""
STORED_EVERY = timedelta(minutes=1)
LAST_SEEN = "clock"
"""The owner's flag with the last time seen, since the clock may be set while the coach is down."""
SET_BACK = "set-back:"
SENT = ("told:", "pushed:", "nudged:", "digest:")


@dataclass
class SetBack:
    """What was changed for one person."""

    left: datetime
    marks: dict[str, datetime] = field(default_factory=dict)
    """The flags that were removed, by key. This field name is in stored JSON."""
    moved: list[Reminder] = field(default_factory=list)
    """Rescheduled reminders, with their original times."""
    revived: list[str] = field(default_factory=list)
    pause: tuple[datetime, datetime] | None = None
    """Its end as it was, and as it became."""
    side_pauses: dict[Side, tuple[datetime, datetime]] = field(default_factory=dict)


SET_BACK_CODEC: Codec[SetBack] = Codec(SetBack)


def clock_feature(database: Database) -> Feature:
    return Feature(on_tick=[ClockWatch(database).observe])


class ClockWatch:
    def __init__(self, database: Database) -> None:
        self._database = database
        self._seen: datetime | None = None
        self._stored: datetime | None = None
        self._next_return: datetime | None = None

    async def observe(self, now: datetime) -> None:
        is_steady = (
            self._seen
            and self._stored
            and self._seen <= now < self._stored + STORED_EVERY
            and not (self._next_return and self._next_return <= now)
        )
        if not is_steady:
            follow = partial(_follow, seen=self._seen, now=now)
            self._next_return, self._stored = await self._database.write(follow), now
        self._seen = now


def _follow(db: Connection, seen: datetime | None, now: datetime) -> datetime | None:
    """Returns the earliest time that the clock has left and not yet got back to."""
    owner, columns = directory.owner(db).id, tables.flags.c
    if seen is None and (stored := read_flag(db, owner, LAST_SEEN)):
        seen = datetime.fromisoformat(stored)
    set_flag(db, owner, LAST_SEEN, now, now.isoformat())
    if seen and now < seen:
        log.warning("clock set back", seconds=round((seen - now).total_seconds()))
        for person in directory.find(db):
            _rewind(db, person, seen, now.astimezone(person.zone))
    rows = db.execute(select(tables.flags).where(columns.key.startswith(SET_BACK))).all()
    kept = [(SET_BACK_CODEC.load(row.value), row) for row in rows]
    for rewind, row in sorted(kept, key=lambda each: each[0].left):
        if now < rewind.left:
            return rewind.left
        drop_flags(db, row.person_id, row.key)
        if holder := directory.load(db, row.person_id):
            _restore(db, holder, rewind, now)
    return None


def _rewind(db: Connection, person: Person, left: datetime, now: datetime) -> None:
    step, rewind = left - now, SetBack(left)
    is_small = step <= SMALL_STEP
    entries = [] if is_small else journal.entries_since(db, person.id, "reminder", now)
    entries = [entry for entry in entries if entry.at > now]
    set_since = {entry.subject: entry.at for entry in entries if entry.after}
    for reminder in reminders.pending(db, person.id):
        if is_small and not (reminder.rule and is_interval(reminder.rule)):
            continue
        earlier = _brought_forward(reminder, set_since.get(reminder.name), step, now)
        if earlier.ring_at < reminder.ring_at:
            rewind.moved.append(reminder)
            reminders.store(db, person.id, earlier)
    if not is_small:
        for reminder in reminders.rung(db, person.id).values():
            if reminder.ring_at > now and reminder.name not in set_since:
                rewind.revived.append(reminder.name)
                reminders.store(db, person.id, reminder)
        rewind.marks = _pop_future_flags(db, person, now)
        snoozes = journal.entries_since(db, person.id, triggers.SNOOZE_KIND, now)
        snoozed_since = {e.after["notice"] for e in snoozes if e.after and e.at > now}
        triggers.rewind_snoozes(db, person.id, rewind.marks, snoozed_since, step, now)
        settings = journal.entries_since(db, person.id, "setting", now + SMALL_STEP)
        until = person.preferences.paused_until
        if until and any(e.subject == "pause" and until - e.at < step for e in settings):
            rewind.pause = until, until.astimezone(UTC) - step
        for side, end in person.preferences.side_pauses.items():
            if end and any(e.subject == "pause" and end - e.at < step for e in settings):
                rewind.side_pauses[side] = end, end.astimezone(UTC) - step
        _move_pauses(db, person, rewind, now, is_back=True)
    triggers.make_changes_due(db, person.id, now)
    if not is_small or rewind.moved:
        set_flag(db, person.id, f"{SET_BACK}{left.isoformat()}", now, SET_BACK_CODEC.dump(rewind))


def _brought_forward(
    reminder: Reminder, set_at: datetime | None, step: timedelta, now: datetime
) -> Reminder:
    """One set by the old clock moves with it, unless it was set further ahead than the error."""
    is_moved = set_at is not None and reminder.ring_at - set_at < step
    if reminder.rule:
        rule = reminder.rule if set_at is None else started_earlier(reminder.rule, step)
        at = next_ring(rule, now, reminder.skipped) or reminder.ring_at
        return replace(reminder, rule=rule, ring_at=at)
    return replace(reminder, ring_at=reminder.ring_at - step) if is_moved else reminder


def _pop_future_flags(db: Connection, person: Person, now: datetime) -> dict[str, datetime]:
    columns = tables.flags.c
    is_sent = or_(*(columns.key.startswith(prefix) for prefix in SENT))
    later = delete(tables.flags).where(columns.person_id == person.id, columns.at > now, is_sent)
    return {row.key: row.at for row in db.execute(later.returning(columns.key, columns.at))}


def _move_pauses(
    db: Connection, person: Person, rewind: SetBack, now: datetime, *, is_back: bool
) -> None:
    """One that was changed in between is left alone."""

    def moved(end: datetime | None, ends: tuple[datetime, datetime] | None) -> datetime | None:
        was, becomes = (ends if is_back else ends[::-1]) if ends else (end, end)
        return becomes if end == was else end

    old = person.preferences
    by_side = {
        side: moved(end, rewind.side_pauses.get(side)) for side, end in old.side_pauses.items()
    }
    new = replace(old, paused_until=moved(old.paused_until, rewind.pause), side_pauses=by_side)
    if new != old:
        directory.save_preferences(db, person.id, new, now)


def _restore(db: Connection, person: Person, rewind: SetBack, now: datetime) -> None:
    for key, at in rewind.marks.items():
        claim_flag(db, person.id, key, at)
    triggers.restore_snoozes(db, person.id)
    _move_pauses(db, person, rewind, now, is_back=False)
    waiting = {reminder.name for reminder in reminders.pending(db, person.id)}
    rung = reminders.rung(db, person.id)
    for reminder in rewind.moved:
        if reminder.name in waiting or (reminder.name in rung and reminder.ring_at > now):
            reminders.store(db, person.id, reminder)
    for name in rewind.revived:
        reminders.remove(db, person.id, name)
    directory.change(db, person.id, wake_at=now)
