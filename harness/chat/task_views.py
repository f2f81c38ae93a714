"""Lists of tasks, the panel, and one task in full."""

from collections import Counter
from math import ceil

from harness.chat.coach import Coach
from harness.messages.pages import utf16_length
from harness.messages.reply import Action, Button, Choices, Part, Reply, Span, button, reply, text
from harness.messages.words import clip, count, full_date
from harness.people.person import Actor
from harness.tasks.cards import task_card
from harness.tasks.describe import LONGEST_TITLE, chip_of, field_text, label
from harness.tasks.relevance import Relevance
from harness.tasks.task import DATE_FIELDS
from harness.tasks.tasklist import TaskList

LIST_PAGE = 10
PANEL_PAGE = 8
PANEL_TITLES = 2100
"""UTF-16 units for the titles and projects of a page, since the panel is only ever one message."""
MOST_PROJECTS = 6
GROUPS = {
    Relevance.STARTED: "Active",
    Relevance.TODAY: "Today",
    Relevance.JUST_OVERDUE: "Overdue",
    Relevance.SOON: "Next few days",
    Relevance.HIGH_PRIORITY: "High priority",
    Relevance.COMING_UP: "Upcoming",
    Relevance.ANY_TIME: "Any time",
    Relevance.BACKLOG: "Backlog",
    Relevance.HIDDEN: "Hidden",
    None: "Closed",
}


def page_of(length: int, size: int, asked: str) -> tuple[int, int]:
    """The nearest page that exists, and the last. Both count from 0."""
    last = max(ceil(length / size) - 1, 0)
    return min(int(asked), last), last


def paging(page: int, last: int, view: str, *args: str) -> list[Part]:
    turns = [("‹ Previous", page - 1), ("Next ›", page + 1)]
    buttons = [button(name, "turn", view, *args, str(to)) for name, to in turns if 0 <= to <= last]
    return [Choices(tuple(buttons))] if buttons else []


async def task_list(coach: Coach, actor: Actor, wanted: str = "", at: str = "0") -> Reply:
    """It has no view: a task finished later is struck out where it stands."""
    found = await coach.tasks.find(actor, wanted)
    tasks, now = await coach.tasks.list(actor), actor.now
    if not found:
        return reply(f"No task matches {wanted}." if wanted else _why_empty(tasks))
    page, last = page_of(len(found), LIST_PAGE, at)
    first = page * LIST_PAGE
    cards = [
        task_card(task, tasks, now, number=number)
        for number, task in enumerate(found[first : first + LIST_PAGE], first + 1)
    ]
    heading = _heading(count(len(found), "task"), wanted, page, last)
    return reply(
        text(Span(heading, bold=True)), *cards, *_damage(tasks), *paging(page, last, "list", wanted)
    )


async def panel(coach: Coach, actor: Actor, wanted: str = "", at: str = "0") -> Reply:
    tasks, now = await coach.tasks.list(actor), actor.now
    # A project button needs no export: Taskwarrior's own match would also take in `workshop`.
    project = wanted.removeprefix("@") if wanted.startswith("@") else None
    found = await coach.tasks.find(actor, "" if project else wanted)
    if project:
        found = [task for task in found if task.project.partition(".")[0] == project]
    group_of = tasks.ranking(now).relevance.get
    sizes = Counter(group_of(task.uuid) for task in found)
    widths = (utf16_length(task.description[:LONGEST_TITLE] + task.project[:60]) for task in found)
    size = min(PANEL_PAGE, PANEL_TITLES // max([1, *widths]))
    page, last = page_of(len(found), size, at)
    heading = _heading("Your tasks", project or wanted, page, last)
    parts: list[Part] = [text(heading, style="heading")]
    first, previous = page * size, ""
    for number, task in enumerate(found[first : first + size], first + 1):
        if GROUPS[group := group_of(task.uuid)] != previous:
            parts.append(text(Span(f"{GROUPS[group]} · {sizes[group]}", bold=True)))
            previous = GROUPS[group]
        parts.append(task_card(task, tasks, now, number=number))
    if not found:
        parts.append(text("Nothing here." if wanted else _why_empty(tasks)))
    parts += [*_damage(tasks), *paging(page, last, "panel", wanted)]
    if switches := _project_buttons(tasks, wanted):
        parts.append(Choices(switches))
    parts.append(Choices((button("＋ Add a task", "add_task"), button("Memory", "open_memories"))))
    return reply(*parts, view=Action("panel", (wanted, str(page))))


async def details(coach: Coach, actor: Actor, uuid: str) -> Reply:
    task = (await coach.tasks.require(actor, [uuid]))[uuid]
    tasks, now = await coach.tasks.list(actor), actor.now
    lines: list[Part] = [text(task.description)] if len(task.description) > LONGEST_TITLE else []
    facts = [
        f"{label(name)}: {value}"
        for name in ("project", "priority", "tags", *DATE_FIELDS, "recur", *task.udas)
        if (value := field_text(task, name, now))
    ]
    for name, word in (("entry", "Added"), ("start", "Started"), ("end", "Ended")):
        if moment := task.moment(name):
            facts.append(f"{word}: {full_date(moment, now)}")
    lines.append(text("\n".join(facts)))
    for blocker in filter(None, map(tasks.tasks.get, task.depends)):
        lines.append(text("Waits for ", chip_of(blocker, tasks, now)))
    lines += [text(note, style="quote") for note in task.notes]
    return reply(task_card(task, tasks, now, "details"), *lines, view=Action("details", (uuid,)))


def _heading(title: str, wanted: str, page: int, last: int) -> str:
    position = f"page {page + 1} of {last + 1}" if last else ""
    return " · ".join(filter(None, [title, clip(wanted, 60), position]))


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
    names = sorted(name for name, _ in projects.most_common(MOST_PROJECTS))
    offered = [("All", ""), *((clip(name, 24), f"@{name}") for name in names)]
    return tuple(button(name, "turn", "panel", to, "0") for name, to in offered if to != wanted)
