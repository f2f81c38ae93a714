"""A series that follows a `Rule`, as records: its template, and which instances are due to be made.

The template is a `recurring` task, so the shell's reports leave it out. Its own period and mask
keep Taskwarrior from making anything of it. Its dates are those of the first instance.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from datetime import UTC, date, datetime, time, timedelta, tzinfo
from itertools import islice
from uuid import UUID, uuid5
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from harness.common.clock import When
from harness.common.ids import TaskId
from harness.dates.rules import Rule
from harness.dates.stored import stamp, write_stored
from harness.dates.times import wall_clock
from harness.tasks.task import (
    NEWEST,
    PASSED,
    RULE,
    SERIES,
    SERIES_FIELDS,
    SLOT,
    VOLATILE,
    ZONE,
    Task,
    changed_fields,
)
from harness.taskwarrior.records import Record, without

DORMANT = {"status": "recurring", "recur": "50y", "mask": "X" * 32}
"""The mask says that Taskwarrior has made those already. A longer period overflows on 2.6."""
KEPT_AFTER_LAST = timedelta(days=90)
"""The template of a series that has run out, so that an Undo can still bring it back."""
TIMING = ("due", "scheduled", "wait")
"""Each instance has these dates of its own."""
NOT_COPIED = VOLATILE | SERIES_FIELDS | {"parent", "imask", "recur", "rtype", "start", "end"}

Slot = When
"""An instance's place in its series: a day, or a wall-clock time with no zone."""


@dataclass(frozen=True)
class Newest:
    """The last instance made. Those before it are never made again, even once purged."""

    slot: Slot
    uuid: TaskId
    number: int = 1

    def __str__(self) -> str:
        return f"{self.slot.isoformat()} {self.uuid} {self.number}"


def newest_of(series: Task) -> Newest | None:
    try:
        slot, uuid, number = str(series.record.get(NEWEST)).split()
        return Newest(_read_slot(slot), TaskId(str(UUID(uuid))), int(number))
    except ValueError:
        return None


def slot_of(instance: Task) -> Slot | None:
    try:
        return _read_slot(str(instance.record.get(SLOT)))
    except ValueError:
        return None


def on_wall(when: When, zone: tzinfo | None) -> Slot:
    if isinstance(when, datetime):
        return when.astimezone(zone).replace(tzinfo=None, second=0, microsecond=0, fold=0)
    return when


def in_zone(slot: Slot, zone: tzinfo | None) -> When:
    return wall_clock(slot.date(), slot.time(), zone) if isinstance(slot, datetime) else slot


def day_of_slot(slot: Slot) -> date:
    return slot.date() if isinstance(slot, datetime) else slot


def slots_from(rule: Rule, first: Slot) -> Iterator[Slot]:
    """Including `first`. UTC stands for a wall clock that never changes."""
    if rule.times:
        at = first if isinstance(first, datetime) else datetime.combine(first, time())
        after = at - timedelta(seconds=1)
    else:
        after = datetime.combine(day_of_slot(first), time())
    return (on_wall(when, UTC) for when in rule.occurrences(UTC, after.replace(tzinfo=UTC)))


def slots_after(rule: Rule, slot: Slot) -> Iterator[Slot]:
    step = timedelta(minutes=1) if isinstance(slot, datetime) else timedelta(days=1)
    return slots_from(rule, slot + step)


def unmade_slots(series: Task) -> Iterator[Slot]:
    """Those that the calendar decides: for a series that counts from finishing, only the first."""
    rule, newest = series.rule, newest_of(series)
    if rule is None or series.due is None or (newest and rule.after_completion):
        return iter(())
    if newest:
        return slots_after(rule, newest.slot)
    slots = slots_from(rule, on_wall(series.due, zone_of(series)))
    return islice(slots, 1) if rule.after_completion else slots


def zone_of(task: Task) -> tzinfo:
    """The one whose wall clock its dates were set by."""
    try:
        return ZoneInfo(str(task.record.get(ZONE)))
    except (ZoneInfoNotFoundError, ValueError, OSError):
        return task.list_zone


def wall_dates(series: Task, slot: Slot) -> dict[str, Slot]:
    """Each lies as far from `slot` on the wall clock as the template's does from its due date."""
    zone = zone_of(series)
    first = on_wall(series.due, zone) if series.due else slot
    dates: dict[str, Slot] = {}
    for name in TIMING:
        if when := series.when(name):
            at = on_wall(when, zone)
            if (
                isinstance(at, datetime)
                and isinstance(first, datetime)
                and isinstance(slot, datetime)
            ):
                dates[name] = at + (slot - first)
            else:
                dates[name] = at + (day_of_slot(slot) - day_of_slot(first))
    return dates | {"due": slot}


def dates_at(series: Task, slot: Slot, zone: tzinfo | None) -> Record:
    dates = wall_dates(series, slot).items()
    return {name: write_stored(in_zone(at, zone), series.list_zone) for name, at in dates}


def membership(series: Task, slot: Slot, zone: tzinfo | None) -> Record:
    return {SERIES: series.uuid, SLOT: slot.isoformat(), ZONE: str(zone)}


def instance_at(series: Task, slot: Slot, now: datetime, follows: str = "") -> Record:
    """`follows` is the instance whose finishing decides the date, which replicas may see apart."""
    copied = without(series.record, NOT_COPIED)
    own = {"uuid": derived_uuid(series, follows or slot.isoformat()), "entry": stamp(now)}
    dates = dates_at(series, slot, now.tzinfo)
    return copied | own | {"status": "pending"} | dates | membership(series, slot, now.tzinfo)


def derived_uuid(series: Task, name: str) -> TaskId:
    return TaskId(str(uuid5(UUID(series.uuid), name)))


def is_as_made(instance: Task, series: Task) -> bool:
    if (slot := slot_of(instance)) is None:
        return False
    made = instance_at(series, slot, datetime.fromtimestamp(0, zone_of(instance)))
    return {"uuid", "entry", PASSED}.issuperset(changed_fields(made, instance.record))


def upkeep(series: Task, members: list[Task], last: Task | None, now: datetime) -> list[Record]:
    """The records to store, in order. `last` is the newest instance, where no member is open.

    An instance is made on the first day that it concerns, or as soon as no other is open.
    """
    rule, newest = series.rule, newest_of(series)
    if rule is None or series.due is None:
        return []
    if newest and (withdrawal := _withdrawal(series, rule, newest, members, now)):
        return withdrawal
    if not (newest and rule.after_completion):
        made = _due_by_calendar(series, now, needs_one=not members)
    elif not members and (slot := _after_finishing(rule, newest, last, now)):
        made = [instance_at(series, slot, now, newest.uuid)]
    else:
        made = []
    if to_mark := made or _unmarked(series, rule, newest, members):
        number = len(to_mark) + (newest.number if newest else 0)
        newest = Newest(_read_slot(to_mark[-1][SLOT]), to_mark[-1]["uuid"], number)
        return [*made, series.record | {NEWEST: str(newest)}]
    if newest and not members and now.date() - day_of_slot(newest.slot) > KEPT_AFTER_LAST:
        return [series.record | {"status": "deleted", "end": stamp(now)}]
    return []


def after_travel(members: list[Task], now: datetime) -> list[Record]:
    return [record for member in members if (record := _after_travel(member, now))]


def is_withdrawn(record: Record) -> bool:
    """Unlike a skipped instance, it may be made again."""
    return record["status"] == "deleted" and SERIES not in record and SLOT in record


def _due_by_calendar(series: Task, now: datetime, *, needs_one: bool) -> list[Record]:
    today = now.date()
    missed: list[Slot] = []
    slots: list[Slot] = []
    for slot in unmade_slots(series):
        if day_of_slot(slot) < today:
            missed.append(slot)
        elif _first_day(series, slot) <= today or (needs_one and not (missed or slots)):
            slots.append(slot)
        else:
            break
    if missed and not (slots and day_of_slot(slots[0]) == today):
        slots.insert(0, missed.pop())
    made = [instance_at(series, slot, now) for slot in slots]
    if missed and NEWEST in series.record:
        made[0][PASSED] = str(len(missed))
    return made


def _unmarked(series: Task, rule: Rule, newest: Newest | None, members: list[Task]) -> list[Record]:
    """The next instance, if a crash fell between storing it and marking it on the template."""
    if newest and all(member.uuid == newest.uuid for member in members):
        return []  # The usual case, in which the rule need not be worked out again.
    if newest and rule.after_completion:
        uuid = derived_uuid(series, newest.uuid)
    elif slot := next(unmade_slots(series), None):
        uuid = derived_uuid(series, slot.isoformat())
    else:
        return []
    return [member.record for member in members if member.uuid == uuid and slot_of(member)]


def _first_day(series: Task, slot: Slot) -> date:
    return min(map(day_of_slot, wall_dates(series, slot).values()))


def _after_finishing(rule: Rule, newest: Newest, last: Task | None, now: datetime) -> Slot | None:
    if rule.count and newest.number >= rule.count:
        return None
    ended = on_wall((last and last.moment("end")) or now, now.tzinfo)
    day = day_of_slot(ended)
    if last and last.status == "deleted":
        day = max(day, day_of_slot(newest.slot))  # Skipping one must not bring the next nearer.
    if rule.frequency == "MINUTELY":
        return ended + timedelta(minutes=rule.interval)
    period = Rule(rule.frequency, day, rule.times[:1], rule.interval, until=rule.until)
    return next(slots_after(period, day), None)


def _withdrawal(
    series: Task, rule: Rule, newest: Newest, members: list[Task], now: datetime
) -> list[Record]:
    """Takes back an instance that was made only because one was closed that is now open again."""
    early = next((member for member in members if member.uuid == newest.uuid), None)
    if early is None or not (rule.after_completion or _first_day(series, newest.slot) > now.date()):
        return []
    for member in members:
        if member is early or (slot := slot_of(member)) is None:
            continue
        if rule.after_completion:
            precedes = derived_uuid(series, member.uuid) == early.uuid
        else:
            precedes = next(slots_after(rule, slot), None) == newest.slot
        if precedes and is_as_made(early, series):
            apart = without(early.record, {SERIES})
            before = replace(newest, slot=slot, uuid=member.uuid, number=newest.number - 1)
            return [
                series.record | {NEWEST: str(before)},
                apart | {"status": "deleted", "end": stamp(now)},
            ]
    return []


def _after_travel(instance: Task, now: datetime) -> Record | None:
    """An instance that was not moved keeps its wall-clock times in the person's new zone."""
    old, slot = zone_of(instance), slot_of(instance)
    if str(old) == str(now.tzinfo) or slot is None or instance.due is None:
        return None
    if on_wall(instance.due, old) != on_wall(in_zone(slot, old), old):
        return None
    dates = {
        name: write_stored(in_zone(on_wall(when, old), now.tzinfo), instance.list_zone)
        for name in TIMING
        if isinstance(when := instance.when(name), datetime)
    }
    return instance.record | dates | {ZONE: str(now.tzinfo)} if dates else None


def as_template(
    record: Record, rule: Rule, first: Slot, list_zone: tzinfo, now: datetime
) -> Record:
    due = write_stored(in_zone(first, now.tzinfo), list_zone)
    return record | DORMANT | {"due": due, RULE: str(rule), ZONE: str(now.tzinfo)}


def _read_slot(text: str) -> Slot:
    return datetime.fromisoformat(text) if "T" in text else date.fromisoformat(text)
