"""The settings that belong to no one feature, as people type them and are shown them."""

import re
from datetime import UTC, datetime, time
from typing import Any

from harness.common.errors import CoachError
from harness.common.words import full_date
from harness.dates import parse_time_of_day, parse_weekdays, parse_when
from harness.dates.days import weekday_names
from harness.dates.setting_values import in_the_afternoon, may_be_pm, or_off
from harness.dates.zones import parse_zone
from harness.dispatch.feature import Setting
from harness.people.person import Actor
from harness.people.preferences import Hours, core_preference
from harness.scheduler import times


def _ends(text: str) -> list[str]:
    ends = re.split(r"\s*(?:[-–—]|\b(?:to|until)\b)\s*", text.lower().removeprefix("from "))
    if len(ends) != 2:
        raise CoachError("I need a start and an end.", remedy="For example: 22:00-07:00.")
    return ends


def _quiet_hours(text: str, _: Actor) -> Hours:
    first, last = _ends(text)
    start, end = parse_time_of_day(first), parse_time_of_day(last)
    if end <= start and may_be_pm(first):
        start = in_the_afternoon(start)  # "10-7"
    if start == end:
        raise CoachError("Quiet hours cannot last all day.", remedy="/set pause holds every nudge.")
    return Hours(start, end)


def _working_hours(text: str, _: Actor) -> Hours:
    first, last = _ends(text)
    start, end = parse_time_of_day(first), parse_time_of_day(last)
    if end <= start and may_be_pm(last):
        end = in_the_afternoon(end)  # "9-5"
    if end <= start:
        raise CoachError("Working hours must end after they start.", remedy="Try 09:00-17:00.")
    return Hours(start, end)


def _pause(text: str, actor: Actor) -> datetime:
    words = re.sub(r"(?i)^(until|till|for)\s+", "", text)
    when = parse_when(f"at {words}" if re.fullmatch(r"\d\d?", words) else words, actor.now)
    until = when if isinstance(when, datetime) else times.at(when, time(), actor.now)
    if until <= actor.now:
        raise CoachError("That time has passed.", remedy="Name a later one, or use off.")
    return until.astimezone(UTC)


def _show_pause(until: datetime, actor: Actor) -> str:
    local = until.astimezone(actor.person.zone)
    when = local.date() if local.time() == time() else until
    return f"until {full_date(when, actor.now)}" if until > actor.now else "off"


def _push(text: str, actor: Actor) -> str | None:
    joined = [membership.account.surface for membership in actor.person.memberships]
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
    ),
    Setting(
        "days",
        core_preference("days"),
        "Working days",
        "mon-fri",
        lambda text, _: tuple(sorted(parse_weekdays(text))),
        lambda days, _: weekday_names(days),
    ),
    Setting("hours", core_preference("hours"), "Working hours", "09:00-17:00", _working_hours),
    Setting(
        "quiet",
        core_preference("quiet"),
        "Quiet hours",
        "22:00-07:00",
        or_off(_quiet_hours),
        takes_on=True,
    ),
    Setting(
        "pause", core_preference("paused_until"), "Pause", "monday", or_off(_pause), _show_pause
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
    ),
]
