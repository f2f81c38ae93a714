"""Habits that twelve weeks of figures show too steadily to be chance."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from datetime import date, datetime, time, timedelta
from math import comb
from statistics import median
from typing import TypeVar

from harness.common.clock import DAY
from harness.common.words import day_of, one_line
from harness.dates.day_ranges import DayRange
from harness.features.stats.figures import NO_PROJECT, History, measure, monday_of, split_by_day
from harness.features.stats.words import MAX_NAME_CHARS
from harness.features.work_log.work_log import Postponement, Stretch

T = TypeVar("T")

WEEKS = 12
MAX_CHANCE = 0.01
"""That a person with no such habit shows it, over all the projects or days that were tried."""
MIN_BIAS = 1.5
MIN_SLIPPED = 4
MIN_SLIPPED_WEEKS = 3
MIN_FINISHED = 24
MIN_TIME_SHARE = 0.7
PARTS_OF_DAY = {
    "before 13:00": (time.min, time(13)),
    "between 13:00 and 18:00": (time(13), time(18)),
    "after 18:00": (time(18), time.max),
}
"""13:00 halves an ordinary working day, so that neither half wins by being longer."""


@dataclass(frozen=True)
class Finding:
    claim: str
    """Without figures, so that it is the same from week to week."""
    evidence: str

    def __str__(self) -> str:
        return f"{self.claim}: {self.evidence}."


def findings(
    history: History, put_off: Sequence[Postponement], timed: Iterable[Stretch], now: datetime
) -> list[Finding]:
    """The most useful first. `put_off` are deadlines; `timed` is the work whose hour is known."""
    days = monday_of(now.date()) - (WEEKS - 1) * 7 * DAY, now.date()
    return [
        *_slipping(history, put_off, days, now),
        *_estimate_bias(history, days),
        *_best_weekday(history, days),
        *_best_hours(timed, history, days),
    ]


def _slipping(
    history: History, put_off: Sequence[Postponement], days: DayRange, now: datetime
) -> Iterator[Finding]:
    """Over several weeks, since one sitting can move all of a project's deadlines."""
    moves: defaultdict[str, list[Postponement]] = defaultdict(list)
    for move in put_off:
        if day_of(move.at, now) >= days[0] and (project := history.tasks[move.task].project):
            moves[project].append(move)
    for project, theirs in sorted(moves.items(), key=lambda item: -len(item[1])):
        slipped = {move.task for move in theirs}
        dated = slipped | {
            uuid
            for uuid, task in history.tasks.items()
            if task.project == project and task.due and days[0] <= day_of(task.due, now) <= days[1]
        }
        weeks = {monday_of(day_of(move.at, now)) for move in theirs}
        if len(slipped) >= max(MIN_SLIPPED, len(dated) / 2) and len(weeks) >= MIN_SLIPPED_WEEKS:
            yield Finding(
                f"Deadlines in {one_line(project, MAX_NAME_CHARS)} keep slipping",
                f"{len(slipped)} of {len(dated)} were put off in {WEEKS} weeks",
            )


def _estimate_bias(history: History, days: DayRange) -> Iterator[Finding]:
    figures = measure(history, days, "project")
    groups = [g for g in figures.groups if g.name != NO_PROJECT and g.comparison]
    # A bias that one project accounts for is said of that project.
    for group in (*groups, figures.total):
        if not (ratios := [took / estimate for estimate, took in group.estimates_and_actuals]):
            continue
        typical = median(ratios)
        agreeing = sum(ratio > 1 if typical > 1 else ratio < 1 for ratio in ratios)
        is_steady = _is_unlikely(agreeing, len(ratios), 2, tries=2 * (len(groups) + 1))
        if is_steady and max(typical, 1 / typical) >= MIN_BIAS:
            which = f"Tasks in {one_line(group.name, MAX_NAME_CHARS)}" if group.name else "Tasks"
            size = f"{round(typical, 1):g} times" if typical > 1 else f"{typical:.0%} of"
            yield Finding(
                f"{which} take {'longer' if typical > 1 else 'less time'} than estimated",
                f"{agreeing} of {len(ratios)} did, typically {size} the estimate",
            )
            return


def _best_weekday(history: History, days: DayRange) -> Iterator[Finding]:
    """Each week has one vote, so that one day of clearing the list proves nothing."""
    weeks = measure(history, days, "week").groups
    counts = [Counter(f"{each.day:%A}" for each in week.finished) for week in weeks]
    counts = [week for week in counts if week]
    whole = sum(counts, Counter[str]())
    if whole.total() < MIN_FINISHED:
        return
    ((weekday, number),) = whole.most_common(1)
    wins = sum(_wins(weekday, week) for week in counts)
    usual = max(2, sum(each >= number / 10 for each in whole.values()))
    if 2 * wins > len(counts) and _is_unlikely(wins, len(counts), min(usual, 5), tries=usual):
        yield Finding(
            f"{weekday} is the day when most gets finished",
            f"it led in {wins} of {len(counts)} weeks",
        )


def _best_hours(timed: Iterable[Stretch], history: History, days: DayRange) -> Iterator[Finding]:
    seconds: defaultdict[date, Counter[str]] = defaultdict(Counter)
    for stretch in timed:
        for day, start, end in split_by_day(stretch, days, history.zone):
            for part, hours in PARTS_OF_DAY.items():
                opens, closes = (datetime.combine(day, hour, history.zone) for hour in hours)
                inside = max(min(end, closes) - max(start, opens), timedelta())
                seconds[day][part] += int(inside.total_seconds())
    whole = sum(seconds.values(), Counter[str]())
    for part, number in whole.most_common(1):
        wins, share = sum(_wins(part, day) for day in seconds.values()), number / whole.total()
        if share >= MIN_TIME_SHARE and _is_unlikely(wins, len(seconds), 2, len(PARTS_OF_DAY)):
            yield Finding(
                f"Most timed work happens {part}", f"{share:.0%} of it, over {len(seconds)} days"
            )


def _wins(name: T, counts: Counter[T]) -> bool:
    return all(counts[name] > number for other, number in counts.items() if other != name)


def _is_unlikely(hits: int, trials: int, sides: int, tries: int) -> bool:
    """A binomial test, where chance gives one hit in `sides`."""
    ways = sum(comb(trials, n) * (sides - 1) ** (trials - n) for n in range(hits, trials + 1))
    return bool(ways / sides**trials * tries < MAX_CHANCE)
