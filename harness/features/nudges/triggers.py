"""Reasons to nudge. Timed ones are computed from dates; changes and snoozes are stored."""

from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass, replace
from datetime import UTC, datetime, timedelta
from typing import Literal

from sqlalchemy import Connection, bindparam, delete, select, update

from harness.common.clock import DAY
from harness.common.errors import CoachError
from harness.common.ids import PersonId, TaskId
from harness.common.words import full_date
from harness.dates.stored import end_of
from harness.dispatch.receipts import about
from harness.features.nudges.settings import LEAD
from harness.features.nudges.tables import notices
from harness.people import directory
from harness.people.person import Actor
from harness.people.preferences import Preferences
from harness.scheduler.times import arrival, at, is_quiet, next_at
from harness.store import journal
from harness.store.database import insert_new
from harness.store.flags import claim_flag, read_flags
from harness.store.journal import Entry
from harness.tasks.describe import quoted
from harness.tasks.routines import is_routine
from harness.tasks.task import Task

Timely = Literal["soon", "overdue", "today", "back", "scheduled", "running"]
Important = Literal["unblocked", "urgent", "near"]
Routine = Literal["added", "finished", "deleted", "redated"]
Kind = Timely | Important | Routine | Literal["snoozed", "linked"]

SNOOZE_KIND = "snooze"
BEFORE_QUIET = timedelta(minutes=15)
LONG_RUN = timedelta(hours=4)
MAX_AGE = timedelta(days=21)
"""Older triggers are ignored, so their "told" flags can expire."""
TIMED_BY = frozenset({"due", "scheduled", "wait", "start"})

_DELETE = delete(notices).where(
    notices.c.person_id == bindparam("person"), notices.c.key == bindparam("told")
)


@dataclass(frozen=True)
class Trigger:
    key: str
    kind: Kind
    task: TaskId
    at: datetime
    detail: str = ""
    """For a stored one, the task's project: a purged task no longer has any."""


def _timed_for(task: Task, preferences: Preferences, now: datetime) -> Iterator[Trigger]:
    """Past and future ones that still hold. A changed date gives a new key, and so a new nudge."""

    def trigger(kind: Timely, field: str, at: datetime) -> Trigger:
        return Trigger(f"{kind}:{task.uuid}:{task.record[field]}", kind, task.uuid, at)

    due, scheduled, lead = task.due, task.when("scheduled"), LEAD.of(preferences)
    is_appointment = isinstance(due, datetime) and scheduled == due
    # Handing a task to someone does not hand over its deadline.
    if due and (task.waiting_for or not task.is_waiting(now)):
        over = end_of(due, now.tzinfo)
        if not isinstance(due, datetime):
            if now < over:
                yield trigger("today", "due", arrival(due, preferences, now))
        elif is_routine(task):
            yield trigger("overdue", "due", over)
        else:
            if now < over and lead:
                yield trigger("soon", "due", _warning_time(over, lead, preferences, now))
            if not is_appointment:
                yield trigger("overdue", "due", over)
            elif now >= over or not lead:
                # Under the key of its notice, so that only one of the two is sent.
                yield replace(
                    trigger("soon" if lead else "scheduled", "due", over), kind="scheduled"
                )
    if wait := task.when("wait"):
        yield trigger("back", "wait", arrival(wait, preferences, now))
    if started := task.moment("start"):
        yield trigger("running", "start", started.astimezone(UTC) + LONG_RUN)
    elif scheduled and not (is_appointment or task.is_waiting(now)):
        yield trigger("scheduled", "scheduled", arrival(scheduled, preferences, now))


def _warning_time(
    due: datetime, lead: timedelta, preferences: Preferences, now: datetime
) -> datetime:
    """Before quiet hours, if they would hold it until the task is due."""
    usual = due - lead
    local = usual.astimezone(now.tzinfo)
    if (
        not preferences.quiet
        or not is_quiet(preferences, local)
        or next_at(preferences.quiet.end, local) < due
    ):
        return usual
    day = local.date() if local.time() >= preferences.quiet.start else local.date() - DAY
    return at(day, preferences.quiet.start, now) - BEFORE_QUIET


def timed(tasks: Iterable[Task], preferences: Preferences, now: datetime) -> list[Trigger]:
    oldest = now.astimezone(UTC) - MAX_AGE
    dated = (task for task in tasks if not TIMED_BY.isdisjoint(task.record))
    return [
        each for task in dated for each in _timed_for(task, preferences, now) if each.at > oldest
    ]


def told(db: Connection, person: PersonId) -> set[str]:
    return {key.removeprefix("told:") for key in read_flags(db, person, "told:")}


def mark_told(db: Connection, person: PersonId, triggers: Iterable[Trigger], now: datetime) -> None:
    for trigger in triggers:
        # Dated by the trigger's time, so setting the clock back repeats only later triggers.
        claim_flag(db, person, f"told:{trigger.key}", min(trigger.at, now, key=datetime.timestamp))
        db.execute(_DELETE, {"person": person, "told": trigger.key})


def store(db: Connection, person: PersonId, triggers: Iterable[Trigger], now: datetime) -> None:
    """Stores them, and has the scheduler check this person now."""
    for trigger in triggers:
        insert_new(
            db,
            notices,
            person_id=person,
            key=trigger.key,
            kind=trigger.kind,
            task=trigger.task,
            detail=trigger.detail,
            tell_at=trigger.at,
        )
    directory.change(db, person, wake_at=now)


def stored(db: Connection, person: PersonId) -> list[Trigger]:
    found = select(notices).where(notices.c.person_id == person).order_by(notices.c.id)
    return [Trigger(r.key, r.kind, r.task, r.tell_at, r.detail) for r in db.execute(found)]


def snooze(db: Connection, actor: Actor, task: Task, until: datetime) -> None:
    """Holds every nudge about the task until then, and gives one then."""
    end_snooze(db, actor.person_id, task.uuid)
    trigger = Trigger(f"snoozed:{task.uuid}:{until.timestamp()}", "snoozed", task.uuid, until)
    store(db, actor.person_id, [trigger], actor.now)
    summary = f"Snoozed {quoted(task)} until {full_date(until, actor.now)}."
    after = {"notice": trigger.key} | about(task, "Snoozed")
    journal.record(db, actor, SNOOZE_KIND, task.uuid, summary, after=after)


def undo_snooze(db: Connection, actor: Actor, entry: Entry) -> None:
    key = (entry.after or {})["notice"]
    if all(trigger.key != key for trigger in stored(db, actor.person_id)):
        raise CoachError("That snooze is already over.")
    end_snooze(db, actor.person_id, TaskId(entry.subject))
    directory.change(db, actor.person_id, wake_at=actor.now)
    journal.record(db, actor, SNOOZE_KIND, entry.subject, "Snooze cancelled.")


def end_snooze(db: Connection, person: PersonId, task: TaskId) -> None:
    snoozed = (notices.c.person_id == person, notices.c.task == task, notices.c.kind == "snoozed")
    db.execute(delete(notices).where(*snoozed))


def make_changes_due(db: Connection, person: PersonId, now: datetime) -> None:
    """Makes stored changes due now, whatever time a wrong clock gave them."""
    triggers = (notices.c.person_id == person, notices.c.kind != "snoozed", notices.c.tell_at > now)
    db.execute(update(notices).where(*triggers), {"tell_at": now})
    directory.change(db, person, wake_at=now)


def rewind_snoozes(
    db: Connection,
    person: PersonId,
    told_early: Iterable[str],
    set_by_old_clock: Collection[str],
    step: timedelta,
    now: datetime,
) -> None:
    """After the clock is set back by `step`. `told_early` are the keys of flags."""
    keys = (flag.removeprefix("told:") for flag in told_early if flag.startswith("told:snoozed:"))
    store(db, person, [_snooze_from_key(key) for key in keys if key not in set_by_old_clock], now)
    for trigger in stored(db, person):
        if trigger.key in set_by_old_clock:
            _retime(db, person, trigger.key, trigger.at - step)


def restore_snoozes(db: Connection, person: PersonId) -> None:
    """The reverse of `rewind_snoozes`, once the flags are restored."""
    already = told(db, person)
    for trigger in stored(db, person):
        if trigger.kind == "snoozed" and trigger.key in already:
            end_snooze(db, person, trigger.task)
        elif trigger.kind == "snoozed":
            _retime(db, person, trigger.key, _snooze_from_key(trigger.key).at)


def _snooze_from_key(key: str) -> Trigger:
    _, task, until = key.split(":")
    return Trigger(key, "snoozed", TaskId(task), datetime.fromtimestamp(float(until), UTC))


def _retime(db: Connection, person: PersonId, key: str, at: datetime) -> None:
    named = (notices.c.person_id == person, notices.c.key == key)
    db.execute(update(notices).where(*named), {"tell_at": at})
