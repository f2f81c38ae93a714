"""The test clock starts on Tuesday 2 March 2027, at 10:00."""

import pytest

from harness.common.errors import CoachError
from harness.features.goals.criteria import read_criteria
from harness.features.goals.setting import read_goal


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        ("run 3 times a week", ("run", 3, "times", "")),
        ("run 5k twice a week", ("run 5k", 2, "times", "")),
        ("gym three times per week", ("gym", 3, "times", "")),
        ("swim 2x/week +pool", ("swim", 2, "times", "+pool")),
        ("book 5h a week", ("book", 300, "minutes", "")),
        ("1.5 hours a week on the book", ("the book", 90, "minutes", "")),
        ("end run", ("run", 0, None, "")),
    ],
)
def test_a_goal_is_read_from_plain_words(typed, meant):
    asked = read_goal(typed)
    assert (asked.name, asked.target, asked.unit, asked.filter) == meant


@pytest.mark.parametrize(
    "typed", ["due:today", "+OVERDUE", "+a -a", "project:a project:b", "-a", "/r.*n/", "+a or"]
)
def test_a_filter_that_a_logged_task_might_not_fit_is_refused(typed):
    with pytest.raises(CoachError):
        read_criteria(typed)


def test_a_stored_filter_means_what_was_typed():
    criteria = read_criteria('project:"my book" (+a or /first draft/) status:completed')
    assert len(criteria.matches) == 2
    assert read_criteria(criteria.filter) == criteria


async def test_a_tap_logs_towards_a_goal_and_undo_takes_it_back(me):
    assert "tagged +run" in await me.says("/goals run 3 times a week")
    await me.says("/goals book 5h a week")
    card = await me.says("/goals")
    assert "0 of 3" in card
    await me.presses("Log one", card)
    assert "1 of 3" in card
    await me.presses("Undo", card)
    assert "0 of 3" in card
    await me.presses("Log 1 h", card)
    assert "1 h of 5 h" in card
    await me.says("/goals end run")
    assert "0 of 3" not in await me.says("/goals")
    await me.says("/undo")
    assert "0 of 3" in await me.says("/goals")


async def test_the_model_knows_what_counts_and_the_schedule_keeps_what_is_left(me, world, model):
    model.will_call("set_goal", name="run", filter="+run", target=3, unit="times")
    await me.says("keep me honest about running")
    ran = {"description": "5k", "tags": ["run"], "done_at": "2027-03-01"}
    model.will_call("add_tasks", tasks=[ran])
    await me.says("ran 5k yesterday")
    assert '<log call="add_tasks done_at" tags="run"/>' in model.requests[-1].text
    await me.says("how am I doing?")
    assert "1 of 3 this week" in model.requests[-1].last_user_text
    assert (await me.says("/week")).text.count("run at") == 2
    await me.says("/add Long one +run scheduled:thursday")
    assert (await me.says("/week")).text.count("run at") == 1


async def test_the_plan_names_a_goal_only_while_it_slips(me, world):
    await me.says("/goals run 3 times a week")
    assert "run" not in await me.says("/today")
    await world.reaches("2027-03-05T10:00")
    assert "run: 0 of 3 this week. 3 to go in 3 days." in await me.says("/today")
    await me.presses("Log one", await me.says("/goals"))
    assert "of 3" not in await me.says("/today")


async def test_a_goal_never_takes_the_time_of_a_deadline(me):
    await me.has("Thesis", due="20270305T230000Z", estimate="PT60H")
    before = (await me.says("/week")).text
    await me.says("/goals run 3 times a week")
    assert "At risk" in before
    assert (await me.says("/week")).text == before


async def test_shrinking_is_offered_once_after_three_missed_weeks(me, world):
    await me.says("/goals run 4 times a week")
    await world.reaches("2027-03-22T10:00")
    review = await me.says("/review")
    assert "run: 0 of 4" in review
    assert "shrink" not in await me.says("/goals")
    await me.presses("Shrink to 2 times a week", review)
    assert "0 of 2" in await me.says("/goals")


async def test_a_scoped_chat_sees_a_goal_or_vision_only_once_it_is_shared(world):
    home, work = world.telegram, world.slack
    await home.says("/set scope slack project:work")
    assert "Share with Slack" not in (await home.says("/goals run twice a week")).labels
    receipt = await home.says("/goals papers twice a week project:work.reading")
    assert "No goals" in await work.says("/goals")
    assert "papers" not in await work.says("/week")
    await home.presses("Share with Slack", receipt)
    seen = await work.says("/goals")
    assert "papers" in seen
    assert "run" not in seen
    await home.presses("Share with Slack", await home.says("/memory add vision: lead at work"))
    assert "lead at work" in await work.says("/memory")


async def test_time_owed_is_spread_over_the_days_that_are_left(me):
    await me.says("/goals book 5h a week")
    await me.says("/log 1h book yesterday")
    assert (await me.says("/week")).text.count("1 h for goals") == 4


async def test_the_model_is_told_when_goal_time_is_and_how_earlier_weeks_went(me, world, model):
    await me.says("/goals run 3 times a week")
    await world.reaches("2027-03-16T10:00")
    model.will_call("get_schedule")
    await me.says("when do I run?")
    told = model.requests[-1].text
    assert told.count("Goal: run\n") == 3 and "latest first: 0, 0" in told
