"""Making one person's preferences out of two."""

from dataclasses import fields, replace
from datetime import datetime
from typing import Any

from harness.people.preferences import Preferences


def combine(one: Preferences, other: Preferences, now: datetime) -> tuple[Preferences, list[str]]:
    """All that either has chosen, and the fields in which their choices cannot both be kept."""
    first, second = _chosen(one, now), _chosen(other, now)
    clashes = [name for name in first if first[name] != second.get(name, first[name])]
    values = second | first
    values["calendars"] = tuple(dict.fromkeys(one.calendars + other.calendars))
    values["scopes"] = scopes = other.scopes | one.scopes
    mergeable = {"calendars", "scopes"} if scopes == one.scopes | other.scopes else {"calendars"}
    return replace(one, **values), [name for name in clashes if name not in mergeable]


def _chosen(preferences: Preferences, now: datetime) -> dict[str, Any]:
    """The fields that differ from a new person's."""
    if preferences.paused_until and preferences.paused_until <= now:
        preferences = replace(preferences, paused_until=None)
    usual = Preferences("" if preferences.is_zone_chosen else preferences.zone)
    values = {field.name: getattr(preferences, field.name) for field in fields(preferences)}
    return {name: value for name, value in values.items() if value != getattr(usual, name)}
