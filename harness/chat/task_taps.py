"""The buttons of tasks, plans, nudges and receipts."""

import asyncio
from dataclasses import replace
from datetime import date, time, timedelta
from functools import partial
from typing import cast

from harness.chat import live
from harness.chat.capture import read_tasks
from harness.chat.coach import Request
from harness.chat.results import Change, Notice, Result, ask
from harness.chat.undo import take_back
from harness.coaching import habits, notices, plans, reminders, times
from harness.coaching.schedule import slots
from harness.lanes import inbox
from harness.messages.clock import When
from harness.messages.ids import TaskId
from harness.messages.incoming import Said
from harness.messages.reply import Action, Field, Form, Part, Reply, TaskCard
from harness.messages.words import day_of, full_date
from harness.tasks.dates import on_day, to_iso
from harness.tasks.describe import title
from harness.tasks.fields import StatusAction, TaskChange
from harness.tasks.phrases import parse_when
from harness.tasks.steps import NothingToDo, closed_words
from harness.tasks.task import Task
from harness.tasks.writer import Outcome

EVENING = time(18)
OTHER_DAY = "That plan is for another day. /today shows today's."


async def status(request: Request, action: str, uuid: str) -> Result:
    press = request.coach.tasks.press
    return _said(await press(request.actor, TaskId(uuid), cast(StatusAction, action)))


async def menu(request: Request, name: str, uuid: str) -> Result:
    """Shows other buttons on one task's card. No name closes the menu."""
    return Change(partial(_with_menu, uuid, name))


async def snooze(request: Request, delay: str, uuid: str) -> Result:
    actor, now = request.actor, request.actor.now
    task = await _open_task(request, uuid)
    in_an_hour = actor.clock() + timedelta(hours=1)
    until = {
        "this evening": max(times.at(now.date(), EVENING, now), in_an_hour),
        "tomorrow": times.arrival(now.date() + times.DAY, actor.person.preferences, now),
    }.get(delay, in_an_hour)
    until = times.may_nudge_from(actor.person.preferences, until.astimezone(now.tzinfo))
    summary = f"Snoozed until {full_date(until, now)}: {title(task)}"
    await request.write(lambda db, who: notices.snooze(db, who, task.uuid, until, summary))
    return await menu(request, "", uuid)


async def move(request: Request, day: str, uuid: str) -> Result:
    to = times.named_day(day, request.actor.person.preferences, request.actor.now)
    return await _move(request, uuid, to)


async def move_to(request: Request, uuid: str) -> Result:
    if request.values is None:
        field = Field("text", "New due date", hint="fri 3pm, 6 March, end of month", required=True)
        prompt = f"Reply to this with the new date for “{title(await _open_task(request, uuid))}”."
        asked = await ask(request, Action("move_to", (uuid,)), Form("Move", (field,)), prompt)
        if asked and (card := request.card):
            # The reply will not lead back to this card, so its menu closes now.
            redraw = await live.redrawing(request.coach, request.actor, card.reply)
            closed = partial(_with_menu, uuid, "")
            await request.coach.outbox.revise({card.id: lambda shown: redraw(closed(shown))})
        return asked
    when = await asyncio.to_thread(parse_when, request.values["text"], request.said_at)
    return await _move(request, uuid, when)


async def put_off(request: Request, day: str, uuid: str) -> Result:
    """Schedules it for that day, and moves its due date too if that would come first."""
    actor, now = request.actor, request.actor.now
    task, to = await _open_task(request, uuid), times.named_day(day, actor.person.preferences, now)
    change = {"uuid": uuid, "scheduled": to.isoformat()}
    if task.due and day_of(task.due, now) < to:
        change["due"] = to_iso(on_day(task.due, to, now.tzinfo), now.tzinfo)
    (outcome,) = await request.coach.tasks.update(actor, [TaskChange.model_validate(change)])
    if outcome.is_changed and "scheduled" not in task.record and "due" not in change:
        # There was no date to move, so the change alone does not show that it was put off.
        await request.write(
            lambda db, who: habits.note_put_off(db, who.person_id, task.uuid, str(to), now)
        )
    return _said(outcome)


async def break_down(request: Request, uuid: str) -> Result:
    coach, actor, arrival = request.coach, request.actor, request.arrival
    task = await _open_task(request, uuid)
    if request.values:
        await coach.tasks.add_steps(actor, uuid, await read_tasks(request, request.values["text"]))
        return None
    if coach.agent is None:
        form = Form(
            "Break it down",
            (Field("text", "One step on each line", multiline=True, required=True),),
        )
        prompt = f"Reply to this with the steps of “{title(task)}”, one on each line."
        return await ask(request, Action("break_down", (uuid,)), form, prompt)
    assert request.card is not None
    words = (
        f"Break the task {uuid} down into a few small steps, in order, and add them as its steps."
    )
    key = f"break-down:{request.card.id}:{uuid}"
    said = Said(key=key, account=arrival.account, at=actor.now, thread=arrival.thread, text=words)
    if not await request.write(
        lambda db, who: inbox.store(db, who.person_id, said, "talk", who.now)
    ):
        return Notice("I have already been asked to break that one down.")
    coach.lanes.wake(actor.person_id, "talk")
    return None


async def plan_change(request: Request, uuid: str, *, swap: bool) -> Result:
    view = request.card.reply.view if request.card else None
    if view and view.args[:1] != (str(request.actor.now.date()),):
        return Notice(OTHER_DAY)
    await request.coach.planner.drop(request.actor, TaskId(uuid), swap=swap)
    return None


async def plan_accept(request: Request, day: str) -> Result:
    now = request.actor.now
    if day != str(now.date()):
        return Notice(OTHER_DAY)
    await request.write(lambda db, who: plans.touch(db, who.person_id, now.date(), accept=True))
    to_come = [slot.name for slot in slots(request.actor.person, now) if slot.opens > now]
    return Notice("Good. I'll check in this evening." if "evening" in to_come else "Good.")


async def remind_again(request: Request, minutes: str, words: str) -> Result:
    at = request.actor.clock() + timedelta(minutes=int(minutes))
    if not request.still_offers("remind_again"):
        return Notice("That reminder has already been put off.")
    await request.write(
        lambda db, who: reminders.add(
            db,
            who,
            words,
            at.astimezone(who.person.zone),
            served=request.coach.outbox.surfaces.keys(),
        )
    )
    return Change(lambda shown: shown.without("remind_again"))


async def cancel_reminder(request: Request, name: str) -> Result:
    await request.write(lambda db, who: reminders.cancel(db, who, name))
    return None


async def undo(request: Request, key: str) -> Result:
    undone = await take_back(request, key)
    return Change(undone.revise, tuple(undone.notes))


async def _open_task(request: Request, uuid: str) -> Task:
    task = (await request.coach.tasks.require(request.actor, [uuid]))[uuid]
    if not task.is_open:
        raise NothingToDo(closed_words(task))
    return task


async def _move(request: Request, uuid: str, to: When) -> Result:
    """A day alone keeps the task's time of day."""
    zone = request.actor.person.zone
    task = await _open_task(request, uuid)
    due = on_day(task.due, to, zone) if type(to) is date else to
    change = TaskChange(uuid=uuid, due=to_iso(due, zone))
    (outcome,) = await request.coach.tasks.update(request.actor, [change])
    if outcome.is_changed:
        parts = request.card.reply.parts if request.card else ()
        purposes = [p.purpose for p in parts if isinstance(p, TaskCard) and p.chip.uuid == uuid]
        was_asked = "stuck>move" in purposes
        await request.write(partial(plans.unstick, uuid=task.uuid, was_asked=was_asked))
    return _said(outcome) or await menu(request, "", uuid)


def _said(outcome: Outcome) -> Notice | None:
    return None if outcome.is_changed or outcome.is_failed else Notice(outcome.summary)


def _with_menu(uuid: str, name: str, shown: Reply) -> Reply:
    def switched(part: Part) -> Part:
        if not (isinstance(part, TaskCard) and part.chip.uuid == uuid):
            return part
        own = part.purpose.partition(">")[0]
        return replace(part, purpose=f"{own}>{name}" if name else own)

    return replace(shown, parts=tuple(map(switched, shown.parts)))
