"""Other models than the default, on both runtimes."""

import asyncio
import re

import pytest

from bot.services import Unconfirmed, check_model
from bot.settings import Settings, load_settings
from bot.wiring import model_settings
from harness.agent.runtimes.client import make_client
from harness.agent.spend import priced
from harness.messages.events import Usage
from tests.standins.model_replies import Reply, fail
from tests.standins.model_rules import MODELS


@pytest.mark.filterwarnings("ignore:The model .* is deprecated")
async def test_every_model_is_sent_only_what_it_accepts(unstarted, model, runtime):
    for name, limits in MODELS.items():
        await check_model(Settings(**unstarted.values(coach_model=name, coach_runtime=runtime)))

        body = model.requests[-1].body
        assert body["model"] == name
        is_adaptive = body.get("thinking", {}).get("type") == "adaptive"
        assert is_adaptive == ("adaptive" in limits.thinking), name
    assert len(model.requests) == len(MODELS)


async def test_an_older_model_holds_a_conversation_and_doctor_sends_the_same(
    unstarted, model, runtime
):
    world = await unstarted.start(coach_model="claude-haiku-4-5", coach_runtime=runtime)
    me = await world.telegram.arrives()
    model.will_call("find_tasks", filter="")
    assert (await me.says("Hello")).text == (await me.says("Again")).text == "OK."

    await check_model(Settings(**world.values()))

    turn, *_, trial = model.requests
    for part in (turn.body.keys() | trial.body.keys()) - {"messages", "metadata", "system"}:
        assert trial.body.get(part) == turn.body.get(part), part
    assert trial.body["system"][-1] == turn.body["system"][-1]


async def test_a_familys_name_is_not_turned_into_a_model_with_no_price(unstarted, model, runtime):
    await check_model(Settings(**unstarted.values(coach_model="opus", coach_runtime=runtime)))

    assert model.requests[0].body["model"] == "opus"


@pytest.mark.parametrize(
    ("kind", "words"), [("400", "COACH_MODEL"), ("own limit", "spending limit")]
)
async def test_the_check_names_the_cause(unstarted, model, kind, words):
    model.default = fail(kind)

    with pytest.raises(Unconfirmed, match=words):
        await check_model(Settings(**unstarted.values()))


@pytest.mark.parametrize(
    ("name", "dollars"),
    [
        ("claude-sonnet-5-6", 12),
        ("claude-opus-5-6", 24),
        ("anthropic/claude-opus-5-6", 24),
        ("us.anthropic.claude-opus-4-6-v1", 30),
        ("anthropic.claude-haiku-4-5-20251001-v1:0", 6),
        ("claude-haiku-4-5@20251001", 6),
        ("claude-haiku-5-5", 3),
        ("claude-haiku-4-5", 6),
        ("claude-haiku-4-5-20251001", 6),
        ("claude-sonnet-4-6", 18),
        ("claude-opus-4-6", 30),
        ("claude-opus-5", 30),
        ("claude-fable-5", 60),
        ("claude-haiku-9", 60),
        ("claude-sonnet-5-60", 60),
    ],
)
def test_a_model_is_priced_by_its_exact_id_or_else_at_the_highest(name, dollars):
    assert priced(Usage(1_000_000, 1_000_000, 0, 0), name).dollars == pytest.approx(dollars)


def test_a_blank_address_is_the_default_one(monkeypatch, tmp_path):
    monkeypatch.setenv("COACH_HOME", str(tmp_path))
    monkeypatch.setenv("ANTHROPIC_API_KEY", "made-up")
    monkeypatch.setenv("ANTHROPIC_BASE_URL", "")

    assert make_client(model_settings(load_settings(None))).base_url.host == "api.anthropic.com"


async def test_a_reply_that_breaks_off_is_counted(me, model):
    # A busy SDK process drops whatever arrives together with the hang-up, usage included.
    is_read = asyncio.Event()
    model.will(Reply(["Let me see", is_read], fault="cut stream"))
    model.default = fail(401)

    await me.sends("Hello")
    await me.sees_streamed("Let me")
    is_read.set()
    await me.sees("key was refused")

    assert re.search(r"1 turn, [1-9][\d,]* tokens in", (await me.says("/usage")).text)
