"""A filter from a person or the model, checked before Taskwarrior sees it."""

import re
from collections.abc import Mapping
from dataclasses import dataclass

from harness.common.errors import CoachError

MAX_FILTER_CHARS = 500
HINT = "Try something like project:work +OVERDUE, due.before:fri or /some words/."

_ESCAPES = re.compile(r"[\x00-\x1f\x7f\\]|U\+[0-9A-Fa-f]{4}")
_OVERRIDE = re.compile(r"(?<![A-Za-z])rc[.:=]")
_OTHER_TASKS_FIELD = re.compile(r"(?<![A-Za-z])(\d+|[0-9a-f]{8}[0-9a-f-]*)\.[A-Za-z]")
_WORD = re.compile(r"""(?:"[^"]*"|(?<![^\s(:=])'[^']*'|(?<![^\s(])/[^/]*/|[^\s()])+""")
_ASKS_FOR_CLOSED = re.compile(r"\b(status|end|uuid)[.:=]|\+(COMPLETED|DELETED|PARENT|TEMPLATE)\b")
_ASKS_FOR_WAITING = re.compile(r"\bwait[.:=]|WAITING|:waiting")
PLAIN_QUOTES = str.maketrans("“”‘’\N{NO-BREAK SPACE}", "\"\"'' ")

_ALWAYS = "description.any:"
_NEVER = "description.none:"


@dataclass(frozen=True)
class Filter:
    """Safe to pass as one argument. Only `check_filter` makes one from outside text."""

    text: str

    @property
    def asks_for_closed(self) -> bool:
        return bool(_ASKS_FOR_CLOSED.search(self.text))

    @property
    def asks_for_waiting(self) -> bool:
        return self.asks_for_closed or bool(_ASKS_FOR_WAITING.search(self.text))

    @property
    def words(self) -> list[str]:
        return _WORD.findall(self.text)

    def with_answers(self, truths: Mapping[str, bool]) -> "Filter":
        """With those words answered in advance. A tag's answer decides its minus form too."""
        negated = {f"-{word[1:]}": not truth for word, truth in truths.items() if word[0] == "+"}
        answers = {
            word: _ALWAYS if truth else _NEVER for word, truth in {**truths, **negated}.items()
        }
        return Filter(_WORD.sub(lambda word: answers.get(word[0], word[0]), self.text))


EVERY_TASK = Filter("")
NO_TASK = Filter(_NEVER)


def check_filter(typed: str) -> Filter:
    """Raises `CoachError` for anything that could reach settings or another task's fields."""
    text = typed.strip().translate(PLAIN_QUOTES)
    if len(text) > MAX_FILTER_CHARS:
        raise CoachError(f"A filter can have up to {MAX_FILTER_CHARS} characters.", remedy=HINT)
    bare = re.sub("[\"']", "", text)
    if _ESCAPES.search(text) or _OVERRIDE.search(bare) or _OTHER_TASKS_FIELD.search(bare):
        raise CoachError(
            "A filter cannot hold backslashes, line breaks, rc settings or another task's fields.",
            remedy=HINT,
        )
    depth = 0
    for character in text:
        depth += {"(": 1, ")": -1}.get(character, 0)
        if depth < 0:
            break
    if depth:
        raise CoachError("That filter's brackets do not pair up.", remedy=HINT)
    text = re.sub(r"(?<![^\s(])(?:not|NOT|!)\s+\+(?=\S)", "-", text)
    return Filter(_WORD.sub(lambda word: _normalized(word[0]), text).strip())


def _normalized(word: str) -> str:
    """Rewrites the spellings that Taskwarrior would silently get wrong."""
    if word in ("OR", "AND", "XOR"):
        return word.lower()
    if re.fullmatch(r"(?i)(due|end|wait|scheduled|status)(\.[a-z]+)?:[a-z]+", word):
        return word.lower()  # Phones add capitals.
    if re.fullmatch(r"limit:\w+", word):
        return ""
    if re.fullmatch(r'"[^"]* [^"]*"', word):
        return f"description.has:{word}"
    if tag := re.fullmatch(r"([+-])(\w+(?:-\w+)+)", word):
        # 2.6 reads the hyphen as a minus sign.
        return f'tags {"~" if tag[1] == "+" else "!~"} "(^|,){tag[2]}(,|$)"'
    if (short := re.match(r"(pr[oi][a-z]*)[.:]", word)) and (
        field := next((f for f in ("project", "priority") if f.startswith(short[1])), None)
    ):
        # A UDA such as `progress` or `price` would make the short form ambiguous.
        word = field + word.removeprefix(short[1])
    if project := re.fullmatch(r"(pro\w*(?:\.\w+)?:)([a-z]+)", word):
        # Unquoted, a project called `due` or `end` is read as that field.
        return f'{project[1]}"{project[2]}"'
    return word
