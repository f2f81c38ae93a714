"""How a goal stands, counted from finished tasks or the work log. Weeks begin on Monday."""

from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from datetime import date
from statistics import median_low

from harness.common.clock import DAY, MINUTE
from harness.common.words import count
from harness.dates.day_ranges import DayRange
from harness.features.goals.goals import Goal
from harness.features.stats.figures import History, monday_of, split_by_day

WEEK = 7 * DAY
WEEKS_SHOWN = 4
WEEKS_MISSED = 3
USUAL_MINUTES = 30
MAX_USUAL_MINUTES = 180
TOLERANCE = 0.75
"""Time comes in uneven pieces, so this share of an even pace is not yet slipping."""


@dataclass(frozen=True)
class Progress:
    goal: Goal
    today: date
    by_day: Mapping[date, int]
    usual_minutes: int
    """What one time takes."""

    def in_week(self, monday: date) -> int:
        return sum(self.by_day.get(monday + ahead * DAY, 0) for ahead in range(7))

    @property
    def done(self) -> int:
        return self.in_week(monday_of(self.today))

    @property
    def left(self) -> int:
        return max(0, self.goal.target - self.done)

    @property
    def earlier(self) -> dict[date, int]:
        """By Monday, the latest first. An empty week from before the goal is left out."""
        mondays = (monday_of(self.today) - back * WEEK for back in range(1, WEEKS_SHOWN + 1))
        return self._weeks(mondays)

    def weeks_in(self, days: DayRange) -> dict[date, int]:
        """Each whole week so far that those days touch, as `earlier` has them, but in order."""
        first = monday_of(max(days[0], min([self.goal.since, *self.by_day])))
        number = (min(days[1], self.today) - first).days // 7 + 1
        return self._weeks(first + n * WEEK for n in range(number))

    def _weeks(self, mondays: Iterable[date]) -> dict[date, int]:
        weeks = {monday: self.in_week(monday) for monday in mondays}
        return {day: n for day, n in weeks.items() if n or day + WEEK > self.goal.since}

    @property
    def is_slipping(self) -> bool:
        """Behind an even pace, and with nothing done today."""
        days = (self.today - max(monday_of(self.today), self.goal.since)).days
        even = self.goal.target * days / 7
        expected = round(even) if self.goal.unit == "times" else TOLERANCE * even
        return days > 1 and self.done < expected and not self.by_day.get(self.today)

    @property
    def is_out_of_reach(self) -> bool:
        """A week counts as missed only if the goal stood for most of it."""
        weeks = [n for day, n in self.earlier.items() if day + 2 * DAY >= self.goal.since]
        missed = [n for n in weeks[:WEEKS_MISSED] if n < self.goal.target]
        return len(missed) == WEEKS_MISSED and self.left > 0

    @property
    def is_offer_due(self) -> bool:
        """Once, and again only if the goal has been met since."""
        offered, target = self.goal.offered_on, self.goal.target
        return self.is_out_of_reach and (
            offered is None
            or any(n >= target and day + WEEK > offered for day, n in self.earlier.items())
        )

    @property
    def smaller_target(self) -> int:
        """What those weeks did hold, or else half. 0 if it cannot shrink."""
        step = 1 if self.goal.unit == "times" else 15
        usual = median_low(list(self.earlier.values())[:WEEKS_MISSED] or [0])
        smaller = max(step, (usual or self.goal.target // 2) // step * step)
        return smaller if smaller < self.goal.target else 0

    @property
    def figure(self) -> str:
        return f"{self.goal.amount(self.done)} of {self.goal.amount(self.goal.target)}"

    @property
    def slipping_in_words(self) -> str:
        days = 7 - self.today.weekday()
        when = "today" if days == 1 else f"in {count(days, 'day')}"
        said = f"{self.goal.name}: {self.figure} this week"
        if self.done:
            said += f", last on {max(day for day in self.by_day if day <= self.today):%A}"
        if self.goal.unit == "times" and self.left > days and self.goal.target <= 7:
            return f"{said}. One more {when} still counts."
        return f"{said}. {self.goal.amount(self.left)} to go {when}."


def first_day(today: date) -> date:
    return monday_of(today) - WEEKS_SHOWN * WEEK


def measure(goal: Goal, history: History, today: date, since: date | None = None) -> Progress:
    """Time is counted from `since`, or else for the weeks that are shown."""
    days = since or first_day(today), today
    counting = {uuid for uuid, task in history.tasks.items() if goal.criteria.counts(task)}
    finished = [each for each in history.finished if each.task.uuid in counting]
    if goal.unit == "times":
        by_day = dict(Counter(each.day for each in finished))
    else:
        seconds: Counter[date] = Counter()
        for stretch in (each for each in history.stretches if each.task in counting):
            for day, start, end in split_by_day(stretch, days, history.zone):
                seconds[day] += round((end - start).total_seconds())
        by_day = {day: minutes for day, total in seconds.items() if (minutes := round(total / 60))}
    lengths = [took // MINUTE for each in finished if (took := each.took or each.task.estimate)]
    usual = min(median_low(lengths or [USUAL_MINUTES]), MAX_USUAL_MINUTES)
    return Progress(goal, today, by_day, max(1, usual))
