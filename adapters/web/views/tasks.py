"""The sidecar, and one task in full."""

import re
from collections import Counter
from dataclasses import asdict

from adapters.web.backend import Backend
from adapters.web.views.view import TASK, PageView, Query
from adapters.web.wire import Json, drawn
from harness.common.errors import CoachError
from harness.common.ids import TaskId
from harness.messages.navigation import page_of
from harness.people.person import Actor
from harness.tasks.cards import DETAILS, task_card

PAGE = 50
MAX_PROJECTS = 8


async def task_page(backend: Backend, actor: Actor, query: Query) -> Json:
    asked = query.get("page", "0")
    if not re.fullmatch(r"[0-9]{1,9}", asked):
        raise CoachError("A page is a number, counted from 0.")
    found = await backend.tasks.find(actor, query.get("filter", ""))
    tasks, now = await backend.tasks.list(actor), actor.now
    page, last = page_of(len(found), PAGE, asked)
    shown = found[page * PAGE : (page + 1) * PAGE]
    projects = Counter(task.project.partition(".")[0] for task in tasks.open if task.project)
    return {
        "total": len(found),
        "page": page,
        "last_page": last,
        "tasks": [asdict(task_card(task, tasks, now)) for task in shown],
        "projects": sorted(name for name, _ in projects.most_common(MAX_PROJECTS)),
    }


async def whole_task(backend: Backend, actor: Actor, query: Query) -> Json:
    return drawn(await backend.features.build(actor, DETAILS(TaskId(query.get("uuid", "")))))


VIEW = PageView(
    {"tasks": task_page, "task": whole_task},
    {"status": ("done|start|stop|reopen", TASK), "add_task": (), "edit_task": (TASK,)},
)
