"""Free time, as blocks are placed in it."""

from collections.abc import Iterable, Iterator
from enum import Enum, auto

from harness.common.ids import TaskId
from harness.features.week.model import (
    BACKLOG_PER_DAY,
    MIN_PIECE,
    TASKS_PER_DAY,
    Block,
    FreeDay,
    Need,
    Problem,
    Span,
    Work,
)
from harness.people.sides import Side


class Fill(Enum):
    """How full a day may get."""

    FEW_TASKS = auto()
    COMFORTABLE = auto()
    FULL = auto()


def without(spans: Iterable[Span], busy: Iterable[Span]) -> list[Span]:
    left = list(spans)
    for begins, ends in busy:
        parts = (((start, min(end, begins)), (max(start, ends), end)) for start, end in left)
        left = [(start, end) for pair in parts for start, end in pair if start < end]
    return left


def minutes_in(blocks: Iterable[Block]) -> int:
    return sum(block.end - block.start for block in blocks)


class _Day:
    __slots__ = ("backlog", "end", "gaps", "room", "series", "start", "tasks")

    def __init__(self, free: FreeDay) -> None:
        self.gaps = list(free.spans)
        self.start, self.end = self.gaps[0][0], self.gaps[-1][1]
        self.room = free.comfortable
        self.tasks: set[TaskId] = set()
        self.series: set[TaskId] = set()
        self.backlog = 0

    def admits(self, work: Work, fill: Fill) -> bool:
        if fill is Fill.FULL or work.uuid in self.tasks:
            return True
        if self.room <= 0 or work.series in self.series:
            return False
        has_backlog_room = work.need != Need.BACKLOG or self.backlog < BACKLOG_PER_DAY
        return fill is Fill.COMFORTABLE or (len(self.tasks) < TASKS_PER_DAY and has_backlog_room)


class Timeline:
    def __init__(self, problem: Problem) -> None:
        self._days = {
            side: [_Day(day) for day in days if day.spans] for side, days in problem.free.items()
        }
        self._taken: dict[TaskId, int] = {}
        self.blocks: dict[TaskId, list[Block]] = {}
        self.finish: dict[TaskId, int] = {}
        """For each task that has all its time, after all that it depends on."""

    def gaps(self, side: Side) -> list[Span]:
        return [gap for day in self._days[side] for gap in day.gaps]

    def left_of(self, work: Work) -> int:
        return work.minutes - self._taken.get(work.uuid, 0)

    def unblocked_at(self, work: Work) -> int | None:
        """None while something that it depends on lacks time."""
        if not work.depends:
            return 0
        if any(blocker not in self.finish for blocker in work.depends):
            return None
        return max(self.finish[blocker] for blocker in work.depends)

    def is_free(self, work: Work, block: Block) -> bool:
        for day in self._days[work.side]:
            if block.end <= day.end:
                return any(start <= block.start and block.end <= end for start, end in day.gaps)
        return False

    def find(
        self, work: Work, within: Span, fill: Fill, *, whole: bool = False, less: int = 0
    ) -> list[Block]:
        """The earliest pieces for what is left of it, which may come to less than it needs.

        With `whole`, a later gap that holds it in one piece is preferred.
        """
        left, unblocked = self.left_of(work) - less, self.unblocked_at(work)
        if unblocked is None or left <= 0:
            return []
        ready = max(unblocked, work.earliest, within[0])
        latest = min(within[1], work.expires or within[1])
        pieces: list[Block] = []
        needed = left
        for day in self._open_days(work, ready, latest, fill):
            room = all_room = needed if fill is Fill.FULL else day.room
            for begins, ends in day.gaps:
                start = begins if begins > ready else ready
                length = (ends if ends < latest else latest) - start
                if whole and length >= needed <= all_room:
                    return [Block(work.uuid, start, start + needed)]
                if not left or (length < left and length < MIN_PIECE):
                    continue
                length = min(length, left, room)
                if length < left:
                    length = min(length, left - MIN_PIECE)
                    if length < MIN_PIECE:
                        continue
                pieces.append(Block(work.uuid, start, start + length))
                left, room = left - length, room - length
                if not (left or whole):
                    return pieces
        return pieces

    def place(
        self, work: Work, latest: int, fill: Fill, *, whole: bool = True, less: int = 0
    ) -> bool:
        """All that is left of it but `less` minutes, or nothing."""
        unblocked = self.unblocked_at(work)
        if unblocked is None:
            return False
        if any(b.start < unblocked or b.end > latest for b in self.blocks.get(work.uuid, ())):
            return False
        pieces = self.find(work, (0, latest), fill, whole=whole, less=less)
        if minutes_in(pieces) < self.left_of(work) - less:
            return False
        self.take(work, pieces)
        return True

    def take(self, work: Work, pieces: Iterable[Block]) -> None:
        for piece in pieces:
            self.hold(work, piece)
        unblocked = self.unblocked_at(work)
        if self.left_of(work) <= 0 and unblocked is not None:
            ends = (block.end for block in self.blocks.get(work.uuid, ()))
            self.finish[work.uuid] = max(ends, default=max(unblocked, work.earliest))

    def hold(self, work: Work, block: Block) -> None:
        """Reserves the time, whether or not what the task depends on has any yet."""
        self.blocks.setdefault(work.uuid, []).append(block)
        self._taken[work.uuid] = self._taken.get(work.uuid, 0) + block.end - block.start
        # A pinned block may lie in either side's hours.
        for days in self._days.values() if block.is_pinned else [self._days[work.side]]:
            for day in days:
                if day.start >= block.end:
                    break
                if block.start < day.end:
                    day.gaps = without(day.gaps, [(block.start, block.end)])
                    day.room -= block.end - block.start
                    day.backlog += work.need == Need.BACKLOG and work.uuid not in day.tasks
                    day.tasks.add(work.uuid)
                    if work.series:
                        day.series.add(work.series)

    def _open_days(self, work: Work, ready: int, latest: int, fill: Fill) -> Iterator[_Day]:
        for day in self._days[work.side]:
            if day.start >= latest:
                return
            if day.gaps and day.end > ready and day.admits(work, fill):
                yield day
