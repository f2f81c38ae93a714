"""Deadlines at risk, their ways out, and what new work would displace. Nothing here is stored."""

from bisect import bisect_left
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from datetime import date

from harness.common.ids import TaskId
from harness.dates.stored import end_of
from harness.features.week.deadlines import in_dependency_order, with_blockers
from harness.features.week.model import Problem, Schedule, Work, to_minute
from harness.features.week.scheduler import schedule
from harness.features.week.shortfall import schedule_with_least_short
from harness.features.week.week import Week, at_risk_at_pace, without_guesses

ABOVE_ALL = 1e9
MAX_TRIED = 3
"""Each way out costs a few more schedules."""


@dataclass(frozen=True)
class Risk:
    uuid: TaskId
    short: int
    fits_on: date | None = None
    """The first day by which it could be finished, if that is within the schedule."""
    instead: tuple[TaskId, date] | None = None
    """Another deadline, and the day to which it would move for this one to be met."""


@dataclass(frozen=True)
class Verdict:
    short: int
    """The minutes that the new work lacks even if it comes first."""
    slips: dict[TaskId, int]
    """Other deadlines, and the minutes that each would lose."""
    spare: int
    """The minutes that would be left before the last of the new deadlines."""
    moved: frozenset[TaskId]
    """Tasks whose accepted blocks would have to give way."""
    beyond_pace: frozenset[TaskId] = frozenset()
    """The deadlines, new or old, that would then fit only on days fuller than their pace."""


def firm_risks(week: Week, wanted: Collection[TaskId]) -> list[Risk]:
    """Those of `wanted` that are short whatever the guessed tasks take, the nearest first."""
    problem, firm = without_guesses(week.problem, week.lengths), week.firm_short
    short = [w for w in problem.work if w.uuid in firm and w.uuid in week.short]
    risks: list[Risk] = []
    for work in sorted(short, key=lambda work: work.deadline or 0):
        if work.uuid in wanted:
            risk = Risk(work.uuid, firm[work.uuid])
            if len(risks) < MAX_TRIED:
                fits_on = _first_day(week, problem, work, firm.keys() - {work.uuid})
                risk = replace(risk, fits_on=fits_on, instead=_instead(week, problem, work))
            risks.append(risk)
    return risks


def what_if(week: Week, new: Sequence[Work]) -> Verdict:
    """A yes is for the work as it would be added. A no says what must slip for it to come first."""
    as_added = _verdict(week, new)
    if not (as_added.short or as_added.slips):
        return as_added
    first = _verdict(week, [replace(work, value=ABOVE_ALL) for work in new])
    return first if first.short or first.slips else as_added


def _verdict(week: Week, new: Sequence[Work]) -> Verdict:
    problem = replace(week.problem, work=[*week.problem.work, *new])
    result, added = schedule_with_least_short(problem), {work.uuid for work in new}
    lost = {uuid: minutes - week.short.get(uuid, 0) for uuid, minutes in result.short.items()}
    slips = {uuid: minutes for uuid, minutes in lost.items() if minutes > 0 and uuid not in added}
    last = max(new, key=lambda work: work.deadline or 0)
    beyond = at_risk_at_pace(problem, result, week.pace) - week.beyond_pace
    short = sum(lost.get(uuid, 0) for uuid in added)
    kept = {slot.block for slot in week.slots if slot.is_accepted}
    moved = frozenset(block.uuid for block in kept.difference(result.blocks))
    return Verdict(short, slips, _spare(problem, result, last), moved, beyond)


def _spare(problem: Problem, result: Schedule, work: Work) -> int:
    """The least free time that any deadline from this one on leaves unused."""
    owed = sorted(
        (each.deadline, each.minutes - result.short.get(each.uuid, 0))
        for each in problem.work
        if each.deadline and each.deadline <= problem.end and each.side == work.side
    )
    spans = [span for day in problem.free[work.side] for span in day.spans]
    needed, left = 0, {}
    for deadline, minutes in owed:
        needed += minutes
        if deadline >= (work.deadline or 0):
            left[deadline] = sum(max(0, min(e, deadline) - s) for s, e in spans) - needed
    return max(0, min(left.values(), default=0))


def _first_day(week: Week, problem: Problem, work: Work, may_be_short: set[TaskId]) -> date | None:
    """The first to which its deadline could move, with no others short than those."""
    dated = [each.uuid for each in problem.work if each.deadline]
    needed = with_blockers(in_dependency_order(problem.work), dated)
    ends = {day.date: to_minute(end_of(day.date, week.now.tzinfo)) for day in week.days}
    days = [day for day, end in ends.items() if end > (work.deadline or 0)]

    def fits(day: date) -> bool:
        moved = [replace(w, deadline=ends[day]) if w is work else w for w in needed]
        return schedule(replace(problem, work=moved)).short.keys() <= may_be_short

    index = bisect_left(days, True, key=fits) if work in needed else len(days)
    return days[index] if index < len(days) else None


def _instead(week: Week, problem: Problem, work: Work) -> tuple[TaskId, date] | None:
    before = week.firm_short
    first = [replace(each, value=ABOVE_ALL) if each is work else each for each in problem.work]
    after = schedule(replace(problem, work=first))
    displaced = [w for w in problem.work if w.uuid in after.short and w.uuid not in before]
    if work.uuid in after.short or len(displaced) != 1:
        return None
    day = _first_day(week, problem, displaced[0], before.keys() - {work.uuid})
    return (displaced[0].uuid, day) if day else None
