"""What is worth telling a person about a task: what time brings, and what waits in store."""

from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from typing import Literal

from sqlalchemy import Connection, delete, select, update

from harness.common.errors import CoachError
from harness.common.ids import PersonId, TaskId
from harness.dates.stored import end_of
from harness.features.nudges.settings import LEAD
from harness.features.nudges.tables import notices
from harness.people import directory
from harness.people.person import Actor
from harness.people.preferences import Preferences
from harness.scheduler.times import DAY, arrival, at, is_quiet, next_at
from harness.store import journal
from harness.store.database import insert_new
from harness.store.flags import claim_flag, read_flags
from harness.store.journal import Entry
from harness.tasks.task import Task

Timely = Literal["soon", "overdue", "today", "back", "scheduled", "running"]
Important = Literal["unblocked", "urgent", "near"]
Routine = Literal["added", "finished", "deleted", "redated"]
Kind = Timely | Important | Routine | Literal["snoozed", "linked"]

SNOOZE_KIND = "snooze"
BEFORE_QUIET = timedelta(minutes=15)
LONG_RUN = timedelta(hours=4)
OLDEST_NEWS = timedelta(days=21)
"""Older moments are not announced, so the marks that they were told need not be kept."""


@dataclass(frozen=True)
class Notice:
    key: str
    kind: Kind
    task: TaskId
    at: datetime
    detail: str = ""
    """For a stored one, the task's project: a purged task no longer has any."""


def moments_of(task: Task, chosen: Preferences, now: datetime) -> Iterator[Notice]:
    """Past and future ones that still hold. A changed date gives a new key, and so a new nudge."""

    def moment(kind: Timely, field: str, at: datetime) -> Notice:
        return Notice(f"{kind}:{task.uuid}:{task.record[field]}", kind, task.uuid, at)

    if (due := task.due) and not task.is_waiting(now):
        over = end_of(due, now.tzinfo)
        if isinstance(due, datetime):
            yield moment("overdue", "due", over)
        if now < over and isinstance(due, datetime) and LEAD.of(chosen):
            yield moment("soon", "due", _warning_time(over, LEAD.of(chosen), chosen, now))
        elif now < over and not isinstance(due, datetime):
            yield moment("today", "due", arrival(due, chosen, now))
    if wait := task.when("wait"):
        yield moment("back", "wait", arrival(wait, chosen, now))
    if started := task.moment("start"):
        yield moment("running", "start", started.astimezone(UTC) + LONG_RUN)
    elif (scheduled := task.when("scheduled")) and not task.is_waiting(now):
        yield moment("scheduled", "scheduled", arrival(scheduled, chosen, now))


def _warning_time(due: datetime, lead: timedelta, chosen: Preferences, now: datetime) -> datetime:
    """Before quiet hours, if they would hold it until the task is due."""
    usual = due - lead
    local = usual.astimezone(now.tzinfo)
    if not chosen.quiet or not is_quiet(chosen, local) or next_at(chosen.quiet.end, local) < due:
        return usual
    day = local.date() if local.time() >= chosen.quiet.start else local.date() - DAY
    return at(day, chosen.quiet.start, now) - BEFORE_QUIET


def moments(tasks: Iterable[Task], chosen: Preferences, now: datetime) -> list[Notice]:
    oldest = now.astimezone(UTC) - OLDEST_NEWS
    return [each for task in tasks for each in moments_of(task, chosen, now) if each.at > oldest]


def told(db: Connection, person: PersonId) -> set[str]:
    return {key.removeprefix("told:") for key in read_flags(db, person, "told:")}


def mark_told(db: Connection, person: PersonId, settled: Iterable[Notice], now: datetime) -> None:
    for notice in settled:
        # Dated by its moment, so that a clock that is set back tells only what is to come again.
        claim_flag(db, person, f"told:{notice.key}", min(notice.at, now, key=datetime.timestamp))
        db.execute(
            delete(notices).where(notices.c.person_id == person, notices.c.key == notice.key)
        )


def keep(db: Connection, person: PersonId, news: Iterable[Notice], now: datetime) -> None:
    """Stores them, and wakes the person's schedule to look."""
    for notice in news:
        insert_new(
            db,
            notices,
            person_id=person,
            key=notice.key,
            kind=notice.kind,
            task=notice.task,
            detail=notice.detail,
            tell_at=notice.at,
        )
    directory.change(db, person, wake_at=now)


def stored(db: Connection, person: PersonId) -> list[Notice]:
    found = select(notices).where(notices.c.person_id == person).order_by(notices.c.id)
    return [Notice(r.key, r.kind, r.task, r.tell_at, r.detail) for r in db.execute(found)]


def snooze(db: Connection, actor: Actor, task: TaskId, until: datetime, summary: str) -> None:
    """Holds every nudge about the task until then, and gives one then."""
    end_snooze(db, actor.person_id, task)
    notice = Notice(f"snoozed:{task}:{until.timestamp()}", "snoozed", task, until)
    keep(db, actor.person_id, [notice], actor.now)
    journal.record(db, actor, SNOOZE_KIND, task, summary, after={"notice": notice.key})


def undo_snooze(db: Connection, actor: Actor, entry: Entry) -> None:
    key = (entry.after or {})["notice"]
    if all(notice.key != key for notice in stored(db, actor.person_id)):
        raise CoachError("That snooze is already over.")
    end_snooze(db, actor.person_id, TaskId(entry.subject))
    directory.change(db, actor.person_id, wake_at=actor.now)
    journal.record(db, actor, SNOOZE_KIND, entry.subject, "Snooze cancelled")


def end_snooze(db: Connection, person: PersonId, task: TaskId) -> None:
    snoozed = (notices.c.person_id == person, notices.c.task == task, notices.c.kind == "snoozed")
    db.execute(delete(notices).where(*snoozed))


def hasten_news(db: Connection, person: PersonId, now: datetime) -> None:
    """Stored news is due now, whatever time a wrong clock gave it."""
    news = (notices.c.person_id == person, notices.c.kind != "snoozed", notices.c.tell_at > now)
    db.execute(update(notices).where(*news), {"tell_at": now})
    directory.change(db, person, wake_at=now)


def rewind_snoozes(
    db: Connection,
    person: PersonId,
    told_early: Iterable[str],
    set_by_old_clock: Collection[str],
    step: timedelta,
    now: datetime,
) -> None:
    """After the clock is set back by `step`. `told_early` are the keys of marks."""
    keys = (mark.removeprefix("told:") for mark in told_early if mark.startswith("told:snoozed:"))
    keep(db, person, [_snooze_named(key) for key in keys if key not in set_by_old_clock], now)
    for notice in stored(db, person):
        if notice.key in set_by_old_clock:
            _retime(db, person, notice.key, notice.at - step)


def restore_snoozes(db: Connection, person: PersonId) -> None:
    """The reverse of `rewind_snoozes`, once the marks are back."""
    already = told(db, person)
    for notice in stored(db, person):
        if notice.kind == "snoozed" and notice.key in already:
            end_snooze(db, person, notice.task)
        elif notice.kind == "snoozed":
            _retime(db, person, notice.key, _snooze_named(notice.key).at)


def _snooze_named(key: str) -> Notice:
    _, task, until = key.split(":")
    return Notice(key, "snoozed", TaskId(task), datetime.fromtimestamp(float(until), UTC))


def _retime(db: Connection, person: PersonId, key: str, at: datetime) -> None:
    named = (notices.c.person_id == person, notices.c.key == key)
    db.execute(update(notices).where(*named), {"tell_at": at})
