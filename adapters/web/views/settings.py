"""The settings, each with the picker that it declares, and what the model has cost."""

import asyncio
from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

from adapters.web.backend import Backend
from adapters.web.views.view import PageView, Query
from adapters.web.wire import Json, drawn
from harness.dispatch.feature import Setting
from harness.dispatch.pickers import Picker
from harness.features.conversation.usage import USAGE
from harness.features.settings.view import by_topic, shown_scopes
from harness.people.person import Actor

SCOPE = Picker(hint="What a chat may see, such as slack project:work; or slack off")


async def setting_values(backend: Backend, actor: Actor, _: Query) -> Json:
    return {
        # Listing the time zones reads the disk.
        "topics": await asyncio.to_thread(_topics, backend.features.settings, actor),
        "usage": drawn(await backend.features.build(actor, USAGE())),
    }


def _topics(settings: Sequence[Setting[Any]], actor: Actor) -> dict[str, list[Json]]:
    def row(name: str, label: str, shown: str, picker: Picker, example: str) -> Json:
        own = {"name": name, "label": label, "shown": shown, "example": example}
        return asdict(picker) | own | {"options": list(picker.options(actor))}

    chosen = actor.person.preferences
    rows = {
        each.name: row(each.name, each.label, each.shown(chosen, actor), each.picker, each.example)
        | {"is_secret": each.is_secret, "is_set": each.shown(chosen, actor) != each.unset}
        for each in settings
    }
    return by_topic(rows | {"scope": row("scope", "Scope", shown_scopes(actor), SCOPE, "")})


VIEW = PageView({"settings": setting_values})
