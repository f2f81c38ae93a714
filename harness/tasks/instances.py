"""Storing the instances that series are due, as part of reading a list."""

from datetime import datetime

import structlog

from harness.common.errors import CoachError
from harness.common.ids import TaskId
from harness.tasks.native_series import native_upkeep
from harness.tasks.rule_series import after_travel, is_withdrawn, newest_of, upkeep
from harness.tasks.task import Task
from harness.tasks.tasklist import TaskList
from harness.taskwarrior.client import Stale, Taskwarrior
from harness.taskwarrior.records import Record, as_stored
from harness.taskwarrior.shell_lock import acquire_shell_lock, release_shell_lock

log = structlog.get_logger()

Written = dict[TaskId, Record | None]
"""Each task that was stored, as it was before."""


def make_instances(
    task: Taskwarrior,
    tasks: TaskList,
    now: datetime,
    faults: dict[TaskId, str],
    *,
    native: bool,
    is_new_zone: bool,
) -> Written:
    """A series that cannot be kept up goes into `faults`, and the list is still read.

    Instances are re-timed only when the zone is new, or two coaches would do it by turns for ever.
    """
    written: Written = {}
    for series in [each for each in tasks.tasks.values() if each.is_series]:
        if series.rule:
            members, newest = tasks.instances_of(series.uuid), newest_of(series)
            needs_last = newest and series.rule.after_completion and not members
            found = task.read([newest.uuid] if newest and needs_last else [])
            last = next((tasks.wrap(fresh.record) for fresh in found.values()), None)
            moved = after_travel(members, now) if is_new_zone else []
            records = moved or upkeep(series, members, last, now)
        else:
            records = native_upkeep(series, now) if native and series.is_native else []
        try:
            if records:
                _store(task, tasks, series, records, written)
        except Stale:
            written.setdefault(series.uuid, series.record)  # So that it is read and tried again.
        except CoachError as fault:
            log.warning("series not kept up", series=series.uuid, reason=str(fault))
            faults[series.uuid] = str(fault)
    return written


def _store(
    task: Taskwarrior, tasks: TaskList, series: Task, records: list[Record], written: Written
) -> None:
    try:
        acquire_shell_lock(task.paths)
        found = task.read({series.uuid, *(record["uuid"] for record in records)})
        for uuid, fresh in found.items():
            if uuid in tasks.tasks and as_stored(fresh.record) != as_stored(
                tasks.tasks[uuid].record
            ):
                raise Stale
        for record in records:
            uuid = record["uuid"]
            old = found.get(uuid)
            is_new = "modified" not in record
            if old and is_new and not is_withdrawn(old.record):
                continue  # Made before a crash, or by another replica.
            acquire_shell_lock(task.paths)
            task.put(record, old)
            written.setdefault(uuid, tasks.tasks[uuid].record if uuid in tasks.tasks else None)
    finally:
        release_shell_lock(task.paths)
