"""The figures of any range of days, and the last seven days as the weekly review has them."""

import asyncio
from dataclasses import asdict
from datetime import date, datetime
from functools import partial

from adapters.web.backend import Backend
from adapters.web.views.view import PageView, Query
from adapters.web.wire import Json
from harness.common.clock import MINUTE
from harness.common.errors import CoachError
from harness.common.words import count, duration, full_date
from harness.dates.day_ranges import DayRange
from harness.dates.order import order_of
from harness.features.goals import goals, progress
from harness.features.reviews.week import measure_week
from harness.features.stats import words
from harness.features.stats.figures import GROUPINGS, Group, Grouping, History, measure, monday_of
from harness.people.person import Actor
from harness.tasks.describe import chip_of
from harness.tasks.task import Task

MAX_NAMED = 8
MAX_GROUPS = 60
MAX_GOAL_WEEKS = 26


async def figures(backend: Backend, actor: Actor, query: Query) -> Json:
    """The range is `when`, in words, or else `first` and `last`."""
    now, typed = actor.now, query.get("filter", "").strip()
    by = next((each for each in GROUPINGS if each == query.get("by", "project")), None)
    if by is None:
        raise CoachError(f"Figures are grouped by one of: {', '.join(GROUPINGS)}.")
    if when := query.get("when"):
        days = words.read_days(when, now, order_of(actor))
    else:
        days = words.read_bounds(
            query.get("first", ""), query.get("last", ""), now, order_of(actor)
        )
    words.begun(days, now)
    everything = await backend.histories.of(actor)
    history = await backend.histories.of(actor, typed) if typed else everything
    theirs = await backend.database.read(partial(goals.visible, actor=actor))

    def count_up() -> Json:
        standing = [_goal(goal, everything, days, now) for goal in theirs]
        return _figures(history, days, by, now) | {"goals": list(filter(None, standing))}

    return await asyncio.to_thread(count_up)


def _figures(history: History, days: DayRange, by: Grouping, now: datetime) -> Json:
    found = measure(history, days, by, MAX_GROUPS)
    return {
        "range": words.days_in_words(days, now),
        "first": "" if days[0] == date.min else str(days[0]),
        "last": str(min(days[1], now.date())),
        "total": _group("", found.total),
        "groups": [_group(*named) for named in words.named_groups(found, now)],
    }


def _group(name: str, group: Group) -> Json:
    both = group.comparison
    return {
        "name": name,
        "finished": len(group.finished),
        "minutes": group.worked // MINUTE,
        "worked": duration(group.worked) if group.worked >= MINUTE else None,
        "typical": duration(group.typical) if group.typical else None,
        "comparison": both
        and {
            "tasks": count(both.tasks, "task"),
            "estimated": duration(both.estimated),
            "actual": duration(both.actual),
            "ratio": both.actual / both.estimated,
        },
    }


def _goal(goal: goals.Goal, history: History, days: DayRange, now: datetime) -> Json | None:
    weeks = progress.measure(goal, history, now.date(), monday_of(days[0])).weeks_in(days)
    if not weeks:
        return None
    shown = [
        {
            "label": f"Week of {full_date(monday, now)}",
            "figure": f"{goal.amount(done)} of {goal.amount(goal.target)}",
            "share": min(1, done / goal.target),
        }
        for monday, done in list(weeks.items())[-MAX_GOAL_WEEKS:]
    ]
    met = sum(done >= goal.target for done in weeks.values())
    several = f"Met in {met} of {len(weeks)} weeks"
    return {
        "name": goal.name,
        "target": goal.weekly(goal.target),
        "figure": several if len(weeks) > 1 else shown[0]["figure"],
        "weeks": shown,
    }


async def review(backend: Backend, actor: Actor, _: Query) -> Json:
    week = await measure_week(actor, backend.tasks, backend.database, backend.histories)
    tasks = await backend.tasks.list_of(actor)

    def named(some: list[Task]) -> Json:
        chips = [asdict(chip_of(task, tasks, actor.now)) for task in some[:MAX_NAMED]]
        return {"total": len(some), "chips": chips}

    return {
        "days": [
            {"label": full_date(day, actor.now), "finished": finished.total()}
            for day, finished in week.finished.items()
        ],
        "planned": week.planned,
        "kept": week.kept,
        "slipped": named(week.slipped),
        "stale": named(week.stale),
        "coming": named(week.coming),
        "visions": week.visions,
    }


VIEW = PageView({"figures": figures, "review": review})
