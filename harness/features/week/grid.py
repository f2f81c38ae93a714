"""Where things lie on a grid of days and clock times, in the person's zone."""

from dataclasses import dataclass
from datetime import date, datetime, timedelta, tzinfo

from harness.dates.stored import end_of, start_of
from harness.features.week.hours import hours_on
from harness.features.week.model import Span, from_minute, to_minute
from harness.features.week.week import Day
from harness.features.week.words import minutes_in_words
from harness.people.preferences import Preferences

DAY_MINUTES = 24 * 60


@dataclass(frozen=True)
class Column:
    """One day. Its rows are the minutes of the clock, however long the day really is."""

    day: date
    zone: tzinfo | None
    start: int
    end: int

    @classmethod
    def of(cls, day: date, zone: tzinfo | None) -> "Column":
        return cls(day, zone, to_minute(start_of(day, zone)), to_minute(end_of(day, zone)))

    def row(self, minute: int) -> int:
        if minute >= self.end:
            return DAY_MINUTES
        clock = from_minute(max(minute, self.start), self.zone)
        return clock.hour * 60 + clock.minute

    def rows(self, start: int, end: int) -> Span | None:
        """Of the part that lies on this day."""
        if end <= self.start or start >= self.end:
            return None
        top, bottom = self.row(start), self.row(end - 1) + 1
        # When the clocks go back, something can end at an earlier time than it began.
        return top, min(DAY_MINUTES, bottom if bottom > top else top + end - start)

    def hours(self, day: Day, preferences: Preferences, now: datetime) -> list[Span]:
        """The rows in which blocks are placed, with those of a night that began the day before."""
        days = (self.day - timedelta(days=1), self.day)
        spans = (s for d in days for side in day.free for s in hours_on(d, side, preferences, now))
        return sorted(rows for span in spans if (rows := self.rows(*span)))

    @property
    def clock_change(self) -> str:
        if not (longer := self.end - self.start - DAY_MINUTES):
            return ""
        return f"Clocks go {'back' if longer > 0 else 'forward'} {minutes_in_words(abs(longer))}"
