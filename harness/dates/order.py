"""Whether a person writes the day or the month first."""

from harness.dates.days import DateOrder
from harness.people.person import Actor
from harness.people.preferences import Preference

DATE_ORDER: Preference[DateOrder | None] = Preference("date_order", DateOrder | None, None)


def order_of(actor: Actor) -> DateOrder | None:
    return DATE_ORDER.of(actor.person.preferences)
