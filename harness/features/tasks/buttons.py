"""Finishing, moving and breaking down a task by its buttons."""

import asyncio
import re
from datetime import date, datetime
from functools import partial

from harness.common.clock import When
from harness.common.ids import TaskId
from harness.common.words import day_of, full_date
from harness.dates.lengths import read_length
from harness.dates.readings import Reading, Speaker
from harness.dates.spelling import tidy
from harness.dates.stored import on_day, to_iso
from harness.dates.times import read_ranges, read_times
from harness.dates.when import shift
from harness.dispatch.questions import speaker_of
from harness.dispatch.redraw import Redrawer
from harness.dispatch.request import CardEdit, Request, Result, Toast, ask
from harness.features.tasks.typed import read_tasks
from harness.features.work_log import work_log
from harness.inbox import inbox
from harness.inbox.lanes import Lanes
from harness.messages.incoming import IncomingMessage
from harness.messages.navigation import with_menu
from harness.messages.reply import ActionType, Field, Form, Reply, TaskCard, extra, reply
from harness.scheduler import times
from harness.tasks.cards import ButtonSet, delete_button, done_button, menu_button
from harness.tasks.describe import title
from harness.tasks.fields import StatusAction, TaskChange
from harness.tasks.steps import NothingToDo, describe_closed
from harness.tasks.task import Task
from harness.tasks.writer import Outcome

MOVE = ActionType[str, TaskId]("move")
MOVE_TO = ActionType[TaskId]("move_to")
PUT_OFF = ActionType[str, TaskId]("put_off")
BREAK_DOWN = ActionType[TaskId]("break_down")

MOVE_MENU = ButtonSet(
    "move",
    lambda chip: (
        *(MOVE.button(day, day.lower(), chip.uuid) for day in ("Tomorrow", "Next week")),
        MOVE_TO.button("Pick a date", chip.uuid),
        menu_button("‹ Back", chip, None),
    ),
)
STUCK_BUTTONS = ButtonSet(
    "stuck",
    lambda chip: (
        done_button(chip),
        BREAK_DOWN.button("Break it down", chip.uuid),
        *extra(menu_button("Schedule it", chip, MOVE_MENU), delete_button(chip)),
    ),
)
"""For a task that has been put off too often."""


async def status(request: Request, action: StatusAction, uuid: TaskId) -> Result:
    return toast_if_unchanged(await request.tasks.press(request.actor, uuid, action))


async def move(request: Request, day: str, uuid: TaskId) -> Result:
    to = times.named_day(day, request.actor.person.preferences, request.actor.now)
    return await _move(request, uuid, to)


async def move_to(redrawer: Redrawer, request: Request, uuid: TaskId) -> Result:
    if request.values is None:
        field = Field("text", "New due date", hint="fri 3pm, 6 March, end of month", required=True)
        prompt = f"Reply to this with the new date for “{title(await open_task(request, uuid))}”."
        asked = await ask(request, MOVE_TO(uuid), Form("Move", (field,)), prompt)
        if asked and (card := request.card):
            # The reply will not lead back to this card, so its menu closes now.
            await redrawer.edit(request.actor, card, partial(with_menu, uuid, ""))
        return asked
    due = (await open_task(request, uuid)).due
    to = await asyncio.to_thread(read_move, request.values["text"], due, speaker_of(request))
    assert to.when
    return await _move(request, uuid, to.when, to.minutes)


def read_move(text: str, due: When | None, speaker: Speaker) -> Reading:
    """ "A week later" counts from the task's date, and a time alone keeps a day still to come."""
    now, phrase = speaker.now, re.sub(r"(?i)^(?:to|until|till) ", "", text.strip())
    words = tidy(phrase)
    found = re.fullmatch(r"(?:by )?(.+) (later|earlier|sooner)|by (.+)", words)
    if due and found and (length := read_length(found[1] or found[3])):
        base = due.astimezone(now.tzinfo) if isinstance(due, datetime) else due
        if isinstance(due, datetime) or not length.seconds:
            return Reading(shift(base, length, 1 if found[2] in (None, "later") else -1, now))
    if due and day_of(due, now) > now.date() and (read_times(words) or read_ranges(words)):
        phrase = f"{full_date(day_of(due, now), now)} {phrase}"
    return speaker.one_date(phrase)


async def put_off(request: Request, day: str, uuid: TaskId) -> Result:
    """Schedules it for that day, and moves its due date too if that would come first."""
    actor, now = request.actor, request.actor.now
    task, to = await open_task(request, uuid), times.named_day(day, actor.person.preferences, now)
    change = {"uuid": uuid, "scheduled": to.isoformat()}
    if task.due and day_of(task.due, now) < to:
        change["due"] = to_iso(on_day(task.due, to, now.tzinfo), now.tzinfo)
    (outcome,) = await request.tasks.update(actor, [TaskChange.model_validate(change)])
    if outcome.is_changed and "scheduled" not in task.record and "due" not in change:
        # There was no date to move, so the change alone does not show that it was put off.
        await request.write(
            lambda db, who: work_log.record_postponement(db, who.person_id, task.uuid, str(to), now)
        )
    return toast_if_unchanged(outcome)


async def break_down(lanes: Lanes | None, request: Request, uuid: TaskId) -> Result:
    """Without `lanes` there is no model to ask, so the person types the steps."""
    actor = request.actor
    task = await open_task(request, uuid)
    if request.values:
        await request.tasks.add_steps(
            actor, uuid, await read_tasks(request, request.values["text"])
        )
        return None
    if lanes is None:
        form = Form(
            "Break it down",
            (Field("text", "One step on each line", multiline=True, required=True),),
        )
        prompt = f"Reply to this with the steps of “{title(task)}”, one on each line."
        return await ask(request, BREAK_DOWN(uuid), form, prompt)
    assert request.card is not None
    words = (
        f"Break the task {uuid} down into a few small steps, in order, and add them as its steps."
    )
    if not await ask_model(lanes, request, f"break-down:{request.card.id}:{uuid}", words):
        return Toast("I have already been asked to break that one down.")
    return None


async def ask_model(lanes: Lanes, request: Request, key: str, words: str) -> bool:
    """As if the person had written it. False if that key has been asked before."""
    actor, arrival = request.actor, request.arrival
    said = IncomingMessage(
        key=key, account=arrival.account, at=actor.now, thread=arrival.thread, text=words
    )
    is_new = await request.write(
        lambda db, who: inbox.store(db, who.person_id, said, "turn", who.now)
    )
    if is_new:
        lanes.wake(actor.person_id, "turn")
    return bool(is_new)


async def open_task(request: Request, uuid: TaskId) -> Task:
    task = (await request.tasks.require(request.actor, [uuid]))[uuid]
    if not task.is_open:
        raise NothingToDo(describe_closed(task))
    return task


async def _move(request: Request, uuid: TaskId, to: When, minutes: int | None = None) -> Result:
    """A day alone keeps the task's time of day. An appointment stays one."""
    zone = request.actor.person.zone
    task = await open_task(request, uuid)
    due = on_day(task.due, to, zone) if type(to) is date else to
    fields: dict[str, str | int] = {"uuid": uuid, "due": to_iso(due, zone)}
    if minutes or (
        isinstance(task.due, datetime) and task.record.get("scheduled") == task.record["due"]
    ):
        fields["scheduled"] = fields["due"]
    change = TaskChange.model_validate(fields | ({"estimate": minutes} if minutes else {}))
    (outcome,) = await request.tasks.update(request.actor, [change])
    if outcome.is_changed:
        parts = request.card.reply.parts if request.card else ()
        sets = [p.button_set for p in parts if isinstance(p, TaskCard) and p.chip.uuid == uuid]
        if STUCK_BUTTONS.name in sets:
            await request.write(
                lambda db, who: work_log.clear_postponements(db, who.person_id, uuid)
            )
    return toast_if_unchanged(outcome) or CardEdit(partial(with_menu, uuid, ""))


def toast_if_unchanged(outcome: Outcome) -> Toast | None:
    return None if outcome.is_changed or outcome.is_failed else Toast(outcome.summary)


def reply_if_unchanged(outcome: Outcome) -> Reply:
    """Otherwise empty, since the receipt says it all."""
    return reply(outcome.summary) if toast_if_unchanged(outcome) else reply()
