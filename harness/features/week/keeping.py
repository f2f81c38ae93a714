"""Accepting the week, and pinning a block. Neither changes a task."""

import asyncio
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from datetime import datetime
from functools import partial

from sqlalchemy import Connection

from harness.common.clock import When
from harness.common.codec import Codec
from harness.common.errors import CoachError
from harness.common.ids import TaskId
from harness.common.words import count, day_of, full_date
from harness.dates.stored import end_of, parse_iso, start_of
from harness.dispatch.request import CardEdit, Request, Result, Toast
from harness.dispatch.tools import Surprise
from harness.features.calendar.tables import is_linked
from harness.features.week import accepted
from harness.features.week.model import MIN_PIECE, Block, from_minute, to_minute
from harness.features.week.scheduler import schedule
from harness.features.week.timeline import without
from harness.features.week.view import ACCEPT, ADD_TO_CALENDAR
from harness.features.week.week import Week
from harness.features.week.weeks import Weeks
from harness.features.week.words import minutes_in_words, span_in_words
from harness.messages.reply import ActionType, Button, Choices, Reply
from harness.people import directory
from harness.people.person import Actor
from harness.store import journal
from harness.store.journal import Entry
from harness.tasks.describe import quoted, title
from harness.tasks.task import Task

KIND = "blocks"
ACCEPT_BLOCKS = ActionType[str, str, str]("accept_blocks")
"""As `ACCEPT`, from a view that is no message."""
NOTHING_TO_ACCEPT = "There is nothing more to accept here. /week shows the week from now."
BLOCKS: Codec[list[Block]] = Codec(list[Block])


def change(
    db: Connection,
    actor: Actor,
    is_replaced: Callable[[Block], bool],
    new: Iterable[Block],
    summary: str,
) -> None:
    stored, added = accepted.load(db, actor.person_id, actor.now), list(new)
    old = [block for block in stored if is_replaced(block)]
    earlier = journal.entries_of(db, actor.person_id, actor.key)
    if set(old) == set(added) and any(entry.summary == summary for entry in earlier):
        return  # A rerun after a crash.
    accepted.swap(db, actor.person_id, old, added)
    directory.change(db, actor.person_id, wake_at=actor.now)
    # Undo puts back all the blocks of these tasks, so it needs the untouched ones too.
    tasks = {block.uuid for block in (*old, *added)}
    kept = [block for block in stored if block.uuid in tasks and not is_replaced(block)]
    before, after = ({KIND: BLOCKS.dump([*blocks, *kept])} for blocks in (old, added))
    journal.record(db, actor, KIND, KIND, summary, before=before, after=after)


def undo(db: Connection, actor: Actor, entry: Entry) -> None:
    before, after = (BLOCKS.load((image or {})[KIND]) for image in (entry.before, entry.after))
    tasks = {block.uuid for block in (*before, *after)}
    # Blocks of those tasks may have been moved since, and go too.
    now_there = [b for b in accepted.load(db, actor.person_id, actor.now) if b.uuid in tasks]
    accepted.swap(db, actor.person_id, now_there, before)
    directory.change(db, actor.person_id, wake_at=actor.now)
    journal.record(db, actor, KIND, KIND, "The blocks are back as they were")


async def accept(weeks: Weeks, request: Request, first: str, last: str, shown: str) -> Result:
    if not (request.still_offers(ACCEPT) and await _keep(weeks, request, first, last, shown)):
        return Toast(NOTHING_TO_ACCEPT)
    has_calendar = await request.read(lambda db, who: is_linked(db, who.person_id))
    offers = () if has_calendar else (ADD_TO_CALENDAR.button("Add to calendar"),)
    return CardEdit(partial(_without_accept, offers))


async def accept_blocks(
    weeks: Weeks, request: Request, first: str, last: str, shown: str
) -> Result:
    return None if await _keep(weeks, request, first, last, shown) else Toast(NOTHING_TO_ACCEPT)


async def _keep(weeks: Weeks, request: Request, first: str, last: str, shown: str) -> bool:
    """What was shown, less what has passed. Whatever no longer fits then moves, and is told."""
    actor, zone = request.actor, request.actor.person.zone
    week = await weeks.of(actor)
    pinned = {slot.block for slot in week.slots if slot.is_pinned}
    fields = (each.split("/") for each in shown.split())
    blocks = [Block(TaskId(uuid), int(start), int(end)) for uuid, start, end in fields]
    blocks = [
        block
        for block in blocks
        if block.uuid in week.tasks and block.end > max(block.start, to_minute(actor.now))
        if not any(map(block.overlaps, pinned))
    ]
    if not blocks:
        return False
    begins = to_minute(start_of(parse_iso(first, zone), zone))
    ends = to_minute(end_of(parse_iso(last, zone), zone))
    tasks = {block.uuid for block in blocks}

    def is_replaced(block: Block) -> bool:
        is_seen = block.uuid in week.tasks and begins <= block.start < ends
        return is_seen and not block.is_pinned

    summary = f"Accepted {count(len(blocks), 'block')} for {count(len(tasks), 'task')}."
    await request.write(lambda db, who: change(db, who, is_replaced, blocks, summary))
    return True


def pinned_blocks(
    week: Week, task: Task, when: When, minutes: int | None, staying: Sequence[Block] = ()
) -> list[Block]:
    """From that time on, or in that day's hours, around what cannot move.

    `week` has both sides. `staying` are the task's other pins, where they are not replaced.
    """
    now, zone = week.now, week.now.tzinfo
    work = next((each for each in week.problem.work if each.uuid == task.uuid), None)
    day = week.day(day_of(when, now))
    if work is None:
        raise CoachError(
            f"“{title(task)}” gets no block: it is an appointment or a routine.",
            remedy="Change its date instead.",
        )
    if day is None or end_of(when, zone) < now:
        raise CoachError(f"I schedule from now to {full_date(week.days[-1].date, now)}.")
    left = min(minutes or work.minutes, work.minutes)
    hours = week.problem.free[work.side][week.days.index(day)].spans
    if isinstance(when, datetime):
        start = to_minute(when)
        # A time that they name may be outside their hours.
        ends = [end for _, end in hours if end >= start + min(left, MIN_PIECE)]
        if minutes or not ends:
            ends.append(min(start + left, to_minute(end_of(day.date, zone))))
        hours = [(start, max(ends))]
    fixed = [*staying, *(s.block for s in week.slots if s.is_pinned and s.task.uuid != task.uuid)]
    busy = [(to_minute(m.start), to_minute(m.end)) for each in week.days for m in each.meetings]
    pieces = []
    for start, end in without(hours, [*busy, *((block.start, block.end) for block in fixed)]):
        if left and (length := min(end - start, left)) >= min(left, MIN_PIECE):
            pieces.append(Block(task.uuid, start, start + length, is_pinned=True))
            left -= length
    if not pieces:
        raise CoachError(
            f"I found no free time on {full_date(when, now)}.", remedy="Name another time."
        )
    others = (block for block in week.problem.accepted if block.uuid != task.uuid)
    if work.depends and not any(
        block.uuid == task.uuid and block.is_pinned
        for block in schedule(replace(week.problem, accepted=[*others, *staying, *pieces])).blocks
    ):
        raise CoachError(
            f"What “{title(task)}” waits for cannot be finished by {full_date(when, now)}.",
            remedy="Name a later time.",
        )
    return pieces


async def pin(
    weeks: Weeks, actor: Actor, task: Task, when: When | None, minutes: int | None = None
) -> str:
    """In place of the task's other blocks. With no time, the schedule places it again."""
    blocks, summary = [], f"Unpinned {quoted(task)}."
    if when is not None:
        week = await weeks.asked_for(actor)
        blocks = await asyncio.to_thread(pinned_blocks, week, task, when, minutes)
        rest = week.lengths[task.uuid].minutes - sum(block.end - block.start for block in blocks)
        where = pin_in_words(task, blocks, rest, actor.now)
        summary = f"Pinned {quoted(task)} to {where}"
        # A second sentence tells of time that goes elsewhere, or of a missed deadline.
        has_more = ". " in where
        # Meetings and other pins can put off or split a block.
        is_moved = isinstance(when, datetime) and [b.start for b in blocks] != [to_minute(when)]
        summary = Surprise(summary) if has_more or is_moved else summary
    await weeks.database.write(
        lambda db: change(db, actor, lambda block: block.uuid == task.uuid, blocks, summary)
    )
    return summary


def pin_in_words(task: Task, blocks: Sequence[Block], rest: int, now: datetime) -> str:
    """Its times, and what follows from them. `rest` is the minutes that are left to place."""
    zone = now.tzinfo
    spans = [(from_minute(block.start, zone), from_minute(block.end, zone)) for block in blocks]
    times = ", ".join(span_in_words(*span) for span in spans)
    words = f"{full_date(spans[0][0].date(), now)} {times}."
    if rest > 0:
        words += f" {minutes_in_words(rest)} more goes elsewhere."
    if task.due and blocks[-1].end > to_minute(end_of(task.due, zone)) > to_minute(now):
        words += f" That is after its deadline, {full_date(task.due, now)}."
    return words


def _without_accept(offers: tuple[Button, ...], shown: Reply) -> Reply:
    rest = [b for part in shown.parts if Reply((part,)).offers(ACCEPT) for b in part.buttons[1:]]
    return shown.without(ACCEPT, Choices((*offers, *rest)))
