"""A question about a date changes only its own line, and loses nothing."""

import pytest


@pytest.fixture
async def user(world):
    return await world.telegram.arrives()


async def by_title(user):
    return {task["description"]: task for task in await user.tasks()}


async def test_each_line_is_asked_about_in_turn_and_nothing_is_saved_before(user):
    asked = await user.says("/add Call Bo 5 May 2031 at 7\nEat 5 May 2031 at 7pm\nSunday roast")
    await user.presses("Mon 5 May 2031 07:00", on=asked)
    assert await user.tasks() == []

    await user.presses("No date", on=asked)

    tasks = await by_title(user)
    assert sorted(tasks) == ["Call Bo", "Eat", "Sunday roast"]
    assert int(tasks["Eat"]["due"][9:11]) - int(tasks["Call Bo"]["due"][9:11]) == 12
    assert "due" not in tasks["Sunday roast"]


async def test_the_order_of_day_and_month_is_asked_once_and_can_be_set(user):
    await user.presses("Thu 3 Apr 2031", on=await user.says("/add Pay 03/04/2031"))
    assert "6 May 2031" in await user.says("/remind 06/05/2031 call")
    await user.says("/set dates month first")
    assert "5 Jun 2031" in await user.says("/add File 06/05/2031")


async def test_a_line_handed_to_the_model_is_not_also_added(user, world):
    asked = await user.says("/add Milk\nGym 3 times a week")
    await user.presses("Let the coach read it", on=asked)
    assert list(await by_title(user)) == ["Milk"]
    assert "Add this task: Gym 3 times a week" in (await world.model.request()).last_user_text


async def test_a_range_is_an_appointment_and_a_move_keeps_it_one(user, world):
    await user.says("/add Gym today 3-4pm")
    await world.passes(hours=4, minutes=55)
    nudge = next(message for message in user.chat if "[Move" in repr(message))
    await user.presses("Move", on=nudge)
    prompt = await user.presses("Pick a date", on=nudge)
    await user.presses(
        "Mon 5 May 2031 19:00", on=await user.says("5 May 2031 at 7", reply_to=prompt)
    )
    (task,) = await user.tasks()
    assert task["scheduled"] == task["due"]
    assert task["due"].startswith("20310505")


async def test_someday_hides_a_task_as_taskwarrior_does(user):
    assert "someday" in await user.says("/add Learn Greek wait:someday")
    assert "Greek" not in await user.says("/tasks")
    assert (await by_title(user))["Learn Greek"]["wait"].startswith("9999")


async def test_a_repeat_in_words_survives_its_question(user):
    asked = await user.says("/add Pills every mon and thu at 7")
    await user.presses("Every Mon and Thu at 19:00", on=asked)
    assert "every Mon and Thu at 19:00" in asked


async def test_a_pause_follows_the_remembered_order_of_day_and_month(user):
    await user.says("/set dates day first")
    assert "5 Apr" in await user.says("/set pause until 5/4")
