"""The day's plan, as stored."""

from dataclasses import dataclass, replace
from datetime import date, datetime

from sqlalchemy import Connection, bindparam, select

from harness.common.codec import Codec
from harness.common.errors import CoachError
from harness.common.ids import PersonId, SurfaceName, TaskId
from harness.features.calendar.agenda import Agenda
from harness.features.plan.tables import plans
from harness.features.work_log import work_log
from harness.messages.reply import Text
from harness.people.person import Actor
from harness.store import journal
from harness.store.database import upsert
from harness.store.journal import Entry
from harness.tasks.changes import TasksChanged


@dataclass(frozen=True)
class Item:
    uuid: TaskId
    reason: str = ""
    """The model's words. Without them, code gives a reason each time that the plan is drawn."""


@dataclass(frozen=True)
class Plan:
    day: date
    items: tuple[Item, ...] = ()
    written_on: SurfaceName | None = None
    """On a scoped surface, the model's words are shown only if they were written there."""
    intro: tuple[Text, ...] = ()
    dropped: tuple[TaskId, ...] = ()
    stuck: TaskId | None = None
    """A task that has been put off too often."""
    agenda: Agenda | None = None
    is_fixed: bool = False
    """It has been pushed or chosen, so `/today` no longer ranks it afresh."""
    is_touched: bool = False
    is_accepted: bool = False

    @property
    def uuids(self) -> list[TaskId]:
        return [item.uuid for item in self.items]


PLAN: Codec[Plan] = Codec(Plan)

_BETWEEN = (
    select(plans.c.plan)
    .where(plans.c.person_id == bindparam("person"))
    .where(plans.c.day.between(bindparam("first"), bindparam("last")))
    .order_by(plans.c.day)
)


def load(db: Connection, person: PersonId, day: date) -> Plan | None:
    return next(iter(between(db, person, day, day)), None)


def between(db: Connection, person: PersonId, first: date, last: date) -> list[Plan]:
    found = db.scalars(_BETWEEN, {"person": person, "first": first, "last": last})
    return [PLAN.load(stored) for stored in found]


def store(db: Connection, person: PersonId, plan: Plan) -> Plan:
    upsert(db, plans, {"person_id": person, "day": plan.day, "plan": PLAN.dump(plan)})
    return plan


def touch(db: Connection, person: PersonId, day: date, *, accept: bool = False) -> None:
    """The person has acted on the plan, so the day gets an evening review."""
    if plan := load(db, person, day):
        is_accepted = plan.is_accepted or accept
        store(db, person, replace(plan, is_fixed=True, is_touched=True, is_accepted=is_accepted))


def clear_stuck_task(db: Connection, event: TasksChanged, now: datetime) -> None:
    """Stops calling out an often postponed task once the coach has changed its due date."""
    person = event.person.id
    redated = {
        change.uuid
        for change in event.changes
        if change.by_coach and change.before and change.after
        if change.before.due != change.after.due
    }
    plan = load(db, person, now.date()) if redated else None
    if plan and plan.stuck and plan.stuck in redated:
        store(db, person, replace(plan, stuck=None))
        work_log.clear_postponements(db, person, plan.stuck)


def change(db: Connection, actor: Actor, old: Plan, new: Plan, summary: str) -> None:
    new = store(db, actor.person_id, replace(new, is_fixed=True, is_touched=True))
    for uuid in new.dropped[len(old.dropped) :]:
        work_log.record_postponement(db, actor.person_id, uuid, f"after-{new.day}", actor.now)
    before, after = ({"plan": PLAN.dump(plan)} for plan in (old, new))
    journal.record(db, actor, "plan", str(new.day), summary, before=before, after=after)


def undo(db: Connection, actor: Actor, entry: Entry) -> None:
    before, after = (PLAN.load((image or {})["plan"]) for image in (entry.before, entry.after))
    current = load(db, actor.person_id, after.day)
    if current is None or current.items != after.items:
        raise CoachError("Kept the plan: it has changed since.")
    store(db, actor.person_id, replace(before, agenda=current.agenda))
    for uuid in after.dropped[len(before.dropped) :]:
        work_log.clear_postponements(db, actor.person_id, uuid, f"after-{after.day}")
    journal.record(db, actor, "plan", entry.subject, "The plan is back as it was")
