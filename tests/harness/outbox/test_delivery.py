"""What is stored arrives once, through outages and restarts."""

import asyncio
from datetime import timedelta

import pytest

from harness.dispatch import intake
from harness.dispatch.answers import Answers
from harness.dispatch.redraw import Redrawer
from harness.inbox import inbox
from harness.store.database import DatabaseDown
from tests.standins import eventually
from tests.standins.model_replies import fail, stop
from tests.world import World


@pytest.fixture(autouse=True)
def _short_waits(monkeypatch):
    monkeypatch.setattr("harness.outbox.outbox.FIRST_RETRY_SECONDS", 0.01)
    monkeypatch.setattr("harness.inbox.lanes.PAUSE_WHILE_DATABASE_IS_DOWN", 0.01)
    monkeypatch.setattr("bot.app.TURN_GRACE_SECONDS", 0.05)
    monkeypatch.setattr("bot.app.SEND_GRACE_SECONDS", 0.05)


def sending(world, user):
    method = "sendMessage" if user.platform == "telegram" else "chat.postMessage"
    return getattr(world, f"{user.platform}_server"), method


@pytest.mark.parametrize("fault", [502, 429])
async def test_an_answer_is_retried_as_the_platform_asks_and_arrives_once(user, world, fault):
    server, method = sending(world, user)
    server.fail_next(method, fault, retry_after=1)

    await user.says("hello")

    assert [message.text for message in user.chat[1:]] == ["OK."]
    refused, accepted = server.calls_to(method)[-2:]
    assert fault != 429 or accepted.at - refused.at >= 1


async def test_answers_keep_their_order_through_a_fault(me, world):
    world.telegram_server.fail_next("sendMessage", 502, times=3)

    await me.sends("/usage")
    await me.says("/new")

    assert [message.text[:5] for message in me.chat[1:]] == ["Today", "This "]


async def test_an_unsent_answer_is_sent_after_a_restart(user, world, model):
    server, method = sending(world, user)
    sent_before = len(server.calls_to(method))
    server.fail_next(method, 502, times=10_000)
    await user.sends("hello")
    await server.call(method, sent_before + 1)
    await world.stop()
    server.clear_failures()

    await world.start()

    assert [message.text for message in user.chat[1:]] == ["OK."] and len(model.requests) == 1


async def test_a_turn_cut_off_after_a_write_is_finished_without_repeating_it(user, world, model):
    model.will_call("add_tasks", tasks=[{"description": "Buy milk"}])
    model.will_wait(asyncio.Event())
    model.will_say("Never seen.")
    model.will_say("It is on your list.")
    await user.sends("I need milk")
    await model.request(2)

    await world.restart()

    (answer,) = user.chat[1:]
    assert "It is on your list." in answer.text and "Added “Buy milk”." in answer.text
    assert await user.pending() == ["Buy milk"]
    assert model.requests[2].body["messages"] == model.requests[1].body["messages"]


async def test_a_slack_answer_cut_off_while_streaming_is_finished_in_its_message(world, model):
    user = await world.slack.arrives()
    model.will_say("", chunks=["Half of it ", asyncio.Event(), "never"])
    model.will_say("All of it.")
    await user.sends("hello")
    await user.sees("Half of it")

    await world.restart()

    assert [message.text for message in user.chat[1:]] == ["All of it."]


async def test_a_turn_that_keeps_crashing_is_given_up_and_the_lane_goes_on(
    me, world, model, monkeypatch
):
    monkeypatch.setattr("harness.agent.turn.MAX_ATTEMPTS", 2)
    for _ in range(2):
        model.will_wait(asyncio.Event())
        model.will_say("Never seen.")
    await me.sends("poison")
    await model.request(1)
    await world.stop()
    starting = asyncio.create_task(world.start())
    await model.request(2)
    starting.cancel()

    await world.restart()

    assert "given up" in me.chat[-1].text
    assert (await me.says("hello")).text == "OK."


async def test_a_message_is_not_acknowledged_until_it_is_stored(user, world, monkeypatch):
    refusals = []

    def full_disk(*_):
        refusals.append(1)
        raise DatabaseDown("The disk is full.")

    with monkeypatch.context() as broken:
        broken.setattr(inbox, "store", full_disk)
        world.slack_server.socket.retry_seconds = 0.2
        sent = await user.sends("hello")
        await eventually(lambda: refusals)
        assert not sent.acked_at

    await user.sees("OK.")
    world.errors.records.clear()


async def test_a_job_outlasts_a_database_fault(me, world, monkeypatch):
    faults = [DatabaseDown("The database restarted.")]
    follow_up = Answers.follow_up

    async def failing_once(*arguments, **options):
        await follow_up(*arguments, **options)
        if faults:
            raise faults.pop()

    monkeypatch.setattr(Answers, "follow_up", failing_once)

    await me.says("/add Buy milk")

    assert await me.pending() == ["Buy milk"] and len(me.chat) == 2


async def test_a_burst_of_answers_stays_within_the_real_rates(tmp_path, database_url):
    people = range(100, 140)
    async with World(tmp_path, database_url, rate_limits=True) as world:
        users = [world.someone(f"telegram:{number}") for number in people]
        await world.start(coach_allowed_users=",".join(user.account for user in users))

        for user in [*users, *[users[0]] * 5]:
            last = await user.sends("/help")
        await users[0].acked(last)
        await world.idle()

        assert [len(user.chat) for user in users] == [6] + [1] * 39


async def test_a_dead_platform_leaves_the_other_working(me, world):
    world.telegram_server.revoke_token()
    await eventually(lambda: world.app.faults()["telegram"])

    assert "OK." in (await world.slack.says("hello")).text


async def test_an_answer_whose_commit_was_never_confirmed_is_still_sent(me, world, monkeypatch):
    outbox, faults = world.app.coach.outbox, [DatabaseDown("The connection broke.")]
    write = outbox._write

    async def unconfirmed_once(store, enqueue):
        if faults:
            await outbox.database.write(store)
            raise faults.pop()
        return await write(store, enqueue)

    monkeypatch.setattr(outbox, "_write", unconfirmed_once)

    assert "Today" in (await me.says("/usage")).text


async def test_a_tap_that_is_run_again_sets_no_second_reminder(me, world, monkeypatch):
    await me.says("/remind in 5 minutes stretch")
    await world.passes(minutes=5)
    ring, faults = me.chat[-1], [DatabaseDown("The database restarted.")]
    redrawing = Redrawer.revision_for

    async def failing_once(*arguments):
        if faults:
            world.now += timedelta(seconds=3)
            raise faults.pop()
        return await redrawing(*arguments)

    monkeypatch.setattr(Redrawer, "revision_for", failing_once)
    await me.presses("In an hour", on=ring)
    await world.passes(hours=2)

    assert "In an hour" not in ring.labels
    assert sum(message.text.startswith("⏰") for message in me.chat) == 2


async def test_half_an_emoji_does_not_stop_a_message(user, model):
    assert (await user.says("broken \ud83d here \0")).text == "OK."
    assert "broken \N{REPLACEMENT CHARACTER} here" in model.requests[0].last_user_text


async def test_a_message_that_cannot_be_stored_holds_up_no_other(me, world, monkeypatch):
    store = inbox.store

    def choking(db, person, arrival, *rest):
        if arrival.text == "poison":
            raise ValueError("It cannot be encoded.")
        return store(db, person, arrival, *rest)

    monkeypatch.setattr(inbox, "store", choking)
    await me.sends("poison")
    await me.says("hello")

    assert {message.text for message in me.chat[1:]} == {intake.NOT_STORED, "OK."}
    world.errors.records.clear()


@pytest.mark.parametrize("refusals", [1, 2])
async def test_an_answer_that_the_platform_refuses_does_not_vanish(user, world, refusals):
    server, method = sending(world, user)
    server.fail_next(method, "not_wanted", refusals)

    shown = await user.says("/usage")  # A turn's first frame could take the refusal.

    assert "refused a message" in shown and ("Today" in shown) == (refusals == 1)
    world.errors.records.clear()


async def test_a_refused_slack_message_is_not_refused_again_after_a_restart(world):
    user = await world.slack.arrives()
    await user.says("x" * (intake.MAX_MESSAGE_CHARS + 1))
    reads = len(world.slack_server.calls_to("conversations.history"))

    await world.restart()
    await world.slack_server.call("conversations.history", reads + 1)
    await user.says("hello")

    assert [message.text for message in user.chat[1:]] == [intake.TOO_LONG, "OK."]


@pytest.mark.parametrize("failures", [[stop("refusal")], [fail("prompt is too long")] * 2])
async def test_retry_works_after_a_fault_that_closed_the_conversation(me, model, failures):
    model.script.extend(failures)
    apology = await me.says("hello")

    await me.presses("Retry", on=apology)

    assert apology.text == "OK."
