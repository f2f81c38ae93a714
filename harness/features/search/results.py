"""The message that answers `/search`."""

from sqlalchemy import Connection

from harness.common.ids import PersonId
from harness.messages.reply import Reply, text
from harness.outbox import cards

TITLE = "From your history"
HEADING = text(TITLE, style="heading")


def erase_results(db: Connection, person: PersonId) -> None:
    """They quote fragments, in which erased words could not be told from the rest."""
    for card, stored in cards.stored_messages(db, person):
        if TITLE in stored:
            cards.redact(db, card, lambda shown: Reply(()) if HEADING in shown.parts else shown)
