"""The stand-ins, checked against the real clients."""

import asyncio
from collections.abc import AsyncIterator
from pathlib import Path
from typing import Any

import aiohttp
import anthropic
import pytest
from slack_bolt.adapter.socket_mode.async_handler import AsyncSocketModeHandler
from slack_bolt.async_app import AsyncApp
from slack_sdk.errors import SlackApiError
from slack_sdk.web.async_client import AsyncWebClient
from telegram import Bot, InlineKeyboardButton, InlineKeyboardMarkup, MessageEntity
from telegram.error import BadRequest, Conflict, Forbidden, InvalidToken, NetworkError, RetryAfter

from tests.standins import FakeModel, FakeSlack, FakeTelegram, eventually
from tests.standins.loopback import Json

HELLO = {"role": "user", "content": "Hello"}
TOOLS = [{"name": "find_tasks", "input_schema": {"type": "object"}}]


@pytest.fixture(autouse=True)
def no_proxy(monkeypatch: pytest.MonkeyPatch) -> None:
    for name in ("HTTP_PROXY", "HTTPS_PROXY", "http_proxy", "https_proxy"):
        monkeypatch.delenv(name, raising=False)


@pytest.fixture
async def model() -> AsyncIterator[FakeModel]:
    async with FakeModel() as server:
        yield server


@pytest.fixture
async def telegram() -> AsyncIterator[FakeTelegram]:
    async with FakeTelegram() as server:
        yield server


@pytest.fixture
async def bot(telegram: FakeTelegram) -> AsyncIterator[Bot]:
    urls = {"base_url": f"{telegram.url}/bot", "base_file_url": f"{telegram.url}/file/bot"}
    async with Bot(telegram.token, **urls) as client:
        yield client


@pytest.fixture
async def slack() -> AsyncIterator[FakeSlack]:
    async with FakeSlack() as server:
        yield server


@pytest.fixture
def web(slack: FakeSlack) -> AsyncWebClient:
    return AsyncWebClient(slack.bot_token, base_url=slack.url, retry_handlers=[])


@pytest.fixture
async def app(slack: FakeSlack, web: AsyncWebClient) -> AsyncIterator[AsyncApp]:
    app = AsyncApp(client=web)
    handler = AsyncSocketModeHandler(app, slack.app_token)
    await handler.connect_async()
    yield app
    await handler.close_async()


async def ask(model: FakeModel, messages: list[Json], **extra: Any) -> Any:
    settings = {"model": "claude-sonnet-5-6", "max_tokens": 99, "tools": TOOLS} | extra
    async with (
        anthropic.AsyncAnthropic(api_key=model.key, base_url=model.url, max_retries=0) as client,
        client.messages.stream(messages=messages, **settings) as stream,
    ):
        return await stream.get_final_message()


def keyboard(*rows: list[str]) -> InlineKeyboardMarkup:
    return InlineKeyboardMarkup(
        [[InlineKeyboardButton("Done", callback_data=data) for data in row] for row in rows]
    )


def plain(text: str) -> Json:
    return {"type": "plain_text", "text": text}


def section(text: str) -> Json:
    return {"type": "section", "text": {"type": "mrkdwn", "text": text}}


def actions(*ids: str, label: str = "Done") -> Json:
    buttons = [{"type": "button", "text": plain(label), "action_id": i, "value": i} for i in ids]
    return {"type": "actions", "elements": buttons}


async def test_a_tool_call_streams_and_its_history_is_bound_and_cached(model: FakeModel) -> None:
    cached = {"system": "Coach well. " * 400, "cache_control": {"type": "ephemeral"}}
    model.will_call("find_tasks", filter="+OVERDUE")
    first = await ask(model, [HELLO], **cached)
    use = first.content[-1]
    assert (first.stop_reason, use.input) == ("tool_use", {"filter": "+OVERDUE"})

    result = {"type": "tool_result", "tool_use_id": use.id, "content": "none"}
    history = [
        HELLO,
        {"role": "assistant", "content": [block.to_dict() for block in first.content]},
        {"role": "user", "content": [result]},
    ]
    second = await ask(model, history, **cached)
    assert second.usage.cache_read_input_tokens == first.usage.cache_creation_input_tokens > 0
    assert (await model.request(2)).tool_results[0].text == "none"
    assert model.rejections == []

    with pytest.raises(anthropic.BadRequestError, match="bound to a different conversation"):
        await ask(model, history, system="Another prompt")
    with pytest.raises(anthropic.BadRequestError, match="without a `tool_result`"):
        await ask(model, [*history[:2], HELLO], **cached)
    with pytest.raises(anthropic.BadRequestError, match="prefill"):
        await ask(model, history[:2], **cached)


@pytest.mark.parametrize(
    ("kind", "error"),
    [
        (429, anthropic.RateLimitError),
        (529, anthropic.OverloadedError),
        (401, anthropic.AuthenticationError),
        ("no credit", anthropic.PaymentRequiredError),
        ("spend cap", anthropic.EnforcedSpendLimitReachedError),
        ("prompt is too long", anthropic.BadRequestError),
        ("error event", anthropic.APIStatusError),
        ("cut stream", anthropic.APIConnectionError),
        ("cut tool_use", anthropic.APIConnectionError),
        ("hang", anthropic.APITimeoutError),
        ("stall", anthropic.APITimeoutError),
        ("empty 200", AssertionError),
        ("broken tool json", ValueError),
    ],
)
async def test_each_model_fault_raises_its_error(model: FakeModel, kind: str, error: type) -> None:
    model.will_fail(kind)
    with pytest.raises(error) as raised:
        await ask(model, [HELLO], timeout=0.5 if kind in ("hang", "stall") else 30)
    assert raised.type is error


async def test_a_reply_can_be_held_midway(model: FakeModel) -> None:
    release = asyncio.Event()
    model.will_wait(release, after="One")
    model.will_say("One two")
    async with (
        anthropic.AsyncAnthropic(api_key=model.key, base_url=model.url) as client,
        client.messages.stream(model="local", max_tokens=9, messages=[HELLO]) as stream,
    ):
        assert await anext(stream.text_stream) == "One"
        assert model.requests[0].finished_at is None
        release.set()
        assert await stream.get_final_text() == "One two"


async def test_the_agent_sdk_calls_a_tool_and_resumes(model: FakeModel, tmp_path: Path) -> None:
    sdk = pytest.importorskip("claude_agent_sdk")

    @sdk.tool("find_tasks", "Find tasks.", {"filter": str})
    async def find_tasks(_: Json) -> Json:
        return {"content": [{"type": "text", "text": "none"}]}

    env = {"ANTHROPIC_API_KEY": model.key, "ANTHROPIC_BASE_URL": model.url}
    env |= {"CLAUDE_CONFIG_DIR": str(tmp_path), "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1"}
    env |= {f"DISABLE_{name}": "1" for name in ("TELEMETRY", "ERROR_REPORTING", "AUTOUPDATER")}
    model.will_call("find_tasks", filter="+OVERDUE")
    resume = None
    for prompt in ("Hello", "Thanks"):
        options = sdk.ClaudeAgentOptions(
            model="claude-sonnet-5-6",
            tools=[],
            setting_sources=[],
            skills=[],
            strict_mcp_config=True,
            permission_mode="dontAsk",
            verbatim_prompts=True,
            extra_args={"bare": None, "disable-slash-commands": None},
            system_prompt={"type": "custom", "prompt": "Coach well.", "snapshot": True},
            mcp_servers={"coach": sdk.create_sdk_mcp_server("coach", tools=[find_tasks])},
            allowed_tools=["mcp__coach__find_tasks"],
            cwd=tmp_path,
            resume=resume,
            env=env,
        )
        async with sdk.ClaudeSDKClient(options) as client:
            await client.query(prompt)
            resume = [event async for event in client.receive_response()][-1].session_id
    assert model.rejections == []
    assert model.requests[1].tool_results[0].text == "none"
    assert "Thanks" in model.requests[2].last_user_text


async def test_a_telegram_conversation(telegram: FakeTelegram, bot: Bot) -> None:
    user = telegram.user(7)
    poll = asyncio.create_task(bot.get_updates(timeout=30))
    await telegram.connected()
    sent = await user.sends("/today")
    (update,) = await poll
    assert update.message.text == "/today"

    await bot.send_message_draft(7, 1, "Thinking", api_kwargs={"can_stop": True})
    await bot.send_message(7, "<s>a &lt; b</s>", parse_mode="HTML", reply_markup=keyboard(["x"]))
    card = await user.sees("a < b")
    await bot.pin_chat_message(7, card.id)
    await bot.edit_message_text("Gone", 7, card.id)
    assert (card.labels, card.history[0].struck, user.pinned) == ([], ["a < b"], card)
    with pytest.raises(BadRequest, match="not modified"):
        await bot.edit_message_text("Gone", 7, card.id)

    press = await user.taps("Done", on=card.history[0], wait=False)
    *_, update = await bot.get_updates(update.update_id + 1)
    await update.callback_query.answer("Already done")
    assert (user.toasts, user.draft) == (["Already done"], "Thinking")
    assert sent.acked_at and press.acked_at
    telegram.redeliver_last()
    assert await bot.get_updates(update.update_id + 1) == (update,)

    await bot.send_photo(7, b"chart", caption="Your week")
    assert user.messages[-1].image == b"chart"
    await user.sends_photo(b"photo")
    await user.sends_voice(b"voice")
    await user.sends_file("a.txt", b"file")
    await user.sends_sticker()
    await user.edits(await user.forwards("Pay up"), "Pay now")
    await user.blocks_bot()
    photo, *rest = await bot.get_updates(update.update_id + 1)
    assert await (await photo.message.photo[-1].get_file()).download_as_bytearray() == b"photo"
    assert rest[-1].my_chat_member.new_chat_member.status == "kicked"
    with pytest.raises(Forbidden):
        await bot.send_message(7, "Hello?")
    assert telegram.violations == []


@pytest.mark.parametrize(
    "message",
    [
        {"text": "😀" * 2049},
        {"text": " "},
        {"text": "<b>open", "parse_mode": "HTML"},
        {"text": "😀", "entities": [MessageEntity("bold", 0, 1)]},
        {"text": "a", "reply_markup": keyboard(["é" * 33])},
        {"text": "a", "reply_markup": keyboard(["x"] * 9)},
        {"text": "a", "reply_markup": keyboard(*[["x"]] * 101)},
    ],
)
async def test_telegram_limits(telegram: FakeTelegram, bot: Bot, message: Json) -> None:
    with pytest.raises(BadRequest):
        await bot.send_message(telegram.user(7).id, **message)
    assert len(telegram.violations) == 1


@pytest.mark.filterwarnings("ignore::telegram.warnings.PTBDeprecationWarning")
async def test_telegram_faults(telegram: FakeTelegram, bot: Bot) -> None:
    user = telegram.user(7)
    for fault, error in [(429, RetryAfter), (502, NetworkError), (409, Conflict)]:
        telegram.fail_next("sendMessage", fault)
        with pytest.raises(error):
            await bot.send_message(7, "Refused")
    telegram.fail_next("sendMessage", "drop")
    with pytest.raises(NetworkError):
        await bot.send_message(7, "Accepted")
    assert ([message.text for message in user.messages], telegram.violations) == (["Accepted"], [])

    telegram.rate_limits = True
    with pytest.raises(RetryAfter):
        for _ in range(30):
            await bot.send_message(7, "Flood")
    telegram.start_outage()
    with pytest.raises(NetworkError):
        await bot.get_me()
    telegram.end_outage()
    telegram.revoke_token()
    with pytest.raises(InvalidToken):
        await bot.get_me()


async def test_a_slack_conversation(slack: FakeSlack, app: AsyncApp) -> None:
    field = {"type": "plain_text_input", "action_id": "text"}
    form = {"type": "modal", "callback_id": "add", "title": plain("Add"), "submit": plain("Save")}
    form["blocks"] = [{"type": "input", "block_id": "b", "label": plain("Title"), "element": field}]

    @app.event("message")
    async def answer(event: Json, say: Any) -> None:
        if "subtype" not in event:
            await say(text="card", blocks=[section(f"~*{event['text']}*~"), actions("done")])

    @app.action("done")
    async def done(ack: Any, body: Json) -> None:
        await ack()
        await app.client.views_open(trigger_id=body["trigger_id"], view=form)

    @app.view("add")
    async def add(ack: Any, view: Json) -> None:
        await ack()
        blocks = [section(view["state"]["values"]["b"]["text"]["value"])]
        await app.client.views_publish(user_id="U7", view={"type": "home", "blocks": blocks})

    @app.command("/coach")
    async def command(ack: Any, command: Json, respond: Any) -> None:
        await ack()
        await respond(f"Ran {command['text']}")

    user = slack.user("U7")
    await user.sends("a < b https://example.com/?a&b")
    card = await user.next_message(after=0)
    assert card.struck == [card.text] == ["a < b https://example.com/?a&b"]
    await user.taps("Done", on=card)
    await user.until(lambda: user.modal)
    await user.submits_modal({"Title": "Call Sam"})
    assert (await eventually(lambda: user.home)).text == "Call Sam"

    slack.disconnect()
    await user.says_in_group("/today")
    await user.sees_toast("Ran today")
    assert (slack.socket.hellos, slack.public_messages, slack.violations) == (2, [], [])


async def test_slack_repeats_an_event_until_it_is_acked(slack: FakeSlack) -> None:
    user = slack.user("U7")
    sent = await user.sends("Hello")
    async with aiohttp.ClientSession() as http:
        for attempt in (0, 1):
            async with http.ws_connect(f"{slack.origin}/socket") as socket:
                assert (await socket.receive_json())["type"] == "hello"
                envelope = await socket.receive_json()
                assert (envelope["retry_attempt"], sent.acked_at) == (attempt, None)
                if attempt:
                    await socket.send_json({"envelope_id": envelope["envelope_id"]})
                    await user.acked(sent)


async def test_slack_history_and_files(slack: FakeSlack, web: AsyncWebClient) -> None:
    user = slack.user("U7", tz="Europe/Berlin")
    first = await user.sends("One")
    await user.sends("In a thread", reply_to=first)
    photo = await user.sends_photo(b"photo", "Two")
    history = await web.conversations_history(channel=user.channel, oldest=first.id)
    thread = await web.conversations_replies(channel=user.channel, ts=first.id)
    assert [message["text"] for message in history["messages"]] == ["Two"]
    assert [message["text"] for message in thread["messages"]] == ["One", "In a thread"]
    assert (await web.users_info(user="U7"))["user"]["tz"] == "Europe/Berlin"

    await web.files_upload_v2(channel=user.channel, content=b"chart", filename="week.png")
    assert user.messages[-1].image == b"chart"
    async with aiohttp.ClientSession(headers={"Authorization": f"Bearer {web.token}"}) as http:
        assert await (await http.get(photo.raw["files"][0]["url_private"])).read() == b"photo"


@pytest.mark.parametrize(
    "message",
    [
        {"text": "x" * 4001},
        {"blocks": [section("x" * 3001)]},
        {"blocks": [section("x")] * 51},
        {"blocks": [section("x" * 3000)] * 5},
        {"blocks": [{"type": "header", "text": plain("x" * 151)}]},
        {"blocks": [{"type": "markdown", "text": "x" * 12_001}]},
        {"blocks": [actions("same", "same")]},
        {"blocks": [actions(*map(str, range(26)))]},
        {"blocks": [actions("a", label="x" * 76)]},
    ],
)
async def test_slack_limits(slack: FakeSlack, web: AsyncWebClient, message: Json) -> None:
    posted = await web.chat_postMessage(channel=slack.user("U7").id, text="Hello")
    with pytest.raises(SlackApiError):
        await web.chat_update(channel=posted["channel"], ts=posted["ts"], **{"text": "a"} | message)
    assert len(slack.violations) == 1


async def test_slack_rates_and_scopes(slack: FakeSlack, web: AsyncWebClient) -> None:
    slack.rate_limits = True
    with pytest.raises(SlackApiError) as raised:
        for _ in range(30):
            await web.chat_postMessage(channel=slack.user("U7").channel, text="Flood")
    assert raised.value.response.headers["Retry-After"] == "1"
    slack.scopes.discard("users:read")
    assert "users:read" not in (await web.auth_test()).headers["x-oauth-scopes"]
    with pytest.raises(SlackApiError, match="missing_scope"):
        await web.users_info(user="U7")
