"""Moving one block of a task, and trying that first. The task's other blocks stay."""

import asyncio
from collections.abc import Iterator
from dataclasses import dataclass, replace
from datetime import datetime

from harness.common.errors import CoachError
from harness.common.ids import TaskId
from harness.common.words import full_date, quoted_title
from harness.dates.stored import parse_iso
from harness.dispatch.request import Request, Result, Toast
from harness.features.week import keeping
from harness.features.week.model import Block, from_minute, to_minute
from harness.features.week.week import Slot, Week
from harness.features.week.weeks import Weeks
from harness.features.week.words import beyond_pace, minutes_in_words, span_in_words
from harness.messages.reply import ActionType
from harness.people.person import Actor
from harness.tasks.describe import quoted
from harness.tasks.task import Task

MOVE_BLOCK = ActionType[TaskId, str, str, str, str]("move_block")
"""Takes the block as it was shown, its new start on the person's clock, and its length."""
UNPIN_BLOCK = ActionType[TaskId, str, str]("unpin_block")


@dataclass(frozen=True)
class Move:
    task: Task
    pins: list[Block]
    words: str


@dataclass(frozen=True)
class Trial:
    move: Move
    week: Week
    """As it would be, and as the surface may see it."""
    moved: list[str]
    at_risk: list[str]
    rescued: list[str]


async def move_block(
    weeks: Weeks, request: Request, uuid: TaskId, start: str, end: str, to: str, minutes: str
) -> Result:
    shown = Block(uuid, int(start), int(end))
    move = await _move(weeks, request.actor, shown, to, int(minutes))
    summary = f"Pinned {quoted(move.task)} to {move.words}"
    await request.write(lambda db, who: keeping.change(db, who, shown.overlaps, move.pins, summary))
    return None


async def unpin_block(weeks: Weeks, request: Request, uuid: TaskId, start: str, end: str) -> Result:
    week, shown = await weeks.of(request.actor), Block(uuid, int(start), int(end))
    task = _task(week, uuid)
    if not any(block.is_pinned and shown.overlaps(block) for block in week.problem.accepted):
        return Toast("That block is not pinned.")
    summary = f"Unpinned {quoted(task)}."
    await request.write(lambda db, who: keeping.change(db, who, shown.overlaps, (), summary))
    return None


async def try_move(weeks: Weeks, actor: Actor, shown: Block, to: str, minutes: int) -> Trial:
    """What `move_block` would lead to, or its refusal. Nothing is stored."""
    move = await _move(weeks, actor, shown, to, minutes)
    before, inputs = await weeks.of(actor), await weeks.inputs(actor)
    blocks = [*(block for block in inputs.accepted if not shown.overlaps(block)), *move.pins]
    blocks.sort(key=lambda block: (block.start, block.uuid))
    after = await weeks.given(actor, replace(inputs, accepted=tuple(blocks)))
    at_risk = [
        f"{quoted(after.tasks[uuid])} would be {minutes_in_words(minutes)} short"
        for uuid, minutes in after.short.items()
        if minutes > before.short.get(uuid, 0)
    ]
    at_risk += (
        f"{quoted(task)} would need fuller days than usual"
        for task in beyond_pace(after)
        if task.uuid not in before.beyond_pace and task.uuid not in before.short
    )
    rescued = [quoted(before.tasks[uuid]) for uuid in before.short if uuid not in after.short]
    return Trial(move, after, list(_moved(before, after, shown, move)), at_risk, rescued)


async def _move(weeks: Weeks, actor: Actor, shown: Block, to: str, minutes: int) -> Move:
    whole = await weeks.whole(actor)
    week, start = weeks.seen_by(actor, whole), _start(to, actor.now)
    task = _task(week, shown.uuid)
    if minutes <= 0 or shown.end <= shown.start:
        raise CoachError("A block ends after it starts.")
    _require_free(week, shown, to_minute(start))
    own = (block for block in whole.problem.accepted if block.uuid == task.uuid)
    staying = [block for block in own if block.is_pinned and not shown.overlaps(block)]
    needed = next((work.minutes for work in whole.problem.work if work.uuid == task.uuid), minutes)
    needed = max(shown.end - shown.start, needed - sum(b.end - b.start for b in staying))
    note = " It needs no more, unless its estimate grows." if minutes > needed else ""
    minutes = min(minutes, needed)
    pins = await asyncio.to_thread(keeping.pinned_blocks, whole, task, start, minutes, staying)
    rest = min(max(minutes, shown.end - shown.start), week.lengths[task.uuid].minutes)
    rest -= sum(block.end - block.start for block in pins)
    return Move(task, pins, keeping.pin_in_words(task, pins, rest, actor.now) + note)


def _task(week: Week, uuid: TaskId) -> Task:
    if uuid not in week.tasks:
        raise CoachError("That task is no longer on the schedule.")
    return week.tasks[uuid]


def _start(to: str, now: datetime) -> datetime:
    """In an hour that comes twice, the first that is still ahead."""
    assert now.tzinfo
    named = parse_iso(to, now.tzinfo)
    if not isinstance(named, datetime):
        raise CoachError("A block needs a time of day.")
    if f"{from_minute(to_minute(named), named.tzinfo):%H:%M}" != f"{named:%H:%M}":
        raise CoachError(f"The clocks skip {named:%H:%M} on {full_date(named.date(), now)}.")
    for start in (named, named.replace(fold=1)):
        if to_minute(start) >= to_minute(now):
            return start
    raise CoachError("That time has passed.")


def _require_free(week: Week, shown: Block, start: int) -> None:
    """Only its start must be free: the rest goes around what is in the way."""
    fixed = [(quoted_title(m.title), m.start, m.end) for day in week.days for m in day.meetings]
    fixed += (
        (quoted(slot.task), slot.start, slot.end)
        for slot in week.slots
        if slot.is_pinned and not shown.overlaps(slot.block)
    )
    for name, begins, ends in fixed:
        if to_minute(begins) <= start < to_minute(ends):
            raise CoachError(f"That time is taken by {name}, {span_in_words(begins, ends)}.")


def _moved(before: Week, after: Week, shown: Block, move: Move) -> Iterator[str]:
    """A line for each task or goal whose time would change, besides the block itself."""

    def places(week: Week, slots: list[Slot]) -> dict[tuple[str, str], set[tuple[int, int]]]:
        named = [((s.task.uuid, quoted(s.task)), s.start, s.end) for s in slots]
        named += (((TaskId(""), h.label), h.start, h.end) for day in week.days for h in day.held)
        found: dict[tuple[str, str], set[tuple[int, int]]] = {}
        for key, start, end in named:
            found.setdefault(key, set()).add((to_minute(start), to_minute(end)))
        return found

    old = places(before, [slot for slot in before.slots if not shown.overlaps(slot.block)])
    new = places(after, [s for s in after.slots if not any(map(s.block.overlaps, move.pins))])
    for key, spans in old.items():
        if gained := new.get(key, set()) - spans:
            start = from_minute(min(gained)[0], after.now.tzinfo)
            yield f"{key[1]} to {full_date(start, after.now)}"
        elif spans != new.get(key):
            yield f"{key[1]} loses a block"
