"""`/help`: five commands to begin with, then the names of the rest, each topic a tap away."""

from collections.abc import Sequence

from harness.dispatch.feature import Command
from harness.messages.navigation import page_button
from harness.messages.reply import ActionType, Choices, Reply, Span, Text, reply, text

HELP = ActionType[str]("help")
"""Takes a topic, or nothing for the first page."""

FIRST = ("add", "today", "done", "remind", "tasks")
TOPICS = {
    "Tasks": ("undo", "waiting", "triage", "panel"),
    "Planning": ("tomorrow", "week", "pin", "goals"),
    "Looking back": ("review", "stats", "log", "search"),
    "Settings": ("settings", "set", "link", "web"),
}
OTHER = "Other"
"""Every command that is not named above."""


def help_page(commands: Sequence[Command], topic: str, *, has_model: bool) -> Reply:
    rest = {command.name: command for command in commands if command.help}

    def take(names: Sequence[str]) -> list[Command]:
        return [rest.pop(name) for name in names if name in rest]

    first = take(FIRST)
    topics = {name: take(names) for name, names in TOPICS.items()} | {OTHER: take(list(rest))}
    topics = {name: held for name, held in topics.items() if held}
    if topic in topics:
        back = Choices((page_button("‹ Help", HELP("")),))
        return reply(text(topic, style="heading"), _explained(topics[topic]), back)
    lead = "Just tell me what you need, or begin with these:" if has_model else "Begin with these:"
    names = (f"{name}: {', '.join(f'/{c.name}' for c in held)}" for name, held in topics.items())
    buttons = tuple(page_button(name, HELP(name)) for name in topics)
    return reply(lead, _explained(first), text("\n".join(names), style="aside"), Choices(buttons))


def _explained(commands: Sequence[Command]) -> Text:
    spans: list[Span] = []
    for command in commands:
        typed = f"/{command.name} {command.example}".strip()
        spans += [Span("\n"), Span(typed, bold=True), Span(f" · {command.help}")]
    return Text(tuple(spans[1:]))
