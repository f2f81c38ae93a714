"""The last export of each list, kept so that an unchanged one need not be exported again."""

import marshal
import zlib
from collections import OrderedDict
from dataclasses import dataclass, field, replace
from datetime import datetime

from harness.common.ids import PersonId, TaskId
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


class ExportCache:
    def __init__(self) -> None:
        self._unpacked: OrderedDict[PersonId, Export] = OrderedDict()
        self._packed: OrderedDict[PersonId, tuple[Export, bytes]] = OrderedDict()

    def get(self, person: PersonId) -> Export | None:
        if person in self._unpacked:
            self._unpacked.move_to_end(person)
        elif person in self._packed:
            emptied, packed = self._packed[person]
            records = marshal.loads(zlib.decompress(packed))
            tasks = TaskList(records, emptied.tasks.zone, emptied.tasks.conventions)
            tasks.version = emptied.tasks.version
            self.keep(person, replace(emptied, tasks=tasks))
        return self._unpacked.get(person)

    def keep(self, person: PersonId, export: Export) -> None:
        self.drop(person)
        self._unpacked[person] = export
        while (
            len(self._unpacked) > MIN_UNPACKED_LISTS and self._unpacked_tasks() > MAX_UNPACKED_TASKS
        ):
            self._pack(*self._unpacked.popitem(last=False))

    def drop(self, person: PersonId) -> None:
        self._unpacked.pop(person, None)
        self._packed.pop(person, None)

    def _unpacked_tasks(self) -> int:
        return sum(len(export.tasks.tasks) for export in self._unpacked.values())

    def _pack(self, person: PersonId, export: Export) -> None:
        records = marshal.dumps([task.record for task in export.tasks.tasks.values()])
        emptied = replace(export, tasks=TaskList((), export.tasks.zone, export.tasks.conventions))
        emptied.tasks.version = export.tasks.version
        self._packed[person] = emptied, zlib.compress(records, 1)
        while sum(len(packed) for _, packed in self._packed.values()) > MAX_PACKED_BYTES:
            self._packed.popitem(last=False)
