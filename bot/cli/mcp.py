"""`coach mcp`. Between calls it holds nothing, so it never keeps `coach run` from starting."""

import asyncio
from contextlib import suppress
from functools import partial

from adapters.mcp import stdio
from adapters.mcp.protocol import Json, Session
from adapters.mcp.relay import Relay
from bot import instance
from bot.clock import system_clock
from bot.home import open_home
from bot.settings import Settings

FINISH_SECONDS = 3
"""For redraws and a sync. What takes longer is done at the next start."""


async def serve_mcp(settings: Settings, user: str | None) -> None:
    async with open_home(settings, system_clock) as home:
        await home.person(user)
    await stdio.serve(Session(relay_for(settings, user).ask))


def relay_for(settings: Settings, user: str | None) -> Relay:
    grant = {"with_private": settings.coach_mcp_memory, "is_read_only": settings.coach_read_only}
    return Relay(user, grant, partial(instance.address, settings), partial(_answer_here, settings))


async def _answer_here(settings: Settings, asked: Json) -> Json | None:
    """Borrows the home for one request. With no surfaces, messages are stored and not sent."""
    if not instance.is_free(settings):
        return None
    from adapters.mcp.endpoint import answer
    from bot.wiring import build_coach

    with suppress(instance.HomeInUse):
        async with instance.borrow_home(settings):
            without_model = settings.model_copy(update={"anthropic_api_key": None})
            async with open_home(without_model, system_clock) as home:
                coach = build_coach(home, {}, str)
                owed = (coach.redrawer.background, coach.watcher.background)
                try:
                    return await answer(coach.gateway, home.person, asked)
                finally:
                    with suppress(TimeoutError):
                        async with asyncio.timeout(FINISH_SECONDS):
                            await asyncio.gather(*(owner.join() for owner in owed))
                    for owner in (*owed, *coach.background, coach.outbox.background):
                        await owner.stop()
    return None
