"""`coach mcp` as a process, with the real client."""

import asyncio
import os
import signal
from datetime import UTC, datetime, timedelta

from mcp import Client, StdioServerParameters

from tests.bot.owner import CHECKOUT, COACH
from tests.standins import eventually


def client(world, mode):
    arguments = ["-c", 'echo $$ > "$0"; exec "$@"', f"{world.folder}/{mode}.pid", *COACH, "mcp"]
    started = StdioServerParameters(
        command="sh", args=arguments, env=world.environment(), cwd=CHECKOUT
    )
    return Client(started, mode=mode)


async def add(agent, description):
    result = await agent.call_tool("add_tasks", {"tasks": [{"description": description}]})
    assert not result.is_error, result
    return result.content[0].text


async def test_real_clients_work_while_the_coach_stops_and_starts_and_one_is_killed(desk):
    world, stored = desk.world, desk.world.folder / "stored"
    desk.keeps_real_time()
    await desk.hook("on-exit-wait", f'grep -q Survivor && touch "{stored}" && sleep 1; exit 0')
    async with client(world, "auto") as new, client(world, "legacy") as old:
        assert (new.protocol_version, old.protocol_version) == ("2026-07-28", "2025-11-25")
        for agent in (new, old):
            hints = {tool.name: tool.annotations for tool in (await agent.list_tools()).tools}
            assert hints["find_tasks"].read_only_hint
            assert hints["set_task_status"].destructive_hint
            assert not (hints["add_tasks"].read_only_hint or hints["add_tasks"].destructive_hint)
        assert "not running" not in await add(old, "One")
        assert (await old.call_tool("add_tasks", {"tasks": 3})).is_error
        await world.stop()
        held = await new.call_tool("set_task_status", {"filter": "/One/", "action": "delete"})
        assert "Confirm in their Telegram chat" in held.content[0].text
        assert "not running" in held.content[0].text
        adding = asyncio.create_task(add(new, "Survivor"))
        await eventually(stored.exists, timeout=60)
        os.kill(int((world.folder / "auto.pid").read_text()), signal.SIGKILL)
        await asyncio.gather(adding, return_exceptions=True)
    world.now = datetime.now(UTC) + timedelta(hours=5)
    await world.start()
    await world.tick()
    (receipt,) = (message for message in desk.chat if "Changed by" in message)
    assert all(word in receipt for word in ("One", "Survivor"))
    (preview,) = (message for message in desk.chat if "Asked by" in message)
    await desk.presses("Confirm", preview)
    assert "out of date" in preview
    await desk.presses("Confirm", preview)
    assert await desk.pending() == ["Survivor"]
    await desk.presses("Undo", receipt)
    assert await desk.pending() == []
