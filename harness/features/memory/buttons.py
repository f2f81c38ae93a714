"""The memory dashboard's buttons and forms."""

import re
from collections.abc import Callable
from dataclasses import replace
from datetime import datetime, timedelta
from functools import partial

from sqlalchemy import Connection

from harness.common.errors import ALREADY_ANSWERED, CoachError
from harness.dispatch import receipts
from harness.dispatch.feature import Registry
from harness.dispatch.request import CardEdit, Request, Result, Toast, ask
from harness.features.memory import memories
from harness.features.memory.memories import TYPES, Memory, MemoryType
from harness.features.memory.sharing import SHARE_MEMORY, offer_to_share
from harness.messages.reply import ActionType, Choices, Field, Form, Reply, reply
from harness.people.person import Actor

OPEN_MEMORIES = ActionType[()]("open_memories")
ADD_MEMORY = ActionType[()]("add_memory")
EDIT_MEMORY = ActionType[str]("edit_memory")
RETYPE_MEMORY = ActionType[str, str]("retype_memory")
DELETE_MEMORY = ActionType[str]("delete_memory")
FORGET_EVERYTHING = ActionType[str]("forget_everything")
FORGET_NOTHING = ActionType[()]("forget_nothing")

CONFIRM_WITHIN = timedelta(minutes=10)
_TYPED = re.compile(r"(?:([A-Za-z]+)\s*:|([a-z]+)\s)(.+)", re.DOTALL)
"""With a capital and no colon, "Vision is poor at night" is a sentence."""


async def add_typed_memory(request: Request, typed: str) -> None:
    """ "vision: run a marathon". With no type in front, it is a preference."""
    found = _TYPED.fullmatch(typed.strip())
    type_ = _type(found[1] or found[2]) if found else None
    content = found[3] if found and type_ else typed
    await _save(request, type_ or "preference", content)


async def _save(request: Request, type_: MemoryType, content: str) -> None:
    saved = await request.write(lambda db, who: memories.save(db, who, type_, content))
    await offer_to_share(request.tasks, request.actor, saved)


async def add_memory(request: Request) -> Result:
    if (values := request.values) is None:
        prompt = "Reply to this with what I should remember. You can start with its type "
        prompt += f"({', '.join(TYPES)}), as in “vision: run a marathon”."
        return await ask(request, ADD_MEMORY(), _form(None), prompt)
    if type_ := _type(values.get("type", "")):
        await _save(request, type_, values["text"])
    else:
        await add_typed_memory(request, values["text"])
    return None


async def edit_memory(request: Request, name: str) -> Result:
    if request.values is None:
        memory = await request.read(lambda db, who: memories.find(db, who, name))
        prompt = f"Reply to this with the new wording of: {memory.content}"
        return await ask(request, EDIT_MEMORY(name), _form(memory), prompt)

    def edited(memory: Memory) -> Memory:
        changed = request.changed_values({"text": memory.content, "type": memory.type})
        type_ = _type(changed.get("type", "")) or memory.type
        return replace(memory, content=changed.get("text", memory.content), type=type_)

    await _revise(request, name, edited)
    return None


async def retype_memory(request: Request, name: str, new_type: str = "") -> Result:
    if type_ := _type(new_type):
        await _revise(request, name, lambda memory: replace(memory, type=type_))
        return CardEdit(lambda _: Reply(()))
    memory = await request.read(lambda db, who: memories.find(db, who, name))
    others = (RETYPE_MEMORY.button(t.capitalize(), name, t) for t in TYPES if t != memory.type)
    return reply(f"Which type is “{memory.content}”?", Choices(tuple(others)))


async def share_memory(request: Request, name: str, shared: str) -> Result:
    request.require_unscoped("Sharing")
    await _revise(request, name, lambda memory: replace(memory, is_shared=bool(shared)))
    return CardEdit(partial(receipts.without_offer, SHARE_MEMORY(name, shared)))


async def delete_memory(features: Registry, request: Request, name: str) -> Result:
    await request.write(lambda db, who: memories.forget(features, db, who, name))
    return None


async def forget_everything(features: Registry, request: Request, asked_at: str) -> Result:
    request.require_unscoped("/forget")
    assert request.card is not None
    if not request.still_offers(FORGET_EVERYTHING):
        return Toast(ALREADY_ANSWERED)
    if abs(request.actor.clock() - datetime.fromisoformat(asked_at)) > CONFIRM_WITHIN:
        raise CoachError(
            "That question has expired, so nothing was erased.", remedy="Send /forget."
        )
    card = request.card.id
    await request.write(lambda db, who: memories.forget_everything(features, db, who, card))
    return CardEdit(lambda _: Reply(()))


async def forget_nothing(request: Request) -> Result:
    is_open = request.still_offers(FORGET_NOTHING)
    return CardEdit(lambda _: reply("Nothing was erased.")) if is_open else None


async def _revise(request: Request, name: str, change: Callable[[Memory], Memory]) -> None:
    def revise(db: Connection, actor: Actor) -> None:
        memories.revise(db, actor, change(memories.find(db, actor, name)))

    await request.write(revise)


def _type(word: str) -> MemoryType | None:
    return next((type_ for type_ in TYPES if type_ == word.lower()), None)


def _form(memory: Memory | None) -> Form:
    content, type_ = (memory.content, memory.type) if memory else ("", "preference")
    fields = (
        Field("text", "What to remember", content, required=True, multiline=True),
        Field("type", "Type", type_, required=True, options=TYPES),
    )
    return Form("Edit a memory" if memory else "Add a memory", fields)
