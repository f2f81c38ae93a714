"""When a side of a person's life has been left alone for long enough to need a summary."""

from dataclasses import dataclass, replace
from datetime import date, datetime, time

from sqlalchemy import Connection

from harness.common.clock import DAY
from harness.common.codec import Codec
from harness.common.words import day_of
from harness.people.person import Actor
from harness.people.preferences import Preferences
from harness.people.sides import SIDES, Side
from harness.scheduler.times import at
from harness.store.flags import read_flag, set_flag

MIN_WORKING_DAYS = 3


@dataclass(frozen=True)
class Absence:
    since: datetime
    until: datetime | None = None
    """The end of a pause or of days off. None if they just stopped answering."""


@dataclass(frozen=True)
class Attendance:
    """What is stored for one side."""

    last_heard: datetime | None = None
    """Set once they count as away, since their next message overwrites `Person.active_at`."""
    pause: Absence | None = None
    caught_up: datetime | None = None


ATTENDANCE: Codec[Attendance] = Codec(Attendance)


def find(db: Connection, actor: Actor, side: Side) -> Absence | None:
    """The absence that they have not been told about. A pause may not be over yet."""
    stored, preferences = _load(db, actor, side), actor.person.preferences
    planned = [
        each
        for each in (stored.pause, _days_off(actor) if side == "work" else None)
        if each and each.until and not (stored.caught_up and stored.caught_up >= each.until)
        if _is_long(preferences, _first_day_missed(each, actor), day_of(each.until, actor.now))
    ]
    starts = [each.since for each in planned] + ([stored.last_heard] if stored.last_heard else [])
    until = max((each.until for each in planned if each.until), default=None)
    return Absence(min(starts), until) if starts else None


def is_held(actor: Actor, side: Side) -> bool:
    preferences, now = actor.person.preferences, actor.now
    is_day_off = side == "work" and now.date() in preferences.days_off
    return is_day_off or now < (preferences.pause_of(side) or now)


def has_been_silent(actor: Actor) -> bool:
    return actor.person.active_at is not None and _is_long_ago(actor.person.active_at, actor)


def note_silence(db: Connection, actor: Actor, side: Side) -> None:
    stored = _load(db, actor, side)
    since = max(filter(None, [actor.person.active_at, stored.caught_up]))
    if stored.last_heard is None and _is_long_ago(since, actor):
        _store(db, actor, side, replace(stored, last_heard=since))


def note_pauses(db: Connection, actor: Actor, old: Preferences) -> None:
    """A pause is stored as its end alone, so its start is kept here."""
    now = actor.clock()
    for side in SIDES:
        was, until = old.pause_of(side) or now, actor.person.preferences.pause_of(side) or now
        if was != until and max(was, until) > now:
            stored = _load(db, actor, side)
            since = stored.pause.since if stored.pause and was > now else now
            _store(db, actor, side, replace(stored, pause=Absence(since, max(until, now))))


def end(db: Connection, actor: Actor, side: Side) -> None:
    _store(db, actor, side, Attendance(caught_up=actor.clock()))


def _days_off(actor: Actor) -> Absence | None:
    """Those that reach up to today, with any weekend among or after them."""
    preferences, now = actor.person.preferences, actor.now
    last_worked = now.date() - DAY
    earliest = min(preferences.days_off, default=now.date())
    while last_worked >= earliest and not preferences.is_working_day(last_worked):
        last_worked -= DAY
    if days := [day for day in preferences.days_off if last_worked < day < now.date()]:
        return Absence(at(min(days), time(), now), at(max(days) + DAY, time(), now))
    return None


def _first_day_missed(absence: Absence, actor: Actor) -> date:
    since = absence.since.astimezone(actor.person.zone)
    return since.date() + DAY * (since.time() > actor.person.preferences.hours.start)


def _is_long_ago(moment: datetime, actor: Actor) -> bool:
    return _is_long(actor.person.preferences, day_of(moment, actor.now) + DAY, actor.now.date())


def _is_long(preferences: Preferences, first: date, back_on: date) -> bool:
    days = (first + n * DAY for n in range(min((back_on - first).days, 7 * MIN_WORKING_DAYS)))
    return sum(day.weekday() in preferences.days for day in days) >= MIN_WORKING_DAYS


def _load(db: Connection, actor: Actor, side: Side) -> Attendance:
    stored = read_flag(db, actor.person_id, f"attendance:{side}")
    return ATTENDANCE.load(stored) if stored else Attendance()


def _store(db: Connection, actor: Actor, side: Side, attendance: Attendance) -> None:
    # Dated by the pause's end, so that the flag outlasts a long pause.
    dated = max(actor.clock(), (attendance.pause and attendance.pause.until) or actor.clock())
    set_flag(db, actor.person_id, f"attendance:{side}", dated, ATTENDANCE.dump(attendance))
