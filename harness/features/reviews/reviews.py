"""Gathering and sending the evening and weekly reviews."""

import asyncio
import base64
from collections.abc import Awaitable, Callable
from dataclasses import replace
from datetime import date, datetime, timedelta

from sqlalchemy import Connection

from harness.agent.push_writer import PushWriter
from harness.common.codec import digest
from harness.common.words import count, day_of, full_date, one_line
from harness.dispatch.feature import OnSent
from harness.dispatch.request import CardEdit, Request, Result
from harness.features.calendar.agenda import Calendars
from harness.features.memory import memories
from harness.features.nudges import sound
from harness.features.plan import plans
from harness.features.reviews.chart import draw_chart
from harness.features.reviews.evening import draw_evening, went_well
from harness.features.reviews.findings import Finding
from harness.features.reviews.week import Week, measure_week
from harness.features.stats.figures import measure, monday_of
from harness.features.stats.history import Histories
from harness.features.stats.view import figures_in_words, labelled_lines
from harness.features.stats.words import MAX_NAME_CHARS
from harness.features.triage.view import TRIAGE
from harness.features.work_log import work_log
from harness.messages.navigation import show_button
from harness.messages.reply import (
    ActionType,
    Choices,
    Part,
    Picture,
    Reply,
    Text,
    reply,
    text,
)
from harness.messages.rows import plain_text
from harness.outbox.cards import Post
from harness.outbox.outbox import Outbox
from harness.people.person import Actor
from harness.scheduler.destinations import review_destinations
from harness.store.flags import read_flags, set_flag
from harness.tasks.cards import NO_BUTTONS, task_card
from harness.tasks.reader import TaskReader

KEEP_FINDING = ActionType[str]("keep_finding")
PUSH_IF_ACTIVE_WITHIN = timedelta(days=14)
"""After a person's last message or tap."""
MAX_NAMED = 3
SHOWN = "finding:"
COMMENT_BRIEF = (
    "Comment on this person's week in two or three sentences: what went well and the one thing to "
    "change, set against their vision memories if they have any. The figures below are already "
    "shown to them, so do not repeat or recompute them.\n\n"
)


class Reviews:
    def __init__(
        self,
        reader: TaskReader,
        outbox: Outbox,
        writer: PushWriter,
        histories: Histories,
        calendars: Calendars,
    ) -> None:
        self.sections: list[Callable[[Actor], Awaitable[list[Part]]]] = []
        """What other features add to the weekly review."""
        self._calendars = calendars
        self._histories = histories
        self._writer = writer
        self._reader = reader
        self._outbox = outbox
        self._database = outbox.database

    async def evening(self, actor: Actor, day: date) -> Reply | None:
        """None on a day whose plan the person did not touch."""
        plan, often = await self._database.read(
            lambda db: (
                plans.load(db, actor.person_id, day),
                work_log.often_postponed(db, actor.person_id, actor.now),
            )
        )
        agreed = plan.fixed_uuids if plan and plan.is_touched else []
        found = await self._reader.look_up(actor, agreed)
        if not (plan and found):
            return None
        tasks, history = await self._reader.list_of(actor), await self._histories.of(actor)
        figures = await asyncio.to_thread(measure, history, (day, day), "project")
        well = went_well(figures.total, history, plan)
        return draw_evening(plan, found, tasks, often, well, actor.now)

    async def weekly(self, actor: Actor) -> Reply:
        return await self._draw_week(actor, await self._measure(actor))

    async def _measure(self, actor: Actor) -> Week:
        return await measure_week(actor, self._reader, self._database, self._histories)

    async def _draw_week(self, actor: Actor, week: Week, *, with_comment: bool = False) -> Reply:
        now, tasks = actor.now, await self._reader.list_of(actor)
        span = f"{full_date(week.days[0], now)} to {full_date(week.days[-1], now)}"
        parts: list[Part] = [text(f"Your week, {span}", style="heading")]
        parts += [*figures_in_words(week.figures, now), _outlook(week, now)]
        parts += [task_card(task, tasks, now, NO_BUTTONS) for task in week.coming[:MAX_NAMED]]
        for section in self.sections:
            parts += await section(actor)
        if week.visions:
            parts.append(labelled_lines(("Your aim", aim) for aim in week.visions[:MAX_NAMED]))
        if with_comment:
            parts += (
                await self._writer.write(actor, COMMENT_BRIEF + plain_text(reply(*parts))) or ()
            )
        if week.overdue or week.stale:
            parts.append(Choices((show_button("Triage", TRIAGE(), style="primary"),)))
        if finding := await self._database.write(lambda db: _fresh(db, actor, week.findings)):
            parts.append(labelled_lines([("A pattern", str(finding))]))
            parts.append(Choices((KEEP_FINDING.button("Remember this", str(finding)),)))
        if week.figures.total.finished:
            drawn = await asyncio.to_thread(draw_chart, week.figures, week.days)
            png = base64.b64encode(drawn).decode()
            # Last, since the first message is the one that notifies.
            parts.append(Picture(png, "Tasks finished each day, by project"))
        return reply(*parts)

    async def push_evening(self, actor: Actor, on_sent: OnSent) -> bool:
        day = actor.now.date()
        for destination in review_destinations(actor.person, self._outbox, actor.now):
            if review := await self.evening(
                replace(actor, surface=destination.account.surface), day
            ):
                post = Post(
                    actor.person_id, f"evening:{day}", destination, review, "push", tell_model=True
                )
                await sound.post_daily(actor, post, on_sent, self._outbox, self._calendars)
                return True
        return False

    async def push_weekly(self, actor: Actor, on_sent: OnSent) -> bool:
        """Only after a week in which something was finished."""
        if not actor.person.was_active_within(PUSH_IF_ACTIVE_WITHIN, actor.now):
            return False
        for destination in review_destinations(actor.person, self._outbox, actor.now):
            there = replace(actor, surface=destination.account.surface)
            if (week := await self._measure(there)).figures.total.finished:
                review = await self._draw_week(there, week, with_comment=True)
                key = f"weekly:{actor.now.date()}"
                post = Post(actor.person_id, key, destination, review, "push", tell_model=True)
                await sound.post_daily(actor, post, on_sent, self._outbox, self._calendars)
                return True
        return False


async def keep_finding(request: Request, finding: str) -> Result:
    await request.write(lambda db, actor: memories.save(db, actor, "pattern", finding))
    return CardEdit(lambda review: review.without(KEEP_FINDING))


def _fresh(db: Connection, actor: Actor, findings: list[Finding]) -> Finding | None:
    """The one that this week's review has, or else a new one. Flags last for two months."""
    this_week, shown = str(monday_of(actor.now.date())), read_flags(db, actor.person_id, SHOWN)
    keyed = {SHOWN + digest(actor.person.secret, each.claim): each for each in findings}
    usable = [key for key in keyed if shown.get(key) == this_week]
    usable += [key for key in keyed if key not in shown]
    if not usable:
        return None
    set_flag(db, actor.person_id, usable[0], actor.now, this_week)
    return keyed[usable[0]]


def _outlook(week: Week, now: datetime) -> Text:
    lines = []
    if week.planned:
        lines.append(("Plans kept", f"{week.kept} of {week.planned} tasks done on their day"))
    lines.append(("Slipped", _slipped(week, now)))
    for label, tasks, what in (
        ("Stale", week.stale, "untouched for over a month"),
        ("Coming", week.coming, "due in the next seven days"),
    ):
        lines.append((label, f"{len(tasks)} {what}" if tasks else "nothing"))
    return labelled_lines(lines)


def _slipped(week: Week, now: datetime) -> str:
    parts = []
    if overdue := len(week.overdue):
        new = sum(day_of(task.due, now) >= week.days[0] for task in week.overdue if task.due)
        parts.append(f"{overdue} overdue" + (f" ({new} this week)" if 0 < new < overdue else ""))
    if week.put_off:
        names = [one_line(task.description, MAX_NAME_CHARS) for task in week.put_off[:MAX_NAMED]]
        names += ["…"] * (len(week.put_off) > MAX_NAMED)
        parts.append(f"{count(len(week.put_off), 'deadline')} put off ({'; '.join(names)})")
    return ", ".join(parts) or "nothing"
