"""Tasks: listing, adding, finishing and changing them."""

from datetime import datetime
from functools import partial

from harness.dispatch.feature import Command, Feature, Registry, View, on
from harness.dispatch.questions import (
    ANSWER,
    DATE_ORDER_SETTING,
    HAND_OVER,
    answer,
    asking,
    hand_over,
)
from harness.dispatch.redraw import Redrawer
from harness.features.tasks import buttons, commands, forms, several, views
from harness.features.tasks.panel import Panel, erase_filter
from harness.features.tasks.tools import FIND_TASKS, TASK_WRITERS
from harness.inbox.lanes import Lanes
from harness.messages.navigation import PANEL
from harness.outbox.outbox import Outbox
from harness.people.person import Actor
from harness.scheduler import times
from harness.tasks.cards import (
    ADDED_BUTTONS,
    ANSWER_BUTTONS,
    DETAILS,
    FILTER,
    LIST_BUTTONS,
    NO_BUTTONS,
    STATUS,
)
from harness.tasks.reader import TaskReader
from harness.tasks.series import NIGHT
from harness.tasks.service import TaskService


def tasks_feature(
    features: Registry, tasks: TaskService, outbox: Outbox, redrawer: Redrawer, lanes: Lanes | None
) -> Feature:
    """`lanes` takes a request for the model, and is None without one."""
    panel = Panel(features, tasks, outbox)
    return Feature(
        commands=[
            Command(
                "tasks",
                commands.list_tasks,
                "Your tasks, or those that match a filter",
                "project:work",
                tells_model=True,
            ),
            Command("add", commands.add, "Add a task", "Call Sam fri 3pm", "What is the task?"),
            Command(
                "done",
                commands.done,
                "Finish a task",
                "call sam",
                "Which task is done?",
                tells_model=True,
                is_repeatable=False,
            ),
            Command("panel", panel.command, "Open the task panel"),
        ],
        actions=[
            on(STATUS, buttons.status),
            on(FILTER, panel.filter),
            on(buttons.MOVE, buttons.move),
            asking(features, on(buttons.MOVE_TO, partial(buttons.move_to, redrawer))),
            on(buttons.PUT_OFF, buttons.put_off),
            asking(features, on(buttons.BREAK_DOWN, partial(buttons.break_down, lanes))),
            asking(features, on(forms.ADD_TASK, forms.add_task), "Add this task:"),
            asking(features, on(forms.EDIT_TASK, forms.edit_task)),
            on(several.SET_STATUSES, several.set_statuses),
            asking(features, on(several.EDIT_TASKS, several.edit_tasks)),
            on(ANSWER, partial(answer, features)),
            *(
                [on(HAND_OVER, partial(hand_over, features, partial(buttons.ask_model, lanes)))]
                if lanes
                else []
            ),
        ],
        settings=[DATE_ORDER_SETTING],
        views=[
            View(views.LIST.name, partial(views.task_list, tasks)),
            View(PANEL.name, partial(views.panel, tasks)),
            View(DETAILS.name, partial(views.details, tasks)),
        ],
        button_sets=[
            LIST_BUTTONS,
            ANSWER_BUTTONS,
            ADDED_BUTTONS,
            NO_BUTTONS,
            commands.CHOICE_BUTTONS,
            views.DETAIL_BUTTONS,
            buttons.MOVE_MENU,
            buttons.STUCK_BUTTONS,
        ],
        tools=[FIND_TASKS, *(() if tasks.is_read_only else TASK_WRITERS)],
        on_wake=[partial(_next_collection, tasks)],
        on_answered=[panel.on_answered],
        on_panel_opened=[panel.on_opened],
        erase=[erase_filter],
    )


async def _next_collection(reader: TaskReader, actor: Actor) -> datetime | None:
    """Taskwarrior 3 makes instances, and applies `until`, only when the list is read at night."""
    tasks = (await reader.list_of(actor)).tasks.values()
    needs_it = any(task.is_native or "until" in task.record for task in tasks)
    return times.next_at(NIGHT, actor.now) if needs_it else None
