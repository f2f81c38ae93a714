"""The last export of each list, kept so that an unchanged one need not be exported again."""

import marshal
import weakref
import zlib
from collections import OrderedDict
from dataclasses import dataclass, field, replace
from datetime import datetime

from harness.common.ids import PersonId, TaskId
from harness.tasks.relevance import Ranking, Relevance
from harness.tasks.task import Task
from harness.tasks.tasklist import TaskList

MIN_UNPACKED_LISTS = 4
MAX_UNPACKED_TASKS = 1000
"""Past both, the lists used longest ago are packed, to a twentieth of their size."""
MAX_PACKED_BYTES = 20_000_000


@dataclass
class Export:
    tasks: TaskList
    stamp: str
    read_at: datetime
    good_until: datetime
    closed: dict[TaskId, Task] = field(default_factory=dict)
    """Those lately seen to leave the list."""
    faults: dict[TaskId, str] = field(default_factory=dict)
    """Why a series did not get its instance."""


class _Packed:
    def __init__(self, export: Export) -> None:
        tasks = export.tasks
        records = [task.record for task in tasks.tasks.values()]
        ranking = tasks.last_ranking
        ranked = _by_uuid(ranking) if ranking else None
        self.data = zlib.compress(marshal.dumps((records, ranked)), 1)
        self._ranking = ranking and replace(ranking, order=[], relevance={}, holds_up={})
        self._rest = replace(export, tasks=TaskList((), tasks.zone, tasks.conventions))
        self._version = tasks.version
        self._in_use = weakref.ref(tasks)

    def unpacked(self) -> Export:
        """A list that some turn or wake still holds is shared, with all that was worked out."""
        if (tasks := self._in_use()) is None:
            records, ranked = marshal.loads(zlib.decompress(self.data))
            tasks = TaskList(records, self._rest.tasks.zone, self._rest.tasks.conventions)
            tasks.last_ranking = self._ranking and _filled(self._ranking, tasks, ranked)
            tasks.version, self._in_use = self._version, weakref.ref(tasks)
        return replace(self._rest, tasks=tasks)


_Ranked = tuple[list[TaskId], dict[TaskId, int], dict[TaskId, TaskId]]


def _by_uuid(ranking: Ranking) -> _Ranked:
    return (
        [task.uuid for task in ranking.order],
        {uuid: int(relevance) for uuid, relevance in ranking.relevance.items()},
        {uuid: task.uuid for uuid, task in ranking.holds_up.items()},
    )


def _filled(ranking: Ranking, tasks: TaskList, ranked: _Ranked) -> Ranking:
    (order, relevance, holds_up), levels = ranked, list(Relevance)
    return replace(
        ranking,
        order=[tasks.tasks[uuid] for uuid in order],
        relevance={uuid: levels[level] for uuid, level in relevance.items()},
        holds_up={uuid: tasks.tasks[held] for uuid, held in holds_up.items()},
    )


class ExportCache:
    def __init__(self) -> None:
        self._unpacked: OrderedDict[PersonId, Export] = OrderedDict()
        self._packed: OrderedDict[PersonId, _Packed] = OrderedDict()
        """Kept while unpacked too, so that an export is packed only once."""
        self._packed_bytes = 0

    def get(self, person: PersonId) -> Export | None:
        if person in self._unpacked:
            self._unpacked.move_to_end(person)
        elif person in self._packed:
            self._packed.move_to_end(person)
            self._hold(person, self._packed[person].unpacked())
        return self._unpacked.get(person)

    def keep(self, person: PersonId, export: Export) -> None:
        self.drop(person)
        self._hold(person, export)

    def drop(self, person: PersonId) -> None:
        self._unpacked.pop(person, None)
        self._drop_packed(person)

    def _hold(self, person: PersonId, export: Export) -> None:
        self._unpacked[person] = export
        while (
            len(self._unpacked) > MIN_UNPACKED_LISTS and self._unpacked_tasks() > MAX_UNPACKED_TASKS
        ):
            self._pack(*self._unpacked.popitem(last=False))

    def _unpacked_tasks(self) -> int:
        return sum(len(export.tasks.tasks) for export in self._unpacked.values())

    def _pack(self, person: PersonId, export: Export) -> None:
        if person not in self._packed:
            self._packed[person] = _Packed(export)
            self._packed_bytes += len(self._packed[person].data)
        while self._packed_bytes > MAX_PACKED_BYTES:
            self._drop_packed(next(iter(self._packed)))

    def _drop_packed(self, person: PersonId) -> None:
        if packed := self._packed.pop(person, None):
            self._packed_bytes -= len(packed.data)
