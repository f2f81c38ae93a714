"""Running a command, and again once a question about it is answered."""

import re
from difflib import get_close_matches

from harness.common.errors import CoachError
from harness.common.words import full_date
from harness.dates.readings import DateQuestion
from harness.dates.stored import to_iso
from harness.dates.when import AmbiguousDate
from harness.dispatch.feature import Registry
from harness.dispatch.questions import Resumed, ask_which
from harness.dispatch.request import CardEdit, Request, Result, Toast
from harness.messages.reply import ActionType, Choices, Reply, reply

COMMAND = re.compile(
    r"\s*/(?:coach\s+)?([a-z]{1,20})[.,:!?]?(?:\s+(.*))?", re.IGNORECASE | re.DOTALL
)
RERUN_COMMAND = ActionType[str, str]("rerun_command")
"""Takes the command's name, and its words."""
_WISHES = {"add": "Add this task:", "remind": "Set this reminder:"}


async def run_command(features: Registry, request: Request, name: str, words: str) -> Reply:
    if (command := features.command(name)) is None:
        near = get_close_matches(name, features.command_help, 1)
        hint = f"Did you mean /{near[0]}?" if near else "/help lists them."
        raise CoachError(f"There is no /{name} command.", remedy=hint)
    try:
        return await command.run(request, words.strip())
    except DateQuestion as question:
        again = RERUN_COMMAND(name, words)
        return ask_which(features, request, again, question, _WISHES.get(name, ""))
    except AmbiguousDate as question:
        return _ask_in_place(request, name, words, question)


async def rerun_command(features: Registry, request: Request, name: str, words: str) -> Result:
    if not isinstance(request, Resumed) and not request.still_offers(RERUN_COMMAND):
        return Toast("That has already been answered.")
    answered = await run_command(features, request, name, words)
    return CardEdit(lambda _: answered)


def split_verb(words: str) -> tuple[str, str]:
    verb, *rest = words.split(maxsplit=1) or [""]
    return verb.lower(), "".join(rest)


def _ask_in_place(request: Request, name: str, words: str, question: AmbiguousDate) -> Reply:
    """For a command whose words are one value, in which the answer can be written."""
    now = request.actor.now
    head, found, tail = words.rpartition(question.phrase)
    choices = tuple(
        RERUN_COMMAND.button(full_date(when, now), name, head + to_iso(when, now.tzinfo) + tail)
        for when in question.options
    )
    asked = f"{question} Nothing is saved yet."
    return reply(asked, Choices(choices)) if found else reply(asked)
