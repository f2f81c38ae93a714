"""An agent's calls, relayed to a running coach."""

import json
import secrets
from functools import partial
from types import SimpleNamespace

import aiohttp
import pytest

from adapters.mcp.protocol import Session
from adapters.mcp.relay import PATH
from bot import instance
from bot.cli.mcp import relay_for
from bot.settings import Settings
from harness.people.scope import EVERYTHING, Scope
from tests.adapters.web.visitors import Visitor, button_of, words_of


class Agent:
    def __init__(self, world, name="Claude Code", user=None, **settings):
        self.world, self.name = world, name
        self.session = secrets.token_hex(8)
        self.relay = relay_for(Settings(**world.values() | settings), user)

    async def tools(self):
        return {tool["name"]: tool for tool in (await self.relay.ask(None))["result"]["tools"]}

    async def send(self, tool, id=None, **arguments):
        call = {
            "id": f"{self.session}/{id or secrets.token_hex(8)}",
            "client": self.name,
            "tool": tool,
        }
        answer = await self.relay.ask(call | {"arguments": arguments})
        if self.world.app:
            await self.world.idle()
        return answer

    async def calls(self, tool, *, fails=False, **arguments):
        result = (await self.send(tool, **arguments))["result"]
        assert result["isError"] == fails, result
        return result["content"][0]["text"]

    async def adds(self, description, **fields):
        return await self.calls("add_tasks", tasks=[{"description": description, **fields}])

    async def sets(self, action, *uuids, **more):
        return await self.calls("set_task_status", uuids=uuids, action=action, **more)


def with_text(someone, words):
    return [message for message in someone.chat if words in message]


async def test_ten_minutes_are_one_turn_and_one_receipt_across_clients_and_restarts(world, me):
    uuids = await me.has(*(f"Chore {n}" for n in range(7)))
    listed = await me.says("/tasks")
    one, other = Agent(world), Agent(world, "Cursor")
    await one.sets("done", "00000000", fails=True)
    assert not with_text(me, "MCP")
    await one.sets("done", *uuids[:3])
    (receipt,) = with_text(me, "through MCP")
    assert receipt.silent
    assert listed.edits
    await world.restart()
    await world.passes(minutes=9)
    await other.sets("done", *uuids[3:5])
    assert "Claude Code and Cursor" in receipt
    assert "Chore 4" in receipt

    held = await other.sets("done", uuids[5])
    assert "Not done yet. Waiting for Confirm in their Telegram chat" in held
    preview = me.chat[-1]
    assert not preview.silent
    assert await me.pending() == ["Chore 5", "Chore 6"]
    await me.presses("Confirm", preview)
    assert await me.pending() == ["Chore 6"]

    await world.passes(minutes=2)
    await one.sets("done", uuids[6])
    assert me.chat[-3:-1] == [receipt, preview]
    await me.presses("Undo", receipt)
    assert await me.pending() == [f"Chore {n}" for n in range(5)]
    assert "Undone" in receipt
    await world.slack.arrives()
    for _ in range(2):
        assert "what an agent did through MCP" in await world.slack.says("/undo")
    assert len(await me.pending()) == 7
    assert not any("Undo" in label for message in me.chat[-3:] for label in message.labels)


async def test_only_a_call_that_is_sent_again_counts_as_a_repeat(world, me):
    await me.says("/set changes all")
    agent, milk = Agent(world), [{"description": "Buy milk", "priority": "H"}]
    for name in ("a", "a", "b"):
        await agent.calls("add_tasks", id=name, tasks=milk)
    assert await me.pending() == ["Buy milk"] * 2
    assert "Undone" in await agent.calls("undo")
    (uuid,) = (task["uuid"] for task in await me.tasks("status:pending"))
    await agent.sets("done", uuid)
    await me.shell(uuid, "modify", "status:pending", hooks=False)
    finish = partial(agent.calls, "set_task_status", id="c", filter="/milk/", action="done")
    await finish()
    assert await me.pending() == []
    assert "The first run made" in await finish(fails=True)
    await me.has("Oat milk")
    rerun = await finish()
    assert "Buy milk" in rerun
    assert "Oat milk" in rerun
    await world.passes(minutes=10)
    assert "nothing to undo" in await agent.calls("undo", fails=True)


async def test_an_agent_takes_back_only_the_change_that_it_means(world, me):
    old = await me.has("Old")
    one, other = Agent(world), Agent(world)
    await one.adds("Mine")
    assert "Cut \ufffd" in await other.adds("Cut \ud83d")
    await one.calls("undo")
    await one.calls("undo", fails=True)
    assert "Delete: Old" in await other.sets("delete", old)
    assert 'confirm changes="1"' in await other.calls("get_context")
    assert "Nothing was undone" in await other.calls("undo", fails=True)
    await me.presses("Cancel", me.chat[-1])
    assert 'confirm changes="0"' in await other.calls("get_context")
    assert await me.pending() == ["Cut \ufffd", "Old"]
    await Agent(world).calls("undo")
    assert await me.pending() == ["Old"]

    await one.calls("add_tasks", tasks=[{"description": f"Note {n}"} for n in range(12)])
    await one.sets("done", old)
    assert "Finished “Old”" in with_text(me, "Changed by")[0]


async def test_with_no_chat_a_preview_is_confirmed_on_the_page_or_in_the_terminal(unstarted):
    tokens = ("telegram_bot_token", "slack_bot_token", "slack_app_token", "coach_allowed_users")
    world = await unstarted.start(**dict.fromkeys(tokens))
    agent, page, terminal = Agent(world), Visitor(world), Visitor(world)
    delete = partial(agent.calls, "set_task_status", action="delete")
    await agent.calls("add_tasks", tasks=[{"description": name} for name in ("Aa", "Bb", "Cc")])
    assert "or on the web page" in await delete(filter="/Aa/")
    async with page.http, terminal.http:
        await page.signs_in(SimpleNamespace(person=partial(world.app.home.person, None)))
        preview = (await page.connects())["events"][-1]
        await page.asks("press", button=button_of(preview, "Confirm"))
        await page.socket.close()

        address = instance.address(world.app.home.settings)
        terminal.socket = await terminal.http.ws_connect(
            f"{address.url}/ws", headers={"Authorization": f"Bearer {address.token}"}
        )
        await terminal.until("history")
        for name in ("Bb", "Cc"):
            assert "Confirm in the terminal: 1 change" in await delete(filter=f"/{name}/")
            preview = (await terminal.until("reply"))[-1]
            assert name in words_of(preview)
        await terminal.asks("press", button=button_of(preview, "Confirm"))
    assert 'count="0"' in await agent.calls("find_tasks")


async def test_its_changes_are_no_news_and_undo_leaves_what_was_edited_since(world, me):
    await me.says("/set changes all")
    agent = Agent(world)
    await agent.adds("Pay rent", priority="H")
    await agent.adds("Call Ann")
    rent, ann = [(await me.tasks(f"/{word}/"))[0]["uuid"] for word in ("rent", "Ann")]
    await agent.calls("update_tasks", changes=[{"uuid": rent, "project": "home"}])
    plan = await me.says("/today")
    await agent.calls("save_plan", uuids=[ann])
    assert plan.edits
    await agent.calls("set_reminder", at="2027-03-02T15:00", text="Tea")
    await world.passes(minutes=1)
    assert me.chat[-1] is plan
    await me.shell(ann, "annotate", "Her new number is 5")
    await world.idle()
    (receipt,) = with_text(me, "through MCP")
    assert "rings in Telegram" in receipt
    await me.presses("Undo", receipt)
    assert await me.pending() == ["Call Ann"]
    assert "Tea" not in await agent.calls("list_reminders")
    lines = receipt.text.splitlines()
    assert any("Call Ann" in line and line.startswith("✓") for line in lines), lines


async def test_confirm_makes_nothing_that_the_preview_did_not_list(world, me):
    first, second = await me.has("Old idea", "Tax return")
    agent = Agent(world)
    await agent.sets("delete", first)
    preview = me.chat[-1]
    as_read = preview.state
    await agent.sets("delete", second)
    await agent.sets("delete", second)
    assert me.chat[-1] is preview
    assert "2 changes" in preview
    await me.presses("Confirm", as_read)
    assert "out of date" in preview
    assert len(await me.pending()) == 2
    await me.presses("Cancel", preview)
    await agent.sets("delete", first)
    assert me.chat[-1] is not preview
    await me.presses("Confirm", me.chat[-1])
    assert await me.pending() == ["Tax return"]


async def test_each_chat_sees_confirms_and_undoes_only_what_is_in_its_scope(world, me):
    slack = await world.slack.arrives()
    biopsy = await me.has("Biopsy", project="home")
    memo, deck = await me.has("Memo", "Deck", project="work")
    await me.says("/set scope slack project:work")
    await me.says("/set push slack")
    agent = Agent(world)
    await agent.adds("Gift", project="home")
    await agent.calls("update_tasks", changes=[{"uuid": memo, "depends": [biopsy]}])
    await agent.calls("set_reminder", at="2027-03-02T15:00", text="Pills")
    await slack.says("/undo")
    assert not (await me.task(memo)).get("depends")
    assert "nothing to undo" in await slack.says("/undo")
    assert "Gift" in await me.pending()
    await me.presses("Undo", with_text(me, "Changed by")[0])
    assert "Gift" not in await me.pending()

    held = await agent.sets("delete", biopsy, memo, deck)
    assert "Slack chat with the coach: 2 changes" in held
    assert "Telegram chat with the coach: 1 change" in held
    await me.shell(deck, "modify", "project:home")
    await slack.presses("Confirm", with_text(slack, "Asked by")[0])
    assert await me.pending() == ["Biopsy", "Deck"]
    shown = " ".join(s.text for message in slack.chat for s in (*message.history, message.state))
    assert not any(word in shown for word in ("Biopsy", "Gift", "Pills"))

    assert "MCP now sees: work" in await me.says("/set scope mcp project:work")
    await me.presses("Confirm", with_text(me, "Asked by")[0])
    assert "Biopsy" in await me.pending()
    for tool in ("get_context", "find_tasks", "get_schedule"):
        assert "Biopsy" not in await agent.calls(tool)
    await agent.sets("done", biopsy, fails=True)


async def test_memory_settings_and_writes_are_offered_only_as_the_owner_allows(world, me):
    await me.says("/memory add I am allergic to nuts")
    uuid = await me.has("Memo")
    agent, trusted = Agent(world), Agent(world, coach_mcp_memory=True)
    plain, more = await agent.tools(), await trusted.tools()
    assert more.keys() - plain.keys() == {
        *("save_memory", "list_memories", "update_memory", "delete_memory", "search_history")
    }
    assert "change_setting" not in more
    assert not any("reply" in tool["inputSchema"]["properties"] for tool in more.values())
    assert "error" in await agent.send("list_memories")
    assert "error" in await trusted.send("change_setting", name="quiet", value="off")
    await agent.calls("save_plan", uuids=[uuid])
    context = await agent.calls("get_context")
    assert 'zone="Europe/Berlin">2027-03-02T10:00' in context
    assert f"{uuid[:8]}</plan>" in context
    assert "nuts" not in context
    assert "nuts" in await trusted.calls("get_context")

    reader = Agent(world, coach_read_only=True)
    assert "add_tasks" not in await reader.tools()
    assert "read-only" in await reader.sets("done", uuid, fails=True)
    await world.restart(coach_read_only=True)
    assert "read-only" in await agent.sets("done", uuid, fails=True)
    async with aiohttp.ClientSession() as session, session.post(world.app.url + PATH) as refused:
        assert refused.status == 401


async def test_it_acts_for_the_person_that_is_named(unstarted):
    world = await unstarted.start(coach_allowed_users="telegram:7,telegram:8")
    guest = await world.someone("telegram:8").arrives()
    await Agent(world, user="telegram:8").adds("Theirs")
    assert await guest.pending() == ["Theirs"]
    assert "Theirs" in guest.chat[-1]
    assert "Theirs" not in await Agent(world).calls("find_tasks")


@pytest.mark.parametrize(
    ("line", "code"),
    [
        ("{", -32700),
        ("[]", -32600),
        ('{"id": 1, "method": "ping"}', -32600),
        ('{"jsonrpc": "2.0", "id": {}, "method": "ping"}', -32600),
        ('{"jsonrpc": "2.0", "id": 0, "method": "prompts/list"}', -32601),
        ('{"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": [1]}', -32602),
        ('{"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {"name": 1}}', -32602),
    ],
)
async def test_a_malformed_request_gets_the_protocols_error(line, code):
    assert (await Session(None).reply_to(line.encode()))["error"]["code"] == code


async def test_an_unknown_version_is_told_the_known_ones():
    meta = {"io.modelcontextprotocol/protocolVersion": "2099-01-01"}
    asked = {"jsonrpc": "2.0", "id": 1, "method": "tools/list", "params": {"_meta": meta}}
    answer = await Session(None).reply_to(json.dumps(asked).encode())
    assert "2026-07-28" in answer["error"]["data"]["supported"]


def test_two_scopes_share_only_what_both_admit():
    work, api = Scope(("work",)), Scope(("work.api", "home"))
    assert work.shared_with(api) == api.shared_with(work) == Scope(("work.api",))
    assert work.shared_with(EVERYTHING) == EVERYTHING.shared_with(work) == work
    assert not any(map(work.shared_with(Scope(("home",))).admits, ("work", "home", "")))
