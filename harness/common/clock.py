"""The one source of the time of day, and units of time."""

from collections.abc import Callable
from datetime import date, datetime, timedelta

SECOND = timedelta(seconds=1)
MINUTE = timedelta(minutes=1)
HOUR = timedelta(hours=1)
DAY = timedelta(days=1)

Clock = Callable[[], datetime]
"""Returns the present as an aware time in UTC."""

When = date | datetime
"""A whole day, or an instant. Test for `datetime` first: it is a subclass of `date`."""
