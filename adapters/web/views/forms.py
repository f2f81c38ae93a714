"""Why a submitted form was refused, so that the form can stay open and show it."""

from adapters.web.backend import Backend
from adapters.web.platform import WEB
from adapters.web.views.view import PageView, Query
from adapters.web.wire import Json, arrival_key
from harness.common.ids import Account
from harness.messages.reply import Span, Text
from harness.outbox import cards
from harness.people.person import Actor


async def refusal(backend: Backend, actor: Actor, query: Query) -> Json:
    """The dispatcher stores it as a message, which outlasts a dropped socket."""
    key = arrival_key(Account(WEB.name, str(actor.person_id)), query.get("id", ""))
    notice = cards.card_id(actor.person_id, f"notice:{key}")
    card = await backend.database.read(lambda db: cards.load(db, notice))
    texts = [part for part in card.reply.parts if isinstance(part, Text)] if card else []
    words = "".join(span.text for part in texts for span in part.spans if isinstance(span, Span))
    # The form still holds what was entered.
    return {"text": words.partition("\nYou entered: ")[0]}


VIEW = PageView({"refusal": refusal})
