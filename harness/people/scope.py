"""A scope: which projects a surface may see."""

import re
from collections.abc import Iterable
from dataclasses import dataclass

from harness.common.errors import CoachError


@dataclass(frozen=True)
class Scope:
    projects: tuple[str, ...] = ()
    """Each stands for itself and its dotted children. None at all means every project."""

    @property
    def is_scoped(self) -> bool:
        return bool(self.projects)

    def admits(self, project: str) -> bool:
        return not self.projects or any(
            project == inside or project.startswith(f"{inside}.") for inside in self.projects
        )

    def contains(self, other: "Scope") -> bool:
        return not self.is_scoped or (other.is_scoped and all(map(self.admits, other.projects)))

    def shared_with(self, other: "Scope") -> "Scope":
        """What both admit."""
        if not (self.is_scoped and other.is_scoped):
            return self if self.is_scoped else other
        both = [*filter(other.admits, self.projects), *filter(self.admits, other.projects)]
        return Scope(tuple(dict.fromkeys(both))) if both else NOTHING

    @property
    def as_typed(self) -> str:
        """Words that `parse_scope` reads back without a question."""
        return " ".join(f"project:'{p}'" if '"' in p else f'project:"{p}"' for p in self.projects)

    def __str__(self) -> str:
        return ", ".join(self.projects) or "everything"


EVERYTHING = Scope()
NOTHING = Scope(("\0",))
"""No project can have that name."""

_NAME = re.compile(r"""(pro(?:ject)?[:=]\s*)?(?:"([^"]+)"|'([^']+)'|([^\s,"']+))""", re.I)
_PLAIN_QUOTES = str.maketrans("“”‘’", "\"\"''")
_JOINING = ("or", "and", "&")
_EXCLUDING = re.compile(r"not?|non-.*|except|but|without|excluding|exclude|minus|other|apart|!.*")


class UnknownProjects(CoachError):
    def __init__(self, words: list[str], rest: Scope, whole: Scope) -> None:
        listed = " or ".join(f"“{word}”" for word in words)
        super().__init__(f"No open task is in a project called {listed}.")
        self.readings = [rest, whole] if rest.is_scoped else [whole]
        """Without those words, and with them as new projects."""


def parse_scope(text: str, in_use: Iterable[str], surface: str = "CHAT") -> Scope:
    """Reads "project:work", "work, clients", or "off". A bare word must be a project in use.

    `surface` is for the example in an error.
    """
    if text.strip(" .").lower() in ("off", "none", "all", "everything"):
        return EVERYTHING
    known = {name.rsplit(".", up)[0] for name in in_use for up in range(name.count(".") + 1)}
    spellings = {name.casefold(): name for name in sorted(known)}
    names, unknown = [], []
    for marked, *forms in _NAME.findall(text.translate(_PLAIN_QUOTES)):
        word = "".join(forms).strip(" .")
        is_bare = not marked and bool(forms[-1])
        if is_bare and word.lower() in _JOINING:
            continue
        if (
            not word
            or word[0] in "+-("
            or ":" in word
            or (is_bare and _EXCLUDING.fullmatch(word.lower()))
        ):
            raise _not_a_list(surface)
        names.append(word if word in known else spellings.get(word.casefold(), word))
        if not marked and names[-1] not in known:
            unknown.append(word)
    if not names:
        raise _not_a_list(surface)
    scope = Scope(tuple(dict.fromkeys(names)))
    if unknown:
        rest = Scope(tuple(name for name in scope.projects if name not in unknown))
        raise UnknownProjects(unknown, rest, scope)
    return scope


def _not_a_list(surface: str) -> CoachError:
    return CoachError(
        "A scope is a list of the projects to show, not a filter, so I have changed nothing.",
        remedy=f"For example: /set scope {surface} project:work, or /set scope {surface} off.",
    )
