"""What the scheduler takes and gives. A time is a whole number of minutes since 1970."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime, tzinfo
from enum import IntEnum

from harness.common.ids import TaskId
from harness.people.sides import Side

Span = tuple[int, int]

MIN_PIECE = 30
TASKS_PER_DAY = 5
BACKLOG_PER_DAY = 2


def to_minute(moment: datetime) -> int:
    return int(moment.timestamp() // 60)


def from_minute(minute: int, zone: tzinfo | None) -> datetime:
    return datetime.fromtimestamp(minute * 60, zone)


class Need(IntEnum):
    """How a task with no deadline ahead gets its time."""

    STARTED = 0
    NOW = 1
    """Planned or just overdue: as soon as the nearest deadlines allow."""
    TOP_UP = 2
    BACKLOG = 3


@dataclass(frozen=True, slots=True)
class Work:
    uuid: TaskId
    minutes: int
    """What is left of it."""
    earliest: int
    deadline: int | None = None
    need: Need = Need.TOP_UP
    value: float = 1
    """What meeting its deadline is worth, when not all can be met."""
    depends: tuple[TaskId, ...] = ()
    side: Side = "work"
    planned: Span | None = None
    """It starts within this, however full that day is, unless a deadline needs the time."""
    is_timed: bool = False
    """Whether it is planned for the very start of that."""
    needed_by: int | None = None
    """The start of an appointment that waits for it."""
    expires: int | None = None
    series: TaskId | None = None
    later: int = 0
    """The minutes of it that can wait until after the schedule's end. The scheduler sets this."""


@dataclass(frozen=True, slots=True)
class Block:
    uuid: TaskId
    start: int
    end: int
    is_pinned: bool = False

    def overlaps(self, other: "Block") -> bool:
        """Whether they give the same task some of the same time."""
        return self.uuid == other.uuid and self.start < other.end and other.start < self.end


@dataclass(frozen=True)
class FreeDay:
    """One side's free time on one day."""

    spans: Sequence[Span]
    comfortable: int
    """The minutes of it that are filled unless a deadline needs more."""

    @property
    def minutes(self) -> int:
        return sum(end - start for start, end in self.spans)


@dataclass(frozen=True)
class Problem:
    work: Sequence[Work]
    """The most relevant first."""
    free: Mapping[Side, Sequence[FreeDay]]
    """The same days for each side, in order. No two spans overlap."""
    end: int
    """A deadline after this only gets what would not fit between the two."""
    accepted: Sequence[Block] = ()
    weekly: Mapping[Side, int] = field(default_factory=dict)
    """The free minutes expected in each week after the end."""
    has_pace: bool = False
    """Whether what is comfortable was learned, so that going beyond it is worth telling."""


@dataclass
class Schedule:
    blocks: list[Block] = field(default_factory=list)
    """In order of time."""
    short: dict[TaskId, int] = field(default_factory=dict)
    """For each deadline at risk, the minutes for which no room was found."""
    in_cycle: set[TaskId] = field(default_factory=set)
    """Tasks that wait for themselves, or for one that does."""
    beyond_comfort: set[TaskId] = field(default_factory=set)
    """Deadlines that are met only by filling days beyond what is comfortable."""
