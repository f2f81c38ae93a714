"""Coming back: after an absence, one message takes the place of the nudges that waited."""

import asyncio
from collections.abc import Mapping
from dataclasses import replace
from datetime import datetime
from functools import partial

from sqlalchemy import Connection

from harness.common.ids import Account, Destination
from harness.dispatch.feature import Feature
from harness.features.coming_back import absences
from harness.features.coming_back.absences import Absence
from harness.features.coming_back.summary import Missed
from harness.features.nudges import sound, triggers
from harness.features.plan.morning import HOME_MORNING, MORNING
from harness.features.plan.planner import Planner
from harness.features.week.risks import firm_risks
from harness.features.week.watching import warned_flag
from harness.outbox.cards import Post
from harness.outbox.outbox import Outbox
from harness.people.actors import load_actor
from harness.people.person import Actor
from harness.people.sides import SIDES, Side
from harness.scheduler import pushes, times
from harness.scheduler.destinations import side_destination
from harness.store.flags import claim_flag
from harness.store.journal import Entry
from harness.tasks.reader import TaskReader

PLANS = {"work": MORNING, "home": HOME_MORNING}


def coming_back_feature(reader: TaskReader, planner: Planner, outbox: Outbox) -> Feature:
    coming_back = ComingBack(reader, planner, outbox)
    return Feature(
        before_pushes=[coming_back.on_wake],
        on_answered=[coming_back.on_answered],
        on_preferences_changed=[absences.note_pauses],
    )


class ComingBack:
    def __init__(self, reader: TaskReader, planner: Planner, outbox: Outbox) -> None:
        self._reader = reader
        self._planner = planner
        self._weeks = planner.weeks
        self._sides = planner.weeks.sides
        self._outbox = outbox
        self._database = outbox.database

    async def on_wake(self, actor: Actor) -> datetime | None:
        """After a pause or days off, the summary comes when the morning plan would."""
        preferences, now = actor.person.preferences, actor.now
        if absences.has_been_silent(actor):
            for side in self._sides_of(actor):
                await self._database.write(partial(absences.note_silence, actor=actor, side=side))
        later = []
        for side, absence in (await self._absences(actor)).items():
            to = side_destination(actor.person, self._outbox, self._sides, side)
            if not (absence.until and to):
                continue
            opens = times.may_nudge_from(preferences, now, side)
            opens = max(opens, times.arrival(now.date(), preferences, now))
            there = replace(actor, surface=to.account.surface)
            if opens > now:
                later.append(opens)
            elif side == "home" or preferences.is_working_day(now.date()):
                await self._send(there, to, {side: absence})
                continue
            if not absences.is_held(actor, side):
                # The nudges that waited would otherwise go out ahead of it.
                missed = await self._missed(there, {side: absence})
                if not missed.is_empty:
                    await self._database.write(partial(_cover, missed, absence.until, actor))
        return min(later, default=None)

    async def on_answered(self, actor: Actor, account: Account, _: list[Entry]) -> None:
        if not await self._absences(actor):
            return
        # What they just said may have begun or ended a pause.
        actor = await load_actor(
            self._database, actor.clock, actor.person_id, account.surface, actor.key
        )
        seen = {self._sides.of(actor.person, project) for project in actor.scope.projects}
        over = {
            side: absence
            for side, absence in (await self._absences(actor)).items()
            if side in (seen or SIDES) and not absences.is_held(actor, side)
        }
        if over:
            await self._send(actor, Destination(account), over)

    def _sides_of(self, actor: Actor) -> tuple[Side, ...]:
        return SIDES if self._sides.is_split(actor.person) else SIDES[:1]

    async def _absences(self, actor: Actor) -> dict[Side, Absence]:
        sides = self._sides_of(actor)
        return await self._database.read(
            lambda db: {side: found for side in sides if (found := absences.find(db, actor, side))}
        )

    async def _missed(self, actor: Actor, over: Mapping[Side, Absence]) -> Missed:
        side_of = partial(self._sides.of, actor.person)
        tasks = await self._reader.list_of(actor)
        tasks = tasks.only(task for task in tasks.tasks.values() if side_of(task.project) in over)
        finished = await self._weeks.learning.finished.of(actor)
        week = await self._weeks.asked_for(actor)
        risks = await asyncio.to_thread(firm_risks, week, tasks.tasks)
        since = min(absence.since for absence in over.values())
        return Missed(
            tasks,
            [task for task in finished if side_of(task.project) in over],
            risks,
            since,
            actor.now,
        )

    async def _send(self, actor: Actor, to: Destination, over: Mapping[Side, Absence]) -> None:
        missed = await self._missed(actor, over)

        def end(db: Connection) -> None:
            for side in over:
                absences.end(db, actor, side)
            sound.start_afresh(db, actor)

        def record_sent(db: Connection) -> None:
            end(db)
            _cover(missed, missed.now, actor, db)
            for side, absence in over.items():
                if absence.until:
                    pushes.mark_sent(db, actor, PLANS[side])

        if missed.is_empty:
            return await self._database.write(end)
        only = next(iter(over)) if len(over) < len(self._sides_of(actor)) else None
        today = await self._planner.scheduled(actor, actor.now.date(), only)
        candidates = (*today.proposed(()), *today.next_best(()))
        first = next(
            (t for t in candidates if t.uuid in missed.tasks.tasks and today.can_be_done(t)), None
        )
        key = f"coming_back:{'+'.join(over)}:{missed.since.timestamp()}"
        silent = await sound.is_in_meeting(actor, self._weeks.calendars)
        summary = missed.draw(first, only)
        post = Post(actor.person_id, key, to, summary, "push", silent, tell_model=True)
        await self._outbox.post(post, along_with=record_sent)
        return None


def _cover(missed: Missed, until: datetime, actor: Actor, db: Connection) -> None:
    """Drops the nudges and warnings that the summary stands for. Snoozes and notice still ring."""
    person, tasks = actor.person, missed.tasks
    seen = {*tasks.tasks, *(task.uuid for task in missed.finished)}
    waiting = [each for each in triggers.stored(db, person.id) if each.task in seen]
    waiting += triggers.timed(tasks.open, person.preferences, actor.now)
    covered = (t for t in waiting if t.at <= until and t.kind not in ("snoozed", "soon"))
    triggers.mark_told(db, person.id, covered, actor.now)
    for risk in missed.risks:
        claim_flag(db, person.id, warned_flag(tasks.tasks[risk.uuid]), actor.now)
