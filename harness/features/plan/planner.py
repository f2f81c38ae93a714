"""Making and changing the day's plan."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import date
from functools import partial

from sqlalchemy import Connection

from harness.agent.push_writer import PushWriter
from harness.common.errors import CoachError
from harness.common.ids import TaskId
from harness.common.words import one_line
from harness.dispatch.feature import OnSent
from harness.features.calendar.agenda import Calendars
from harness.features.nudges import triggers
from harness.features.plan import plans, ranking
from harness.features.plan.plans import Item, Plan
from harness.features.plan.view import also_today, draw_plan
from harness.features.work_log import work_log
from harness.messages.reply import Reply
from harness.outbox.cards import Post
from harness.outbox.outbox import Outbox
from harness.people.person import Actor
from harness.scheduler.destinations import destinations
from harness.tasks.describe import title
from harness.tasks.reader import TaskReader

FIRST_FETCH_SECONDS = 0.4
"""Enough for a quick feed, whose plan then needs no redraw."""
PUSH_WAITS_SECONDS = 10
MORNING_BRIEF = (
    "It is time for this person's morning plan. Choose three to five tasks that fit the day, in "
    "order, and call save_plan with a short reason for each. The list is shown for you, so then "
    "write only a greeting of a sentence or two that names what matters most."
)


class Planner:
    def __init__(
        self, reader: TaskReader, outbox: Outbox, calendars: Calendars, writer: PushWriter
    ) -> None:
        self._writer = writer
        self._reader = reader
        self._outbox = outbox
        self._database = outbox.database
        self.calendars = calendars

    async def stored(self, actor: Actor, day: date | None = None) -> Plan | None:
        load = partial(plans.load, person=actor.person_id, day=day or actor.now.date())
        return await self._database.read(load)

    async def today(self, actor: Actor) -> Plan:
        await self.calendars.wait(actor, FIRST_FETCH_SECONDS, for_fresh=False)
        return await self._ranked(actor)

    async def current(self, actor: Actor, day: date) -> Plan | None:
        """As stored, unless it is not yet fixed and the meetings have changed under it."""
        plan = await self.stored(actor, day)
        is_open = plan and not plan.is_fixed and day == actor.now.date()
        if plan and is_open and plan.agenda != await self.calendars.cached_agenda(actor):
            return await self._ranked(actor)
        return plan

    async def _ranked(self, actor: Actor) -> Plan:
        """Ranked afresh until it is fixed, and again if none of it can be seen from here."""
        now, tasks = actor.now, await self._reader.list(actor)
        agenda = await self.calendars.cached_agenda(actor)
        visible = await self._visible_uuids(actor, await self.stored(actor))
        free = ranking.time_left(agenda, actor.person.preferences, now)
        ranked = ranking.candidates(tasks, now)

        def refresh(db: Connection) -> Plan:
            plan = plans.load(db, actor.person_id, now.date()) or Plan(now.date())
            if not (plan.is_fixed and visible):
                picked = ranking.choose(
                    [t for t in ranked if t.uuid not in plan.dropped], free, now
                )
                kept = [item for item in plan.items if item.uuid not in tasks.tasks]
                plan = replace(plan, items=(*(Item(task.uuid) for task in picked), *kept))
            often = work_log.often_postponed(db, actor.person_id)
            nameable = (u for u in often if u in tasks.tasks and u not in tasks.blocked)
            stuck = plan.stuck or next(nameable, None)
            return plans.store(db, actor.person_id, replace(plan, agenda=agenda, stuck=stuck))

        return await self._database.write(refresh)

    async def draw(self, actor: Actor, plan: Plan) -> Reply:
        found = await self._reader.look_up(actor, plan.uuids)
        tasks = await self._reader.list(actor)
        return draw_plan(
            replace(plan, agenda=await self.calendars.cached_agenda(actor)), found, tasks, actor
        )

    async def save(
        self, actor: Actor, names: Sequence[str], reasons: Sequence[str], *, is_asked_for: bool
    ) -> str:
        """The model's choice. Returns what to tell it."""
        now, tasks = actor.now, await self._reader.list(actor)
        found = await self._reader.require(actor, names)
        reason_of = dict(zip(names, reasons, strict=False))
        picked = {
            task.uuid: Item(task.uuid, one_line(reason_of.get(name, ""), 160))
            for name in names
            if (task := found[name]).status == "completed" or ranking.can_be_done(task, tasks, now)
        }
        if not 0 < len(picked) <= ranking.MAX_ITEMS:
            raise CoachError(
                f"A plan needs 1 to {ranking.MAX_ITEMS} tasks that are not blocked or waiting."
            )
        old = await self.stored(actor) or Plan(now.date())
        visible = await self._visible_uuids(actor, old)
        out_of_scope = [Item(item.uuid) for item in old.items if item.uuid not in visible]
        items = (*picked.values(), *out_of_scope)
        new = replace(old, items=items, written_on=actor.surface, intro=(), is_fixed=True)
        listed = "; ".join(dict.fromkeys(title(t) for t in found.values() if t.uuid in picked))
        if is_asked_for:
            summary = f"Today's plan: {listed}"
            await self._database.write(lambda db: plans.change(db, actor, old, new, summary))
        else:
            await self._database.write(partial(plans.store, person=actor.person_id, plan=new))
        left_out = [name for name in names if found[name].uuid not in picked]
        return "Saved." + (f" Left out as blocked or waiting: {left_out}" if left_out else "")

    async def drop(self, actor: Actor, uuid: TaskId, *, swap: bool) -> None:
        """Takes a task out of today's plan. Swapping puts the next best in its place."""
        plan, tasks = await self.stored(actor), await self._reader.list(actor)
        if plan is None or uuid not in plan.uuids or uuid not in tasks.tasks:
            raise CoachError("That task is no longer open in today's plan.")
        others = ranking.candidates(tasks, actor.now, {*plan.uuids, *plan.dropped}) if swap else []
        if swap and not others:
            raise CoachError("There is no other task to swap in.")
        index = plan.uuids.index(uuid)
        items = (*plan.items[:index], *(Item(t.uuid) for t in others[:1]), *plan.items[index + 1 :])
        new = replace(plan, items=items, dropped=(*plan.dropped, uuid))
        instead = f" · In its place: {title(others[0])}" if others else ""
        summary = f"Not today: {title(tasks.tasks[uuid])}{instead}"
        await self._database.write(lambda db: plans.change(db, actor, plan, new, summary))

    async def push(self, actor: Actor, on_sent: OnSent) -> bool:
        """To the best surface that has anything to do. False if none has."""
        for destination in destinations(actor.person, self._outbox):
            there = replace(actor, surface=destination.account.surface)
            tasks = await self._reader.list(there)
            if ranking.candidates(tasks, actor.now):
                break
        else:
            return False
        await self.calendars.wait(actor, PUSH_WAITS_SECONDS, for_fresh=True)
        plan, intro = await self._ranked(there), None
        if not plan.is_touched:
            intro = await self._writer.write(there, MORNING_BRIEF)
            plan = await self._ranked(there)
        is_the_models = intro is not None and plan.written_on == there.surface
        plan = replace(plan, is_fixed=True, intro=intro if intro and is_the_models else plan.intro)
        drawn = await self.draw(there, plan)
        now, person = actor.now, actor.person
        shown = [task for chip in drawn.chips() if (task := tasks.tasks.get(chip.uuid))]
        # Tasks behind "and N more" count as shown too.
        shown += [task for listed in also_today(plan, tasks, now).values() for task in listed]
        moments = triggers.timed(shown, person.preferences, now)
        covered = [m for m in moments if m.at <= now and m.kind not in ("soon", "running")]
        # A blocked task cannot be started, and gets its own nudge once it is unblocked.
        blocked = triggers.timed((tasks.tasks[u] for u in tasks.blocked), person.preferences, now)
        covered += [m for m in blocked if m.at <= now and m.kind == "scheduled"]

        def record_sent(db: Connection) -> None:
            plans.store(db, person.id, plan)
            triggers.mark_told(db, person.id, covered, now)
            if plan.stuck:
                work_log.clear_postponements(db, person.id, plan.stuck)
            on_sent(db)

        post = Post(person.id, f"morning:{plan.day}", destination, drawn, "push", tell_model=True)
        await self._outbox.post(post, along_with=record_sent)
        if plan.agenda != await self.calendars.cached_agenda(actor):
            await self.calendars.announce(person)
        return True

    async def _visible_uuids(self, actor: Actor, plan: Plan | None) -> set[str]:
        """The plan's tasks that can be seen from here."""
        return set(await self._reader.look_up(actor, plan.uuids)) if plan else set()
