"""A person's goals as stored: setting, ending, sharing, and their Undo."""

from dataclasses import asdict, dataclass, fields, replace
from datetime import date, timedelta
from functools import cached_property
from typing import Literal

from sqlalchemy import ColumnElement, Connection, bindparam, delete, insert, select, update

from harness.agent.forgetting import drop_transcript
from harness.common.codec import Codec
from harness.common.errors import CoachError
from harness.common.ids import SurfaceName
from harness.common.words import duration
from harness.dispatch import receipts
from harness.features.goals.criteria import Criteria, read_criteria
from harness.features.goals.tables import goals
from harness.messages.reply import ActionType
from harness.people.person import Actor, Person
from harness.store import journal
from harness.store.journal import Entry

KIND = "goal"
MAX_GOALS = 10
Unit = Literal["times", "minutes"]
SHARE = ActionType[str, str]("share_goal")
"""Takes the goal's key, and "yes" or ""."""


@dataclass(frozen=True)
class Goal:
    key: str
    name: str
    filter: str
    target: int
    unit: Unit
    since: date
    """When it got this target."""
    surface: SurfaceName | None
    """Where it was made."""
    is_shared: bool = False
    offered_on: date | None = None
    """When shrinking or ending it was last offered."""

    @cached_property
    def criteria(self) -> Criteria:
        return read_criteria(self.filter)

    def is_seen_on(self, surface: SurfaceName | None, person: Person) -> bool:
        scope = person.scope_on(surface)
        is_meant = self.is_shared or self.surface == surface
        return not scope.is_scoped or (is_meant and self.criteria.is_within(scope))

    def could_be_shared_with(self, person: Person) -> list[SurfaceName]:
        scopes = person.preferences.scopes.items()
        return [on for on, scope in scopes if on != self.surface and self.criteria.is_within(scope)]

    def amount(self, number: int) -> str:
        is_time = self.unit == "minutes" and number
        return duration(timedelta(minutes=number)) if is_time else str(number)

    def weekly(self, number: int) -> str:
        if self.unit == "minutes":
            return f"{self.amount(number)} a week"
        return "once a week" if number == 1 else f"{number} times a week"

    @property
    def what_counts(self) -> str:
        lead = "each finished task" if self.unit == "times" else "time logged on a task"
        return f"{lead} {self.criteria}"


GOAL: Codec[Goal] = Codec(Goal)
_THEIRS = (
    select(*(goals.c[field.name] for field in fields(Goal)))
    .where(goals.c.person_id == bindparam("person"))
    .order_by(goals.c.id)
)


def every(db: Connection, actor: Actor) -> list[Goal]:
    """Whatever the scope."""
    return [Goal(*row) for row in db.execute(_THEIRS, {"person": actor.person_id})]


def visible(db: Connection, actor: Actor) -> list[Goal]:
    return [goal for goal in every(db, actor) if goal.is_seen_on(actor.surface, actor.person)]


def find(db: Connection, actor: Actor, key: str) -> Goal:
    for goal in visible(db, actor):
        if goal.key == key:
            return goal
    raise CoachError("That goal is no longer there.")


def named(db: Connection, actor: Actor, name: str) -> Goal | None:
    """A scoped chat may have used a name that it could not see. This surface's own comes first."""
    found = [goal for goal in visible(db, actor) if goal.name.casefold() == name.casefold()]
    return min(found, key=lambda goal: goal.surface != actor.surface, default=None)


def change(db: Connection, actor: Actor, old: Goal | None, new: Goal | None) -> str:
    """Makes, alters or ends one. Returns its line of the receipt."""
    goal = new or old
    assert goal is not None
    if new is None:
        db.execute(delete(goals).where(*_keyed(actor, goal)))
    elif old:
        db.execute(update(goals).where(*_keyed(actor, goal)), asdict(new))
    elif len(every(db, actor)) >= MAX_GOALS:
        raise CoachError(f"I keep up to {MAX_GOALS} goals.", remedy="End one in /goals first.")
    else:
        db.execute(insert(goals), {"person_id": actor.person_id, **asdict(new)})
    for surface in actor.person.preferences.scopes:
        was_seen = old and old.is_seen_on(surface, actor.person)
        if was_seen and new and not new.is_seen_on(surface, actor.person):
            drop_transcript(db, actor.person_id, surface)
    line = summary(old, new)
    before, after = ({"goal": GOAL.dump(each)} if each else None for each in (old, new))
    journal.record(db, actor, KIND, goal.key, line, before=before, after=after)
    is_new_subject = new and not (old and old.filter == new.filter)
    may_offer = is_new_subject and not (goal.is_shared or actor.scope.is_scoped or actor.is_undoing)
    if may_offer and (surfaces := goal.could_be_shared_with(actor.person)):
        receipts.offer(db, actor, SHARE.button(receipts.share_label(surfaces), goal.key, "yes"))
    return line


def summary(old: Goal | None, new: Goal | None) -> str:
    if new is None:
        return f"Ended the goal “{old.name if old else ''}”."
    if old and old.is_shared != new.is_shared and old.filter == new.filter:
        return f"The goal “{new.name}” is {'now' if new.is_shared else 'no longer'} shared."
    aim, was = (goal.weekly(goal.target) for goal in (new, old or new))
    change = f" (was {was})" if was != aim else ""
    return f"Set the goal “{new.name}” to {aim}{change}. It counts {new.what_counts}."


def claim_offer(db: Connection, actor: Actor, goal: Goal) -> bool:
    """True for the first to ask, of those who read the goal as it was."""
    unchanged = goals.c.offered_on.is_not_distinct_from(goal.offered_on)
    claim = update(goals).where(*_keyed(actor, goal), unchanged)
    return bool(db.execute(claim.values(offered_on=actor.now.date())).rowcount)


def undo(db: Connection, actor: Actor, entry: Entry) -> None:
    before, after = (GOAL.load(i["goal"]) if i else None for i in (entry.before, entry.after))
    if not all(goal.is_seen_on(actor.surface, actor.person) for goal in (before, after) if goal):
        raise CoachError("I left a goal that is no longer available here as it is.")
    current = next((goal for goal in every(db, actor) if goal.key == entry.subject), None)
    if current is None and before and named(db, actor, before.name):
        raise CoachError(f"There is a newer goal called “{before.name}”, so I left it as it is.")
    # Sharing a new goal does not stand in the way of taking it back.
    if current and after:
        is_shared = current.is_shared if before is None else after.is_shared
        after = replace(after, offered_on=current.offered_on, is_shared=is_shared)
    if current != after:
        raise CoachError("I left a goal as it is: it has changed since.")
    change(db, actor, current, before)


def _keyed(actor: Actor, goal: Goal) -> tuple[ColumnElement[bool], ...]:
    return goals.c.person_id == actor.person_id, goals.c.key == goal.key
