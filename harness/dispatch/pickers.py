"""How a setting is chosen on a surface that has controls. Each gives words that `/set` takes."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Literal

from harness.people.person import Actor


@dataclass(frozen=True)
class Picker:
    kind: Literal["text", "choice", "number", "time", "hours", "weekdays", "dates"] = "text"
    options: Callable[[Actor], Sequence[str]] = lambda _: ()
    """What a choice offers, or a text suggests."""
    takes_other: bool = False
    """A choice also takes typed words."""
    takes_off: bool = False
    hint: str = ""


def choice(*options: str, takes_other: bool = False, hint: str = "") -> Picker:
    return Picker("choice", lambda _: options, takes_other, hint=hint)


TIME_OR_OFF = Picker("time", takes_off=True)
HOURS_OR_OFF = Picker("hours", takes_off=True)
