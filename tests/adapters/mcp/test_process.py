"""`coach mcp` as a process, with the real client."""

import asyncio
import json
import os
import signal
from datetime import UTC, datetime

from mcp import Client, StdioServerParameters

from tests.bot.owner import CHECKOUT, COACH
from tests.standins import eventually


def client(world, mode):
    command, *arguments = [*COACH, "mcp"]
    started = StdioServerParameters(
        command=command, args=arguments, env=world.environment(), cwd=CHECKOUT
    )
    return Client(started, mode=mode)


async def add(agent, description):
    result = await agent.call_tool("add_tasks", {"tasks": [{"description": description}]})
    assert not result.is_error, result
    return result.content[0].text


async def test_two_clients_work_while_the_coach_stops_and_starts(unstarted):
    unstarted.now = datetime.now(UTC)
    world = await unstarted.start()
    me = await world.telegram.arrives()
    async with client(world, "auto") as new, client(world, "legacy") as old:
        assert (new.protocol_version, old.protocol_version) == ("2026-07-28", "2025-11-25")
        for agent in (new, old):
            hints = {tool.name: tool.annotations for tool in (await agent.list_tools()).tools}
            assert hints["find_tasks"].read_only_hint
            assert hints["set_task_status"].destructive_hint
            assert not (hints["add_tasks"].read_only_hint or hints["add_tasks"].destructive_hint)
        assert "not running" not in await add(old, "One")
        await world.stop()
        assert "not running" in await add(new, "Two")
        held = await new.call_tool("set_task_status", {"filter": "/One/", "action": "delete"})
        assert "Confirm in their Telegram chat" in held.content[0].text
        assert "Two" in (await new.call_tool("get_context")).content[0].text
        assert (await old.call_tool("add_tasks", {"tasks": 3})).is_error
        adding = asyncio.gather(add(new, "Three"), add(old, "Four"))
        await world.start()
        await adding
    world.now = datetime.now(UTC)
    await world.idle()
    (receipt,) = (message for message in me.chat if "Changed by" in message)
    assert all(word in receipt for word in ("One", "Two", "Three", "Four"))
    await me.presses("Confirm", next(message for message in me.chat if "Asked by" in message))
    assert await me.pending() == ["Four", "Three", "Two"]


async def test_a_write_whose_process_is_killed_still_gets_its_receipt_and_undo(desk):
    world, stored = desk.world, desk.world.folder / "stored"
    await desk.hook("on-exit-wait", f'grep -q Survivor && touch "{stored}" && sleep 1; exit 0')
    await world.stop()
    process = await asyncio.create_subprocess_exec(
        *COACH, "mcp", env=world.environment(), cwd=CHECKOUT, stdin=asyncio.subprocess.PIPE
    )
    call = {"name": "add_tasks", "arguments": {"tasks": [{"description": "Survivor"}]}}
    asked = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": call}
    process.stdin.write(json.dumps(asked).encode() + b"\n")
    await eventually(stored.exists, timeout=60)
    os.kill(process.pid, signal.SIGKILL)
    await process.wait()
    await world.start()
    await world.reaches(max(world.now, datetime.now(UTC)))
    (receipt,) = (message for message in desk.chat if "through MCP" in message)
    assert "Survivor" in receipt
    await desk.presses("Undo", receipt)
    assert await desk.pending() == []
