"""The page's own controls. Each use becomes a tap on a card made for it, so it is stored,
journalled and done once like any other, and its receipt lands in the chat."""

import re
from datetime import datetime

from sqlalchemy import Connection

from adapters.web.views import CONTROLS
from adapters.web.wire import Act
from harness.common.errors import CoachError
from harness.common.ids import Destination, PersonId
from harness.messages.reply import Action, Button, Choices, button_id, reply
from harness.outbox import cards
from harness.outbox.cards import Post


def button_for(
    db: Connection, person: PersonId, key: str, to: Destination, act: Act, now: datetime
) -> str:
    """The id to press. The card shows nothing until the tap gives it a receipt."""
    patterns = CONTROLS.get(act.action)
    is_known = patterns is not None and len(patterns) == len(act.args)
    if not (is_known and all(map(re.fullmatch, patterns or (), act.args))):
        raise CoachError("The page cannot do that.", remedy="Reload it.")
    control = Button(act.action, Action(act.action, act.args))
    post = Post(person, key, to, reply(Choices((control,))))
    if cards.add(db, post, now, version=0):
        # Emptied so that it shows nothing. A card still accepts taps on its earlier buttons.
        cards.revise(db, post.card, lambda _: reply())
        cards.record_pages(db, post.card, [], [], version=1)
    return button_id(post.card, control)
