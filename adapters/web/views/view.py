"""What one view of the page reads, and which of its controls need no message."""

from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass, field

from adapters.web.backend import Backend
from adapters.web.wire import Json
from harness.people.person import Actor
from harness.taskwarrior.records import UUID

Query = Mapping[str, str]
TASK = UUID.pattern


@dataclass(frozen=True)
class PageView:
    readings: Mapping[str, Callable[[Backend, Actor, Query], Awaitable[Json]]]
    """Served at `/api/NAME`. Each request reads afresh."""
    controls: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    """Actions, with a pattern for each argument."""
