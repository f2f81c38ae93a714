"""The one source of the time of day."""

from collections.abc import Callable
from datetime import date, datetime

Clock = Callable[[], datetime]
"""Returns the present as an aware time in UTC."""

When = date | datetime
"""A whole day, or an instant. Test for `datetime` first: it is a subclass of `date`."""
