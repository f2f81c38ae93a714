"""The model's answer as it builds up from a runtime's events."""

from dataclasses import dataclass, field
from functools import partial
from typing import assert_never

from harness.agent import tags
from harness.common.errors import CoachError
from harness.dispatch.tools import Toolbox
from harness.messages.events import (
    AgentEvent,
    Rewind,
    TextDelta,
    Thinking,
    ToolResult,
    ToolUse,
    Usage,
)
from harness.messages.reply import Part, Reply, Text, text
from harness.people.person import Actor
from harness.tasks.reader import TaskReader
from harness.tasks.task import Task
from harness.tasks.tasklist import TaskList

MAX_NAMES = 200


@dataclass
class Answer:
    committed: str = ""
    """The text before the last tool call, which no retry takes back."""
    latest: list[str] = field(default_factory=list)
    tool: str | None = None
    thinking: list[str] = field(default_factory=list)
    thought_before_call: str = ""

    @property
    def text(self) -> str:
        return (self.committed + "".join(self.latest)).strip()

    def finish(self) -> None:
        """Words written before a tool call can arrive as thinking. They may be the only answer."""
        if not self.text:
            self.latest = [self.thought_before_call]

    def take(self, event: AgentEvent) -> None:
        match event:
            case TextDelta(words):
                self.latest.append(words)
                self.tool = None
            case Thinking(words):
                self.thinking.append(words)
            case ToolUse(name):
                self.committed, self.latest, self.tool = self.text + "\n\n", [], name
                self.thought_before_call = (
                    "".join(self.thinking).strip() or self.thought_before_call
                )
                self.thinking = []
            case Rewind():
                self.latest, self.thinking = [], []
            case ToolResult() | Usage():
                pass
            case _:
                assert_never(event)

    def frame(self, box: Toolbox) -> Reply:
        """From the tasks at hand, without buttons: those come with the finished answer."""
        so_far = tags.without_unfinished(self.committed + "".join(self.latest))
        parts = tags.draw_text(so_far, partial(_named, box.met), box.met, box.actor.now, "…")[0]
        doing = (tool.doing for tool in box.tools if tool.name == self.tool)
        return Reply((*parts, *(text(f"{words}…", style="aside") for words in doing)))


async def draw_answer(
    reader: TaskReader, actor: Actor, answer: str, tasks: TaskList | None = None
) -> tuple[list[Text], list[Part]]:
    """Chips show the tasks as they are now. Text that names none is drawn from `tasks`."""
    names = tags.names_in(answer)[:MAX_NAMES]
    current = await reader.list_of(actor) if names or tasks is None else tasks
    found = await reader.look_up(actor, [name.lower() for name in names]) if names else {}

    def find(name: str) -> Task | None:
        return found.get(name) or _named(current, name)

    return tags.draw_text(answer, find, current, actor.now)


async def names_real_tasks(box: Toolbox, answer: str) -> bool:
    """An answer written before its call can only guess at the uuid of a task that it adds."""
    names = [name.lower() for name in tags.names_in(answer)[:MAX_NAMES]]
    unmet = [name for name in names if not _named(box.met, name)]
    try:
        return not unmet or len(await box.tasks.look_up(box.actor, unmet)) == len(set(unmet))
    except CoachError:
        return False


def _named(tasks: TaskList, name: str) -> Task | None:
    known = tasks.starting_with(name)
    return known[0] if len(known) == 1 else None
