"""A deadline at risk as a person sees it, with one-tap ways out."""

from dataclasses import replace

from harness.common.ids import TaskId
from harness.common.words import clip, full_date
from harness.dispatch.request import CardEdit, Request, Result, Toast
from harness.features.tasks.buttons import MOVE_TO, open_task
from harness.features.week.model import MIN_PIECE
from harness.features.week.risks import Risk
from harness.features.week.week import Week
from harness.features.week.words import length_in_words, minutes_in_words
from harness.messages.reply import ActionType, Button, Chip, Reply, Text, extra, text
from harness.tasks.describe import chip_of, title
from harness.tasks.fields import TaskChange
from harness.tasks.task import Task
from harness.tasks.tasklist import TaskList

WAY_OUT = ActionType[TaskId, TaskId, str, str, str]("way_out")
"""The task at risk, the task to change, its state when offered, the field and the new value."""


def chip_or_title(task: Task, tasks: TaskList, week: Week) -> Chip | str:
    """A repeat that is yet to be made cannot be opened."""
    return chip_of(task, tasks, week.now) if task.uuid in tasks.tasks else f"“{title(task)}”"


def risk_line(risk: Risk, week: Week, tasks: TaskList) -> Text:
    """`week` and `tasks` are as the surface may see them."""
    task, length, now = week.tasks[risk.uuid], week.lengths[risk.uuid], week.now

    def way_out(label: str, changed: Task, field: str, value: object) -> Button:
        return WAY_OUT.button(label, task.uuid, changed.uuid, _state(changed), field, str(value))

    buttons = []
    if risk.fits_on:
        buttons.append(
            way_out(f"Move to {full_date(risk.fits_on, now)}", task, "due", risk.fits_on)
        )
    if risk.instead and (other := tasks.tasks.get(risk.instead[0])):
        day = risk.instead[1]
        label = f"Move “{clip(title(other), 18)}” to {full_date(day, now)}"
        buttons.append(way_out(label, other, "due", day))
    if task.estimate and length.minutes - risk.short >= MIN_PIECE:
        smaller = round(task.estimate.total_seconds() / 60) - risk.short
        buttons.append(way_out(f"Cut to {minutes_in_words(smaller)}", task, "estimate", smaller))
    buttons.append(MOVE_TO.button("Pick a date", task.uuid))
    line = text(
        chip_or_title(task, tasks, week),
        f" is {minutes_in_words(risk.short)} short for {full_date(task.due or now, now)}. ",
        f"It needs {length_in_words(length)}.",
    )
    # A repeat that is yet to be made has nothing to change.
    return (
        replace(line, buttons=(buttons[0], *extra(*buttons[1:])), subject=title(task))
        if task.uuid in tasks.tasks
        else line
    )


async def take_way_out(
    request: Request, at_risk: TaskId, uuid: TaskId, state: str, field: str, value: str
) -> Result:
    task = await open_task(request, uuid)
    if _state(task) != state:
        return Toast("That task has changed since. /week shows where it stands.")
    change = TaskChange.model_validate({"uuid": uuid, field: value})
    (outcome,) = await request.tasks.update(request.actor, [change])

    def answered(shown: Reply) -> Reply:
        parts = (
            replace(part, buttons=())
            if any(
                b.action.name == WAY_OUT.name and b.action.args[0] == at_risk for b in part.buttons
            )
            else part
            for part in shown.parts
        )
        return replace(shown, parts=tuple(parts))

    return CardEdit(answered) if outcome.is_changed else None


def _state(task: Task) -> str:
    return f"{task.record.get('due')} {task.estimate}"
