async def test_a_bare_command_in_slack_offers_a_form_and_takes_a_reply(world, model):
    user = await world.slack.arrives()
    prompt = await user.says("/coach add")
    assert "What is the task?" in prompt

    await user.presses("Answer", on=prompt)
    await user.after(user.submits_modal({"text": "Buy milk"}))
    await user.says("Call Sam", reply_to=prompt)

    assert {task["description"] for task in await user.tasks()} == {"Buy milk", "Call Sam"}
    assert model.requests == []
