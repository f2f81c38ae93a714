"""Where the on-exit hook reports that a person's tasks changed."""

import hmac
from functools import partial

from aiohttp import web

from harness.common.ids import PersonId
from harness.people import directory
from harness.store.database import Database
from harness.tasks.watcher import Watcher


def hook_route(database: Database, watcher: Watcher) -> web.RouteDef:
    async def tasks_changed(request: web.Request) -> web.Response:
        person_id = PersonId(int(request.match_info["person"]))
        person = await database.read(partial(directory.load, person=person_id))
        offered = request.headers.get("Authorization", "").encode(errors="replace")
        if person is None or not hmac.compare_digest(offered, f"Bearer {person.secret}".encode()):
            raise web.HTTPUnauthorized
        watcher.look_soon(person.id)
        return web.Response(status=202)

    return web.post(r"/hooks/{person:[0-9]{1,9}}", tasks_changed)
