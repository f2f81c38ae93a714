"""The model's tools for memories, reminders and settings."""

import asyncio
from dataclasses import replace
from datetime import date, datetime, timedelta
from functools import partial

from pydantic import Field
from sqlalchemy import Connection

from harness.agent.confirmation import Effect
from harness.agent.toolbox import Arguments, Tool, Toolbox
from harness.coaching import reminders, settings, times
from harness.coaching.forgetting import forget_memory
from harness.coaching.recurrence import next_ring, repeat_rule
from harness.coaching.setting_words import FOR_THE_MODEL, read_setting
from harness.context.markup import data, element
from harness.memory import memories
from harness.memory.memories import AlreadyKnown, Memory, MemoryType
from harness.messages.codec import digest
from harness.messages.errors import CoachError
from harness.messages.words import full_date
from harness.tasks.dates import parse_iso


class Named(Arguments):
    id: str


class SaveMemory(Arguments):
    type: MemoryType
    content: str
    until: date | None = Field(None, description="its last day")


class UpdateMemory(Named):
    content: str
    type: MemoryType | None = None
    until: date | None = None


class SetReminder(Arguments):
    at: str
    text: str
    repeat: str | None = Field(None, description="daily, weekdays, weekly, monthly, mon,thu")
    uuid: str | None = Field(None, description="a task that it is about")


class ChangeSetting(Arguments):
    name: str = Field(json_schema_extra={"enum": list(FOR_THE_MODEL)})
    value: str


async def save_memory(box: Toolbox, asked: SaveMemory) -> str:
    try:
        saved = await box.database.write(
            lambda db: memories.save(db, box.actor, asked.type, asked.content, asked.until)
        )
    except AlreadyKnown as twin:
        known = element("memory", data(twin.known.content), id=twin.known.name)
        return f"Not saved: it is nearly the same as {known}. Update that one if it has changed."
    return f"Saved as {saved.name}."


async def list_memories(box: Toolbox, _: Arguments) -> str:
    known = await box.database.read(partial(memories.visible, actor=box.actor))
    lines = (element("memory", data(m.content), id=m.name, type=m.type) for m in known)
    return "\n".join(lines) or "There are none."


async def update_memory(box: Toolbox, asked: UpdateMemory) -> str:
    def update(db: Connection) -> None:
        memories.revise(db, box.actor, _updated(memories.find(db, box.actor, asked.id), asked))

    await box.database.write(update)
    return "Updated."


async def effects_of_updating(box: Toolbox, asked: UpdateMemory) -> list[Effect]:
    old = await box.database.read(partial(memories.find, actor=box.actor, name=asked.id))
    new = _updated(old, asked)
    # A memory is erased once its last day has passed.
    ends_sooner = (new.last_day or date.max) < (old.last_day or date.max)
    until = f" (until {full_date(new.last_day, box.actor.now)})" if new.last_day else ""
    was = f"{old.content} → " if old.content != new.content else ""
    preview, changed = f"Change the memory: {was}{new.content}{until}", (old.name,) * (new != old)
    return [Effect("a memory", digest(old), preview, changed, ends_sooner)]


def _updated(old: Memory, asked: UpdateMemory) -> Memory:
    last_day = asked.until if "until" in asked.model_fields_set else old.last_day
    return replace(old, content=asked.content, type=asked.type or old.type, last_day=last_day)


async def effects_of_deleting(box: Toolbox, asked: Named) -> list[Effect]:
    old = await box.database.read(partial(memories.find, actor=box.actor, name=asked.id))
    return [Effect("a memory", digest(old), f"Forget for good: {old.content}", (old.name,), True)]


async def delete_memory(box: Toolbox, asked: Named) -> str:
    await box.database.write(partial(forget_memory, actor=box.actor, name=asked.id))
    return "Forgotten. Do not repeat it or save it again."


async def set_reminder(box: Toolbox, asked: SetReminder) -> str:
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
    task = (await box.service.require(actor, [asked.uuid]))[asked.uuid].uuid if asked.uuid else None
    added = await box.database.write(
        lambda db: reminders.add(db, actor, asked.text, at, rule, task)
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
    kept = await box.database.read(partial(reminders.visible, actor=box.actor))
    for reminder in kept:
        if reminder.name == asked.id.strip():
            preview = f"Cancel the reminder: {reminder.wording(box.actor.now)}"
            return [Effect("a reminder", digest(reminder.text), preview, (reminder.name,))]
    raise CoachError("That reminder has already rung or been cancelled.")


async def change_setting(box: Toolbox, asked: ChangeSetting) -> str:
    if asked.name not in FOR_THE_MODEL:
        raise CoachError("Only the person can change that setting, with /set.")
    values = await asyncio.to_thread(read_setting, asked.name, asked.value, box.actor)
    return await box.database.write(partial(settings.change, actor=box.actor, values=values))


PERSONAL_TOOLS = (
    Tool(
        "save_memory", "Remember a lasting fact.", SaveMemory, save_memory, "Remembering", "memory"
    ),
    Tool("list_memories", "List memories.", Arguments, list_memories, "Looking at my notes"),
    Tool(
        "update_memory",
        "Rewrite a memory.",
        UpdateMemory,
        update_memory,
        "Updating a memory",
        "memory",
        effects_of_updating,
    ),
    Tool(
        "delete_memory",
        "Forget a memory for good.",
        Named,
        delete_memory,
        "Forgetting",
        "memory",
        effects_of_deleting,
    ),
    Tool(
        "set_reminder",
        "Message the person at a time.",
        SetReminder,
        set_reminder,
        "Setting a reminder",
        "reminder",
    ),
    Tool(
        "list_reminders", "List reminders.", Arguments, list_reminders, "Looking at your reminders"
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
    Tool(
        "change_setting",
        "timezone: an IANA name, when they travel. pause: no nudges until a time. "
        "morning, evening, weekly: 08:30. quiet, hours: 22:00-07:00. days: mon-fri. lead: 30m. "
        "changes: all or important. Most take off.",
        ChangeSetting,
        change_setting,
        "Changing a setting",
        "setting",
    ),
)
