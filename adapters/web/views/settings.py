"""The settings, and what the model has cost."""

from adapters.web.backend import Backend
from adapters.web.views.view import PageView, Query
from adapters.web.wire import Json, drawn
from harness.features.conversation.usage import USAGE
from harness.people.person import Actor


async def setting_values(backend: Backend, actor: Actor, _: Query) -> Json:
    chosen = actor.person.preferences
    scopes = "; ".join(f"{name} sees {scope}" for name, scope in chosen.scopes.items())
    values = {each.name: each.shown(chosen, actor) for each in backend.features.settings}
    return {
        "values": values | {"scope": scopes or "off"},
        "usage": drawn(await backend.features.build(actor, USAGE())),
    }


VIEW = PageView({"settings": setting_values})
