"""What counts towards a goal: only such filters as a newly logged task can satisfy."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, replace

from harness.common.errors import CoachError
from harness.people.scope import Scope
from harness.tasks.task import Task
from harness.taskwarrior.filters import MAX_FILTER_CHARS, PLAIN_QUOTES

_TERM = re.compile(r"""(?:"[^"]*"|(?<![^\s(:=])'[^']*'|/[^/]*/|[^\s()])+|[()]""")
_TAG = re.compile(r"(?:([+-])|tags?(?:\.has|\.contains)?:)([^\W\d][\w-]*)")
_PROJECT = re.compile(r"(?i)pro(?:j|ject)?(?:\.is)?[:=](.+)")
_TITLE = re.compile(r"(?i)desc(?:ription)?\.is:(.+)")
_WORDS = re.compile(
    r"""(?i)desc(?:ription)?(?:\.has|\.contains|\.word)?[:~](.+)|/(.+)/|(["'\w].*)"""
)
_PLAIN = re.compile(r"\w[\w '-]*")
_IMPLIED = ("and", "status:completed", "+completed")
REMEDY = "Use a project, tags or words of the title, such as project:book, or +run or +swim."


@dataclass(frozen=True)
class Match:
    """A task must have all of it."""

    project: str = ""
    tags: tuple[str, ...] = ()
    without: tuple[str, ...] = ()
    words: tuple[str, ...] = ()
    title: str = ""

    def counts(self, task: Task) -> bool:
        return (
            (not self.project or Scope((self.project,)).admits(task.project))
            and all(tag in task.tags for tag in self.tags)
            and not any(tag in task.tags for tag in self.without)
            and self.fits(task.description)
        )

    def fits(self, title: str) -> bool:
        """A word counts from its start, so "run" finds "Running" but not "brunch"."""
        has_words = all(re.search(rf"(?i)(?<!\w){re.escape(word)}", title) for word in self.words)
        return has_words and self.title.casefold() in ("", title.casefold())

    def title_for(self, name: str) -> str:
        """Of a task that is logged with a tap."""
        return name if self.fits(name) else self.title or f"{name}: {' '.join(self.words)}"

    @property
    def filter(self) -> str:
        terms = [f"project:{_quoted(self.project)}"] if self.project else []
        terms += [*(f"+{tag}" for tag in self.tags), *(f"-{tag}" for tag in self.without)]
        terms += (f"description.has:{_quoted(word)}" for word in self.words)
        return " ".join(terms + [f"description.is:{_quoted(self.title)}"] * bool(self.title))

    def __str__(self) -> str:
        said = [f"in the project {self.project}"] if self.project else []
        said += [*(f"tagged +{t}" for t in self.tags), *(f"not tagged +{t}" for t in self.without)]
        said += (f"with “{word}” in the title" for word in self.words)
        return " and ".join(said + [f"titled “{self.title}”"] * bool(self.title))


@dataclass(frozen=True)
class Criteria:
    matches: tuple[Match, ...]
    """Any one is enough. What is logged follows the first."""

    def counts(self, task: Task) -> bool:
        return any(match.counts(task) for match in self.matches)

    def is_within(self, scope: Scope) -> bool:
        return all(scope.admits(match.project) for match in self.matches)

    def narrowed(self, scope: Scope) -> "Criteria":
        """So that its figures tell a scoped chat nothing of other tasks."""
        inside = [
            replace(match, project=project)
            for match in self.matches
            for project in ([match.project] if match.project else scope.projects or [""])
            if scope.admits(project)
        ]
        if not inside:
            raise CoachError(
                "That goal would reach beyond this chat's scope.", remedy="Use your other surface."
            )
        return Criteria(tuple(inside))

    @property
    def filter(self) -> str:
        return " or ".join(match.filter for match in self.matches)

    def __str__(self) -> str:
        return ", or ".join(map(str, self.matches))


def read_criteria(typed: str) -> Criteria:
    terms = _TERM.findall(typed.translate(PLAIN_QUOTES))[::-1]

    def alternatives(*, is_nested: bool) -> list[Match]:
        found: list[Match] = []
        current = [Match()]
        while terms and (term := terms.pop()) != ")":
            if term.lower() == "or":
                found, current = found + current, [Match()]
            elif term.lower() not in _IMPLIED:
                more = alternatives(is_nested=True) if term == "(" else [_term(term)]
                current = [_both(one, other) for one in current for other in more]
            if len(current) > MAX_FILTER_CHARS:
                raise CoachError("That filter has too many alternatives.", remedy=REMEDY)
        if terms and not is_nested:
            raise CoachError("That filter's brackets do not pair up.", remedy=REMEDY)
        return found + current

    matches = alternatives(is_nested=False)
    if not all(m.project or m.tags or m.words or m.title for m in matches):
        raise CoachError("That filter would count nearly every task.", remedy=REMEDY)
    return Criteria(tuple(dict.fromkeys(matches)))


def criteria_for(name: str, projects: Iterable[str]) -> Criteria:
    """For a goal with no filter. "Run the payroll" is no run, so a title must be the whole name."""
    slug = "_".join(re.findall(r"\w+", name.lower()))
    known = {each.rsplit(".", up)[0] for each in projects for up in range(each.count(".") + 1)}
    names = (slug, name.lower(), slug.removeprefix("the_"))
    named = sorted((p for p in known if p.rpartition(".")[2].lower() in names), key=len)
    title = [Match(title=name)] if '"' not in name else []
    tag = [Match(tags=(slug,))] if _TAG.fullmatch(f"+{slug}") else []
    project = [Match(project=named[0] if named else slug)] if slug else []
    if not (matches := [*project, *tag, *title] if named else [*tag, *project, *title]):
        raise CoachError("I cannot tell what would count for that goal.", remedy=REMEDY)
    return Criteria(tuple(matches))


def _term(term: str) -> Match:
    # Taskwarrior's virtual tags, such as +OVERDUE, are in capitals.
    if (tag := _TAG.fullmatch(term)) and not (tag[2].isupper() and len(tag[2]) > 2):
        return Match(without=(tag[2],)) if tag[1] == "-" else Match(tags=(tag[2],))
    if (found := _PROJECT.fullmatch(term)) and (project := _unquoted(found[1])):
        return Match(project=project)
    if (found := _TITLE.fullmatch(term)) and (title := _unquoted(found[1])):
        return Match(title=title)
    if (found := _WORDS.fullmatch(term)) and term.lower() not in ("not", "xor"):
        words = _unquoted(found[1] or found[2] or found[3])
        if _PLAIN.fullmatch(words):
            return Match(words=(words,))
    raise CoachError(
        f"A goal cannot count by “{term}”: what you log may not fit it.", remedy=REMEDY
    )


def _both(one: Match, other: Match) -> Match:
    outer, inner = sorted((one.project, other.project), key=len)
    tags, without = one.tags + other.tags, one.without + other.without
    both = Match(inner, tags, without, one.words + other.words, one.title or other.title)
    if (
        (outer and not Scope((outer,)).admits(inner))
        or set(tags) & set(without)
        or (both.title and not (both.fits(both.title) and other.fits(both.title)))
    ):
        raise CoachError("No task could fit all of that filter.", remedy=REMEDY)
    return both


def _quoted(value: str) -> str:
    return value if re.fullmatch(r"[\w.-]+", value) else f'"{value}"'


def _unquoted(value: str) -> str:
    is_quoted = value[0] == value[-1] and value[0] in "\"'"
    return (value[1:-1] if is_quoted else value).replace('"', "").strip()
