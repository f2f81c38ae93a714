"""Counts and time for a range of days. The command, the tool and the weekly review all use them."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import UTC, date, datetime, timedelta, tzinfo
from functools import cached_property
from statistics import median
from typing import Literal, get_args

from harness.common.clock import DAY, MINUTE
from harness.common.ids import TaskId
from harness.dates.day_ranges import DayRange
from harness.dates.stored import start_of
from harness.features.work_log.work_log import Stretch
from harness.tasks.task import Task

Grouping = Literal["project", "tag", "week", "month", "day"]
GROUPINGS: tuple[Grouping, ...] = get_args(Grouping)
PERIODS: dict[Grouping, Callable[[date], date]] = {
    "day": lambda day: day,
    "week": lambda day: monday_of(day),
    "month": lambda day: day.replace(day=1),
}
"""The groupings by time, each with the first day of a day's period."""
NO_PROJECT, NO_TAG = "no project", "no tag"


@dataclass(frozen=True)
class Finished:
    task: Task
    day: date
    took: timedelta | None
    """All the time logged on it, on any day. None if it was not timed."""


@dataclass(frozen=True)
class History:
    """Some of a person's tasks, open or not, and the work logged on them."""

    tasks: Mapping[TaskId, Task]
    stretches: Sequence[Stretch]
    zone: tzinfo

    @cached_property
    def worked(self) -> dict[TaskId, timedelta]:
        totals: defaultdict[TaskId, timedelta] = defaultdict(timedelta)
        for stretch in self.stretches:
            totals[stretch.task] += stretch.length
        return {uuid: total for uuid, total in totals.items() if total >= MINUTE}

    @cached_property
    def finished(self) -> list[Finished]:
        return [
            Finished(task, end.astimezone(self.zone).date(), self.worked.get(uuid))
            for uuid, task in self.tasks.items()
            if task.status == "completed" and (end := task.moment("end"))
        ]


@dataclass(frozen=True)
class Comparison:
    """Of the finished tasks that have both an estimate and logged time."""

    tasks: int
    estimated: timedelta
    actual: timedelta


@dataclass
class Group:
    name: str
    finished: list[Finished] = field(default_factory=list)
    time_on: defaultdict[TaskId, timedelta] = field(default_factory=lambda: defaultdict(timedelta))
    """Within the range, whether or not the task is finished."""

    @property
    def worked(self) -> timedelta:
        return sum(self.time_on.values(), timedelta())

    @property
    def estimated(self) -> timedelta:
        return sum((each.task.estimate or timedelta() for each in self.finished), timedelta())

    @property
    def lengths(self) -> list[timedelta]:
        return sorted(each.took for each in self.finished if each.took)

    @property
    def typical(self) -> timedelta | None:
        seconds = [length.total_seconds() for length in self.lengths]
        return timedelta(seconds=median(seconds)) if seconds else None

    @property
    def estimates_and_actuals(self) -> list[tuple[timedelta, timedelta]]:
        pairs = ((each.task.estimate, each.took) for each in self.finished if each.took)
        return [(estimate, took) for estimate, took in pairs if estimate]

    @property
    def comparison(self) -> Comparison | None:
        if not (pairs := self.estimates_and_actuals):
            return None
        estimated, actual = (sum(column, timedelta()) for column in zip(*pairs, strict=True))
        return Comparison(len(pairs), estimated, actual)


@dataclass(frozen=True)
class Figures:
    days: DayRange
    by: Grouping
    total: Group
    groups: list[Group]
    """Periods in order, each named by its first day; otherwise the largest first."""
    rest: Group | None = None
    """The groups beyond a limit, as one: the smallest, or the earliest periods."""


def measure(history: History, days: DayRange, by: Grouping, limit: int | None = None) -> Figures:
    """Both days are included. A task counts under each of its tags, and once in the total."""

    def names(task: Task | None, project: str, day: date) -> list[str]:
        if by in PERIODS:
            return [str(PERIODS[by](day))]
        if by == "tag":
            return (task and task.tags) or [NO_TAG]
        return [(task.project if task else project) or NO_PROJECT]

    finished = [each for each in history.finished if days[0] <= each.day <= days[1]]
    work = [
        (stretch, day, end - start)
        for stretch in history.stretches
        for day, start, end in split_by_day(stretch, days, history.zone)
    ]

    def tally(rename: Callable[[str], str]) -> dict[str, Group]:
        groups: dict[str, Group] = {}

        def among(task: Task | None, project: str, day: date) -> Iterator[Group]:
            for name in set(map(rename, names(task, project, day))):
                yield groups.setdefault(name, Group(name))

        for each in finished:
            for group in among(each.task, "", each.day):
                group.finished.append(each)
        for stretch, day, length in work:
            for group in among(history.tasks.get(stretch.task), stretch.project, day):
                group.time_on[stretch.task] += length
        return groups

    total = tally(lambda _: "").get("", Group(""))
    groups = sorted(tally(str).values(), key=lambda group: group.name)
    if by not in PERIODS:
        # By both shares, so that neither untimed nor unfinished work drops out of sight.
        tasks, time = max(len(finished), 1), max(total.worked, MINUTE)
        groups.sort(key=lambda group: -len(group.finished) / tasks - group.worked / time)
    if limit is None or len(groups) <= limit + 1:
        return Figures(days, by, total, groups)
    kept = groups[-limit:] if by in PERIODS else groups[:limit]
    shown = {group.name for group in kept}
    rest = tally(lambda name: name if name in shown else "")[""]
    rest.name = f"{len(groups) - limit} {'earlier' if by in PERIODS else 'other'} {by}s"
    return Figures(days, by, total, kept, rest)


def monday_of(day: date) -> date:
    return day - day.weekday() * DAY


def split_by_day(
    stretch: Stretch, days: DayRange, zone: tzinfo
) -> Iterator[tuple[date, datetime, datetime]]:
    """Its part on each of those days. In UTC, so that a change of the clocks adds no hour."""
    start = stretch.start.astimezone(UTC)
    end, day = start + stretch.length, start.astimezone(zone).date()
    while start < end and day <= days[1]:
        until = min(end, start_of(day + DAY, zone).astimezone(UTC))
        if day >= days[0]:
            yield day, start, until
        start, day = until, day + DAY
