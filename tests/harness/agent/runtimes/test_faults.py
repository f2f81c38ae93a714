"""The model's faults, on both runtimes."""

import asyncio

import pytest

from harness.agent.runtimes import sdk_options, sdk_session
from harness.agent.runtimes.runtime import ATTEMPTS, MAX_ROUNDS
from tests.harness.agent.runtimes.support import STAMPS, is_first_turn, sdk_processes
from tests.standins.model_replies import fail, stop

CUT_CALL = [("add_tasks", {"tasks": [{"description": "Never to be added"}]})]
BUSY, MONEY, BROKE, GONE = "busy or down", "out of credit", "breaking off", "could not reach"
LASTING = {
    "400": (fail(400), ["rejected my request"]),
    "401": (fail(401), ["key was refused"]),
    "404": (fail(404), ["was not found"]),
    **{kind: (fail(kind), [BUSY]) for kind in ("429", "500", "529")},
    **{kind: (fail(kind), [MONEY]) for kind in ("no credit", "no credit 400", "spend cap")},
    "own limit": (fail("own limit"), ["spending limit until 2027-04-01"]),
    "error event": (fail("error event"), [BUSY, BROKE]),
    **{kind: (fail(kind), [GONE, BROKE]) for kind in ("cut stream", "cut tool_use")},
    **{kind: (fail(kind), [BROKE]) for kind in ("early end", "empty 200", "broken tool json")},
    **{
        reason: (stop(reason, "Let me see", CUT_CALL), [BROKE])
        for reason in ("max_tokens", "schema_enforcement_failed", "not_yet_invented")
    },
    "too long": (fail("prompt is too long"), ["too long for the model"]),
    "signature": (fail("invalid signature"), ["and a new one too"]),
    "window": (stop("model_context_window_exceeded", "Let me see", CUT_CALL), ["too long"]),
}


@pytest.fixture
def _no_sdk_retries(monkeypatch):
    """Its pauses cannot be shortened."""
    monkeypatch.setattr(sdk_options, "ATTEMPTS", 1)


@pytest.mark.usefixtures("_no_sdk_retries")
async def test_each_lasting_fault_gets_one_plain_message_and_the_next_message_works(
    me, model, runtime
):
    # The SDK's process asks again by itself, and may reach its own limit before we stop it.
    most = MAX_ROUNDS if runtime == "agent-sdk" else 2 * ATTEMPTS
    for kind, (reply, causes) in LASTING.items():
        model.default = reply
        shown, asked = len(me.chat), len(model.requests)

        answer = await me.says("Hello")

        assert len(me.chat) == shown + 1, kind
        assert any(cause in answer for cause in causes), (kind, answer)
        assert answer.labels == ["Retry"], kind
        assert "Let me see" not in answer and "API Error" not in answer, kind
        assert len(model.requests) - asked <= most, kind
        model.default = f"Back after {kind}."
        assert (await me.says("And now?")).text == f"Back after {kind}."
    assert await me.pending() == []


@pytest.mark.usefixtures("_no_sdk_retries")
async def test_retry_goes_on_after_a_write_and_does_not_repeat_it(me, model):
    model.will_call_many([("add_tasks", STAMPS)], "Adding it.")
    model.default = fail(529)
    failed = await me.says("Buy stamps")
    assert BUSY in failed and "Buy stamps" in failed

    model.default = "It is on your list."
    await me.presses("Retry", on=failed)

    answer = await me.sees("It is on your list.")
    assert answer.text.count("Adding it.") == 1 and "Retry" not in answer.labels
    assert model.requests[-1].text.count("<result") == 1
    assert await me.pending() == ["Buy stamps"]
    assert (await me.says("Thanks")).text == "It is on your list."
    assert not is_first_turn(model.requests[-1])


async def test_retries_are_bounded(me, model):
    model.default = fail(500)

    assert BUSY in await me.says("Hello")
    assert len(model.requests) == ATTEMPTS


async def test_a_long_retry_after_is_not_sat_out(me, model):
    model.default = fail(429, retry_after=45)

    assert BUSY in await me.says("Hello")
    assert len(model.requests) == 1


@pytest.mark.parametrize("kind", ["529", "early end", "cut tool_use"])
async def test_a_passing_fault_is_mended_unseen_and_runs_no_cut_call(me, model, kind):
    model.will_fail(kind, text="")
    model.will_call("add_tasks", **STAMPS)
    model.will_say("Added.")

    assert (await me.says("Buy stamps")).text.startswith("Added.")
    assert await me.pending() == ["Buy stamps"]


async def test_words_from_a_reply_that_broke_off_are_taken_back(me, model):
    model.will_fail("early end", text="Let me see")
    model.will_say("The report.")

    assert (await me.says("What now?")).text == "The report."


async def test_a_stop_in_mid_turn_repeats_no_write(world, me, model, monkeypatch):
    monkeypatch.setattr("bot.app.TURN_GRACE_SECONDS", 0)
    model.will_call("add_tasks", **STAMPS)
    model.will_fail("hang")
    await me.sends("Buy stamps")
    await model.request(2)
    model.will_call("add_tasks", **STAMPS)
    model.will_say("Added.")

    await world.restart()

    assert "Buy stamps" in await me.sees("Added.")
    assert await me.pending() == ["Buy stamps"]
    assert (await me.says("Thanks")).text == "OK."


async def test_a_call_left_without_a_result_wedges_nothing(world, me, model, monkeypatch):
    is_running = asyncio.Event()

    async def never_ends(*_):
        is_running.set()
        await asyncio.Future()

    monkeypatch.setattr(world.app.coach.tasks, "add", never_ends)
    model.will_call_many([("find_tasks", {}), ("add_tasks", STAMPS)])
    await me.sends("Buy stamps")
    await is_running.wait()

    await me.says("/cancel")

    assert await me.sees("Stopped.") and sdk_processes() == []
    assert (await me.says("Hello")).text == "OK."
    assert len(model.requests) == 2 and model.rejections == []


async def test_a_crash_just_before_sending_costs_no_second_request(world, me, model, monkeypatch):
    is_answered = asyncio.Event()

    async def never_sends(*_, **__):
        is_answered.set()
        await asyncio.Future()

    model.will_say("The report.")
    with monkeypatch.context() as patch:
        patch.setattr("bot.app.TURN_GRACE_SECONDS", 0)
        patch.setattr("harness.dispatch.answers.Answers.send", never_sends)
        await me.sends("What now?")
        await is_answered.wait()
        await world.stop()
    await world.start()

    assert me.chat[-1].text == "The report." and len(model.requests) == 1


@pytest.mark.parametrize("kind", ["prompt is too long", "bound to a different conversation"])
async def test_a_conversation_that_cannot_go_on_is_replaced_unseen(me, model, runtime, kind):
    await me.has("Water the plants")
    await me.says("Hello")
    model.will_fail(kind)
    model.will_say("The plants.")

    assert (await me.says("What is first?")).text == "The plants."

    request = model.requests[-1]
    # The SDK mends a broken binding itself, by leaving out the thinking blocks.
    assert is_first_turn(request) or (runtime == "agent-sdk" and "bound" in kind)
    assert "Water the plants" in request.text and "What is first?" in request.text


async def test_a_signature_refused_after_writes_costs_no_answer_and_repeats_no_write(me, model):
    plants = await me.has("Water the plants")
    writes = [
        ("add_tasks", STAMPS),
        ("update_tasks", {"changes": [{"uuid": plants, "notes": ["Rain water"]}]}),
        ("set_task_status", {"uuids": [plants], "action": "done"}),
    ]
    model.will_call_many(writes)
    model.will_fail("invalid signature")
    model.will_call_many(writes)
    model.will_say("All done.")

    answer = await me.says("Buy stamps. I used rain water on the plants")

    assert answer.text.startswith("All done.") and "Failed" not in answer
    assert answer.text.count("Rain water") == answer.text.count("Finished") == 1
    assert await me.pending() == ["Buy stamps"]
    assert (await me.says("Thanks")).text == "OK." and model.rejections == []


async def test_a_refusal_is_told_runs_nothing_and_starts_a_new_conversation(me, model):
    await me.says("Hello")
    model.will_stop("refusal", "Let me see", CUT_CALL)

    answer = await me.says("Something odd")

    assert answer.text.startswith("The model declined") and len(model.requests) == 2
    assert await me.pending() == []
    assert (await me.says("Hello again")).text == "OK."
    assert is_first_turn(model.requests[-1]) and "Something odd" not in model.requests[-1].text


async def test_an_empty_or_paused_reply_wedges_nothing(me, model):
    for reply in (stop("end_turn"), stop("pause_turn", "So"), stop("stop_sequence", "So")):
        model.will(reply)
        assert "Retry" not in (await me.says("Hello")).labels
        assert (await me.says("And now?")).text == "OK."


@pytest.mark.parametrize("kind", ["hang", "stall"])
async def test_a_silent_model_is_given_up_on(world, me, model, monkeypatch, kind):
    model.default = fail(kind)
    with monkeypatch.context() as patch:
        patch.setattr("harness.agent.runtimes.client.STALL_SECONDS", 0.1)
        patch.setattr(sdk_session, "STALL_SECONDS", 0.5)
        await world.restart()
        answer = await me.says("Hello")

    assert answer.text.startswith("I could not reach") and sdk_processes() == []
    model.default = "Here again."
    await world.restart()
    await me.presses("Retry", on=answer)
    assert (await me.sees("Here again.")).text == "Here again."
