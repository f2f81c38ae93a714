"""Dates, times and lengths as people type them.

The grammar is closed: every word must be understood, so a phrase is never half read. A `read_`
function returns None for words of another kind; a `parse_` function raises `CoachError`.
"""

from harness.dates.days import parse_weekdays
from harness.dates.lengths import parse_duration
from harness.dates.times import parse_time_of_day
from harness.dates.when import AmbiguousDate, parse_when

__all__ = ["AmbiguousDate", "parse_duration", "parse_time_of_day", "parse_weekdays", "parse_when"]
