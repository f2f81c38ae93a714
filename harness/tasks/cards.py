"""A task with its buttons."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import datetime

from harness.common.ids import TaskId
from harness.messages.navigation import MENU, show_button
from harness.messages.reply import ActionType, Button, Chip, Part, TaskCard, extra
from harness.tasks.describe import chip_of
from harness.tasks.fields import StatusAction
from harness.tasks.task import Task
from harness.tasks.tasklist import TaskList

STATUS = ActionType[StatusAction, TaskId]("status")
DETAILS = ActionType[TaskId]("details")
FILTER = ActionType[str]("filter")
WAIT_FOR = ActionType[TaskId]("wait_for")
CHASED = ActionType[TaskId]("chased")
STOP_WAITING = ActionType[TaskId]("stop_waiting")
MAX_ADDED_CARDS = 3


@dataclass(frozen=True)
class ButtonSet:
    """The buttons of an open task in one kind of message, or in one menu."""

    name: str
    make: Callable[[Chip], tuple[Button, ...]]
    is_timely: bool = False
    """What the message says of the task, such as "Due soon", lapses when its date changes."""
    is_for_details: bool = False

    def buttons(self, chip: Chip) -> tuple[Button, ...]:
        if chip.is_closed or (chip.state == "series" and self.is_for_details):
            return ()
        return (details_button(chip),) if chip.state == "series" else self.make(chip)


def done_button(chip: Chip) -> Button:
    return STATUS.button("✓ Done", "done", chip.uuid, style="primary")


def start_or_stop_button(chip: Chip) -> Button:
    if chip.state == "active":
        return STATUS.button("⏹ Stop", "stop", chip.uuid)
    return STATUS.button("▶ Start", "start", chip.uuid)


def delete_button(chip: Chip) -> Button:
    return STATUS.button("Drop (delete)", "delete", chip.uuid, style="danger")


def details_button(chip: Chip) -> Button:
    return show_button("Details", DETAILS(chip.uuid))


def menu_button(label: str, chip: Chip, menu: ButtonSet | None) -> Button:
    """Without a menu, it closes the open one."""
    return MENU.button(label, menu.name if menu else "", chip.uuid)


def listed_buttons(chip: Chip) -> tuple[Button, ...]:
    start, details = start_or_stop_button(chip), details_button(chip)
    if chip.state == "active":
        return done_button(chip), start, *extra(details)
    return done_button(chip), *extra(start, details)


def answer_buttons(chip: Chip) -> tuple[Button, ...]:
    return done_button(chip), start_or_stop_button(chip), *extra(details_button(chip))


LIST_BUTTONS = ButtonSet("list", listed_buttons)
ANSWER_BUTTONS = ButtonSet("answer", answer_buttons)
ADDED_BUTTONS = ButtonSet("added", listed_buttons, is_timely=True)
WAITING_BUTTONS = ButtonSet(
    "waiting",
    lambda chip: (
        done_button(chip),
        CHASED.button("Chased", chip.uuid),
        *extra(STOP_WAITING.button("Back with me", chip.uuid), details_button(chip)),
    ),
    is_timely=True,
)
NO_BUTTONS = ButtonSet("none", lambda _: ())


def task_card(
    task: Task,
    tasks: TaskList,
    now: datetime,
    buttons: ButtonSet = LIST_BUTTONS,
    *,
    number: int | None = None,
    note: str = "",
    named_above: bool = False,
) -> TaskCard:
    chip = chip_of(task, tasks, now)
    shown = buttons.buttons(chip)
    if buttons.is_for_details and task.is_open and task.series:
        shown += (STATUS.button("Skip this one", "delete", task.uuid),)
    return TaskCard(chip, shown, buttons.name, number, note, named_above)


def added_cards(added: Sequence[Task | None], tasks: TaskList, now: datetime) -> list[Part]:
    """The receipt names them. For many tasks it is enough alone."""
    few = added if len(added) <= MAX_ADDED_CARDS else []
    return [task_card(task, tasks, now, ADDED_BUTTONS, named_above=True) for task in few if task]
