"""Finding tasks by the words that people use for them."""

import re
import unicodedata
from collections import defaultdict
from itertools import accumulate
from weakref import WeakKeyDictionary

from harness.tasks.task import Task
from harness.tasks.tasklist import TaskList

STOP_WORDS = frozenset(
    {
        *("the", "and", "for", "with", "that", "this", "what", "when"),
        *("from", "have", "about", "should", "today", "tomorrow", "task", "tasks"),
        *("done", "mark", "please", "can", "you", "are", "not", "all"),
        *("now", "how", "did", "get", "was", "out", "any"),
        *("finish", "last", "week", "left", "need", "add"),
    }
)
STEM = 5
"""Words that begin alike for this long count as the same: "invoice" and "invoices"."""
MAX_NAMED = 8
MAX_WORDS = 200
_ACCENTS = re.compile("[\u0300-\u036f\u0591-\u05c7\u064b-\u065f]")

_search_texts: WeakKeyDictionary[TaskList, str] = WeakKeyDictionary()
"""A line for each open task. Searching one text is quicker than building an index, and smaller."""


def words_of(text: str) -> list[str]:
    return re.findall(r"\w+", _folded(text))


def named_in(message: str, tasks: TaskList) -> list[Task]:
    """The open tasks that a message seems to be about, likeliest first."""
    if tasks not in _search_texts:
        listed = "\n".join(_searchable(task).replace("\n", " ") for task in tasks.open)
        _search_texts[tasks] = re.sub(r"[^\w\n]+|(?m:^|$)", " ", _folded(listed))
    starts = sorted(_starts(message))[:MAX_WORDS]
    sharing = [lines for start in starts if (lines := _lines_with(start, _search_texts[tasks]))]
    weights = [1 / len(lines) for lines in sharing]
    picked: list[int] = []
    for _ in range(MAX_NAMED):
        scores: defaultdict[int, float] = defaultdict(float)
        for lines, weight in zip(sharing, weights, strict=True):
            for line in lines.difference(picked):
                scores[line] += weight
        if not scores:
            break
        picked.append(max(scores, key=scores.__getitem__))
        # Matched words lose weight, so that each subject of a message finds a task.
        weights = [w / 10 if picked[-1] in s else w for s, w in zip(sharing, weights, strict=True)]
    return [tasks.open[line] for line in picked]


def _searchable(task: Task) -> str:
    udas = (value[:60] for value in task.udas.values() if isinstance(value, str))
    return " ".join([task.description, task.project, *task.tags, *udas])


def matching(typed: str, tasks: list[Task]) -> tuple[list[Task], bool]:
    """Tasks with every typed word, or else near misses; and whether the match is exact."""
    wanted = words_of(typed)
    spelled = {task: words_of(task.description) for task in tasks}
    if same := [task for task in tasks if task.description.casefold() == typed.casefold()]:
        return same, True
    found = [
        task
        for task, words in spelled.items()
        if wanted and all(any(_is_form_of(want, word) for word in words) for want in wanted)
    ]
    if found:
        return found, True
    from rapidfuzz import fuzz, process

    choices = {task: " ".join(words) for task, words in spelled.items()}
    near = process.extract(" ".join(wanted), choices, scorer=fuzz.partial_ratio, score_cutoff=75)
    return [task for _, _, task in near], False


def _is_form_of(typed: str, word: str) -> bool:
    return word == typed or (len(typed) >= 3 and not typed.isdigit() and word.startswith(typed))


def _folded(text: str) -> str:
    """Without case or accents."""
    return _ACCENTS.sub("", unicodedata.normalize("NFKD", text)).casefold()


def _starts(message: str) -> set[str]:
    """How each significant word appears in `_search_texts`: whole, or by its stem."""
    words = (word for word in words_of(message) if word not in STOP_WORDS)
    return {
        f" {word} " if word.isdigit() or len(word) < STEM else f" {word[:STEM]}"
        for word in words
        if len(word) > 2 or not word.isalpha()
    }


def _lines_with(start: str, text: str) -> set[int]:
    newlines = (before.count("\n") for before in text.split(start)[:-1])
    return set(accumulate(newlines))
