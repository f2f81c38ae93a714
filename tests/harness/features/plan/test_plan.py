import re
from datetime import timedelta

from tests.harness.support import WEDNESDAY, order, pushes_at, sets, told_of

NAMES = ("Pay rent", "Write report", "Call Bo", "Fix bike", "Read paper", "Water plants")


async def stock(user):
    return await user.has(
        {"description": "Pay rent", "due": "2027-03-03"},
        {"description": "Write report", "due": "2027-02-26", "project": "work"},
        {"description": "Call Bo", "priority": "H"},
        {"description": "Fix bike", "priority": "M"},
        {"description": "Read paper", "priority": "L"},
        "Water plants",
    )


async def test_the_model_writes_the_plan_from_tasks_and_memories(user, model):
    rent, _, bo, *_ = await stock(user)
    await user.says("/memory add Likes to start with calls")
    model.will_call("save_plan", uuids=[bo, rent[:8]], reasons=["Calls first", "It is due"])
    model.will_say(f'Good morning. Start with <task-ref uuid="{bo}"/>.')

    assert await pushes_at(user, "2027-03-03T07:59") == []
    (plan,) = await pushes_at(user, WEDNESDAY)

    assert order(plan, *NAMES) == ["Call Bo", "Pay rent", "Write report"]
    assert "Good morning" in plan and "Calls first" in plan
    assert re.search("If there is time: .*Write report", plan.text)
    assert "Likes to start with calls" in model.requests[0].text
    assert not plan.silent
    assert "Calls first" in await user.says("/today")
    await user.says("do the first one")
    assert f">{bo[:8]} {rent[:8]}</plan>" in model.requests[-1].last_user_text


async def test_the_morning_turn_can_change_no_task_and_propose_no_blocked_one(me, model):
    first = await me.has("Buy paint")
    second = await me.has("Paint the shed", depends=[first])
    model.will_call("set_task_status", uuids=[first], action="done")
    model.will_call("save_plan", uuids=[second, first])
    model.will_say("Paint first.")

    (plan,) = await pushes_at(me, WEDNESDAY)

    assert model.requests[0].tool_names == ["save_plan", "get_schedule", "find_tasks", "get_stats"]
    assert model.requests[1].tool_results[0].is_error
    assert await me.pending() == ["Buy paint", "Paint the shed"]
    assert "Buy paint" in plan and "shed" not in plan


async def test_without_a_model_the_schedule_makes_the_plan(unstarted):
    me = await (await unstarted.start(anthropic_api_key=None)).telegram.arrives()
    rent, *_ = await stock(me)
    await me.has(
        {"description": "Blocked", "depends": [rent], "priority": "H"},
        {"description": "Hidden", "wait": "2027-04-01", "priority": "H"},
        {"description": "For later", "scheduled": "2027-03-10", "priority": "H"},
    )
    (plan,) = await pushes_at(me, WEDNESDAY)
    assert order(plan, "Pay rent", "Blocked", "Hidden", "For later") == ["Pay rent", "Blocked"]
    assert "09:00–09:30 · guessed length · Needed for " in plan
    assert "· After 1" in plan and "· high priority" in plan


async def test_a_model_that_is_down_leaves_the_plan_to_code(me, model):
    await stock(me)
    model.will_fail(401)
    (plan,) = await pushes_at(me, WEDNESDAY)
    assert order(plan, *NAMES) == list(NAMES) and "5. ⚪ Read paper" in plan


async def test_nothing_to_do_means_no_push(me, model):
    assert await pushes_at(me, WEDNESDAY) == []
    uuid = await me.has("Hidden")
    assert await pushes_at(me, "2027-03-03T08:01") == []
    await told_of(me, f"{uuid} modify wait:2027-04-01")
    assert await pushes_at(me, "2027-03-04T08:00") == []
    assert "Nothing to do" in await me.says("/today")
    assert model.requests == []


async def test_the_plan_comes_once_across_restarts_and_a_clock_set_back(me, world):
    await stock(me)
    assert len(await pushes_at(me, WEDNESDAY)) == 1
    await world.restart()
    assert await pushes_at(me, "2027-03-03T07:30") == []
    await sets(me, "morning 09:00")
    assert await pushes_at(me, "2027-03-03T09:00") == []


async def test_a_missed_plan_comes_late_until_noon_and_never_at_the_weekend(me):
    await me.has("Call Bo")
    assert len(await pushes_at(me, "2027-03-03T11:59")) == 1
    assert await pushes_at(me, "2027-03-04T12:00") == []
    assert await pushes_at(me, "2027-03-06T08:00") == []
    await sets(me, "days all")
    assert len(await pushes_at(me, "2027-03-07T08:00")) == 1


async def test_the_plan_goes_to_the_first_chat_unless_another_is_named(me, world):
    slack = await world.slack.arrives()
    await me.has("Call Bo")
    assert len(await pushes_at(me, WEDNESDAY)) == 1
    await sets(me, "push slack")
    assert await pushes_at(me, "2027-03-04T08:00") == []
    assert [m.text[:18] for m in slack.chat if "Call Bo" in m] == ["Plan for Thu 4 Mar"]


async def test_the_plan_speaks_for_all_that_is_due_today(me):
    await me.has(*(f"Bill {n}" for n in range(23)), due="2027-03-03")
    (plan,) = await pushes_at(me, WEDNESDAY)
    assert plan.text.count("Bill ") == 15 and "and 8 more" in plan


async def test_the_plan_speaks_for_what_it_leaves_for_later(me, model):
    rent = await me.has("Pay rent", due="2027-03-03")
    await me.has(
        {"description": "Fix bike", "scheduled": "2027-03-03"},
        {"description": "Call Bo", "wait": "2027-03-03"},
        {"description": "File receipt", "scheduled": "2027-03-03", "depends": [rent]},
        {"description": "Read paper", "scheduled": "2027-03-03T15:00"},
    )
    model.will_call("save_plan", uuids=[rent])
    model.will_say("Only the rent.")
    (plan,) = await pushes_at(me, WEDNESDAY)
    assert "Also scheduled today" in plan and "Fix bike" in plan and "Back today" in plan
    (nudge,) = await pushes_at(me, "2027-03-03T15:00")
    assert order(nudge, *NAMES) == ["Read paper"]


async def test_a_new_zone_brings_no_second_plan_and_keeps_the_dates(me):
    await sets(me, "morning 08:30")
    await me.has(
        {"description": "Timed", "due": "2027-03-05T15:00"},
        {"description": "Whole", "due": "2027-03-05"},
    )
    assert len(await pushes_at(me, "2027-03-03T08:30")) == 1
    await me.world.reaches("2027-03-03T13:00")
    await sets(me, "timezone America/New_York")
    assert await pushes_at(me, "2027-03-03T14:30") == []
    assert await pushes_at(me, "2027-03-04T14:29") == []
    (plan,) = await pushes_at(me, "2027-03-04T14:30")
    assert "Plan for Thu 4 Mar" in plan and "Timed · due tomorrow 09:00" in plan
    assert "Whole · due tomorrow\n" in plan


async def test_three_silent_weeks_cost_nothing_after_the_third_day(me, world, model):
    await me.has(*(f"Task {n}" for n in range(299)))
    await me.has("Dentist", due="2027-03-23T15:00")
    await me.says("/remind 23 March 16:00 stretch")
    for day in ("03", "04", "05"):
        await world.reaches(f"2027-03-{day}T08:00")
    assert len(model.requests) == 3

    for day in ("08", "15", "23"):
        *notices, plan = await pushes_at(me, f"2027-03-{day}T08:00")
        assert "Plan for" in plan and plan.silent == (day != "08")
        assert ["without a sound" in notice for notice in notices] == [True] * (day == "15")
        assert len(await told_of(me, f"add Ticket {day}")) == 1
    assert "Dentist" in (await pushes_at(me, "2027-03-23T14:30"))[0]
    assert any("stretch" in message for message in await pushes_at(me, "2027-03-23T16:00"))
    assert len(model.requests) == 3


async def test_today_shows_progress_and_items_can_be_swapped_dropped_and_accepted(user):
    await stock(user)
    (plan,) = await pushes_at(user, WEDNESDAY)

    await user.presses("Done", on=plan)
    assert "1 of 5 done" in plan and plan.struck == ["Pay rent"]
    await user.presses("Swap", on=plan, index=1)
    assert "3. ⚪ Water plants" in plan
    await user.presses("Drop", on=plan)
    assert "1 of 4 done" in plan and "Write report" in await user.pending()
    await user.presses("Undo", on=plan, index=-1)
    await user.presses("Accept", on=plan)
    assert "check in this evening" in user.toasts[-1]

    today = await user.says("/today")
    assert order(today, *NAMES) == [*NAMES[:2], "Water plants", *NAMES[3:5]]
    assert "1 of 5 done" in today and "Accept the plan" not in today.labels


async def test_accepting_promises_no_review_that_will_not_come(me, world):
    await me.has("Call Bo")
    (old,) = await pushes_at(me, WEDNESDAY)
    (plan,) = await pushes_at(me, "2027-03-04T08:00")
    await me.presses("Accept", on=old)
    assert "another day" in me.toasts[-1]
    assert await pushes_at(me, "2027-03-04T17:30") == []
    await world.reaches(world.now + timedelta(minutes=5))
    await me.presses("Accept", on=plan)
    assert me.toasts[-1] == "Good."


async def test_dropping_the_last_item_says_what_is_left(me):
    await me.has("Call Bo")
    plan = await me.says("/today")
    await me.presses("Swap", on=plan)
    assert "no other task" in me.toasts[-1]
    await me.presses("Drop", on=plan)
    assert "Nothing is left in today's plan" in plan
    await me.presses("Undo", on=plan)
    assert "1. ⚪ Call Bo" in plan


async def test_an_overdue_backlog_does_not_crowd_out_what_is_coming(me):
    await me.has(*(f"Old {n}" for n in range(6)), due="2027-01-10")
    await me.has(
        {"description": "Just missed", "due": "2027-03-01"},
        {"description": "Talk", "due": "2027-03-03"},
        {"description": "Key hire", "priority": "H"},
    )
    plan = await me.says("/today")
    names = ["Talk", "Just missed", "Key hire", "Old"]
    assert order(plan, *names) == names and "3 other tasks overdue" in plan


async def test_drop_on_yesterdays_plan_leaves_todays_alone(me):
    await me.has("Pay rent")
    yesterdays = await me.says("/today")
    assert "Drop" in await me.opens_more(yesterdays)
    await me.world.passes(days=1)
    await me.presses("Drop", on=yesterdays)
    await me.sees_toast("another day")
    assert "1. ⚪ Pay rent" in await me.says("/today")
