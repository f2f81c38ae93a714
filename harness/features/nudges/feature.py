"""Nudges: speaking up when a task comes due or changes elsewhere."""

from harness.dispatch.feature import Feature, Undoer, on
from harness.features.calendar.agenda import Calendars
from harness.features.nudges import notices
from harness.features.nudges.buttons import NUDGE_BUTTONS, SNOOZE, SNOOZE_MENU, snooze
from harness.features.nudges.news import take_note
from harness.features.nudges.nudges import Nudges
from harness.features.nudges.settings import NUDGE_SETTINGS
from harness.outbox.outbox import Outbox
from harness.tasks.reader import TaskReader


def nudges_feature(tasks: TaskReader, outbox: Outbox, calendars: Calendars) -> Feature:
    return Feature(
        actions=[on(SNOOZE, snooze)],
        button_sets=[NUDGE_BUTTONS, SNOOZE_MENU],
        undo=[Undoer(notices.SNOOZE_KIND, notices.undo_snooze)],
        settings=NUDGE_SETTINGS,
        on_wake=[Nudges(tasks, outbox, calendars).run],
        on_tasks_changed=[take_note],
    )
