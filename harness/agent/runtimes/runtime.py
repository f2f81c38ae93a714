"""What a runtime is given for one turn, and what it may raise."""

from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Final, Protocol

from harness.agent.cache import Lives
from harness.common.errors import CoachError
from harness.messages.events import AgentEvent, TextDelta, ToolResult, Usage

Message = dict[str, Any]
Block = dict[str, Any]

ANTHROPIC_URL = "https://api.anthropic.com"
MAX_ROUNDS = 8
"""Model replies in one turn."""
ROOM_TO_ANSWER = 16_000
"""Tokens. Thinking spends them too."""
STALL_SECONDS = 60
ATTEMPTS = 3
FIRST_PAUSE_SECONDS = 0.5
MAX_PAUSE_SECONDS = 20
THINKING: Final[Any] = {"type": "adaptive", "display": "summarized"}
EFFORT: Final = "low"


@dataclass(frozen=True)
class ModelSettings:
    key: str
    base_url: str | None
    model: str
    scratch: Path
    """A private folder for a runtime that needs files."""

    @property
    def url(self) -> str:
        """Always given to a client, which would otherwise take a blank variable for the address."""
        return self.base_url or ANTHROPIC_URL

    def __repr__(self) -> str:
        return f"ModelSettings({self.model})"


class Tools(Protocol):
    reply: str
    """After `run`: the whole answer, if the model gave one and nothing calls for another."""

    @property
    def specs(self) -> list[dict[str, Any]]: ...

    async def run(
        self, calls: Sequence[tuple[str, dict[str, Any]]], *, may_end: bool = False
    ) -> list[ToolResult]:
        """All the calls of one model response, each a name and its arguments.

        Without `may_end` there is no `reply`, and the model is told to answer.
        """


@dataclass(frozen=True)
class RuntimeInput:
    system: str
    tools: Tools
    """It reports its own calls and results, and guards and journals each."""
    history: Sequence[Message]
    """What this runtime stored in the conversation so far, in whatever form it chose."""
    content: list[Block]
    """The new user message."""
    resumes_at: int | None
    """After a crash: where this turn's own messages start in `history`."""
    emit: Callable[[AgentEvent], None]
    charge: Callable[[Usage], Awaitable[None]]
    """Called for each model reply, before `store`. It prices, records and emits."""
    store: Callable[[Sequence[Message]], Awaitable[None]]
    """Appends to the conversation. The first call means that the model has received `content`."""
    cache: Lives = field(default_factory=Lives)
    """How long the provider is asked to keep each part of the prompt."""

    def say_again(self) -> None:
        """Emits what the model had said in this turn before it was cut short."""
        for message in self.history[self.resumes_at :]:
            for block in message["content"] if message["role"] == "assistant" else ():
                if block["type"] == "text":
                    self.emit(TextDelta(block["text"] + "\n\n"))


class Runtime(Protocol):
    name: str

    async def load(self) -> None:
        """Imports the client, off the event loop. Calling it again costs nothing."""

    async def run(self, turn: RuntimeInput) -> None: ...

    async def close(self) -> None: ...


class ModelError(CoachError):
    """The turn failed in a way that trying again may mend."""


class StartAfresh(Exception):
    """The conversation cannot go on: it is too long, lost, or bound to another prompt."""


class TooLong(StartAfresh):
    pass


class Refused(CoachError):
    def __init__(self) -> None:
        super().__init__(
            "The model declined to answer that, so I have started a new conversation.",
            remedy="Try putting it another way.",
        )


def usage_of(counts: Mapping[str, Any], *, has_long_cache: bool) -> Usage:
    """From the `usage` of a Messages reply, in which any count may be missing or null."""
    names = ("input", "output", "cache_read_input", "cache_creation_input")
    fresh, output, read, written = (counts.get(f"{name}_tokens") or 0 for name in names)
    # Where a server does not split what it wrote, a daily limit must err on the high side.
    split = counts.get("cache_creation") or {"ephemeral_1h_input_tokens": written * has_long_cache}
    for_an_hour = split.get("ephemeral_1h_input_tokens") or 0
    return Usage(fresh, output, read, written, long_cache_write_tokens=for_an_hour)


def is_whole(stop_reason: str | None) -> bool:
    """False for a reply that was cut off. Raises for one that ends the conversation."""
    if stop_reason == "refusal":
        raise Refused
    if stop_reason == "model_context_window_exceeded":
        raise TooLong
    # Only server tools pause a turn, and we offer none, so there is nothing to go on with.
    return stop_reason in ("end_turn", "stop_sequence", "tool_use", "pause_turn")
