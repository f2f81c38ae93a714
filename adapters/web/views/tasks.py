"""The sidecar, one task in full, and its editor."""

import re
from collections import Counter
from dataclasses import asdict

from adapters.web.backend import Backend
from adapters.web.views.view import TASK, PageView, Query
from adapters.web.wire import Json, drawn
from harness.common.errors import CoachError
from harness.common.ids import TaskId
from harness.features.tasks.forms import edit_form
from harness.features.tasks.groups import LATER, OVERDUE, grouped
from harness.messages.navigation import page_of
from harness.people.person import Actor
from harness.people.scope import Scope
from harness.tasks.cards import DETAILS, task_card
from harness.tasks.describe import chip_of

PAGE = 50
MAX_PROJECTS = 8
MAX_SUGGESTIONS = 200
FOLDED_TO = {OVERDUE: 5, LATER: 12}
"""What a backlog shows once it is over twice as long. A search is never folded."""
TASKS = f"(?:{TASK})(?:,(?:{TASK}))*"


async def task_page(backend: Backend, actor: Actor, query: Query) -> Json:
    """`folded` names groups. `held` names rows that the page keeps, whether or not they match."""
    asked, typed = query.get("page", "0"), query.get("filter", "")
    if not re.fullmatch(r"[0-9]{1,9}", asked):
        raise CoachError("A page is a number, counted from 0.")
    found = await backend.tasks.find(actor, typed)
    if project := query.get("project"):
        within = Scope((project,))
        found = [task for task in found if within.admits(task.project)]
    tasks, now = await backend.tasks.list_of(actor), actor.now
    groups = grouped(found, now)
    long = {name for name, few in FOLDED_TO.items() if len(groups.get(name, ())) > 2 * few}
    foldable = set() if typed else long
    folded = foldable & set(query.get("folded", "").split(","))
    rows = [
        (name, task)
        for name, members in groups.items()
        for task in (members[: FOLDED_TO[name]] if name in folded else members)
    ]
    page, last = page_of(len(rows), PAGE, asked)
    shown = rows[page * PAGE : (page + 1) * PAGE]
    names = re.findall(TASK, query.get("held", ""))
    held = await backend.tasks.look_up(actor, names)
    projects = Counter(task.project.partition(".")[0] for task in tasks.open if task.project)
    return {
        "total": len(found),
        "page": page,
        "last_page": last,
        "tasks": [asdict(task_card(task, tasks, now)) | {"group": name} for name, task in shown],
        "groups": [
            {
                "name": name,
                "total": len(members),
                "can_fold": name in foldable,
                "is_folded": name in folded,
            }
            for name, members in groups.items()
        ],
        "held": [asdict(chip_of(task, tasks, now)) for task in held.values()],
        "projects": sorted(name for name, _ in projects.most_common(MAX_PROJECTS)),
    }


async def whole_task(backend: Backend, actor: Actor, query: Query) -> Json:
    return drawn(await backend.features.build(actor, DETAILS(TaskId(query.get("uuid", "")))))


async def task_form(backend: Backend, actor: Actor, query: Query) -> Json:
    uuid = query.get("uuid", "")
    task = (await backend.tasks.require(actor, [uuid]))[uuid]
    form = edit_form(task, (await backend.tasks.list_of(actor)).priorities, actor.now)
    return asdict(form) | {"notes": task.notes}


async def task_names(backend: Backend, actor: Actor, _query: Query) -> Json:
    """What a form suggests, the most used first."""
    tasks = await backend.tasks.list_of(actor)
    projects = Counter(task.project for task in tasks.open if task.project)
    tags = Counter(tag for task in tasks.open for tag in task.tags)
    return {
        "projects": [name for name, _ in projects.most_common(MAX_SUGGESTIONS)],
        "tags": [name for name, _ in tags.most_common(MAX_SUGGESTIONS)],
        "priorities": tasks.priorities,
    }


VIEW = PageView(
    {"tasks": task_page, "task": whole_task, "task_form": task_form, "task_names": task_names},
    {
        "status": ("done|start|stop|reopen|delete", TASK),
        "add_task": (),
        "edit_task": (TASK,),
        "set_statuses": ("done|delete", TASKS),
        "edit_tasks": (TASKS,),
    },
)
