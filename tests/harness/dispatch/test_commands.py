async def test_commands_are_read_as_people_type_them(me, model):
    await me.has("Late", due="2027-03-01T09:00")
    await me.says("/remind tomorrow 9am gym")
    expected = {
        "/Tasks.": "Late",
        "/coach tasks": "Late",
        "/add: Milk": "Added ⚪ Milk",
        "/tasks Overdue": "Late",
        "/remind cancel gym": "1 reminder",
        "/remind cancel the gym at 5pm": "Set a reminder: “cancel the gym”, Tue 2 Mar 17:00.",
        "/memory add\nLikes tea": "Remembered this: Likes tea.",
        "/memory list": "Likes tea",
        "/forget tea": "erased nothing",
    }
    answers = {typed: (await me.says(typed)).text for typed in expected}
    assert {typed: got for typed, got in answers.items() if expected[typed] not in got} == {}
    assert not model.requests


async def test_slack_is_advised_only_of_commands_that_it_lets_through(world):
    assert "/coach set timezone" in await world.slack.says("/start")
    assert "/coach remind in 20 min" in await world.slack.says("/help")
    assert "/coach add" in await world.slack.says("/tasks")


async def test_today_in_a_filter_is_the_persons_day_after_a_change_of_zone(me, world):
    await me.says("/add Tuesday thing due:2027-03-02\nWednesday thing due:2027-03-03")
    await me.says("/set timezone Auckland")
    await world.reaches("2027-03-02T13:00")  # 01:00 on Wednesday there.
    await me.says("/add Evening thing due:2027-03-03T20:00")
    await me.has("Before midnight", status="completed", end="2027-03-02T11:30")
    await me.has("After midnight", status="completed", end="2027-03-02T12:30")
    for today in ("due:today", "Due:Today", "+TODAY", "due:2027-03-03", "today"):
        listed = await me.says(f"/tasks {today}")
        assert "2 tasks" in listed and "Wednesday thing" in listed and "Evening thing" in listed
    assert "1 task" in await me.says("/tasks due.before:today +OVERDUE")
    finished = await me.says("/tasks status:completed end.after:today")
    assert "After midnight" in finished and "Before midnight" not in finished
