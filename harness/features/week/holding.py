"""Holding time for what is owed but is no task, such as a goal.

It comes after the scheduler, and takes time only from tasks that merely fill a day, so it can
neither move a deadline's block nor put one at risk.
"""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import date, datetime
from math import ceil
from typing import Protocol

from harness.common.clock import DAY
from harness.common.ids import SurfaceName, TaskId
from harness.common.words import day_of
from harness.features.week.model import MIN_PIECE, Block, Need, Problem, Span, from_minute
from harness.features.week.timeline import without
from harness.people.sides import Side
from harness.tasks.task import Task

ROUNDED_TO = 15


class Counting(Protocol):
    def counts(self, task: Task) -> bool: ...


@dataclass(frozen=True)
class Owed:
    name: str
    amount: int
    minutes_each: int | None
    """With this, the amount is a number of times. Without, it is minutes."""
    last_day: date
    is_begun_today: bool
    met_by: Counting
    side: Side
    shown_on: tuple[SurfaceName, ...] = ()
    """The scoped surfaces that may see it."""
    warning: str = ""
    """For today's plan, while it is slipping."""


@dataclass(frozen=True)
class Held:
    owed: Owed
    start: datetime
    end: datetime
    minutes: int

    @property
    def label(self) -> str:
        return f"Goal: {self.owed.name}"


def hold(
    owed: Sequence[Owed],
    problem: Problem,
    tasks: Mapping[TaskId, Task],
    blocks: Sequence[Block],
    fixed: Sequence[Block],
    accepted: Sequence[Block],
    now: datetime,
) -> tuple[list[Held], list[Block]]:
    """The time that is held, and the blocks that remain."""
    if not owed:
        return [], list(blocks)
    firm = {blocker for work in problem.work for blocker in work.depends}
    firm |= {block.uuid for block in accepted}
    fillers = {
        work.uuid
        for work in problem.work
        if work.need >= Need.TOP_UP and not (work.deadline or work.planned or work.needed_by)
        if work.uuid not in firm and not any(o.met_by.counts(tasks[work.uuid]) for o in owed)
    }
    held: list[Held] = []
    taken: list[Span] = []
    left = list(blocks)

    def gap(day: date, side: Side, minutes: int, *, over_fillers: bool) -> Span | None:
        busy = [(b.start, b.end) for b in left if not (over_fillers and b.uuid in fillers)]
        free = without(problem.free[side][(day - now.date()).days].spans, [*busy, *taken])
        fitting = [(start, start + minutes) for start, end in free if end - start >= minutes]
        return fitting[0] if fitting else None

    def place(each: Owed, day: date, minutes: int) -> bool:
        spans = (gap(day, each.side, minutes, over_fillers=over) for over in (False, True))
        if (span := next(filter(None, spans), None)) is None:
            return False
        taken.append(span)
        left[:] = [block for block in left if block.end <= span[0] or block.start >= span[1]]
        start, end = (from_minute(minute, now.tzinfo) for minute in span)
        held.append(Held(each, start, end, minutes))
        return True

    for each in owed:
        covered = _covered(each, tasks, [*blocks, *fixed], now)
        amount = each.amount - covered.total()
        least = _rounded(each.minutes_each or min(MIN_PIECE, amount))
        days = [now.date() + ahead * DAY for ahead in range((each.last_day - now.date()).days + 1)]
        days = [
            d for d in days[each.is_begun_today :] if gap(d, each.side, least, over_fillers=True)
        ]
        unused = [day for day in days if day not in covered]
        if each.minutes_each:
            for day in _spread(unused, amount):
                place(each, day, least)
            continue
        days = list(_spread(unused or days, ceil(amount / (2 * MIN_PIECE))))
        for index, day in enumerate(days):
            share = _rounded(ceil(amount / (len(days) - index)))
            sizes = range(share, min(share, least) - 1, -ROUNDED_TO) if amount > 0 else ()
            amount -= next((size for size in sizes if place(each, day, size)), 0)
    return sorted(held, key=lambda each: each.start.timestamp()), left


def _covered(
    owed: Owed, tasks: Mapping[TaskId, Task], blocks: Sequence[Block], now: datetime
) -> Counter[date]:
    """What open tasks will bring in time, by day."""
    counting = {uuid: task for uuid, task in tasks.items() if owed.met_by.counts(task)}
    minutes: Counter[date] = Counter()
    ends = {u: day_of(w, now) for u, t in counting.items() if (w := t.when("scheduled") or t.due)}
    for block in sorted(blocks, key=lambda block: block.start):
        if block.uuid in counting:
            ends[block.uuid] = from_minute(block.start, now.tzinfo).date()
            minutes[ends[block.uuid]] += block.end - block.start
    by_day = Counter(ends.values()) if owed.minutes_each else minutes
    return Counter({day: n for day, n in by_day.items() if now.date() <= day <= owed.last_day})


def _spread(days: Sequence[date], wanted: int) -> Iterator[date]:
    """From the first, as far apart as they can be."""
    number = min(wanted, len(days))
    return (days[index * (len(days) - 1) // max(1, number - 1)] for index in range(number))


def _rounded(minutes: int) -> int:
    return minutes + -minutes % ROUNDED_TO
