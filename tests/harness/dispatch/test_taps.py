import asyncio

from tests.standins import eventually


async def test_done_finishes_the_task_and_redraws_the_card_once(user, model):
    uuid = await user.has("Pay rent")
    card = await user.says("/tasks")

    await user.presses("Done", on=card)

    assert (await user.task(uuid))["status"] == "completed"
    assert card.struck == ["Pay rent"] and card.edits == 1
    assert [label for label in card.labels if "Undo" not in label] == []
    assert model.requests == []


async def test_start_gives_way_to_stop(user):
    uuid = await user.has("Write")
    card = await user.says("/tasks")

    await user.presses("Start", on=card)
    assert "start" in await user.task(uuid) and "🟢" in card.text
    await user.presses("Stop", on=card)
    assert "start" not in await user.task(uuid)


async def test_details_show_the_whole_task(user):
    note = {"entry": "20270101T000000Z", "description": "ask for <the> code"}
    await user.has("Pay rent", project="home", tags=["money"], due="2027-03-05", annotations=[note])

    details = await user.presses("Details", on=await user.says("/tasks"))

    for fact in ("due Fri 5 Mar · home", "Tags: +money", "ask for <the> code"):
        assert fact in details.text


async def test_a_tap_never_waits_for_a_running_turn(user, model, world):
    await user.has("Pay rent")
    card = await user.says("/tasks")
    go_on = asyncio.Event()
    model.will_wait(go_on)
    model.will_say("At last.")
    await user.sends("think hard")
    await model.request(1)

    await user.taps("Done", on=card)

    await eventually(lambda: card.struck)
    go_on.set()
    await user.sees("At last.")


async def test_stale_taps_after_a_restart_change_nothing_and_say_so(user, world):
    rent, gym = await user.has({"description": "Pay rent", "priority": "H"}, "Gym")
    card = await user.says("/tasks")
    last_week = card.state
    await user.opens_more(card)
    behind_more = card.state
    await user.says("/set morning off")
    await user.shell(gym, "delete", hooks=False)
    await world.restart()
    await world.passes(days=7)

    await user.presses("Done", on=last_week)
    ended = (await user.task(rent))["end"]
    await user.presses("Done", on=last_week)
    await user.sees_toast("is already done")
    if user.platform == "telegram":
        world.telegram_server.fail_next("answerCallbackQuery", "query is too old")
        await user.taps("Start", on=behind_more, index=0, wait=False)
    await user.presses("Start", on=behind_more, index=1)
    await user.sees_toast("was deleted")

    assert (await user.task(rent))["end"] == ended and "start" not in await user.task(rent)
    assert (await user.task(gym))["status"] == "deleted"
    assert "Gym (deleted)" in card.text


async def test_a_forged_button_does_nothing(me):
    uuid = await me.has("Pay rent")
    card = await me.says("/tasks")
    known = card.buttons[0].data.partition(".")[0]

    for data in (f"done:{uuid}", f"{known}.000000000000", ""):
        await me.after(me.taps("Done", on=card, data=data or "."))

    assert await me.pending() == ["Pay rent"] and len(me.toasts) == 3


async def test_a_tap_is_in_the_models_next_context(me, model):
    uuid = await me.has("Pay rent")
    await me.says("hello")
    await me.presses("Done", on=await me.says("/tasks"))

    await me.says("what did I just do?")

    context = model.requests[1].last_user_text
    assert f'<task uuid="{uuid[:8]}"><status>completed</status></task>' in context
    assert "Finished “Pay rent”." in context


async def test_done_by_words_never_guesses(me):
    await me.has("Review RFC", "Review budget", "Call the dentist", "Chapter 3")

    choices = await me.says("/done review")
    assert "2 tasks match" in choices.text
    assert "Did you mean" in (await me.says("/done dentsit")).text
    assert "Did you mean" in (await me.says("/done 3")).text
    assert "No open task" in (await me.says("/done zebra")).text
    assert len(await me.pending()) == 4

    assert "Finished “Call the dentist”." in (await me.says("/done DENTIST")).text
    await me.presses("Done", on=choices)
    assert len(await me.pending()) == 2


async def test_each_tap_on_a_message_keeps_its_own_undo(user):
    await user.has("First", "Second")
    listed = await user.says("/tasks")
    await user.presses("Done", on=listed)
    await user.presses("Done", on=listed)
    assert await user.pending() == []

    await user.presses("Undo", on=listed)
    await user.presses("Undo", on=listed)

    assert await user.pending() == ["First", "Second"]
