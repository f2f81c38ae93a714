"""The chat commands. None of them calls the model."""

import asyncio
import re
from collections.abc import Awaitable, Callable
from difflib import get_close_matches
from functools import partial

from harness.chat import accounts, live, personal_views, task_views, undo, views
from harness.chat.capture import cards_of, read_tasks
from harness.chat.coach import Request
from harness.chat.greeting import help_text
from harness.chat.memory_taps import add_typed_memory
from harness.coaching import reminders, setting_words, settings
from harness.coaching.recurrence import parse_reminder
from harness.memory.forgetting import start_afresh
from harness.messages.errors import CoachError
from harness.messages.ids import CHAT_SURFACES
from harness.messages.reply import Action, Choices, Reply, button, reply
from harness.messages.surface import COMMANDS
from harness.messages.words import clip, count, full_date
from harness.people.scope import UnknownProjects, parse_scope
from harness.store import journal
from harness.tasks.cards import task_card
from harness.tasks.dates import to_iso
from harness.tasks.phrases import AmbiguousDate
from harness.tasks.search import matching

COMMAND = re.compile(
    r"\s*/(?:coach\s+)?([a-z]{1,20})[.,:!?]?(?:\s+(.*))?", re.IGNORECASE | re.DOTALL
)
MOST_CHOICES = 8
SAFE_TO_TELL = {"today", "tasks", "done", "remind", "review"}
"""The model learns what these showed, and any receipt, but never what was typed."""
SECRET = {"link", "web"}
EVERYDAY_FILTERS = {
    "all": "",
    "today": "due:today",
    "tomorrow": "due:tomorrow",
    "overdue": "+OVERDUE",
    "waiting": "+WAITING",
    "done": "status:completed",
}
"""Taskwarrior would look for the word in descriptions, and so say that nothing is overdue."""


async def run_command(request: Request, name: str, words: str) -> Reply:
    """The receipt is not part of it. A Reply with no parts is fine where there will be one."""
    if name not in HANDLERS:
        near = get_close_matches(name, COMMANDS, 1)
        hint = f"Did you mean /{near[0]}?" if near else "/help lists them."
        raise CoachError(f"There is no /{name} command.", remedy=hint)
    try:
        return await HANDLERS[name](request, words.strip())
    except AmbiguousDate as question:
        return _ask_which(request, name, words, question)


def _ask_which(request: Request, name: str, words: str, question: AmbiguousDate) -> Reply:
    now = request.actor.now
    head, found, tail = words.rpartition(question.phrase)
    choices = tuple(
        button(full_date(when, now), "answer", name, head + to_iso(when, now.tzinfo) + tail)
        for when in question.options
    )
    asked = f"{question} Nothing is saved yet."
    return reply(asked, Choices(choices)) if found else reply(asked)


async def _help(request: Request, _: str) -> Reply:
    return help_text(request.actor, has_model=request.coach.agent is not None)


async def _today(request: Request, _: str) -> Reply:
    return await views.build(request.coach, request.actor, Action("plan"))


async def _tasks(request: Request, words: str) -> Reply:
    wanted = EVERYDAY_FILTERS.get(words.lower(), words)
    return await task_views.task_list(request.coach, request.actor, wanted)


async def _panel(request: Request, words: str) -> Reply:
    coach, actor, account = request.coach, request.actor, request.arrival.account
    view = Action("panel", (EVERYDAY_FILTERS.get(words.lower(), words),))
    if account.surface not in CHAT_SURFACES:
        return await views.build(coach, actor, view)
    await live.show_panel(coach, actor, account, view, anew=account.surface == "telegram")
    return reply("The panel is in my Home tab.") if account.surface == "slack" else reply()


async def _add(request: Request, typed: str) -> Reply:
    coach, actor = request.coach, request.actor
    added = await coach.tasks.add(actor, await read_tasks(request, typed))
    return reply(*await cards_of(coach, actor, added))


async def _done(request: Request, words: str) -> Reply:
    coach, actor = request.coach, request.actor
    if not words:
        raise CoachError("Which task?", remedy="Give a few of its words: /done dentist")
    tasks = await coach.tasks.list(actor)
    found, is_exact = await asyncio.to_thread(matching, words, tasks.ranked(actor.now))
    if not found:
        raise CoachError(f"No open task matches “{clip(words, 80)}”.", remedy="/tasks lists them.")
    # A bare number may be meant as a place in a list or a Taskwarrior id, so it is never enough.
    if len(found) == 1 and is_exact and (not words.isdigit() or found[0].description == words):
        outcome = await coach.tasks.press(actor, found[0].uuid, "done")
        return reply() if outcome.is_changed or outcome.is_failed else reply(outcome.summary)
    is_several = is_exact and len(found) > 1
    lead = f"{count(len(found), 'task')} match. Which one?" if is_several else "Did you mean:"
    shown = enumerate(found[:MOST_CHOICES], 1)
    return reply(
        lead, *(task_card(task, tasks, actor.now, "choice", number=n) for n, task in shown)
    )


async def _undo(request: Request, words: str) -> Reply:
    if words.lower() not in ("", "that", "it", "last", "please"):
        raise CoachError(
            "/undo takes back only the last change, so I have undone nothing.",
            remedy="Send it alone, or tap Undo under the change that you mean.",
        )
    # The last change may be one whose outcome was not known at the time.
    await request.coach.tasks.writer.settle(request.actor)
    key = await request.read(lambda db, who: journal.last_undoable(db, who.person_id, who.surface))
    if key is None:
        raise CoachError("There is nothing to undo here.")
    if await request.write(partial(undo.pass_over_final_changes, newer_than=key)):
        raise CoachError(
            "Forgetting and a change of scope cannot be undone.",
            remedy="/undo again takes back the change before that.",
        )
    undone = await undo.take_back(request, key)
    await undo.revise_receipts(request, undone)
    return reply(*undone.notes or [undone.wording])


async def _remind(request: Request, words: str) -> Reply:
    verb, rest = _split_verb(words)
    may_mean_the_list = verb in ("", "list", "cancel", "delete", "stop")
    if may_mean_the_list and not rest:
        return await personal_views.reminder_list(request.coach, request.actor)
    try:
        asked = await asyncio.to_thread(parse_reminder, words, request.said_at)
    except CoachError as fault:
        # "cancel the gym at 5pm" is a reminder; "cancel gym" is a wish to be rid of one.
        if may_mean_the_list and not isinstance(fault, AmbiguousDate):
            return await personal_views.reminder_list(request.coach, request.actor)
        raise
    served = request.coach.outbox.surfaces.keys()
    await request.write(
        lambda db, who: reminders.add(db, who, asked.text, asked.at, asked.rule, served=served)
    )
    return reply()


async def _review(request: Request, _: str) -> Reply:
    return await request.coach.reviews.weekly(request.actor)


async def _memory(request: Request, words: str) -> Reply:
    verb, rest = _split_verb(words)
    if verb == "add":
        await add_typed_memory(request, rest)
        return reply()
    if verb not in ("", "list", "show", "edit", "delete"):
        raise CoachError("/memory lists what I remember.", remedy="/memory add TEXT adds to it.")
    return await personal_views.memory_list(request.coach, request.actor)


async def _forget(request: Request, words: str) -> Reply:
    if words.lower() not in ("", "all", "everything", "me"):
        raise CoachError(
            "/forget erases everything that I remember, so I have erased nothing.",
            remedy="To forget one thing, tap its Delete in /memory.",
        )
    accounts.require_no_wall(request, "/forget")
    asked = request.actor.now.isoformat()
    confirm = button("Confirm", "forget_everything", asked, style="danger")
    return reply(
        "This erases all my memories of you and all our stored conversations, for good. "
        "Your tasks, reminders and settings stay.",
        Choices((confirm, button("Cancel", "forget_nothing"))),
    )


async def _new(request: Request, _: str) -> Reply:
    surface = request.arrival.account.surface
    await request.write(lambda db, who: start_afresh(db, who.person_id, surface))
    return reply("This is a new conversation. Your tasks and my memories are as they were.")


async def _cancel(request: Request, _: str) -> Reply:
    was_running = request.coach.lanes.cancel_turn(request.actor.person_id, request.actor.surface)
    return reply() if was_running else reply("I am not working on anything here.")


async def _usage(request: Request, _: str) -> Reply:
    return await personal_views.usage(request.coach, request.actor)


async def _settings(request: Request, words: str) -> Reply:
    if not words:
        return personal_views.settings_list(request.actor)
    name, value = setting_words.split_name(words)
    if name == "scope":
        return await _scope(request, value)
    values = await asyncio.to_thread(setting_words.read_setting, name, value, request.actor)
    await request.write(lambda db, who: settings.change(db, who, values))
    return reply()


async def _scope(request: Request, words: str) -> Reply:
    coach, actor = request.coach, request.actor
    surface, projects = settings.split_surface(words)
    in_use = {task.project for task in (await coach.tasks.list(actor)).tasks.values()}
    try:
        scope = parse_scope(projects, in_use)
    except UnknownProjects as question:
        settings.check_scope(actor, surface, question.readings[-1])
        choices = tuple(
            button(clip(f"Only {each}", 60), "answer", "set", f"scope {surface} {each.as_typed}")
            for each in question.readings
        )
        asked = f"{question} Nothing is changed yet. What should {surface.title()} see?"
        return reply(asked, Choices(choices))
    tapped = request.card.id if request.card else None
    await request.write(lambda db, who: settings.set_scope(db, who, surface, scope, tapped))
    coach.lanes.cancel_turn(actor.person_id, surface)
    await live.redraw_surface(coach, actor.person_id, surface)
    return reply()


def _split_verb(words: str) -> tuple[str, str]:
    verb, *rest = words.split(maxsplit=1) or [""]
    return verb.lower(), "".join(rest)


HANDLERS: dict[str, Callable[[Request, str], Awaitable[Reply]]] = {
    "start": accounts.start,
    "help": _help,
    "today": _today,
    "tasks": _tasks,
    "panel": _panel,
    "add": _add,
    "done": _done,
    "undo": _undo,
    "remind": _remind,
    "reminders": _remind,
    "review": _review,
    "memory": _memory,
    "forget": _forget,
    "link": accounts.link,
    "web": accounts.web,
    "new": _new,
    "cancel": _cancel,
    "usage": _usage,
    "settings": _settings,
    "set": _settings,
}
