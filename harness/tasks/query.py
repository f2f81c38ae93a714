"""What was typed into a search: plain words, days, and parts of a Taskwarrior filter."""

import re
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from functools import partial
from itertools import pairwise

from harness.common.errors import CoachError
from harness.common.words import day_of
from harness.dates.day_ranges import DayRange, read_day_ranges
from harness.dates.days import DateOrder, in_order
from harness.dates.spelling import tidy
from harness.dates.stored import SOMEDAY, to_iso
from harness.dates.when import parse_when
from harness.tasks.search import FILLERS, folded, words_of
from harness.tasks.task import BUILT_IN, Task
from harness.tasks.tasklist import TaskList
from harness.taskwarrior.filters import (
    EVERY_TASK,
    MAX_FILTER_CHARS,
    PLAIN_QUOTES,
    Filter,
    check_filter,
)

Predicate = Callable[[Task], bool]

MAX_PHRASE_WORDS = 6
_OPERATOR = re.compile(r"(?i)x?or|not|!|[<>]=?|[!=]?[=~]=?")
_TERM = re.compile(
    r"[+-][^\W\d].*|[+-]@.+|/.+/|[A-Za-z_][\w.]*[:=<>~](?!//).+|\d+(?:[,-]\d+)*,\d+"
    r"|(?=.*\d)[0-9a-f]{8}(?:-[0-9a-f-]+)?"
)
_CLOSED = {"done": "completed", "completed": "completed", "finished": "completed"}
_STATES = {word: f"status:{status}" for word, status in _CLOSED.items()} | {
    "waiting": "+WAITING",
    "blocked": "+BLOCKED",
    "started": "+ACTIVE",
}
_NEGATIONS = frozenset({"not", "except", "without"})
_ASKING = frozenset({"all", "tasks", "task", "what", "whats", "is", "are", "show", "due"})
_ONLY_A_TIME = re.compile(r"(?:due|overdue|today|tomorrow|yesterday|this|next)\b")


@dataclass(frozen=True)
class Query:
    filter: Filter
    """For Taskwarrior."""
    readings: tuple[tuple[Predicate, ...], ...] = ()
    """Of the plain words, if there are any. A task has to pass every test of one."""
    asks_for_someday: bool = False
    """Such tasks are hidden, and must be searched too."""

    def narrow(self, tasks: Iterable[Task]) -> list[Task]:
        return [
            task
            for task in tasks
            if not self.readings or any(all(test(task) for test in each) for each in self.readings)
        ]


@dataclass(frozen=True)
class _Part:
    test: Predicate
    is_word: bool
    """Otherwise a phrase about a field, such as "this week" or "no project"."""


EVERYTHING = Query(EVERY_TASK)


def read_query(
    typed: str,
    tasks: TaskList,
    now: datetime,
    order: DateOrder | None = None,
    *,
    is_strict: bool = False,
) -> Query:
    """`is_strict` is for counting, where nobody sees that "PR" has also found "Priya"."""
    if len(typed) > MAX_FILTER_CHARS:
        return Query(check_filter(typed))
    text = _joined(typed.strip().translate(PLAIN_QUOTES), tasks)
    words = Filter(text).words
    terms = [word for word in words if _is_term(word, tasks)]
    operators = [word.lower() for word in words if _OPERATOR.fullmatch(word)]
    has_brackets = bool(re.search("[()]", text))
    if (terms and (operators or has_brackets)) or _is_expression(operators, has_brackets):
        # Its parts depend on each other, so all of it is Taskwarrior's.
        for term in set(terms):
            text = text.replace(term, _respelled(term, tasks, now, order))
        return Query(check_filter(text))
    plain = [word for word in words if word not in terms]
    terms = [_respelled(term, tasks, now, order) for term in terms]
    # A number that no title holds is Taskwarrior's id.
    if re.fullmatch(r"\d+(?:-\d+)?", text) and not any(map(_holds(text), tasks.open)):
        return Query(check_filter(text))
    state = next((word for word in plain if _key(word) in _STATES), None)
    is_in_title = len(plain) > 1 and any(map(_has_whole(plain), tasks.open))
    field = "due"
    if state and not is_in_title:
        at, term = plain.index(state), _STATES[_key(state)]
        if at and _key(plain[at - 1]) in _NEGATIONS:
            del plain[at - 1 : at + 1]
            # Finished tasks are left out already.
            terms += [] if _key(state) in _CLOSED else [term.replace("+", "-")]
        else:
            del plain[at]
            terms.append(term)
            field = "end" if _key(state) in _CLOSED else field
    choices: list[list[str]] = [[]]
    for word in plain:
        if word.lower() == "or" and len(plain) > 1:
            choices.append([])
        else:
            choices[-1].append(word)
    readings = _readings(
        [choice for choice in choices if choice], field, now, order, tasks, is_strict
    )
    asks_for_someday = "someday" in map(_key, plain)
    return Query(check_filter(" ".join(terms)), tuple(readings), asks_for_someday)


def _is_expression(operators: list[str], has_brackets: bool) -> bool:
    """Between plain words, "or" and "not" are understood here."""
    return bool(set(operators) - {"or", "not", "!"}) or (has_brackets and "or" in operators)


def _joined(text: str, tasks: TaskList) -> str:
    """Phones put a space after a colon."""

    def join(found: re.Match[str]) -> str:
        name, value = found[1].lower(), found[2]
        if "project".startswith(name):
            fits = any(folded(task.project).startswith(folded(value)) for task in tasks.open)
        else:
            fits = "priority".startswith(name) and value.upper() in tasks.priorities
        if name == "due" and not _OPERATOR.fullmatch(value) and value != "and":
            return f"due {value}"
        return f"{name}:{value}" if fits else found[0]

    return re.sub(r"(?<!\S)([A-Za-z]{3,}): +(\w[\w.]*)(?!\S)", join, text)


def _is_term(word: str, tasks: TaskList) -> bool:
    if not (empty := re.fullmatch(r"([A-Za-z_]\w*)(\.\w+)?[:=]", word)):
        return bool(_TERM.fullmatch(word)) and not word.isdigit()
    name = empty[1]
    return bool(empty[2]) or _is_field(name) or any(name in task.record for task in tasks.open)


def _is_field(name: str) -> bool:
    return len(name) > 2 and any(field.startswith(name.lower()) for field in BUILT_IN)


def _respelled(term: str, tasks: TaskList, now: datetime, order: DateOrder | None) -> str:
    """In the case and the form of date that Taskwarrior knows."""
    if not (found := re.fullmatch(r"(\w+)((?:\.\w+)?:)(.+)", term)) or not _is_field(found[1]):
        return term
    name, value = found[1].lower(), found[3]
    if "priority".startswith(name) and value not in tasks.priorities:
        value = next((each for each in tasks.priorities if each.lower() == value.lower()), value)
    elif "project".startswith(name):
        projects = {task.project for task in tasks.open}
        if not any(each.startswith(value) for each in projects):
            alike = (each for each in sorted(projects) if folded(each) == folded(value))
            value = next(alike, value)
    elif name in ("due", "scheduled", "wait", "until", "end", "entry") and re.fullmatch(
        r"\d\d?[./]\d\d?(?:[./]\d*)?", value
    ):
        value = to_iso(parse_when(value, now, order), now.tzinfo)
    return name + found[2].lower() + value


def _readings(
    choices: list[list[str]],
    field: str,
    now: datetime,
    order: DateOrder | None,
    tasks: TaskList,
    is_strict: bool,
) -> list[tuple[Predicate, ...]]:
    """With days as days, and, since "the Monday report" may be a title, as words too."""
    read = [_parts(words, field, now, order, tasks, is_strict) for words in choices]
    readings = [tuple(part.test for part in parts) for parts in _shared(read)]
    for words, parts in zip(choices, read, strict=True):
        has_words = any(part.is_word for part in parts)
        may_be_title = has_words or not any(_ONLY_A_TIME.match(_key(word)) for word in words)
        if may_be_title and not all(part.is_word for part in parts):
            readings.append((_has_whole(words),))
    return readings


def _shared(choices: list[list[_Part]]) -> list[list[_Part]]:
    """In "milk or eggs today" the day goes for both, as does the word in "work today or friday"."""
    sides = {side.is_word for a, b in pairwise(choices) for side in (*a[-1:], *b[:1])}
    if len(sides) != 1:
        return choices
    others = [[part for part in parts if part.is_word not in sides] for parts in choices]
    common = others[-1] or others[0]
    return [parts if own else parts + common for parts, own in zip(choices, others, strict=True)]


def _parts(
    words: list[str],
    field: str,
    now: datetime,
    order: DateOrder | None,
    tasks: TaskList,
    is_strict: bool,
) -> list[_Part]:
    may_negate = not any(map(_has_whole(words), tasks.open))
    parts: list[_Part] = []
    position, is_negated = 0, False
    while position < len(words):
        word, part = words[position], None
        for end in range(min(len(words), position + MAX_PHRASE_WORDS), position, -1):
            phrase = " ".join(words[position:end])
            if test := _phrase_test(tidy(in_order(phrase, order) if order else phrase), field, now):
                part, position = _Part(test, is_word=False), end
                break
        else:
            position += 1
            if may_negate and _key(word) in _NEGATIONS and position < len(words):
                is_negated = True
            elif _key(word) not in FILLERS | _ASKING:
                part = _Part(_holds(word, is_strict), is_word=True)
        if part:
            parts.append(_Part(partial(_fails, part.test), part.is_word) if is_negated else part)
            is_negated = False
    if parts or {"all", "tasks"} & set(map(_key, words)):
        return parts
    return [_Part(_holds(word, is_strict), is_word=True) for word in words]


def _fails(test: Predicate, task: Task) -> bool:
    return not test(task)


def _phrase_test(words: str, field: str, now: datetime) -> Predicate | None:
    if re.fullmatch(r"high[ -]priority|priority high", words):
        return lambda task: task.is_high_priority
    if found := re.fullmatch(r"(?:no|without(?: a)?) (project|priority|tag)s?", words):
        name = "tags" if found[1] == "tag" else found[1]
        return lambda task: not task.record.get(name)
    if words == "someday":
        is_named = _holds(words)
        return lambda task: (
            is_named(task)
            or any(when and when.year == SOMEDAY.year for when in (task.when("wait"), task.due))
        )
    if words == "due soon":
        words = "due next 7 days"
    if words in ("overdue", "over due", "past due"):
        return lambda task: task.is_overdue(now)
    if re.fullmatch(r"undated|(?:with )?no (?:due )?date|without (?:a )?(?:due )?date", words):
        return lambda task: task.due is None
    if words == "due":
        return lambda task: task.due is not None
    if found := re.fullmatch(r"(due|scheduled) (?:for )?(.+)", words):
        field, words = found[1], found[2]
    # An impossible date is searched for as words.
    with suppress(CoachError):
        if words and not words.isdigit() and (ranges := read_day_ranges(words, now)):
            return partial(_falls_in, ranges, field, now)
    return None


def _falls_in(ranges: tuple[DayRange, ...], field: str, now: datetime, task: Task) -> bool:
    when = task.moment(field) if field == "end" else task.when(field)
    return when is not None and any(first <= day_of(when, now) <= last for first, last in ranges)


def _holds(word: str, is_strict: bool = False) -> Predicate:
    """Anywhere in the title or a note, or as a tag, a level of the project or a custom field."""
    wanted = _key(word)
    inside = rf"(?<!\d){wanted}(?!\d)" if wanted.isdecimal() else re.escape(wanted)
    if is_strict and re.fullmatch("[a-z]{1,3}", wanted):
        inside = rf"(?<![a-z]){wanted}(?:e?s|{wanted[-1]}?(?:ed|ing))?(?![a-z])"
    pattern = re.compile("|".join([inside, *map(_whole, _singulars(wanted))]))
    bare = wanted.lstrip("#@") or wanted
    name = re.compile("|".join(map(_whole, [bare, *_singulars(bare)])))
    return lambda task: bool(
        pattern.search(folded("\n".join([task.description, *task.notes])))
        or name.search(folded(" ".join([task.project, *task.tags])).replace("_", " "))
        or word in task.tags
        or any(isinstance(value, str) and folded(value) == wanted for value in task.udas.values())
    )


def _whole(word: str) -> str:
    return rf"(?<!\w){re.escape(word)}(?!\w)"


def _singulars(word: str) -> list[str]:
    endings = (r"(?<=\w\w[^s])s$", ""), (r"(?:(?<=[sxz])|(?<=[cs]h))es$", ""), (r"(?<=..)ies$", "y")
    return [one for plural, end in endings if (one := re.sub(plural, end, word)) != word]


def _has_whole(words: list[str]) -> Predicate:
    wanted = set(words_of(" ".join(words)))
    return lambda task: wanted <= set(words_of(task.description))


def _key(word: str) -> str:
    return folded(word).strip("\"'.,:;!?") or folded(word)
