"""The week."""

from dataclasses import asdict
from datetime import timedelta

from adapters.web.backend import Backend
from adapters.web.views.view import PageView, Query
from adapters.web.wire import Json
from harness.common.words import duration, full_date
from harness.features.reviews.week import measure_week
from harness.people.person import Actor
from harness.tasks.describe import chip_of
from harness.tasks.task import Task

MAX_NAMED = 8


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


VIEW = PageView({"week": week_figures})
