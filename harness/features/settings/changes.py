"""Reading, changing and taking back one setting."""

import asyncio
import re
from collections.abc import Sequence
from dataclasses import replace
from difflib import get_close_matches
from typing import Any

from sqlalchemy import Connection

from harness.common.errors import CoachError
from harness.common.words import sentence
from harness.dates.setting_values import NeedsExample
from harness.dispatch.feature import Registry, Setting
from harness.people.directory import preferences_of
from harness.people.person import Actor
from harness.people.preferences import Preferences, from_image, to_image
from harness.store import journal
from harness.store.database import Database
from harness.store.journal import Entry, Image

KIND = "setting"


def split_name(settings: Sequence[Setting[Any]], words: str) -> tuple[str, str]:
    """The setting's name and its value, from "morning 8", "tz=Oslo" or "time zone to Oslo"."""
    names = {alias: each.name for each in settings for alias in (each.label.lower(), *each.aliases)}
    spellings = "|".join(alias.replace(" ", r"\s+") for alias in names)
    typed = rf"((?:{spellings})\b|[^\s=:]*)\s*(?:[=:]|to\s)?\s*(.*)"
    found = re.fullmatch(typed, words, re.IGNORECASE | re.DOTALL)
    assert found  # Every part may be empty.
    name = " ".join(found[1].lower().split())
    return names.get(name, name), found[2]


def find_setting(settings: Sequence[Setting[Any]], name: str) -> Setting[Any]:
    by_name = {setting.name: setting for setting in settings}
    if name not in by_name:
        near = get_close_matches(name, [*by_name, "scope"], 1, cutoff=0.75)
        every = f"There are: {', '.join(by_name)} and scope."
        raise CoachError(
            f"There is no setting called “{name[:30]}”.",
            remedy=f"Did you mean {near[0]}?" if near else every,
        )
    return by_name[name]


async def change_setting(
    features: Registry, database: Database, actor: Actor, name: str, typed: str
) -> str:
    """Returns the receipt's line."""
    setting, typed = find_setting(features.settings, name), typed.strip().strip('"“”').strip()
    example = f"For example: /set {name} {setting.example}"
    if not typed:
        shown = setting.shown(actor.person.preferences, actor)
        raise CoachError(
            f"{setting.label}: {shown}. To change it, that needs a value.", remedy=example
        )
    # Some values build on the stored one, which an earlier call of this turn may have changed.
    actor = await database.read(lambda db: refreshed(db, actor))
    try:
        values = await asyncio.to_thread(setting.values, typed, actor)
    except NeedsExample as fault:
        raise CoachError(str(fault), remedy=example) from None
    if setting.preference.key == "zone":
        values["is_zone_chosen"] = True
    return await database.write(lambda db: _change(features, db, actor, setting, values))


def undo(features: Registry, db: Connection, actor: Actor, entry: Entry) -> None:
    setting = find_setting(features.settings, entry.subject)
    image = _image(preferences_of(db, actor), setting)
    if image != image | (entry.after or {}):
        raise CoachError(f"Kept “{setting.label}”: it has changed since.")
    _change(features, db, actor, setting, entry.before or {})


def refreshed(db: Connection, actor: Actor) -> Actor:
    """With the preferences that are stored now."""
    return replace(actor, person=replace(actor.person, preferences=preferences_of(db, actor)))


def _change(
    features: Registry, db: Connection, actor: Actor, setting: Setting[Any], values: Image
) -> str:
    old = preferences_of(db, actor)
    image = _image(old, setting)
    new = from_image(image | values)
    actor = features.save_preferences(db, actor, new)
    was, became = setting.shown(old, actor), setting.shown(new, actor)
    summary = f"{setting.label}: {f'{was} → ' if was != became else ''}{became}"
    remark = setting.remark(setting.preference.of(new), actor)
    summary = sentence(f"{summary} ({remark})" if remark else summary)
    before = {key: image[key] for key in values}
    if before == values:
        journal.record(db, actor, KIND, setting.name, summary)
    else:
        journal.record(db, actor, KIND, setting.name, summary, before=before, after=values)
    return summary


def _image(preferences: Preferences, setting: Setting[Any]) -> Image:
    """With this setting's value, though it may never have been stored."""
    preference = setting.preference
    return to_image(preferences) | {preference.key: preference.to_json(preference.of(preferences))}
