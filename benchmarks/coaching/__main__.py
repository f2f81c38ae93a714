"""`python -m benchmarks.coaching`: the scenarios, against the model in the coach's settings."""

import asyncio
import logging
import shutil
import tempfile
from pathlib import Path

import click

from benchmarks.coaching.play import Result, play
from benchmarks.coaching.scenario import Scenario
from benchmarks.coaching.scenarios import SCENARIOS
from bot.settings import Settings, load_settings
from harness.common.errors import CoachError, UserFacingError
from tests.world import World

BORROWED = {
    "anthropic_api_key",
    "anthropic_base_url",
    "coach_model",
    "coach_runtime",
    "coach_task_bin",
}
ANTHROPIC = "https://api.anthropic.com"


@click.command()
@click.argument(
    "names", nargs=-1, type=click.Choice([s.name for s in SCENARIOS]), metavar="[NAME]..."
)
def main(names: tuple[str, ...]) -> None:
    """Judge the coaching, in all scenarios or those named. Exits with 1 if any fails.

    Uses your key, model, runtime and prompt.md, and none of your tasks or memories.
    """
    try:
        settings = load_settings(None)
        if settings.anthropic_api_key is None:
            raise CoachError("There is no key for a model.", remedy="Set ANTHROPIC_API_KEY.")
        chosen = [scenario for scenario in SCENARIOS if not names or scenario.name in names]
        results = [asyncio.run(_report(scenario, settings)) for scenario in chosen]
    except UserFacingError as fault:
        raise click.ClickException(str(fault)) from None
    passed = sum(not result.missed for result in results)
    prices = [r.cost.usage.dollars for r in results if r.cost.usage.dollars is not None]
    click.echo(f"\n{settings.coach_model} on the {settings.coach_runtime} runtime")
    click.echo(f"Passed: {passed} of {len(results)} ({passed / len(results):.0%})")
    click.echo(f"Cost: ${sum(prices):.4f}" if prices else "Cost: nothing with a known price")
    raise SystemExit(int(passed < len(results)))


async def _report(scenario: Scenario, settings: Settings) -> Result:
    borrowed = settings.model_dump(include=BORROWED)
    borrowed["anthropic_base_url"] = settings.anthropic_base_url or ANTHROPIC
    with tempfile.TemporaryDirectory() as folder:
        async with World(Path(folder)) as world:
            logging.getLogger("coach").setLevel(logging.WARNING)
            if (prompt := settings.coach_home / "prompt.md").exists():
                world.home.mkdir()
                shutil.copy(prompt, world.home)
            result = await play(scenario, world, borrowed)
    click.echo(f"{'FAIL' if result.missed else 'pass'}  {scenario.name}")
    for missed in result.missed:
        click.echo(f"      missed: {missed}")
    if result.missed and result.text:
        click.echo(f"      it said: {result.text[:300]!r}")
    return result


if __name__ == "__main__":
    main()
