"""Speaking up about tasks, with manners: quiet hours, one message for many, a daily cap."""

import asyncio
import secrets
from collections import defaultdict
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from functools import partial
from typing import get_args

from sqlalchemy import Connection

from harness.common.ids import Destination, TaskId
from harness.common.words import count
from harness.features.calendar.agenda import CALENDARS, Calendars
from harness.features.nudges import notices
from harness.features.nudges.buttons import NUDGE_BUTTONS
from harness.features.nudges.notices import Important, Notice, Routine
from harness.features.nudges.settings import CAP
from harness.features.nudges.summary import tell_changes
from harness.features.tasks.views import LIST
from harness.messages.navigation import show_button
from harness.messages.reply import Action, Choices, Part, TaskCard, reply, text
from harness.outbox import cards
from harness.outbox.cards import Post, card_id
from harness.outbox.outbox import Outbox
from harness.people.person import Actor
from harness.scheduler import times
from harness.scheduler.destinations import destination_for, destinations
from harness.store.flags import claim_flag, read_flags
from harness.tasks.cards import task_card
from harness.tasks.reader import TaskReader
from harness.tasks.task import Task
from harness.tasks.tasklist import TaskList

REASONS = {
    "overdue": "Now overdue",
    "soon": "Due soon",
    "today": "Due today",
    "near": "Now due within a day",
    "urgent": "Now high priority",
    "unblocked": "No longer blocked",
    "back": "Back on your list",
    "scheduled": "Scheduled for now",
    "running": "Started hours ago. Still on it?",
    "snoozed": "You snoozed this",
}
"""Where a task has several, the first is told."""
MAX_CARDS = 8
TODAYS_PLAN = Action("plan")
"""By its name, since the plan is built on nudges and not the other way round."""
BULK = 5
"""Past this many tasks added together, the summary speaks for them all."""
CALENDAR_LEAD = timedelta(minutes=1)
"""The calendar is asked for this long before a nudge, which then need not wait for it."""


class Nudges:
    def __init__(self, reader: TaskReader, outbox: Outbox, calendars: Calendars) -> None:
        self._reader = reader
        self._calendars = calendars
        self._outbox = outbox
        self._database = outbox.database

    async def run(self, actor: Actor) -> datetime | None:
        """Tells what is due, from the list as it is now. Returns when there will be more."""
        person, now = actor.person, actor.now
        chosen = person.preferences
        tasks = await self._reader.list(actor)
        waiting, told = await self._database.read(
            lambda db: (notices.stored(db, person.id), notices.told(db, person.id))
        )
        timely = await asyncio.to_thread(notices.moments, tasks.open, chosen, now)
        pending = _gathered(waiting, [moment for moment in timely if moment.key not in told])
        due = [notice for notice in pending if notice.at <= now]
        later = min((notice.at for notice in pending if notice.at > now), default=None)
        if due and (opening := times.may_nudge_from(chosen, now)) > now:
            later = min(opening, later or opening)
        elif due:
            await self._tell(actor, tasks, due)
        if later and CALENDARS.of(chosen):
            await self._calendars.at_hand(actor)
            return later - CALENDAR_LEAD if later - CALENDAR_LEAD > now else later
        return later

    async def _is_in_meeting(self, actor: Actor) -> bool:
        agenda, now = await self._calendars.at_hand(actor), actor.clock()
        return agenda is not None and any(m.start <= now < m.end for m in agenda.meetings)

    async def _tell(self, actor: Actor, tasks: TaskList, due: list[Notice]) -> None:
        person = actor.person
        added = {notice.task for notice in due if notice.kind == "added"}
        routine: defaultdict[Destination, list[Notice]] = defaultdict(list)
        nudging: defaultdict[Destination, list[Notice]] = defaultdict(list)
        dropped = []
        for notice in due:
            task = tasks.tasks.get(notice.task)
            place = destination_for(person, self._outbox, task.project if task else notice.detail)
            if notice.kind == "linked":
                await self._welcome(actor, tasks, notice)
            elif place and notice.kind in get_args(Routine):
                routine[place].append(notice)
            elif place and task and _holds(notice, task, tasks, actor.now):
                is_covered = len(added) > BULK and notice.task in added
                (routine if is_covered else nudging)[place].append(notice)
            else:
                dropped.append(notice)
        if dropped:
            await self._database.write(partial(_settle, actor=actor, told=dropped))
        for place, news in routine.items():
            there = replace(actor, surface=place.account.surface)
            await tell_changes(there, place, news, self._reader, self._outbox)
        for place, news in nudging.items():
            await self._nudge(actor, tasks, place, news)

    async def _nudge(
        self, actor: Actor, tasks: TaskList, place: Destination, news: list[Notice]
    ) -> None:
        person, now = actor.person, actor.now
        order = list(REASONS)
        reasons: dict[TaskId, str] = {}
        for notice in sorted(news, key=lambda notice: (order.index(notice.kind), notice.at)):
            reasons.setdefault(notice.task, _reason(notice, tasks.tasks[notice.task]))
        shown = [
            task_card(tasks.tasks[uuid], tasks, now, NUDGE_BUTTONS, note=reason)
            for uuid, reason in reasons.items()
        ]
        # The marks commit with the card, so the key need not tell a repeat.
        key = f"nudge:{secrets.token_hex(8)}"
        today = f"nudged:{now.date()}:"
        digest_key = f"digest:{now.date()}:{place.account.surface}"
        digest_marks = {f"{digest_key}:{uuid}" for uuid in reasons}
        sent, collected_before, digest_card = await self._database.read(
            lambda db: (
                len(read_flags(db, person.id, today)),
                read_flags(db, person.id, f"{digest_key}:").keys(),
                cards.load(db, card_id(person.id, digest_key)),
            )
        )
        marks = {today + key}

        def settle(db: Connection) -> None:
            _settle(db, actor, news)
            for mark in marks:
                claim_flag(db, person.id, mark, now)

        # A snooze was asked for, so neither the cap nor a meeting applies to it.
        is_asked_for = any(notice.kind == "snoozed" for notice in news)
        if is_asked_for or sent < CAP.of(person.preferences):
            # Silent and not held, since the task may be due before the meeting ends.
            silent = not is_asked_for and await self._is_in_meeting(actor)
            listed = reply(*_listed(shown, len(shown)))
            post = Post(person.id, key, place, listed, "nudge", silent, tell_model=True)
        else:
            earlier = digest_card.reply.parts if digest_card else ()
            kept = [p for p in earlier if isinstance(p, TaskCard) and p.chip.uuid not in reasons]
            heading = "That is enough pings for today. Anything more collects here, silently."
            # The card holds only the newest few, so the marks count the rest.
            collected = reply(heading, *_listed(shown + kept, len(digest_marks | collected_before)))
            marks |= digest_marks
            post = Post(person.id, digest_key, place, collected, "push", True, tell_model=True)
        await self._outbox.post(post, replace=True, along_with=settle)

    async def _welcome(self, actor: Actor, tasks: TaskList, notice: Notice) -> None:
        settle = partial(_settle, actor=actor, told=[notice])
        for place in destinations(actor.person, self._outbox)[:1]:
            seen = tasks.within(actor.person.scope_on(place.account.surface)).open
            overdue = sum(task.is_overdue(actor.now) for task in seen)
            backlog = f", {overdue} overdue. I won't nag about the old ones" if overdue else ""
            message = reply(
                f"Your Taskwarrior is linked: {count(len(seen), 'open task')}{backlog}.",
                Choices(
                    (show_button("Today's plan", TODAYS_PLAN), show_button("Tasks", LIST("", "0")))
                ),
            )
            await self._outbox.post(
                Post(actor.person_id, notice.key, place, message, "push"), along_with=settle
            )
        await self._database.write(settle)


def _gathered(waiting: list[Notice], timely: list[Notice]) -> list[Notice]:
    """Stored news goes out with the first of it. A task's moments wait for its news or snooze."""
    first = min((notice.at for notice in waiting if notice.kind != "snoozed"), default=None)
    news = [n if n.kind == "snoozed" or not first else replace(n, at=first) for n in waiting]
    held = {notice.task: notice.at for notice in sorted(news, key=lambda notice: notice.at)}
    return [
        replace(notice, at=max(notice.at, held.get(notice.task, notice.at)).astimezone(UTC))
        if notice.kind not in get_args(Routine)
        else notice
        for notice in news + timely
    ]


def _holds(notice: Notice, task: Task, tasks: TaskList, now: datetime) -> bool:
    """Stored news may have been overtaken while it waited."""
    if notice.kind in get_args(Important) and task.is_waiting(now):
        return False
    checks = {
        "urgent": task.is_high_priority,
        "unblocked": task.uuid not in tasks.blocked,
        "near": task.due is not None and not task.is_overdue(now),
    }
    return task.is_open and checks.get(notice.kind, True)


def _reason(notice: Notice, task: Task) -> str:
    note = f": {task.notes[-1][:200]}" if notice.kind == "back" and task.notes else ""
    return REASONS[notice.kind] + note


def _listed(newest: list[TaskCard], total: int) -> list[Part]:
    shown = newest[:MAX_CARDS]
    if total <= len(shown):
        return list(shown)
    rest = text(f"…and {total - len(shown)} more.", style="aside")
    return [*shown, replace(rest, buttons=(show_button("All tasks", LIST("", "0")),))]


def _settle(db: Connection, actor: Actor, told: list[Notice]) -> None:
    notices.mark_told(db, actor.person_id, told, actor.now)
