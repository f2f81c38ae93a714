"""Running a command, and again once a question about it is answered."""

import re
from dataclasses import replace
from difflib import get_close_matches

from harness.common.errors import ALREADY_ANSWERED, AmbiguousValue, CoachError
from harness.common.words import full_date
from harness.dates.readings import DateQuestion
from harness.dates.stored import to_iso
from harness.dates.when import AmbiguousDate
from harness.dispatch.feature import Command, Registry
from harness.dispatch.questions import NOT_SAVED, Resumed, ask_which
from harness.dispatch.request import CardEdit, Request, Result, Toast, ask
from harness.messages.reply import ActionType, Choices, Field, Form, Reply, reply
from harness.store import journal

COMMAND = re.compile(
    r"\s*/(?:coach\s+)?([a-z]{1,20})[.,:!?]?(?:\s+(.*))?", re.IGNORECASE | re.DOTALL
)
RERUN_COMMAND = ActionType[str, str]("rerun_command")
"""Takes the command's name, and its words."""
COMPLETE_COMMAND = ActionType[str]("complete_command")
"""Asks for the words of the command with that name, and runs it with them."""
LEFT_OUT = "…"
_WISHES = {"add": "Add this task:", "remind": "Set this reminder:"}


class MissingWords(Exception):
    """Raised by a command that came bare, as a menu sends it. Any argument precedes the prompt."""


def without_secrets(features: Registry, typed: str) -> str:
    """What a history may keep. An unknown command may be a secret one, mistyped."""
    found = COMMAND.fullmatch(typed)
    if not (found and (words := (found[2] or "").strip())):
        return typed
    command = features.command(found[1].lower())
    if command is None or command.is_secret:
        return f"/{found[1]} {LEFT_OUT}"
    return f"/{found[1]} {command.without_secrets(words)}" if command.without_secrets else typed


async def run_command(features: Registry, request: Request, name: str, words: str) -> Reply:
    if (command := features.command(name)) is None:
        near = get_close_matches(name, features.command_help, 1)
        hint = f"Did you mean /{near[0]}?" if near else "/help lists them."
        raise CoachError(f"There is no /{name} command.", remedy=hint)
    try:
        return await command.run(request, words.strip())
    except MissingWords as missing:
        return _prompt(request, command, *missing.args)
    except DateQuestion as question:
        again = RERUN_COMMAND(name, words)
        return ask_which(features, request, again, question, _WISHES.get(name, ""))
    except AmbiguousDate as question:
        now = request.actor.now
        days = {full_date(when, now): to_iso(when, now.tzinfo) for when in question.options}
        return _ask_in_place(name, words, str(question), question.phrase, days) or reply(
            f"{question} {NOT_SAVED}"
        )
    except AmbiguousValue as question:
        if asked := _ask_in_place(name, words, question.cause, question.phrase, question.readings):
            return asked
        raise


async def rerun_command(features: Registry, request: Request, name: str, words: str) -> Result:
    if not isinstance(request, Resumed) and not request.still_offers(RERUN_COMMAND):
        return Toast(ALREADY_ANSWERED)
    answered = await run_command(features, request, name, words)
    return CardEdit(lambda _: answered)


async def complete_command(features: Registry, request: Request, name: str) -> Result:
    command = features.command(name)
    assert command is not None
    if request.values is None:
        field = Field(
            "text", command.question, hint=f"For example: {command.example}", required=True
        )
        form = Form(f"/{name}", (field,))
        return await ask(request, COMPLETE_COMMAND(name), form, f"{field.label} {field.hint}")
    entries = await request.read(lambda db, who: journal.entries_of(db, who.person_id, who.key))
    if not command.is_repeatable and any(entry.state == "done" for entry in entries):
        return None
    return await run_command(features, request, name, request.values.get("text", ""))


def split_verb(words: str) -> tuple[str, str]:
    verb, *rest = words.split(maxsplit=1) or [""]
    return verb.lower(), "".join(rest)


def _prompt(request: Request, command: Command, *lead: str) -> Reply:
    """Where no reply box opens, the next message would go to the model, so a form is offered."""
    name, question = command.name, " ".join((*lead, command.question))
    if request.surface.platform.opens_reply_box:
        shown = reply(f"{question} For example: {command.example}")
    else:
        form = Choices((COMPLETE_COMMAND.button("Answer…", name),))
        shown = reply(f"{question} For example: /{name} {command.example}", form)
    return replace(shown, on_reply=COMPLETE_COMMAND(name))


def _ask_in_place(
    name: str, words: str, question: str, phrase: str, readings: dict[str, str]
) -> Reply | None:
    """Each button runs the command with a reading in place of the phrase, if that is there."""
    pattern = r"\s+".join(map(re.escape, phrase.split()))
    if not (found := re.fullmatch(rf"(.*){pattern}(.*)", words, re.IGNORECASE | re.DOTALL)):
        return None
    choices = tuple(
        RERUN_COMMAND.button(label, name, found[1] + typed + found[2])
        for label, typed in readings.items()
    )
    return reply(f"{question} {NOT_SAVED}", Choices(choices))
