"""What a platform can do. Each adapter declares one, in a module that imports no chat library."""

from dataclasses import dataclass
from typing import Literal

from harness.common.ids import SurfaceName

PanelKind = Literal["tab", "pinned"]


@dataclass(frozen=True)
class UserIds:
    """How a chat's user ids are written in the settings and on the command line."""

    pattern: str
    """Matched in any case. The id is then stored in capitals."""
    called: str
    example: str


@dataclass(frozen=True)
class Platform:
    name: SurfaceName
    """One lower-case word, stored with each account. People see it with a capital."""
    where: str
    """As it ends a sentence: "on the web page"."""
    user_ids: UserIds | None = None
    """None where people sign in through the coach itself."""
    panel: PanelKind | None = None
    """Where the task panel stays. With None, `/panel` is answered like any other command."""
    has_profiles: bool = False
    """Whether `Surface.profile` tells a person's zone and their membership of a workspace."""
    opens_reply_box: bool = False
    """What is typed after a prompt is a reply to it, with no step of the person's own."""
    is_for_work: bool = False
    """A scope here parts a person's work from their home."""
    replays_messages: bool = False
    """It keeps no history itself, so the coach keeps its commands too, less any secret."""

    @property
    def is_chat(self) -> bool:
        """A chat has accounts of its own, and notifies people while it is closed."""
        return self.user_ids is not None
