"""What the work log says about a person's tasks and days, worked out in the background."""

import asyncio
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import date, datetime, timedelta
from functools import lru_cache

from sqlalchemy import Connection

from harness.common.background import Background, KeyedWorkers
from harness.common.clock import MINUTE
from harness.common.ids import PersonId, TaskId
from harness.common.spare_time import SpareTime, until_idle
from harness.features.work_log import work_log
from harness.features.work_log.lengths import DEFAULT_MINUTES, Example, Lengths, Terms, terms_of
from harness.features.work_log.lengths import Length as Length
from harness.features.work_log.pace import LATEST_DAYS, PACE, usual_pace
from harness.people.person import Actor, Person
from harness.people.scope import Scope
from harness.people.sides import Sides
from harness.tasks.finished import EXPORT_AGAIN, SHORT_HISTORY, FinishedTasks
from harness.tasks.lists import TaskLists
from harness.tasks.task import Task

MAX_EXAMPLES = 2000
MAX_LATEST = 3000
"""Finished tasks kept for the pace, timed or not."""
MAX_ROWS_KEPT = 150_000
"""Of tasks and days, for all people together."""
FIRST_WAIT_SECONDS, WAIT_SECONDS = 20, 2

_Traits = tuple[str, str, tuple[str, ...], str, int | None]


class TaskLengths:
    """Tasks are compared only with those that the same chats see, so nothing crosses a scope."""

    def __init__(
        self, scopes: Sequence[Scope] = (), examples: Sequence[tuple[str, Example]] = ()
    ) -> None:
        self.examples, self._scopes = examples, scopes
        groups: defaultdict[tuple[bool, ...], list[Example]] = defaultdict(list)
        for project, example in examples:
            groups[self._group(project)].append(example)
        self._lengths = {group: Lengths(each) for group, each in groups.items()}
        self._known: dict[_Traits, Length] = {}

    def of(self, task: Task) -> Length:
        if not self.examples:
            return _unlearned(_estimate(task))
        traits = _traits(task)
        if (length := self._known.get(traits)) is None:
            length = self.by_terms(task.project, terms_of(*traits[:-1]), traits[-1])
            self._known[traits] = length
        return length

    def by_terms(self, project: str, terms: Terms, estimate: int | None) -> Length:
        if lengths := self._lengths.get(self._group(project)):
            return lengths.of(terms, estimate)
        return _unlearned(estimate)

    def prepare(self, tasks: Iterable[Task]) -> int:
        """Has these ready, and forgets any others. Returns how many it holds."""
        self._known = {_traits(task): self.of(task) for task in tasks if self.examples}
        return len(self._known)

    def _group(self, project: str) -> tuple[bool, ...]:
        return tuple(scope.admits(project) for scope in self._scopes)


NO_LENGTHS = TaskLengths()


@dataclass(frozen=True)
class Learned:
    """Equal to the last one while nothing in it has changed, so results can be kept by it."""

    worked: Mapping[TaskId, int]
    """Minutes, not counting a timer that still runs."""
    pace: int | None = None
    """The minutes of listed work that a usual working day holds."""
    done_today: int = 0
    """The minutes of that which today has already had."""
    lengths: TaskLengths = NO_LENGTHS

    def length_of(self, task: Task) -> Length:
        return self.lengths.of(task)


@dataclass(frozen=True, slots=True)
class _Finished:
    end: datetime
    project: str
    terms: Terms
    estimate: int | None
    is_routine: bool


@dataclass
class _Kept:
    setup: object
    """What makes all of it void by changing."""
    learned: Learned = field(default_factory=lambda: Learned({}))
    at: datetime | None = None
    log_version: int | None = None
    worked: Mapping[TaskId, float] = field(default_factory=dict)
    days: Mapping[date, float] = field(default_factory=dict)
    finished: dict[TaskId, _Finished] = field(default_factory=dict)
    exported: tuple[str, int] | None = None
    """The list's stamp and the log's version at that export."""
    exported_at: datetime | None = None
    basis: object = None
    """What `learned` was worked out from."""
    rows: int = 0


class Learning:
    def __init__(
        self,
        lists: TaskLists,
        finished: FinishedTasks,
        sides: Sides,
        background: Background,
        is_routine: Callable[[Task], bool],
    ) -> None:
        self.finished = finished
        self._lists = lists
        self._sides = sides
        self._is_routine = is_routine
        self._kept: dict[PersonId, _Kept] = {}
        self._workers: KeyedWorkers[PersonId, None] = KeyedWorkers(background, self._refresh)
        self._spare_time = SpareTime(until_idle)
        self._unhurried = KeyedWorkers(background, self._refresh_in_spare_time)
        self._put_off: dict[PersonId, Actor] = {}
        self._asked: dict[PersonId, tuple[Actor, bool]] = {}

    async def of(self, actor: Actor) -> Learned:
        """At once, as last worked out, for every scope. Their own choice of pace is applied."""
        kept, now = self._kept_for(actor.person), actor.now
        if self._needs_refresh(actor):
            self._put_off[actor.person_id] = actor
            self._unhurried.wake(actor.person_id)
        learned, chosen = kept.learned, PACE.of(actor.person.preferences)
        if learned.done_today and kept.at and kept.at.date() != now.date():
            learned = replace(learned, done_today=0)
        if chosen == "auto":
            return learned
        return replace(learned, pace=None if chosen == "off" else chosen)

    def is_ready(self, person: Person) -> bool:
        """False after a restart, until the log has been read: `of` then knows of no work at all."""
        return self._kept_for(person).at is not None

    def usual_pace(self, person: Person) -> int | None:
        """As learned, whatever they have set."""
        return self._kept_for(person).learned.pace

    async def wait(self, actor: Actor, *, is_asked_for: bool = True) -> None:
        """For a refresh: patiently if it is the first, else briefly. A failure is in the log."""
        seconds = WAIT_SECONDS if self.is_ready(actor.person) else FIRST_WAIT_SECONDS
        await asyncio.wait([self._start(actor, is_asked_for=is_asked_for)], timeout=seconds)

    async def on_wake(self, actor: Actor) -> None:
        await self.wait(actor, is_asked_for=False)

    def _kept_for(self, person: Person) -> _Kept:
        setup = person.link, person.zone, person.preferences.scopes
        kept = self._kept.get(person.id)
        return kept if kept and kept.setup == setup else _Kept(setup)

    def _needs_refresh(self, actor: Actor) -> bool:
        at = self._kept_for(actor.person).at
        is_recent = at and timedelta() <= actor.now - at < MINUTE
        return not is_recent and actor.person_id not in self._workers.running

    async def _refresh_in_spare_time(self, person_id: PersonId) -> None:
        async def refresh() -> None:
            actor = self._put_off.pop(person_id, None)
            if actor and self._needs_refresh(actor):
                await asyncio.wait([self._start(actor, is_asked_for=False)])

        if person_id in self._put_off:
            await self._spare_time.run(refresh)

    def _start(self, actor: Actor, *, is_asked_for: bool) -> asyncio.Task[None]:
        self._put_off.pop(actor.person_id, None)
        _, was_asked_for = self._asked.get(actor.person_id, (actor, False))
        self._asked[actor.person_id] = replace(actor, surface=None), is_asked_for or was_asked_for
        return self._workers.wake(actor.person_id)

    async def _refresh(self, person_id: PersonId) -> None:
        actor, is_asked_for = self._asked.pop(person_id)
        person, now = actor.person, actor.now
        kept = replace(self._kept_for(person), at=now)
        current = await self._lists.current(person)

        def read(db: Connection) -> int:
            version = work_log.version(db, person_id)
            if version != kept.log_version:
                kept.log_version = version
                kept.worked, kept.days = self._totals(person, work_log.stretches(db, person_id))
            return version

        state = current.stamp, await self._lists.database.read(read)
        is_old = not kept.exported_at or abs(now - kept.exported_at) >= EXPORT_AGAIN
        is_wanted = is_asked_for or not kept.exported or kept.exported[1] != state[1]
        closed = list(current.closed.values())
        if state != kept.exported and (
            is_old or (is_wanted and len(kept.finished) < SHORT_HISTORY)
        ):
            closed = await self.finished.of(actor)
            kept.finished, kept.exported, kept.exported_at = {}, state, now
        elif state == kept.exported:
            closed = []
        basis = current.tasks.version, state, kept.exported, person.preferences, now.date()
        if basis != kept.basis:
            await asyncio.to_thread(self._work_out, kept, person, current.tasks.open, closed, now)
            kept.basis = basis
        self._kept.pop(person_id, None)
        self._kept[person_id] = kept
        rows = sum(each.rows for each in self._kept.values())
        while rows > MAX_ROWS_KEPT and len(self._kept) > 1:
            rows -= self._kept.pop(next(iter(self._kept))).rows

    def _totals(
        self, person: Person, stretches: Iterable[work_log.Stretch]
    ) -> tuple[dict[TaskId, float], dict[date, float]]:
        """Minutes by task, and by day. The pace is of work, so home counts for no day."""
        tasks: defaultdict[TaskId, float] = defaultdict(float)
        days: defaultdict[date, float] = defaultdict(float)
        for stretch in stretches:
            tasks[stretch.task] += stretch.length / MINUTE
            if self._sides.of(person, stretch.project) == "work":
                days[stretch.start.astimezone(person.zone).date()] += stretch.length / MINUTE
        # Under a minute is a slip of the finger, or Start pressed only on the way to Done.
        return (
            {task: minutes for task, minutes in tasks.items() if minutes >= 1},
            {day: minutes for day, minutes in days.items() if minutes >= 1},
        )

    def _work_out(
        self, kept: _Kept, person: Person, to_do: list[Task], closed: list[Task], now: datetime
    ) -> None:
        gone = {t.uuid for t in to_do} | {t.uuid for t in closed if t.status != "completed"}
        finished = {uuid: each for uuid, each in kept.finished.items() if uuid not in gone}
        timed = [task for task in closed if task.uuid in kept.worked]
        for task in (*timed[-MAX_EXAMPLES:], *closed[-MAX_LATEST:]):
            if task.uuid not in gone and (end := task.moment("end")):
                terms, is_routine = terms_of(*_traits(task)[:-1]), self._is_routine(task)
                finished[task.uuid] = _Finished(
                    end, task.project, terms, _estimate(task), is_routine
                )
        kept.finished = dict(sorted(finished.items(), key=lambda item: (item[1].end, item[0])))
        examples = [
            (each.project, Example(each.terms, each.estimate, kept.worked[uuid]))
            for uuid, each in kept.finished.items()
            if uuid in kept.worked
        ][-MAX_EXAMPLES:]
        lengths = kept.learned.lengths
        if examples != list(lengths.examples):
            lengths = TaskLengths(list(person.preferences.scopes.values()), examples)
        days = self._days(kept, person, lengths)
        learned = Learned(
            {t.uuid: int(kept.worked[t.uuid]) for t in to_do if t.uuid in kept.worked},
            usual_pace(days, now.date(), person.preferences.is_working_day),
            round(days.get(now.date(), 0)),
            lengths,
        )
        kept.learned = kept.learned if learned == kept.learned else learned
        kept.rows = lengths.prepare(to_do) + len(finished) + len(kept.days) + len(kept.worked) + 20

    def _days(self, kept: _Kept, person: Person, lengths: TaskLengths) -> Mapping[date, float]:
        """The minutes of each day, with a task finished untimed at its expected length."""
        untimed: Counter[date] = Counter()
        for uuid, each in reversed(kept.finished.items()):
            is_work = not each.is_routine and self._sides.of(person, each.project) == "work"
            if is_work and uuid not in kept.worked:
                day = each.end.astimezone(person.zone).date()
                if day not in untimed and len(untimed) >= 2 * LATEST_DAYS:
                    break
                untimed[day] += lengths.by_terms(each.project, each.terms, each.estimate).minutes
        return {day: kept.days.get(day, 0) + untimed[day] for day in {*kept.days, *untimed}}


@lru_cache(64)
def _unlearned(estimate: int | None) -> Length:
    return Length(estimate, "estimate") if estimate else Length(DEFAULT_MINUTES, "default")


def _estimate(task: Task) -> int | None:
    return max(1, estimate // MINUTE) if (estimate := task.estimate) else None


def _traits(task: Task) -> _Traits:
    return task.description, task.project, tuple(task.tags), task.parent or "", _estimate(task)
