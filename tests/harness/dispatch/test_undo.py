from tests.harness.support import pushes_at, sets


async def test_undo_by_command_says_what_went_and_retires_the_first_receipt(user):
    first = await user.says("/add One\nTwo")
    undone = await user.says("/undo")
    assert undone.text.split() == ["Undone.", "✓", "Deleted", "“Two”.", "✓", "Deleted", "“One”."]
    assert "↩ Undo" not in first.labels
    assert any("Added “One”." in struck for struck in first.struck)


async def test_undo_with_a_name_does_not_take_back_something_else(me):
    await me.says("/add Milk")
    await me.says("/add Eggs")
    assert "undone nothing" in await me.says("/undo milk")
    assert await me.pending() == ["Eggs", "Milk"]


async def test_undo_after_a_snooze_ends_the_snooze_and_keeps_the_task(me):
    await me.says("/add Call Sam today 11:00")
    (nudge,) = await pushes_at(me, "2027-03-02T10:30")
    await me.presses("Snooze", on=nudge)
    await me.presses("Tomorrow", on=nudge)
    assert "Snooze cancelled." in await me.says("/undo")
    assert await me.pending() == ["Call Sam"]
    assert "was due" in (await pushes_at(me, "2027-03-02T11:00"))[0]


async def test_a_task_that_left_the_scope_does_not_block_older_undos(me, world):
    slack = await world.slack.arrives()
    await sets(me, "scope slack project:work")
    await slack.says("/add Older")
    await slack.says("/add Newer")
    (newer,) = await me.tasks("Newer")
    await me.shell(newer["uuid"], "modify", "project:home", "Secret")
    passed_over = await slack.says("/undo")
    assert "no longer available here" in passed_over
    assert "Secret" not in passed_over and "Undone" not in passed_over
    await slack.says("/undo")
    assert await me.pending() == ["Secret"]


async def test_undo_after_forgetting_says_so_before_it_reaches_further_back(me):
    await me.says("/add Milk")
    await me.says("/memory add Likes tea")
    await me.presses("Delete", on=await me.says("/memory"))
    assert "cannot be undone" in await me.says("/undo")
    assert await me.pending() == ["Milk"]
    await me.says("/undo")
    assert await me.pending() == []


async def test_a_receipt_folds_lines_that_are_alike(me, model):
    plants = await me.has(*["Water the plants"] * 3)
    model.will_call("set_task_status", uuids=plants, action="done")
    model.will_say("There.")
    answer = await me.says("The plants are watered")
    assert answer.text.count("Water the plants") == 1 and "×3" in answer
