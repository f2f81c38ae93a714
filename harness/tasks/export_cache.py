"""The last export of each list, kept so that an unchanged one need not be exported again."""

import marshal
import zlib
from collections import OrderedDict
from dataclasses import dataclass, field, replace
from datetime import datetime

from harness.common.ids import PersonId, TaskId
from harness.tasks.task import Task
from harness.tasks.tasklist import TaskList

FEWEST_AT_HAND = 4
MAX_TASKS_AT_HAND = 1000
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
        self._at_hand: OrderedDict[PersonId, Export] = OrderedDict()
        self._packed: OrderedDict[PersonId, tuple[Export, bytes]] = OrderedDict()

    def get(self, person: PersonId) -> Export | None:
        if person in self._at_hand:
            self._at_hand.move_to_end(person)
        elif person in self._packed:
            emptied, packed = self._packed[person]
            records = marshal.loads(zlib.decompress(packed))
            tasks = TaskList(records, emptied.tasks.zone, emptied.tasks.conventions)
            self.keep(person, replace(emptied, tasks=tasks))
        return self._at_hand.get(person)

    def keep(self, person: PersonId, reading: Export) -> None:
        self.drop(person)
        self._at_hand[person] = reading
        while len(self._at_hand) > FEWEST_AT_HAND and self._tasks_at_hand() > MAX_TASKS_AT_HAND:
            self._pack(*self._at_hand.popitem(last=False))

    def drop(self, person: PersonId) -> None:
        self._at_hand.pop(person, None)
        self._packed.pop(person, None)

    def _tasks_at_hand(self) -> int:
        return sum(len(reading.tasks.tasks) for reading in self._at_hand.values())

    def _pack(self, person: PersonId, reading: Export) -> None:
        records = marshal.dumps([task.record for task in reading.tasks.tasks.values()])
        emptied = replace(
            reading, tasks=TaskList((), reading.tasks.zone, reading.tasks.conventions)
        )
        self._packed[person] = emptied, zlib.compress(records, 1)
        while sum(len(packed) for _, packed in self._packed.values()) > MAX_PACKED_BYTES:
            self._packed.popitem(last=False)
