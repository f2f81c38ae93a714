"""What the coach remembers."""

from dataclasses import asdict
from functools import partial

from adapters.web.backend import Backend
from adapters.web.views.view import PageView, Query
from adapters.web.wire import Json
from harness.common.words import full_date
from harness.features.memory import memories
from harness.people.person import Actor

MEMORY = r"[0-9a-f]{8}"


async def memory_board(backend: Backend, actor: Actor, _: Query) -> Json:
    known = await backend.database.read(partial(memories.visible, actor=actor))
    return {
        "memories": [
            asdict(memory) | {"last_day": memory.last_day and full_date(memory.last_day, actor.now)}
            for memory in known
        ],
        "characters": sum(len(memory.content) for memory in known),
        "most_memories": memories.MAX_MEMORIES,
        "most_characters": memories.MAX_CHARACTERS,
        "can_share": bool(actor.person.preferences.scopes),
    }


VIEW = PageView(
    {"memories": memory_board},
    {
        "add_memory": (),
        "edit_memory": (MEMORY,),
        "share_memory": (MEMORY, "yes|"),
        "delete_memory": (MEMORY,),
    },
)
