"""Reminders: separate from due dates, and rung even in quiet hours, since they were asked for."""

import secrets
from collections.abc import Collection, Iterable
from dataclasses import asdict, dataclass, replace
from datetime import UTC, datetime, timedelta, tzinfo
from functools import partial

from sqlalchemy import ColumnElement, Connection, Row, delete, func, select, update

from harness.coaching.pushes import destinations, preferred
from harness.coaching.recurrence import describe_rule, next_ring, ring_after_travel
from harness.lanes.cards import Post
from harness.lanes.outbox import Outbox
from harness.messages.codec import Codec, digest
from harness.messages.errors import CoachError
from harness.messages.ids import CHAT_SURFACES, Destination, PersonId, SurfaceName, TaskId
from harness.messages.reply import Choices, Part, Span, button, reply, text
from harness.messages.words import full_date
from harness.people.person import Actor, Person
from harness.store import journal
from harness.store.database import insert_new
from harness.store.journal import Entry, Image
from harness.store.marks import drop_marks, read_marks, set_mark
from harness.store.tables import reminders
from harness.tasks.cards import task_card
from harness.tasks.reader import TaskReader

MOST_REMINDERS = 200
LONGEST_TEXT = 500
LATE = timedelta(minutes=2)
RANG = "reminder-rang"
"""A mark that the lists of reminders in the chat are out of date."""
RUNG = "rung:"
"""Marks that keep a single reminder after its ring, in case the clock was ahead."""


@dataclass(frozen=True)
class Reminder:
    name: str
    text: str
    ring_at: datetime
    rule: str | None
    task: TaskId | None
    surface: SurfaceName | None

    def wording(self, now: datetime) -> str:
        repeats = f", then {describe_rule(self.rule)}" if self.rule else ""
        return f"{self.text} · {full_date(self.ring_at, now)}{repeats}"


REMINDER: Codec[Reminder] = Codec(Reminder)


def pending(db: Connection, person: PersonId) -> list[Reminder]:
    found = select(reminders).where(reminders.c.person_id == person)
    return [_read(row) for row in db.execute(found.order_by(reminders.c.ring_at))]


def rung(db: Connection, person: PersonId) -> dict[str, Reminder]:
    kept = map(REMINDER.load, read_marks(db, person, RUNG).values())
    return {reminder.name: reminder for reminder in kept}


def store(db: Connection, person: PersonId, reminder: Reminder) -> None:
    remove(db, person, reminder.name)
    insert_new(db, reminders, person_id=person, **asdict(reminder))


def remove(db: Connection, person: PersonId, name: str) -> None:
    db.execute(delete(reminders).where(*_named(person, name)))


def visible(db: Connection, actor: Actor) -> list[Reminder]:
    """A walled surface sees only those set there."""
    theirs = pending(db, actor.person_id)
    return [each for each in theirs if not actor.scope.is_walled or each.surface == actor.surface]


def add(
    db: Connection,
    actor: Actor,
    words: str,
    at: datetime,
    rule: str | None = None,
    task: TaskId | None = None,
    *,
    served: Collection[SurfaceName] | None = None,
) -> Reminder:
    """`served` are the surfaces that are running, for the receipt. Without it, all count."""
    words = words.replace("\0", "").strip()
    if not 0 < len(words) <= LONGEST_TEXT:
        raise CoachError(f"A reminder needs 1 to {LONGEST_TEXT} characters of text.")
    held = select(func.count()).where(reminders.c.person_id == actor.person_id)
    if db.execute(held).scalar_one() >= MOST_REMINDERS:
        raise CoachError(f"You have {MOST_REMINDERS} reminders.", remedy="Cancel some in /remind.")
    name = digest(actor.key, words, at.timestamp(), length=8)
    reminder = Reminder(name, words, at.astimezone(UTC), rule, task, actor.surface)
    # The journal, not the table, tells a rerun: the reminder may have rung and gone since.
    if all(entry.subject != name for entry in journal.entries_of(db, actor.person_id, actor.key)):
        insert_new(db, reminders, person_id=actor.person_id, **asdict(reminder))
        is_foreign = at.utcoffset() != at.astimezone(actor.person.zone).utcoffset()
        theirs = f" your time ({at:%H:%M} {at:%Z})" if is_foreign and not rule else ""
        summary = f"Reminder: {reminder.wording(actor.now)}{theirs}{_where(actor, served)}"
        journal.record(db, actor, "reminder", name, summary, after=_image(reminder))
    return reminder


def cancel(db: Connection, actor: Actor, name: str) -> None:
    reminder = next((each for each in visible(db, actor) if each.name == name.strip()), None)
    if reminder is None:
        raise CoachError("That reminder has already rung or been cancelled.")
    remove(db, actor.person_id, reminder.name)
    drop_marks(db, actor.person_id, RUNG + reminder.name)
    summary = f"Reminder cancelled: {reminder.wording(actor.now)}"
    journal.record(db, actor, "reminder", reminder.name, summary, before=_image(reminder))


def undo(db: Connection, actor: Actor, entry: Entry) -> None:
    if entry.before is None:
        cancel(db, actor, entry.subject)
        return
    old = REMINDER.load(entry.before["reminder"])
    at = next_ring(old.rule, actor.now) if old.rule else old.ring_at.astimezone(actor.person.zone)
    add(db, replace(actor, surface=old.surface), old.text, at, old.rule, old.task)


def follow_zone(db: Connection, actor: Actor, left: tzinfo) -> None:
    """Repeating ones keep their wall-clock time where the person now is."""
    for reminder in visible(db, replace(actor, surface=None)):
        if reminder.rule and reminder.ring_at > actor.now:
            at = ring_after_travel(reminder.rule, reminder.ring_at.astimezone(left), actor.now)
            named = _named(actor.person_id, reminder.name)
            db.execute(update(reminders).where(*named), {"ring_at": at})


def ringing(db: Connection, now: datetime) -> list[tuple[PersonId, Reminder]]:
    found = select(reminders).where(reminders.c.ring_at <= now).order_by(reminders.c.ring_at)
    return [(row.person_id, _read(row)) for row in db.execute(found)]


async def ring(actor: Actor, reminder: Reminder, reader: TaskReader, outbox: Outbox) -> bool:
    """Once, however many times it was missed. Not at all if its task is finished.

    False if it has nowhere to ring, and so stays due.
    """
    now = actor.now
    places = destinations(actor.person, outbox, first=reminder.surface, is_timely=True)
    if not places:
        return False
    parts: list[Part] = [text("⏰ ", Span(reminder.text, bold=True))]
    if now - (meant_for := _newest_time(reminder, now)) > LATE:
        parts.append(text(f"Late: this was for {full_date(meant_for, now)}.", style="aside"))
    project, is_wanted = None, True
    try:
        found = await reader.look_up(actor, [reminder.task]) if reminder.task else {}
        for task in found.values():
            parts.append(task_card(task, await reader.list(actor), now, "nudge"))
            project, is_wanted = task.project, task.is_open or task.is_series
    except CoachError as fault:
        parts.append(text(f"I could not look up its task. {fault}", style="aside"))
    if project is None:
        delays = (("10", "In 10 min"), ("60", "In an hour"))
        parts.append(Choices(tuple(button(s, "remind_again", m, reminder.text) for m, s in delays)))
    if not is_wanted:
        await outbox.database.write(
            partial(_move_on, actor=actor, reminder=replace(reminder, rule=None))
        )
    elif place := _place(actor.person, reminder.surface, project, places):
        # Moving on commits with the card, so the key need not tell a repeat.
        key = f"reminder:{secrets.token_hex(8)}"
        post = Post(actor.person_id, key, place, reply(*parts), "push", tell_model=True)
        await outbox.post(post, along_with=partial(_move_on, actor=actor, reminder=reminder))
    else:
        return False
    return True


def _newest_time(reminder: Reminder, now: datetime) -> datetime:
    """The last one up to `now`, found by halving: a short repeat may have missed thousands."""
    newest, limit = reminder.ring_at.astimezone(UTC), now.astimezone(UTC)
    while reminder.rule and limit - newest > timedelta(minutes=1):
        middle = newest + (limit - newest) / 2
        following = next_ring(reminder.rule, middle.astimezone(now.tzinfo)).astimezone(UTC)
        if following <= now:
            newest = following
        else:
            limit = middle
    return newest


def _place(
    person: Person, set_on: SurfaceName | None, project: str | None, places: Iterable[Destination]
) -> Destination | None:
    """The best place on its side of the wall."""
    for place in places:
        scope = person.scope_on(place.account.surface)
        is_its_own = place.account.surface == set_on
        if not scope.is_walled or (is_its_own and (project is None or scope.admits(project))):
            return place
    return None


def _where(actor: Actor, served: Collection[SurfaceName] | None) -> str:
    """For a receipt. Nothing if it rings in the chat where it is set."""
    person, here = actor.person, actor.surface
    places = (
        Destination(m.account)
        for m in preferred(person, here)
        if (surface := m.account.surface) == here
        or m.is_greeted
        or surface == person.preferences.push
        if served is None or surface in served
    )
    there = place.account.surface if (place := _place(person, here, None, places)) else here
    if there is None or there in CHAT_SURFACES:
        return f" · rings in {there.title()}" if there and there != here else ""
    if there == here:
        return " · rings here while this is open"
    return f" · rings {'on the web page' if there == 'web' else 'in the terminal'} while it is open"


def _move_on(db: Connection, actor: Actor, reminder: Reminder) -> None:
    person, now = actor.person_id, actor.now
    set_mark(db, person, RANG, now)
    if reminder.rule:
        again = {"ring_at": next_ring(reminder.rule, now)}
        db.execute(update(reminders).where(*_named(person, reminder.name)), again)
    else:
        remove(db, person, reminder.name)
        set_mark(db, person, RUNG + reminder.name, now, REMINDER.dump(reminder))


def _read(row: Row[tuple[object, ...]]) -> Reminder:
    return Reminder(row.name, row.text, row.ring_at, row.rule, row.task, row.surface)


def _image(reminder: Reminder) -> Image:
    return {"reminder": REMINDER.dump(reminder)}


def _named(person: PersonId, name: str) -> tuple[ColumnElement[bool], ...]:
    return reminders.c.person_id == person, reminders.c.name == name
