"""Names for people, places and things."""

from dataclasses import dataclass
from typing import NewType

PersonId = NewType("PersonId", int)
TaskId = NewType("TaskId", str)
CardId = NewType("CardId", str)
MessageId = NewType("MessageId", str)

SurfaceName = str
"""The name of a `Platform`."""


@dataclass(frozen=True)
class Account:
    """Someone on one surface. On the web and in the terminal, `user` is the person's id."""

    surface: SurfaceName
    user: str

    def __str__(self) -> str:
        return f"{self.surface}:{self.user}"


@dataclass(frozen=True)
class Destination:
    """An account's private chat with the coach, or one thread of it."""

    account: Account
    thread: str | None = None
