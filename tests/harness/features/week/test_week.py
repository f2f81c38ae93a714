"""The week in conversation. The clock starts on Tuesday 2 March 2027 at 10:00."""

import asyncio
import json

import pytest

from tests.harness.support import pushes_at, sets, told_of
from tests.lived_in import DEADLINE, busy_calendar, move_in
from tests.standins.feeds import SECRET, Feeds, feed

REPORT = {"description": "Report", "estimate": "PT8H", "due": "2027-03-03", "priority": "H"}


@pytest.fixture
async def world(unstarted):
    return await unstarted.start(coach_private_feeds=True)


@pytest.fixture
async def feeds():
    async with Feeds() as server:
        yield server


async def subscribes(user, feeds, calendar):
    feeds.known["mine"] = calendar
    await sets(user, f"calendar {feeds.url.rstrip('/')}/{SECRET}/mine")


async def asks(user, model, tool, **arguments):
    model.will_call(tool, **arguments)
    model.will_say("There.")
    await user.says("Tell me")
    return model.requests[-1].tool_results[-1].text


async def test_the_week_of_a_lived_in_list_has_its_load_a_picture_and_times(user, feeds, model):
    await move_in(user)
    await subscribes(
        user, feeds, busy_calendar(user.world.now.astimezone((await user.person()).zone))
    )
    week = await user.says("/week")
    assert all(words in week for words in ("Wed 3", "3 meetings", "Sat 6 · day off"))
    assert any(message.image for message in user.chat)
    assert DEADLINE in await user.presses("Times", week)
    assert not model.requests


async def test_a_new_meeting_moves_only_the_block_under_it_and_says_so(me, feeds):
    await subscribes(me, feeds, feed("Vet", "1500", "1530"))
    await me.has(
        {"description": "Slides", "estimate": "PT1H", "scheduled": "2027-03-03", "priority": "H"},
        {"description": "Budget", "estimate": "PT1H", "scheduled": "2027-03-03"},
    )
    week = await me.says("/week")
    await me.presses("Accept", week)
    assert "2 blocks" in week and not any("Accept" in label for label in week.labels)

    feeds.known["mine"] = feed("Vet", "0800", "0900")
    moved = [*await pushes_at(me, "2027-03-02T11:01"), *await pushes_at(me, "2027-03-02T11:02")]
    assert [m.text for m in moved] == ["I had to move Slides: Wed 3 Mar 09:00 → Wed 3 Mar 11:00"]
    assert moved[0].silent
    assert await pushes_at(me, "2027-03-02T13:00") == []


async def test_undo_takes_an_accepted_week_back(me):
    await me.has(REPORT)
    week = await me.says("/week")
    await me.presses("Accept", week)
    assert not any("Accept" in label for label in (await me.says("/week")).labels)
    await me.presses("Undo", week)
    assert any("Accept" in label for label in (await me.says("/week")).labels)


async def test_a_deadline_that_stops_fitting_is_told_once_with_ways_out(me, model):
    report = await me.has(REPORT)
    await sets(me, "changes off", "morning off", "evening off")
    (warning,) = await told_of(me, "add Audit due:2027-03-04T17:00 estimate:PT17H")
    assert "Audit" in warning and "2 h short" in warning
    assert await pushes_at(me, "2027-03-02T12:00") == []
    await me.presses("Move to Fri 5 Mar", warning)
    assert "Every coming deadline has its time" in await me.says("/week")
    assert (await me.task(report))["due"] == "20270302T230000Z"
    assert not model.requests


async def test_a_guessed_length_raises_no_warning_and_causes_none(me):
    await me.has({"description": "Report", "estimate": "PT15H", "due": "2027-03-03"})
    await me.has("Call Bo", "Call Al", due="2027-03-03", priority="H")
    assert await pushes_at(me, "2027-03-02T10:00:30") == []
    assert "If my guesses hold" in await me.says("/week")


async def test_what_if_answers_yes_or_no_with_minutes_and_stores_nothing(me, model):
    await me.has(REPORT)
    yes = await asks(me, model, "get_schedule", what_if=[{"minutes": 360, "due": "2027-03-03"}])
    no = await asks(me, model, "get_schedule", what_if=[{"minutes": 540, "due": "2027-03-03"}])
    assert "Yes, it fits, with 1 h to spare" in yes
    assert "No: 120 minutes short" in no and "Would slip, by 2 h" in no and "Report" in no
    assert await me.pending() == ["Report"]
    assert "Thu 4: 8 h free" in model.requests[0].last_user_text


async def test_a_pinned_block_goes_around_meetings_and_changes_no_date(me, model, feeds):
    await subscribes(me, feeds, feed("Vet", "0900", "1000"))
    rfc = await me.has("RFC", estimate="PT2H")
    pinned = await asks(me, model, "pin_block", uuid=rfc, at="2027-03-03T09:00")
    assert "Wed 3 Mar 09:00–10:00, 11:00–12:00" in pinned
    day = await asks(me, model, "get_schedule", start="2027-03-03")
    assert day.count("RFC (pinned)") == 2 and "meeting: Vet" in day
    assert "scheduled" not in await me.task(rfc)


async def test_a_scoped_chat_sees_nothing_of_the_other_side(me, model):
    await me.has(
        {"description": "Secret", "project": "home", "estimate": "PT30H", "due": "2027-03-03"}
    )
    await me.has("Slides", project="work")
    await sets(me, "scope telegram project:work")
    week = await me.says("/week")
    answer = await asks(me, model, "get_schedule", what_if=[{"minutes": 60, "due": "2027-03-03"}])
    seen = [
        week.text,
        (await me.presses("Times", week)).text,
        json.dumps([r.text for r in model.requests]),
    ]
    assert "a task outside this chat" in answer and not any("Secret" in text for text in seen)


async def test_a_circle_and_an_endless_task_each_get_a_plain_line(me):
    first, second = (f"0000000{n}-0000-4000-8000-000000000000" for n in (1, 2))
    await me.has(
        {"description": "Hen", "uuid": first, "depends": [second]},
        {"description": "Egg", "uuid": second, "depends": [first]},
        {"description": "Novel", "estimate": "PT400H"},
    )
    week = await me.says("/week")
    assert "“Egg”, “Hen”: their dependencies run in a circle" in week
    assert "Longer than all the free time up to Tue 30 Mar: “Novel”" in week


async def test_a_block_is_pinned_in_words_with_no_model(me, model):
    await me.has("Write the RFC", "Review the RFC", estimate="PT2H")
    which = await me.says("/pin RFC on Thursday morning")
    await me.presses("Write the RFC", which)
    assert "Pinned “Write the RFC” to Thu 4 Mar 09:00–11:00." in which
    assert "Fri 5 Mar 14:00–15:00" in await me.says("/pin review rfc fri 2-3pm")
    assert "Unpinned" in await me.says("/pin review rfc off")
    assert not model.requests


async def test_a_pin_that_is_run_again_after_a_stop_is_made_once(me, monkeypatch):
    await me.has("Write the RFC", estimate="PT2H")
    is_written = asyncio.Event()

    async def never_sends(*_, **__):
        is_written.set()
        await asyncio.Future()

    with monkeypatch.context() as patch:
        patch.setattr("bot.app.TURN_GRACE_SECONDS", 0)
        patch.setattr("harness.dispatch.answers.Answers.send", never_sends)
        await me.sends("/pin Write the RFC thursday 9am")
        await is_written.wait()
        await me.world.stop()
    await me.world.start()

    assert me.chat[-1].text == "✓ Pinned “Write the RFC” to Thu 4 Mar 09:00–11:00."


async def warnings_at(me, moment):
    return [m for m in await pushes_at(me, moment) if "short for" in m]


async def test_a_deadline_beyond_four_weeks_is_warned_of_too(me):
    await me.has({"description": "Thesis", "estimate": "PT400H", "due": "2027-04-09"})
    (warning,) = await warnings_at(me, "2027-03-02T10:01")
    assert "Thesis" in warning


async def test_days_off_hold_only_the_warnings_that_can_wait(me):
    await sets(me, "days-off this week", "morning off")
    await me.has(
        {"description": "Audit", "estimate": "PT1H", "due": "2027-03-04"},
        {"description": "Thesis", "estimate": "PT60H", "due": "2027-03-12"},
    )
    (warning,) = await warnings_at(me, "2027-03-02T10:01")
    assert "Audit" in warning and "Thesis" not in warning
    assert await warnings_at(me, "2027-03-03T10:00") == []
    (welcome,) = await pushes_at(me, "2027-03-08T09:00")
    assert "At risk: Thesis" in welcome
    assert "Thesis" in await me.presses("The week", welcome)


async def test_what_is_given_for_an_ordinary_weekend_raises_no_warning(me):
    await me.world.reaches("2027-03-05T19:00")
    await me.has({"description": "Shed", "estimate": "PT2H", "due": "2027-03-07"})
    assert await warnings_at(me, "2027-03-05T19:01") == []


async def test_a_pin_that_its_blocker_leaves_no_room_for_is_refused(me):
    figures = await me.has("Figures", estimate="PT10H")
    await me.has({"description": "Slides", "estimate": "PT1H", "depends": [figures]})
    assert "cannot be finished by" in await me.says("/pin slides tomorrow 9am")
    assert "Pinned “Slides” to Thu 4 Mar 09:00" in await me.says("/pin slides thursday 9am")
    assert await pushes_at(me, "2027-03-02T10:01") == []


async def test_a_yes_says_that_accepted_blocks_would_move(me, model):
    await me.has("Slides", estimate="PT4H")
    await me.presses("Accept", await me.says("/week"))
    for minutes, moves in ((60, False), (360, True)):
        new = [{"minutes": minutes, "due": "2027-03-02"}]
        answer = await asks(me, model, "get_schedule", what_if=new)
        assert "Yes" in answer and ("1 task would move" in answer) == moves


async def test_a_coming_repeat_keeps_its_accepted_block_when_taskwarrior_makes_it(me, model):
    series = {"description": "Payroll", "estimate": "PT1H", "recur": "2d"}
    series |= {"status": "recurring", "due": "2027-03-03"}
    uuid = await me.has(series)
    await me.presses("Accept", await me.says("/week"))
    before = await asks(me, model, "get_schedule", start="2027-03-05")
    made = {"description": "Payroll", "estimate": "PT1H", "recur": "2d", "imask": 1}
    made, _ = await me.has(
        made | {"parent": uuid, "due": "2027-03-05"}, series | {"uuid": uuid, "mask": "--"}
    )
    assert await pushes_at(me, "2027-03-02T10:01") == []
    after = await asks(me, model, "get_schedule", start="2027-03-05")
    assert "Payroll (accepted)" in before and made[:8] not in before
    assert f"{made[:8]} Payroll (accepted)" in after


async def test_tomorrow_leaves_out_what_the_schedule_finishes_today(me):
    await me.has("Audit", estimate="PT1H", due="2027-03-03")
    assert "10:00–11:00" in await me.says("/today")
    tomorrow = await me.says("/tomorrow")
    assert "No room" not in tomorrow and "Also due tomorrow" in tomorrow


async def test_a_shortfall_leaves_out_time_that_other_work_can_give_up(me):
    await me.has("Slides", estimate="PT2H", due="2027-03-09")
    await me.presses("Accept", await me.says("/week"))
    await me.has("Audit", estimate="PT16H", due="2027-03-03")
    (warning,) = await warnings_at(me, "2027-03-02T10:00")
    assert "is 1 h short" in warning
    await me.presses("Cut to 15 h", warning)
    assert "Every coming deadline has its time" in await me.says("/week")


async def test_a_block_under_way_leaves_no_sliver_and_replanning_needs_no_message(me, model):
    await me.has("Slides", estimate="PT2H", priority="H")
    call = await me.has("Call Bo", estimate="PT1H")
    await me.presses("Accept", await me.says("/week"))
    await me.world.reaches("2027-03-02T10:10")
    assert (await asks(me, model, "get_schedule")).count("Slides") == 1
    await asks(me, model, "save_plan", uuids=[call], day="2027-03-03")
    await me.world.reaches("2027-03-02T10:11")
    assert not any("I had to move" in message for message in me.chat)


async def test_the_ways_out_name_the_first_day_with_room_whatever_the_pace(me):
    await sets(me, "pace 1h")
    await me.has(REPORT, {"description": "Audit", "estimate": "PT12H", "due": "2027-03-03"})
    (warning,) = await warnings_at(me, "2027-03-02T10:00")
    assert "Move to Thu 4 Mar" in warning.labels
    assert "Move “Report” to Thu 4 Mar" in await me.opens_more(warning)
