"""One turn with the real runtime, prompt and tools, and with nobody's data."""

import tempfile
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from bot.settings import Settings
from bot.wiring import build_runtime, declared_features, model_settings, system_prompt
from harness.agent.cache import SHORT, Lives
from harness.agent.runtimes.runtime import RuntimeInput
from harness.dispatch.tools import offered
from harness.messages.events import ToolResult

QUESTION = "This is a test of the connection. Say OK, and call no tool."


class DisabledTools:
    reply = ""

    @property
    def specs(self) -> list[dict[str, Any]]:
        return offered(declared_features().tools)

    async def run(
        self, calls: Sequence[tuple[str, dict[str, Any]]], *, may_end: bool = False
    ) -> list[ToolResult]:
        return [ToolResult(name, QUESTION, failed=True) for name, _ in calls]


async def run_trial_turn(settings: Settings) -> None:
    async def ignore(_: object) -> None:
        pass

    model = model_settings(settings)
    assert model
    content = [{"type": "text", "text": QUESTION}]
    turn = RuntimeInput(
        system_prompt(settings),
        DisabledTools(),
        [],
        content,
        None,
        lambda _: None,
        ignore,
        ignore,
        Lives(messages=SHORT),
    )
    # A runtime empties its scratch folder, and a running coach may be using the usual one.
    with tempfile.TemporaryDirectory() as scratch:
        runtime = build_runtime(settings, replace(model, scratch=Path(scratch)))
        try:
            await runtime.run(turn)
        finally:
            await runtime.close()
