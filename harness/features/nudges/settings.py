"""How much, and how early, a person is nudged."""

import re
from datetime import timedelta
from typing import Any, Literal

from harness.common.errors import CoachError
from harness.common.words import duration
from harness.dates.lengths import parse_duration
from harness.dates.setting_values import or_off
from harness.dispatch.feature import Setting
from harness.dispatch.pickers import Picker, choice
from harness.people.person import Actor
from harness.people.preferences import Preference

LEAD = Preference("lead", timedelta, timedelta(minutes=30))
CHANGES = Preference("changes", Literal["all", "important", "off"], "all")
CAP = Preference("cap", int, 8)
"""Nudge messages in a day, past which they collect in one digest."""


def _lead(text: str, _: Actor) -> timedelta:
    length = re.sub(r"(?i)\s+(?:before(?:hand)?|ahead|earl(?:y|ier)|in advance)\W*$", "", text)
    if (lead := parse_duration(length)) > timedelta(days=7):
        raise CoachError("The lead can be a week at most.")
    return lead


def _changes(text: str, _: Actor) -> str:
    word = "off" if text.lower() in ("none", "no", "never") else text.lower()
    if word not in ("all", "important", "off"):
        raise CoachError("Changes can be all, important or off.")
    return word


def _cap(text: str, _: Actor) -> int:
    if not re.fullmatch(r"[0-9]{1,2}", text):
        raise CoachError("The cap is a number of nudges a day, from 0 to 99.")
    return int(text)


NUDGE_SETTINGS: list[Setting[Any]] = [
    Setting(
        "lead",
        LEAD,
        "Notice before a due time",
        "30m",
        or_off(_lead, timedelta()),
        lambda lead, _: duration(lead),
        takes_on=True,
        picker=choice("off", "10 min", "30 min", "1 h", "2 h", takes_other=True),
    ),
    Setting(
        "changes",
        CHANGES,
        "Changes made elsewhere",
        "important",
        _changes,
        takes_on=True,
        picker=choice("all", "important", "off"),
    ),
    Setting(
        "cap",
        CAP,
        "Nudges a day",
        "8",
        _cap,
        picker=Picker("number", hint="Any more wait for one digest"),
    ),
]
