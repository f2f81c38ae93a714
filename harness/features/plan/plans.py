"""The day's plan, as stored."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from datetime import date, datetime

from sqlalchemy import Connection, bindparam, select

from harness.common.clock import DAY, When
from harness.common.codec import Codec
from harness.common.errors import CoachError
from harness.common.ids import PersonId, SurfaceName, TaskId
from harness.common.words import day_of
from harness.features.plan.day import has_hours_left
from harness.features.plan.tables import plans
from harness.features.week.inputs import DAYS_AHEAD, Choice
from harness.features.work_log import work_log
from harness.messages.reply import Text
from harness.people.person import Actor
from harness.people.sides import Side
from harness.store import journal
from harness.store.database import upsert
from harness.store.journal import Entry
from harness.tasks.changes import TasksChanged
from harness.tasks.task import Task


@dataclass(frozen=True)
class Item:
    uuid: TaskId
    reason: str = ""
    """The model's words. Without them, code gives any reason each time that the plan is drawn."""
    side: Side = "work"
    has_own_start: bool = False
    """The task names a time of that day, or was put off since, and the schedule goes by that."""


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
    is_fixed: bool = False
    """It has been pushed or chosen, so the schedule follows it and not it the schedule."""
    fixed_side: Side | None = None
    """Set while that is true of only one side."""
    is_touched: bool = False
    is_accepted: bool = False
    accepted_side: Side | None = None
    """Set while only one side is accepted."""

    @property
    def uuids(self) -> list[TaskId]:
        return [item.uuid for item in self.items]

    @property
    def fixed_items(self) -> list[Item]:
        return [item for item in self.items if self.is_fixed_for(item.side)]

    @property
    def fixed_uuids(self) -> list[TaskId]:
        return [item.uuid for item in self.fixed_items]

    def is_fixed_for(self, side: Side | None) -> bool:
        """Here and below, a side of None stands for both."""
        return self.is_fixed and self.fixed_side in (None, side)

    def is_accepted_for(self, side: Side | None) -> bool:
        return self.is_accepted and self.accepted_side in (None, side)

    def fixed(self, side: Side | None) -> "Plan":
        is_both = self.is_fixed and self.fixed_side != side
        return replace(self, is_fixed=True, fixed_side=None if is_both else side)

    def accepted(self, side: Side | None) -> "Plan":
        is_both = self.is_accepted and self.accepted_side != side
        return replace(self.fixed(side), is_accepted=True, accepted_side=None if is_both else side)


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


def choices(db: Connection, actor: Actor, supposed: Plan | None = None) -> Iterator[Choice]:
    """What the schedule is to follow. A task that several plans hold starts on the first's day."""
    today, placed = actor.now.date(), set[TaskId]()
    stored = between(db, actor.person_id, today, today + DAYS_AHEAD * DAY)
    by_day = {plan.day: plan for plan in (*stored, supposed) if plan}
    for plan in map(by_day.__getitem__, sorted(by_day)):
        dropped = (uuid for uuid in plan.dropped if uuid not in placed)
        yield from (Choice(uuid, plan.day, is_wanted=False) for uuid in dropped)
        for item in (item for item in plan.fixed_items if not item.has_own_start):
            # What is left when a day's hours are over has no claim on the next day.
            if item.uuid not in placed and has_hours_left(actor, plan.day, item.side):
                placed.add(item.uuid)
                yield Choice(item.uuid, plan.day, is_wanted=True)


def touch(db: Connection, person: PersonId, day: date, side: Side | None) -> None:
    """The person has acted on the plan, so the day gets an evening review."""
    if (plan := load(db, person, day)) and plan.items:
        store(db, person, replace(plan.fixed(side), is_touched=True))


def follow_new_starts(db: Connection, event: TasksChanged, now: datetime) -> None:
    """A start that is given to a task after it was planned outranks the plan."""
    moved = {
        change.uuid: after
        for change in event.changes
        if change.before and (after := change.after) and _starts(change.before) != _starts(after)
    }
    for plan in between(db, event.person.id, now.date(), date.max) if moved else ():

        def followed(item: Item, day: date = plan.day) -> Item:
            if (task := moved.get(item.uuid)) is None:
                return item
            is_later = any(day_of(start, now) > day for start in _starts(task))
            return replace(item, has_own_start=is_later or is_timed_on(task, day, now))

        store(db, event.person.id, replace(plan, items=tuple(map(followed, plan.items))))


def is_timed_on(task: Task, day: date, now: datetime) -> bool:
    return any(isinstance(start, datetime) and day_of(start, now) == day for start in _starts(task))


def _starts(task: Task) -> list[When]:
    return [when for field in ("scheduled", "wait") if (when := task.when(field))]


def clear_stuck_task(db: Connection, event: TasksChanged, now: datetime) -> None:
    """Stops calling out an often postponed task once the coach has changed its due date."""
    person = event.person.id
    redated = {
        change.uuid
        for change in event.changes
        if change.by_coach and change.before and change.after
        if change.before.due != change.after.due
    }
    for plan in between(db, person, now.date(), date.max) if redated else ():
        if plan.stuck and plan.stuck in redated:
            store(db, person, replace(plan, stuck=None))
            work_log.clear_postponements(db, person, plan.stuck)


def change(db: Connection, actor: Actor, old: Plan, new: Plan, summary: str) -> None:
    new = store(db, actor.person_id, replace(new, is_touched=True))
    for uuid in new.dropped[len(old.dropped) :]:
        work_log.record_postponement(db, actor.person_id, uuid, f"after-{new.day}", actor.now)
    before, after = ({"plan": PLAN.dump(plan)} for plan in (old, new))
    journal.record(db, actor, "plan", str(new.day), summary, before=before, after=after)


def undo(db: Connection, actor: Actor, entry: Entry) -> None:
    before, after = (PLAN.load((image or {})["plan"]) for image in (entry.before, entry.after))
    current = load(db, actor.person_id, after.day)
    if current is None or current.fixed_uuids != after.fixed_uuids:
        raise CoachError("Kept the plan: it has changed since.")
    store(db, actor.person_id, before)
    for uuid in after.dropped[len(before.dropped) :]:
        work_log.clear_postponements(db, actor.person_id, uuid, f"after-{after.day}")
    journal.record(db, actor, "plan", entry.subject, "The plan is back as it was")
