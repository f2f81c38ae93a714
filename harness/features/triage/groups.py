"""The backlog in small groups, like with like."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass

from harness.common.words import one_line
from harness.tasks.describe import title
from harness.tasks.search import FILLERS, words_of
from harness.tasks.service import MAX_TASKS_PER_CALL
from harness.tasks.task import Task

GROUP_SIZE = 8
IMPORTED = re.compile(
    r"(github|gitlab|gitea|gitbug|bitbucket|gerrit|pagure|phabricator|jira|youtrack|redmine|trac"
    r"|bugzilla|bts|ado|linear|taiga|pivotal|versionone|teamwork|clickup|kanboard|trello|todoist"
    r"|nextclouddeck|logseq|gmail)\w*(url|id|number|key)"
)
"""The UDAs by which bugwarrior and its like find their tasks again."""
LIKENESSES: tuple[Callable[[Task], Iterable[str]], ...] = (
    lambda task: [task.project] if task.project else [],
    lambda task: [task.project.partition(".")[0]] if task.project else [],
    lambda task: [f"+{tag}" for tag in task.tags],
    lambda task: [f"“{w}”" for w in words_of(task.description) if len(w) > 3 and w not in FILLERS],
)
"""The closest first. Each gives the names of the groups that a task could join."""


@dataclass(frozen=True)
class Group:
    name: str
    tasks: Sequence[Task]


def source_of(task: Task) -> str:
    """The service that another tool copies it from, if any."""
    return next((found[1] for name in task.udas if (found := IMPORTED.fullmatch(name))), "")


def groups(backlog: Sequence[Task]) -> Iterator[Group]:
    """Missed repeats, the overdue, the stale, and last what other tools own."""
    own = [task for task in backlog if not source_of(task)]
    for series in dict.fromkeys(task.parent for task in own if task.parent):
        missed = [task for task in own if task.parent == series]
        missed.sort(key=lambda task: task.record.get("due", ""))
        yield Group(f"Missed repeats of “{title(missed[0])}”", missed[:MAX_TASKS_PER_CALL])
    single = [task for task in own if not task.parent]
    yield from _alike("Overdue", [task for task in single if task.due])
    yield from _alike("Untouched for over a month", [task for task in single if not task.due])
    for source in sorted({source_of(task) for task in backlog} - {""}):
        yield from _alike(f"From {source}", [task for task in backlog if source_of(task) == source])


def _alike(kind: str, tasks: list[Task]) -> Iterator[Group]:
    """The largest groups first. A task with no fellow is tried at the next likeness."""
    for likeness in LIKENESSES:
        names = {task: dict.fromkeys(likeness(task)) for task in tasks}
        while sizes := Counter(name for task in tasks for name in names[task]):
            ((name, size),) = sizes.most_common(1)
            if size == 1:
                break
            members = [task for task in tasks if name in names[task]][:GROUP_SIZE]
            yield Group(f"{kind} · {one_line(name, 60)}", members)
            tasks = [task for task in tasks if task not in members]
    for first in range(0, len(tasks), GROUP_SIZE):
        yield Group(kind, tasks[first : first + GROUP_SIZE])
