"""Which of the coach's tools another agent gets."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial

from harness.agent.context.block import Occasion, build_context
from harness.dispatch import undo
from harness.dispatch.feature import Feature, Registry
from harness.dispatch.tools import Arguments, Tool, Toolbox
from harness.features.mcp import previews
from harness.features.week.weeks import Weeks

ABOUT_CONTEXT = (
    "The time and zone, working hours, today's plan and meetings, the week's load, goals, and "
    "the open tasks that matter most, with the projects and tags in use. Call it first."
)
ABOUT_UNDO = "Take back your last call that changed something, if it is under ten minutes old."


@dataclass(frozen=True)
class Toolset:
    features: Registry
    weeks: Weeks
    private: Sequence[Feature]
    """Offered only if the owner says so."""
    withheld: Sequence[Feature]
    """Never offered, since an agent could widen its own access with them."""

    def tools(self, *, with_private: bool) -> list[Tool]:
        hidden = Registry()
        hidden.add(*self.withheld, *(() if with_private else self.private))
        parts = Registry(context=[c for c in self.features.context if c not in hidden.context])
        run = partial(self._context, parts)
        return [
            Tool("get_context", ABOUT_CONTEXT, Arguments, run, "Looking at your day"),
            *(
                replace(tool, description=ABOUT_UNDO) if tool.writes == undo.KIND else tool
                for tool in self.features.tools
                if tool not in hidden.tools
            ),
        ]

    async def _context(self, parts: Registry, box: Toolbox, _: Arguments) -> str:
        """What the coach's own model gets with each message."""
        await self.weeks.wait(box.actor)
        context = await build_context(box.actor, parts, box.tasks, Occasion(""))
        waiting = await box.database.read(partial(previews.still_waiting, actor=box.actor))
        return f"{context.text}\n{waiting}"
