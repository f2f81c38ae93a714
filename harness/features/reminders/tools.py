"""The model's tools for reminders."""

from collections.abc import Mapping
from datetime import datetime, timedelta
from functools import partial

from pydantic import Field

from harness.agent.context.markup import data, element
from harness.common.codec import digest
from harness.common.errors import CoachError
from harness.common.ids import SurfaceName
from harness.common.words import full_date
from harness.dates.stored import parse_iso
from harness.dispatch.confirmation import Effect
from harness.dispatch.tools import Arguments, Named, Tool, Toolbox
from harness.features.reminders import reminders
from harness.features.reminders.recurrence import next_ring, repeat_rule
from harness.messages.surface import Surface
from harness.scheduler import times


class SetReminder(Arguments):
    at: str
    text: str
    repeat: str | None = Field(None, description="daily, weekdays, weekly, monthly, mon,thu")
    uuid: str | None = Field(None, description="a task that it is about")


async def set_reminder(
    served: Mapping[SurfaceName, Surface], box: Toolbox, asked: SetReminder
) -> str:
    actor = box.actor
    when = parse_iso(asked.at, actor.person.zone)
    local = times.arrival(when, actor.person.preferences, actor.now).astimezone(actor.person.zone)
    at = when if isinstance(when, datetime) else local
    rule = repeat_rule(asked.repeat, local) if asked.repeat else None
    if rule:
        at = next_ring(rule, max(local - timedelta(seconds=1), actor.now, key=datetime.timestamp))
    # Words sent while the coach was down may name a time that has since passed: that rings late.
    elif at < (box.sent_at or actor.now) - reminders.LATE:
        raise CoachError(f"{full_date(at, actor.now)} has already passed.")
    task = (await box.tasks.require(actor, [asked.uuid]))[asked.uuid].uuid if asked.uuid else None
    added = await box.database.write(
        lambda db: reminders.add(db, actor, asked.text, at, rule, task, served=served)
    )
    return f"Set as {added.name}: {data(added.wording(actor.now))}"


async def list_reminders(box: Toolbox, _: Arguments) -> str:
    kept = await box.database.read(partial(reminders.visible, actor=box.actor))
    lines = (element("reminder", data(r.wording(box.actor.now)), id=r.name) for r in kept)
    return "\n".join(lines) or "There are none."


async def cancel_reminder(box: Toolbox, asked: Named) -> str:
    await box.database.write(partial(reminders.cancel, actor=box.actor, name=asked.id))
    return "Cancelled."


async def effects_of_cancelling(box: Toolbox, asked: Named) -> list[Effect]:
    reminder = await box.database.read(partial(reminders.find, actor=box.actor, name=asked.id))
    preview = f"Cancel the reminder: {reminder.wording(box.actor.now)}"
    return [Effect("a reminder", digest(reminder.text), preview, (reminder.name,))]


def reminder_tools(served: Mapping[SurfaceName, Surface]) -> list[Tool]:
    add = partial(set_reminder, served)
    return [
        Tool(
            "set_reminder",
            "Message the person at a time.",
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
            "cancel_reminder",
            "Cancel a reminder.",
            Named,
            cancel_reminder,
            "Cancelling a reminder",
            "reminder",
            effects_of_cancelling,
        ),
    ]
