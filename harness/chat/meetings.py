"""Keeping the plan's cards true when a calendar's reading arrives."""

import asyncio
from contextlib import suppress

from harness.chat.coach import Coach
from harness.chat.live import redraw_views
from harness.people.person import Person

POSTED_WITHIN_SECONDS = 3


async def redraw_plans(coach: Coach, person: Person) -> None:
    # A command may have drawn a plan without the reading, and not yet have posted it.
    is_answering = bool(coach.lanes.background)
    await redraw_views(coach, person, "plan")
    if is_answering:
        with suppress(TimeoutError):
            await asyncio.wait_for(coach.lanes.background.settled(), POSTED_WITHIN_SECONDS)
        await redraw_views(coach, (await coach.actor(person.id, None, "redraw")).person, "plan")
