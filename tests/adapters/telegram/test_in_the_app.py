"""What only shows in Telegram's apps: drafts, the reply box, pins and highlights."""

import asyncio

import pytest


async def test_an_answer_can_be_stopped_on_android_and_leaves_no_stray_draft(me, model, world):
    model.will_say("", chunks=["Let me think", asyncio.Event(), "."])
    await me.sends("what now?")
    await me.until(lambda: me.draft or any("Let me think" in shown for shown in me.chat))

    await me.says("/cancel")

    assert any("Stopped." in shown for shown in me.chat) and me.draft is None


@pytest.mark.parametrize("streams", [False, True])
async def test_a_slow_answer_rings_with_its_own_words(me, model, world, streams):
    begin, finish = asyncio.Event(), asyncio.Event()
    model.will_call("find_tasks", filter="project:work")
    model.will_wait(begin)
    model.will_say("", chunks=["Nothing at work", *[finish] * streams, "."])
    before = me.chat
    await me.sends("anything at work?")
    assert (await me.sees("Looking through")).silent

    begin.set()
    await me.sees("Nothing at work")
    finish.set()
    await world.idle()

    (answer,) = [shown for shown in me.chat if shown not in before]
    assert answer.text == "Nothing at work." and not answer.silent
    assert "Nothing at work" in [*answer.history, answer][0]


async def test_a_prompt_opens_the_reply_box_and_its_answer_skips_the_model(me, model):
    async def completes(command, words):
        assert await me.says(command) is me.reply_box
        return await me.after(me.types(words))

    await completes("/add", "Call Sam fri 3pm")
    (task,) = await me.tasks()
    assert (task["description"], task["due"][:8]) == ("Call Sam", "20270305")
    assert "Call Sam" in await completes("/log", "40m call sam")
    assert "nothing" in await completes("/search", "dentist")
    await completes("/done", "call sam")
    assert (await me.task(task["uuid"]))["status"] == "completed"
    await completes("/remind", "in 20 min stretch")

    listed = await me.says("/remind")
    assert "stretch" in listed and me.reply_box is None
    assert await me.presses("New reminder", on=listed) is me.reply_box
    await me.after(me.types("in 30 min tea"))
    assert "tea" in listed and model.requests == []


async def test_a_panel_too_old_to_delete_is_unpinned_and_emptied(me, world):
    await me.says("/add Milk")
    old = me.pinned
    old.raw["date"] -= 49 * 3600

    await me.says("/panel")

    assert me.pins == [me.pinned] and me.pinned is not old and "Milk" in me.pinned
    assert "Milk" not in old and old.labels == []


async def test_the_model_is_told_which_line_was_highlighted(me, model):
    await me.has("Pay <rent>", "Call Sam")
    listed = await me.says("/tasks")

    await me.after(me.highlights("Pay <rent>", listed, "move this to Friday"))

    assert (
        "<highlighted>Pay &lt;rent&gt;</highlighted>\n\nmove this"
        in model.requests[0].last_user_text
    )
