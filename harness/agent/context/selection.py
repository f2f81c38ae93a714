"""Which tasks of a long list the model is shown."""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from datetime import datetime

from harness.agent.context.markup import Fields, data, element, fields_of, whole_element
from harness.common.ids import TaskId
from harness.common.words import clip
from harness.tasks.relevance import Relevance
from harness.tasks.search import named_in, words_of
from harness.tasks.task import Task
from harness.tasks.tasklist import TaskList

WHOLE_UP_TO = 60
MAX_BYTES = 9_000
"""For a list past `WHOLE_UP_TO`. Wordy tasks make it hold fewer."""
SAMPLES_UP_TO = 4_000
"""Bytes. With more live work than that, samples of the rest would not be used."""
MIN_TITLE_WORDS = 3
"""A shorter title may stand in a message by chance."""
MAX_BLOCKERS = 3
MAX_NAMES = 40
MAX_WAITING = 15

SHARES = {
    Relevance.STARTED: 10,
    Relevance.TODAY: 20,
    Relevance.JUST_OVERDUE: 5,
    Relevance.SOON: 10,
    Relevance.HIGH_PRIORITY: 10,
    Relevance.COMING_UP: 5,
    Relevance.ANY_TIME: 2,
    Relevance.BACKLOG: 2,
}
"""The room is shared in these proportions, so that no crowded group shuts another out. A group
that is not live work gets this many samples at most."""
GROUP_NAMES = {
    Relevance.STARTED: "started",
    Relevance.TODAY: "for today",
    Relevance.JUST_OVERDUE: "overdue by up to a week",
    Relevance.SOON: "for the next 3 days",
    Relevance.HIGH_PRIORITY: "of high priority",
    Relevance.COMING_UP: "for the next 2 weeks",
    Relevance.ANY_TIME: "undated or for later",
    Relevance.BACKLOG: "long overdue",
    Relevance.HIDDEN: "hidden until later",
}


def select(
    tasks: TaskList, required: Iterable[Task], now: datetime
) -> dict[Task, tuple[Fields, str]]:
    """Each selected task with its fields and its element, the most relevant first."""
    ranking = tasks.ranking(now)
    is_long = len(ranking.order) > WHOLE_UP_TO

    def written(task: Task) -> tuple[Fields, str]:
        fields = fields_of(task, tasks, now)
        is_far = is_long and ranking.relevance[task.uuid] == Relevance.COMING_UP
        return fields, whole_element(task, tasks, now, fields, is_far=is_far)

    if not is_long:
        return {task: written(task) for task in ranking.order}
    lines = {task: written(task) for task in with_blockers(required, tasks)}
    size = sum(len(line.encode()) for _, line in lines.values())
    in_turn = _in_turn(tasks, now)
    samples = [task for task in in_turn if ranking.relevance[task.uuid] > Relevance.COMING_UP]
    current = [task for task in in_turn if task not in samples]
    for wanted, limit in ((current, MAX_BYTES), (samples, SAMPLES_UP_TO)):
        for task in with_blockers(wanted, tasks):
            if size >= limit:
                break
            if task not in lines:
                lines[task] = written(task)
                size += len(lines[task][1].encode())
    return {task: lines[task] for task in ranking.order if task in lines}


def mentioned_in(message: str, tasks: TaskList) -> list[Task]:
    """A title that is given whole needs no guesses from its single words."""
    guesses, rest = named_in(message, tasks), message
    titles: list[set[str]] = []
    for task in sorted(guesses, key=lambda task: -len(task.description)):
        if len(words := set(words_of(task.description))) >= MIN_TITLE_WORDS:
            rest, times = re.subn(rf"(?i)(?<!\w){re.escape(task.description)}(?!\w)", " ", rest)
            titles += [words] if times else []
    if not titles:
        return guesses
    # One that has all the words of the title may be the one that they mean.
    alike = [t for t in guesses if any(each <= set(words_of(t.description)) for each in titles)]
    return list(dict.fromkeys([*alike, *named_in(rest, tasks)]))


def with_blockers(selected: Iterable[Task], tasks: TaskList) -> Iterator[Task]:
    """So that a `blocked_by` names a task that the model can see."""
    for task in selected:
        yield task
        blockers = [tasks.tasks[uuid] for uuid in task.depends if uuid in tasks.tasks]
        yield from blockers[:MAX_BLOCKERS]


def left_out(tasks: TaskList, shown: Collection[TaskId], now: datetime) -> list[str]:
    relevance = tasks.ranking(now).relevance
    groups = Counter(group for uuid, group in relevance.items() if uuid not in shown)
    listed = ", ".join(f"{groups[group]} {GROUP_NAMES[group]}" for group in sorted(groups))
    return [element("left-out", listed, count=groups.total())] if groups else []


def names_in_use(tasks: TaskList) -> Iterator[str]:
    """Projects and tags, the commonest first, each with its number of open tasks."""
    used = {
        "projects": Counter(task.project for task in tasks.open if task.project),
        "tags": Counter(tag for task in tasks.open for tag in task.tags),
    }
    for kind, names in used.items():
        listed = [f"{clip(name, 60)} ({number})" for name, number in names.most_common(MAX_NAMES)]
        if rest := len(names) - len(listed):
            listed.append(f"and {rest} rarer ones")
        if listed:
            yield element(f"{kind}-in-use", data(", ".join(listed)))


def waiting_for(tasks: TaskList) -> Iterator[str]:
    """Such tasks are hidden until the day to chase, so a long list would leave them out."""
    waiting = [task for task in tasks.open if task.waiting_for]
    if waiting:
        listed = (f"{tasks.short(t.uuid)} {clip(t.waiting_for, 30)}" for t in waiting[:MAX_WAITING])
        yield element("waiting-for", data(", ".join(listed)), count=len(waiting))


def _in_turn(tasks: TaskList, now: datetime) -> list[Task]:
    ranking = tasks.ranking(now)
    taken: Counter[Relevance] = Counter()
    turns: dict[Task, float] = {}
    for task in ranking.order:
        group = ranking.relevance[task.uuid]
        if group.is_live or taken[group] < SHARES.get(group, 0):
            turns[task] = taken[group] / SHARES[group]
            taken[group] += 1
    return sorted(turns, key=turns.__getitem__)
