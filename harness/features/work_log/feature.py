"""The work log: time worked, and postponements."""

from functools import partial
from typing import Any

from sqlalchemy import Connection

from harness.agent.context.markup import element
from harness.dispatch.feature import Command, ContextPart, Feature, on
from harness.features.work_log import forgotten, told, work_log
from harness.features.work_log.observing import observe
from harness.features.work_log.past import Past
from harness.outbox.outbox import Outbox
from harness.people.person import Actor
from harness.tasks.finished import FinishedTasks
from harness.tasks.reader import TaskReader
from harness.tasks.tasklist import TaskList

MAX_POSTPONED = 3


def work_log_feature(
    tasks: TaskReader, finished: FinishedTasks, past: Past, outbox: Outbox
) -> Feature:
    log = partial(told.log_command, finished)
    return Feature(
        commands=[
            Command("log", log, "Log time that you worked", told.EXAMPLE, "How long, and on what?")
        ],
        actions=[on(told.LOG_ON, told.log_on), on(forgotten.WORKED, forgotten.answer)],
        tools=[told.LOG_WORK],
        undo=[told.UNDOER],
        context=[partial(_context, outbox)],
        on_wake=[past.on_wake, forgotten.ForgottenTimers(tasks, outbox).ask],
        on_tasks_changed=[observe],
        export=[_export],
    )


async def _context(outbox: Outbox, actor: Actor, tasks: TaskList) -> ContextPart:
    times = await outbox.database.read(
        lambda db: work_log.often_postponed(db, actor.person_id, actor.now)
    )
    still_open = (uuid for uuid in times if uuid in tasks.tasks and tasks.tasks[uuid].is_open)
    worst = sorted(still_open, key=lambda uuid: (-times[uuid], uuid))[:MAX_POSTPONED]
    listed = ", ".join(f"{tasks.short(uuid)} ({times[uuid]} times)" for uuid in worst)
    return ContextPart([element("often-postponed", listed)] if worst else [], worst)


def _export(db: Connection, actor: Actor) -> dict[str, list[Any]]:
    zone = actor.person.zone
    work = [
        {
            "task": each.task,
            "project": each.project,
            "start": each.start.astimezone(zone).isoformat(),
            "seconds": round(each.length.total_seconds()),
        }
        for each in work_log.stretches(db, actor.person_id)
        if actor.scope.admits(each.project)
    ]
    put_off = [
        {
            "task": each.task,
            "field": each.field,
            "from": each.moved_from and str(each.moved_from),
            "to": each.moved_to and str(each.moved_to),
            "at": each.at.astimezone(zone).isoformat(),
        }
        # A postponement has no project, so it cannot be shown to be within a scope.
        for each in ([] if actor.scope.is_scoped else work_log.postponed(db, actor.person_id))
    ]
    return {"work": work, "postponements": put_off}
