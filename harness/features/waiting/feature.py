"""Waiting for: tasks that are with someone else until the day to chase them."""

import asyncio
import re
from dataclasses import replace
from functools import partial

from harness.common.errors import ALREADY_ANSWERED, CoachError, refuse_longer
from harness.common.ids import TaskId
from harness.common.words import day_of, full_date, one_line
from harness.dates.lines import read_line
from harness.dates.readings import Reading
from harness.dates.stored import to_iso
from harness.dispatch.feature import Command, Feature, Registry, View, on
from harness.dispatch.questions import asking, speaker_of
from harness.dispatch.request import CardEdit, Request, Result, Toast, ask
from harness.features.tasks.buttons import open_task, reply_if_unchanged, toast_if_unchanged
from harness.features.waiting.view import EXAMPLE, WAITING, waiting_list
from harness.messages.reply import ActionType, Choices, Field, Form, Reply, reply, text
from harness.tasks.cards import CHASED, STOP_WAITING, WAIT_FOR, WAITING_BUTTONS
from harness.tasks.describe import chip_of, title
from harness.tasks.fields import TaskChange, TaskFields
from harness.tasks.reader import TaskReader
from harness.tasks.search import matching, near_misses
from harness.tasks.waiting_for import chase_day
from harness.tasks.writer import Outcome

PICK = ActionType[str, str, str, str]("pick_waiting")
"""Takes a uuid or, for a new task, nothing; then the typed title, who, and the day to chase."""
MAX_CHOICES = 6
MAX_CHARS = 1000
_NAME_FIRST = re.compile(r"(?is)(?:(?:for|on)\s+)?(?:([^:\d]{1,60}):\s+|(\S+?)[,:]?(?:\s+|$))(.*)")
_CHASE = re.compile(r"(?i)[\s,;]*\bchase(?: (?:him|her|them))?[\s,;]*$")


def waiting_feature(features: Registry, reader: TaskReader) -> Feature:
    return Feature(
        commands=[
            Command(
                "waiting",
                _command,
                "What you are waiting for, or note one",
                EXAMPLE,
                tells_model=True,
                is_repeatable=False,
            )
        ],
        actions=[
            asking(features, on(WAIT_FOR, _ask_who)),
            on(PICK, _pick),
            on(CHASED, _chased),
            on(STOP_WAITING, _stop),
        ],
        views=[View(WAITING.name, partial(waiting_list, reader))],
        button_sets=[WAITING_BUTTONS],
    )


async def _command(request: Request, words: str) -> Reply:
    actor, typed = request.actor, _NAME_FIRST.fullmatch(words.strip())
    tasks = await request.tasks.list_of(actor)
    known = {task.waiting_for.casefold() for task in tasks.open}
    if typed is None or words.casefold() in known:
        return await waiting_list(request.tasks, actor, words)
    who = typed[1] or typed[2]
    if not typed[3]:
        return await waiting_list(request.tasks, actor, one_line(who, 60))
    what, day = await _with_day(request, typed[3])
    if not what:
        raise CoachError("What are you waiting for?", remedy=f"Try /waiting {EXAMPLE}")
    ranked = tasks.ranked(actor.now)
    found, is_exact = await asyncio.to_thread(matching, what, ranked)
    is_sure = len(found) == 1 and is_exact
    found = found or await asyncio.to_thread(near_misses, what, ranked)
    if is_sure or not found:
        return reply_if_unchanged(
            await _wait(request, found[0].uuid if found else "", who, day, what)
        )
    rows = (
        replace(
            text(f"{number}. ", chip_of(task, tasks, actor.now)),
            buttons=(PICK.button("This one", task.uuid, what, who, day),),
            subject=f"{number}. {title(task)}",
        )
        for number, task in enumerate(found[:MAX_CHOICES], 1)
    )
    new = Choices((PICK.button("A new task", "", what, who, day),))
    return reply(f"Which one is with {who}?", *rows, new)


async def _with_day(request: Request, words: str) -> tuple[str, str]:
    """The words without the day to chase, and that day, which may be empty."""
    refuse_longer(words, MAX_CHARS)
    reading = await asyncio.to_thread(read_line, words, speaker_of(request))
    return _CHASE.sub("", reading.title).strip(" ,;"), _day(request, reading)


def _day(request: Request, reading: Reading) -> str:
    now = request.said_at
    if reading.rule:
        raise CoachError("Give one day to chase on, not a repeat.")
    if reading.when and day_of(reading.when, now) < now.date():
        raise CoachError(f"{full_date(reading.when, now)} has passed.", remedy="Give a later day.")
    return to_iso(reading.when, now.tzinfo) if reading.when else ""


async def _wait(request: Request, uuid: str, who: str, day: str = "", what: str = "") -> Outcome:
    """Without a uuid, it adds a task."""
    actor, fields = request.actor, {"waiting_for": who} | ({"wait": day} if day else {})
    if not uuid:
        draft = TaskFields.model_validate(fields | {"description": what})
        return (await request.tasks.add(actor, [draft]))[0]
    await open_task(request, TaskId(uuid))
    change = TaskChange.model_validate(fields | {"uuid": uuid})
    return (await request.tasks.update(actor, [change]))[0]


async def _pick(request: Request, uuid: str, what: str, who: str, day: str) -> Result:
    if not request.still_offers(PICK):
        return Toast(ALREADY_ANSWERED)
    outcome = await _wait(request, uuid, who, day, what)
    return toast_if_unchanged(outcome) or CardEdit(lambda shown: shown.without(PICK))


async def _ask_who(request: Request, uuid: TaskId) -> Result:
    if (values := request.values) is None:
        task = await open_task(request, uuid)
        field = Field("text", "Who, and when to chase", hint="Jonas thu", required=True)
        prompt = f"Who has “{title(task)}”? Reply to this with a name and a day to chase: Jonas thu"
        return await ask(request, WAIT_FOR(uuid), Form("Waiting for", (field,)), prompt)
    # The first word is always the name, since April and May are names too.
    first, _, rest = values["text"].strip().partition(" ")
    more, day = await _with_day(request, rest) if rest else ("", "")
    if not (who := f"{first} {more}".strip(" ,;:")):
        raise CoachError("Who are you waiting for?", remedy="Try “Jonas thu”.")
    return toast_if_unchanged(await _wait(request, uuid, who, day))


async def _chased(request: Request, uuid: TaskId) -> Result:
    actor, task = request.actor, await open_task(request, uuid)
    if not task.waiting_for:
        return Toast(f"“{title(task)}” is no longer waiting for anyone.")
    due = day_of(task.due, actor.now) if task.due else None
    day = chase_day(due, actor.person.preferences, actor.now)
    change = TaskChange(uuid=uuid, wait=day.isoformat())
    return toast_if_unchanged((await request.tasks.update(actor, [change]))[0])


async def _stop(request: Request, uuid: TaskId) -> Result:
    return toast_if_unchanged(await _wait(request, uuid, ""))
