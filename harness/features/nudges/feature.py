"""Nudges: speaking up when a task comes due or changes elsewhere."""

from functools import partial

from harness.dispatch.feature import Feature, Undoer, on
from harness.features.calendar.agenda import Calendars
from harness.features.nudges import triggers
from harness.features.nudges.buttons import NUDGE_BUTTONS, SNOOZE, SNOOZE_MENU, snooze
from harness.features.nudges.nudges import Nudges
from harness.features.nudges.settings import NUDGE_SETTINGS
from harness.features.nudges.task_changes import store_triggers
from harness.outbox.outbox import Outbox
from harness.people.sides import Sides
from harness.tasks.reader import TaskReader


def nudges_feature(tasks: TaskReader, outbox: Outbox, calendars: Calendars) -> Feature:
    return Feature(
        actions=[on(SNOOZE, partial(snooze, Sides(outbox.work_surface)))],
        button_sets=[NUDGE_BUTTONS, SNOOZE_MENU],
        undo=[Undoer(triggers.SNOOZE_KIND, triggers.undo_snooze)],
        settings=NUDGE_SETTINGS,
        on_wake=[Nudges(tasks, outbox, calendars).run],
        on_tasks_changed=[store_triggers],
    )
