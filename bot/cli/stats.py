"""`coach stats`: what was finished, and the time worked."""

import json
from datetime import date
from typing import Any

import click

from bot.clock import system_clock
from bot.home import open_home
from bot.settings import Settings
from harness.common.clock import MINUTE
from harness.dates.order import order_of
from harness.features.stats.figures import GROUPINGS, Group, measure
from harness.features.stats.history import Histories
from harness.features.stats.words import (
    THIS_WEEK,
    amounts,
    days_in_words,
    named_groups,
    read_bounds,
    totals,
)
from harness.features.work_log.past import Past
from harness.people.person import Actor
from harness.tasks.finished import FinishedTasks
from harness.tasks.reader import TaskReader


async def print_stats(
    settings: Settings, account: str | None, start: str, end: str, grouping: str, as_json: bool
) -> None:
    async with open_home(settings, system_clock) as home:
        actor = Actor(await home.person(account), None, "stats", home.clock)
        now = actor.now
        days = read_bounds(start if start or end else THIS_WEEK, end, now, order_of(actor))
        finished = FinishedTasks(home.lists)
        past = Past(home.lists, finished)
        histories = Histories(home.database, TaskReader(home.lists), finished, past)
        history = await histories.of(actor)
    figures = measure(history, days, next(each for each in GROUPINGS if each == grouping))
    if as_json:
        printed = {
            "from": None if days[0] == date.min else str(days[0]),
            "to": str(days[1]),
            "total": _as_json(figures.total),
            "groups": [{"name": group.name} | _as_json(group) for group in figures.groups],
        }
        click.echo(json.dumps(printed, ensure_ascii=False, indent=2))
        return
    click.secho(f"Figures, {days_in_words(days, now)}", bold=True)
    for label, value in totals(figures.total):
        click.echo(f"{label}: {value}")
    for name, group in named_groups(figures, now):
        click.echo(f"  {name}: {amounts(group)}")


def _as_json(group: Group) -> dict[str, Any]:
    typical, both = group.typical, group.comparison
    return {
        "finished": len(group.finished),
        "worked_minutes": round(group.worked / MINUTE),
        "estimated_minutes": round(group.estimated / MINUTE),
        "typical_minutes": round(typical / MINUTE) if typical else None,
        "compared": both
        and {
            "tasks": both.tasks,
            "estimated_minutes": round(both.estimated / MINUTE),
            "worked_minutes": round(both.actual / MINUTE),
        },
    }
