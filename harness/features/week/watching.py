"""Speaking up when accepted blocks have to move, or a deadline stops fitting."""

import asyncio
import secrets
from collections import defaultdict
from dataclasses import replace
from datetime import datetime, timedelta
from functools import partial

from sqlalchemy import Connection

from harness.common.ids import Destination, TaskId
from harness.common.words import full_date
from harness.features.calendar.agenda import CALENDARS
from harness.features.nudges import cap
from harness.features.week import accepted
from harness.features.week.hours import hours_on
from harness.features.week.inputs import Choice, Inputs, open_and_coming
from harness.features.week.model import Block, from_minute, to_minute
from harness.features.week.risks import Risk, firm_risks
from harness.features.week.view import MAX_RISKS, WEEK
from harness.features.week.ways_out import risk_line
from harness.features.week.week import Slot, Week
from harness.features.week.weeks import Weeks
from harness.messages.navigation import show_button
from harness.messages.reply import Choices, Part, Span, reply, text
from harness.outbox.cards import Post
from harness.outbox.outbox import Outbox
from harness.people.person import Actor
from harness.scheduler import times
from harness.scheduler.destinations import destination_for
from harness.store.flags import claim_flag, read_flags
from harness.tasks.describe import title
from harness.tasks.reader import TaskReader
from harness.tasks.task import Task

LOOK_AGAIN = timedelta(hours=1)
"""Time that passes, or a new meeting, can break a deadline while no task changes."""
NOTICE = timedelta(days=2)
"""A warning waits for the end of days off only if it then still comes this far ahead."""
UNTIL_LEARNED = timedelta(minutes=1)
MAX_MOVES = 8
WARNED = "at_risk:"
SHOW_WEEK = Choices((show_button("The week", WEEK("0")),))


class Watch:
    def __init__(self, weeks: Weeks, reader: TaskReader, outbox: Outbox) -> None:
        self._weeks = weeks
        self._reader = reader
        self._outbox = outbox

    async def run(self, actor: Actor) -> datetime | None:
        now, preferences = actor.now, actor.person.preferences
        if not self._weeks.learning.is_ready(actor.person):
            # Work that is already done would count as still to do.
            return now + UNTIL_LEARNED
        inputs = await self._weeks.inputs(actor)
        if not await asyncio.to_thread(_may_need_watching, inputs, now):
            return None
        week = await self._weeks.worked_out(inputs, now)
        has_deadline = any(
            work.deadline for work in week.problem.work if week.lengths[work.uuid].is_firm
        )
        if not (has_deadline or week.problem.accepted):
            return None
        sides, usual = week.problem.free, replace(preferences, days_off=())
        opens = {side: times.may_nudge_from(preferences, now, side) for side in sides}
        awake = {side: times.may_nudge_from(usual, now, side) for side in sides}
        again = [at for at in (*opens.values(), *awake.values()) if at > now]
        if any(at <= now for at in awake.values()):
            side_of = {
                uuid: self._weeks.sides.of(actor.person, task.project)
                for uuid, task in week.tasks.items()
            }
            held = {uuid for uuid, side in side_of.items() if opens[side] > now}
            pressing = {
                work.uuid
                for work in week.problem.work
                if work.deadline and awake[work.side] <= now
                if work.deadline <= to_minute(opens[work.side] + NOTICE)
            }
            if inputs.accepted:
                await self._tell_moves(actor, week, held)
            await self._warn(actor, week, held - pressing)
            if has_deadline or CALENDARS.of(preferences):
                again.append(now + LOOK_AGAIN)
        return min(again, default=None)

    async def _tell_moves(self, actor: Actor, week: Week, held: set[TaskId]) -> None:
        """A block that has begun, or whose task is finished or replanned, goes without a word."""
        person, now = actor.person, actor.now
        stored = await self._weeks.database.read(
            partial(accepted.load, person=person.id, since=now)
        )
        slots: defaultdict[TaskId, list[Slot]] = defaultdict(list)
        for slot in (slot for slot in week.slots if not slot.is_appointment):
            slots[slot.task.uuid].append(slot)
        lost: defaultdict[TaskId, list[Block]] = defaultdict(list)
        for block in (each for each in stored if each.uuid not in held):
            stands = any(
                block.start <= s.block.start < block.end for s in slots[block.uuid] if s.is_accepted
            )
            if not stands and (block.start > to_minute(now) or block.uuid not in week.tasks):
                lost[block.uuid].append(block)
        new = {uuid: [slot for slot in slots[uuid] if not slot.is_accepted] for uuid in lost}
        told: defaultdict[Destination | None, list[TaskId]] = defaultdict(list)
        choices = (await self._weeks.inputs(actor)).choices if lost else ()
        for uuid in lost:
            days = {slot.start.date() for slot in new[uuid]}
            days.discard(from_minute(lost[uuid][0].start, now.tzinfo).date())
            is_chosen = any(Choice(uuid, day, is_wanted=True) in choices for day in days)
            has_moved = uuid in week.tasks and (new[uuid] or not slots[uuid]) and not is_chosen
            project = week.tasks[uuid].project if has_moved else None
            told[destination_for(person, self._outbox, project) if has_moved else None].append(uuid)

        def keep(db: Connection, uuids: list[TaskId]) -> None:
            old = [block for uuid in uuids for block in lost[uuid]]
            accepted.swap(db, person.id, old, [slot.block for uuid in uuids for slot in new[uuid]])

        def line(uuid: TaskId) -> str:
            was = full_date(from_minute(lost[uuid][0].start, now.tzinfo), now)
            to = full_date(new[uuid][0].start, now) if new[uuid] else "no room yet"
            return f"{title(week.tasks[uuid])}: {was} → {to}"

        for destination, uuids in told.items():
            if destination is None:
                await self._weeks.database.write(partial(keep, uuids=uuids))
                continue
            more = f"\n…and {len(uuids) - MAX_MOVES} more." if len(uuids) > MAX_MOVES else ""
            heading = Span(
                f"I had to move {len(uuids)} tasks:\n" if uuids[1:] else "I had to move ", bold=True
            )
            lines = "\n".join(map(line, uuids[:MAX_MOVES]))
            moves = reply(text(heading, lines, more), SHOW_WEEK)
            key = f"moved:{secrets.token_hex(8)}"
            post = Post(person.id, key, destination, moves, "push", silent=True, tell_model=True)
            await self._outbox.post(post, along_with=partial(keep, uuids=uuids))

    async def _warn(self, actor: Actor, week: Week, held: set[TaskId]) -> None:
        """Once for each due date. Past the cap, it waits for tomorrow."""
        person = actor.person
        if not week.short:
            return
        warned = await self._weeks.database.read(
            partial(read_flags, person=person.id, prefix=WARNED)
        )
        fresh = {
            u
            for u in week.short
            if u not in held
            and warned_flag(week.tasks[u]) not in warned
            and _has_hours(week, u, actor)
        }
        by_place: defaultdict[Destination, list[Risk]] = defaultdict(list)
        for risk in await asyncio.to_thread(firm_risks, week, fresh):
            if destination := destination_for(person, self._outbox, week.tasks[risk.uuid].project):
                by_place[destination].append(risk)
        for destination, risks in by_place.items():
            if await self._weeks.database.read(partial(cap.has_room, actor=actor)):
                await self._send_warning(actor, week, destination, risks)

    async def _send_warning(
        self, actor: Actor, whole: Week, destination: Destination, risks: list[Risk]
    ) -> None:
        there = replace(actor, surface=destination.account.surface)
        week, tasks = self._weeks.seen_by(there, whole), await self._reader.list_of(there)
        heading = text(Span(f"{len(risks)} deadlines no longer fit", bold=True))
        parts: list[Part] = [heading] if risks[1:] else []
        parts += (risk_line(risk, week, tasks) for risk in risks[:MAX_RISKS])
        key = f"{WARNED}{secrets.token_hex(8)}"

        def record_sent(db: Connection) -> None:
            cap.count(db, actor, key)
            for risk in risks:
                claim_flag(db, actor.person_id, warned_flag(whole.tasks[risk.uuid]), actor.now)

        post = Post(
            actor.person_id, key, destination, reply(*parts, SHOW_WEEK), "push", tell_model=True
        )
        await self._outbox.post(post, along_with=record_sent)


def warned_flag(task: Task) -> str:
    return f"{WARNED}{task.uuid}:{task.record['due']}"


def _may_need_watching(inputs: Inputs, now: datetime) -> bool:
    if inputs.accepted:
        return True
    tasks = open_and_coming(inputs.tasks, now).values()
    return any(task.due and inputs.learned.length_of(task).is_firm for task in tasks)


def _has_hours(week: Week, uuid: TaskId, actor: Actor) -> bool:
    """What is given on Friday night for Sunday is meant for the person's own time.

    Days off are no such excuse: they took away hours that the task would have had.
    """
    work = next(each for each in week.problem.work if each.uuid == uuid)
    present = actor.person.preferences
    return any(
        start < (work.deadline or 0) and end > work.earliest
        for preferences in (present, replace(present, days_off=()))
        for day in week.days
        for start, end in hours_on(day.date, work.side, preferences, week.now)
    )
