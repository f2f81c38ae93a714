"""Finding tasks by the words that people use for them."""

import re
import unicodedata
from collections import defaultdict
from itertools import accumulate
from weakref import WeakKeyDictionary

from harness.store.full_text import UNSTROKED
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
FILLERS = frozenset({"the", "a", "an", "my", "to", "for", "of", "and", "with", "in", "on", "at"})
STEM = 5
"""Words that begin alike for this long count as the same: "invoice" and "invoices"."""
MAX_NAMED = 8
MAX_WORDS = 200
_ACCENTS = re.compile("[\u0300-\u036f\u0591-\u05c7\u064b-\u065f]")
_PLAIN = UNSTROKED | str.maketrans("’", "'")
_INSIDE_A_WORD = re.compile(r"(?<=[^\W\d])['-](?=[^\W\d])")
# Japanese has no spaces, but its words mostly end where the script changes.
_WORD = re.compile(
    r"[\u4e00-\u9fff]+|[\u3041-\u309f]+|[\u30a1-\u30ff\u3099\u309a]+"
    r"|(?:[^\W\u3041-\u30ff\u4e00-\u9fff]|[\u0900-\u0963\u0966-\u0e7f])+(?:\+\+|#)?"
)

_search_texts: WeakKeyDictionary[TaskList, str] = WeakKeyDictionary()
"""A line for each open task. Searching one text is quicker than building an index, and smaller."""

NEARLY = 80


def words_of(text: str) -> list[str]:
    return _WORD.findall(folded(text))


def named_in(message: str, tasks: TaskList) -> list[Task]:
    """The open tasks that a message seems to be about, likeliest first."""
    if tasks not in _search_texts:
        listed = "\n".join(_searchable(task).replace("\n", " ") for task in tasks.open)
        _search_texts[tasks] = re.sub(r"[^\w\n]+|(?m:^|$)", " ", _unaccented(listed))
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
    """The titles with every typed word, and whether they hold them as whole words."""
    if same := [task for task in tasks if folded(task.description) == folded(typed)]:
        return same, True
    wanted = [word for word in words_of(typed) if word not in FILLERS]
    spelled = {task: words_of(task.description) for task in tasks} if wanted else {}
    # "Called mum" reports on "Call mum", and "Plan B" is not "Plan A".
    for needed in (words_of(typed), wanted):
        found = [task for task, words in spelled.items() if all(_is_in(w, words) for w in needed)]
        if found:
            return found, needed[-1] == words_of(typed)[-1]
    begun = [
        task
        for task, words in spelled.items()
        if all(any(_begins(want, word) for word in words) for want in wanted)
    ]
    return begun, False


def near_misses(typed: str, tasks: list[Task]) -> list[Task]:
    from rapidfuzz import fuzz, process

    wanted = " ".join(words_of(typed))
    choices = {task: " ".join(words_of(task.description)) for task in tasks} if wanted else {}
    near = process.extract(wanted, choices, scorer=fuzz.partial_ratio, score_cutoff=75)
    return [task for _, _, task in near]


def near_duplicates(added: list[Task], tasks: TaskList) -> dict[Task, Task]:
    """For each new task, an older open one that reads nearly the same."""
    from rapidfuzz import fuzz, process

    new = {uuid for task in added for uuid in (task.uuid, task.parent) if uuid}
    older = [task for task in tasks.open if not new.intersection((task.uuid, task.parent))]
    titles = [folded(task.description) for task in older]
    best = (
        (
            task,
            process.extractOne(
                folded(task.description), titles, scorer=fuzz.token_sort_ratio, score_cutoff=NEARLY
            ),
        )
        for task in added
    )
    return {task: older[found[2]] for task, found in best if found}


def _is_in(typed: str, words: list[str]) -> bool:
    verb = words[0] if words and len(words[0]) > 2 else None
    return typed in words or bool(verb and typed == f"{verb.removesuffix('e')}ed")


def _begins(typed: str, word: str) -> bool:
    return word == typed or (len(typed) >= 3 and not typed.isdigit() and word.startswith(typed))


def folded(text: str) -> str:
    """Without case or accents, and with "e-mail" and "don't" as one word each."""
    return _INSIDE_A_WORD.sub("", _unaccented(text))


def _unaccented(text: str) -> str:
    if text.isascii():
        return text.lower()
    return _ACCENTS.sub("", unicodedata.normalize("NFKD", text)).casefold().translate(_PLAIN)


def _starts(message: str) -> set[str]:
    """How each significant word appears in `_search_texts`: whole, or by its stem."""
    words = (word for word in re.findall(r"\w+", _unaccented(message)) if word not in STOP_WORDS)
    return {
        f" {word} " if word.isdigit() or len(word) < STEM else f" {word[:STEM]}"
        for word in words
        if len(word) > 2 or not word.isalpha()
    }


def _lines_with(start: str, text: str) -> set[int]:
    newlines = (before.count("\n") for before in text.split(start)[:-1])
    return set(accumulate(newlines))
