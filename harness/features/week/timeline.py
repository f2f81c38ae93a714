"""Free time, as blocks are placed in it."""

from collections import defaultdict
from collections.abc import Iterable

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


def without(spans: Iterable[Span], busy: Iterable[Span]) -> list[Span]:
    left = list(spans)
    for begins, ends in busy:
        parts = (((start, min(end, begins)), (max(start, ends), end)) for start, end in left)
        left = [(start, end) for pair in parts for start, end in pair if start < end]
    return left


class _Day:
    __slots__ = ("backlog", "end", "gaps", "room", "start", "tasks")

    def __init__(self, free: FreeDay) -> None:
        self.gaps = list(free.spans)
        self.start, self.end = self.gaps[0][0], self.gaps[-1][1]
        self.room = free.comfortable
        self.tasks: set[TaskId] = set()
        self.backlog = 0


class Timeline:
    def __init__(self, problem: Problem) -> None:
        self._days = {
            side: [_Day(day) for day in days if day.spans] for side, days in problem.free.items()
        }
        self.blocks: defaultdict[TaskId, list[Block]] = defaultdict(list)
        self.finish: dict[TaskId, int] = {}
        """For each task that has all its time."""

    def left_of(self, work: Work) -> int:
        return work.minutes - sum(b.end - b.start for b in self.blocks.get(work.uuid, ()))

    def ready_at(self, work: Work) -> int | None:
        """None while something that it depends on lacks time."""
        if any(blocker not in self.finish for blocker in work.depends):
            return None
        return max([work.earliest, *(self.finish[blocker] for blocker in work.depends)])

    def is_free(self, work: Work, block: Block) -> bool:
        gaps = (gap for day in self._days[work.side] for gap in day.gaps)
        return any(start <= block.start and block.end <= end for start, end in gaps)

    def find(self, work: Work, latest: int, *, in_comfort: bool) -> list[Block]:
        """The earliest pieces for what is left of it. They may come to less than it needs."""
        left, ready = self.left_of(work), self.ready_at(work)
        pieces: list[Block] = []
        for day in self._days[work.side] if ready is not None and left > 0 else ():
            assert ready is not None
            if day.start >= latest:
                break
            if day.end <= ready or (in_comfort and not self._has_room(day, work)):
                continue
            room = day.room if in_comfort else left
            for begins, ends in day.gaps:
                start = max(begins, ready)
                length = min(min(ends, latest) - start, left, room)
                if length < left:
                    length = min(length, left - MIN_PIECE)
                    if length < MIN_PIECE:
                        continue
                pieces.append(Block(work.uuid, start, start + length))
                left, room = left - length, room - length
                if not left:
                    return pieces
        return pieces

    def place(self, work: Work, latest: int, *, in_comfort: bool = False) -> bool:
        """All that is left of it, or nothing."""
        if self.ready_at(work) is None:
            return False
        pieces = self.find(work, latest, in_comfort=in_comfort)
        if sum(piece.end - piece.start for piece in pieces) < self.left_of(work):
            return False
        self.take(work, pieces)
        return True

    def take(self, work: Work, pieces: Iterable[Block]) -> None:
        for piece in pieces:
            self.blocks[work.uuid].append(piece)
            # A pinned block may lie in either side's hours.
            for days in self._days.values() if piece.is_pinned else [self._days[work.side]]:
                for day in days:
                    if day.start < piece.end and piece.start < day.end:
                        day.gaps = without(day.gaps, [(piece.start, piece.end)])
                        day.room -= piece.end - piece.start
                        day.backlog += work.need == Need.BACKLOG and work.uuid not in day.tasks
                        day.tasks.add(work.uuid)
        if self.left_of(work) <= 0:
            ends = (block.end for block in self.blocks.get(work.uuid, ()))
            self.finish[work.uuid] = max(ends, default=work.earliest)

    @staticmethod
    def _has_room(day: _Day, work: Work) -> bool:
        if work.uuid in day.tasks:
            return True
        has_backlog_room = work.need != Need.BACKLOG or day.backlog < BACKLOG_PER_DAY
        return len(day.tasks) < TASKS_PER_DAY and has_backlog_room
