"""Who may reach the server: a browser with a session, or a terminal with the owner's token."""

import hmac
import ipaddress
import secrets
from functools import partial
from urllib.parse import urlsplit

from aiohttp import web

from harness.common.clock import Clock
from harness.people import codes, directory
from harness.people.person import Person
from harness.store.database import Database

COOKIE = "coach_session"
SIGN_IN_PATH = "/sign-in"
WRONG_HOST = "The coach does not answer to this name. Its owner can set COACH_PUBLIC_URL to it."
WRONG_ORIGIN = "Only the coach's own page may make this request."


def sign_in_url(base_url: str, code: str) -> str:
    """A browser sends no fragment to the server, so fetching a preview cannot use the code up."""
    return f"{base_url.rstrip('/')}{SIGN_IN_PATH}#{code}"


class Access:
    def __init__(
        self, database: Database, clock: Clock, own_url: str, public_url: str | None
    ) -> None:
        self.terminal_token = secrets.token_urlsafe(32)
        self._database = database
        self._clock = clock
        self._public = urlsplit((public_url or "").lower())
        self._names = {"localhost", urlsplit(own_url).hostname, self._public.hostname}

    def check_source(self, request: web.Request) -> None:
        """Refuses a name that may have been pointed at us, and a call from another site's page."""
        host, origin = request.host.lower(), request.headers.get("Origin")
        if not self._is_our_name(host):
            raise web.HTTPForbidden(text=WRONG_HOST)
        public = f"{self._public.scheme}://{self._public.netloc}"
        usual_port = ":443" if self._public.scheme == "https" else ":80"
        ours = (f"http://{host}", f"https://{host}", public.removesuffix(usual_port))
        if origin is not None and origin.lower() not in ours:
            raise web.HTTPForbidden(text=WRONG_ORIGIN)

    def is_terminal(self, request: web.Request) -> bool:
        offered = request.headers.get("Authorization", "").encode(errors="replace")
        return hmac.compare_digest(offered, f"Bearer {self.terminal_token}".encode())

    async def person(self, request: web.Request) -> Person | None:
        if self.is_terminal(request):
            return await self._database.read(directory.owner)
        if session := request.cookies.get(COOKIE):
            find = partial(codes.signed_in, session=session, now=self._clock())
            return await self._database.read(find)
        return None

    async def sign_in(self, request: web.Request, code: str) -> web.Response:
        trade = partial(codes.open_session, sign_in_code=code, now=self._clock())
        session = await self._database.write(trade)
        if session is None:
            raise web.HTTPUnauthorized(text="That link is wrong, used or out of date.")
        response = web.Response(status=204)
        response.set_cookie(
            COOKIE,
            session,
            max_age=int(codes.LIFETIMES["session"].total_seconds()),
            httponly=True,
            # Strict would show the sign-in page to whoever follows a link here from elsewhere.
            samesite="Lax",
            secure=request.headers.get("Origin", "").startswith("https:"),
        )
        return response

    async def end_session(self, session: str) -> None:
        await self._database.write(lambda db: codes.redeem(db, session, "session", self._clock()))

    def _is_our_name(self, host: str) -> bool:
        """A bare address cannot be rebound to us, as a name can."""
        try:
            name = urlsplit(f"//{host}").hostname or ""
            return name in self._names or bool(ipaddress.ip_address(name))
        except ValueError:
            return False
