"""What each source saw of a person's work, and the stretches that add up to."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from datetime import datetime, time, timedelta, tzinfo
from itertools import pairwise
from typing import Literal

from harness.common.ids import TaskId

Source = Literal["told", "answer", "timew", "coach", "journal", "timer"]
State = Literal["believed", "running", "doubted", "to_ask", "asked"]
TRUST: tuple[Source, ...] = ("answer", "timew", "coach", "journal", "timer")
"""Most trusted first. People correct Timewarrior by hand. `coach` is a timer that the coach
stopped; of any other `timer`, the end is only when the task was last changed."""

MAX_STRETCH = timedelta(hours=12)
MAX_AT_NIGHT = timedelta(hours=4)
DEAD_OF_NIGHT = time(4)
SAME_MOMENT = timedelta(seconds=2)
"""Taskwarrior and its hooks each read the clock for themselves."""


@dataclass(frozen=True, slots=True)
class Stretch:
    task: TaskId
    project: str
    start: datetime
    length: timedelta


@dataclass(frozen=True, slots=True)
class Sighting:
    task: TaskId
    project: str
    start: datetime
    seconds: float
    source: Source = "timer"
    state: State = "believed"
    task_start: datetime | None = None

    @property
    def key(self) -> tuple[TaskId, datetime, Source]:
        return self.task, self.start, self.source

    @property
    def end(self) -> datetime:
        return self.start + timedelta(seconds=self.seconds)

    def is_same_work(self, other: "Sighting") -> bool:
        if abs((self.task_start or self.start) - (other.task_start or other.start)) <= SAME_MOMENT:
            return True
        return min(self.end, other.end) - max(self.start, other.start) > SAME_MOMENT


def forgotten_from(start: datetime, zone: tzinfo | None) -> datetime:
    """A timer that runs past this was probably left on: all night, or for over 12 hours."""
    local = start.astimezone(zone)
    night = datetime.combine(local.date(), DEAD_OF_NIGHT, zone)
    if night <= local:
        night += timedelta(days=1)
    return min(start + MAX_STRETCH, max(night, start + MAX_AT_NIGHT))


def is_forgotten(seen: Sighting, zone: tzinfo | None) -> bool:
    return seen.end > forgotten_from(seen.start, zone)


def counted(sightings: Iterable[Sighting]) -> list[Stretch]:
    believed = [s for s in sightings if s.state == "believed"]
    # Work that was told has a day but no hour, so it overlaps nothing.
    told = [Stretch(s.task, s.project, s.start, s.end - s.start) for s in believed if _is_told(s)]
    timed = _one_at_a_time(_most_trusted(s for s in believed if not _is_told(s)))
    # The sources' clocks leave slivers between one task and the next.
    timed = [stretch for stretch in timed if stretch.length > SAME_MOMENT]
    return sorted((*told, *timed), key=lambda stretch: (stretch.start, stretch.task))


def _is_told(sighting: Sighting) -> bool:
    return sighting.source == "told"


def _most_trusted(sightings: Iterable[Sighting]) -> Iterator[Sighting]:
    kept: defaultdict[tuple[TaskId, int], list[Sighting]] = defaultdict(list)
    for seen in sorted(sightings, key=lambda s: TRUST.index(s.source)):
        # By day, so that a task with years of stretches is not compared with itself throughout.
        first = seen.start - SAME_MOMENT
        days = {*range(first.toordinal(), seen.end.toordinal() + 1)}
        days.add((seen.task_start or seen.start).toordinal())
        near = (other for day in days for other in kept[seen.task, day])
        if not any(other.source != seen.source and seen.is_same_work(other) for other in near):
            for day in days:
                kept[seen.task, day].append(seen)
            yield seen


def _one_at_a_time(sightings: Iterable[Sighting]) -> list[Stretch]:
    """While several tasks run, the time goes to the one that was started last."""
    ordered = sorted(sightings, key=lambda s: (s.start, -s.seconds, s.task))
    ends = [s.end for s in ordered]
    found: list[Stretch] = []
    running: list[int] = []
    started, last = 0, None
    for start, end in pairwise(sorted({*ends, *(s.start for s in ordered)})):
        while started < len(ordered) and ordered[started].start <= start:
            running.append(started)
            started += 1
        while running and ends[running[-1]] <= start:
            running.pop()
        current = ordered[running[-1]] if running else None
        if current:
            since = found.pop().start if current is last else start
            found.append(Stretch(current.task, current.project, since, end - since))
        last = current
    return found
