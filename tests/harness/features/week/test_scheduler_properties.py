"""What holds of every schedule, on generated weeks."""

from dataclasses import replace
from itertools import pairwise
from random import Random
from time import process_time
from types import SimpleNamespace

import pytest

from harness.features.week.model import MIN_PIECE, Block, FreeDay, Need, Problem, Work
from harness.features.week.risks import what_if
from harness.features.week.scheduler import schedule
from harness.features.week.timeline import minutes_in, without

DAY, DAYS = 24 * 60, 8
SEEDS = range(80)


def generated(seed):
    random = Random(seed)

    def free(day, first, last):
        begins = [day * DAY + random.randrange(first, last, 15) for _ in range(random.randrange(4))]
        meetings = [(start, start + random.choice((15, 30, 60))) for start in begins]
        spans = without([(day * DAY + first, day * DAY + last)], meetings) * (day != 5)
        return FreeDay(spans, sum(end - start for start, end in spans) // 25 * 20)

    count = random.randrange(3, 45)

    def work(number):
        day = random.randrange(DAYS) * DAY
        is_planned = random.random() < 0.15
        return Work(
            f"t{number}",
            random.choice((15, 30, 45, 60, 90, 120, 300)),
            day if is_planned or random.random() < 0.1 else 0,
            random.randrange(1, DAYS * 2 + 4) * DAY // 2 if random.random() < 0.6 else None,
            random.choice(list(Need)),
            random.randint(1, 3),
            tuple({f"t{random.randrange(count)}" for _ in range(2) if random.random() < 0.12}),
            random.choice(("work", "work", "work", "home")),
            planned=(day, day + DAY) if is_planned else None,
        )

    hours = {"work": (540, 1020), "home": (1080, 1260)}
    days = {side: [free(day, *span) for day in range(DAYS)] for side, span in hours.items()}
    tasks = [work(number) for number in range(count)]
    pins = [(each, random.randrange(0, DAYS * DAY - 300, 30)) for each in random.sample(tasks, 2)]
    pinned = [Block(each.uuid, at, at + each.minutes, is_pinned=True) for each, at in pins]
    return Problem(tasks, days, DAYS * DAY, pinned, {"work": 1800, "home": 900})


def accepted_then_changed(seed):
    problem, other = generated(seed), generated(seed + 1000)
    new = replace(other.work[0], uuid="new", deadline=2 * DAY)
    blocks = schedule(problem).blocks
    return replace(problem, work=[*problem.work, new], free=other.free, accepted=blocks)


@pytest.mark.parametrize("make", [generated, accepted_then_changed])
def test_blocks_keep_apart_in_free_time_after_their_blockers_and_no_risk_is_hidden(make):
    for seed in SEEDS:
        problem = make(seed)
        result = schedule(problem)
        assert all(a.end <= b.start for a, b in pairwise(result.blocks)), seed
        tasks = {work.uuid: work for work in problem.work}
        own = {uuid: [b for b in result.blocks if b.uuid == uuid] for uuid in tasks}
        for work in problem.work:
            blocks = own[work.uuid]
            spans = [span for day in problem.free[work.side] for span in day.spans]
            assert minutes_in(blocks) <= work.minutes, seed
            for block in blocks:
                is_inside = any(s <= block.start and block.end <= e for s, e in spans)
                assert block.is_pinned or (is_inside and block.start >= work.earliest), seed
                assert block.end - block.start >= min(MIN_PIECE, work.minutes), seed
                for blocker in filter(tasks.__contains__, work.depends):
                    before = (b for b in own[blocker] if b.end <= block.start)
                    assert minutes_in(before) == tasks[blocker].minutes, seed
            if work.deadline and work.deadline <= problem.end:
                in_time = minutes_in(b for b in blocks if b.end <= work.deadline)
                assert result.short.get(work.uuid, 0) == work.minutes - in_time, seed


def test_an_accepted_week_stands_while_nothing_changes():
    for seed in SEEDS:
        problem = generated(seed)
        first = schedule(problem)
        again = schedule(replace(problem, accepted=first.blocks))
        assert set(first.blocks) <= set(again.blocks), seed


def test_a_yes_means_that_adding_the_task_breaks_nothing():
    answers = set()
    for seed in SEEDS:
        problem, random = generated(seed), Random(seed)
        before = schedule(problem)
        new = Work("new", random.choice((30, 120, 480)), 0, random.randint(1, DAYS) * DAY)
        week = SimpleNamespace(
            problem=problem,
            short=before.short,
            days=(),
            slots=(),
            pace=None,
            beyond_pace=frozenset(),
        )
        verdict = what_if(week, [new])
        answers.add(is_yes := not (verdict.short or verdict.slips))
        if is_yes:
            work = list(problem.work)
            work.insert(random.randrange(len(work)), new)
            after = schedule(replace(problem, work=work))
            assert all(m <= before.short.get(uuid, 0) for uuid, m in after.short.items()), seed
    assert answers == {True, False}


def test_a_chain_of_thousands_takes_no_longer_than_a_list():
    chain = [Work(f"t{n}", 15, 0, DAYS * DAY, depends=(f"t{n + 1}",)) for n in range(4000)]
    began = process_time()
    result = schedule(replace(generated(0), work=chain, accepted=()))
    assert process_time() - began < 2
    assert result.blocks[0].uuid == "t3999" and "t0" in result.short
