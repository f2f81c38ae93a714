"""The one pure function that schedules: work and free time in; blocks and deadlines at risk out.

Deadlines are placed earliest first. If they do not all fit, those worth most for their minutes are
kept. Accepted blocks and planned days stand unless a deadline needs their time. Other tasks only
top the days up.
"""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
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
FEW_LEFT_OUT = 5
"""With no more deadlines than this left out, choosing by date alone may do better."""
MAX_PLACEMENTS = 8_000
"""Bounds the search for the fewest accepted blocks to move."""
MAX_CROWDED_SPELLS = 2


class Packing(Enum):
    """How deadlines are laid out where comfort would not hold them. Either may fit more."""

    UNSPLIT = auto()
    TIGHT = auto()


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
    beyond = layout.beyond_comfort(met) - set(short) if problem.has_pace else set()
    return Schedule(blocks, short, known - by_uuid.keys(), beyond)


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
        self.pressing = [work for work in ordered if work.need <= Need.NOW]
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
        if 0 < len(targets) - len(chosen) <= FEW_LEFT_OUT:
            tries.append((targets, {}))
        best: Targets = {}
        for wanted, held in tries:
            for packing in (Packing.TIGHT, Packing.UNSPLIT):
                best = self._better(best, wanted, held, packing)
        return best

    def _better(self, best: Targets, targets: Targets, held: Held, packing: Packing) -> Targets:
        """Those of `targets` that are met, if they are worth more than `best`."""
        while deadlines.worth(self.by_uuid, targets) > deadlines.worth(self.by_uuid, best):
            work = with_blockers(self.ordered, [*targets, *held])
            _, failed = self._attempt(work, targets, held, packing, stops=False)
            if not failed:
                return targets
            if failed.keys().isdisjoint(targets):
                break
            targets = {uuid: time for uuid, time in targets.items() if uuid not in failed}
        return best

    def _keeping_most(self, met: Targets) -> Timeline:
        """A layout that meets those, with every held block that can stand."""
        wanted = self._accepted_and_planned()
        work = with_blockers(self.ordered, [*met, *wanted])
        if timeline := self._most_comfortable(work, met, wanted):
            return timeline

        def importance(uuid: TaskId) -> tuple[int, ...]:
            # Of equals the short are kept, since one long block makes room for several.
            limit, need = met.get(uuid, self.problem.end + 1), self.by_uuid[uuid].need
            return (0, limit, need, minutes_in(wanted[uuid])) if uuid in self.accepted else (1,)

        def can_stand(held: Held) -> bool:
            return any(not self._attempt(work, met, held, each)[1] for each in reversed(Packing))

        kept: Held = self.accepted if can_stand(self.accepted) else {}
        groups, tries = [sorted(wanted, key=importance)], MAX_PLACEMENTS // len(work)
        while groups and tries > 0:
            group, tries = groups.pop(), tries - 1
            held = {**kept, **{uuid: wanted[uuid] for uuid in group}}
            if can_stand(held):
                kept = held
            elif half := len(group) // 2:
                groups += [group[half:], group[:half]]
        timeline = self._most_comfortable(work, met, kept)
        assert timeline, "these targets were met with the accepted blocks held or with none"
        return timeline

    def _most_comfortable(self, work: Sequence[Work], met: Targets, held: Held) -> Timeline | None:
        """Days are packed only up to the last deadline that needs it."""
        timeline, failed = self._attempt(work, met, held, Packing.UNSPLIT, until=0)
        if not failed:
            return timeline
        for packing in Packing:
            packed, is_impossible = self._attempt(work, met, held, packing)
            if is_impossible:
                continue
            for _ in range(MAX_CROWDED_SPELLS):
                until = max(failed.values())
                timeline, failed = self._attempt(work, met, held, packing, until=until)
                if not failed:
                    return timeline
            return packed
        return None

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
        self,
        work: Sequence[Work],
        targets: Targets,
        held: Held,
        packing: Packing,
        *,
        until: int | None = None,
        stops: bool = True,
    ) -> tuple[Timeline, Targets]:
        """Packs what is due by `until`, or everything, and lays the rest out in comfort.

        Also returns the tasks that found no room in time: only the first, if it `stops`.
        """
        timeline, queue, limits = self._holding(work, targets, held)

        def urgency(each: Work) -> int:
            limit = limits[each.uuid][0] if each.uuid in limits else None
            if until is None or (limit is not None and limit <= until):
                return 0
            if each.need == Need.STARTED:
                return 1
            if limit is not None and limit <= self.start + NEAR:
                return 2
            return 3 if each.need == Need.NOW else 4

        if until is not None:
            queue += [each for each in self.pressing if each.uuid not in limits]
            queue = in_dependency_order(sorted(queue, key=urgency))
        failed: Targets = {}
        fills, is_unsplit = list(Fill), packing is Packing.UNSPLIT
        for each in queue:
            if each.uuid not in limits:
                self._place_soon(timeline, each)
                continue
            (limit, less), level = limits[each.uuid], urgency(each)
            for fill in fills if level == 4 else fills[1:] if level else fills[2:]:
                if timeline.place(each, limit, fill, whole=is_unsplit or level > 0, less=less):
                    break
            else:
                failed[each.uuid] = limit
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
