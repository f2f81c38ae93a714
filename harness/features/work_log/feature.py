"""The work log: time worked, and postponements."""

from harness.dispatch.feature import Feature
from harness.features.work_log.observing import observe


def work_log_feature() -> Feature:
    return Feature(on_tasks_changed=[observe])
