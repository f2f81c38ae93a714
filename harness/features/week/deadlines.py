"""What must be finished by when, and which of it the free minutes can hold."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from itertools import accumulate

from harness.common.ids import TaskId
from harness.features.week.model import MIN_PIECE, Block, Problem, Span, Work
from harness.features.week.timeline import Timeline

Targets = dict[TaskId, int]
"""The time by which each task is to be finished."""
WEEK = 7 * 24 * 60
UNDATED_VALUE = 0.01
"""Of finishing before a pinned block or an appointment, which any deadline outweighs."""


def in_dependency_order(work: Iterable[Work]) -> list[Work]:
    """As given, except that each comes after what it depends on. Those in a cycle are left out."""
    given = {each.uuid: each for each in work}
    waiting: defaultdict[TaskId, list[Work]] = defaultdict(list)
    unmet: dict[TaskId, int] = {}
    done: dict[TaskId, Work] = {}
    for first in given.values():
        if blockers := first.depends and {b for b in first.depends if b in given and b not in done}:
            unmet[first.uuid] = len(blockers)
            for blocker in blockers:
                waiting[blocker].append(first)
            continue
        ready = [first]
        for each in ready:
            done[each.uuid] = each
            for blocked in waiting.pop(each.uuid, ()):
                unmet[blocked.uuid] -= 1
                if not unmet[blocked.uuid]:
                    ready.append(blocked)
    return list(done.values())


def with_blockers(ordered: Sequence[Work], uuids: Iterable[TaskId]) -> list[Work]:
    wanted = set(uuids)
    for work in reversed(ordered):
        if work.depends and work.uuid in wanted:
            wanted.update(work.depends)
    return [work for work in ordered if work.uuid in wanted]


def with_later(ordered: Sequence[Work], problem: Problem) -> list[Work]:
    """The time after the schedule's end, shared out among the deadlines that lie there."""
    limits = {work.uuid: work.deadline for work in ordered if work.deadline}
    for work in reversed(ordered):
        for blocker in work.depends if work.uuid in limits else ():
            limits[blocker] = min(limits.get(blocker, limits[work.uuid]), limits[work.uuid])
    far = [work for work in reversed(ordered) if limits.get(work.uuid, 0) > problem.end]
    later: dict[TaskId, int] = {}
    unused: dict[str, int] = {}
    needed_now: set[TaskId] = set()
    for work in sorted(far, key=lambda work: -limits[work.uuid]):
        room = (limits[work.uuid] - problem.end) * problem.weekly.get(work.side, 0) // WEEK
        room = min(room - room % MIN_PIECE, unused.get(work.side, room))
        share = work.minutes if work.earliest >= problem.end else min(room, work.minutes)
        if share < work.minutes:
            share = min(share, work.minutes - MIN_PIECE)
            share *= share >= MIN_PIECE
        later[work.uuid] = 0 if work.uuid in needed_now else share
        unused[work.side] = max(0, room - later[work.uuid])
        if later[work.uuid] < work.minutes:
            needed_now.update(work.depends)
    return [replace(w, later=later[w.uuid]) if later.get(w.uuid) else w for w in ordered]


def targets_of(ordered: Sequence[Work], pinned: Iterable[Block], end: int) -> Targets:
    targets = {w.uuid: min(w.deadline, end) for w in ordered if w.deadline and w.later < w.minutes}
    by_uuid = {work.uuid: work for work in ordered}
    awaited = [(work.uuid, work.needed_by) for work in ordered if work.needed_by]
    awaited += [(uuid, block.start) for block in pinned for uuid in by_uuid[block.uuid].depends]
    for uuid, start in awaited:
        if start <= end:
            targets[uuid] = min(targets.get(uuid, start), start)
    return targets


def value_of(work: Work) -> float:
    return work.value if work.deadline else UNDATED_VALUE


def by_value(ordered: Sequence[Work], targets: Targets) -> list[Work]:
    """Those with a target, the most value for a minute first, counting their blockers' minutes."""
    cost: dict[TaskId, float] = {}
    for work in ordered:
        cost[work.uuid] = sum((cost[b] for b in work.depends), float(work.minutes - work.later))
    aimed = (work for work in ordered if work.uuid in targets)
    return sorted(aimed, key=lambda w: (cost[w.uuid] / value_of(w), cost[w.uuid], targets[w.uuid]))


def affordable(ordered: Sequence[Work], targets: Targets, timeline: Timeline) -> Targets:
    """By value, each target for which the free minutes before every target still suffice."""
    ends = sorted(set(targets.values()))
    by_uuid = {work.uuid: work for work in ordered}
    free_before = {side: _free_before(timeline.gaps(side)) for side in {w.side for w in ordered}}
    spare = {side: [before(end) for end in ends] for side, before in free_before.items()}
    needs = {work.uuid: max(0, timeline.left_of(work) - work.later) for work in ordered}

    # In free minutes from now, when each could be done at best. It rules long chains out at once.
    soonest: dict[TaskId, int] = {}
    for work in ordered:
        before = [soonest[b] for b in work.depends if by_uuid[b].side == work.side]
        soonest[work.uuid] = (
            max([free_before[work.side](work.earliest), *before]) + needs[work.uuid]
        )

    counted_from: dict[TaskId, int] = {}
    chosen: Targets = {}
    for first in by_value(ordered, targets):
        target = targets[first.uuid]
        if soonest[first.uuid] > free_before[first.side](target):
            continue
        index, left = bisect_left(ends, target), dict(spare)
        chain, seen = [first], {first.uuid}
        for work in chain:
            stop, row = counted_from.get(work.uuid, len(ends)), left[work.side]
            if stop <= index:
                continue
            minutes = needs[work.uuid]
            if min(row[index], row[stop - 1]) < minutes or min(row[index:stop]) < minutes:
                break
            left[work.side] = row[:index] + [m - minutes for m in row[index:stop]] + row[stop:]
            chain += [by_uuid[blocker] for blocker in work.depends if blocker not in seen]
            seen.update(work.depends)
        else:
            spare, chosen[first.uuid] = left, target
            counted_from |= {uuid: min(index, counted_from.get(uuid, index)) for uuid in seen}
    return chosen


def worth(by_uuid: Mapping[TaskId, Work], targets: Targets) -> tuple[float, int]:
    return round(sum(value_of(by_uuid[uuid]) for uuid in targets), 3), len(targets)


def _free_before(gaps: Sequence[Span]) -> Callable[[int], int]:
    totals = [0, *accumulate(end - start for start, end in gaps)]

    def before(moment: int) -> int:
        begun = bisect_left(gaps, (moment, 0))
        return totals[begun] - max(0, gaps[begun - 1][1] - moment) if begun else 0

    return before
