"""The evening review, drawn from the tasks as they are now."""

from collections.abc import Collection, Mapping
from datetime import datetime

from harness.features.plan.plans import Plan
from harness.features.plan.view import is_moved_on, stuck_card
from harness.features.tasks.buttons import PUT_OFF
from harness.messages.reply import ActionType, Part, Reply, reply, text
from harness.tasks.cards import NO_BUTTONS, ButtonSet, delete_button, task_card
from harness.tasks.task import Task
from harness.tasks.tasklist import TaskList

EVENING_VIEW = ActionType[str]("evening")
LEFTOVER_BUTTONS = ButtonSet(
    "leftover",
    lambda chip: (
        *(PUT_OFF.button(day, day.lower(), chip.uuid) for day in ("Tomorrow", "Next week")),
        delete_button(chip),
    ),
)


def draw_evening(
    plan: Plan, found: Mapping[str, Task], tasks: TaskList, often: Collection[str], now: datetime
) -> Reply:
    planned = [found[uuid] for uuid in plan.uuids if uuid in found]
    done = sum(task.status == "completed" for task in planned)
    parts: list[Part] = [text(f"Evening review: {done} of {len(planned)} done", style="heading")]
    leftovers = [task for task in planned if task.is_open and not is_moved_on(task, plan, now)]
    for number, task in enumerate(planned, 1):
        buttons = LEFTOVER_BUTTONS if task in leftovers else NO_BUTTONS
        parts.append(task_card(task, tasks, now, buttons, number=number))
    stuck = next((task for task in planned if task.is_open and task.uuid in often), None)
    closing = "What should happen to the rest?" if leftovers else "Nothing is left over."
    parts += [text(closing, style="aside"), *stuck_card(stuck, tasks, now)]
    return reply(*parts, view=EVENING_VIEW(str(plan.day)))
