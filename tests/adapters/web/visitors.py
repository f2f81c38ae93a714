"""People who reach the coach by its own server: over HTTP and the socket, or in a browser."""

import asyncio
import secrets

import aiohttp

from harness.people import codes


async def link_for(world, someone=None):
    person = await (someone or world.telegram).person()
    code = await world.app.home.database.write(
        lambda db: codes.issue(db, person.id, "sign-in", world.now)
    )
    return world.app.sign_in_url(code)


def words_of(event):
    parts = event["reply"]["parts"]
    pieces = (
        piece
        for part in parts
        for piece in (*part.get("spans", ()), *part.get("lines", ()), part.get("chip", {}))
    )
    return "".join(piece.get("text") or piece.get("title", "") for piece in pieces)


def button_of(event, label):
    buttons = (button for part in event["reply"]["parts"] for button in part["buttons"])
    return next(button["id"] for button in buttons if label in button["label"])


def of_type(events, *types):
    return [event for event in events if event["type"] in types]


class Visitor:
    """What a browser does, without one."""

    def __init__(self, world):
        self.world = world
        self.http = aiohttp.ClientSession(cookie_jar=aiohttp.CookieJar(unsafe=True))

    def call(self, method, path, **options):
        return self.http.request(method, self.world.app.url + path, **options)

    async def status(self, path, method="GET", **options):
        async with self.call(method, path, **options) as response:
            return response.status

    async def reads(self, name, **query):
        async with self.call("GET", f"/api/{name}", params=query) as response:
            assert response.status == 200, await response.text()
            return await response.json()

    async def redeems(self, link):
        return await self.status("/sign-in", "POST", data=link.partition("#")[2])

    async def signs_in(self, someone=None):
        assert await self.redeems(await link_for(self.world, someone)) == 204
        return self

    async def connects(self):
        """Returns the history."""
        url = self.world.app.url
        self.socket = await self.http.ws_connect(f"{url}/ws", origin=url)
        return (await self.until("history"))[-1]

    async def until(self, *types):
        events = []
        async with asyncio.timeout(20):
            while not events or events[-1]["type"] not in types:
                events.append(await self.socket.receive_json())
        return events

    async def sends(self, type_, **fields):
        await self.socket.send_json({"type": type_, "id": secrets.token_hex(6), **fields})

    async def asks(self, type_, **fields):
        """Returns every event up to the end of the answer."""
        await self.sends(type_, **fields)
        return await self.until("handled", "refused")
