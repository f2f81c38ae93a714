import pytest

from harness.scheduler import timers
from tests.harness.support import WEDNESDAY, pushes_at

AHEAD = "2027-03-03T07:50"


@pytest.fixture(autouse=True)
def in_a_crowd(monkeypatch):
    monkeypatch.setattr(timers, "CROWD", 0)


async def test_a_crowds_plan_is_written_ahead_and_comes_at_its_time(me, model):
    await me.says("/set hours 07:00-17:00")
    await me.has("Pay rent", due="2027-03-03")
    await me.world.reaches("2027-03-03T07:00")
    model.will_say("Good morning.")

    assert await pushes_at(me, AHEAD) == []
    assert len(model.requests) == 1 and "2027-03-03T08:00:00" in model.requests[0].text
    (plan,) = await pushes_at(me, WEDNESDAY)

    assert len(model.requests) == 1
    assert "Good morning." in plan and "08:00–08:30" in plan
    assert "Good morning." in await me.says("/today")
    assert await pushes_at(me, "2027-03-03T08:02") == []


@pytest.mark.parametrize("change", ["shell", "chat"])
async def test_a_plan_written_ahead_is_written_again_after_a_change(me, model, change):
    rent = await me.has("Pay rent", due="2027-03-03")
    await me.has("Call Bo", priority="H")
    await me.says("/memory add Dreads the landlord")
    await me.world.reaches("2027-03-03T07:00")
    model.will_say("Brave the landlord.")
    assert await pushes_at(me, AHEAD) == []

    if change == "shell":
        await me.shell(rent, "done", hooks=False)
    else:
        await me.says("/memory delete landlord")
    model.will_say("Start with Bo.")
    plan = (await pushes_at(me, WEDNESDAY))[0]

    assert "Start with Bo." in plan and "landlord" not in plan
    assert ("1 of 2 done" in plan) == (change == "shell")


async def test_a_pause_after_the_plan_was_written_keeps_it_back(me, model):
    await me.has("Pay rent", due="2027-03-03")
    await me.world.reaches("2027-03-03T07:00")
    assert await pushes_at(me, AHEAD) == [] and model.requests
    await me.says("/set pause friday")
    assert await pushes_at(me, WEDNESDAY) == []


@pytest.mark.parametrize("meanwhile", ["nothing", "a new task", "a restart and a new task"])
async def test_the_models_choice_holds_only_if_its_plan_is_sent(me, model, meanwhile):
    await me.has("Pay rent", due="2027-03-03")
    bo = await me.has("Call Bo", priority="H")
    await me.world.reaches("2027-03-03T07:00")
    model.will_call("save_plan", uuids=[bo], reasons=["Bo leaves early"])
    assert await pushes_at(me, AHEAD) == []

    if "restart" in meanwhile:
        await me.world.restart()
    if "task" in meanwhile:
        await me.has("Fix the outage", due="2027-03-03T10:00")
    plan = (await pushes_at(me, WEDNESDAY))[0]

    is_kept = meanwhile == "nothing"
    assert ("1. ⚪ Call Bo" if is_kept else "1. ⚪ Fix the outage") in plan
    assert len(model.requests) == (2 if is_kept else 3)
    assert ("Bo leaves early" in await me.says("/today")) == is_kept
