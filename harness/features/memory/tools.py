"""The model's tools for memories."""

from dataclasses import replace
from datetime import date
from functools import partial

from pydantic import Field
from sqlalchemy import Connection

from harness.agent.context.markup import data, element
from harness.common.codec import digest
from harness.common.words import full_date
from harness.dispatch.confirmation import Effect
from harness.dispatch.feature import Registry
from harness.dispatch.tools import Arguments, Named, Surprise, Tool, Toolbox
from harness.features.memory import memories
from harness.features.memory.memories import AlreadyKnown, Memory, MemoryType
from harness.features.memory.sharing import offer_to_share


class SaveMemory(Arguments):
    type: MemoryType
    content: str
    until: date | None = Field(None, description="Give a passing fact a last day")


class UpdateMemory(Named):
    content: str
    type: MemoryType | None = None
    until: date | None = None


async def save_memory(box: Toolbox, asked: SaveMemory) -> str:
    try:
        saved = await box.database.write(
            lambda db: memories.save(db, box.actor, asked.type, asked.content, asked.until)
        )
    except AlreadyKnown as duplicate:
        known = element("memory", data(duplicate.known.content), id=duplicate.known.name)
        return Surprise(
            f"Not saved: it is nearly the same as {known}. Update that one if it has changed."
        )
    await offer_to_share(box.tasks, box.actor, saved)
    return f"Saved as {saved.name}."


async def list_memories(box: Toolbox, _: Arguments) -> str:
    known = await box.database.read(partial(memories.visible, actor=box.actor))
    lines = (element("memory", data(m.content), id=m.name, type=m.type) for m in known)
    return "\n".join(lines) or "There are none."


async def update_memory(box: Toolbox, asked: UpdateMemory) -> str:
    def update(db: Connection) -> Memory:
        old = memories.find(db, box.actor, asked.id)
        return memories.revise(db, box.actor, _updated(old, asked))

    await offer_to_share(box.tasks, box.actor, await box.database.write(update))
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


async def delete_memory(features: Registry, box: Toolbox, asked: Named) -> str:
    await box.database.write(lambda db: memories.forget(features, db, box.actor, asked.id))
    return "Forgotten. Do not repeat it or save it again."


def memory_tools(features: Registry) -> list[Tool]:
    forget = partial(delete_memory, features)
    return [
        Tool(
            "save_memory",
            "One short fact, told by them, that will matter next month: who they are, their aims, "
            "likes, what tends to happen, what works. Save no small talk, tasks or secrets.",
            SaveMemory,
            save_memory,
            "Remembering",
            "memory",
        ),
        Tool("list_memories", "List memories.", Arguments, list_memories, "Looking at my notes"),
        Tool(
            "update_memory",
            "Rewrite a memory, rather than add a second.",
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
            forget,
            "Forgetting",
            "memory",
            effects_of_deleting,
        ),
    ]
