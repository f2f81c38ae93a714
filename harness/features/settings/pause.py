"""The pause, which is for work, for home or for everything."""

import re
from dataclasses import dataclass, replace
from datetime import UTC, datetime, time

from harness.common.clock import DAY, When
from harness.common.errors import AmbiguousValue, CoachError
from harness.common.words import full_date
from harness.dates.day_ranges import read_period
from harness.dates.order import order_of
from harness.dates.setting_values import or_off
from harness.dates.spelling import tidy
from harness.dates.when import parse_when
from harness.dispatch.feature import Setting
from harness.dispatch.pickers import choice
from harness.people.person import Actor
from harness.people.preferences import Preferences, core_preference, to_image
from harness.people.sides import SIDES, Side, Sides
from harness.scheduler import times
from harness.store.journal import Image

_WHAT = r"(?:(?:for|at|only|just) )*(work|home|everything|all(?! (?:day|week|month|of|next)))"
_NAMED = re.compile(rf"^{_WHAT}\b(?: only)?[:,]? *| +{_WHAT}(?: only)?$", re.IGNORECASE)


@dataclass(frozen=True, kw_only=True)
class Pause(Setting[datetime | None]):
    sides: Sides

    def values(self, typed: str, actor: Actor) -> Image:
        named = _NAMED.search(typed)
        side = self._side(named and (named[1] or named[2]).lower(), actor)
        if not (when := _NAMED.sub("", typed, count=1)):
            raise CoachError("Until when?", remedy=f"For example: /set pause {typed} monday")
        until, old = self.read(when, actor), actor.person.preferences
        if side:
            new = replace(old, side_pauses=old.side_pauses | {side: until})
        else:
            new = replace(old, paused_until=until, side_pauses={})
        return {key: to_image(new)[key] for key in ("paused_until", "side_pauses")}

    def shown(self, preferences: Preferences, actor: Actor) -> str:
        ends = {side: preferences.pause_of(side) for side in SIDES}
        words = {side: self.show(end, actor) if end else self.unset for side, end in ends.items()}
        paused = [f"{side} {until}" for side, until in words.items() if until != self.unset]
        if not (paused and self.sides.is_split(actor.person)):
            return words["work"]
        if words["work"] == words["home"]:
            return f"everything {words['work']}"
        return ", ".join(paused) if len(paused) > 1 else f"{paused[0]} (only that side)"

    def _side(self, named: str | None, actor: Actor) -> Side | None:
        """None is everything. Unless one is named, a chat that sees one side means that side."""
        if not self.sides.is_split(actor.person):
            if named == "home":
                raise CoachError(
                    "Work and home are not apart, since your work chat has no scope.",
                    remedy="Leave out “home” to pause everything.",
                )
            return None
        if named:
            return next((side for side in SIDES if side == named), None)
        seen = {self.sides.of(actor.person, project) for project in actor.scope.projects}
        return seen.pop() if len(seen) == 1 else None


def _read_end(text: str, actor: Actor) -> datetime:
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
        order = order_of(actor)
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


def _show_end(until: datetime, actor: Actor) -> str:
    local = until.astimezone(actor.person.zone)
    when = local.date() if local.time() == time() else until
    return f"until {full_date(when, actor.now)}" if until > actor.now else "off"


def pause_setting(sides: Sides) -> Pause:
    return Pause(
        "pause",
        core_preference("paused_until"),
        "Pause",
        "monday",
        or_off(_read_end),
        _show_end,
        advice='pause only mutes, from now until a time; "work monday" or "home 3pm" mutes a side.',
        picker=choice(
            "off",
            "1 hour",
            "until tomorrow",
            "until monday",
            takes_other=True,
            hint="No plans or nudges meanwhile",
        ),
        sides=sides,
    )
