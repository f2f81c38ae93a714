"""The model's tools for reminders."""

import re
from collections.abc import Mapping
from dataclasses import replace
from datetime import UTC, datetime, time, timedelta
from functools import partial
from itertools import islice, takewhile

from pydantic import Field

from harness.agent.context.markup import changes_made, data, element
from harness.common.clock import When
from harness.common.codec import digest
from harness.common.errors import CoachError
from harness.common.ids import SurfaceName
from harness.common.words import day_of, full_date
from harness.dates.repeats import read_rules
from harness.dates.rules import MAX_COUNT, Rule
from harness.dates.spelling import unreadable
from harness.dates.stored import parse_iso
from harness.dispatch.confirmation import Effect
from harness.dispatch.tools import Arguments, Named, Surprise, Tool, Toolbox
from harness.features.reminders import one_ring, reminders
from harness.features.reminders.rings import rings_after
from harness.messages.surface import Surface
from harness.scheduler import times
from harness.store import journal
from harness.tasks.search import folded


class SetReminder(Arguments):
    at: str
    text: str
    repeat: str | None = Field(None, description="daily, weekdays, mon,thu, or an RRULE")
    uuid: str | None = Field(None, description="its task")
    check_in: bool = Field(False, description="you write it then; text says why")


class ChangeRing(Named):
    ring: str | None = Field(None, description="its day or time; default the next")
    to: str | None = Field(None, description="omit to skip it")


def read_repeat(text: str, first: datetime, now: datetime) -> Rule:
    """An RRULE or words. `first` is in the person's zone, and gives what they leave out."""
    if "FREQ=" in text.upper():
        rule, end = Rule.parse(text, first), re.search(r"UNTIL=(\d{8}T\d{6}Z?)", text.upper())
        if rule.count:
            # A rule counts from the start of its first day, and the model from `at`.
            return replace(rule, count=rule.count + _rings_before(rule, first))
        return _ended_at(rule, parse_iso(end[1], now.tzinfo or UTC), first) if end else rule
    at = first.time().replace(second=0, microsecond=0)
    for words in (text, f"every {text}"):
        for phrase in (f"{words} starting {first.date()}", words):
            if len(rules := read_rules(phrase, now, at)) == 1:
                return rules[0]
    raise unreadable(text, "one repeat", "“daily”, “mon,thu” or FREQ=MONTHLY;BYDAY=2TU")


def _rings_before(rule: Rule, first: datetime) -> int:
    return sum(at < first.time() for at in rule.times) if rule.start == first.date() else 0


def _ended_at(rule: Rule, end: When, first: datetime) -> Rule:
    """A rule ends with a whole day, so an end part way through one becomes a count."""
    assert isinstance(end, datetime)
    rule = replace(rule, until=end.astimezone(first.tzinfo).date())
    if not rule.next_after(end.astimezone(first.tzinfo)):
        return rule
    eve = datetime.combine(rule.start, time(), first.tzinfo) - timedelta(seconds=1)
    rings = takewhile(lambda at: at.timestamp() <= end.timestamp(), rings_after(rule, eve))
    if not 0 < (total := len(list(islice(rings, MAX_COUNT + 1)))) <= MAX_COUNT:
        raise CoachError("I cannot end that repeat at that time.", remedy="Give UNTIL as a date.")
    return replace(rule, count=total, until=None)


async def set_reminder(
    served: Mapping[SurfaceName, Surface], box: Toolbox, asked: SetReminder
) -> str:
    actor = box.actor
    when = parse_iso(asked.at, actor.person.zone)
    local = times.arrival(when, actor.person.preferences, actor.now).astimezone(actor.person.zone)
    at = when if isinstance(when, datetime) else local
    rule = read_repeat(asked.repeat, local, actor.now) if asked.repeat else None
    if rule:
        at = max(local, actor.now + timedelta(minutes=1), key=datetime.timestamp)
    # Words sent while the coach was down may name a time that has since passed: that rings late.
    elif at < (box.sent_at or actor.now) - reminders.LATE:
        raise CoachError(f"{full_date(at, actor.now)} has already passed.")
    task = (await box.tasks.require(actor, [asked.uuid]))[asked.uuid] if asked.uuid else None
    uuid, check_in = task.uuid if task else None, None
    if asked.check_in:
        if task and not (task.is_open or task.is_series):
            raise CoachError("That task is closed, so there is nothing to check in on.")
        check_in = reminders.CheckIn(actor.now, task.record if task else None)
        # One that repeats would otherwise end with the first instance.
        uuid = task.parent if rule and task and task.series else uuid
    added = await box.database.write(
        lambda db: reminders.add(
            db, actor, asked.text, at, rule, uuid, served=served, check_in=check_in
        )
    )
    remarks = [reminders.where_it_rings(replace(actor, surface=added.surface), served)]
    remarks += [
        f" They already have {other.name}: {other.wording(actor.now)}"
        for other in await box.database.read(partial(reminders.visible, actor=actor))
        if other.name != added.name and folded(other.text) == folded(added.text)
        if abs(other.ring_at - added.ring_at) < timedelta(hours=1)
    ]
    said = data(f"Set as {added.name}: {added.wording(actor.now)}{''.join(remarks)}")
    # A repeat may begin on another day, and an hour that the clocks skip is moved.
    first = added.ring_at.astimezone(actor.person.zone)
    is_then = first == when if isinstance(when, datetime) else day_of(first, actor.now) == when
    return said if is_then and first >= actor.now and not any(remarks) else Surprise(said)


async def list_reminders(box: Toolbox, _: Arguments) -> str:
    kept = await box.database.read(partial(reminders.visible, actor=box.actor))
    lines = (element(r.kind.lower(), data(r.wording(box.actor.now)), id=r.name) for r in kept)
    return "\n".join(lines) or "There are none."


async def cancel_reminder(box: Toolbox, asked: Named) -> str:
    await box.database.write(partial(reminders.cancel, actor=box.actor, name=asked.id))
    return "Cancelled."


async def effects_of_cancelling(box: Toolbox, asked: Named) -> list[Effect]:
    reminder = await box.database.read(partial(reminders.find, actor=box.actor, name=asked.id))
    preview = f"Cancel the reminder: {reminder.wording(box.actor.now)}"
    return [Effect("a reminder", digest(reminder.text), preview, (reminder.name,))]


async def change_ring(
    served: Mapping[SurfaceName, Surface], box: Toolbox, asked: ChangeRing
) -> str:
    actor = box.actor
    ring, to = (parse_iso(at, actor.person.zone) if at else None for at in (asked.ring, asked.to))
    if to:
        await box.database.write(lambda db: one_ring.move(db, actor, asked.id, ring, to, served))
    else:
        await box.database.write(lambda db: one_ring.skip(db, actor, asked.id, ring))
    entries = await box.database.read(lambda db: journal.entries_of(db, actor.person_id, actor.key))
    # A moved ring is a reminder of its own, whose id the model needs.
    said = changes_made(entries[-2 if to else -1 :], 2)
    # Which ring is the next, the model can only guess.
    return said if ring else Surprise(said)


async def effects_of_changing(box: Toolbox, asked: ChangeRing) -> list[Effect]:
    reminder = await box.database.read(partial(reminders.find, actor=box.actor, name=asked.id))
    now, zone = box.actor.now, box.actor.person.zone
    ring = full_date(parse_iso(asked.ring, zone) if asked.ring else reminder.ring_at, now)
    change = f"Move {ring} to {full_date(parse_iso(asked.to, zone), now)}" if asked.to else ""
    preview = f"{change or f'Skip {ring}'}: {reminder.text}"
    return [Effect("a reminder", digest(reminder.text, ring), preview, (reminder.name,))]


def reminder_tools(served: Mapping[SurfaceName, Surface]) -> list[Tool]:
    add = partial(set_reminder, served)
    return [
        Tool(
            "set_reminder",
            'For "remind me", and with check_in for "check in".',
            SetReminder,
            add,
            "Setting a reminder",
            "reminder",
        ),
        Tool(
            "list_reminders",
            "List reminders.",
            Arguments,
            list_reminders,
            "Looking at your reminders",
        ),
        Tool(
            "change_ring",
            "Skip or move one ring of a reminder.",
            ChangeRing,
            partial(change_ring, served),
            "Changing a reminder",
            "reminder",
            effects_of_changing,
        ),
        Tool(
            "cancel_reminder",
            "Cancel a reminder.",
            Named,
            cancel_reminder,
            "Cancelling a reminder",
            "reminder",
            effects_of_cancelling,
        ),
    ]
