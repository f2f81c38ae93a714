"""The one pure function that schedules: work and free time in; blocks and deadlines at risk out.

Deadlines are placed earliest first. If they do not all fit, those worth most for their minutes are
kept. Accepted blocks stay unless a deadline needs their time. Other tasks only top the days up.
"""

from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import replace

from harness.common.ids import TaskId
from harness.features.week.model import Block, Need, Problem, Schedule, Work
from harness.features.week.timeline import Timeline

MAX_TOP_UPS = 400
"""More than four weeks can hold, at five a day."""


def schedule(problem: Problem) -> Schedule:
    ordered, in_cycle = _in_dependency_order(problem.work)
    limits = _limits(ordered, problem.end)
    due = sorted((work for work in ordered if work.uuid in limits), key=lambda w: limits[w.uuid])
    pinned = [block for block in problem.accepted if block.is_pinned]
    kept = _admit(problem, ordered, due, limits, pinned)
    timeline = _lay_out(problem, ordered, kept, limits)

    # What is at risk still gets the time that there is.
    short: dict[TaskId, int] = {}
    for work in due:
        if work.uuid not in timeline.finish and not timeline.place(work, limits[work.uuid]):
            timeline.take(work, timeline.find(work, limits[work.uuid], in_comfort=False))
    for work in problem.work:
        if work.deadline is not None and work.deadline <= problem.end:
            in_time = (b for b in timeline.blocks.get(work.uuid, ()) if b.end <= work.deadline)
            if (missing := work.minutes - sum(b.end - b.start for b in in_time)) > 0:
                short[work.uuid] = missing
    others = [work for work in ordered if work.uuid not in timeline.finish]
    for work in others[:MAX_TOP_UPS]:
        is_now = work.need == Need.NOW or work.uuid in limits
        if not timeline.place(work, problem.end, in_comfort=True) and is_now:
            timeline.take(work, timeline.find(work, problem.end, in_comfort=True))
    blocks = sorted((b for each in timeline.blocks.values() for b in each), key=lambda b: b.start)
    return Schedule(blocks, short, in_cycle)


def _in_dependency_order(work: Sequence[Work]) -> tuple[list[Work], set[TaskId]]:
    """As given, except that each comes after what it depends on; and those that never can."""
    known = {each.uuid for each in work}
    waiting: defaultdict[TaskId, list[Work]] = defaultdict(list)
    done: dict[TaskId, Work] = {}
    for first in work:
        ready = [
            replace(first, depends=tuple(known.intersection(first.depends)))
            if first.depends
            else first
        ]
        for each in ready:
            if blocker := next((uuid for uuid in each.depends if uuid not in done), None):
                waiting[blocker].append(each)
            else:
                done[each.uuid] = each
                ready += waiting.pop(each.uuid, ())
    return list(done.values()), known - done.keys()


def _limits(ordered: Sequence[Work], end: int) -> dict[TaskId, int]:
    """When each must be finished: by its own deadline, and in time for what waits for it."""
    limits = {w.uuid: w.deadline for w in ordered if w.deadline is not None and w.deadline <= end}
    for work in reversed(ordered):
        for blocker in work.depends if work.uuid in limits else ():
            limits[blocker] = min(limits.get(blocker, end), limits[work.uuid] - work.minutes)
    return limits


def _admit(
    problem: Problem,
    ordered: Sequence[Work],
    due: list[Work],
    limits: dict[TaskId, int],
    pinned: Sequence[Block],
) -> list[Work]:
    """Those of `due` that can all be met together, in its order."""

    def met(chosen: Sequence[Work]) -> list[Work]:
        timeline = _holding(problem, ordered, limits, pinned)
        return [work for work in chosen if timeline.place(work, limits[work.uuid])]

    if len(plain := met(due)) == len(due):
        return due
    by_uuid = {work.uuid: work for work in due}

    def with_blockers(work: Work) -> set[TaskId]:
        chain = [work.uuid]
        for uuid in chain:
            chain += [blocker for blocker in by_uuid[uuid].depends if blocker not in chain]
        return set(chain)

    # Free minutes before each limit, less what is admitted, rule most out without a placement.
    ends = sorted(set(limits.values()))
    index = {end: position for position, end in enumerate(ends)}
    spare = {
        side: [sum(max(0, min(e, end) - s) for day in days for s, e in day.spans) for end in ends]
        for side, days in problem.free.items()
    }
    chains = {work.uuid: with_blockers(work) for work in due if work.deadline is not None}
    cost = {uuid: sum(by_uuid[each].minutes for each in chain) for uuid, chain in chains.items()}
    admitted: set[TaskId] = set()
    for uuid in sorted(chains, key=lambda uuid: cost[uuid] / by_uuid[uuid].value):
        left = dict(spare)
        for work in map(by_uuid.__getitem__, chains[uuid] - admitted):
            first, row = index[limits[work.uuid]], left[work.side]
            if min(row[first:]) < work.minutes:
                break
            left[work.side] = row[:first] + [minutes - work.minutes for minutes in row[first:]]
        else:
            spare, admitted = left, admitted | chains[uuid]
    repaired = met([work for work in due if work.uuid in admitted])

    def worth(chosen: list[Work]) -> float:
        return sum(work.value for work in chosen if work.deadline is not None)

    return max(plain, repaired, key=worth)


def _lay_out(
    problem: Problem, ordered: Sequence[Work], due: Sequence[Work], limits: dict[TaskId, int]
) -> Timeline:
    """The gentlest layout that still meets all of `due`, releasing as few blocks as it must."""
    pressing = [work for work in ordered if work.need == Need.NOW and work.uuid not in limits]
    movable = {block.uuid for block in problem.accepted if not block.is_pinned}
    # The least pressing are released first.
    order = [w.uuid for w in reversed(ordered) if w.uuid in movable]
    order.sort(key=lambda uuid: -limits.get(uuid, problem.end + 1))

    def attempt(released: Collection[TaskId], *, is_gentle: bool) -> Timeline | None:
        held = [b for b in problem.accepted if b.is_pinned or b.uuid not in released]
        timeline = _holding(problem, ordered, limits, held)
        rest = list(pressing) if is_gentle else []
        for work in due:
            limit = limits[work.uuid]
            # What is pressing goes ahead of any deadline that is over a day away.
            while rest and limit > rest[0].earliest + 24 * 60:
                timeline.place(rest.pop(0), problem.end, in_comfort=True)
            is_placed = is_gentle and timeline.place(work, limit, in_comfort=True)
            if not (is_placed or timeline.place(work, limit)):
                return None
        return timeline

    def best(released: Collection[TaskId]) -> Timeline | None:
        return attempt(released, is_gentle=True) or attempt(released, is_gentle=False)

    if timeline := best(()):
        return timeline
    released = set(order)
    for uuid in reversed(order):
        if attempt(released - {uuid}, is_gentle=False):
            released.remove(uuid)
    timeline = best(released)
    assert timeline is not None, "these deadlines were all met with only the pinned blocks held"
    return timeline


def _holding(
    problem: Problem, ordered: Sequence[Work], limits: dict[TaskId, int], blocks: Sequence[Block]
) -> Timeline:
    """A timeline with those of the blocks that can still stand."""
    timeline = Timeline(problem)
    by_task: defaultdict[TaskId, list[Block]] = defaultdict(list)
    for block in sorted(blocks, key=lambda block: block.start):
        by_task[block.uuid].append(block)
    held = [work for work in ordered if work.uuid in by_task] if blocks else []
    for is_pinned in (True, False):
        for work in held:
            ready, limit = timeline.ready_at(work), limits.get(work.uuid, problem.end)
            for block in by_task[work.uuid]:
                left = timeline.left_of(work)
                if block.is_pinned != is_pinned or left <= 0:
                    continue
                block = replace(block, end=min(block.end, block.start + left))
                is_in_time = ready is not None and ready <= block.start and block.end <= limit
                if is_pinned or (is_in_time and timeline.is_free(work, block)):
                    timeline.take(work, [block])
    return timeline
