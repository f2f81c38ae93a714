"""Making and changing a day's plan."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from datetime import date
from functools import partial

from sqlalchemy import Connection

from harness.common.errors import CoachError
from harness.common.ids import TaskId
from harness.common.words import count, full_date, one_line, relative
from harness.dispatch.tools import Surprise
from harness.features.plan import plans
from harness.features.plan.day import MAX_ITEMS, ScheduledDay
from harness.features.plan.plans import Item, Plan
from harness.features.plan.view import (
    draw_past_plan,
    draw_plan,
    planned_tasks,
    shortfall_in_words,
    time_in_words,
)
from harness.features.week import accepted, keeping
from harness.features.week.model import Block, from_minute
from harness.features.week.weeks import Weeks
from harness.features.week.words import name_for_model
from harness.features.work_log import work_log
from harness.messages.reply import Reply
from harness.people.person import Actor
from harness.people.sides import Side
from harness.tasks.describe import quoted, title
from harness.tasks.reader import TaskReader
from harness.tasks.routines import is_routine
from harness.tasks.task import Task


class Planner:
    def __init__(self, reader: TaskReader, weeks: Weeks) -> None:
        self._reader = reader
        self._database = weeks.database
        self.weeks = weeks

    def side_on(self, actor: Actor) -> Side | None:
        """The one side that the surface shows, if it does not show both."""
        sides = self.weeks.sides
        is_at_work = sides.is_split(actor.person) and actor.surface == sides.work_surface
        return "work" if is_at_work else None

    async def stored(self, actor: Actor, day: date) -> Plan | None:
        return await self._database.read(partial(plans.load, person=actor.person_id, day=day))

    async def scheduled(
        self, actor: Actor, day: date, side: Side | None, supposed: Plan | None = None
    ) -> ScheduledDay:
        """With `supposed`, as it will be once that plan is stored."""
        inputs = await self.weeks.inputs(actor)
        if supposed:
            choices = await self._database.read(lambda db: (*plans.choices(db, actor, supposed),))
            inputs = replace(inputs, choices=choices)
        week = self.weeks.seen_by(actor, await self.weeks.worked_out(inputs, actor.now))
        tasks = inputs.tasks.within(actor.scope)
        if (found := week.day(day)) is None:
            raise CoachError(f"I plan from today to {full_date(week.days[-1].date, actor.now)}.")
        return ScheduledDay.of(actor, self.weeks.sides, side, tasks, week, found)

    async def current(self, on: ScheduledDay) -> Plan:
        """It follows the schedule until it is fixed, and again if none of it can be seen here."""
        person, day = on.actor.person_id, on.day.date
        before = await self.stored(on.actor, day) or Plan(day)
        seen = {task.uuid: task for task in await self.planned(before, on)}
        proposed = on.proposed(before.dropped)
        is_seen = bool(seen) or any(task.uuid in before.dropped for task in on.open)

        def refresh(db: Connection) -> Plan:
            plan = plans.load(db, person, day) or Plan(day)
            if plan != before:
                return plan

            def is_draft(task: Task) -> bool:
                return not (is_seen and plan.is_fixed_for(on.side_of(task)))

            stale = {u for u, task in seen.items() if is_draft(task) and task.status != "completed"}
            kept = [item for item in plan.items if item.uuid not in stale]
            items = (*kept, *(_item(t, on) for t in proposed if is_draft(t)))
            nameable = {task.uuid for task in on.open} - on.tasks.blocked
            often = (
                uuid for uuid in work_log.often_postponed(db, person, on.now) if uuid in nameable
            )
            new = replace(plan, items=items, stuck=plan.stuck or next(often, None))
            return plan if new == plan else plans.store(db, person, new)

        return await self._database.write(refresh)

    async def planned(self, plan: Plan, on: ScheduledDay) -> list[Task]:
        found: dict[str, Task] = {u: t for u in plan.uuids if (t := on.tasks.tasks.get(u))}
        if closed := [uuid for uuid in plan.uuids if uuid not in found]:
            found |= await self._reader.look_up(on.actor, closed)
        return list(filter(on.shows, planned_tasks(plan, found)))

    async def draw(self, actor: Actor, day: date, side: Side | None) -> Reply:
        if day >= actor.now.date():
            on = await self.scheduled(actor, day, side)
            plan = await self.current(on)
            return draw_plan(plan, await self.planned(plan, on), on)
        if (past := await self.stored(actor, day)) is None:
            raise CoachError("That plan is no longer kept.", remedy="/today shows today's.")
        found = await self._reader.look_up(
            actor, [i.uuid for i in past.items if side in (None, i.side)]
        )
        tasks = await self._reader.list_of(actor)
        return draw_past_plan(past, planned_tasks(past, found), tasks, actor, side)

    async def in_words(self, plan: Plan, on: ScheduledDay) -> str:
        """For the model, which is to work out no time itself."""
        listed = [task for task in await self.planned(plan, on) if task.is_open]
        listed += [slot.task for slot in on.appointments if slot.task.uuid not in plan.uuids]
        lines = [
            f"{name_for_model(task, on.tasks)}: {time_in_words(task, on) or 'any time'}"
            for task in listed
        ]
        return "\n".join(filter(None, [*lines, shortfall_in_words(on)]))

    async def save(
        self,
        actor: Actor,
        day: date,
        names: Sequence[str],
        reasons: Sequence[str],
        *,
        is_asked_for: bool,
    ) -> str:
        """The model's choice. Returns what to tell it."""
        side = self.side_on(actor)
        if not is_asked_for:
            if day != actor.now.date():
                raise CoachError("Only today can be planned now.")
            side = "work" if self.weeks.sides.is_split(actor.person) else None
        on = await self.scheduled(actor, day, side)
        found = await self._reader.require(actor, names)
        reason_of = dict(zip(names, reasons, strict=False))
        picked: dict[TaskId, Item] = {}
        for name in names:
            task, reason = found[name], one_line(reason_of.get(name, ""), 160)
            if on.shows(task) and (task.status == "completed" or on.can_be_done(task, picked)):
                picked[task.uuid] = _item(task, on, reason)
        if not 0 < len(picked) <= MAX_ITEMS:
            raise CoachError(
                f"A plan needs 1 to {MAX_ITEMS} tasks that are not blocked or waiting."
            )
        old = await self.stored(actor, day) or Plan(day)
        seen = await self.planned(old, on)
        replaced = {task.uuid for task in seen if task.status != "completed"}
        kept = [
            replace(item, reason="")
            for item in old.items
            if item.uuid not in replaced and item.uuid not in picked
        ]
        new = replace(
            old.fixed(side),
            items=(*kept, *picked.values()),
            dropped=tuple(uuid for uuid in old.dropped if uuid not in picked),
            written_on=actor.surface,
            intro=(),
        )
        listed = "; ".join(dict.fromkeys(title(t) for t in found.values() if t.uuid in picked))
        is_today = day == actor.now.date()
        name = "Today's plan" if is_today else f"Plan for {full_date(day, actor.now)}"

        def write(db: Connection) -> None:
            if is_asked_for:
                plans.change(db, actor, old, new, f"{name}: {listed}")
                _release(db, actor, day, replaced - picked.keys())
            else:
                plans.store(db, actor.person_id, new)

        await self._database.write(write)
        left_out = [name for name in names if found[name].uuid not in picked]
        on = await self.scheduled(actor, day, side)
        said = f"Saved.\n{await self.in_words(new, on)}"
        said += f"\nLeft out as blocked or waiting: {left_out}" if left_out else ""
        to_do = (task for task in found.values() if task.is_open and on.has_hours_for(task))
        has_room = all(on.slots_of(task) or is_routine(task) for task in to_do)
        return said if has_room and not (left_out or shortfall_in_words(on)) else Surprise(said)

    async def drop(
        self, actor: Actor, day: date, side: Side | None, uuid: TaskId, *, swap: bool
    ) -> None:
        """Takes a task out of the plan. Swapping puts the next best of its side in its place."""
        plan, on = await self.stored(actor, day), await self.scheduled(actor, day, side)
        word = relative(day, actor.now)
        if plan is None or uuid not in plan.uuids or uuid not in on.tasks.tasks:
            raise CoachError(f"That task is no longer open in {word}'s plan.")
        task = on.tasks.tasks[uuid]
        others = on.next_best({*plan.uuids, *plan.dropped}) if swap else []
        others = [other for other in others if on.side_of(other) == on.side_of(task)][:1]
        if swap and not others:
            raise CoachError("There is no other task to swap in.")
        index, added = plan.uuids.index(uuid), (_item(t, on) for t in others)
        items = (*plan.items[:index], *added, *plan.items[index + 1 :])
        new = replace(plan.fixed(side), items=items, dropped=(*plan.dropped, uuid))
        instead = f" In its place is {quoted(others[0])}." if others else ""

        def write(db: Connection) -> None:
            plans.change(db, actor, plan, new, f"Took {quoted(task)} off {word}'s plan.{instead}")
            _release(db, actor, day, {uuid})

        await self._database.write(write)

    async def accept(self, actor: Actor, day: date, side: Side | None) -> None:
        """Keeps the blocks that the plan's tasks have on that day."""
        plan = await self.stored(actor, day)
        if plan is None or plan.is_accepted_for(side):
            return
        on = await self.scheduled(actor, day, side)
        slots = [s for s in on.day.slots if s.task.uuid in plan.uuids and not s.is_pinned]
        uuids = {slot.task.uuid for slot in slots}

        def is_replaced(block: Block) -> bool:
            return block.uuid in uuids and not block.is_pinned and _is_on(block, day, actor)

        def write(db: Connection) -> None:
            plans.change(db, actor, plan, plan.accepted(side), "Plan accepted.")
            if slots:
                keeping.change(db, actor, is_replaced, [slot.block for slot in slots], "")

        await self._database.write(write)


def _item(task: Task, on: ScheduledDay, reason: str = "") -> Item:
    return Item(task.uuid, reason, on.side_of(task), plans.is_timed_on(task, on.day.date, on.now))


def _is_on(block: Block, day: date, actor: Actor) -> bool:
    return from_minute(block.start, actor.person.zone).date() == day


def _release(db: Connection, actor: Actor, day: date, uuids: Collection[TaskId]) -> None:
    """A task that leaves a plan gives up the blocks that were kept for it on that day."""

    def is_released(block: Block) -> bool:
        return block.uuid in uuids and _is_on(block, day, actor)

    if number := sum(map(is_released, accepted.load(db, actor.person_id, actor.now))):
        keeping.change(db, actor, is_released, (), f"Freed {count(number, 'block')}.")
