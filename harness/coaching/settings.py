"""Changing a person's settings, and what has to follow them."""

import json
from dataclasses import replace
from typing import Any

from sqlalchemy import Connection

from harness.coaching import reminders
from harness.coaching.forgetting import forget_surface
from harness.coaching.setting_words import SETTINGS, shown
from harness.messages.errors import CoachError
from harness.messages.ids import CHAT_SURFACES, CardId, SurfaceName
from harness.people import directory
from harness.people.person import Actor
from harness.people.preferences import PREFERENCES, Preferences
from harness.people.scope import Scope
from harness.store import journal
from harness.store.journal import Entry

SCOPE_EXAMPLE = "For example: /set scope slack project:work"


def change(db: Connection, actor: Actor, values: dict[str, Any]) -> str:
    """Returns the receipt's line."""
    old = _current(db, actor)
    new = replace(old, **values)
    actor = _save(db, actor, new)
    name = next(name for name, setting in SETTINGS.items() if setting.field in values)
    was, became = shown(name, old, actor), shown(name, new, actor)
    summary = f"{SETTINGS[name].label}: {f'{was} → ' if was != became else ''}{became}"
    if name == "timezone":
        summary += f" (it is {actor.now:%H:%M} there)"
    if name == "calendar" and len(new.calendars) > 1:
        summary += " (/set calendar off removes them all)"
    images = [json.loads(PREFERENCES.dump(chosen)) for chosen in (old, new)]
    before, after = ({field: image[field] for field in values} for image in images)
    if before == after:
        journal.record(db, actor, "setting", name, summary)
    else:
        journal.record(db, actor, "setting", name, summary, before=before, after=after)
    return summary


def undo(db: Connection, actor: Actor, entry: Entry) -> None:
    image = json.loads(PREFERENCES.dump(_current(db, actor)))
    if image != image | (entry.after or {}):
        raise CoachError(f"Kept “{SETTINGS[entry.subject].label}”: it has changed since.")
    restored = PREFERENCES.load(json.dumps(image | (entry.before or {})))
    change(db, actor, {field: getattr(restored, field) for field in entry.before or {}})


def follow_profile_zone(db: Connection, actor: Actor, zone: str) -> None:
    chosen = _current(db, actor)
    if not chosen.is_zone_chosen and chosen.zone != zone:
        _save(db, actor, replace(chosen, zone=zone))


def split_surface(text: str) -> tuple[SurfaceName, str]:
    """The surface and its projects, from "slack project:work"."""
    name, *projects = text.split(maxsplit=1) or [""]
    surface = next((each for each in CHAT_SURFACES if each == name.lower()), None)
    if surface is None or not projects:
        raise CoachError("Name Slack or Telegram, then its projects.", remedy=SCOPE_EXAMPLE)
    return surface, projects[0]


def check_scope(actor: Actor, surface: SurfaceName, scope: Scope) -> None:
    person = actor.person
    if actor.scope.is_walled and not (surface == actor.surface and actor.scope.contains(scope)):
        raise CoachError(
            "From inside a scope, I can only narrow that scope.",
            remedy="Use your other surface if it has no scope, or the page or the terminal.",
        )
    if scope.is_walled and all(each.account.surface == surface for each in person.memberships):
        raise CoachError(
            "A scope needs a second surface, or what is outside it would show nowhere.",
            remedy="First open the page with /web, or join another account with /link.",
        )


def set_scope(
    db: Connection, actor: Actor, surface: SurfaceName, scope: Scope, keep: CardId | None = None
) -> None:
    """Not undoable, as an Undo from behind the wall would take the wall down.

    `keep` is the card that will show the receipt.
    """
    chosen = _current(db, actor)
    check_scope(replace(actor, person=replace(actor.person, preferences=chosen)), surface, scope)
    scopes = {
        name: each for name, each in (chosen.scopes | {surface: scope}).items() if each.is_walled
    }
    if scopes != chosen.scopes:
        _save(db, actor, replace(chosen, scopes=scopes))
        if scope.is_walled:
            forget_surface(db, actor, surface, keep)
    summary = f"{surface.title()} now sees: {scope}"
    if scope.is_walled and scopes.keys() >= set(CHAT_SURFACES):
        summary += " · Only the page and the terminal see the rest, and can widen a scope"
    journal.record(db, actor, "setting", "scope", summary)


def _current(db: Connection, actor: Actor) -> Preferences:
    return (directory.load(db, actor.person_id) or actor.person).preferences


def _save(db: Connection, actor: Actor, chosen: Preferences) -> Actor:
    directory.save_preferences(db, actor.person_id, chosen, actor.now)
    moved = replace(actor, person=replace(actor.person, preferences=chosen))
    if chosen.zone != actor.person.preferences.zone:
        reminders.follow_zone(db, moved, actor.person.zone)
    return moved
