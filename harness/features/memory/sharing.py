"""Offering to share a vision with the scoped chat that it is about."""

import re

from harness.dispatch import receipts
from harness.features.memory.memories import Memory
from harness.messages.reply import ActionType
from harness.people.person import Actor
from harness.tasks.reader import TaskReader

SHARE_MEMORY = ActionType[str, str]("share_memory")


async def offer_to_share(tasks: TaskReader, actor: Actor, memory: Memory) -> None:
    """A vision is about a scope if it names one of its projects."""
    scopes = actor.person.preferences.scopes
    if memory.type != "vision" or not scopes or actor.scope.is_scoped:
        return
    in_use = {task.project for task in (await tasks.list_of(actor)).open}
    said = _spaced(memory.content)
    surfaces = [
        surface
        for surface, scope in scopes.items()
        if not memory.is_seen_on(surface, actor.person)
        if any(
            _spaced(name) in said
            for project in filter(scope.admits, {*in_use, *scope.projects})
            for name in project.split(".")
        )
    ]
    if surfaces:
        button = SHARE_MEMORY.button(receipts.share_label(surfaces), memory.name, "yes")
        await tasks.lists.database.write(lambda db: receipts.offer(db, actor, button))


def _spaced(words: str) -> str:
    return " {} ".format(" ".join(re.findall(r"[^\W_]+", words.casefold())))
