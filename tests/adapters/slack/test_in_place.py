"""What a person sees in Slack itself: the Home tab, its forms, and notifications."""

import asyncio

import pytest

from tests.standins import eventually


async def test_a_tap_on_the_home_tab_is_answered_there(world):
    me, slack = await world.slack.arrives(), world.slack_server
    await me.has({"description": "Pay rent", "project": "flat"})
    await me.after(me.opens_home())
    chat = list(me.chat)

    await me.presses("Details", me.home)
    details = me.modal
    await me.presses("Edit", details)
    await me.after(me.submits_modal({"description": "Pay the rent"}))
    assert (me.modals, "Pay the rent" in details) == ([details], True)
    me.modals.clear()

    await me.presses("Add", me.home)
    await me.after(me.submits_modal({"description": "Call Bo", "due": "blurgh"}))
    assert "blurgh" in me.modal
    me.modals.clear()
    await me.presses("Add", me.home)
    await me.after(me.submits_modal({"description": "Call Bo", "tags": "a:b"}))
    assert "You entered: Call Bo" in me.modal
    me.modals.clear()

    slack.views.trigger_seconds = 0
    await me.presses("Add", me.home)
    assert me.home.text.startswith("I was too slow") and "Pay the rent" in me.home
    await me.after(me.opens_home())
    await eventually(lambda: "too slow" not in me.home)
    assert (me.chat, me.ephemerals) == (chat, [])


@pytest.mark.parametrize("is_watching", [True, False])
async def test_the_notification_of_a_slow_answer_holds_the_answer(
    world, model, monkeypatch, is_watching
):
    monkeypatch.setattr("harness.outbox.draft.WATCHING_SECONDS", 60 * is_watching)
    me, released = await world.slack.arrives(), asyncio.Event()
    surface = world.app.coach.outbox.surfaces["slack"]
    frames, judge = [], surface.is_worth_notifying
    surface.is_worth_notifying = lambda frame: frames.append(str(frame)) or judge(frame)
    model.will_call("add_tasks", tasks=[{"description": "Call Sam"}])

    async def answer(_):
        await released.wait()
        return "Call Sam first. Then rest."

    model.will(answer)
    await me.sends("add call Sam")
    await eventually(lambda: any("Adding tasks" in frame for frame in frames))
    released.set()
    await world.idle()

    _, *earlier, last = me.notifications
    assert "Call Sam first." in last and earlier == ["Adding tasks…"] * is_watching
    assert len(me.chat) == 2 and "Then rest." in me.chat[-1]
