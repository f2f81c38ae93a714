"""`/tasks`, `/add` and `/done`."""

import asyncio

from harness.common.errors import CoachError
from harness.common.words import clip, count
from harness.dispatch.request import Request
from harness.features.tasks import views
from harness.features.tasks.typed import read_tasks
from harness.messages.reply import Reply, reply
from harness.tasks.cards import ButtonSet, added_cards, done_button, task_card
from harness.tasks.search import matching

MAX_CHOICES = 8
EVERYDAY_FILTERS = {
    "all": "",
    "today": "due:today",
    "tomorrow": "due:tomorrow",
    "overdue": "+OVERDUE",
    "waiting": "+WAITING",
    "done": "status:completed",
}
"""Taskwarrior would look for the word in descriptions, and so say that nothing is overdue."""
CHOICE_BUTTONS = ButtonSet("choice", lambda chip: (done_button(chip),))


async def list_tasks(request: Request, words: str) -> Reply:
    wanted = EVERYDAY_FILTERS.get(words.lower(), words)
    return await views.task_list(request.tasks, request.actor, wanted)


async def add(request: Request, typed: str) -> Reply:
    actor = request.actor
    added = await request.tasks.add(actor, await read_tasks(request, typed))
    return reply(*added_cards(added, await request.tasks.list(actor), actor.now))


async def done(request: Request, words: str) -> Reply:
    actor = request.actor
    if not words:
        raise CoachError("Which task?", remedy="Give a few of its words: /done dentist")
    tasks = await request.tasks.list(actor)
    found, is_exact = await asyncio.to_thread(matching, words, tasks.ranked(actor.now))
    if not found:
        raise CoachError(f"No open task matches “{clip(words, 80)}”.", remedy="/tasks lists them.")
    # A bare number may be meant as a list position or a Taskwarrior id, so it is never enough.
    if len(found) == 1 and is_exact and (not words.isdigit() or found[0].description == words):
        outcome = await request.tasks.press(actor, found[0].uuid, "done")
        return reply() if outcome.is_changed or outcome.is_failed else reply(outcome.summary)
    is_several = is_exact and len(found) > 1
    lead = f"{count(len(found), 'task')} match. Which one?" if is_several else "Did you mean:"
    shown = enumerate(found[:MAX_CHOICES], 1)
    return reply(
        lead, *(task_card(task, tasks, actor.now, CHOICE_BUTTONS, number=n) for n, task in shown)
    )
