"""The morning push: one plan, or one for work and one for home."""

from dataclasses import replace

from sqlalchemy import Connection

from harness.agent.push_writer import PushWriter
from harness.common.ids import Destination
from harness.dispatch.feature import OnSent
from harness.features.calendar.agenda import CALENDARS
from harness.features.nudges import sound, triggers
from harness.features.plan import plans
from harness.features.plan.day import ScheduledDay
from harness.features.plan.planner import Planner
from harness.features.plan.view import also_that_day, draw_plan
from harness.features.work_log import work_log
from harness.outbox.cards import Post
from harness.outbox.outbox import Outbox
from harness.people.person import Actor
from harness.people.sides import Side
from harness.scheduler.destinations import destinations, side_destination

MORNING, HOME_MORNING = "morning", "home_morning"
FEED_WAIT_SECONDS = 10
BRIEF = (
    "It is time for this person's morning plan. The schedule below is shown for you, so write only "
    "a greeting of a sentence or two that names what matters most, and work out no times. Only if "
    "what you know of them calls for other tasks or another order, first call save_plan with a "
    "short reason for each.\n\n"
)


class Morning:
    def __init__(self, planner: Planner, outbox: Outbox, writer: PushWriter) -> None:
        self._planner = planner
        self._outbox = outbox
        self._writer = writer
        self._sides = planner.weeks.sides
        self._calendars = planner.weeks.calendars

    async def push_work(self, actor: Actor, on_sent: OnSent) -> bool:
        """To the best surface that has anything to do. False if none has."""
        side: Side | None = "work" if self._sides.is_split(actor.person) else None
        for destination in self._destinations(actor, side):
            on = await self._today(actor, destination, side)
            if on.day.slots or on.routines or on.proposed(()) or on.next_best(()):
                await self._send(on, destination, MORNING, on_sent)
                return True
        return False

    async def push_home(self, actor: Actor, on_sent: OnSent) -> bool:
        """Only on a day with something due."""
        if not self._sides.is_split(actor.person):
            return False
        for destination in self._destinations(actor, "home"):
            on = await self._today(actor, destination, "home")
            if any(on.is_due(task) and on.can_be_done(task) for task in on.open):
                await self._send(on, destination, HOME_MORNING, on_sent)
                return True
        return False

    def _destinations(self, actor: Actor, side: Side | None) -> list[Destination]:
        if side is None:
            return destinations(actor.person, self._outbox)
        found = side_destination(actor.person, self._outbox, self._sides, side)
        return [found] if found else []

    async def _today(self, actor: Actor, to: Destination, side: Side | None) -> ScheduledDay:
        there = replace(actor, surface=to.account.surface)
        await self._planner.weeks.learning.wait(actor)
        return await self._planner.scheduled(there, actor.now.date(), side)

    async def _send(self, on: ScheduledDay, to: Destination, name: str, on_sent: OnSent) -> None:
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
        plan = (await planner.current(on)).fixed(side)
        if intro and plan.written_on in (None, actor.surface):
            plan = replace(plan, intro=intro, written_on=actor.surface)
        # The schedule follows a fixed plan, so the times are read once it is stored.
        await self._outbox.database.write(lambda db: plans.store(db, actor.person_id, plan))
        on = await planner.scheduled(actor, actor.now.date(), side)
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

        def record_sent(db: Connection) -> None:
            triggers.mark_told(db, person.id, covered, now)
            if plan.stuck and any(task.uuid == plan.stuck for task in shown):
                work_log.clear_postponements(db, person.id, plan.stuck)
            on_sent(db)

        post = Post(person.id, f"{name}:{plan.day}", to, drawn, "push", tell_model=True)
        await sound.post_daily(actor, post, record_sent, self._outbox, self._calendars)
        if agenda != await self._calendars.cached_agenda(actor):
            await self._calendars.announce(person)
