"""A Slack form writes only what was changed in it."""

import pytest


@pytest.fixture
async def slack(world):
    return await world.slack.arrives()


async def opens_editor(slack):
    await slack.presses("Edit", on=await slack.presses("Details", on=await slack.says("/tasks")))


async def test_a_task_keeps_what_changed_while_its_form_was_open(slack):
    uuid = await slack.has("Call Sam", tags=["phone", "old"])
    await opens_editor(slack)
    first = slack.modal
    await slack.shell(uuid, "modify", "project:work", "+new", "-phone")
    await opens_editor(slack)
    slack.user.modals = [first]

    await slack.after(slack.submits_modal({"description": "Call Alex", "tags": "phone next"}))

    task = await slack.task(uuid)
    assert (task["description"], task["project"]) == ("Call Alex", "work")
    assert sorted(task["tags"]) == ["new", "next"]


async def test_saving_a_task_that_was_deleted_meanwhile_says_that_it_is_gone(slack):
    uuid = await slack.has("Call Sam")
    await opens_editor(slack)
    await slack.shell(uuid, "delete")

    await slack.after(slack.submits_modal({"description": "Call Alex"}))

    assert any("is gone" in message and "Call Alex" in message for message in slack.chat)
    assert (await slack.task(uuid))["description"] == "Call Sam"


async def test_a_memory_keeps_the_wording_that_it_got_while_its_form_was_open(slack, world):
    await slack.says("/memory add Stand-up at nine")
    board = await slack.says("/memory")
    await slack.presses("Edit", on=board)
    prompt = await world.telegram.presses("Edit", on=await world.telegram.says("/memory"))
    await world.telegram.says("Stand-up at ten", reply_to=prompt)

    await slack.after(slack.submits_modal({"type": "pattern"}))

    assert "Pattern: Stand-up at ten" in board
