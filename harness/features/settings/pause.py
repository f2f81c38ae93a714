"""The pause, which is for work, for home or for everything."""

import re
from dataclasses import dataclass, replace
from datetime import datetime

from harness.common.errors import CoachError
from harness.dates.setting_values import or_off
from harness.dispatch.feature import Setting
from harness.dispatch.pickers import choice
from harness.features.settings.core import read_pause, show_pause
from harness.people.person import Actor
from harness.people.preferences import Preferences, core_preference, to_image
from harness.people.sides import SIDES, Side, Sides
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


def pause_setting(sides: Sides) -> Pause:
    return Pause(
        "pause",
        core_preference("paused_until"),
        "Pause",
        "monday",
        or_off(read_pause),
        show_pause,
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
