"""Where the coach speaks first."""

from collections.abc import Iterable
from datetime import datetime
from functools import partial

from sqlalchemy import Connection, bindparam, select, update

from harness.common.ids import Destination, SurfaceName
from harness.outbox.cards import Card
from harness.outbox.outbox import Outbox
from harness.people.person import Membership, Person
from harness.people.sides import Side, Sides
from harness.store.tables import cards

_IS_UNSENT = (cards.c.sent_version == 0, cards.c.messages == "", cards.c.version > 0)
_UNSENT_PUSHES = select(cards).where(
    cards.c.person_id == bindparam("person"), cards.c.kind.in_(("push", "nudge")), *_IS_UNSENT
)


def preferred(person: Person, first: SurfaceName | None = None) -> list[Membership]:
    """Best first: the surface they chose, their chats, then the page and the terminal.

    `first` leads among its own kind.
    """
    if not (person.is_owner or person.chats):
        return []  # They have been shut out; a page that they once used does not keep them in.

    def rank(membership: Membership) -> tuple[bool, ...]:
        surface = membership.account.surface
        is_chat = membership.is_chat
        # Some platforms do not let a bot write first, so a chat they have never used comes later.
        is_silent = is_chat and not membership.is_greeted
        return surface != person.preferences.push, not is_chat, surface != first, is_silent

    return sorted((m for m in person.memberships if not m.is_blocked), key=rank)


def destinations(
    person: Person, outbox: Outbox, *, first: SurfaceName | None = None, is_timely: bool = False
) -> list[Destination]:
    """Best first. What is timely does not wait for a closed page or terminal, even if chosen."""
    served = [m for m in preferred(person, first) if m.account.surface in outbox.surfaces]
    chosen = person.preferences.push

    def is_passed_over(membership: Membership) -> bool:
        surface = membership.account.surface
        if surface == chosen and (membership.is_chat or not is_timely):
            return False
        if membership.is_chat:
            return not membership.is_greeted
        return not outbox.surfaces[surface].is_open(membership.account)

    return [Destination(m.account) for m in sorted(served, key=is_passed_over)]


def side_destination(
    person: Person, outbox: Outbox, sides: Sides, side: Side
) -> Destination | None:
    """Where that side's daily pushes go. Without a scope on the work chat there is no home."""
    if not sides.is_split(person):
        return next(iter(destinations(person, outbox)), None) if side == "work" else None
    work = person.scope_on(sides.work_surface)
    for place in destinations(person, outbox, first=sides.work_surface):
        seen = person.scope_on(place.account.surface)
        if seen.contains(work) if side == "work" else not work.contains(seen):
            return place
    return None


def review_destinations(person: Person, outbox: Outbox, now: datetime) -> list[Destination]:
    """Reviews count as work. While home is paused they go only where it cannot be seen."""
    if not Sides(outbox.work_surface).is_split(person):
        return destinations(person, outbox)
    work, until = person.scope_on(outbox.work_surface), person.preferences.pause_of("home")
    return [
        place
        for place in destinations(person, outbox, first=outbox.work_surface)
        if not (until and now < until) or work.contains(person.scope_on(place.account.surface))
    ]


def destination_for(person: Person, outbox: Outbox, project: str | None) -> Destination | None:
    """The best one for a nudge that may see the project. None asks for one with no scope."""
    first = outbox.work_surface if Sides(outbox.work_surface).is_split(person) else None
    places = destinations(person, outbox, first=first, is_timely=True)
    return first_that_sees(person, places, project)


def first_that_sees(
    person: Person, places: Iterable[Destination], project: str | None
) -> Destination | None:
    for place in places:
        scope = person.scope_on(place.account.surface)
        if not scope.is_scoped or (project is not None and scope.admits(project)):
            return place
    return None


async def resend_stranded(person: Person, outbox: Outbox) -> None:
    """Pushes that a chat shut out go to another surface, or to that chat once it is back."""
    places = destinations(person, outbox, is_timely=True)
    reachable = {place.account for place in places}
    elsewhere = first_that_sees(person, places, None)

    def unsent(db: Connection) -> list[Card]:
        return [Card(row) for row in db.execute(_UNSENT_PUSHES, {"person": person.id})]

    def move(db: Connection, card: Card, to: Destination) -> None:
        there = {"surface": to.account.surface, "user_id": to.account.user, "thread": None}
        db.execute(update(cards).where(cards.c.card == card.id, *_IS_UNSENT), there)

    for card in await outbox.database.read(unsent):
        if card.to.account in reachable:
            await outbox.resend(card.id)
        elif elsewhere:
            async with outbox.lock(card.id):
                await outbox.database.write(partial(move, card=card, to=elsewhere))
            await outbox.resend(card.id)
