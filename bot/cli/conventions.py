"""Detects how a linked list stores estimates and priorities, and asks where that is unclear."""

import statistics
from collections.abc import Mapping, Sequence

import click

from bot.cli.prompts import ask, ask_yes_no
from harness.tasks import estimates
from harness.tasks.estimates import DURATION, LARGEST_IN_HOURS, MINUTES_IN, NOT_TIME
from harness.tasks.tasklist import TaskList
from harness.taskwarrior.records import Record

MAX_SAMPLES = 6


def choose_estimate(
    settings: Mapping[str, str],
    records: Sequence[Record],
    earlier: tuple[str, str] | None,
    *,
    yes: bool,
) -> tuple[str, str] | None:
    """The UDA's name and unit. None where the taskrc tells, or has no such UDA."""
    if yes and earlier:
        return earlier
    for name in estimates.candidates(settings):
        unit = estimates.declared_unit(name, settings)
        if estimates.says_estimate(name, settings):
            if unit:
                return None
        elif yes or not ask_yes_no(f"Does your UDA “{name}” hold how long a task should take?"):
            continue
        values = [r[name] for r in records if isinstance(r.get(name), int | float)]
        return name, unit or _unit(name, values, yes=yes)
    return None


def show_conventions(tasks: TaskList) -> None:
    kept = tasks.conventions.estimates
    unit = {DURATION: "as durations", "days": "in days of 8 hours"}.get(
        kept.unit, f"in {kept.unit}"
    )
    click.echo(f"Estimates are kept in “{kept.name}”, {unit}.")
    if tasks.priorities:
        click.echo(f"Priorities, the most urgent first: {', '.join(tasks.priorities)}.")
    for damage in tasks.damaged:
        click.echo(f"{damage}. `task edit` can mend it; your other tasks are not affected.")


def _unit(name: str, values: list[float], *, yes: bool) -> str:
    likely = "minutes" if values and statistics.median(values) >= LARGEST_IN_HOURS else "hours"
    samples = ", ".join(f"{value:g}" for value in statistics.multimode(values)[:MAX_SAMPLES])
    unsure = f"Your taskrc gives no unit for “{name}”" + (f" (such as {samples})" if values else "")
    if yes:
        click.echo(f"{unsure}, so I took {likely}. Link again without --yes to choose another.")
        return likely
    choices = [*MINUTES_IN, NOT_TIME]
    while True:
        answer = ask(f"{unsure}. Is it {', '.join(MINUTES_IN)}, or none of these? [{likely}]")
        typed = answer.lower() or likely
        if unit := next((choice for choice in choices if choice.startswith(typed)), None):
            return unit
        click.echo(f"Please answer one of: {', '.join(choices)}.")
