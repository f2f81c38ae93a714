"""The message that answers `/settings`."""

from collections.abc import Sequence
from typing import Any, TypeVar

from harness.common.words import clip
from harness.dispatch.feature import Setting
from harness.messages.reply import Reply, Span, reply, text
from harness.people.person import Actor, surface_title

T = TypeVar("T")
TOPICS = {
    "Your time": (
        "timezone",
        "days",
        "hours",
        "lunch",
        "personal-hours",
        "days-off",
        "pace",
        "calendar",
    ),
    "Plans and reviews": ("morning", "evening", "weekly"),
    "Nudges": ("pause", "quiet", "lead", "changes", "cap", "push"),
}
OTHER = "Other"
"""Every setting that is not named above."""
HINT = "To change one, send /set with its name and a value, such as /set quiet hours off."


def settings_list(settings: Sequence[Setting[Any]], actor: Actor) -> Reply:
    """`/set` takes a setting's label for its name, so only the label is shown."""
    chosen = actor.person.preferences
    values = {each.name: (each, each.shown(chosen, actor)) for each in settings}
    lines = {name: f"{each.label}: {value}" for name, (each, value) in values.items()}
    lines["scope"] = f"Scope: {shown_scopes(actor)}"
    # A pause explains a silence, which is the likeliest reason to look.
    pause, until = values["pause"]
    heading = "Settings" if until == pause.unset else f"Settings · {lines.pop('pause')}"
    topics = by_topic(lines)
    groups = (
        text(Span(topic, bold=True), "\n" + "\n".join(held)) for topic, held in topics.items()
    )
    return reply(text(heading, style="heading"), *groups, text(HINT, style="aside"))


def by_topic(by_name: dict[str, T]) -> dict[str, list[T]]:
    rest = dict(by_name)
    return {
        topic: [rest.pop(name) for name in names if name in rest] for topic, names in TOPICS.items()
    } | {OTHER: list(rest.values())}


def shown_scopes(actor: Actor) -> str:
    if actor.scope.is_scoped:
        return f"this chat sees {actor.scope}"
    scopes = actor.person.preferences.scopes.items()
    return (
        "; ".join(f"{surface_title(name)} sees {clip(str(each), 200)}" for name, each in scopes)
        or "off"
    )
