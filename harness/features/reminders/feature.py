"""Reminders: a message at a time that the person chose."""

import asyncio
from collections.abc import Awaitable, Callable, Mapping
from datetime import datetime, timedelta
from functools import partial
from typing import Any

from sqlalchemy import Connection

from harness.common.errors import CoachError
from harness.common.ids import PersonId, SurfaceName
from harness.common.words import count, full_date, one_line
from harness.dates.readings import DateQuestion
from harness.dates.rule_words import rule_in_words
from harness.dates.spelling import tidy
from harness.dates.times import read_times, wall_clock
from harness.dates.when import only_option, parse_when
from harness.dispatch.commands import COMPLETE_COMMAND, MissingWords, split_verb
from harness.dispatch.feature import Command, Feature, Timer, Undoer, View, on
from harness.dispatch.questions import speaker_of
from harness.dispatch.redraw import Redrawer
from harness.dispatch.request import CardEdit, Request, Result, Toast, ask
from harness.features.reminders import delivery, one_ring, reminders
from harness.features.reminders.tools import reminder_tools
from harness.features.reminders.typed import read_reminders
from harness.messages.navigation import page_of, paging
from harness.messages.reply import (
    ActionType,
    Button,
    Choices,
    Field,
    Form,
    Reply,
    Span,
    Text,
    extra,
    reply,
)
from harness.messages.surface import Surface
from harness.outbox.outbox import Outbox
from harness.people.person import Actor
from harness.store.database import Database
from harness.store.flags import drop_flags, read_flags
from harness.tasks.reader import TaskReader

REMINDERS = ActionType[str]("reminders")
CANCEL_REMINDER = ActionType[str]("cancel_reminder")
SKIP_RING = ActionType[str, str]("skip_ring")
MOVE_RING = ActionType[str, str]("move_ring")
"""Each takes the reminder, and the time of the ring that the list showed as next."""
REMINDER_PAGE = 10


def reminders_feature(
    tasks: TaskReader,
    outbox: Outbox,
    redrawer: Redrawer,
    check_in: Callable[[Actor, reminders.Reminder], Awaitable[bool]],
) -> Feature:
    database, served = outbox.database, outbox.surfaces

    plain = partial(delivery.ring, reader=tasks, outbox=outbox)

    async def ring(actor: Actor, name: str) -> bool:
        # Read again, since it may have rung or been cancelled since the scheduler's query.
        for reminder in await database.read(partial(reminders.pending, person=actor.person_id)):
            is_due = reminder.name == name and reminder.ring_at <= actor.clock()
            if is_due and not await (check_in if reminder.check_in else plain)(actor, reminder):
                return False
        await redraw_lists(actor)
        return True

    async def redraw_lists(actor: Actor) -> None:
        if await database.read(lambda db: read_flags(db, actor.person_id, reminders.RANG)):
            await database.write(lambda db: drop_flags(db, actor.person_id, reminders.RANG))
            await redrawer.redraw_views(actor.person, REMINDERS.name)

    return Feature(
        commands=[
            Command(
                "remind",
                partial(_remind_or_ask, served),
                "Set a reminder, or list them",
                "in 20 min stretch",
                "When should I remind you, and of what?",
                tells_model=True,
            ),
            Command("reminders", partial(_remind, served)),
        ],
        actions=[
            on(delivery.REMIND_AGAIN, partial(_remind_again, served)),
            on(CANCEL_REMINDER, _cancel),
            on(SKIP_RING, _skip),
            on(MOVE_RING, partial(_move, served)),
        ],
        views=[View(REMINDERS.name, partial(_listed, database))],
        tools=reminder_tools(served),
        undo=[Undoer("reminder", one_ring.undo, REMINDERS.name)],
        timers=[Timer(_due, ring)],
        on_wake=[redraw_lists],
        on_preferences_changed=[reminders.follow_zone],
        export=[_export],
    )


def _due(db: Connection, now: datetime) -> list[tuple[PersonId, str]]:
    return [(person, reminder.name) for person, reminder in reminders.ringing(db, now)]


async def _remind_or_ask(
    served: Mapping[SurfaceName, Surface], request: Request, words: str
) -> Reply:
    if not words and not await request.read(reminders.visible):
        raise MissingWords("No reminders yet.")
    return await _remind(served, request, words)


async def _remind(served: Mapping[SurfaceName, Surface], request: Request, words: str) -> Reply:
    verb, rest = split_verb(words)
    may_mean_the_list = verb in ("", "list", "cancel", "delete", "stop")
    if may_mean_the_list and not rest:
        return await _listed(request.database, request.actor)
    try:
        asked = await asyncio.to_thread(read_reminders, words, speaker_of(request))
    except CoachError as fault:
        # "cancel the gym at 5pm" is a reminder; "cancel gym" asks to cancel one.
        if may_mean_the_list and not isinstance(fault, DateQuestion):
            return await _listed(request.database, request.actor)
        raise
    await request.write(
        lambda db, who: [
            reminders.add(db, who, each.text, each.at, each.rule, served=served) for each in asked
        ]
    )
    return reply()


async def _remind_again(
    served: Mapping[SurfaceName, Surface], request: Request, minutes: str, words: str
) -> Result:
    at = request.actor.clock() + timedelta(minutes=int(minutes))
    if not request.still_offers(delivery.REMIND_AGAIN):
        return Toast("That reminder has already been put off.")
    await request.write(
        lambda db, who: reminders.add(db, who, words, at.astimezone(who.person.zone), served=served)
    )
    return CardEdit(lambda shown: shown.without(delivery.REMIND_AGAIN))


async def _cancel(request: Request, name: str) -> Result:
    await request.write(lambda db, who: reminders.cancel(db, who, name))
    return None


async def _skip(request: Request, name: str, ring: str) -> Result:
    await request.write(lambda db, who: one_ring.skip(db, who, name, datetime.fromisoformat(ring)))
    return None


async def _move(
    served: Mapping[SurfaceName, Surface], request: Request, name: str, ring: str
) -> Result:
    now = request.said_at
    planned = datetime.fromisoformat(ring).astimezone(now.tzinfo)
    if request.values is None:
        reminder = await request.database.read(
            partial(reminders.find, actor=request.actor, name=name)
        )
        hint, when = "3pm, fri, in 2 hours", full_date(planned, now)
        field = Field("text", f"Instead of {when}", hint=hint, required=True)
        prompt = (
            f"Move “{one_line(reminder.text, 40)}” from {when} to when? "
            f"Reply to this with a time ({hint}). The other rings stay."
        )
        return await ask(request, MOVE_RING(name, ring), Form("Move one ring", (field,)), prompt)
    typed = request.values["text"]
    # A time alone is on the ring's own day.
    that_day = [wall_clock(planned.date(), at, now.tzinfo) for at in read_times(tidy(typed))]
    order = speaker_of(request).order
    to = only_option(typed, that_day, now) if that_day else parse_when(typed, now, order)
    await request.write(lambda db, who: one_ring.move(db, who, name, planned, to, served))
    return None


def _mark(reminder: reminders.Reminder) -> str:
    return "⏰ Check-in:" if reminder.check_in else "⏰"


def _buttons(reminder: reminders.Reminder) -> tuple[Button, ...]:
    name, ring = reminder.name, reminder.ring_at.isoformat()
    once = SKIP_RING.button("Skip next", name, ring), MOVE_RING.button("Move next", name, ring)
    return CANCEL_REMINDER.button("Cancel", name), *extra(*(once if reminder.rule else ()))


async def _listed(database: Database, actor: Actor, at: str = "0") -> Reply:
    kept = await database.read(partial(reminders.visible, actor=actor))
    page, last = page_of(len(kept), REMINDER_PAGE, at)
    first = page * REMINDER_PAGE
    rows = [
        Text(
            (Span(f"{number}. {_mark(reminder)} {reminder.wording(actor.now)}"),),
            buttons=_buttons(reminder),
            subject=f"{number}. {one_line(reminder.text, 40)}",
        )
        for number, reminder in enumerate(kept[first : first + REMINDER_PAGE], first + 1)
    ]
    empty = "No reminders. Try /remind in 20 min stretch."
    heading = count(len(kept), "reminder") if kept else empty
    view = REMINDERS(str(page))
    new = Choices((COMPLETE_COMMAND.button("New reminder", "remind"),))
    return reply(heading, *rows, *paging(page, last, REMINDERS), new, view=view)


def _export(db: Connection, actor: Actor) -> dict[str, list[Any]]:
    return {
        "reminders": [
            {"text": each.text, "at": each.ring_at.astimezone(actor.person.zone).isoformat()}
            | ({"repeats": rule_in_words(each.rule)} if each.rule else {})
            | ({"task": each.task} if each.task else {})
            | ({"check_in": True} if each.check_in else {})
            for each in reminders.visible(db, actor)
        ]
    }
