"""`/tasks`, `/add` and `/done`."""

import asyncio
from contextlib import suppress
from dataclasses import replace

from harness.common.errors import CoachError
from harness.common.words import clip, count
from harness.dispatch.commands import MissingWords
from harness.dispatch.request import Request
from harness.features.tasks import views
from harness.features.tasks.buttons import reply_if_unchanged
from harness.features.tasks.typed import read_tasks
from harness.messages.reply import Reply, reply
from harness.tasks.cards import ButtonSet, added_cards, done_button, task_card
from harness.tasks.search import matching, near_misses

MAX_CHOICES = 8
BUTTONS_FOR_ONE = 4
CHOICE_BUTTONS = ButtonSet("choice", lambda chip: (done_button(chip),))


async def list_tasks(request: Request, words: str) -> Reply:
    return await views.task_list(request.tasks, request.actor, words)


async def add(request: Request, typed: str) -> Reply:
    actor = request.actor
    if not typed:
        raise MissingWords
    if not (drafts := await read_tasks(request, typed)):
        return reply()
    added = await request.tasks.add(actor, drafts)
    shown = reply(
        *added_cards([each.task for each in added], await request.tasks.list_of(actor), actor.now)
    )
    return replace(shown, max_buttons=BUTTONS_FOR_ONE) if len(added) == 1 else shown


async def done(request: Request, words: str) -> Reply:
    actor = request.actor
    if not words:
        raise MissingWords
    tasks = await request.tasks.list_of(actor)
    ranked = tasks.ranked(actor.now)
    found, is_exact = await asyncio.to_thread(matching, words, ranked)
    # A bare number may be meant as a place in a list, so it is never enough.
    if not found or (words.isdigit() and found[0].description != words):
        # Words that make no filter may still be a misspelt title.
        with suppress(CoachError):
            listed = await request.tasks.find(actor, words, with_waiting=True)
            found = [task for task in listed if task.is_open]
        is_exact = False
    found = found or await asyncio.to_thread(near_misses, words, ranked)
    if not found:
        raise CoachError(f"No open task matches “{clip(words, 80)}”.", remedy="/tasks lists them.")
    if len(found) == 1 and is_exact:
        return reply_if_unchanged(await request.tasks.press(actor, found[0].uuid, "done"))
    is_several = is_exact and len(found) > 1
    lead = f"{count(len(found), 'task')} match. Which one?" if is_several else "Did you mean:"
    shown = enumerate(found[:MAX_CHOICES], 1)
    return reply(
        lead, *(task_card(task, tasks, actor.now, CHOICE_BUTTONS, number=n) for n, task in shown)
    )
