"""The one pure function that schedules: work and free time in; blocks and deadlines at risk out.

Deadlines are placed earliest first. If they do not all fit, those worth most for their minutes are
kept. Accepted blocks and planned days stand unless a deadline needs their time. Other tasks only
top the days up.
"""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import replace
from enum import Enum, auto

from harness.common.ids import TaskId
from harness.features.week import deadlines
from harness.features.week.deadlines import Targets, in_dependency_order, with_blockers
from harness.features.week.model import Block, Need, Problem, Schedule, Work
from harness.features.week.timeline import Fill, Timeline, minutes_in

Held = Mapping[TaskId, Sequence[Block]]

NEAR = 3 * 24 * 60
"""A deadline within so many minutes goes ahead of what is merely overdue."""
MAX_PLAIN = 300
"""With more deadlines than this, choosing by date alone is not worth a try."""
MAX_PLACEMENTS = 12_000
"""Bounds the search for the fewest accepted blocks to move."""


class Pass(Enum):
    """Ways to lay the deadlines out, from the most pleasant to the one that holds most."""

    PRESSING_FIRST = auto()
    COMFORTABLE = auto()
    UNSPLIT = auto()
    PACKED = auto()


def schedule(problem: Problem) -> Schedule:
    known = {work.uuid for work in problem.work}
    ordered = in_dependency_order(
        replace(w, depends=tuple(b for b in w.depends if b in known)) if w.depends else w
        for w in problem.work
    )
    ordered = deadlines.with_later(ordered, problem)
    by_uuid = {work.uuid: work for work in ordered}
    pinned = _apart(b for b in problem.accepted if b.is_pinned and b.uuid in by_uuid)
    while True:
        layout = _Layout(problem, ordered, pinned)
        timeline, met = layout.complete()
        unblocked = ((b, timeline.unblocked_at(by_uuid[b.uuid])) for b in pinned)
        in_order = [block for block, at in unblocked if at is not None and at <= block.start]
        if len(in_order) == len(pinned):
            break
        pinned = in_order

    short: dict[TaskId, int] = {}
    for given in problem.work:
        work = by_uuid.get(given.uuid, given)
        if work.deadline and (work.deadline <= problem.end or work.uuid in by_uuid):
            in_time = (b for b in timeline.blocks.get(work.uuid, ()) if b.end <= work.deadline)
            if (missing := work.minutes - work.later - minutes_in(in_time)) > 0:
                short[work.uuid] = missing
    blocks = sorted((b for each in timeline.blocks.values() for b in each), key=lambda b: b.start)
    return Schedule(blocks, short, known - by_uuid.keys(), layout.beyond_comfort(met) - set(short))


def _apart(blocks: Iterable[Block]) -> list[Block]:
    kept: list[Block] = []
    for block in sorted(blocks, key=lambda block: block.start):
        if not kept or kept[-1].end <= block.start:
            kept.append(block)
    return kept


class _Layout:
    def __init__(self, problem: Problem, ordered: Sequence[Work], pinned: Sequence[Block]) -> None:
        self.problem, self.ordered, self.pinned = problem, ordered, pinned
        self.by_uuid = {work.uuid: work for work in ordered}
        self.targets = deadlines.targets_of(ordered, pinned, problem.end)
        self.start = min((work.earliest for work in ordered), default=0)
        self.accepted: defaultdict[TaskId, list[Block]] = defaultdict(list)
        for block in sorted(problem.accepted, key=lambda block: block.start):
            if not block.is_pinned and block.uuid in self.by_uuid:
                self.accepted[block.uuid].append(block)

    def complete(self) -> tuple[Timeline, Targets]:
        met, end = self._admit(), self.problem.end
        timeline = self._keeping_most(met)
        self._give_what_there_is(timeline, met)
        self._place_planned(timeline)
        for work in self.ordered:
            if work.uuid in timeline.finish:
                continue
            if work.need <= Need.NOW or work.uuid in self.targets:
                self._place_soon(timeline, work)
            else:
                timeline.place(work, end, Fill.FEW_TASKS)
        return timeline, met

    def beyond_comfort(self, met: Targets) -> set[TaskId]:
        timeline, queue, limits = self._holding(with_blockers(self.ordered, met), met, {})
        beyond: set[TaskId] = set()
        for work in queue:
            limit, less = limits[work.uuid]
            if not timeline.place(work, limit, Fill.COMFORTABLE, whole=False, less=less):
                beyond.add(work.uuid)
                timeline.take(work, timeline.find(work, (0, limit), Fill.COMFORTABLE, less=less))
                timeline.place(work, limit, Fill.FULL, whole=False, less=less)
            elif beyond.intersection(work.depends):
                beyond.add(work.uuid)
        return {uuid for uuid in beyond if self.by_uuid[uuid].deadline and uuid in met}

    def _admit(self) -> Targets:
        """The targets worth most that can all be met together."""
        targets = self.targets
        aimed = with_blockers(self.ordered, targets)
        chosen = deadlines.affordable(aimed, targets, self._with_pins())
        tries: list[tuple[Targets, Held]] = [(chosen, {})]
        if self.accepted:
            # First, so that it wins a tie: nothing moves for no gain.
            had_time = {uuid: targets[uuid] for uuid in self.accepted if uuid in targets}
            tries.insert(0, (chosen | had_time, self.accepted))
        if len(chosen) < len(targets) <= MAX_PLAIN:
            tries.append((targets, {}))
        best: Targets = {}
        for wanted, held in tries:
            for way in (Pass.UNSPLIT, Pass.PACKED):
                met = self._met(wanted, held, way)
                best = max(best, met, key=lambda each: deadlines.worth(self.by_uuid, each))
                if len(best) == len(targets):
                    return best
        return best

    def _met(self, targets: Targets, held: Held, way: Pass) -> Targets:
        while targets:
            work = with_blockers(self.ordered, [*targets, *held])
            _, failed = self._attempt(work, targets, held, way, stops=False)
            if not failed:
                return targets
            if failed.isdisjoint(targets):
                break
            targets = {uuid: time for uuid, time in targets.items() if uuid not in failed}
        return {}

    def _keeping_most(self, met: Targets) -> Timeline:
        """The most pleasant layout that meets those, with every held block that can stand."""
        wanted = self._accepted_and_planned()
        work = with_blockers(self.ordered, [*met, *wanted])
        tries = MAX_PLACEMENTS // max(1, len(work))

        def laid_out(uuids: Collection[TaskId], ways: Iterable[Pass]) -> Timeline | None:
            held = {uuid: wanted[uuid] for uuid in uuids}
            attempts = (self._attempt(work, met, held, way) for way in ways)
            return next((timeline for timeline, failed in attempts if not failed), None)

        if timeline := laid_out(wanted, Pass):
            return timeline

        def importance(uuid: TaskId) -> tuple[int, ...]:
            # Of equals the short are kept, since one long block makes room for several.
            limit, need = met.get(uuid, self.problem.end + 1), self.by_uuid[uuid].need
            return (0, limit, need, minutes_in(wanted[uuid])) if uuid in self.accepted else (1,)

        kept: list[TaskId] = []
        groups = [sorted(wanted, key=importance)]
        while groups and tries > 0:
            group, tries = groups.pop(), tries - 1
            if laid_out([*kept, *group], (Pass.PACKED, Pass.UNSPLIT)):
                kept += group
            elif half := len(group) // 2:
                groups += [group[half:], group[:half]]
        timeline = laid_out(kept, Pass)
        assert timeline, "these targets were met either with every block held or with none"
        return timeline

    def _accepted_and_planned(self) -> Held:
        held: dict[TaskId, Sequence[Block]] = dict(self.accepted)
        if any(work.planned for work in self.ordered):
            timeline, _, _ = self._holding(with_blockers(self.ordered, held), {}, held)
            for work in self._place_planned(timeline):
                if blocks := [b for b in timeline.blocks.get(work.uuid, ()) if not b.is_pinned]:
                    held[work.uuid] = sorted(blocks, key=lambda block: block.start)
        return held

    def _place_planned(self, timeline: Timeline) -> list[Work]:
        """Set times first, then each day's tasks in their order, each after its blockers."""
        planned = [work for work in self.ordered if work.planned]
        planned.sort(key=lambda work: not work.is_timed)
        position = {work.uuid: index for index, work in enumerate(self.ordered)}
        seen: set[TaskId] = set()
        after: dict[tuple[str, int], int] = {}
        for first in planned:
            assert first.planned
            chain = [first]
            for work in chain:
                chain += [self.by_uuid[uuid] for uuid in work.depends if uuid not in seen]
                seen.update(work.depends)
            for work in sorted(chain[1:], key=lambda work: position[work.uuid]):
                if work.planned:
                    self._place_on_its_day(timeline, work, 0)
                else:
                    latest = min(first.planned[1], work.deadline or self.problem.end)
                    timeline.place(work, latest, Fill.FULL)
            day = first.side, first.planned[0]
            after[day] = self._place_on_its_day(timeline, first, after.get(day, 0))
        return planned

    def _place_on_its_day(self, timeline: Timeline, work: Work, after: int) -> int:
        """After that time if it fits there. Returns the time for the next to follow."""
        assert work.planned
        begins, ends = work.planned[0], min(work.planned[1], work.deadline or work.planned[1])
        starts = (begins,) if work.is_timed else (max(begins, after), begins)
        whole = not work.is_timed
        options = [timeline.find(work, (start, ends), Fill.FULL, whole=whole) for start in starts]
        pieces = max(options, key=minutes_in)
        timeline.take(work, pieces)
        return max([after, *(piece.end for piece in pieces)])

    def _with_pins(self) -> Timeline:
        timeline = Timeline(self.problem)
        for block in self.pinned:
            self._hold(timeline, self.by_uuid[block.uuid], block)
        return timeline

    @staticmethod
    def _hold(timeline: Timeline, work: Work, block: Block) -> None:
        if (left := timeline.left_of(work)) >= block.end - block.start:
            timeline.hold(work, block)
        elif left > 0:
            timeline.hold(work, replace(block, end=block.start + left))

    def _holding(
        self, work: Sequence[Work], targets: Targets, held: Held
    ) -> tuple[Timeline, list[Work], dict[TaskId, tuple[int, int]]]:
        """A timeline with the held blocks that can stand, and what must still be finished.

        That is in order, each with its latest end and the minutes of it that can wait.
        """
        timeline, end = self._with_pins(), self.problem.end
        limits = {uuid: (time, self.by_uuid[uuid].later) for uuid, time in targets.items()}
        for each in reversed(work):
            limit, less = limits.get(each.uuid, (end, 0))
            latest = min(limit, each.expires or limit)
            starts = [limit - each.minutes + less] if each.uuid in limits else []
            for block in held.get(each.uuid, ()):
                is_in_time = each.earliest <= block.start and block.end <= latest
                if is_in_time and timeline.is_free(each, block):
                    self._hold(timeline, each, block)
                    starts.append(block.start)
            for blocker in each.depends if starts else ():
                limits[blocker] = min(*starts, limits.get(blocker, (end, 0))[0]), 0
        queue = [each for each in work if each.uuid in limits]
        queue.sort(key=lambda each: (limits[each.uuid][0], -each.value, -each.minutes))
        return timeline, queue, limits

    def _attempt(
        self, work: Sequence[Work], targets: Targets, held: Held, way: Pass, *, stops: bool = True
    ) -> tuple[Timeline, set[TaskId]]:
        """Also the tasks that found no room in time: only the first, if it `stops`."""
        timeline, queue, limits = self._holding(work, targets, held)

        def urgency(each: Work) -> int:
            if each.need == Need.STARTED:
                return 0
            if each.uuid in limits and limits[each.uuid][0] <= self.start + NEAR:
                return 1
            return 2 if each.need == Need.NOW else 3

        if way is Pass.PRESSING_FIRST:
            queue += [w for w in self.ordered if w.need <= Need.NOW and w.uuid not in limits]
            queue = in_dependency_order(sorted(queue, key=urgency))
        failed: set[TaskId] = set()
        for each in queue:
            if each.uuid not in limits:
                self._place_soon(timeline, each)
                continue
            limit, less = limits[each.uuid]
            fills = list(Fill)[urgency(each) < 3 :]
            if way in (Pass.UNSPLIT, Pass.PACKED):
                fills = [Fill.FULL]
            whole = way is not Pass.PACKED
            if not any(timeline.place(each, limit, f, whole=whole, less=less) for f in fills):
                failed.add(each.uuid)
                if stops:
                    break
        return timeline, failed

    def _place_soon(self, timeline: Timeline, work: Work) -> None:
        """As much as is comfortable, in one piece if that finishes it hardly later."""
        if work.planned:
            self._place_on_its_day(timeline, work, 0)
        pieces = timeline.find(work, (0, self.problem.end), Fill.COMFORTABLE)
        if len(pieces) > 1:
            soon = 0, min(self.problem.end, pieces[-1].end + 8 * 60)
            pieces = timeline.find(work, soon, Fill.COMFORTABLE, whole=True)
        timeline.take(work, pieces)

    def _give_what_there_is(self, timeline: Timeline, met: Targets) -> None:
        """To the targets that were not admitted: first to those that it is enough for."""
        rest = {uuid: time for uuid, time in self.targets.items() if uuid not in met}
        if not rest:
            return
        work = with_blockers(self.ordered, rest)
        for each in in_dependency_order(deadlines.by_value(work, rest)):
            latest = min(each.deadline or rest[each.uuid], self.problem.end)
            timeline.place(each, latest, Fill.FULL, less=each.later)
        _, queue, limits = self._holding(work, rest, {})
        for each in queue:
            if each.uuid not in timeline.finish:
                limit, less = limits[each.uuid]
                latest = min(each.deadline or limit, self.problem.end)
                timeline.take(each, timeline.find(each, (0, latest), Fill.FULL, less=less))
