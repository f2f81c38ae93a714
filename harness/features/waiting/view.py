"""What the person is waiting for, by whom."""

from collections import Counter
from datetime import datetime
from functools import partial

from harness.common.words import and_more, count, day_of, one_line
from harness.messages.navigation import page_of, paging
from harness.messages.reply import ActionType, Part, Reply, reply, text
from harness.people.person import Actor
from harness.tasks.cards import WAITING_BUTTONS, task_card
from harness.tasks.reader import TaskReader
from harness.tasks.search import folded
from harness.tasks.task import Task
from harness.tasks.waiting_for import SOMEONE

WAITING = ActionType[str, str]("waiting")
"""Takes part of a name, and a page."""
PAGE = 8
EXAMPLE = "Jonas contract thu"


async def waiting_list(reader: TaskReader, actor: Actor, who: str = "", at: str = "0") -> Reply:
    tasks, now = await reader.list_of(actor), actor.now
    found = [t for t in tasks.open if t.waiting_for and folded(who) in folded(t.waiting_for)]
    found.sort(key=lambda t: (t.waiting_for == SOMEONE, folded(t.waiting_for), _start(t, now)))
    page, last = page_of(len(found), PAGE, at)
    empty = f"You are not waiting for {who or 'anyone'}. To note it: /waiting {EXAMPLE}"
    people = Counter(one_line(task.waiting_for, 30) for task in found)
    lead = f"Waiting for {count(len(found), 'thing')}"
    parts: list[Part] = [text(lead, style="heading") if found else text(empty)]
    if last:
        most = ", ".join(f"{name} {n}" for name, n in people.most_common(PAGE))
        parts.append(text(most + and_more(len(people), PAGE), style="aside"))
    for number, task in enumerate(found[page * PAGE :][:PAGE], page * PAGE + 1):
        note = _how_long(task, now)
        parts.append(task_card(task, tasks, now, WAITING_BUTTONS, number=number, note=note))
    return reply(*parts, *paging(page, last, partial(WAITING, who)), view=WAITING(who, str(page)))


def _start(task: Task, now: datetime) -> datetime:
    return task.waiting_since or task.moment("entry") or now


def _how_long(task: Task, now: datetime) -> str:
    """A task that was marked in a shell does not say since when."""
    days = (now.date() - day_of(_start(task, now), now)).days
    if task.waiting_since:
        return f"For {count(days, 'day')} now" if days > 0 else "Since today"
    return f"Added {count(days, 'day')} ago" if days > 0 else "Added today"
