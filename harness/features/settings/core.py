"""The settings that belong to no one feature, as people type them and are shown them."""

import re
from datetime import UTC, datetime, time
from typing import Any

from harness.common.clock import When
from harness.common.errors import AmbiguousValue, CoachError
from harness.common.words import full_date
from harness.dates import parse_when
from harness.dates.day_ranges import DAY, read_period
from harness.dates.days import weekday_names
from harness.dates.order import DATE_ORDER
from harness.dates.setting_values import or_off, parse_days, parse_hours
from harness.dates.spelling import tidy
from harness.dates.times import minutes_between
from harness.dates.zones import parse_zone, zone_names
from harness.dispatch.feature import Setting
from harness.dispatch.pickers import HOURS_OR_OFF, Picker
from harness.people.person import Actor
from harness.people.preferences import Hours, core_preference
from harness.scheduler import times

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


def read_pause(text: str, actor: Actor) -> datetime:
    now, words = actor.now, tidy(text)
    lead = re.match(r"(?:(until|till?|to|for|through|thru) )?", words)
    assert lead  # It may be empty.
    word, words = lead[1], words[lead.end() :]
    is_until = word in ("until", "till", "til", "to")
    if words.isdecimal() and not is_until:
        meant = [f"{words} hours", f"{words} days", *[f"until {words}"] * (int(words[:3]) < 24)]
        raise AmbiguousValue(
            f"“{words}” can mean hours, days or a time of day.",
            text,
            {each.capitalize(): each for each in meant},
            remedy=f"Try “{words} hours”, “{words} days” or “until 3pm”.",
        )
    # "Until Friday" ends as Friday begins; "today" and "through Friday" take the day in.
    period = None if is_until else read_period(words, now.date())
    when: When
    if period and period[0] <= now.date():
        when = period[1] + DAY
    elif period:
        raise AmbiguousValue(
            f"A pause starts now, so “{text}” can mean until it begins or until it ends.",
            text,
            {
                f"Until {full_date(period[0], now)}": f"until {period[0]}",
                f"Through {full_date(period[1], now)}": f"through {period[1]}",
            },
            remedy=f"Try “until {period[0]}” or “through {period[1]}”. For time away, "
            f"use /set days-off {words}.",
        )
    else:
        order = DATE_ORDER.of(actor.person.preferences)
        when = parse_when(f"at {words}" if words.isdecimal() else words or text, now, order)
        is_whole = word in ("through", "thru") or re.search(
            r"\bend of|^eo|^cob|^to(?:day|night)$", words
        )
        if not isinstance(when, datetime) and is_whole:
            when += DAY
    until = when if isinstance(when, datetime) else times.at(when, time(), now)
    if until.timestamp() <= now.timestamp():
        raise CoachError("That time has passed.", remedy="Name a later one, or use off.")
    return until.astimezone(UTC)


def show_pause(until: datetime, actor: Actor) -> str:
    local = until.astimezone(actor.person.zone)
    when = local.date() if local.time() == time() else until
    return f"until {full_date(when, actor.now)}" if until > actor.now else "off"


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
