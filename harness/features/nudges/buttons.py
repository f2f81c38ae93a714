"""The buttons of a nudge."""

from datetime import time, timedelta
from functools import partial

from harness.common.clock import DAY
from harness.common.ids import TaskId
from harness.dispatch.request import CardEdit, Request, Result
from harness.features.nudges import triggers
from harness.features.tasks.buttons import MOVE_MENU, open_task
from harness.messages.navigation import with_menu
from harness.messages.reply import ActionType, extra
from harness.people.sides import Sides
from harness.scheduler import times
from harness.tasks.cards import ButtonSet, done_button, menu_button, start_or_stop_button

SNOOZE = ActionType[str, TaskId]("snooze")
AT_ONCE = "at once"
"""Snoozes for an hour, and opens the menu of other delays."""
SNOOZE_MENU = ButtonSet(
    "snooze",
    lambda chip: (
        *(SNOOZE.button(d, d.lower(), chip.uuid) for d in ("An hour", "This evening", "Tomorrow")),
        menu_button("‹ Back", chip, None),
    ),
)
NUDGE_BUTTONS = ButtonSet(
    "nudge",
    lambda chip: (
        done_button(chip),
        SNOOZE.button("Snooze", AT_ONCE, chip.uuid),
        *extra(start_or_stop_button(chip), menu_button("Move", chip, MOVE_MENU)),
    ),
    is_timely=True,
)
EVENING = time(18)


async def snooze(sides: Sides, request: Request, delay: str, uuid: TaskId) -> Result:
    actor, now = request.actor, request.actor.now
    task = await open_task(request, uuid)
    in_an_hour = actor.clock() + timedelta(hours=1)
    until = {
        "this evening": max(times.at(now.date(), EVENING, now), in_an_hour),
        "tomorrow": times.arrival(now.date() + DAY, actor.person.preferences, now),
    }.get(delay, in_an_hour)
    side = sides.of(actor.person, task.project)
    until = times.may_nudge_from(actor.person.preferences, until.astimezone(now.tzinfo), side)
    await request.write(lambda db, who: triggers.snooze(db, who, task, until))
    return CardEdit(partial(with_menu, uuid, SNOOZE_MENU.name if delay == AT_ONCE else ""))
