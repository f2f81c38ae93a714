"""Sends nudges: outside quiet hours, batched into one message, and up to a daily cap."""

import asyncio
import secrets
from collections import Counter, defaultdict
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from typing import get_args

from sqlalchemy import Connection

from harness.common.ids import Destination, TaskId
from harness.common.words import count
from harness.features.calendar.agenda import CALENDARS, Calendars
from harness.features.nudges import cap, sound, triggers
from harness.features.nudges.buttons import NUDGE_BUTTONS
from harness.features.nudges.summary import tell_changes
from harness.features.nudges.triggers import Important, Routine, Trigger
from harness.features.tasks.views import LIST
from harness.messages.navigation import show_button
from harness.messages.reply import Action, Choices, Part, TaskCard, reply, text
from harness.outbox import cards
from harness.outbox.cards import Post, card_id
from harness.outbox.outbox import Outbox
from harness.people.person import Actor
from harness.people.sides import SIDES, Side, Sides
from harness.scheduler import times
from harness.scheduler.destinations import destination_for, destinations
from harness.store.flags import claim_flag, read_flags
from harness.tasks.cards import WAITING_BUTTONS, task_card
from harness.tasks.reader import TaskReader
from harness.tasks.routines import is_routine
from harness.tasks.task import Task
from harness.tasks.tasklist import TaskList

REASONS = {
    # The task's own line says these three.
    "overdue": "",
    "soon": "",
    "today": "",
    "near": "Now due within a day",
    "urgent": "Now high priority",
    "unblocked": "No longer blocked",
    "back": "Back on your list",
    "scheduled": "Scheduled for now",
    "running": "Started hours ago. Still on it?",
    "snoozed": "You snoozed this",
}
"""A task with several triggers shows the one listed first here."""
SUMMED = {"overdue": "now overdue", "soon": "due soon", "today": "due today"}
MAX_CARDS = 7
"""So that each keeps its Done and Snooze."""
TODAYS_PLAN = Action("plan")
"""Named by a string, since the plan feature imports this one."""
BULK = 5
"""Past this many tasks added together, they appear only in the summary."""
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
        preferences = person.preferences
        tasks = await self._reader.list_of(actor)
        waiting, told = await self._database.read(
            lambda db: (triggers.stored(db, person.id), triggers.told(db, person.id))
        )
        timed = await asyncio.to_thread(triggers.timed, tasks.open, preferences, now)
        untold = [moment for moment in timed if moment.key not in told]

        sides = Sides(self._outbox.work_surface)

        def of(side: Side, found: list[Trigger]) -> list[Trigger]:
            return [t for t in found if sides.of(person, _project(t, tasks)) == side]

        due, coming = [], []
        for side in SIDES:
            opening = times.may_nudge_from(preferences, now, side)
            for trigger in _batched(of(side, waiting), of(side, untold)):
                if (at := max(trigger.at, opening)) > now:
                    coming.append(at)
                else:
                    due.append(trigger)
        later = min(coming, default=None)
        if due:
            await self._tell(actor, tasks, due)
        if later and CALENDARS.of(preferences):
            await self._calendars.cached_agenda(actor)
            return later - CALENDAR_LEAD if later - CALENDAR_LEAD > now else later
        return later

    async def _tell(self, actor: Actor, tasks: TaskList, due: list[Trigger]) -> None:
        person = actor.person
        added = {trigger.task for trigger in due if trigger.kind == "added"}
        routine: defaultdict[Destination, list[Trigger]] = defaultdict(list)
        nudging: defaultdict[Destination, list[Trigger]] = defaultdict(list)
        dropped = []
        for trigger in due:
            task = tasks.tasks.get(trigger.task)
            destination = destination_for(person, self._outbox, _project(trigger, tasks))
            if trigger.kind == "linked":
                await self._welcome(actor, tasks, trigger)
            elif destination and trigger.kind in get_args(Routine):
                routine[destination].append(trigger)
            elif destination and task and _still_applies(trigger, task, tasks, actor.now):
                is_covered = len(added) > BULK and trigger.task in added
                (routine if is_covered else nudging)[destination].append(trigger)
            else:
                dropped.append(trigger)
        if dropped:
            await self._database.write(
                lambda db: triggers.mark_told(db, person.id, dropped, actor.now)
            )
        for destination, batch in routine.items():
            there = replace(actor, surface=destination.account.surface)
            await tell_changes(there, destination, batch, self._reader, self._outbox)
        for destination, batch in nudging.items():
            await self._nudge(actor, tasks, destination, batch)

    async def _nudge(
        self, actor: Actor, tasks: TaskList, destination: Destination, batch: list[Trigger]
    ) -> None:
        person, now = actor.person, actor.now
        order = list(REASONS)
        reasons: dict[TaskId, Trigger] = {}
        for trigger in sorted(batch, key=lambda trigger: (order.index(trigger.kind), trigger.at)):
            reasons.setdefault(trigger.task, trigger)
        shown = [
            task_card(task, tasks, now, buttons, note=_reason(reasons[task.uuid], task))
            for task in map(tasks.tasks.__getitem__, reasons)
            for buttons in [WAITING_BUTTONS if task.waiting_for else NUDGE_BUTTONS]
        ]
        # The flags commit with the card and prevent repeats, so the key can be random.
        key = f"nudge:{secrets.token_hex(8)}"
        digest_key = f"digest:{now.date()}:{destination.account.surface}"
        digest_flags = {f"{digest_key}:{uuid}" for uuid in reasons}
        has_room, collected_before, digest_card = await self._database.read(
            lambda db: (
                cap.has_room(db, actor),
                read_flags(db, person.id, f"{digest_key}:").keys(),
                cards.load(db, card_id(person.id, digest_key)),
            )
        )
        flags: set[str] = set()

        def record_sent(db: Connection) -> None:
            triggers.mark_told(db, person.id, batch, now)
            cap.count(db, actor, key)
            for flag in flags:
                claim_flag(db, person.id, flag, now)

        # A snooze was asked for, so neither the cap nor a meeting applies to it.
        is_asked_for = any(trigger.kind == "snoozed" for trigger in batch)
        if is_asked_for or has_room:
            # Silent and not held, since the task may be due before the meeting ends.
            silent = not is_asked_for and await sound.is_in_meeting(actor, self._calendars)
            kinds = Counter(SUMMED.get(each.kind, "to look at") for each in reasons.values())
            summed = ", ".join(f"{number} {words}" for words, number in kinds.items())
            lead = [text(f"Tasks: {summed}", style="heading")] if shown[1:] else []
            listed = reply(*lead, *_listed(shown, len(shown)))
            post = Post(person.id, key, destination, listed, "nudge", silent, tell_model=True)
        else:
            earlier = digest_card.reply.parts if digest_card else ()
            kept = [p for p in earlier if isinstance(p, TaskCard) and p.chip.uuid not in reasons]
            heading = "That is enough pings for today. Anything more collects here, silently."
            # The card holds only the newest few, so the flags count the rest.
            collected = reply(heading, *_listed(shown + kept, len(digest_flags | collected_before)))
            flags |= digest_flags
            post = Post(
                person.id, digest_key, destination, collected, "push", True, tell_model=True
            )
        await self._outbox.post(post, replace=True, along_with=record_sent)

    async def _welcome(self, actor: Actor, tasks: TaskList, trigger: Trigger) -> None:
        def record_sent(db: Connection) -> None:
            triggers.mark_told(db, actor.person_id, [trigger], actor.now)

        for destination in destinations(actor.person, self._outbox)[:1]:
            seen = tasks.within(actor.person.scope_on(destination.account.surface)).open
            overdue = sum(task.is_overdue(actor.now) for task in seen)
            backlog = f", {overdue} overdue. I won't nag about the old ones" if overdue else ""
            message = reply(
                f"Your Taskwarrior is linked: {count(len(seen), 'open task')}{backlog}.",
                Choices(
                    (show_button("Today's plan", TODAYS_PLAN), show_button("Tasks", LIST("", "0")))
                ),
            )
            await self._outbox.post(
                Post(actor.person_id, trigger.key, destination, message, "push"),
                along_with=record_sent,
            )
        await self._database.write(record_sent)


def _project(trigger: Trigger, tasks: TaskList) -> str:
    task = tasks.tasks.get(trigger.task)
    return task.project if task else trigger.detail


def _batched(waiting: list[Trigger], timed: list[Trigger]) -> list[Trigger]:
    """Changes go out with the earliest one. Timed triggers wait for a task's change or snooze."""
    first = min((trigger.at for trigger in waiting if trigger.kind != "snoozed"), default=None)
    batch = [n if n.kind == "snoozed" or not first else replace(n, at=first) for n in waiting]
    held = {trigger.task: trigger.at for trigger in sorted(batch, key=lambda trigger: trigger.at)}
    return [
        replace(trigger, at=max(trigger.at, held.get(trigger.task, trigger.at)).astimezone(UTC))
        if trigger.kind not in get_args(Routine)
        else trigger
        for trigger in batch + timed
    ]


def _still_applies(trigger: Trigger, task: Task, tasks: TaskList, now: datetime) -> bool:
    """The task may have changed again since the trigger was stored."""
    if trigger.kind in get_args(Important) and task.is_waiting(now):
        return False
    if trigger.kind != "snoozed" and _is_superseded(task, tasks, now):
        return False
    checks = {
        "urgent": task.is_high_priority,
        "unblocked": task.uuid not in tasks.blocked,
        "near": task.due is not None and not task.is_overdue(now),
    }
    return task.is_open and checks.get(trigger.kind, True)


def _is_superseded(task: Task, tasks: TaskList, now: datetime) -> bool:
    """Of the missed instances of a series, the newest stands for them all."""
    missed = (
        [t for t in tasks.instances_of(task.parent) if t.is_overdue(now)] if task.parent else []
    )
    return task.is_overdue(now) and any(t.record["due"] > task.record["due"] for t in missed)


def _reason(trigger: Trigger, task: Task) -> str:
    if trigger.kind == "back" and task.waiting_for:
        return "Time to chase"
    if trigger.kind == "overdue" and is_routine(task):
        return "Time for this"
    note = f": {task.notes[-1][:200]}" if trigger.kind == "back" and task.notes else ""
    return REASONS[trigger.kind] + note


def _listed(newest: list[TaskCard], total: int) -> list[Part]:
    shown = newest[:MAX_CARDS]
    if total <= len(shown):
        return list(shown)
    rest = text(f"…and {total - len(shown)} more.", style="aside")
    return [*shown, replace(rest, buttons=(show_button("All tasks", LIST("", "0")),))]
