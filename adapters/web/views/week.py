"""The schedule on a time grid, as it is and as it would be after a move."""

import asyncio
import re
from collections.abc import Iterator
from datetime import datetime

from adapters.web.backend import Backend
from adapters.web.views.view import TASK, PageView, Query
from adapters.web.wire import Json, drawn
from harness.common.errors import CoachError
from harness.common.ids import TaskId
from harness.common.words import full_date
from harness.features.week.grid import Column
from harness.features.week.model import Block, to_minute
from harness.features.week.moving import try_move
from harness.features.week.view import as_shown, risk_parts
from harness.features.week.week import Day, Slot, Week
from harness.features.week.words import caveats, load_clauses, span_in_words
from harness.messages.reply import reply, text
from harness.people.person import Actor
from harness.tasks.describe import title
from harness.tasks.tasklist import TaskList

MINUTE = r"[0-9]{1,9}"
DATE = r"[0-9]{4}-[0-9]{2}-[0-9]{2}"
BLOCK = (TASK, MINUTE, MINUTE)
MOVE = (*BLOCK, rf"{DATE}T[0-9]{{2}}:[0-9]{{2}}", MINUTE)
SHOWN = "(?:{})/{}/{}".format(*BLOCK)


async def schedule(backend: Backend, actor: Actor, _: Query) -> Json:
    whole, tasks = await backend.weeks.asked_for(actor), await backend.tasks.list_of(actor)
    week, now = backend.weeks.seen_by(actor, whole), actor.now
    risks = await asyncio.to_thread(risk_parts, whole, week, tasks)
    notes = (text(line, style="aside") for line in caveats(week, week.days))
    return {
        "days": await asyncio.to_thread(_days, week, tasks, actor),
        "now": now.hour * 60 + now.minute,
        "zone": str(now.tzinfo),
        "at_risk": len(week.short),
        "notes": drawn(reply(*risks, *notes))["parts"],
    }


async def what_if(backend: Backend, actor: Actor, query: Query) -> Json:
    """A refusal is an answer too, and no fault."""
    asked = [query.get(name, "") for name in ("uuid", "start", "end", "to", "minutes")]
    if not all(map(re.fullmatch, MOVE, asked)):
        raise CoachError("A move needs a block's uuid, start and end, a new time and its minutes.")
    uuid, start, end, to, minutes = asked
    shown = Block(TaskId(uuid), int(start), int(end))
    try:
        trial = await try_move(backend.weeks, actor, shown, to, int(minutes))
    except CoachError as refusal:
        return {"refusal": str(refusal)}
    return {
        "days": await asyncio.to_thread(
            _days, trial.week, await backend.tasks.list_of(actor), actor
        ),
        "words": trial.move.words,
        "pins": [_key(block) for block in trial.move.pins],
        "moved": trial.moved,
        "at_risk": trial.at_risk,
        "rescued": trial.rescued,
    }


def _days(week: Week, tasks: TaskList, actor: Actor) -> list[Json]:
    # A meeting over midnight is in the agenda of both days.
    entries = list({each["key"]: each for each in _entries(week, tasks)}.values())
    entries.sort(key=lambda each: (each["start"], -each["end"]))

    def column_of(day: Day) -> Json:
        column = Column.of(day.date, week.now.tzinfo)
        blocks = [slot for slot in day.slots if not slot.is_appointment]
        return {
            "date": str(day.date),
            "label": full_date(day.date, week.now),
            "weekday": f"{day.date:%a}",
            "number": day.date.day,
            "load": load_clauses(day),
            "taken": sum(slot.minutes for slot in blocks) + sum(each.minutes for each in day.held),
            "room": sum(day.free.values()),
            "clock_change": column.clock_change,
            "hours": column.hours(day, actor.person.preferences, week.now),
            "entries": [
                each | {"top": rows[0], "bottom": rows[1]}
                for each in entries
                if (rows := column.rows(each["start"], each["end"]))
            ],
            "shown": as_shown(blocks),
            "is_accepted": all(slot.is_accepted for slot in blocks),
        }

    return [column_of(day) for day in week.days]


def _entries(week: Week, tasks: TaskList) -> Iterator[Json]:
    def entry(kind: str, name: str, start: datetime, end: datetime) -> Json:
        first, last = to_minute(start), to_minute(end)
        shown = {"kind": kind, "title": name, "times": span_in_words(start, end)}
        return shown | {"key": f"{kind}/{name}/{first}/{last}", "start": first, "end": last}

    def block(slot: Slot) -> Json:
        task, kind = slot.task, "appointment" if slot.is_appointment else "block"
        state = "pinned" if slot.is_pinned else "accepted" if slot.is_accepted else "proposed"
        return entry(kind, title(task), slot.start, slot.end) | {
            "key": _key(slot.block),
            "uuid": task.uuid,
            "state": None if slot.is_appointment else state,
            "side": slot.side,
            "is_at_risk": task.uuid in week.short,
            "exists": task.uuid in tasks.tasks,
        }

    for day in week.days:
        yield from (entry("meeting", each.title, each.start, each.end) for each in day.meetings)
        yield from (entry("goal", each.label, each.start, each.end) for each in day.held)
        yield from map(block, day.slots)


def _key(block: Block) -> str:
    return f"{block.uuid}/{block.start}/{block.end}"


VIEW = PageView(
    {"week": schedule, "what_if": what_if},
    {
        "move_block": MOVE,
        "unpin_block": BLOCK,
        "accept_blocks": (DATE, DATE, f"{SHOWN}(?: {SHOWN})*"),
        "way_out": (TASK, TASK, ".{1,80}", "due|estimate", f"{DATE}|{MINUTE}"),
        "move_to": (TASK,),
    },
)
