"""The hours in which each side's blocks may lie."""

from datetime import date, datetime, time

from harness.common.clock import DAY
from harness.features.week.model import Span, to_minute
from harness.features.week.timeline import without
from harness.people.preferences import Hours, Preference, Preferences, core_preference
from harness.people.sides import Side
from harness.scheduler import times

LUNCH = Preference[Hours | None]("lunch", Hours | None, None)
DAYS_OFF: Preference[tuple[date, ...]] = core_preference("days_off")
PERSONAL_HOURS = Preference[Hours | None]("personal_hours", Hours | None, None)
EVENING = Hours(time(18), time(21))
DAY_OFF = Hours(time(10), time(18))


def hours_on(day: date, side: Side, preferences: Preferences, now: datetime) -> list[Span]:
    """Hours that run over midnight belong to the day on which they start."""

    def span(hours: Hours, day: date = day) -> Span:
        last = day if hours.start < hours.end else day + DAY
        return to_minute(times.at(day, hours.start, now)), to_minute(times.at(last, hours.end, now))

    is_working = preferences.is_working_day(day)
    if side == "work":
        lunch = LUNCH.of(preferences)
        breaks = [span(lunch), span(lunch, day + DAY)] if lunch else []
        return without([span(preferences.hours)], breaks) if is_working else []
    personal = PERSONAL_HOURS.of(preferences) or (EVENING if is_working else DAY_OFF)
    near = (day - DAY, day, day + DAY)
    at_work = [span(preferences.hours, each) for each in near if preferences.is_working_day(each)]
    return without([span(personal)], at_work)
