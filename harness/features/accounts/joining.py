"""Making one person's preferences out of two."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime
from typing import Any

from harness.people.preferences import Preference, Preferences, from_image, to_image


def combine(
    known: Sequence[Preference[Any]], one: Preferences, other: Preferences, now: datetime
) -> tuple[Preferences, list[str]]:
    """All that either has chosen, and the keys in which their choices cannot both be kept."""
    first, second = _chosen(known, one, now), _chosen(known, other, now)
    values, clashes = second | first, []
    collections = {each.key for each in known if each.default == ()}
    for key in first.keys() & second.keys():
        if key in collections:
            values[key] = list(dict.fromkeys(first[key] + second[key]))
        elif key == "side_pauses":
            values[key] = second[key] | first[key]
        elif key == "scopes" and first[key] | second[key] == second[key] | first[key]:
            values[key] = first[key] | second[key]
        elif first[key] != second[key]:
            clashes.append(key)
    return from_image(to_image(one) | values), clashes


def _chosen(
    known: Sequence[Preference[Any]], preferences: Preferences, now: datetime
) -> dict[str, Any]:
    """The values that differ from a new person's."""
    if preferences.paused_until and preferences.paused_until <= now:
        preferences = replace(preferences, paused_until=None)
    defaults = {each.key: each.to_json(each.default) for each in known}
    usual = defaults | to_image(Preferences("" if preferences.is_zone_chosen else preferences.zone))
    return {key: value for key, value in to_image(preferences).items() if value != usual.get(key)}
