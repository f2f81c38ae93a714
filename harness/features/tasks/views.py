"""Lists of tasks, the panel, and one task in full."""

from collections import Counter
from collections.abc import Iterator
from datetime import datetime
from functools import partial

from harness.common.words import clip, count, full_date
from harness.features.memory.buttons import OPEN_MEMORIES
from harness.features.tasks.buttons import MOVE_MENU
from harness.features.tasks.forms import ADD_TASK, EDIT_TASK
from harness.messages.navigation import PANEL, page_button, page_of, paging
from harness.messages.reply import (
    ActionType,
    Button,
    Choices,
    Part,
    Reply,
    Span,
    extra,
    reply,
    text,
)
from harness.messages.utf16 import utf16_length
from harness.people.person import Actor
from harness.tasks.cards import (
    DETAILS,
    STOP_WAITING,
    WAIT_FOR,
    ButtonSet,
    done_button,
    menu_button,
    start_or_stop_button,
    task_card,
)
from harness.tasks.describe import MAX_TITLE_CHARS, chip_of, field_text, label
from harness.tasks.reader import TaskReader
from harness.tasks.relevance import Relevance
from harness.tasks.task import Task
from harness.tasks.tasklist import TaskList
from harness.taskwarrior.records import DATE_FIELDS

LIST = ActionType[str, str]("list")
"""Takes a filter and a page."""
DETAIL_BUTTONS = ButtonSet(
    "details",
    lambda chip: (
        done_button(chip),
        start_or_stop_button(chip),
        menu_button("Move", chip, MOVE_MENU),
        EDIT_TASK.button("Edit", chip.uuid),
    ),
    is_for_details=True,
)
LIST_PAGE = 10
PANEL_PAGE = 8
PANEL_TITLES = 2100
"""UTF-16 units for the titles and projects of a page, since the panel is only ever one message."""
MAX_PROJECTS = 6
GROUPS = {
    Relevance.STARTED: "Active",
    Relevance.TODAY: "Today",
    Relevance.JUST_OVERDUE: "Just overdue",
    Relevance.SOON: "Next few days",
    Relevance.HIGH_PRIORITY: "High priority",
    Relevance.COMING_UP: "Upcoming",
    Relevance.ANY_TIME: "Any time",
    Relevance.BACKLOG: "Backlog",
    Relevance.HIDDEN: "Hidden",
    None: "Closed",
}


async def task_list(reader: TaskReader, actor: Actor, wanted: str = "", at: str = "0") -> Reply:
    """It has no view: a task finished later is struck out where it stands."""
    found = await reader.find(actor, wanted)
    tasks, now = await reader.list_of(actor), actor.now
    if not found:
        return reply(f"No task matches {wanted}." if wanted else _why_empty(tasks))
    page, last = page_of(len(found), LIST_PAGE, at)
    heading = _heading(count(len(found), "task"), wanted)
    return reply(
        *_grouped(heading, found, page, LIST_PAGE, tasks, now),
        *_damage(tasks),
        *paging(page, last, partial(LIST, wanted)),
    )


async def panel(reader: TaskReader, actor: Actor, wanted: str = "", at: str = "0") -> Reply:
    tasks, now = await reader.list_of(actor), actor.now
    # A project button needs no export: Taskwarrior's own match would also take in `workshop`.
    project = wanted.removeprefix("@") if wanted.startswith("@") else None
    found = await reader.find(actor, "" if project else wanted)
    if project:
        found = [task for task in found if task.project.partition(".")[0] == project]
    widths = (
        utf16_length(task.description[:MAX_TITLE_CHARS] + task.project[:60]) for task in found
    )
    size = min(PANEL_PAGE, PANEL_TITLES // max([1, *widths]))
    page, last = page_of(len(found), size, at)
    heading = _heading("Your tasks", project or wanted)
    parts = list(_grouped(heading, found, page, size, tasks, now, always=True))
    if not found:
        parts.append(text("Nothing here." if wanted else _why_empty(tasks)))
    parts += [*_damage(tasks), *paging(page, last, partial(PANEL, wanted))]
    if switches := _project_buttons(tasks, wanted):
        parts.append(Choices(extra(*switches)))
    parts.append(
        Choices((ADD_TASK.button("＋ Add a task"), *extra(OPEN_MEMORIES.button("Memory"))))
    )
    return reply(*parts, view=PANEL(wanted, str(page)))


async def details(reader: TaskReader, actor: Actor, uuid: str) -> Reply:
    task = (await reader.require(actor, [uuid]))[uuid]
    tasks, now = await reader.list_of(actor), actor.now
    lines: list[Part] = [text(task.description)] if len(task.description) > MAX_TITLE_CHARS else []
    card = task_card(task, tasks, now, DETAIL_BUTTONS)
    # The card has the project, and an open task's due date and high priority.
    facts = [
        f"{label(name)}: {value}"
        for name in ("priority", "tags", *DATE_FIELDS, "recur", *task.udas)
        if (value := field_text(task, name, now))
        if not (task.is_open and (name == "due" or (name, value) == ("priority", "H")))
    ]
    for name, word in (("entry", "Added"), ("start", "Started"), ("end", "Ended")):
        if moment := task.moment(name):
            facts.append(f"{word}: {full_date(moment, now)}")
    lines.append(text("\n".join(facts)))
    for blocker in filter(None, map(tasks.tasks.get, task.depends)):
        lines.append(text("Waits for ", chip_of(blocker, tasks, now)))
    lines += [text(note, style="quote") for note in task.notes]
    if task.is_open:
        back = (STOP_WAITING.button("Back with me", task.uuid),) if task.waiting_for else ()
        lines.append(Choices((WAIT_FOR.button("Waiting for…", task.uuid), *back)))
    return reply(card, *lines, view=DETAILS(task.uuid))


def _grouped(
    heading: str,
    found: list[Task],
    page: int,
    size: int,
    tasks: TaskList,
    now: datetime,
    *,
    always: bool = False,
) -> Iterator[Part]:
    """One page. A list of several pages leads with the counts of all its groups."""
    relevance = tasks.ranking(now).relevance
    groups = [GROUPS[relevance.get(task.uuid)] for task in found]
    sizes, previous = Counter(groups), ""
    is_long = len(found) > size and len(sizes) > 1
    counts = ", ".join(f"{n:,} {name.lower()}" for name, n in sizes.items())
    first, (_, last) = page * size, page_of(len(found), size, str(page))
    yield (
        text(Span(heading, bold=True), f": {counts}") if is_long else text(heading, style="heading")
    )
    for at, task in enumerate(found[first : first + size], first):
        if (always or is_long) and groups[at] != previous:
            previous = groups[at]
            yield text(Span(previous if is_long else f"{previous} · {sizes[previous]}", bold=True))
        yield task_card(task, tasks, now, number=at + 1)
    if last:
        yield text(f"Page {page + 1} of {last + 1}", style="aside")


def _heading(title: str, wanted: str) -> str:
    return " · ".join(filter(None, [title, clip(wanted, 60)]))


def _damage(tasks: TaskList) -> list[Part]:
    if not tasks.damaged:
        return []
    others = f" {len(tasks.damaged)} tasks are damaged in all." if tasks.damaged[1:] else ""
    return [text(f"{tasks.damaged[0]}.{others} `task edit` can mend it.", style="aside")]


def _why_empty(tasks: TaskList) -> str:
    hidden = f"Nothing for now. /tasks +WAITING shows {count(len(tasks.open), 'hidden task')}."
    return hidden if tasks.open else "No open tasks. Add one with /add."


def _project_buttons(tasks: TaskList, wanted: str) -> tuple[Button, ...]:
    projects = Counter(task.project.partition(".")[0] for task in tasks.open if task.project)
    names = sorted(name for name, _ in projects.most_common(MAX_PROJECTS))
    offered = [("All", ""), *((clip(name, 24), f"@{name}") for name in names)]
    return tuple(page_button(name, PANEL(to, "0")) for name, to in offered if to != wanted)
