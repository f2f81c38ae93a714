"""`coach week`: the schedule from now."""

import json
from typing import Any

import click

from bot.clock import system_clock
from bot.home import open_home
from bot.settings import Settings
from bot.wiring import build_weeks
from harness.common.background import Background
from harness.common.words import full_date
from harness.features.week.week import Day, Week
from harness.features.week.words import (
    beyond_pace,
    caveats,
    corrections,
    entries_of,
    load_in_words,
    minutes_in_words,
    pace_risk_in_words,
    span_in_words,
)
from harness.features.work_log.past import Past
from harness.people.person import Actor
from harness.tasks.describe import title

FETCH_SECONDS = 30


async def print_week(settings: Settings, account: str | None, length: int, as_json: bool) -> None:
    async with open_home(settings, system_clock) as home:
        actor, fetching = Actor(await home.person(account), None, "week", home.clock), Background()
        weeks = build_weeks(home, fetching)
        try:
            await Past(home.lists, weeks.learning.finished).catch_up(actor)
            await weeks.calendars.wait(actor, FETCH_SECONDS, for_fresh=True)
            await weeks.learning.wait(actor)
            week = await weeks.of(actor)
        finally:
            await fetching.stop()
    days = week.days[:length]
    if as_json:
        click.echo(json.dumps(_as_json(week, days), ensure_ascii=False, indent=2))
        return
    for day in days:
        click.secho(f"{full_date(day.date, week.now)}: {load_in_words(day)}", bold=True)
        entries = [(each.start, each.end, f"[{each.title}]") for each in day.meetings]
        entries += entries_of(day)
        for start, end, what in sorted(entries):
            click.echo(f"  {span_in_words(start, end)} {what}")
    for uuid, minutes in week.short.items():
        guess = " at a guess" if not week.lengths[uuid].is_firm else ""
        click.echo(f"At risk, {minutes_in_words(minutes)} short{guess}: {title(week.tasks[uuid])}")
    for task in beyond_pace(week):
        click.echo(f"{pace_risk_in_words(week)}: {title(task)}")
    for task, words in corrections(week, days):
        click.echo(f"{title(task)}: {words}")
    for line in caveats(week, days):
        click.echo(line)


def _as_json(week: Week, days: tuple[Day, ...]) -> dict[str, Any]:
    def span(each: Any) -> dict[str, str]:
        return {"start": each.start.isoformat(), "end": each.end.isoformat()}

    return {
        "days": [
            {
                "date": str(day.date),
                "free_minutes": sum(day.free.values()),
                "meetings": [span(each) | {"title": each.title} for each in day.meetings],
                "goals": [span(each) | {"name": each.owed.name} for each in day.held],
                "blocks": [
                    {"uuid": slot.task.uuid, **span(slot), "accepted": slot.is_accepted}
                    for slot in day.slots
                ],
            }
            for day in days
        ],
        "at_risk": [{"uuid": uuid, "short_minutes": n} for uuid, n in week.short.items()],
        "tasks": {
            uuid: {"minutes": length.minutes, "basis": length.basis}
            for uuid, length in week.lengths.items()
        },
        "at_risk_at_pace": [{"uuid": task.uuid} for task in beyond_pace(week)],
        "pace_minutes": week.pace,
        "notes": list(caveats(week, days)),
    }
