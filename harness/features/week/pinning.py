"""`/pin`: fixing a task's block in words, with no model."""

import asyncio
import re
from datetime import datetime

from harness.common.errors import CoachError
from harness.common.ids import TaskId
from harness.common.words import clip
from harness.dates.lines import read_line
from harness.dates.stored import parse_iso, to_iso
from harness.dispatch.questions import speaker_of
from harness.dispatch.request import CardEdit, Request, Result
from harness.features.tasks.buttons import open_task
from harness.features.week import keeping
from harness.features.week.model import to_minute
from harness.features.week.weeks import Weeks
from harness.messages.reply import ActionType, Choices, Reply, reply
from harness.tasks.describe import title
from harness.tasks.search import matching, near_misses

PIN = ActionType[TaskId, str, str]("pin")
"""Takes the time, or nothing to unpin, and the minutes of a range."""
EXAMPLE = "For example: /pin RFC thursday morning, or /pin RFC off."
MAX_CHOICES = 5


async def pin_command(weeks: Weeks, request: Request, words: str) -> Reply:
    actor, at, minutes = request.actor, "", ""
    if found := re.fullmatch(r"(?i)(.+)\s+off", words):
        named = found[1]
    else:
        reading = await asyncio.to_thread(read_line, words, speaker_of(request))
        if reading.when is None or reading.rule or not reading.title:
            raise CoachError("Name a task, and one day or time.", remedy=EXAMPLE)
        named, at = (
            re.sub(r"(?i)\s+to$", "", reading.title),
            to_iso(reading.when, actor.person.zone),
        )
        if isinstance(reading.when, datetime) and isinstance(reading.end, datetime):
            minutes = str(to_minute(reading.end) - to_minute(reading.when))
    ranked = (await request.tasks.list_of(actor)).ranked(actor.now)
    tasks, is_exact = await asyncio.to_thread(matching, named, ranked)
    if not (tasks := tasks or await asyncio.to_thread(near_misses, named, ranked)):
        raise CoachError(f"No open task matches “{clip(named, 80)}”.", remedy="/tasks lists them.")
    if len(tasks) == 1 and is_exact:
        await pin_chosen(weeks, request, tasks[0].uuid, at, minutes)
        return reply()
    buttons = (PIN.button(clip(title(t), 60), t.uuid, at, minutes) for t in tasks[:MAX_CHOICES])
    return reply("Which task?", *(Choices((button,)) for button in buttons))


async def pin_chosen(weeks: Weeks, request: Request, uuid: TaskId, at: str, minutes: str) -> Result:
    actor, task = request.actor, await open_task(request, uuid)
    when = parse_iso(at, actor.person.zone) if at else None
    await keeping.pin(weeks, actor, task, when, int(minutes) if minutes else None)
    return CardEdit(lambda shown: shown.without(PIN))
