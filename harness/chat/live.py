"""Keeping sent messages true: whoever changes a task, each card that shows it is drawn again."""

import asyncio
import secrets
from collections.abc import Callable, Collection, Mapping
from dataclasses import replace
from datetime import timedelta
from functools import partial

import structlog
from sqlalchemy import Connection

from harness.chat import views
from harness.chat.coach import Coach
from harness.coaching.nudges import still_worth_sending
from harness.coaching.reminders import RANG
from harness.lanes import cards
from harness.lanes.cards import Card, Post
from harness.messages.errors import CoachError
from harness.messages.events import TaskwarriorUpdated
from harness.messages.ids import Account, Destination, PersonId, SurfaceName, TaskId
from harness.messages.reply import Action, Chip, Part, Receipt, Reply, TaskCard, Text, reply
from harness.people.person import Actor, Person
from harness.store.database import DatabaseDown
from harness.store.marks import drop_marks, read_marks, set_mark
from harness.tasks.cards import buttons_for
from harness.tasks.changes import TasksChanged
from harness.tasks.describe import chip_of
from harness.tasks.reader import UnknownTask

log = structlog.get_logger()

RECENT = timedelta(days=14)
MOST_CARDS = 100
OWED = "redraw:"
"""Marks that name the tasks whose cards have yet to be drawn again."""
Revision = Callable[[Reply], Reply]


async def redrawing(coach: Coach, actor: Actor, shown: Reply) -> Revision:
    """Reads what the Reply needs now. The result is applied to the card as it then stands."""
    rebuilt = None
    if shown.view:
        try:
            rebuilt = await views.build(coach, actor, shown.view)
        except UnknownTask:
            rebuilt = reply("That task is not available here.")
    # A view's chips are new, except those in the model's words that it carries.
    wanted = {chip.uuid for chip in (rebuilt or shown).chips()}
    tasks = await coach.tasks.list(actor) if wanted else None
    found = await coach.tasks.look_up(actor, wanted) if wanted else {}
    chips = {
        uuid: chip_of(found[uuid], tasks, actor.now) if tasks and uuid in found else _gone(uuid)
        for uuid in wanted
    }

    def revise(current: Reply) -> Reply:
        if rebuilt and current.view == shown.view:
            current = _carry_over(current, rebuilt)
        return replace(current, parts=tuple(_with_chips(part, chips) for part in current.parts))

    return revise


async def show_panel(
    coach: Coach, actor: Actor, account: Account, view: Action | None, *, anew: bool = False
) -> None:
    """Without a view, it stays on its page and filter. `anew` moves it to the end of the chat."""
    card = cards.card_id(actor.person_id, f"panel:{account}")
    known = await coach.database.read(partial(cards.load, card=card))
    last_view = known.reply.view if known else None
    drawn = await views.build(coach, actor, view or last_view or Action("panel"))
    if known and anew:
        await coach.outbox.revise({card: lambda _: reply()}, urgent=True)
        await coach.outbox.answered(account)
    await post_panel(coach, actor, account, drawn)


async def post_panel(coach: Coach, actor: Actor, account: Account, drawn: Reply) -> None:
    post = Post(actor.person_id, f"panel:{account}", Destination(account), drawn, "panel", True)
    await coach.outbox.post(post, replace=True)
    coach.with_panel.add(account)


async def offer_panel(coach: Coach, actor: Actor, account: Account) -> None:
    """Pins the panel in Telegram once there is something to put in it. Slack asks for its own."""
    if account.surface == "telegram" and account not in coach.with_panel:
        try:
            if (await coach.tasks.list(actor)).open:
                await show_panel(coach, actor, account, None)
        except CoachError as fault:
            log.info("panel not shown", person=actor.person_id, reason=str(fault))


async def redraw_views(coach: Coach, person: Person, name: str) -> None:
    """After a change to something other than tasks: memories, reminders, the plan."""
    found = await coach.database.read(partial(cards.views, person=person.id, name=name))
    await redraw_cards(coach, person, found if name == "memories" else found[:3])


async def redraw_surface(coach: Coach, person: PersonId, surface: SurfaceName) -> None:
    """After its scope has changed."""
    kept = await coach.database.read(partial(cards.on_surface, person=person, surface=surface))
    await redraw_cards(coach, (await coach.actor(person, surface, "redraw")).person, kept)


async def redraw_cards(coach: Coach, person: Person, stale: Collection[Card]) -> None:
    revisions = {}
    for card in stale:
        actor = Actor(person, card.to.account.surface, "redraw", coach.clock)
        try:
            revision = await redrawing(coach, actor, card.reply)
        except DatabaseDown:
            raise
        except CoachError as fault:
            log.info("card not redrawn", card=card.id, reason=str(fault))
            continue
        is_held = card.kind == "nudge" and not card.is_sent
        revisions[card.id] = partial(_rechecked, revision) if is_held else revision
    await coach.outbox.revise(revisions)


async def recheck_unsent_nudges(coach: Coach) -> None:
    """Before the outbox starts: their tasks may have been finished while the coach was down."""
    for card in await coach.database.read(cards.undelivered):
        if card.kind == "nudge" and not card.is_sent:
            person = (await coach.actor(card.person, None, "redraw")).person
            await redraw_cards(coach, person, [card])


class LiveCards:
    """Works behind the write that woke it, and takes a burst of changes as one."""

    def __init__(self, coach: Coach) -> None:
        self._coach = coach
        self._wanted: set[PersonId] = set()
        self._workers: dict[PersonId, asyncio.Task[CoachError | None]] = {}
        coach.tasks.lists.listeners.append(self._tasks_changed)

    async def time_passed(self, person: Person) -> None:
        """The panel changes with the clock. A redraw that a crash or a fault cut short is finished.

        Every change asks for a wake, and a wake that fails is tried again.
        """
        database = self._coach.database
        if await database.read(partial(read_marks, person=person.id, prefix=RANG)):
            await database.write(partial(drop_marks, person=person.id, prefix=RANG))
            await redraw_views(self._coach, person, "reminders")
        if fault := await asyncio.shield(self._redraw_soon(person.id)):
            raise fault

    async def _tasks_changed(self, event: TasksChanged) -> None:
        changed = {change.uuid for change in event.changes}
        owed = " ".join(changed | (event.previous.blocked ^ event.current.blocked))
        person, key, now = event.person.id, OWED + secrets.token_hex(8), self._coach.clock()
        await self._coach.database.write(lambda db: set_mark(db, person, key, now, owed))
        self._redraw_soon(person)

    def _redraw_soon(self, person: PersonId) -> asyncio.Task[CoachError | None]:
        self._wanted.add(person)
        if person not in self._workers:
            self._workers[person] = self._coach.background.start(self._work(person))
        return self._workers[person]

    async def _work(self, person: PersonId) -> CoachError | None:
        try:
            while person in self._wanted:
                self._wanted.discard(person)
                await self._redraw(person)
        except CoachError as fault:
            log.warning("redraw postponed", person=person, reason=str(fault))
            return fault
        finally:
            del self._workers[person]
        return None

    async def _redraw(self, person_id: PersonId) -> None:
        coach = self._coach
        person = (await coach.actor(person_id, None, "redraw")).person

        def find(db: Connection) -> tuple[list[str], list[Card]]:
            owed = read_marks(db, person_id, OWED)
            tasks = set(" ".join(owed.values()).split())
            stale = cards.showing(db, person_id, tasks, coach.clock() - RECENT, MOST_CARDS)
            return list(owed), stale

        def settle(db: Connection) -> None:
            for key in owed:
                drop_marks(db, person_id, key)

        # A tapped card is drawn first, by its own handler.
        for membership in person.memberships:
            await coach.outbox.unheld(membership.account)
        # The refresh that woke us holds the lock until its reading is the current one.
        async with coach.tasks.lists.lock(person):
            owed, stale = await coach.database.read(find)
        if owed:
            coach.events.publish(person_id, TaskwarriorUpdated())
        if stale:
            await coach.tasks.lists.current(person)  # If it cannot be read, the cards stay owed.
            await redraw_cards(coach, person, stale)
        if owed:
            await coach.database.write(settle)


def _rechecked(revision: Revision, current: Reply) -> Reply:
    return still_worth_sending(revision(current))


def _gone(uuid: TaskId) -> Chip:
    """Purged, or behind the wall. The two look the same."""
    return Chip(uuid, "A task that is not available here", "gone")


def _with_chips(part: Part, chips: Mapping[TaskId, Chip]) -> Part:
    if isinstance(part, TaskCard):
        chip = chips.get(part.chip.uuid, part.chip)
        # "Due soon" must not outlive the date that it spoke of.
        is_outdated = part.purpose.startswith("nudge") and chip.detail != part.chip.detail
        note = "" if is_outdated or chip.state == "gone" else part.note
        return replace(part, chip=chip, buttons=buttons_for(chip, part.purpose), note=note)
    if isinstance(part, Text):
        spans = (chips.get(s.uuid, s) if isinstance(s, Chip) else s for s in part.spans)
        return replace(part, spans=tuple(spans))
    return part


def _carry_over(current: Reply, rebuilt: Reply) -> Reply:
    """Keeps what a view does not know of: an open menu, and the receipts under it."""
    menus = {
        p.chip.uuid: p.purpose
        for p in current.parts
        if isinstance(p, TaskCard) and ">" in p.purpose
    }

    def with_menu(part: Part) -> Part:
        if isinstance(part, TaskCard) and menus.get(part.chip.uuid, "").startswith(part.purpose):
            return replace(part, purpose=menus[part.chip.uuid])
        return part

    receipts = (part for part in current.parts if isinstance(part, Receipt))
    return replace(rebuilt, parts=(*map(with_menu, rebuilt.parts), *receipts))
