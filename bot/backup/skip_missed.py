"""Keeps a restored coach from sending again what it sent after the backup was taken."""

from dataclasses import replace
from datetime import datetime
from pathlib import Path

from sqlalchemy import Connection, delete, update

from bot.wiring import declared_features
from harness.features.nudges import triggers
from harness.features.nudges.tables import notices
from harness.features.reminders import reminders
from harness.people import directory
from harness.people.person import Actor, Person
from harness.scheduler.pushes import mark_sent, slots
from harness.store import tables
from harness.tasks import seen
from harness.tasks.tasklist import TaskList
from harness.taskwarrior.paths import ListPaths


def skip_to(db: Connection, home: Path, taken_at: datetime, now: datetime) -> int:
    """Only single reminders are sent from before `now`. Returns the repeating ones passed over."""
    cards, inbox = tables.cards, tables.inbox
    for statement in (
        update(tables.accounts).values(heard_at=now),
        update(inbox).where(~inbox.c.is_done).values(is_done=True, payload=None),
        delete(cards).where(cards.c.sent_version == 0),
        update(cards).values(sent_version=cards.c.version),
        delete(notices).where(notices.c.tell_at <= now),
        # These work once, and may have been used since.
        delete(tables.codes),
        delete(tables.proposals),
    ):
        db.execute(statement)
    people = {person.id: person for person in directory.find(db)}
    for person in people.values():
        _skip_pushes(db, person, taken_at, now.astimezone(person.zone))
        if person.link and ListPaths.of(person, home).stamp() != person.list_stamp:
            # Their list has moved on, and its changes have been told already.
            directory.switch_list(db, person.id, person.link, person.list_zone.key, now)
    # A single reminder may never have rung, so it stays due.
    passed = [(person_id, each) for person_id, each in reminders.ringing(db, now) if each.rule]
    for person_id, reminder in passed:
        if ring_at := next(reminder.rings_after(now.astimezone(people[person_id].zone)), None):
            reminders.store(db, person_id, replace(reminder, ring_at=ring_at))
        else:
            reminders.remove(db, person_id, reminder.name)
    return len(passed)


def _skip_pushes(db: Connection, person: Person, taken_at: datetime, now: datetime) -> None:
    for slot in slots(declared_features().pushes, person, now):
        if taken_at < slot.opens <= now:
            mark_sent(db, Actor(person, None, "restore", lambda: now), slot.push.name)
    tasks = TaskList(seen.load(db, person.id), person.list_zone).open
    moments = triggers.timed(tasks, person.preferences, now)
    triggers.mark_told(db, person.id, (moment for moment in moments if moment.at <= now), now)
