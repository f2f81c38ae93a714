"""The settings that shape free time: lunch, personal hours and days off."""

import re
from datetime import date, time
from typing import Any

from harness.common.errors import CoachError
from harness.dates.coming_days import parse_coming_days, show_days
from harness.dates.order import order_of
from harness.dates.setting_values import or_off, parse_hours
from harness.dates.times import minutes_between
from harness.dispatch.feature import Setting
from harness.dispatch.pickers import HOURS_OR_OFF, Picker, choice
from harness.features.week.hours import DAYS_OFF, LUNCH, PERSONAL_HOURS
from harness.features.week.words import minutes_in_words
from harness.features.work_log.learning import Learning
from harness.features.work_log.pace import FEWEST_DAYS, PACE, PaceChoice, read_pace
from harness.people.person import Actor
from harness.people.preferences import Hours
from harness.people.sides import Sides

LONGEST_LUNCH_MINUTES = 4 * 60
LONGEST_PERSONAL_MINUTES = 18 * 60
_REMOVING = re.compile(r"(?:remove|delete|cancel|clear|drop|not) +", re.IGNORECASE)


def _lunch(text: str, actor: Actor) -> Hours:
    def is_short(start: time, end: time) -> bool:
        return minutes_between(start, end) <= LONGEST_LUNCH_MINUTES

    working = actor.person.preferences.hours
    start, end = parse_hours(text, lambda a, b: working.includes(a) and is_short(a, b))
    if not is_short(start, end):
        raise CoachError("Lunch can be four hours at most.", remedy="Try 12:30-13:30.")
    return Hours(start, end)


def _personal_hours(text: str, _: Actor) -> Hours:
    start, end = parse_hours(
        text, lambda start, end: time(16) <= start and not time() < end < start
    )
    if minutes_between(start, end) > LONGEST_PERSONAL_MINUTES:
        raise CoachError("Personal hours must end after they start.", remedy="Try 18:00-21:00.")
    return Hours(start, end)


def _coming(days: tuple[date, ...], actor: Actor) -> set[date]:
    return {day for day in days if day >= actor.now.date()}


def _days_off(text: str, actor: Actor) -> tuple[date, ...]:
    known, removing = _coming(actor.person.preferences.days_off, actor), _REMOVING.match(text)
    order = order_of(actor)
    if not removing:
        return tuple(sorted(known | parse_coming_days(text, actor.now, order)))
    named = parse_coming_days(text[removing.end() :], actor.now, order)
    if not named & known:
        raise CoachError(
            f"You have no day off on {show_days(named, actor.now)}.",
            remedy="/settings lists your days off.",
        )
    return tuple(sorted(known - named))


def pace_setting(learning: Learning) -> Setting[PaceChoice]:
    def show(chosen: PaceChoice, actor: Actor) -> str:
        own = f"{minutes_in_words(chosen)} a day" if isinstance(chosen, int) else chosen
        usual = learning.usual_pace(actor.person)
        return f"{own} (learned: {minutes_in_words(usual)} a day)" if usual else own

    def when_known(chosen: PaceChoice, actor: Actor) -> str:
        is_unknown = chosen == "auto" and not learning.usual_pace(actor.person)
        return f"learned from {FEWEST_DAYS} days of work or more" if is_unknown else ""

    return Setting(
        "pace",
        PACE,
        "Pace",
        "4h",
        lambda text, _: read_pace(text),
        show,
        takes_on=True,
        remark=when_known,
        picker=choice("auto", "off", "3 h a day", "4 h a day", "6 h a day", takes_other=True),
    )


def week_settings(sides: Sides) -> list[Setting[Any]]:
    def what_waits(days: tuple[date, ...], actor: Actor) -> str:
        if not days:
            return ""
        if sides.is_split(actor.person):
            return "work gets no blocks, plans or nudges then; home goes on"
        return "no blocks, plans or nudges then; reminders still ring"

    def when_used(hours: Hours | None, actor: Actor) -> str:
        is_idle = hours and not sides.is_split(actor.person)
        return "used once your work chat has a scope" if is_idle else ""

    return [
        Setting(
            "lunch",
            LUNCH,
            "Lunch",
            "12:30-13:30",
            or_off(_lunch),
            aliases=("lunch break",),
            picker=HOURS_OR_OFF,
        ),
        Setting(
            "personal-hours",
            PERSONAL_HOURS,
            "Personal hours",
            "18:00-21:00",
            or_off(_personal_hours),
            unset="evenings and days off",
            remark=when_used,
            picker=HOURS_OR_OFF,
        ),
        Setting(
            "days-off",
            DAYS_OFF,
            "Days off",
            "next week",
            or_off(_days_off, ()),
            lambda days, actor: show_days(_coming(days, actor), actor.now) or "none",
            unset="none",
            aliases=("day off", "day-off", "vacation", "holiday"),
            remark=what_waits,
            picker=Picker("dates", takes_off=True),
            advice=(
                "For time away use days-off alone, which also mutes work: "
                '"2027-03-08 to 2027-03-12" adds days, "remove fri" drops one.'
            ),
        ),
    ]
