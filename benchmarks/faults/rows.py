"""The table's rows."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from benchmarks.faults import kills, machine, model, platforms, restarts
from benchmarks.faults.stage import PLATFORMS, Scenario, play


@dataclass(frozen=True)
class Row:
    name: str
    fault: str
    run: Callable[[Path], Awaitable[str]]
    """Takes an empty folder."""


SLOW = ("kills", "model-hang", "list-hung")
"""These start first, so that the rest run while they do."""


def _staged(name: str, fault: str, scenario: Scenario) -> Row:
    return Row(name, fault, partial(play, scenario))


def all_rows(series: kills.Series) -> list[Row]:
    of_a_platform = {
        "dropped": ("drops every connection", platforms.dropped),
        "429": ("answers 429", platforms.rate_limited),
        "5xx": ("answers each send with 502", platforms.server_errors),
        "revoked": ("revokes the token", platforms.revoked),
    }
    return [
        Row("kills", f"kill -9, seed {series.seed}", partial(kills.kill_at_random, series)),
        _staged(
            "pushes", "kill -9 after the plan, and before a reminder", restarts.killed_around_pushes
        ),
        _staged("downtime", "Messages sent while the coach is down", restarts.downtime),
        _staged("overtaken", "Slack's history fails, and then kill -9", restarts.overtaken),
        *(
            _staged(
                f"model-{name.split()[-1]}",
                f"The model: {name}",
                partial(model.model_fails, fault=fault, told=told),
            )
            for name, (fault, told) in model.FAULTS.items()
        ),
        _staged("cancel", "`/cancel` while the model hangs", model.cancel),
        *(
            _staged(f"{each}-{name}", f"{each.title()} {fault}", partial(scenario, platform=each))
            for each in PLATFORMS
            for name, (fault, scenario) in of_a_platform.items()
        ),
        _staged("telegram-poller", "A second Telegram poller", platforms.second_poller),
        _staged(
            "telegram-start",
            "Telegram is down at the start, hangs, then gives 502",
            platforms.telegram_never_starts,
        ),
        _staged("unstorable", "A message that is not valid Unicode", platforms.unstorable),
        _staged("refused", "A platform refuses an answer for good", platforms.answer_refused),
        _staged("disk", "A full disk", machine.full_disk),
        _staged("list-locked", "Taskwarrior is locked", machine.locked_list),
        _staged("list-hung", "Taskwarrior hangs", machine.hung_list),
        _staged("list-hook", "The person's own hook refuses", machine.hook_refuses),
        _staged("postgres", "PostgreSQL crashes and restarts", machine.postgres_restarts),
        _staged("second-run", "A second `coach run` on the same home", restarts.second_run),
        _staged("sigterm-turn", "SIGTERM during long turns", restarts.sigterm_in_turn),
        _staged("sigterm-write", "SIGTERM while a write hangs", restarts.sigterm_in_write),
    ]
