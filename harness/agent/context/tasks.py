"""The `<tasks>` part of the context: a bounded snapshot, or a diff against what the model has."""

import zlib
from array import array
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from itertools import islice
from weakref import WeakKeyDictionary

from harness.agent.context.markup import (
    Fields,
    data,
    element,
    fields_of,
    task_element,
    unless_usual,
    whole_element,
)
from harness.agent.context.selection import (
    WHOLE_UP_TO,
    left_out,
    mentioned_in,
    select,
    with_blockers,
)
from harness.common.ids import TaskId
from harness.tasks.task import VOLATILE, Task, changed_fields
from harness.tasks.tasklist import SHORT, TaskList, Version
from harness.taskwarrior.records import Record

MAX_REPEATED = 10
MAX_CHANGED = 2 * WHOLE_UP_TO
"""With more, a snapshot serves better than a diff."""
IN_BRIEF = ("description", "due", "blocked_by")
"""What is repeated of a high-priority task that the model has been sent whole."""

_versions: WeakKeyDictionary[TaskList, dict[str, int]] = WeakKeyDictionary()
_checksums: WeakKeyDictionary[Version, Sequence[int]] = WeakKeyDictionary()
"""In the order of the open tasks. Small enough to keep while the list is packed."""


@dataclass(frozen=True)
class Baseline:
    seen: dict[TaskId, Fields]
    """The tasks that the model has been sent, as it was sent them."""
    versions: dict[str, int]
    """A checksum of every open task, to notice a change in one that it has not been sent."""
    zone: str
    """That its times were written in."""
    day: str = ""
    """On which its tasks were chosen."""
    parts: dict[str, str] = field(default_factory=dict)
    """A digest of each element that is sent only when it changes, by its name."""


def versions_of(tasks: TaskList) -> dict[str, int]:
    if tasks not in _versions:
        if tasks.version not in _checksums:
            each = (_checksum(task, task.uuid in tasks.blocked) for task in tasks.open)
            _checksums[tasks.version] = array("I", each)
        uuids = (task.uuid for task in tasks.open)
        _versions[tasks] = dict(zip(uuids, _checksums[tasks.version], strict=True))
    return _versions[tasks]


def snapshot(
    tasks: TaskList,
    message: str,
    now: datetime,
    last: Baseline | None = None,
    planned: Sequence[TaskId] = (),
    *,
    is_diffed_later: bool = True,
    gone: Sequence[str] = (),
) -> tuple[str, Baseline]:
    """Of a long list, it also has a few tasks that changed since `last`, whatever their rank.

    It names those that are `gone` too, since the model would take them to be left out.
    """

    def required() -> Iterator[Task]:
        yield from _open(planned, tasks)
        if last:
            yield from _open(_moved(last.versions, versions_of(tasks)), tasks)[:MAX_REPEATED]
        if message:
            yield from mentioned_in(message, tasks)

    selected = select(tasks, required(), now)
    seen = {task.uuid: fields for task, (fields, _) in selected.items()}
    if (rest := left_out(tasks, seen, now)) and gone:
        names = [data(name[:SHORT]) for name in gone[:WHOLE_UP_TO]]
        names += [f"and {len(gone) - len(names)} more"] if gone[WHOLE_UP_TO:] else []
        rest.append(element("no-longer-open", " ".join(names)))
    content = _lines([*(line for _, line in selected.values()), *rest])
    versions = versions_of(tasks) if is_diffed_later else {}
    baseline = Baseline(seen, versions, str(now.tzinfo), str(now.date()))
    return element("tasks", content, type="snapshot"), baseline


def diff(
    baseline: Baseline,
    tasks: TaskList,
    closed: Mapping[str, Task],
    message: str,
    now: datetime,
    planned: Sequence[TaskId] = (),
    outdated: Sequence[Task] = (),
) -> tuple[str, Baseline] | None:
    """Empty text when nothing changed; None when a snapshot would serve better.

    `closed` has those tasks of the baseline that are no longer open. `outdated` has tasks as a
    result or a receipt last told of them: a change that takes that back is news too.
    """
    if baseline.day != str(now.date()) and len(baseline.seen) < len(baseline.versions):
        return None  # A new day needs other tasks of a long list.
    versions = versions_of(tasks)
    moved = [] if versions == baseline.versions else _moved(baseline.versions, versions)
    if len({*moved, *(task.uuid for task in outdated)}) > MAX_CHANGED:
        return None
    seen, groups = dict(baseline.seen), dict[str, list[str]](added=[], modified=[], removed=[])
    changed = set()
    rezoned = baseline.seen if baseline.zone != str(now.tzinfo) else ()
    heard = {task.uuid: fields_of(task, tasks, now) for task in outdated}
    for uuid in dict.fromkeys([*moved, *rezoned, *heard]):
        task = tasks.tasks.get(uuid) or closed.get(uuid)
        old = seen.pop(uuid, None)
        if task is None or task.status == "deleted":
            # Even one that is not in `seen`: a search or an earlier snapshot may have shown it.
            groups["removed"].append(element("task", "", uuid=tasks.short(uuid)))
            continue
        new = fields_of(task, tasks, now)
        news = {
            name: new.get(name, "")
            for known in filter(None, (old, heard.get(uuid)))
            for name in changed_fields(known, new)
            if name != "ended"
        }
        if old is None:
            group = "modified" if uuid in baseline.versions else "added"
            groups[group].append(task_element(task, tasks, now, unless_usual(new) | news))
        elif news:
            groups["modified"].append(task_element(task, tasks, now, news))
        changed |= {uuid} if news or old != new else set()
        seen |= {uuid: new} if task.is_open else {}

    unchanged = (t for t in tasks.ranked(now) if t.is_high_priority and t.uuid not in changed)
    has_changes = any(groups.values())
    repeated = list(islice(unchanged, MAX_REPEATED if has_changes else 0))
    known = {*seen, *(task.uuid for task in repeated)}
    wanted = (
        [*_open(planned, tasks), *mentioned_in(message, tasks)]
        if len(known) < len(versions)
        else []
    )
    named = [task for task in dict.fromkeys(with_blockers(wanted, tasks)) if task.uuid not in known]
    for name, listed in (("high-priority", repeated), ("mentioned", named)):
        groups[name] = []
        for task in listed:
            fields = fields_of(task, tasks, now)
            is_known = seen.get(task.uuid) == fields
            told = {k: v for k, v in fields.items() if k in IN_BRIEF} if is_known else fields
            groups[name].append(whole_element(task, tasks, now, told))
            seen[task.uuid] = fields
    sections = [element(name, _lines(lines)) for name, lines in groups.items() if lines]
    written = element("tasks", _lines(sections), type="diff") if sections else ""
    # Only the changes are weighed: with few tasks, the wrapping alone would outweigh a snapshot.
    changes = sum(len(line) for name in ("added", "modified", "removed") for line in groups[name])
    if changes > 1000 and changes > len(snapshot(tasks, message, now)[0]):
        return None
    return written, Baseline(seen, versions, str(now.tzinfo), str(now.date()))


def departed(baseline: Baseline, tasks: TaskList, outdated: Sequence[Task] = ()) -> list[str]:
    """The tasks that were open when the model last heard, and are so no longer."""
    versions = versions_of(tasks)
    gone = set() if versions == baseline.versions else baseline.versions.keys() - versions.keys()
    return sorted(gone | {task.uuid for task in outdated if task.uuid not in tasks.tasks})


def changed_since(written: Iterable[Record], tasks: TaskList) -> list[Task]:
    """Those records of writes, as tasks, that the list no longer agrees with."""

    def is_outdated(task: Task) -> bool:
        current = tasks.tasks.get(task.uuid)
        return bool(changed_fields(task.record, current.record)) if current else task.is_open

    return list(filter(is_outdated, map(tasks.wrap, written)))


def _moved(old: Mapping[str, int], new: Mapping[str, int]) -> list[TaskId]:
    return [TaskId(uuid) for uuid in {**old, **new} if old.get(uuid) != new.get(uuid)]


def _checksum(task: Task, is_blocked: bool) -> int:
    stable = [item for item in task.record.items() if item[0] not in VOLATILE]
    return zlib.crc32(repr((stable, is_blocked)).encode())


def _open(uuids: Iterable[TaskId], tasks: TaskList) -> list[Task]:
    return [tasks.tasks[uuid] for uuid in uuids if uuid in tasks.tasks]


def _lines(lines: Iterable[str]) -> str:
    return "".join(f"\n{line}" for line in lines) + "\n"
