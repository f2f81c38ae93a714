"""One command, tap or submitted form, and what its handler may answer."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime
from typing import TypeVar

from sqlalchemy import Connection

from harness.common.errors import CoachError
from harness.messages.incoming import ButtonPress, Incoming
from harness.messages.reply import Action, ActionType, Args, Form, Reply, text
from harness.messages.surface import Surface
from harness.outbox.cards import Card
from harness.people.person import Actor
from harness.store.database import Database
from harness.tasks.service import TaskService

T = TypeVar("T")
Revision = Callable[[Reply], Reply]


@dataclass(frozen=True)
class Request:
    """One command, tap or submitted form."""

    actor: Actor
    arrival: Incoming
    surface: Surface
    database: Database
    tasks: TaskService
    card: Card | None = None
    """The one that was tapped."""
    values: dict[str, str] | None = None
    """A form's fields, or the `text` of a reply that stands in for one."""

    @property
    def said_at(self) -> datetime:
        """What "tomorrow" counts from, which after downtime is not the present."""
        return min(self.arrival.at.astimezone(self.actor.person.zone), self.actor.now)

    def opened_with(self, present: dict[str, str]) -> dict[str, str]:
        """What the submitted form first showed. `present` stands in where a client does not say."""
        return present | (
            (isinstance(self.arrival, ButtonPress) and self.arrival.opened_with) or {}
        )

    def changed_values(self, present: dict[str, str]) -> dict[str, str]:
        """Only these may be written: the other fields may have changed since the form opened."""
        before = self.opened_with(present)
        typed = {name: value.strip() for name, value in (self.values or {}).items()}
        return {name: new for name, new in typed.items() if new != before.get(name, "").strip()}

    def still_offers(self, action: ActionType[*Args]) -> bool:
        """False for a second tap on a question that the first has answered."""
        return self.card is not None and self.card.reply.offers(action)

    def require_unscoped(self, what: str) -> None:
        if self.actor.scope.is_scoped:
            raise CoachError(
                f"{what} would reach beyond this chat's scope.", remedy="Use your other surface."
            )

    async def read(self, work: Callable[[Connection, Actor], T]) -> T:
        return await self.database.read(lambda db: work(db, self.actor))

    async def write(self, work: Callable[[Connection, Actor], T]) -> T:
        return await self.database.write(lambda db: work(db, self.actor))


@dataclass(frozen=True)
class Toast:
    """A passing word: nothing changed."""

    text: str


@dataclass(frozen=True)
class CardEdit:
    """To the tapped card."""

    revision: Revision
    notes: tuple[str, ...] = ()
    """What was left as it is, and why. They go in the receipt."""


Result = Reply | Toast | CardEdit | None
"""A Reply is sent as a new message."""


async def ask(request: Request, action: Action, form: Form, prompt: str) -> Result:
    """Opens the form, or where there are none, asks for a reply. Either leads back to `action`."""
    tap = request.arrival
    if isinstance(tap, ButtonPress) and await request.surface.open_form(tap, form):
        return None
    return Reply((text(prompt),), on_reply=action)
