"""The routes of the page and the socket, behind one guard that refuses by default."""

import asyncio
from collections.abc import Collection, Mapping
from functools import partial

from aiohttp import web
from aiohttp.typedefs import Handler

from adapters.web import files
from adapters.web.access import COOKIE, SIGN_IN_PATH, WRONG_ORIGIN, Access
from adapters.web.backend import Backend
from adapters.web.connection import SIGNED_OUT, Connection
from adapters.web.pages import PERSON_SLOT, STATIC, Pages, content_policy, render_pages
from adapters.web.surface import SocketSurface
from adapters.web.views import READINGS
from adapters.web.wire import CLIENT_ID
from harness.common.codec import digest, to_json
from harness.common.errors import CoachError, explain
from harness.common.ids import SurfaceName
from harness.people.person import Actor, Person
from harness.store.database import DatabaseDown
from harness.tasks.reader import UnknownTask

PERSON = web.RequestKey("person", Person)
MAX_CODE_CHARS = 200
HEADERS = {
    "Content-Security-Policy": content_policy(),
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cache-Control": "no-store",
}


class Site:
    def __init__(
        self, backend: Backend, surfaces: Mapping[SurfaceName, SocketSurface], access: Access
    ) -> None:
        self._backend = backend
        self._surfaces = surfaces
        self._access = access
        self._pages: Pages | None = None
        self._connections: dict[Connection, str | None] = {}

    def application(self, unguarded: Collection[web.RouteDef]) -> web.Application:
        """The `unguarded` routes answer for themselves, under any host name."""
        exempt = [route.handler for route in unguarded]

        @web.middleware
        async def guard(request: web.Request, handler: Handler) -> web.StreamResponse:
            if request.match_info.handler in exempt:
                return await handler(request)
            try:
                return await self._guarded(request, handler)
            except web.HTTPException:
                raise
            except Exception as error:
                return web.Response(status=_status(error), text=explain(error))

        application = web.Application(middlewares=[guard])
        application.add_routes(
            [
                *unguarded,
                web.get("/", self._main_page),
                web.get(SIGN_IN_PATH, self._sign_in_page),
                web.post(SIGN_IN_PATH, self._sign_in),
                web.post("/sign-out", self._sign_out),
                web.put(f"/files/{{message:{CLIENT_ID}}}/{{number:[0-9]}}", self._upload),
                web.get("/ws", self._socket),
                web.get(f"/api/{{reading:{'|'.join(READINGS)}}}", self._reading),
                web.static("/static", STATIC),
            ]
        )
        application.on_response_prepare.append(_add_headers)
        application.on_shutdown.append(self._close_sockets)
        return application

    async def _guarded(self, request: web.Request, handler: Handler) -> web.StreamResponse:
        self._access.check_source(request)
        if request.path == SIGN_IN_PATH:
            return await handler(request)
        person = await self._access.person(request)
        if person and request.query.get("as", _page_name(person)) != _page_name(person):
            person = None  # The tab was opened for someone who has since left this browser.
        if person is None and request.path == "/":
            return await self._sign_in_page(request, status=401)
        if person is None:
            raise web.HTTPUnauthorized(text="Sign in first: `coach web` or /web gives a link.")
        # A browser names the origin of every write and every socket.
        is_plain_read = request.method in ("GET", "HEAD") and request.path != "/ws"
        if not (is_plain_read or "Origin" in request.headers or self._access.is_terminal(request)):
            raise web.HTTPForbidden(text=WRONG_ORIGIN)
        request[PERSON] = person
        return await handler(request)

    async def _rendered(self) -> Pages:
        if self._pages is None:
            self._pages = await asyncio.to_thread(
                render_pages,
                self._backend.features,
                has_model=self._backend.has_model,
                is_read_only=self._backend.tasks.is_read_only,
            )
        return self._pages

    async def _main_page(self, request: web.Request) -> web.Response:
        page = (await self._rendered()).main.replace(PERSON_SLOT, _page_name(request[PERSON]))
        return web.Response(text=page, content_type="text/html")

    async def _sign_in_page(self, _: web.Request, status: int = 200) -> web.Response:
        pages = await self._rendered()
        policy = {"Content-Security-Policy": pages.sign_in_policy}
        return web.Response(
            status=status, text=pages.sign_in, content_type="text/html", headers=policy
        )

    async def _sign_in(self, request: web.Request) -> web.Response:
        code = await request.clone(client_max_size=MAX_CODE_CHARS).read()
        response = await self._access.sign_in(request, code.decode(errors="replace").strip())
        # The old session is ended, or other tabs would stay signed in as the previous person.
        await self._end_session(request)
        return response

    async def _sign_out(self, request: web.Request) -> web.Response:
        await self._end_session(request)
        response = web.Response(status=204)
        response.del_cookie(COOKIE)
        return response

    async def _end_session(self, request: web.Request) -> None:
        if ended := request.cookies.get(COOKIE):
            await self._access.end_session(ended)
            theirs = [each for each, session in self._connections.items() if session == ended]
            await asyncio.gather(*(connection.close(SIGNED_OUT) for connection in theirs))

    async def _reading(self, request: web.Request) -> web.Response:
        actor = Actor(request[PERSON], "web", "page", self._backend.clock)
        found = await READINGS[request.match_info["reading"]](self._backend, actor, request.query)
        return web.json_response(found, dumps=to_json)

    async def _upload(self, request: web.Request) -> web.Response:
        await files.take(self._backend, request[PERSON].id, request)
        return web.Response(status=204)

    async def _socket(self, request: web.Request) -> web.WebSocketResponse:
        surface = self._surfaces["terminal" if self._access.is_terminal(request) else "web"]
        is_still_allowed = partial(self._is_still_allowed, request)
        connection = Connection(self._backend, surface, request[PERSON].id, is_still_allowed)
        self._connections[connection] = request.cookies.get(COOKIE)
        try:
            return await connection.serve(request)
        finally:
            del self._connections[connection]

    async def _is_still_allowed(self, request: web.Request) -> bool:
        person = await self._access.person(request)
        return person is not None and person.id == request[PERSON].id

    async def _close_sockets(self, _: web.Application) -> None:
        await asyncio.gather(*(connection.close() for connection in self._connections))


def _page_name(person: Person) -> str:
    """Unlike their id, it differs between two homes that are served at one address in turn."""
    return digest("page", person.secret)


def _status(error: Exception) -> int:
    statuses = {DatabaseDown: 503, UnknownTask: 404, CoachError: 400}
    return next((status for kind, status in statuses.items() if isinstance(error, kind)), 500)


async def _add_headers(_: web.Request, response: web.StreamResponse) -> None:
    for name, value in HEADERS.items():
        response.headers.setdefault(name, value)
