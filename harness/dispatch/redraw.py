"""Redrawing each sent message that shows a task, whoever has changed that task."""

import asyncio
import secrets
from collections.abc import Collection, Mapping
from dataclasses import replace
from datetime import timedelta
from functools import partial

import structlog
from sqlalchemy import Connection

from harness.common.background import Background, KeyedWorkers
from harness.common.clock import Clock
from harness.common.errors import CoachError, UserFacingError
from harness.common.ids import PersonId, SurfaceName, TaskId
from harness.dispatch.feature import Registry
from harness.dispatch.request import Revision
from harness.messages.events import EventHub, TaskwarriorUpdated
from harness.messages.reply import Chip, Part, Receipt, Reply, TaskCard, Text, reply
from harness.outbox import cards
from harness.outbox.cards import Card
from harness.outbox.outbox import Outbox
from harness.people.actors import load_actor
from harness.people.person import Actor, Person
from harness.store.database import Database
from harness.store.flags import drop_flags, read_flags, set_flag
from harness.tasks.changes import TasksChanged
from harness.tasks.describe import chip_of
from harness.tasks.lists import TaskLists
from harness.tasks.reader import TaskReader, UnknownTask

log = structlog.get_logger()

RECENT = timedelta(days=14)
MAX_CARDS = 100
MAX_VIEWS = 3
OWED = "redraw:"
"""The prefix of the flags that name tasks whose cards have yet to be redrawn."""


async def record_changes(
    database: Database, features: Registry, clock: Clock, event: TasksChanged
) -> None:
    """Stores which cards to redraw, and runs the features' listeners in that transaction."""
    changed = {change.uuid for change in event.changes}
    owed = " ".join(changed | (event.previous.blocked ^ event.current.blocked))
    person, now = event.person.id, clock().astimezone(event.person.zone)

    def record(db: Connection) -> None:
        set_flag(db, person, OWED + secrets.token_hex(8), now, owed)
        for listener in features.on_tasks_changed:
            listener(db, event, now)

    await database.write(record)


class Redrawer:
    """Runs in the background, so a write does not wait for it. A burst makes one redraw."""

    def __init__(
        self,
        features: Registry,
        database: Database,
        clock: Clock,
        lists: TaskLists,
        tasks: TaskReader,
        outbox: Outbox,
        events: EventHub,
    ) -> None:
        self.background = Background()
        self._features = features
        self._tasks = tasks
        self._outbox = outbox
        self._events = events
        self._database = database
        self._clock = clock
        self._lists = lists
        self._workers = KeyedWorkers(self.background, self._try_redraw)

    async def revision_for(self, actor: Actor, shown: Reply) -> Revision:
        """Reads what the Reply needs now. The result is applied to the card as it then stands."""
        rebuilt = None
        if shown.view:
            try:
                rebuilt = await self._features.build(actor, shown.view)
            except UnknownTask:
                rebuilt = reply("That task is not available here.")
        # A view's chips are new, except those in the model's words that it carries.
        wanted = {chip.uuid for chip in (rebuilt or shown).chips()}
        tasks = await self._tasks.list_of(actor) if wanted else None
        found = await self._tasks.look_up(actor, wanted) if wanted else {}
        chips = {
            uuid: chip_of(found[uuid], tasks, actor.now) if tasks and uuid in found else _gone(uuid)
            for uuid in wanted
        }

        def revise(current: Reply) -> Reply:
            if rebuilt and current.view == shown.view:
                current = _carry_over(current, rebuilt)
            return replace(
                current, parts=tuple(self._with_chips(part, chips) for part in current.parts)
            )

        return revise

    async def redraw_cards(self, person: Person, stale: Collection[Card]) -> None:
        revisions = {}
        for card in stale:
            actor = Actor(person, card.to.account.surface, "redraw", self._clock)
            try:
                revision = await self.revision_for(actor, card.reply)
            except CoachError as fault:
                log.info("card not redrawn", card=card.id, reason=str(fault))
                continue
            is_held = card.kind == "nudge" and not card.is_sent
            revisions[card.id] = partial(_still_worth_sending, revision) if is_held else revision
        await self._outbox.revise(revisions)

    async def edit(self, actor: Actor, card: Card, change: Revision) -> None:
        redraw = await self.revision_for(actor, card.reply)
        await self._outbox.revise({card.id: lambda shown: redraw(change(shown))})

    async def redraw_views(self, person: Person, name: str) -> None:
        """After a change to something other than tasks."""
        found = await self._database.read(partial(cards.views, person=person.id, name=name))
        is_private = self._features.view(name).is_private
        await self.redraw_cards(person, found if is_private else found[:MAX_VIEWS])

    async def redraw_surface(self, person: PersonId, surface: SurfaceName) -> None:
        """After its scope has changed."""
        kept = await self._database.read(partial(cards.on_surface, person=person, surface=surface))
        await self.redraw_cards(await self.person(person), kept)

    async def recheck_unsent(self) -> None:
        """Before the outbox starts: their tasks may have been finished while the coach was down."""
        for card in await self._database.read(cards.undelivered):
            if card.kind == "nudge" and not card.is_sent:
                await self.redraw_cards(await self.person(card.person), [card])

    async def on_wake(self, actor: Actor) -> None:
        """The panel changes with the clock. A redraw that a crash or a fault cut short is finished.

        Every change asks for a wake, and a wake that fails is tried again.
        """
        if fault := await asyncio.shield(self._workers.wake(actor.person_id)):
            raise fault

    async def on_tasks_changed(self, event: TasksChanged) -> None:
        await record_changes(self._database, self._features, self._clock, event)
        self._workers.wake(event.person.id)

    async def person(self, person: PersonId) -> Person:
        return (await load_actor(self._database, self._clock, person, None, "redraw")).person

    def _with_chips(self, part: Part, chips: Mapping[TaskId, Chip]) -> Part:
        if isinstance(part, TaskCard):
            chip, own = (
                chips.get(part.chip.uuid, part.chip),
                self._features.button_set(part.button_set),
            )
            buttons = (self._features.button_set(part.menu) if part.menu else own).buttons(chip)
            is_outdated = own.is_timely and chip.detail != part.chip.detail
            note = "" if is_outdated or chip.state == "gone" else part.note
            named_above = part.named_above and (chip.is_closed or not is_outdated)
            return replace(part, chip=chip, buttons=buttons, note=note, named_above=named_above)
        if isinstance(part, Text):
            spans = (chips.get(s.uuid, s) if isinstance(s, Chip) else s for s in part.spans)
            return replace(part, spans=tuple(spans))
        return part

    async def _try_redraw(self, person: PersonId) -> UserFacingError | None:
        try:
            await self._redraw(person)
        except UserFacingError as fault:
            log.warning("redraw postponed", person=person, reason=str(fault))
            return fault
        return None

    async def _redraw(self, person_id: PersonId) -> None:
        person = await self.person(person_id)

        def find(db: Connection) -> tuple[list[str], list[Card]]:
            owed = read_flags(db, person_id, OWED)
            tasks = set(" ".join(owed.values()).split())
            stale = cards.showing(db, person_id, tasks, self._clock() - RECENT, MAX_CARDS)
            return list(owed), stale

        def clear(db: Connection) -> None:
            for key in owed:
                drop_flags(db, person_id, key)

        # A tapped card is drawn first, by its own handler.
        for membership in person.memberships:
            await self._outbox.wait_for_release(membership.account)
        # The refresh that woke us holds the lock until its export is the current one.
        async with self._lists.lock(person):
            owed, stale = await self._database.read(find)
        if owed:
            self._events.publish(person_id, TaskwarriorUpdated())
        if stale:
            await self._lists.current(person)  # If it cannot be read, the cards stay owed.
            await self.redraw_cards(person, stale)
        if owed:
            await self._database.write(clear)


def _gone(uuid: TaskId) -> Chip:
    """Purged, or outside the scope. Both look the same, so that the scope leaks nothing."""
    return Chip(uuid, "A task that is not available here", "gone")


def _carry_over(current: Reply, rebuilt: Reply) -> Reply:
    """Keeps what a view does not know of: an open menu, and the receipts under it."""
    menus = {(p.chip.uuid, p.button_set): p.menu for p in current.parts if isinstance(p, TaskCard)}

    def with_menu(part: Part) -> Part:
        if isinstance(part, TaskCard):
            return replace(part, menu=menus.get((part.chip.uuid, part.button_set), ""))
        return part

    receipts = (part for part in current.parts if isinstance(part, Receipt))
    return replace(rebuilt, parts=(*map(with_menu, rebuilt.parts), *receipts), more=current.more)


def _still_worth_sending(revision: Revision, current: Reply) -> Reply:
    """An unsent nudge without the tasks that have been closed while it waited."""
    nudge = revision(current)
    parts = [p for p in nudge.parts if not (isinstance(p, TaskCard) and p.chip.is_closed)]
    return replace(nudge, parts=tuple(parts) if any(isinstance(p, TaskCard) for p in parts) else ())
