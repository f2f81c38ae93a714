"""The morning push: one plan, or one for work and one for home."""

from dataclasses import dataclass, replace
from datetime import datetime
from functools import partial

from sqlalchemy import Connection

from harness.agent.push_writer import PushWriter
from harness.common.ids import Destination, PersonId
from harness.dispatch.feature import OnSent
from harness.features.calendar.agenda import CALENDARS, Agenda
from harness.features.nudges import sound, triggers
from harness.features.nudges.triggers import Trigger
from harness.features.plan import plans
from harness.features.plan.day import ScheduledDay
from harness.features.plan.planner import Planner
from harness.features.plan.plans import Plan
from harness.features.plan.view import also_that_day, draw_plan
from harness.features.work_log import work_log
from harness.outbox.cards import Post
from harness.outbox.outbox import Outbox
from harness.people.person import Actor
from harness.people.sides import Side
from harness.scheduler.destinations import destinations, side_destination
from harness.scheduler.pushes import READY_BEFORE
from harness.store import journal
from harness.tasks.lists import TaskLists

MORNING, HOME_MORNING = "morning", "home_morning"
FEED_WAIT_SECONDS = 10
BRIEF = (
    "It is time for this person's morning plan. The schedule below is shown for you, so write only "
    "a greeting of a sentence or two that names what matters most, and work out no times. Only if "
    "what you know of them calls for other tasks or another order, first call save_plan with a "
    "short reason for each.\n\n"
)


@dataclass(frozen=True)
class _Written:
    """A push of which nothing is stored yet."""

    post: Post
    plan: Plan
    covered: list[Trigger]
    """The nudges that it makes needless."""
    names_stuck: bool
    agenda: Agenda | None
    is_models_choice: bool
    """The model has saved a plan of its own."""


class Morning:
    def __init__(
        self, planner: Planner, lists: TaskLists, outbox: Outbox, writer: PushWriter
    ) -> None:
        self._planner = planner
        self._lists = lists
        self._outbox = outbox
        self._writer = writer
        self._sides = planner.weeks.sides
        self._calendars = planner.weeks.calendars
        self._ahead: dict[PersonId, tuple[datetime, object, _Written | None]] = {}

    async def write_ahead(self, actor: Actor, at: datetime) -> None:
        """Only once, since each time asks the model."""
        self._ahead = {p: each for p, each in self._ahead.items() if _is_near(each[0], actor.now)}
        if actor.person_id not in self._ahead:
            await self._calendars.wait(actor, FEED_WAIT_SECONDS, for_fresh=True)
            basis, database = await self._basis(actor), self._outbox.database
            before = await database.read(partial(_stored, actor=actor))
            written = await self._write_work(replace(actor, clock=lambda: at))
            if written and written.is_models_choice:
                await database.write(partial(_put_back, actor=actor, before=before))
            self._ahead[actor.person_id] = at, basis, written

    async def push_work(self, actor: Actor, on_sent: OnSent) -> bool:
        """False if no surface has anything to do."""
        at, basis, written = self._ahead.pop(actor.person_id, (None, None, None))
        if not (at and _is_near(at, actor.now) and basis == await self._basis(actor)):
            written = await self._write_work(actor)
        if written:
            await self._send(actor, written, on_sent)
        return written is not None

    async def push_home(self, actor: Actor, on_sent: OnSent) -> bool:
        """Only on a day with something due."""
        if not self._sides.is_split(actor.person):
            return False
        for destination in self._destinations(actor, "home"):
            on = await self._today(actor, destination, "home")
            if any(on.is_due(task) and on.can_be_done(task) for task in on.open):
                await self._send(actor, await self._write(on, destination, HOME_MORNING), on_sent)
                return True
        return False

    async def _basis(self, actor: Actor) -> object:
        """Differs once they have said or done anything, or their list or meetings have changed."""

        def read(db: Connection) -> object:
            # The home push fixes its side of the plan, with no entry in the journal.
            plan = plans.load(db, actor.person_id, actor.now.date())
            return journal.version(db, actor.person_id), plan if plan and plan.is_fixed else None

        return (
            replace(actor.person, list_stamp=None),
            destinations(actor.person, self._outbox),
            (await self._lists.current(actor.person)).stamp,
            await self._calendars.cached_agenda(actor),
            await self._outbox.database.read(read),
        )

    async def _write_work(self, actor: Actor) -> _Written | None:
        """For the best surface that has anything to do."""
        side: Side | None = "work" if self._sides.is_split(actor.person) else None
        for destination in self._destinations(actor, side):
            on = await self._today(actor, destination, side)
            if on.day.slots or on.routines or on.proposed(()) or on.next_best(()):
                return await self._write(on, destination, MORNING)
        return None

    def _destinations(self, actor: Actor, side: Side | None) -> list[Destination]:
        if side is None:
            return destinations(actor.person, self._outbox)
        found = side_destination(actor.person, self._outbox, self._sides, side)
        return [found] if found else []

    async def _today(self, actor: Actor, to: Destination, side: Side | None) -> ScheduledDay:
        there = replace(actor, surface=to.account.surface)
        await self._planner.weeks.learning.wait(actor)
        return await self._planner.scheduled(there, actor.now.date(), side)

    async def _write(self, on: ScheduledDay, to: Destination, name: str) -> _Written:
        planner, actor, side = self._planner, on.actor, on.side
        if CALENDARS.of(actor.person.preferences):
            await self._calendars.wait(actor, FEED_WAIT_SECONDS, for_fresh=True)
            on = await planner.scheduled(actor, actor.now.date(), side)
        plan, intro = await planner.current(on), None
        # A plan that they have agreed, last night or this morning, is sent as it stands.
        if side != "home" and not (plan.is_touched and plan.is_fixed_for("work")):
            intro = await self._writer.write(actor, BRIEF + await planner.in_words(plan, on))
        agenda = await self._calendars.cached_agenda(actor)
        on = await planner.scheduled(actor, actor.now.date(), side)
        proposed, plan = plan, await planner.current(on)
        is_models_choice = plan.is_fixed_for("work") and plan != proposed
        plan = plan.fixed(side)
        if intro and plan.written_on in (None, actor.surface):
            plan = replace(plan, intro=intro, written_on=actor.surface)
        # The schedule follows a fixed plan, so the times are read again.
        on = await planner.scheduled(actor, actor.now.date(), side, plan)
        drawn = draw_plan(plan, await planner.planned(plan, on), on)
        now, person, tasks = actor.now, actor.person, on.tasks
        shown = [task for chip in drawn.chips() if (task := tasks.tasks.get(chip.uuid))]
        # Tasks behind "and N more" count as shown too.
        shown += [task for listed in also_that_day(plan, on).values() for task in listed]
        moments = triggers.timed(shown, person.preferences, now)
        covered = [m for m in moments if m.at <= now and m.kind not in ("soon", "running")]
        # A blocked task cannot be started, and gets its own nudge once it is unblocked.
        blocked = [task for task in on.open if task.uuid in tasks.blocked]
        waits = triggers.timed(blocked, person.preferences, now)
        covered += [m for m in waits if m.at <= now and m.kind == "scheduled"]
        post = Post(person.id, f"{name}:{plan.day}", to, drawn, "push", tell_model=True)
        names_stuck = any(task.uuid == plan.stuck for task in shown)
        return _Written(post, plan, covered, names_stuck, agenda, is_models_choice)

    async def _send(self, actor: Actor, written: _Written, on_sent: OnSent) -> None:
        person, plan = actor.person, written.plan

        def record_sent(db: Connection) -> None:
            plans.store(db, person.id, plan)
            triggers.mark_told(db, person.id, written.covered, actor.now)
            if plan.stuck and written.names_stuck:
                work_log.clear_postponements(db, person.id, plan.stuck)
            on_sent(db)

        await sound.post_daily(actor, written.post, record_sent, self._outbox, self._calendars)
        if written.agenda != await self._calendars.cached_agenda(actor):
            await self._calendars.announce(person)


def _stored(db: Connection, actor: Actor) -> tuple[Plan, int]:
    """Today's plan, and how many changes they have made to it."""
    day = actor.now.date()
    changes = journal.entries_about(db, actor.person_id, "plan", str(day))
    return plans.load(db, actor.person_id, day) or Plan(day), len(changes)


def _put_back(db: Connection, actor: Actor, before: tuple[Plan, int]) -> None:
    """The model's choice holds only once it is sent. One that they made meanwhile stays."""
    (old, changes_before), (new, changes) = before, _stored(db, actor)
    if (new.is_touched, changes) == (old.is_touched, changes_before):
        plans.store(db, actor.person_id, old)


def _is_near(at: datetime, now: datetime) -> bool:
    return abs(now - at) <= READY_BEFORE
