"""The plan as a day of the schedule: today's, tomorrow's, and each side's."""

import pytest

from harness.people.person import Actor
from tests.harness.support import WEDNESDAY, order, pushes_at, sets, told_of


async def blocks_on(me, ahead=0):
    coach = me.world.app.coach
    actor = Actor(await me.person(), None, "test", me.world.app.home.clock)
    return (await coach.weeks.of(actor)).days[ahead].slots


async def test_today_is_that_day_of_the_week_with_each_task_once(me):
    await me.has(
        {"description": "Slides", "estimate": "PT2H", "due": "2027-03-02"},
        {"description": "Gym", "scheduled": "2027-03-02T15:00", "due": "2027-03-02T15:00"},
        "Tidy",
    )
    await me.says("/add Pills every day")
    plan = await me.says("/today")
    for slot in await blocks_on(me):
        assert f"{slot.start:%H:%M}–{slot.end:%H:%M}" in plan
    assert "Slides · due today\n10:00–12:00\n" in plan
    assert "2. ⚪ Tidy\n12:00–12:30 · guessed length\n" in plan
    assert "Routines: ⚪ Pills" in plan
    assert [plan.text.count(name) for name in ("Slides", "Gym", "Tidy", "Pills")] == [1] * 4

    await me.says("/done Slides")
    again = await me.says("/today")
    assert again.struck == ["Slides"] and "1 of 2 done" in again


async def test_an_overdue_blocker_leads_and_says_what_it_holds_up(me):
    blocker = await me.has("Get figures", due="2027-02-24")
    await me.has("Board deck", due="2027-03-05", priority="H", depends=[blocker])
    await me.has("Water plants", "Return book", due="2027-03-01")
    plan = await me.says("/today")
    assert "1. 🔴 Get figures" in plan and "Needed for " in plan


async def test_in_the_evening_today_has_no_times_and_offers_tomorrow(me, world):
    await me.has({"description": "Pay rent", "due": "2027-03-02"}, "Tidy")
    await world.reaches("2027-03-02T20:30")
    plan = await me.says("/today")
    assert "1. ⚪ Pay rent" in plan and "–" not in plan and "short" not in plan
    await me.presses("Tomorrow", on=plan)
    assert "Plan for Wed 3 Mar" in me.chat[-1] and "09:00–09:30" in me.chat[-1]


async def test_a_plan_agreed_at_night_is_the_morning_push(me, world, model):
    _, bike, paper = await me.has("Call Bo", "Fix bike", "Read paper")
    await world.reaches("2027-03-02T20:30")
    model.will_call("save_plan", uuids=[paper, bike], day="2027-03-03")
    assert "Plan for Wed 3 Mar: Read paper; Fix bike" in await me.says("plan tomorrow")
    assert "Read paper: 09:00–09:30" in model.requests[-1].tool_results[0].text
    asked = len(model.requests)

    (plan,) = await pushes_at(me, WEDNESDAY)
    assert "1. ⚪ Read paper" in plan and "2. ⚪ Fix bike" in plan
    assert "If there is time: ⚪ Call Bo" in plan and len(model.requests) == asked


@pytest.mark.parametrize("day", ["2027-03-01", "2028-01-01", "soon"])
async def test_a_day_that_cannot_be_planned_is_refused(me, model, day):
    model.will_call("save_plan", uuids=[await me.has("Call Bo")], day=day)
    await me.says("plan it")
    assert model.requests[-1].tool_results[0].is_error


async def test_the_morning_turn_is_given_the_times_and_needs_no_call(me, model):
    await me.has("Slides", estimate="PT2H")
    model.will_say("Slides first.")
    (plan,) = await pushes_at(me, WEDNESDAY)
    (request,) = model.requests
    assert "Slides: 09:00–11:00 · 2 h" in request.text and "Slides first." in plan


async def test_tomorrows_plan_keeps_its_blocks_and_frees_those_of_a_dropped_task(me, world):
    await me.has({"description": "Call Bo", "priority": "H"}, "Fix bike")
    await world.reaches("2027-03-02T20:30")
    plan = await me.says("/tomorrow")
    await me.presses("Accept", on=plan)
    assert [slot.is_accepted for slot in await blocks_on(me, 1)] == [True, True]
    await me.presses("Undo", on=plan)
    assert not any(slot.is_accepted for slot in await blocks_on(me, 1))

    await me.presses("Accept", on=plan)
    await me.presses("Drop", on=plan)
    assert "Took “Call Bo” off tomorrow's plan." in plan
    assert [slot.task.description for slot in await blocks_on(me, 1)] == ["Fix bike"]
    assert not any("had to move" in each for each in await pushes_at(me, WEDNESDAY))


async def test_work_and_home_each_get_their_own_plan(me, world):
    slack = await world.slack.arrives()
    await sets(me, "scope slack project:work")
    await me.has(
        {"description": "Report", "project": "work"},
        {"description": "Pay rent", "due": "2027-03-03"},
        {"description": "Mow lawn", "due": "2027-03-06"},
    )

    async def plans_at(moment):
        before = slack.chat
        at_home = [each for each in await pushes_at(me, moment) if "Plan for" in each]
        return [each for each in slack.chat if each not in before and "Plan for" in each], at_home

    (work,), (home,) = await plans_at(WEDNESDAY)
    assert order(work, "Report", "Pay rent") == ["Report"] and "09:00–09:30" in work
    assert order(home, "Report", "Pay rent") == ["Pay rent"] and "18:00–18:30" in home
    assert order(await me.says("/today"), "Report", "Pay rent") == ["Report", "Pay rent"]
    await slack.presses("Accept", on=work)
    assert "Accept the plan" in home.labels and "Accept the plan" not in work.labels

    assert [len(each) for each in await plans_at("2027-03-04T08:00")] == [1, 0]
    assert [len(each) for each in await plans_at("2027-03-06T08:00")] == [0, 1]


async def test_a_planned_task_keeps_its_own_time_and_can_still_be_put_off(me):
    await me.has("Call Bo", scheduled="2027-03-03T15:00")
    bike = await me.has("Fix bike")
    await pushes_at(me, WEDNESDAY)
    await told_of(me, f"{bike} modify scheduled:2027-03-05")
    (slot,) = await blocks_on(me)
    assert (slot.task.description, slot.start.hour) == ("Call Bo", 15)
