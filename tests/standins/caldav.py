"""A real Radicale on loopback, behind a proxy that counts writes and can fail."""

import asyncio
import base64
import secrets
import socket
import subprocess
import sys
import time
from contextlib import contextmanager

import aiohttp
import icalendar
from aiohttp import web

from tests.standins.loopback import Loopback

USER, PASSWORD = "sam", "made-up pässword"
PASSED_ON = ("Authorization", "Content-Type", "Depth", "If-Match", "If-None-Match")


@contextmanager
def radicale(folder):
    """Yields its address."""
    (folder / "users").write_text(f"{USER}:{PASSWORD}\n", "utf-8")
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    options = {
        "config": "",
        "server-hosts": f"127.0.0.1:{port}",
        "storage-filesystem-folder": folder / "collections",
        "auth-type": "htpasswd",
        "auth-htpasswd-filename": folder / "users",
        "auth-htpasswd-encryption": "plain",
        "auth-delay": "0",
        "logging-level": "error",
    }
    words = [word for name, value in options.items() for word in (f"--{name}", str(value))]
    with subprocess.Popen([sys.executable, "-m", "radicale", *words]) as process:
        try:
            while True:
                assert process.poll() is None, "Radicale did not start."
                with socket.socket() as probe:
                    if probe.connect_ex(("127.0.0.1", port)) == 0:
                        break
                time.sleep(0.05)
            yield f"http://127.0.0.1:{port}"
        finally:
            process.terminate()


class CalDav(Loopback):
    """One new calendar. The coach comes through the proxy, and the person goes direct."""

    def __init__(self, upstream):
        super().__init__()
        self.upstream = upstream
        self.path = f"/{USER}/{secrets.token_hex(4)}/"
        self.requests = []
        self.writes = []
        self.status = None
        """Answered in place of Radicale."""
        self.redirect = None
        self.before_write = self.after_write = None

    @property
    def address(self):
        return self.origin + self.path

    def routes(self):
        return [web.route("*", "/{path:.*}", self._pass_on)]

    async def _pass_on(self, request):
        self.requests.append(request.method)
        if self.redirect and request.path != self.path:
            return web.Response(status=301, headers={"Location": self.redirect})
        if self.status:
            return web.Response(status=self.status)
        headers = {name: request.headers[name] for name in PASSED_ON if name in request.headers}
        data, is_write = await request.read(), request.method in ("PUT", "DELETE")
        if is_write and self.before_write:
            await self.before_write()
        async with aiohttp.request(
            request.method, self.upstream + request.path, headers=headers, data=data
        ) as answer:
            body = await answer.read()
        if is_write and answer.ok:
            self.writes.append(request.method)
            if self.after_write:
                await self.after_write()
        etag = {"ETag": answer.headers["ETag"]} if "ETag" in answer.headers else {}
        return web.Response(status=answer.status, body=body, headers=etag)

    async def direct(self, method, name="", data=None):
        pair = base64.b64encode(f"{USER}:{PASSWORD}".encode()).decode()
        headers = {"Authorization": f"Basic {pair}", "Content-Type": "text/calendar; charset=utf-8"}
        url = self.upstream + self.path + name
        async with aiohttp.request(method, url, data=data, headers=headers) as answer:
            assert answer.ok, answer.status
            return await answer.read()

    async def events(self):
        return events_in(await self.direct("GET"))

    async def name_of(self, title):
        found = icalendar.Calendar.from_ical(await self.direct("GET")).walk("VEVENT")
        uid = next(str(event["UID"]) for event in found if event["SUMMARY"] == title)
        return uid.replace("@", "-") + ".ics"

    async def edits(self, title, old, new):
        name = await self.name_of(title)
        text = (await self.direct("GET", name)).decode()
        assert old in text
        await self.direct("PUT", name, text.replace(old, new).encode())

    def hang(self):
        """After the next write, until the event that this returns is set."""
        released = asyncio.Event()
        self.after_write = released.wait
        return released


def events_in(data):
    """Such as "03 08:00 Slides": the day and time in UTC, and the title."""
    found = icalendar.Calendar.from_ical(data).walk("VEVENT")
    return sorted(f"{event.start:%d %H:%M} {event['SUMMARY']}" for event in found)
