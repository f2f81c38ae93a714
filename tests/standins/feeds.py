"""A server of calendar feeds."""

import asyncio

from aiohttp import web

from tests.standins.loopback import Loopback

SECRET = "s3cret-path"


def feed(title, start, end):
    event = f"UID:{title}\nSUMMARY:{title}\nDTSTART:20270303T{start}00Z\nDTEND:20270303T{end}00Z"
    lines = f"BEGIN:VCALENDAR\nVERSION:2.0\nBEGIN:VEVENT\n{event}\nEND:VEVENT\nEND:VCALENDAR\n"
    return lines.replace("\n", "\r\n").encode("utf-8-sig")


class Feeds(Loopback):
    def __init__(self):
        super().__init__()
        self.answering = asyncio.Event()
        self.answering.set()
        self.known = {
            "work": feed("Café offsite", "0800", "1200"),
            "home": feed("Vet", "1100", "1400"),
        }

    def routes(self):
        return [web.get(f"/{SECRET}/{{name}}", self._feed)]

    async def _feed(self, request):
        await self.answering.wait()
        if not request.headers["User-Agent"].startswith("Mozilla/5.0"):
            return web.Response(status=500)
        body = self.known.get(request.match_info["name"])
        return web.Response(body=body, status=200 if body else 503)
