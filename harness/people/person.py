"""A person, and who is acting for them."""

from dataclasses import dataclass, field
from datetime import datetime, timedelta
from pathlib import Path
from typing import Literal
from zoneinfo import ZoneInfo

from harness.common.clock import Clock
from harness.common.codec import Codec
from harness.common.ids import Account, PersonId, SurfaceName
from harness.people.preferences import Preferences
from harness.people.scope import EVERYTHING, Scope

Admission = Literal["list", "code", "workspace", "local"]
MCP: SurfaceName = "mcp"
"""Where another agent acts from. It has a scope, but no account, and takes no messages."""


def surface_title(surface: SurfaceName) -> str:
    return surface.upper() if surface == MCP else surface.title()


@dataclass(frozen=True)
class Link:
    """A person's own, existing Taskwarrior."""

    taskrc: Path
    data: Path
    hooks: Path
    sync: bool = False
    estimate: tuple[str, str] | None = None
    """The name and unit of the UDA that holds estimates, where the taskrc does not tell."""
    variables: tuple[tuple[str, str], ...] = ()
    """Those of their shell that name folders, for their hooks."""


LINK: Codec[Link] = Codec(Link)


@dataclass(frozen=True)
class Membership:
    account: Account
    name: str
    admitted_by: Admission
    is_blocked: bool
    is_greeted: bool

    @property
    def is_chat(self) -> bool:
        """The page and the terminal are joined by signing in to the coach's own server."""
        return self.admitted_by != "local"


@dataclass(frozen=True)
class Person:
    id: PersonId
    is_owner: bool
    preferences: Preferences
    secret: str = field(repr=False)
    """Proves that a hook's call is about their list."""
    list_zone: ZoneInfo
    """Midnight here marks a whole-day date. It does not follow travel."""
    link: Link | None
    list_stamp: str | None
    uses_shell: bool
    created_at: datetime
    active_at: datetime | None
    """When they last wrote or tapped."""
    memberships: tuple[Membership, ...]
    """In the order they were admitted."""

    @property
    def zone(self) -> ZoneInfo:
        return ZoneInfo(self.preferences.zone)

    @property
    def chats(self) -> list[Membership]:
        return [membership for membership in self.memberships if membership.is_chat]

    def was_active_within(self, period: timedelta, now: datetime) -> bool:
        return self.active_at is not None and now - self.active_at < period

    def scope_on(self, surface: SurfaceName | None) -> Scope:
        return self.preferences.scopes.get(surface, EVERYTHING) if surface else EVERYTHING

    def has_chat_on(self, surface: SurfaceName) -> bool:
        return any(chat.account.surface == surface for chat in self.chats)

    def membership_on(self, surface: SurfaceName) -> Membership | None:
        return next((m for m in self.memberships if m.account.surface == surface), None)


@dataclass(frozen=True)
class Actor:
    """Goes with every task, memory and reminder call: for whom, from where, and as part of what."""

    person: Person
    surface: SurfaceName | None
    """None for the coach's own background work, which has no scope."""
    key: str
    """The turn, tap or command. Its writes share one receipt and one Undo."""
    clock: Clock
    is_model: bool = False
    is_undoing: bool = False
    shown_on: SurfaceName | None = None
    """The chat in which another agent's change is confirmed. Its scope applies too."""

    @property
    def person_id(self) -> PersonId:
        return self.person.id

    @property
    def scope(self) -> Scope:
        return self.person.scope_on(self.surface).shared_with(self.person.scope_on(self.shown_on))

    @property
    def now(self) -> datetime:
        """In the person's zone."""
        return self.clock().astimezone(self.person.zone)
