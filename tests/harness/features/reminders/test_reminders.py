from tests.harness.support import pushes_at, sets


async def test_a_reminder_gives_its_time_rings_once_and_can_be_put_off(user, model):
    assert "“stretch”, Tue 2 Mar 10:20" in await user.says("/remind in 20 min stretch")
    assert await pushes_at(user, "2027-03-02T10:19:59") == []
    await user.world.restart()
    (rung,) = await pushes_at(user, "2027-03-02T10:20")
    assert rung.text == "⏰ stretch"

    offer = rung.state
    await user.presses("In 10 min", on=offer)
    await user.presses("In an hour", on=offer)
    assert len(await pushes_at(user, "2027-03-02T10:30")) == 1
    assert await pushes_at(user, "2027-03-02T12:00") == []
    assert model.requests == []


async def test_reminders_can_be_listed_cancelled_and_brought_back(me):
    await me.says("/remind 15:00 gym")
    await me.presses("Undo", on=await me.says("/remind 16:00 mistake"))
    await me.says("/remind 17:00 call Bo")
    listed = await me.says("/remind")
    assert "2 reminders" in listed and "mistake" not in listed
    for _ in range(2):
        await me.presses("Cancel", on=listed)
    assert "No reminders" in listed
    await me.presses("Undo", on=listed, index=1)
    (rung,) = await pushes_at(me, "2027-03-02T17:00")
    assert rung.text == "⏰ call Bo"


async def test_a_repeat_keeps_its_hour_over_the_clock_change_and_is_late_only_once(me):
    assert "every weekday at 09:15 (next: Wed 3 Mar 09:15, Thu" in await me.says(
        "/remind every weekday 9:15 stand-up"
    )
    (missed,) = await pushes_at(me, "2027-03-26T12:00")
    assert "Late" in missed and "26 Mar 09:15" in missed
    assert "17 earlier rings did not reach you, from Wed 3 Mar 09:15" in missed
    assert await pushes_at(me, "2027-03-29T09:14") == []
    assert [m.text for m in await pushes_at(me, "2027-03-29T09:15")] == ["⏰ stand-up"]


async def test_flying_west_does_not_ring_the_days_reminder_again(me):
    await me.says("/remind every day 11:00 pills")
    assert len(await pushes_at(me, "2027-03-02T11:00")) == 1
    await sets(me, "timezone America/New_York")
    assert await pushes_at(me, "2027-03-03T16:59") == []
    assert len(await pushes_at(me, "2027-03-03T17:00")) == 1


async def test_a_reminder_rings_in_quiet_hours_and_in_a_pause(me):
    await sets(me, "pause monday")
    await me.says("/remind 04:45 taxi")
    (rung,) = await pushes_at(me, "2027-03-03T04:45")
    assert "taxi" in rung and not rung.silent


async def test_a_time_without_an_offset_is_the_persons_own(me, model):
    await sets(me, "timezone Pacific/Auckland")
    assert "Wed 3 Mar 13:00" in await me.says("/remind 13:00 stretch")
    model.will_call("set_reminder", at="2027-03-03T13:00", text="drink")
    assert "“drink”, Wed 3 Mar 13:00" in await me.says("and to drink")
    assert await pushes_at(me, "2027-03-03T00:59") == []
    assert len(await pushes_at(me, "2027-03-03T01:00")) == 2


async def test_a_reminder_about_a_task_has_its_buttons_and_ends_with_it(me, model):
    await sets(me, "morning off")
    uuid = await me.has("Call the bank")
    model.will_call("set_reminder", at="2027-03-02T15:00", text="bank", uuid=uuid, repeat="daily")
    await me.says("nag me about the bank every day")
    (rung,) = await pushes_at(me, "2027-03-02T15:00")
    await me.presses("Done", on=rung)
    assert await me.pending() == []
    assert await pushes_at(me, "2027-03-03T15:00") == []
    assert "No reminders" in await me.says("/remind")


async def test_the_model_cannot_set_a_reminder_in_the_past(me, model):
    model.will_call("set_reminder", at="2027-03-02T09:00", text="too late")
    assert "has already passed" in await me.says("remind me at nine")
    assert await pushes_at(me, "2027-03-02T10:01") == []


async def test_a_reminder_that_has_rung_leaves_the_open_list(me):
    await me.says("/remind in 20 min stretch")
    listed = await me.says("/remind")
    await me.world.passes(minutes=20)
    assert "No reminders" in listed


async def test_a_reminder_for_now_rings_at_once(me):
    await me.says("/remind call Bob now")
    await me.says("/remind now call Ana")
    await pushes_at(me, "2027-03-02T10:00:01")
    assert {"⏰ call Bob", "⏰ call Ana"} <= {message.text for message in me.chat}


async def test_a_counted_course_from_the_model_keeps_every_ring(me, model):
    repeat = "FREQ=DAILY;BYHOUR=8,14,20;COUNT=21"
    model.will_call("set_reminder", at="2027-03-02T14:00", text="pills", repeat=repeat)
    assert "until 9 Mar 2027 08:00" in await me.says("pills three times a day for a week")
