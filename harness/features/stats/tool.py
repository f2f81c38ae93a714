"""`get_stats`: the figures, and a sample of the tasks behind them, in a result of bounded size."""

import asyncio
from collections import defaultdict
from collections.abc import Iterator
from datetime import datetime, timedelta
from functools import partial
from itertools import zip_longest

from pydantic import Field

from harness.agent.context.markup import data, element
from harness.common.clock import MINUTE
from harness.common.words import duration, one_line
from harness.dates.day_ranges import DayRange
from harness.dates.order import order_of
from harness.dispatch.tools import Arguments, Tool, Toolbox
from harness.features.stats.figures import Figures, Group, Grouping, History, measure
from harness.features.stats.history import Histories
from harness.features.stats.words import amounts, days_in_words, named_groups, read_bounds
from harness.tasks.task import Task
from harness.tasks.tasklist import SHORT

MAX_BYTES = 3800
MAX_FIGURE_BYTES = 2400
"""The rest is for titles."""
MAX_GROUPS = 53
MAX_TITLES = 8
MAX_TITLE_CHARS = 60
MIN_FOR_SPREAD = 4


class GetStats(Arguments):
    start: str = Field("", description="a day; all time if absent")
    end: str = Field("", description="included")
    filter: str = Field("", description="Taskwarrior's, or words")
    by: Grouping = "project"


def stats_tool(histories: Histories) -> Tool:
    what = "What they did: counts, time worked, typical length, estimates, main tasks."
    return Tool("get_stats", what, GetStats, partial(_get, histories), "Counting", in_pushes=True)


async def _get(histories: Histories, box: Toolbox, asked: GetStats) -> str:
    actor = box.actor
    days = read_bounds(asked.start, asked.end, actor.now, order_of(actor))
    history = await histories.of(actor, asked.filter)
    if asked.filter.strip() and not history.tasks:
        return "No task matches that filter, open or finished."
    result, named = await asyncio.to_thread(report, history, days, asked.by, actor.now)
    box.meet(named, await box.tasks.list_of(actor))
    return result


def report(history: History, days: DayRange, by: Grouping, now: datetime) -> tuple[str, list[Task]]:
    """With the tasks that it names."""
    limit = MAX_GROUPS
    while True:
        figures = measure(history, days, by, limit)
        named = named_groups(figures, now)
        head = "\n".join(_overview(figures, now))
        blocks = [[f"{name}: {_details(group)}"] for name, group in named]
        used = _size(head) + sum(_size(block[0]) for block in blocks)
        if used <= MAX_FIGURE_BYTES or limit == 1:
            break
        limit = max(1, min(limit, len(figures.groups)) * MAX_FIGURE_BYTES // used)

    # The groups take turns, so that each has a title before any has two.
    samples = [_main_tasks(group, history)[:MAX_TITLES] for _, group in named]
    shown: list[Task] = []
    for row in zip_longest(*samples):
        for block, sample in zip(blocks, row, strict=True):
            if sample and used + _size(sample[1]) <= MAX_BYTES:
                used += _size(sample[1])
                shown.append(sample[0])
                block.append(sample[1])
    return element("stats", data("\n".join([head, *map("\n".join, blocks)]))), shown


def _overview(figures: Figures, now: datetime) -> Iterator[str]:
    days, total = days_in_words(figures.days, now), figures.total
    if not figures.groups:
        yield f"{days}: nothing finished, and no time logged."
        return
    yield f"{days}: {_details(total)}"
    if len(lengths := total.lengths) >= MIN_FOR_SPREAD:
        quarter, mean = len(lengths) // 4, sum(lengths, timedelta()) / len(lengths)
        spread = f"{duration(lengths[quarter])} to {duration(lengths[-1 - quarter])}"
        yield f"Typical is the median. The mean is {duration(mean)}; the middle half took {spread}."
    overlap = " (a task counts under each of its tags)" if figures.by == "tag" else ""
    yield f"Time is only what was logged. By {figures.by}{overlap}, with a sample of main tasks:"


def _details(group: Group) -> str:
    parts = [amounts(group)]
    if group.typical:
        parts.append(f"{len(group.lengths)} timed, typically {duration(group.typical)}")
    if both := group.comparison:
        each = duration(both.estimated / both.tasks), duration(both.actual / both.tasks)
        parts.append(f"{both.tasks} estimated at {each[0]} took {each[1]} on average")
    return "; ".join(parts)


def _main_tasks(group: Group, history: History) -> list[tuple[Task, str]]:
    """Each with its line, the most work first. Tasks of one title, as of a series, share a line."""
    finished = {each.task.uuid for each in group.finished}
    alike: defaultdict[tuple[str, bool], list[Task]] = defaultdict(list)
    for uuid in finished | group.time_on.keys():
        if task := history.tasks.get(uuid):
            alike[task.description.casefold(), uuid in finished].append(task)
    ranked = []
    for (_, is_finished), tasks in alike.items():
        task = max(tasks, key=lambda each: (each.record.get("end", ""), each.uuid))
        worked = sum((group.time_on.get(each.uuid, timedelta()) for each in tasks), timedelta())
        notes = [f"{len(tasks)} times"] * (len(tasks) > 1) + [duration(worked)] * (worked >= MINUTE)
        notes += [] if is_finished else ["still open" if task.is_open else "not finished then"]
        line = f"- {task.uuid[:SHORT]} {one_line(task.description, MAX_TITLE_CHARS)}"
        weight = max(worked, task.estimate or timedelta()) if is_finished else worked
        rank = weight, task.is_high_priority, not task.parent, task.record.get("end", ""), task.uuid
        ranked.append((rank, task, line + (f" ({', '.join(notes)})" if notes else "")))
    return [(task, line) for _, task, line in sorted(ranked, key=lambda r: r[0], reverse=True)]


def _size(line: str) -> int:
    return len(data(line).encode(errors="replace")) + 1
