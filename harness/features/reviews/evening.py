"""The evening review, drawn from the tasks as they are now."""

from collections.abc import Collection, Mapping
from dataclasses import replace
from datetime import datetime, timedelta

from harness.common.clock import DAY, MINUTE
from harness.common.words import and_more, duration
from harness.features.plan.plans import Plan
from harness.features.plan.view import PLAN_VIEW, is_moved_on, stuck_card
from harness.features.stats.figures import Group, History
from harness.features.stats.view import labelled_lines
from harness.features.tasks.buttons import PUT_OFF
from harness.messages.navigation import show_button
from harness.messages.reply import ActionType, Choices, Part, Reply, extra, reply, text
from harness.tasks.cards import NO_BUTTONS, ButtonSet, delete_button, done_button, task_card
from harness.tasks.describe import title
from harness.tasks.routines import is_routine
from harness.tasks.task import Task
from harness.tasks.tasklist import TaskList

EVENING_VIEW = ActionType[str]("evening")
LEFTOVER_BUTTONS = ButtonSet(
    "leftover",
    lambda chip: (
        done_button(chip),
        PUT_OFF.button("Tomorrow", "tomorrow", chip.uuid),
        *extra(PUT_OFF.button("Next week", "next week", chip.uuid), delete_button(chip)),
    ),
)


def went_well(day: Group, history: History, plan: Plan) -> str:
    """Only what the day's figures show. Empty if nothing was finished or worked on."""
    finished = [each.task for each in day.finished if not is_routine(each.task)]
    facts = []
    if finished:
        best = min(
            finished,
            key=lambda task: (
                task.priority_rank,
                task.due is None,
                -history.worked.get(task.uuid, timedelta()),
            ),
        )
        more = and_more(len(finished), 1)
        unplanned = sum(task.uuid not in plan.uuids for task in finished)
        beyond = f" ({unplanned} beyond the plan)" if unplanned else ""
        facts.append(f"You finished “{title(best)}”{more}{beyond}.")
    if day.worked >= MINUTE:
        uuid, longest = max(day.time_on.items(), key=lambda each: each[1])
        task = history.tasks.get(uuid)
        share = "" if longest == day.worked else f", {duration(longest)} of it"
        on = f"{share} on “{title(task)}”" if task else ""
        facts.append(f"You worked {duration(day.worked)}{on}.")
    return " ".join(facts)


def draw_evening(
    plan: Plan,
    found: Mapping[str, Task],
    tasks: TaskList,
    often: Collection[str],
    well: str,
    now: datetime,
) -> Reply:
    planned = [found[uuid] for uuid in plan.uuids if uuid in found]
    done = sum(task.status == "completed" for task in planned)
    parts: list[Part] = [text(f"Evening review: {done} of {len(planned)} done", style="heading")]
    if well:
        parts.append(labelled_lines([("Went well", well)]))
    leftovers = [task for task in planned if task.is_open and not is_moved_on(task, plan, now)]
    stuck = next((task for task in planned if task.is_open and task.uuid in often), None)
    for number, task in enumerate(planned, 1):
        buttons = LEFTOVER_BUTTONS if task in leftovers else NO_BUTTONS
        card = next(stuck_card(task if task is stuck else None, tasks, now), None)
        parts.append(replace(card or task_card(task, tasks, now, buttons), number=number))
    closing = "What should happen to the rest?" if leftovers else "Nothing is left over."
    parts.append(text(closing, style="aside"))
    if plan.day == now.date():
        parts.append(Choices((show_button("Tomorrow's plan", PLAN_VIEW(str(plan.day + DAY))),)))
    return reply(*parts, view=EVENING_VIEW(str(plan.day)))
