"""Reading the work that Taskwarrior's annotations and Timewarrior have recorded."""

import asyncio
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from datetime import datetime, timedelta

from harness.common.ids import PersonId, TaskId
from harness.features.work_log import work_log
from harness.features.work_log.sightings import Sighting, is_forgotten
from harness.features.work_log.timewarrior import Interval, Timewarrior, matched
from harness.people.person import Actor
from harness.tasks.finished import EXPORT_AGAIN, FinishedTasks
from harness.tasks.lists import TaskLists
from harness.tasks.task import Task

STILL_REMEMBERED = timedelta(days=3)
"""A forgotten timer that had ended longer ago when it was found is not asked about."""


class Past:
    def __init__(self, lists: TaskLists, finished: FinishedTasks) -> None:
        self._lists = lists
        self._finished = finished
        self._read: dict[PersonId, object] = {}
        self._exported_at: dict[PersonId, datetime] = {}
        self._locks: defaultdict[PersonId, asyncio.Lock] = defaultdict(asyncio.Lock)

    async def catch_up(self, actor: Actor) -> None:
        """Cheap while neither the list nor Timewarrior has changed."""
        async with self._locks[actor.person_id]:
            await self._catch_up(replace(actor, surface=None))

    async def on_wake(self, actor: Actor) -> datetime | None:
        """As `catch_up`, but the history is not exported after every edit."""
        async with self._locks[actor.person_id]:
            last = self._exported_at.get(actor.person_id)
            again = (
                last + EXPORT_AGAIN if last and last <= actor.now < last + EXPORT_AGAIN else None
            )
            is_whole = await self._catch_up(replace(actor, surface=None), may_put_off=bool(again))
        return None if is_whole else again

    async def _catch_up(self, actor: Actor, *, may_put_off: bool = False) -> bool:
        """False if it left out the tasks that were finished earlier."""
        person, lists = actor.person, self._lists
        current = await lists.current(person)
        timew = await asyncio.to_thread(Timewarrior.of, person) if person.link else None
        stamp = current.stamp, await asyncio.to_thread(timew.stamp) if timew else None
        if self._read.get(person.id) == stamp:
            return True
        # An interval is matched by its words, so against only some tasks it may fit the wrong one.
        is_whole = bool(timew) or not may_put_off
        if is_whole:
            finished = await self._finished.of(actor)
            self._exported_at[person.id] = actor.clock()
        else:
            finished = [task for task in current.closed.values() if task.status == "completed"]
        tasks = [*current.tasks.open, *finished]
        settings = await lists.call(person, lambda task: task.settings())
        intervals = await asyncio.to_thread(timew.intervals) if timew else None
        known = await lists.database.read(lambda db: work_log.sightings(db, person.id))
        new, gone = await asyncio.to_thread(_news, known, tasks, settings, intervals, actor.now)
        if new or gone:
            await lists.database.write(lambda db: work_log.store(db, person.id, new, gone))
        self._read[person.id] = stamp if is_whole else None
        return is_whole


def annotated(task: Task, settings: Mapping[str, str]) -> Iterator[Sighting]:
    """From the notes that `journal.time` leaves, in Taskwarrior's words or the taskrc's."""
    starts = "Started task", settings.get("journal.time.start.annotation")
    stops = "Stopped task", settings.get("journal.time.stop.annotation")
    start = None
    for note in sorted(task.record.get("annotations", ()), key=lambda note: note["entry"]):
        if note["description"] in starts:
            start = datetime.fromisoformat(note["entry"])
        elif start and note["description"] in stops:
            seconds = (datetime.fromisoformat(note["entry"]) - start).total_seconds()
            yield Sighting(task.uuid, task.project, start, seconds, "journal")
            start = None
    if start and (end := task.moment("end")) and end > start:
        yield Sighting(task.uuid, task.project, start, (end - start).total_seconds(), "journal")


def _news(
    known: Sequence[Sighting],
    tasks: Sequence[Task],
    settings: Mapping[str, str],
    intervals: Sequence[Interval] | None,
    now: datetime,
) -> tuple[list[Sighting], list[Sighting]]:
    """What to store, and what its source has since corrected."""
    found = [seen for task in tasks for seen in annotated(task, settings)]
    found += matched(intervals, tasks) if intervals else ()
    stored = {seen.key: seen for seen in known}
    new = {}
    for seen in found:
        if (old := stored.get(seen.key)) and old.seconds == seen.seconds:
            continue
        if is_forgotten(seen, now.tzinfo):
            is_recent = now - seen.end < STILL_REMEMBERED
            new[seen.key] = replace(seen, state="to_ask" if is_recent else "doubted")
        else:
            new[seen.key] = seen

    # A task that was purged or renamed keeps its work, and so do notes that the taskrc reworded.
    notes = {task.uuid: task.record.get("annotations", ()) for task in tasks}
    starts = {interval.start for interval in intervals or ()}
    owners = {seen.start: seen.task for seen in found if seen.source == "timew"}

    def is_withdrawn(seen: Sighting) -> bool:
        if seen.source == "journal" and seen.task in notes:
            times = {datetime.fromisoformat(note["entry"]) for note in notes[seen.task]}
            return seen.key not in found_keys and not times >= {seen.start, seen.end}
        if seen.source == "timew" and starts:
            is_covered = seen.start >= first - timedelta(days=1)
            is_anothers = owners.get(seen.start, seen.task) != seen.task
            return is_anothers or (is_covered and seen.start not in starts)
        return False

    # Months that were archived from Timewarrior are not corrections.
    found_keys, first = {seen.key for seen in found}, min(starts, default=now)
    gone = {seen.key: seen for seen in known if is_withdrawn(seen)}
    projects: dict[TaskId, str] = {task.uuid: task.project for task in tasks}
    moved = {
        seen.key: replace(seen, project=projects[seen.task])
        for seen in known
        if projects.get(seen.task, seen.project) != seen.project and seen.key not in gone
    }
    return list((moved | new).values()), list(gone.values())
