"""Whether a person writes the day or the month first."""

from harness.dates.days import DateOrder
from harness.people.preferences import Preference

DATE_ORDER: Preference[DateOrder | None] = Preference("date_order", DateOrder | None, None)
