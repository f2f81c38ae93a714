"""The coach's side of `coach mcp`: its tools in MCP's shapes, and the route that serves them."""

from collections.abc import Awaitable, Callable

from aiohttp import web

from adapters.mcp.protocol import INTERNAL_ERROR, INVALID_PARAMS, Json, error, tool_result
from adapters.mcp.relay import PATH
from harness.common.errors import UserFacingError, explain
from harness.dispatch.tools import Tool
from harness.features.mcp.gateway import Call, Gateway, Grant, NoSuchTool
from harness.people.person import Person

FindPerson = Callable[[str | None], Awaitable[Person]]
ONLY_ADDING = {"add_tasks", "log_work", "save_memory", "set_reminder"}
"""Any other tool that writes may replace or remove something."""


async def answer(gateway: Gateway, find_person: FindPerson, asked: Json) -> Json:
    """The `result` or `error` for a relayed request, which lists the tools unless it has a call."""
    grant = Grant(**asked["grant"])
    if not asked["call"]:
        return {"result": {"tools": [_described(tool) for tool in gateway.tools(grant)]}}
    try:
        person = await find_person(asked["user"])
        result, time = await gateway.call(person.id, grant, Call(**asked["call"]))
    except NoSuchTool as fault:
        return error(INVALID_PARAMS, str(fault))
    except UserFacingError as fault:
        return tool_result(str(fault), failed=True)
    except Exception as fault:
        return error(INTERNAL_ERROR, explain(fault))
    return tool_result(result.text, time, failed=result.failed)


def mcp_route(
    gateway: Gateway, find_person: FindPerson, is_owner: Callable[[web.Request], bool]
) -> web.RouteDef:
    async def relayed(request: web.Request) -> web.Response:
        if not is_owner(request):
            raise web.HTTPUnauthorized
        asked = await request.json()
        if gateway.is_closing:
            raise web.HTTPServiceUnavailable
        return web.json_response(await answer(gateway, find_person, asked))

    return web.post(PATH, relayed)


def _described(tool: Tool) -> Json:
    return {
        "name": tool.name,
        "description": tool.description,
        "inputSchema": tool.spec["input_schema"],
        "annotations": {
            "readOnlyHint": not tool.writes,
            "destructiveHint": bool(tool.writes) and tool.name not in ONLY_ADDING,
            "openWorldHint": False,
        },
    }
