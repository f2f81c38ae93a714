"""Free time, as blocks are placed in it."""

from collections.abc import Iterable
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

    def admits(self, work: Work, *, is_counted: bool) -> bool:
        if work.uuid in self.tasks:
            return True
        if self.room <= 0 or work.series in self.series:
            return False
        if not is_counted:
            return True
        has_backlog_room = self.backlog < BACKLOG_PER_DAY or work.need != Need.BACKLOG
        return len(self.tasks) < TASKS_PER_DAY and has_backlog_room

    def add(self, work: Work, begins: int, ends: int) -> None:
        # `without` does the same in three times as long, and this is the innermost loop.
        gaps = []
        for start, end in self.gaps:
            if start < begins:
                gaps.append((start, end if end < begins else begins))
            if end > ends:
                gaps.append((start if start > ends else ends, end))
        self.gaps = gaps
        self.room -= ends - begins
        if work.uuid not in self.tasks:
            self.tasks.add(work.uuid)
            self.backlog += work.need == Need.BACKLOG
            if work.series:
                self.series.add(work.series)


class Timeline:
    def __init__(self, problem: Problem) -> None:
        self._days = {
            side: [_Day(day) for day in days if day.spans] for side, days in problem.free.items()
        }
        self._roomy = dict(self._days)
        """Without the first days, once they have their few tasks."""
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
        if less and left < MIN_PIECE:
            left = MIN_PIECE if left + less >= 2 * MIN_PIECE else left + less
        ready = max(unblocked, work.earliest, within[0])
        latest = min(within[1], work.expires or within[1])
        pieces: list[Block] = []
        needed = left
        is_full, is_counted = fill is Fill.FULL, fill is Fill.FEW_TASKS
        for day in self._days_for(work, is_counted=is_counted):
            if day.start >= latest:
                break
            if not day.gaps or day.end <= ready:
                continue
            if not (is_full or day.admits(work, is_counted=is_counted)):
                continue
            room = all_room = needed if is_full else day.room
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

    def _days_for(self, work: Work, *, is_counted: bool) -> list[_Day]:
        """A long list tries hundreds of tasks on days that are known to take no more."""
        if not is_counted or work.uuid in self.blocks:
            return self._days[work.side]
        days = self._roomy[work.side]
        while days and (days[0].room <= 0 or len(days[0].tasks) >= TASKS_PER_DAY):
            days = self._roomy[work.side] = days[1:]
        return days

    def place(
        self, work: Work, latest: int, fill: Fill, *, whole: bool = True, less: int = 0
    ) -> bool:
        """All that is left of it but `less` minutes, or nothing."""
        unblocked = self.unblocked_at(work)
        if unblocked is None:
            return False
        held = self.blocks.get(work.uuid)
        if held and any(block.start < unblocked or block.end > latest for block in held):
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
                    day.add(work, block.start, block.end)
