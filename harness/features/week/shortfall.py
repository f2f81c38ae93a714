"""By how much deadlines are really short.

The scheduler moves nothing for a deadline that is missed anyway, so accepted blocks and later
deadlines may sit in time that it could have had.
"""

from dataclasses import replace

from harness.features.week.deadlines import in_dependency_order, with_blockers
from harness.features.week.model import Problem, Schedule, Work
from harness.features.week.scheduler import schedule


def schedule_with_least_short(problem: Problem) -> Schedule:
    """As `schedule`, with smaller shortfalls if cutting just those makes everything fit."""
    result = schedule(problem)
    if not result.short:
        return result
    last = max(work.deadline or 0 for work in problem.work if work.uuid in result.short)
    pinned = [block for block in problem.accepted if block.is_pinned]
    needed = [work.uuid for work in problem.work if work.deadline and work.deadline <= last]
    needed += (block.uuid for block in pinned)
    by_then = with_blockers(in_dependency_order(problem.work), needed)
    least = schedule(replace(problem, work=by_then, accepted=pinned)).short
    if least.keys() != result.short.keys() or sum(least.values()) >= sum(result.short.values()):
        return result

    def cut(work: Work) -> Work:
        left = work.minutes - least.get(work.uuid, 0)
        return replace(work, minutes=left) if left else replace(work, deadline=None)

    is_enough = not schedule(replace(problem, work=list(map(cut, problem.work)))).short
    return replace(result, short=least) if is_enough else result
