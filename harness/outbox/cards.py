"""Each Reply that was or will be sent, with the tasks it shows and the buttons it has offered."""

from collections.abc import Callable, Collection
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property
from typing import Any, Literal

from sqlalchemy import ColumnElement, Connection, Row, bindparam, delete, select, update

from harness.common.codec import Codec, digest
from harness.common.ids import Account, CardId, Destination, MessageId, PersonId, SurfaceName
from harness.messages.incoming import IncomingMessage
from harness.messages.reply import REPLY, UNDO, Action, Reply
from harness.store.database import insert_new
from harness.store.tables import cards

CardKind = Literal["answer", "push", "nudge", "panel"]
"""A nudge is a push that is worth sending only while its tasks are open."""

ACTIONS: Codec[dict[str, Action]] = Codec(dict[str, Action])
MAX_ACTIONS = 400
"""Buttons that a redraw removed stay known, so that a late tap gets a true answer."""

_IS_VIEW = cards.c.view.is_not(None)
_ONE = select(cards).where(cards.c.card == bindparam("wanted"))
_CHANGE = update(cards).where(cards.c.card == bindparam("wanted"))
_UNTOLD = (
    select(cards)
    .where(cards.c.person_id == bindparam("person"), cards.c.surface == bindparam("surface"))
    .where(cards.c.is_untold)
    .order_by(cards.c.id.desc())
    .limit(bindparam("most"))
)


@dataclass(frozen=True)
class Post:
    person: PersonId
    key: str
    """Unique for the person. A second post with the same key is dropped."""
    to: Destination
    reply: Reply
    kind: CardKind = "answer"
    silent: bool = False
    tell_model: bool = False
    """The next turn on that surface learns what it shows."""
    is_secret: bool = False
    """It holds a code, so the model is not shown it even when the person replies to it."""

    @property
    def card(self) -> CardId:
        return card_id(self.person, self.key)


class Card:
    def __init__(self, row: Row[Any]) -> None:
        self._row = row
        self.id: CardId = row.card
        self.number: int = row.id
        self.person: PersonId = row.person_id
        self.to = Destination(Account(row.surface, row.user_id), row.thread)
        self.kind: CardKind = row.kind
        self.messages: list[MessageId] = row.messages.split()
        self.page_digests: list[str] = row.page_digests.split()
        self.version: int = row.version
        self.is_sent: bool = row.sent_version > 0
        self.is_current: bool = row.sent_version >= row.version
        self.is_silent: bool = row.is_silent
        self.is_secret: bool = row.is_secret
        self.created_at: datetime = row.created_at
        self.stored: str = row.reply

    @cached_property
    def reply(self) -> Reply:
        return REPLY.load(self.stored)

    @cached_property
    def actions(self) -> dict[str, Action]:
        return ACTIONS.load(self._row.actions)


def card_id(person: PersonId, key: str) -> CardId:
    return CardId(digest(person, key, length=20))


def add(db: Connection, post: Post, now: datetime, *, version: int = 1) -> bool:
    """False if the key is taken. Version 0 keeps a place for an answer still being written."""
    return insert_new(
        db,
        cards,
        person_id=post.person,
        card=post.card,
        surface=post.to.account.surface,
        user_id=post.to.account.user,
        thread=post.to.thread,
        kind=post.kind,
        version=version,
        is_silent=post.silent,
        is_untold=post.tell_model,
        is_secret=post.is_secret,
        created_at=now,
        **_content(post.reply, {}),
    )


def revise(
    db: Connection, card_id: CardId, change: Callable[[Reply], Reply], *, tell_model: bool = False
) -> Card | None:
    """The card as it was, if its platform does not show it as it now is."""
    card = load(db, card_id)
    if card is None:
        return None
    if (changed := change(card.reply)) == card.reply:
        # A commit whose confirmation was lost has stored it already, and nobody has queued it.
        return None if card.is_current else card
    untold = {"is_untold": True} if tell_model else {}
    _set(db, card_id, version=card.version + 1, **untold, **_content(changed, card.actions))
    return card


def record_pages(
    db: Connection, card: CardId, messages: list[MessageId], digests: list[str], version: int | None
) -> None:
    """`version` is given once every page of it stands."""
    sent = {} if version is None else {"sent_version": version}
    _set(db, card, messages=f" {' '.join(messages)} ", page_digests=" ".join(digests), **sent)


def remove(db: Connection, card: CardId) -> None:
    db.execute(delete(cards).where(cards.c.card == card))


def load(db: Connection, card: CardId) -> Card | None:
    row = db.execute(_ONE, {"wanted": card}).first()
    return Card(row) if row else None


def holding(db: Connection, account: Account, message: MessageId) -> Card | None:
    is_there = cards.c.messages.contains(f" {message} ", autoescape=True)
    owner = (cards.c.surface == account.surface, cards.c.user_id == account.user)
    return next(iter(_find(db, *owner, is_there, limit=1)), None)


def prompt_answered_by(db: Connection, message: IncomingMessage) -> Card | None:
    card = holding(db, message.account, message.reply_to) if message.reply_to else None
    return card if card and card.reply.on_reply else None


def history(db: Connection, person: PersonId, surface: SurfaceName, limit: int) -> list[Card]:
    """Newest first."""
    shown = (cards.c.version > 0, cards.c.kind != "panel")
    return _find(db, cards.c.person_id == person, cards.c.surface == surface, *shown, limit=limit)


def showing(
    db: Connection, person: PersonId, tasks: Collection[str], since: datetime, limit: int
) -> list[Card]:
    """Panels, and recent cards that show one of the tasks, newest first."""
    recent = db.execute(
        select(cards.c.id, cards.c.tasks)
        .where(cards.c.person_id == person, cards.c.created_at >= since, cards.c.tasks != "")
        .order_by(cards.c.id.desc())
    )
    wanted = [row.id for row in recent if any(task in tasks for task in row.tasks.split())]
    is_wanted = cards.c.id.in_(wanted[:limit]) | (cards.c.kind == "panel")
    return _find(db, cards.c.person_id == person, is_wanted)


def on_surface(db: Connection, person: PersonId, surface: SurfaceName) -> list[Card]:
    return _find(db, cards.c.person_id == person, cards.c.surface == surface)


def views(
    db: Connection, person: PersonId, name: str, sift: Callable[[str], bool] = bool
) -> list[Card]:
    """The cards that are built by the view of that name. `sift` is given each one's JSON."""
    found = _find(db, cards.c.person_id == person, cards.c.view == name)
    return [card for card in found if sift(card.stored)]


def undoing(db: Connection, person: PersonId, key: str) -> list[Card]:
    """The cards with an Undo for that turn, tap or command."""
    has_it = cards.c.undo_keys.contains(f" {key} ", autoescape=True)
    return _find(db, cards.c.person_id == person, has_it)


def untold(db: Connection, person: PersonId, surface: SurfaceName, limit: int) -> list[Card]:
    """What the person saw on a surface since the model last heard, oldest first."""
    found = db.execute(_UNTOLD, {"person": person, "surface": surface, "most": limit})
    return [Card(row) for row in found][::-1]


def mark_told(db: Connection, person: PersonId, surface: SurfaceName, up_to: int | None) -> None:
    older = [] if up_to is None else [cards.c.id <= up_to]
    here = (cards.c.person_id == person, cards.c.surface == surface, cards.c.is_untold, *older)
    db.execute(update(cards).where(*here), {"is_untold": False})


def views_with_receipts(db: Connection, person: PersonId, name: str = "") -> list[Card]:
    is_view = cards.c.reply.contains(f'"view":{{"name":"{name}', autoescape=True)
    has_receipt = cards.c.reply.contains('"type":"receipt"')
    return _find(db, cards.c.person_id == person, is_view, has_receipt)


def stored_messages(db: Connection, person: PersonId) -> list[tuple[CardId, str]]:
    """Each card that is no view, with its Reply as JSON: parsing them all would be slow."""
    found = select(cards.c.card, cards.c.reply).where(cards.c.person_id == person, ~_IS_VIEW)
    return [(card, stored) for card, stored in db.execute(found)]


def redact(db: Connection, card_id: CardId, change: Callable[[Reply], Reply]) -> None:
    """Changes our copy without sending it, and drops the buttons that it no longer has."""
    if card := load(db, card_id):
        _set(db, card_id, **_content(change(card.reply), {}))


def erase(
    db: Connection, person: PersonId, surface: SurfaceName | None, keep: CardId | None
) -> None:
    """Drops our copies of sent cards. The chat keeps its own.

    A view is built afresh by whoever erases, so its buttons go on working. What has yet to be
    sent still goes out, but the model never learns of it.
    """
    theirs = [cards.c.person_id == person, *([cards.c.surface == surface] if surface else [])]
    messages = (*theirs, ~_IS_VIEW, cards.c.card != (keep or ""))
    db.execute(delete(cards).where(*messages, cards.c.sent_version > 0))
    db.execute(update(cards).where(*messages), {"is_secret": True})
    db.execute(update(cards).where(*theirs, cards.c.is_untold), {"is_untold": False})


def undelivered(db: Connection) -> list[Card]:
    return _find(db, cards.c.version > cards.c.sent_version)[::-1]


def _content(reply: Reply, earlier: dict[str, Action]) -> dict[str, str | None]:
    offered = {button.action.id: button.action for button in reply.buttons()}
    retired = [(id_, action) for id_, action in earlier.items() if id_ not in offered]
    undone = (action.args[0] for action in offered.values() if action.name == UNDO.name)
    return {
        "view": reply.view.name if reply.view else None,
        "undo_keys": "".join(f" {key} " for key in undone),
        "reply": REPLY.dump(reply),
        "actions": ACTIONS.dump(offered | dict(retired[:MAX_ACTIONS])),
        "tasks": " ".join({chip.uuid: None for chip in reply.chips()}),
    }


def _set(db: Connection, card: CardId, **values: object) -> None:
    db.execute(_CHANGE, {"wanted": card, **values})


def _find(db: Connection, *where: ColumnElement[bool], limit: int | None = None) -> list[Card]:
    found = select(cards).where(*where).order_by(cards.c.id.desc()).limit(limit)
    return [Card(row) for row in db.execute(found)]
