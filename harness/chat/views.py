"""Everything that a button can open or turn to, by name."""

from collections.abc import Awaitable, Callable
from datetime import date

from harness.chat import personal_views, task_views
from harness.chat.coach import Coach
from harness.messages.errors import CoachError
from harness.messages.reply import Action, Reply
from harness.people.person import Actor


async def _plan(coach: Coach, actor: Actor, day: str = "") -> Reply:
    planner = coach.planner
    plan = await (planner.current(actor, date.fromisoformat(day)) if day else planner.today(actor))
    if plan is None:
        raise CoachError("That plan is no longer kept.", remedy="/today shows today's.")
    return await planner.draw(actor, plan)


async def _evening(coach: Coach, actor: Actor, day: str) -> Reply:
    if review := await coach.reviews.evening(actor, date.fromisoformat(day)):
        return review
    raise CoachError("That review is no longer kept.")


async def _open_ends(coach: Coach, actor: Actor, skipped: str = "0") -> Reply:
    return await coach.reviews.open_ends(actor, int(skipped))


VIEWS: dict[str, Callable[..., Awaitable[Reply]]] = {
    "list": task_views.task_list,
    "panel": task_views.panel,
    "details": task_views.details,
    "plan": _plan,
    "evening": _evening,
    "open_ends": _open_ends,
    "memories": personal_views.memory_list,
    "reminders": personal_views.reminder_list,
}


async def build(coach: Coach, actor: Actor, view: Action) -> Reply:
    return await VIEWS[view.name](coach, actor, *view.args)
