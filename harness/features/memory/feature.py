"""Memory: what the coach knows of a person, and forgetting it."""

from collections.abc import Iterator
from datetime import timedelta
from functools import partial
from typing import Any

from sqlalchemy import Connection, delete

from harness.agent.context.markup import data, element
from harness.common.errors import CoachError
from harness.common.ids import Account
from harness.dispatch.commands import split_verb
from harness.dispatch.feature import Command, ContextPart, Feature, Registry, Undoer, View, on
from harness.dispatch.request import CardEdit, Request, Result
from harness.features.memory import buttons, memories
from harness.features.memory.memories import MEMORIES, TYPES, Memory
from harness.features.memory.sharing import SHARE_MEMORY
from harness.features.memory.tables import memories as table
from harness.features.memory.tools import memory_tools
from harness.features.memory.view import memory_list
from harness.messages.events import Erased, EventHub
from harness.messages.reply import Choices, Reply, reply
from harness.people.person import Actor
from harness.store.database import Database
from harness.store.journal import Entry
from harness.tasks.tasklist import TaskList

KEPT_PAST_LAST_DAY = timedelta(days=2)


def memory_feature(features: Registry, database: Database, events: EventHub) -> Feature:
    async def context(actor: Actor, _: TaskList) -> ContextPart:
        known = await database.read(partial(memories.visible, actor=actor))
        return ContextPart(list(_memories(known)), precedes_tasks=True)

    async def finish_erasing(actor: Actor, _: Account, entries: list[Entry]) -> None:
        if any(entry.kind == "memory" and not entry.subject for entry in entries):
            events.publish(actor.person_id, Erased())
            await database.scrub()

    return Feature(
        commands=[
            Command("memory", _memory, "What I remember about you"),
            Command("forget", _forget, "Erase memories and conversations"),
        ],
        actions=[
            on(buttons.OPEN_MEMORIES, _open_from_panel),
            on(buttons.ADD_MEMORY, buttons.add_memory),
            on(buttons.EDIT_MEMORY, buttons.edit_memory),
            on(buttons.RETYPE_MEMORY, buttons.retype_memory),
            on(SHARE_MEMORY, buttons.share_memory),
            on(buttons.DELETE_MEMORY, partial(buttons.delete_memory, features)),
            on(buttons.FORGET_EVERYTHING, partial(buttons.forget_everything, features)),
            on(buttons.FORGET_NOTHING, buttons.forget_nothing),
        ],
        views=[View(MEMORIES.name, partial(memory_list, database), is_private=True)],
        tools=memory_tools(features),
        undo=[Undoer("memory", memories.undo, MEMORIES.name, final_subject="")],
        context=[context],
        on_answered=[finish_erasing],
        export=[_export],
        expired=[
            lambda now: delete(table).where(table.c.last_day < (now - KEPT_PAST_LAST_DAY).date())
        ],
    )


async def _memory(request: Request, words: str) -> Reply:
    verb, rest = split_verb(words)
    if verb == "add":
        await buttons.add_typed_memory(request, rest)
        return reply()
    if verb not in ("", "list", "show", "edit", "delete"):
        raise CoachError("/memory lists what I remember.", remedy="/memory add TEXT adds to it.")
    return await memory_list(request.database, request.actor)


async def _forget(request: Request, words: str) -> Reply:
    if words.lower() not in ("", "all", "everything", "me"):
        raise CoachError(
            "/forget erases everything that I remember, so I have erased nothing.",
            remedy="To forget one thing, delete it in /memory.",
        )
    request.require_unscoped("/forget")
    asked = request.actor.now.isoformat()
    confirm = buttons.FORGET_EVERYTHING.button("Confirm", asked, style="danger")
    return reply(
        "This erases all my memories of you and all our stored conversations, for good. "
        "Your tasks, reminders, goals and settings stay.",
        Choices((confirm, buttons.FORGET_NOTHING.button("Cancel"))),
    )


async def _open_from_panel(request: Request) -> Result:
    if request.surface.platform.panel != "tab":
        return await memory_list(request.database, request.actor)
    listed = await memory_list(request.database, request.actor, "panel")
    return CardEdit(lambda _: listed)


def _memories(memories: list[Memory]) -> Iterator[str]:
    def one(memory: Memory) -> str:
        until = {"until": memory.last_day} if memory.last_day else {}
        return element("memory", data(memory.content), id=memory.name, **until)

    groups = {type_: "".join(one(m) for m in memories if m.type == type_) for type_ in TYPES}
    yield element("memories", "".join(element(name, held) for name, held in groups.items() if held))


def _export(db: Connection, actor: Actor) -> dict[str, list[Any]]:
    return {
        "memories": [
            {"type": memory.type, "content": memory.content}
            | ({"last_day": str(memory.last_day)} if memory.last_day else {})
            for memory in memories.visible(db, actor)
        ]
    }
