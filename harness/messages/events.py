"""The typed events: what a runtime yields, and what a live client can follow."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, Literal

from harness.common.ids import CardId, PersonId, SurfaceName


@dataclass(frozen=True)
class Thinking:
    text: str
    type: Literal["thinking"] = "thinking"


@dataclass(frozen=True)
class TextDelta:
    """Raw model text, tags included. Readers get it as a drawn Reply, never like this."""

    text: str
    type: Literal["text"] = "text"


@dataclass(frozen=True)
class ToolUse:
    name: str
    arguments: dict[str, Any]
    type: Literal["tool_use"] = "tool_use"


@dataclass(frozen=True)
class ToolResult:
    name: str
    text: str
    failed: bool = False
    type: Literal["tool_result"] = "tool_result"


@dataclass(frozen=True)
class Usage:
    input_tokens: int = 0
    output_tokens: int = 0
    cache_read_tokens: int = 0
    cache_write_tokens: int = 0
    dollars: float | None = None
    """None where the model has no known price."""
    long_cache_write_tokens: int = 0
    """Those of `cache_write_tokens` that are kept for an hour."""
    type: Literal["usage"] = "usage"


@dataclass(frozen=True)
class Rewind:
    """The model's reply broke off and is asked for again: drop the text since the last tool."""

    type: Literal["rewind"] = "rewind"


AgentEvent = Thinking | TextDelta | ToolUse | ToolResult | Usage | Rewind


@dataclass(frozen=True)
class TurnEvent:
    surface: SurfaceName
    card: CardId
    """The card that will hold the turn's answer."""
    event: Thinking | ToolUse | ToolResult | Usage


@dataclass(frozen=True)
class Handled:
    """Everything that these arrivals led to has been handed to the surface."""

    keys: tuple[str, ...]


@dataclass(frozen=True)
class TaskwarriorUpdated:
    pass


@dataclass(frozen=True)
class Erased:
    """Stored words have been forgotten, so a client must drop its own copies."""


LiveEvent = TurnEvent | Handled | TaskwarriorUpdated | Erased


class EventHub:
    """Passes a person's live events to whoever is watching. Nothing is stored."""

    def __init__(self) -> None:
        self._watchers: defaultdict[PersonId, list[Callable[[LiveEvent], None]]] = defaultdict(list)

    def is_watched(self, person: PersonId) -> bool:
        return bool(self._watchers.get(person))

    def publish(self, person: PersonId, event: LiveEvent) -> None:
        for watcher in self._watchers.get(person, ()):
            watcher(event)

    @contextmanager
    def watch(self, person: PersonId, watcher: Callable[[LiveEvent], None]) -> Iterator[None]:
        self._watchers[person].append(watcher)
        try:
            yield
        finally:
            self._watchers[person].remove(watcher)
