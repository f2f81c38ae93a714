"""The parts that turns, commands and taps work with. `bot` builds them and hands them in."""

from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import datetime
from functools import partial
from typing import TypeVar

from sqlalchemy import Connection

from harness.agent.agent import Agent
from harness.chat.voice import Transcriber
from harness.coaching.planner import Planner
from harness.coaching.reviews import Reviews
from harness.lanes.cards import Card
from harness.lanes.lanes import Lanes
from harness.lanes.outbox import Outbox
from harness.messages.background import Background
from harness.messages.clock import Clock
from harness.messages.errors import CoachError
from harness.messages.events import EventHub
from harness.messages.ids import Account, PersonId, SurfaceName
from harness.messages.incoming import Incoming, Pressed
from harness.messages.surface import Surface
from harness.people import directory
from harness.people.admission import Policy
from harness.people.person import Actor
from harness.store.database import Database
from harness.tasks.service import TaskService

T = TypeVar("T")


@dataclass(frozen=True)
class Coach:
    database: Database
    clock: Clock
    policy: Policy
    lanes: Lanes
    outbox: Outbox
    tasks: TaskService
    planner: Planner
    reviews: Reviews
    agent: Agent | None
    """None without a key."""
    transcriber: Transcriber
    sign_in_url: Callable[[str], str]
    """The web page's address for a one-use code."""
    events: EventHub = field(default_factory=EventHub)
    background: Background = field(default_factory=Background)
    with_panel: set[Account] = field(default_factory=set)

    async def actor(self, person: PersonId, surface: SurfaceName | None, key: str) -> Actor:
        found = await self.database.read(partial(directory.load, person=person))
        if found is None:
            raise CoachError("This account is no longer known to the coach.")
        return Actor(found, surface, key, self.clock)


@dataclass(frozen=True)
class Request:
    """One command, tap or submitted form."""

    coach: Coach
    actor: Actor
    arrival: Incoming
    card: Card | None = None
    """The one that was tapped."""
    values: dict[str, str] | None = None
    """A form's fields, or the `text` of a reply that stands in for one."""

    @property
    def surface(self) -> Surface:
        return self.coach.outbox.surfaces[self.arrival.account.surface]

    @property
    def said_at(self) -> datetime:
        """What "tomorrow" counts from, which after downtime is not the present."""
        return min(self.arrival.at.astimezone(self.actor.person.zone), self.actor.now)

    def opened_with(self, present: dict[str, str]) -> dict[str, str]:
        """What the submitted form first showed. `present` stands in where a client does not say."""
        return present | ((isinstance(self.arrival, Pressed) and self.arrival.opened_with) or {})

    def changed_values(self, present: dict[str, str]) -> dict[str, str]:
        """Only these may be written: the other fields may have changed since the form opened."""
        before = self.opened_with(present)
        typed = {name: value.strip() for name, value in (self.values or {}).items()}
        return {name: new for name, new in typed.items() if new != before.get(name, "").strip()}

    def still_offers(self, action: str) -> bool:
        """False for a second tap on a question that the first has answered."""
        return self.card is not None and self.card.reply.offers(action)

    async def read(self, work: Callable[[Connection, Actor], T]) -> T:
        return await self.coach.database.read(lambda db: work(db, self.actor))

    async def write(self, work: Callable[[Connection, Actor], T]) -> T:
        return await self.coach.database.write(lambda db: work(db, self.actor))
