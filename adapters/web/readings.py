"""What the sidecar and the dashboards show, as JSON. Each request reads afresh."""

import re
from collections import Counter
from collections.abc import Awaitable, Callable, Mapping
from dataclasses import asdict
from datetime import timedelta
from functools import partial

from adapters.web.backend import Backend
from adapters.web.wire import Json, drawn
from harness.common.errors import CoachError
from harness.common.ids import TaskId
from harness.common.words import duration, full_date
from harness.features.conversation.usage import USAGE
from harness.features.memory import memories
from harness.features.reviews.week import measure_week
from harness.messages.navigation import page_of
from harness.people.person import Actor
from harness.tasks.cards import DETAILS, task_card
from harness.tasks.describe import chip_of
from harness.tasks.task import Task

PAGE = 50
MAX_PROJECTS = 8
MAX_NAMED = 8
Query = Mapping[str, str]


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


async def memory_board(backend: Backend, actor: Actor, _: Query) -> Json:
    known = await backend.database.read(partial(memories.visible, actor=actor))
    return {
        "memories": [
            asdict(memory) | {"last_day": memory.last_day and full_date(memory.last_day, actor.now)}
            for memory in known
        ],
        "characters": sum(len(memory.content) for memory in known),
        "most_memories": memories.MAX_MEMORIES,
        "most_characters": memories.MAX_CHARACTERS,
        "can_share": bool(actor.person.preferences.scopes),
    }


async def setting_values(backend: Backend, actor: Actor, _: Query) -> Json:
    chosen = actor.person.preferences
    scopes = "; ".join(f"{name} sees {scope}" for name, scope in chosen.scopes.items())
    values = {each.name: each.shown(chosen, actor) for each in backend.features.settings}
    return {
        "values": values | {"scope": scopes or "off"},
        "usage": drawn(await backend.features.build(actor, USAGE())),
    }


async def week_figures(backend: Backend, actor: Actor, _: Query) -> Json:
    week, tasks = (
        await measure_week(actor, backend.tasks, backend.database, backend.histories),
        await backend.tasks.list(actor),
    )
    finished = week.by_project

    def named(some: list[Task]) -> Json:
        chips = [asdict(chip_of(task, tasks, actor.now)) for task in some[:MAX_NAMED]]
        return {"total": len(some), "chips": chips}

    return {
        "days": [
            {"label": full_date(day, actor.now), "finished": week.finished[day].total()}
            for day in week.days
        ],
        "finished": finished.total(),
        "planned": week.planned,
        "kept": week.kept,
        "worked": duration(sum(week.worked.values(), timedelta())),
        "projects": [
            {
                "name": name,
                "finished": finished[name],
                "worked": duration(week.worked[name]) if name in week.worked else "",
            }
            for name in sorted({*finished, *week.worked}, key=lambda name: (-finished[name], name))
        ],
        "slipped": named(week.slipped),
        "stale": named(week.stale),
        "coming": named(week.coming),
        "visions": week.visions,
    }


READINGS: dict[str, Callable[[Backend, Actor, Query], Awaitable[Json]]] = {
    "tasks": task_page,
    "task": whole_task,
    "memories": memory_board,
    "settings": setting_values,
    "week": week_figures,
}
