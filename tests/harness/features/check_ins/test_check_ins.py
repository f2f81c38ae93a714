import asyncio

from harness.features.check_ins import check_ins
from tests.harness.support import pushes_at, sets


async def asks(me, model, at="2027-03-02T15:00", **more):
    model.will_call("set_reminder", at=at, text="how the draft is going", check_in=True, **more)
    assert "Set a check-in: “how the draft" in await me.says("check in later")


async def test_a_check_in_knows_what_happened_in_its_scope_and_the_next_turn_knows_it(me, model):
    draft = await me.has("Write the draft", project="work")
    await me.has("See the doctor", project="home")
    await sets(me, "scope telegram project:work")
    await asks(me, model, uuid=draft)
    await me.shell(draft, "annotate", "intro is written", hooks=False)
    await me.world.reaches("2027-03-02T14:00")
    await me.says("/log 40m draft")
    model.will_say("Is the middle next?")
    (ring,) = await pushes_at(me, "2027-03-02T15:00")
    assert "Is the middle next?" in ring
    woken = model.requests[-1]
    assert "with the note “intro is written”" in woken.text
    assert "<minutes-worked-since>40<" in woken.text
    assert "doctor" not in woken.text
    assert "find_tasks" in woken.tool_names
    assert not {"save_plan", "update_tasks", "undo", "set_reminder"} & set(woken.tool_names)
    await me.says("yes")
    assert "Is the middle next?" in model.requests[-1].last_user_text
    await me.presses("Done", ring)
    assert (await me.task(draft))["status"] == "completed"


async def test_a_settled_matter_brings_no_message_and_no_model_call(me, model):
    await asks(me, model, uuid=await me.has("Write the draft"))
    await me.says("/done draft")
    calls = len(model.requests)
    assert await pushes_at(me, "2027-03-02T15:00") == []
    assert len(model.requests) == calls


async def test_a_slow_model_holds_up_no_reminder_and_a_restart_rings_once(me, model, monkeypatch):
    world = me.world
    await asks(me, model)
    await me.says("/remind 15:01 stretch")
    calls = len(model.requests)
    model.will_wait(asyncio.Event())
    world.now = world.now.replace(hour=14, minute=1)
    await world.app.scheduler.tick()
    await model.request(calls + 1)
    async with asyncio.timeout(10):
        while "⏰ stretch" not in me.chat[-1]:
            await asyncio.sleep(0.02)
    await world.app.coach.timers.background.stop()
    monkeypatch.setattr(check_ins, "WRITE_SECONDS", 0.05)
    model.will_wait(asyncio.Event())
    await world.restart()
    await world.tick()
    assert sum("⏰ how the draft is going" in message for message in me.chat) == 1


async def test_a_repeat_sees_what_was_finished_and_spares_the_model_after_three_days(me, model):
    await sets(me, "morning off", "evening off")
    await asks(me, model, repeat="daily")
    await me.has("Morning run", status="completed", end="2027-03-02T12:00")
    await pushes_at(me, "2027-03-02T15:00")
    assert "Morning run" in model.requests[-1].text.partition("<finished-since")[2]
    calls = len(model.requests)
    assert any("⏰ how the draft" in each for each in await pushes_at(me, "2027-03-06T15:00"))
    assert len(model.requests) == calls


async def test_a_repeat_about_a_repeating_task_skips_only_the_days_that_are_done(me, model):
    await sets(me, "morning off", "evening off")
    await me.says("/add Run every day")
    today = min(await me.tasks("status:pending"), key=lambda task: task["due"])["uuid"]
    await asks(me, model, repeat="daily", uuid=today)
    await me.shell(today, "done", hooks=False)
    assert not any("check in" in each for each in await pushes_at(me, "2027-03-02T15:00"))
    assert any("check in" in each for each in await pushes_at(me, "2027-03-03T15:00"))


async def test_a_timer_that_was_left_on_is_not_told_as_work(me, model):
    await asks(me, model, uuid=await me.has("Write the draft", start="2027-03-01T15:00"))
    await pushes_at(me, "2027-03-02T15:00")
    told = model.requests[-1].last_user_text
    assert "<minutes-worked-since>0<" in told and "<minutes-on-running-timer>1440<" in told
