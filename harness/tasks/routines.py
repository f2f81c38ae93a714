"""Telling a routine from other repeating tasks."""

import re
from datetime import timedelta

from harness.tasks.task import Task

AT_LEAST_DAILY = re.compile(
    r"daily|weekdays|hourly|1? ?(d|days?)|P1D|PT\w+|(1?\d|2[0-4])? ?(h|hrs?|hours?)|\d+ ?min\w*"
)
REAL_WORK = timedelta(minutes=15)


def is_routine(task: Task) -> bool:
    """Such as the morning's pills: it comes round most days, and takes no time to speak of."""
    if rule := task.rule:
        is_daily = (
            rule.interval <= 24 * 60
            if rule.frequency == "MINUTELY"
            else rule.interval == 1 and rule.frequency == "DAILY"
        )
        is_weekly = rule.frequency == "WEEKLY" and rule.interval == 1
        is_frequent = is_daily or (is_weekly and len(rule.weekdays) >= (2 if rule.times else 5))
    else:
        is_frequent = bool(task.recur and AT_LEAST_DAILY.fullmatch(task.recur))
    return is_frequent and (task.estimate is None or task.estimate < REAL_WORK)
