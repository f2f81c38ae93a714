"""The running coach: every part started, and stopped in an order that loses nothing."""

import asyncio
import socket
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager
from datetime import timedelta
from functools import partial

import structlog

from adapters.mcp.endpoint import mcp_route
from adapters.web.access import Access, sign_in_url
from adapters.web.backend import Backend
from adapters.web.platform import TERMINAL, WEB
from adapters.web.site import Site
from adapters.web.surface import SocketSurface
from bot import server
from bot.backup import daily_backup
from bot.home import Home, open_home
from bot.instance import borrow_home, hold_home
from bot.platforms import chat_surfaces
from bot.settings import Settings
from bot.wiring import build_coach, declared_features
from harness.common.background import Background
from harness.common.clock import Clock
from harness.common.ids import SurfaceName
from harness.messages.surface import Surface, TryLater
from harness.scheduler.scheduler import PeriodicJob, Scheduler
from harness.store.pruning import prune_daily
from hooks.endpoint import hook_route

log = structlog.get_logger()

TURN_GRACE_SECONDS = 5
SEND_GRACE_SECONDS = 2
CHECK_SECONDS = 10
NOT_RECEIVING = "It has stopped receiving. The log has the cause; restart the coach."
DATABASE_FAILING = "It cannot be read or written. The log has the cause."


class App:
    def __init__(
        self, home: Home, listener: socket.socket, *, with_chats: bool, ticks: bool
    ) -> None:
        self.home = home
        self.url = server.local_url(listener)
        settings = home.settings
        commands = declared_features().command_help
        self._chats = chat_surfaces(settings, home.clock, commands) if with_chats else {}
        local = {
            each.name: SocketSurface(each, home.database, home.clock) for each in (WEB, TERMINAL)
        }
        self.surfaces: dict[SurfaceName, Surface] = {**self._chats, **local}
        public_url = settings.coach_public_url if with_chats else None
        self.sign_in_url = partial(sign_in_url, public_url or self.url)
        self.coach = coach = build_coach(home, self.surfaces, self.sign_in_url)
        own_url = server.url_of(settings.coach_host, settings.port)
        self._access = Access(home.database, home.clock, own_url, public_url)
        backend = Backend(
            home.database,
            home.clock,
            coach.features,
            coach.events,
            coach.outbox,
            coach.tasks,
            coach.histories,
            coach.weeks,
            coach.agent is not None,
        )
        self._site = Site(backend, local, self._access)
        self._clock_job = PeriodicJob("clock", timedelta(), coach.timers.tick)
        # One backup is made a day. The job runs hourly so that a failed one is retried.
        hourly, after_startup = timedelta(hours=1), timedelta(minutes=1)
        backup = PeriodicJob(
            "backup", hourly, partial(daily_backup, home), first_after=after_startup
        )
        self.scheduler = Scheduler(
            home.clock,
            [
                self._clock_job,
                PeriodicJob("sweep", timedelta(seconds=8), self.coach.watcher.sweep),
                PeriodicJob("prune", timedelta(days=1), self._prune),
                *([backup] if ticks else []),
            ],
        )
        self.loading: asyncio.Task[None] | None = None
        self._ticks = ticks
        self._listener = listener
        self._listening = Background()
        self._listeners: dict[SurfaceName, asyncio.Task[None]] = {}

    def faults(self) -> dict[str, str | None]:
        surfaces = {
            name: surface.fault or self.coach.outbox.fault_on(name)
            for name, surface in self.surfaces.items()
        }
        dead = {name: NOT_RECEIVING for name, task in self._listeners.items() if task.done()}
        # Anyone may ask, and the cause can name the database's host, so that stays in the log.
        return surfaces | dead | {"database": self._clock_job.fault and DATABASE_FAILING}

    async def idle(self) -> None:
        """Returns once nothing is being worked on or waiting to be sent."""
        while busy := [owner for owner in self._owners() if owner]:
            await busy[0].join()

    @asynccontextmanager
    async def running(self) -> AsyncIterator[None]:
        hook = hook_route(self.home.database, self.coach.watcher)
        mcp = mcp_route(self.coach.gateway, self.home.person, self._access.is_terminal)
        application = self._site.application([server.health_route(self.faults), hook, mcp])
        folder, token = self.home.settings.coach_home, self._access.terminal_token
        async with AsyncExitStack() as stack:
            for surface in self.surfaces.values():
                stack.push_async_callback(surface.close)
            stack.push_async_callback(self._listening.stop)
            if agent := self.coach.agent:
                # The model's client is imported while the platforms are waited for.
                self.loading = self._listening.start(agent.load())
            await asyncio.gather(*map(_check, self._chats.values()))
            await stack.enter_async_context(server.serving(application, self._listener, folder))
            stack.push_async_callback(self._stop)
            await self.coach.redrawer.recheck_unsent()
            await self.coach.outbox.start()
            if not self._chats:
                # A terminal takes over what waits on the page once, as it connects.
                await self.coach.outbox.background.join()
            server.publish_address(folder, self.url, token)
            await self.coach.intake.open()
            for name, surface in self.surfaces.items():
                self._listeners[name] = self._listening.start(surface.listen(self.coach.intake))
            if self._ticks:
                self._listening.start(self.scheduler.keep_ticking())
            yield

    async def _stop(self) -> None:
        coach = self.coach
        for owner in (self._listening, self.scheduler.background, coach.timers.background):
            await owner.stop()
        await coach.watcher.background.stop()
        await asyncio.gather(*(p.close(TURN_GRACE_SECONDS) for p in (coach.lanes, coach.gateway)))
        await coach.outbox.close(SEND_GRACE_SECONDS)
        for owner in self._owners():
            await owner.stop()
        if coach.agent:
            await coach.agent.runtime.close()

    def _owners(self) -> list[Background]:
        coach = self.coach
        parts = (self.scheduler, coach.watcher, coach.timers, coach.lanes)
        return [*(part.background for part in parts), *coach.background, coach.outbox.background]

    async def _prune(self) -> None:
        await self.home.database.write(
            partial(prune_daily, now=self.home.clock(), expired=self.coach.features.expired)
        )


@asynccontextmanager
async def run_app(
    settings: Settings, clock: Clock, *, with_chats: bool = True, ticks: bool = True
) -> AsyncIterator[App]:
    """Without chats it is the terminal's own server, which takes another port if it must."""
    host = settings.coach_host if with_chats else "127.0.0.1"
    async with (hold_home if with_chats else borrow_home)(settings):
        may_move = not (with_chats and settings.port)
        bind = partial(server.bind_any, settings.coach_home) if may_move else server.bind
        with bind(host, settings.port) as listener:
            async with open_home(settings, clock, shuts_out=with_chats) as home:
                app = App(home, listener, with_chats=with_chats, ticks=ticks)
                async with app.running():
                    yield app


async def _check(surface: Surface) -> None:
    """A wrong token stops the start. An unreachable platform must not keep the others down."""
    try:
        name = await asyncio.wait_for(surface.check(), CHECK_SECONDS)
        log.info("surface ready", surface=surface.platform.name, bot=name)
    except (TryLater, TimeoutError) as fault:
        log.warning(
            "surface unreachable; still trying", surface=surface.platform.name, reason=str(fault)
        )
