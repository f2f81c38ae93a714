"""The settings that belong to no one feature, as people type them and are shown them."""

from datetime import time
from typing import Any

from harness.common.errors import CoachError
from harness.dates.days import weekday_names
from harness.dates.setting_values import or_off, parse_days, parse_hours
from harness.dates.times import minutes_between
from harness.dates.zones import parse_zone, zone_names
from harness.dispatch.feature import Setting
from harness.dispatch.pickers import HOURS_OR_OFF, Picker
from harness.people.person import Actor
from harness.people.preferences import Hours, core_preference

LONGEST_NIGHT_SHIFT_MINUTES = 13 * 60


def _quiet_hours(text: str, _: Actor) -> Hours:
    def is_night(start: time, end: time) -> bool:
        return Hours(start, end).includes(time(4)) and not Hours(start, end).includes(time(12))

    return Hours(*parse_hours(text, is_night))


def _working_hours(text: str, _: Actor) -> Hours:
    def is_daytime(start: time, end: time) -> bool:
        return time(5) <= start < end <= time(22) and minutes_between(start, end) >= 120

    start, end = parse_hours(text, is_daytime)
    if time() < end < start and minutes_between(start, end) > LONGEST_NIGHT_SHIFT_MINUTES:
        raise CoachError(
            "Working hours must end after they start, unless they are a night shift.",
            remedy="Try 09:00-17:00 or 22:00-06:00.",
        )
    return Hours(start, end)


def _joined(actor: Actor) -> list[str]:
    return [membership.account.surface for membership in actor.person.memberships]


def _push(text: str, actor: Actor) -> str | None:
    joined = _joined(actor)
    if text.lower() not in (*joined, "auto"):
        raise CoachError(
            f"Pushes can go to {' or '.join([*joined, 'auto'])}.",
            remedy="/link joins another chat account.",
        )
    return None if text.lower() == "auto" else text.lower()


CORE_SETTINGS: list[Setting[Any]] = [
    Setting(
        "timezone",
        core_preference("zone"),
        "Time zone",
        "Europe/Berlin",
        lambda text, _: parse_zone(text).key,
        aliases=("zone", "tz", "time-zone"),
        remark=lambda _, actor: f"it is {actor.now:%H:%M} there",
        picker=Picker(options=lambda _: zone_names(), hint="A city or a zone"),
    ),
    Setting(
        "days",
        core_preference("days"),
        "Working days",
        "mon-fri",
        lambda text, _: parse_days(text),
        lambda days, _: weekday_names(days),
        picker=Picker("weekdays"),
    ),
    Setting(
        "hours",
        core_preference("hours"),
        "Working hours",
        "09:00-17:00",
        _working_hours,
        picker=Picker("hours"),
    ),
    Setting(
        "quiet",
        core_preference("quiet"),
        "Quiet hours",
        "22:00-07:00",
        or_off(_quiet_hours),
        takes_on=True,
        picker=HOURS_OR_OFF,
    ),
    Setting(
        "push",
        core_preference("push"),
        "Pushes go to",
        "auto",
        _push,
        lambda value, _: value.title(),
        unset="your first chat",
        for_model=False,
        picker=Picker("choice", lambda actor: ("auto", *_joined(actor))),
    ),
]
