"""Reminders: separate from due dates, and rung even in quiet hours, since they were asked for."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from datetime import UTC, datetime, timedelta
from itertools import islice
from typing import Annotated
from zoneinfo import ZoneInfo

from pydantic import PlainSerializer, PlainValidator
from sqlalchemy import ColumnElement, Connection, Row, delete, func, select, update

from harness.common.codec import Codec, digest
from harness.common.errors import CoachError
from harness.common.ids import Destination, PersonId, SurfaceName, TaskId
from harness.common.words import full_date
from harness.dates.rule_words import NEXT_DATES, rule_in_words
from harness.dates.rules import Rule
from harness.features.reminders import rings
from harness.features.reminders.tables import reminders
from harness.messages.surface import Surface
from harness.people.person import MCP, Actor, Person
from harness.people.preferences import Preferences
from harness.scheduler.destinations import preferred
from harness.store import journal
from harness.store.database import insert_new
from harness.store.flags import drop_flags, read_flags, set_flag
from harness.store.journal import Entry, Image
from harness.taskwarrior.records import Record

MAX_REMINDERS = 200
MAX_TEXT_CHARS = 500
LATE = timedelta(minutes=2)
RANG = "reminder-rang"
"""A flag that says the lists of reminders in the chat are out of date."""
RUNG = "rung:"
"""Flags that keep a one-off reminder after it rings, in case the clock was ahead."""


@dataclass(frozen=True)
class CheckIn:
    """How things stood when it was asked for, or when it last rang."""

    since: datetime
    task: Record | None


@dataclass(frozen=True)
class Reminder:
    name: str
    text: str
    ring_at: datetime
    rule: Annotated[Rule, PlainValidator(Rule.parse), PlainSerializer(str)] | None
    task: TaskId | None
    surface: SurfaceName | None
    skipped: tuple[datetime, ...] = ()
    """Wall-clock times of the rule that do not ring."""
    check_in: CheckIn | None = None

    @property
    def kind(self) -> str:
        return "Check-in" if self.check_in else "Reminder"

    def rings_after(self, moment: datetime) -> Iterator[datetime]:
        """Those of its rule, in the zone of `moment`."""
        return rings.rings_after(self.rule, moment, self.skipped) if self.rule else iter(())

    def wording(self, now: datetime) -> str:
        if not self.rule:
            return f"“{self.text}”, {full_date(self.ring_at, now)}"
        later = islice(self.rings_after(self.ring_at.astimezone(now.tzinfo)), NEXT_DATES - 1)
        dates = ", ".join(full_date(at, now) for at in (self.ring_at, *later))
        return f"“{self.text}”, {rule_in_words(self.rule)} (next: {dates})"


REMINDER: Codec[Reminder] = Codec(Reminder)
CHECK_IN: Codec[CheckIn] = Codec(CheckIn)


def pending(db: Connection, person: PersonId) -> list[Reminder]:
    found = select(reminders).where(reminders.c.person_id == person)
    return [_read(row) for row in db.execute(found.order_by(reminders.c.ring_at))]


def rung(db: Connection, person: PersonId) -> dict[str, Reminder]:
    kept = map(REMINDER.load, read_flags(db, person, RUNG).values())
    return {reminder.name: reminder for reminder in kept}


def store(db: Connection, person: PersonId, reminder: Reminder) -> None:
    remove(db, person, reminder.name)
    insert_new(db, reminders, person_id=person, **_columns(reminder))


def remove(db: Connection, person: PersonId, name: str) -> None:
    db.execute(delete(reminders).where(*_named(person, name)))


def visible(db: Connection, actor: Actor) -> list[Reminder]:
    """A scoped surface sees only those set there."""
    theirs = pending(db, actor.person_id)
    return [each for each in theirs if not actor.scope.is_scoped or each.surface == actor.surface]


def add(
    db: Connection,
    actor: Actor,
    words: str,
    at: datetime,
    rule: Rule | None = None,
    task: TaskId | None = None,
    *,
    served: Mapping[SurfaceName, Surface] | None = None,
    set_on: SurfaceName | None = None,
    check_in: CheckIn | None = None,
) -> Reminder:
    """With a rule, the first ring is its first from `at` on.

    `served` are the surfaces that are running, for the receipt. Without it, all count.
    """
    words = words.replace("\0", "").strip()
    if not 0 < len(words) <= MAX_TEXT_CHARS:
        raise CoachError(f"A reminder needs 1 to {MAX_TEXT_CHARS} characters of text.")
    if rule:
        local = at.astimezone(actor.person.zone).replace(second=0, microsecond=0)
        rule = rings.for_reminder(rule, local)
        just_before = (local.astimezone(UTC) - timedelta(seconds=1)).astimezone(local.tzinfo)
        if not (first := rings.next_ring(rule, just_before)):
            raise CoachError("That repeat has no time to come.", remedy="Check its end.")
        at = first
    name = digest(actor.key, words, at.timestamp(), length=8)
    reminder = Reminder(name, words, at, rule, task, set_on or actor.surface, (), check_in)
    return _add(db, actor, reminder, served)


def _add(
    db: Connection, actor: Actor, reminder: Reminder, served: Mapping[SurfaceName, Surface] | None
) -> Reminder:
    held = select(func.count()).where(reminders.c.person_id == actor.person_id)
    if db.execute(held).scalar_one() >= MAX_REMINDERS:
        raise CoachError(f"You have {MAX_REMINDERS} reminders.", remedy="Cancel some in /remind.")
    name, at, rule = reminder.name, reminder.ring_at, reminder.rule
    reminder = replace(reminder, ring_at=at.astimezone(UTC))
    # A rerun is detected in the journal: the reminder may have rung and gone since.
    if all(entry.subject != name for entry in journal.entries_of(db, actor.person_id, actor.key)):
        insert_new(db, reminders, person_id=actor.person_id, **_columns(reminder))
        is_foreign = at.utcoffset() != at.astimezone(actor.person.zone).utcoffset()
        theirs = f" your time ({at:%H:%M} {at:%Z})" if is_foreign and not rule else ""
        where = where_it_rings(replace(actor, surface=reminder.surface), served)
        summary = f"Set a {reminder.kind.lower()}: {reminder.wording(actor.now)}{theirs}{where}."
        journal.record(db, actor, "reminder", name, summary, after=_image(reminder))
    return reminder


def find(db: Connection, actor: Actor, name: str) -> Reminder:
    for reminder in visible(db, actor):
        if reminder.name == name.strip():
            return reminder
    raise CoachError("That reminder has already rung or been cancelled.")


def cancel(db: Connection, actor: Actor, name: str) -> None:
    reminder = find(db, actor, name)
    remove(db, actor.person_id, reminder.name)
    drop_flags(db, actor.person_id, RUNG + reminder.name)
    summary = f"Cancelled a {reminder.kind.lower()}: {reminder.wording(actor.now)}."
    journal.record(db, actor, "reminder", reminder.name, summary, before=_image(reminder))


def undo(db: Connection, actor: Actor, entry: Entry) -> None:
    if entry.before is None:
        cancel(db, actor, entry.subject)
        return
    old = REMINDER.load(entry.before["reminder"])
    at = next(old.rings_after(actor.now), old.ring_at.astimezone(actor.person.zone))
    name = digest(actor.key, old.text, at.timestamp(), length=8)
    _add(db, actor, replace(old, name=name, ring_at=at), None)


def follow_zone(db: Connection, actor: Actor, old: Preferences) -> None:
    """Repeating ones keep their wall-clock time where the person now is."""
    left = ZoneInfo(old.zone)
    for reminder in pending(db, actor.person_id) if left != actor.person.zone else ():
        if reminder.rule and reminder.ring_at > actor.now:
            planned = reminder.ring_at.astimezone(left)
            rule, at = rings.after_travel(reminder.rule, planned, actor.now)
            named = _named(actor.person_id, reminder.name)
            db.execute(update(reminders).where(*named), {"ring_at": at, "rule": str(rule)})


def ringing(db: Connection, now: datetime) -> list[tuple[PersonId, Reminder]]:
    found = select(reminders).where(reminders.c.ring_at <= now).order_by(reminders.c.ring_at)
    return [(row.person_id, _read(row)) for row in db.execute(found)]


def pick_destination(
    person: Person,
    set_on: SurfaceName | None,
    project: str | None,
    candidates: Iterable[Destination],
) -> Destination | None:
    """The first destination whose scope allows the reminder."""
    for destination in candidates:
        scope = person.scope_on(destination.account.surface)
        is_its_own = destination.account.surface == set_on
        if not scope.is_scoped or (is_its_own and (project is None or scope.admits(project))):
            return destination
    return None


def where_it_rings(actor: Actor, served: Mapping[SurfaceName, Surface] | None) -> str:
    """For a receipt. Nothing if it rings in the chat where it is set."""
    person, here = actor.person, actor.surface
    candidates = (
        Destination(m.account)
        for m in preferred(person, here)
        if (surface := m.account.surface) == here
        or m.is_greeted
        or surface == person.preferences.push
        if not served or surface in served
    )
    there = (
        destination.account.surface
        if (destination := pick_destination(person, here, None, candidates))
        else here
    )
    if there is None or person.has_chat_on(there):
        return f"; it rings in {there.title()}" if there and there != here else ""
    if there == MCP:
        return "; it rings once a chat or the page is open"
    if there == here:
        return "; it rings here while this is open"
    where = served[there].platform.where if served else f"in {there.title()}"
    return f"; it rings {where} while it is open"


def advance(db: Connection, actor: Actor, reminder: Reminder) -> None:
    person, now = actor.person_id, actor.now
    set_flag(db, person, RANG, now)
    if again := next(reminder.rings_after(now), None):
        moved_on = {"ring_at": again, "check_in": _columns(reminder)["check_in"]}
        db.execute(update(reminders).where(*_named(person, reminder.name)), moved_on)
    else:
        remove(db, person, reminder.name)
        set_flag(db, person, RUNG + reminder.name, now, REMINDER.dump(reminder))


def _read(row: Row[tuple[object, ...]]) -> Reminder:
    rule = Rule.parse(row.rule) if row.rule else None
    skipped = tuple(map(datetime.fromisoformat, row.skipped.split()))
    check_in = CHECK_IN.load(row.check_in) if row.check_in else None
    return Reminder(row.name, row.text, row.ring_at, rule, row.task, row.surface, skipped, check_in)


def _columns(reminder: Reminder) -> dict[str, object]:
    skipped = " ".join(each.isoformat() for each in reminder.skipped)
    return vars(reminder) | {
        "rule": reminder.rule and str(reminder.rule),
        "skipped": skipped,
        "check_in": reminder.check_in and CHECK_IN.dump(reminder.check_in),
    }


def _image(reminder: Reminder) -> Image:
    return {"reminder": REMINDER.dump(reminder)}


def _named(person: PersonId, name: str) -> tuple[ColumnElement[bool], ...]:
    return reminders.c.person_id == person, reminders.c.name == name
