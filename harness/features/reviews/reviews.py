"""The evening and weekly reviews."""

import asyncio
import base64
from dataclasses import replace
from datetime import date, timedelta

from harness.agent.push_writer import PushWriter
from harness.common.words import clip, count, duration, full_date
from harness.dispatch.feature import OnSent
from harness.features.plan import plans
from harness.features.reviews.chart import draw_chart
from harness.features.reviews.evening import draw_evening
from harness.features.reviews.week import Week, measure_week, slipped_and_stale
from harness.features.tasks.buttons import PUT_OFF, STUCK_BUTTONS
from harness.features.work_log import work_log
from harness.messages.navigation import page_button, show_button
from harness.messages.reply import (
    ActionType,
    Choices,
    Part,
    Picture,
    Reply,
    Span,
    Text,
    reply,
    text,
)
from harness.messages.rows import plain_text
from harness.outbox.cards import Post
from harness.outbox.outbox import Outbox
from harness.people.person import Actor
from harness.scheduler.destinations import destinations
from harness.tasks.cards import NO_BUTTONS, ButtonSet, delete_button, done_button, task_card
from harness.tasks.reader import TaskReader

OPEN_ENDS = ActionType[str]("open_ends")
REVIEW_BUTTONS = ButtonSet(
    "review",
    lambda chip: (
        done_button(chip),
        PUT_OFF.button("Next week", "next week", chip.uuid),
        delete_button(chip),
    ),
)
PUSH_IF_ACTIVE_WITHIN = timedelta(days=14)
"""After a person's last message or tap."""
PAGE_SIZE = 3
MAX_NAMED = 6
COMMENT_BRIEF = (
    "Comment on this person's week in two or three sentences: what went well and the one thing to "
    "change, set against their vision memories if they have any. The figures below are already "
    "shown to them, so do not repeat or recompute them.\n\n"
)


class Reviews:
    def __init__(self, reader: TaskReader, outbox: Outbox, writer: PushWriter) -> None:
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
        return draw_evening(plan, found, await self._reader.list(actor), often, actor.now)

    async def weekly(self, actor: Actor, *, with_comment: bool = False) -> Reply:
        week = await measure_week(actor, self._reader, self._database)
        now, tasks = actor.now, await self._reader.list(actor)
        span = f"{full_date(week.days[0], now)} to {full_date(week.days[-1], now)}"
        parts: list[Part] = [text(f"Your week, {span}", style="heading"), _figures(week)]
        parts += [task_card(task, tasks, now, NO_BUTTONS) for task in week.coming[:PAGE_SIZE]]
        if week.visions:
            parts.append(_lines([("Your aim", vision) for vision in week.visions[:PAGE_SIZE]]))
        if with_comment:
            parts += (
                await self._writer.write(actor, COMMENT_BRIEF + plain_text(reply(*parts))) or ()
            )
        if week.slipped or week.stale:
            label = "Go through slipped and stale"
            parts.append(Choices((show_button(label, OPEN_ENDS("0"), style="primary"),)))
        if week.by_project:
            png = base64.b64encode(await asyncio.to_thread(draw_chart, week)).decode()
            parts.insert(0, Picture(png, "Tasks finished each day, by project"))
        return reply(*parts)

    async def open_ends(self, actor: Actor, skipped: int) -> Reply:
        """A few slipped or stale tasks. One that is dealt with gives its place to the next."""
        now, tasks = actor.now, await self._reader.list(actor)
        often = await self._database.read(
            lambda db: work_log.often_postponed(db, actor.person_id, actor.now)
        )
        slipped, stale = slipped_and_stale(tasks, now)
        queue = [*slipped, *stale][skipped:]
        view = OPEN_ENDS(str(skipped))
        if not queue:
            return reply("That is all of them. Have a good week.", view=view)
        parts: list[Part] = [text(f"Slipped or stale: {len(queue)} to go", style="heading")]
        for number, task in enumerate(queue[:PAGE_SIZE], 1):
            note = "Untouched for over a month" if task.due is None else ""
            if task.uuid in often:
                note = f"Put off {often[task.uuid]} times"
            buttons = STUCK_BUTTONS if task.uuid in often else REVIEW_BUTTONS
            parts.append(task_card(task, tasks, now, buttons, number=number, note=note))
        onward = page_button("Keep these, next ›", OPEN_ENDS(str(skipped + PAGE_SIZE)))
        return reply(*parts, Choices((onward,)), view=view)

    async def push_evening(self, actor: Actor, on_sent: OnSent) -> bool:
        day = actor.now.date()
        for destination in destinations(actor.person, self._outbox):
            if review := await self.evening(
                replace(actor, surface=destination.account.surface), day
            ):
                post = Post(
                    actor.person_id, f"evening:{day}", destination, review, "push", tell_model=True
                )
                await self._outbox.post(post, along_with=on_sent)
                return True
        return False

    async def push_weekly(self, actor: Actor, on_sent: OnSent) -> bool:
        """Only after a week in which something was finished."""
        if not actor.person.was_active_within(PUSH_IF_ACTIVE_WITHIN, actor.now):
            return False
        for destination in destinations(actor.person, self._outbox):
            there = replace(actor, surface=destination.account.surface)
            if (await measure_week(there, self._reader, self._database)).by_project:
                review = await self.weekly(there, with_comment=True)
                key = f"weekly:{actor.now.date()}"
                post = Post(actor.person_id, key, destination, review, "push", tell_model=True)
                await self._outbox.post(post, along_with=on_sent)
                return True
        return False


def _figures(week: Week) -> Text:
    projects = week.by_project.most_common(MAX_NAMED)
    shares = ", ".join(f"{clip(name, 40)} {number}" for name, number in projects)
    total = count(week.by_project.total(), "task")
    lines = [("Finished", f"{total} ({shares})" if projects else "nothing")]
    if week.planned:
        lines.append(("Plans kept", f"{week.kept} of {week.planned} tasks done on their day"))
    if (worked := sum(week.worked.values(), timedelta())) >= timedelta(minutes=1):
        longest = sorted(week.worked.items(), key=lambda item: -item[1])[:MAX_NAMED]
        split = ", ".join(f"{clip(name, 40)} {duration(length)}" for name, length in longest)
        lines.append(("Time", f"{duration(worked)} ({split})"))
    for label, tasks, what in (
        ("Slipped", week.slipped, "overdue"),
        ("Stale", week.stale, "untouched for over a month"),
        ("Coming", week.coming, "due in the next seven days"),
    ):
        lines.append((label, f"{len(tasks)} {what}" if tasks else "nothing"))
    return _lines(lines)


def _lines(labelled: list[tuple[str, str]]) -> Text:
    pieces: list[str | Span] = []
    for label, value in labelled:
        pieces += ["\n", Span(f"{label}: ", bold=True), value]
    return text(*pieces[1:])
