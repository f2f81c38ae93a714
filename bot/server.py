"""The one HTTP server: `/healthz`, the hook endpoint, and whatever routes it is given."""

import socket
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, suppress
from pathlib import Path

from aiohttp import web

from harness.common.errors import CoachError
from harness.store.files import write_file
from hooks.install import address_file

LOOPBACK_FOR_WILDCARD = {"0.0.0.0": "127.0.0.1", "::": "::1"}
MAX_PORT = 65535


def bind(host: str, port: int) -> socket.socket:
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        return socket.create_server((host, port), family=family, backlog=512)
    except OSError as error:
        reason = (error.strerror or str(error)).partition(" (")[0]
        raise CoachError(
            f"I cannot listen on {host}:{port}: {reason}.",
            remedy="Stop what is using it, or set PORT or COACH_HOST to another.",
        ) from None


def bind_any(home: Path, host: str, port: int) -> socket.socket:
    """The port if it is free, or else the last one used, so that an open page can reconnect."""
    last_file = home / "last.port"
    wanted = [port]
    with suppress(FileNotFoundError, ValueError):
        wanted.append(int(last_file.read_text()))
    for each in wanted:
        if 0 < each <= MAX_PORT:
            with suppress(CoachError):
                return bind(host, each)
    listener = bind(host, 0)
    write_file(last_file, f"{listener.getsockname()[1]}\n")
    return listener


def local_url(listener: socket.socket) -> str:
    """How a program on this machine reaches the server."""
    return url_of(*listener.getsockname()[:2])


def url_of(host: str, port: int) -> str:
    host = LOOPBACK_FOR_WILDCARD.get(host, host)
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"


def token_file(home: Path) -> Path:
    """What `coach chat` proves itself with. Each start of a server makes a new one."""
    return home / "terminal.token"


def publish_address(home: Path, url: str, terminal_token: str) -> None:
    write_file(token_file(home), terminal_token)
    write_file(address_file(home), url + "\n")


def forget_address(home: Path) -> None:
    address_file(home).unlink(missing_ok=True)
    token_file(home).unlink(missing_ok=True)


def health_route(faults: Callable[[], dict[str, str | None]]) -> web.RouteDef:
    async def health(_: web.Request) -> web.Response:
        parts = faults()
        is_well = not any(parts.values())
        body = {"ok": is_well, "parts": {name: fault or "ok" for name, fault in parts.items()}}
        return web.json_response(body, status=200 if is_well else 503)

    return web.get("/healthz", health)


@asynccontextmanager
async def serving(
    application: web.Application, listener: socket.socket, home: Path
) -> AsyncIterator[None]:
    # No access log: a URL can hold a filter, which is a person's words.
    runner = web.AppRunner(application, access_log=None, shutdown_timeout=1)
    await runner.setup()
    try:
        await web.SockSite(runner, listener).start()
        yield
    finally:
        forget_address(home)
        await runner.cleanup()
