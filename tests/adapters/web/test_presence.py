"""A push goes where someone will see it."""

import socket

import aiohttp
import pytest

from bot.app import run_app
from bot.server import token_file
from bot.settings import Settings
from harness.common.ids import Account
from tests.adapters.web.visitors import of_type, words_of
from tests.standins import eventually


async def terminal_history(world):
    """Opens the terminal's socket and closes it again."""
    headers = {"Authorization": f"Bearer {token_file(world.home).read_text()}"}
    async with (
        aiohttp.ClientSession() as http,
        http.ws_connect(f"{world.app.url}/ws", headers=headers) as link,
    ):
        history = await link.receive_json()
    await closed(world, "terminal")
    return history


async def closed(world, name):
    await eventually(lambda: not world.app.surfaces[name].is_open(Account(name, "1")))


async def test_a_reminder_rings_in_the_open_page_and_not_the_closed_terminal(world, visitor):
    await terminal_history(world)
    (receipt,) = of_type(await visitor.asks("say", text="/remind in 1 min stretch"), "reply")
    assert "rings here while this is open" in words_of(receipt)
    await world.passes(minutes=1)
    assert words_of((await visitor.until("reply"))[-1]) == "⏰ stretch"


async def test_what_rang_with_both_closed_shows_in_whichever_opens_first(world, visitor):
    for text in ("/set push web", "/remind in 1 min stretch"):
        await visitor.asks("say", text=text)
    await visitor.socket.close()
    await closed(world, "web")
    await world.passes(minutes=1)
    history = await terminal_history(world)
    (rung,) = history["events"]
    assert words_of(rung) == "⏰ stretch" and history["unseen"] == [rung["card"]]


@pytest.mark.parametrize("push", ["auto", "web"])
async def test_a_reminder_from_a_page_since_closed_rings_in_the_chat(me, world, visitor, push):
    await visitor.asks("say", text=f"/set push {push}")
    (receipt,) = of_type(await visitor.asks("say", text="/remind in 1 min stretch"), "reply")
    assert ("rings in Telegram" in words_of(receipt)) == (push == "auto")
    await visitor.socket.close()
    await closed(world, "web")
    await world.passes(minutes=1)
    assert me.chat[-1].text == "⏰ stretch"


async def test_the_terminals_own_server_takes_its_port_or_else_the_last_one(unstarted):
    async def url_at(port):
        settings = Settings(**unstarted.values(port=port))
        async with run_app(settings, lambda: unstarted.now, with_chats=False, ticks=False) as app:
            return app.url

    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        assert await url_at(port) == await url_at(port) != f"http://127.0.0.1:{port}"
    assert await url_at(port) == f"http://127.0.0.1:{port}"


async def test_a_script_that_pipes_lines_in_does_not_count_as_an_open_terminal(world):
    terminal, account = world.app.surfaces["terminal"], Account("terminal", "1")
    with terminal.joined(account, [].append, is_piped=True):
        assert not terminal.is_open(account)
        with terminal.joined(account, print):
            assert terminal.is_open(account)
