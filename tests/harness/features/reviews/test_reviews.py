from tests.harness.support import WEDNESDAY, importable, order, pushes_at, sets, told_of
from tests.tasks import record_of

PUT_OFF = "You have put this off three times"


def finished(name, day, project=""):
    task = {"description": name, "status": "completed", "end": f"2027-{day}"}
    return task | ({"project": project} if project else {})


async def test_the_evening_review_handles_each_leftover_with_one_tap(user):
    _, tomorrow, next_week, dropped = await user.has(
        {"description": "Finish", "due": "2027-03-03", "priority": "H"},
        {"description": "Slides", "due": "2027-03-03"},
        {"description": "Budget", "priority": "H"},
        "Whim",
    )
    (plan,) = await pushes_at(user, WEDNESDAY)
    await user.presses("Done", on=plan)
    assert await pushes_at(user, "2027-03-03T17:29") == []
    (review,) = await pushes_at(user, "2027-03-03T17:30")
    assert "1 of 4 done" in review

    for label in ("Tomorrow", "Next week", "Drop"):
        await user.presses(label, on=review)
    assert "Nothing is left over" in review
    assert (await user.task(tomorrow))["due"] == "20270303T230000Z"
    assert (await user.task(next_week))["scheduled"] == "20270307T230000Z"
    assert (await user.task(dropped))["status"] == "deleted"

    (plan,) = await pushes_at(user, "2027-03-04T08:00")
    assert order(plan, "Slides", "Budget") == ["Slides"]
    assert await pushes_at(user, "2027-03-04T17:30") == []


async def test_friday_brings_the_weeks_figures_a_chart_and_the_models_comment(user, model):
    await user.says("/memory add vision: Ship the book")
    chapter = record_of("Chapter", project="book", start="2027-03-03T07:30")
    await user.has(
        finished("Too old", "02-26T23:30", "work"),
        finished("Just in", "02-27T00:30", "work.api"),
        finished("Shopping", "03-01T12:00", "home"),
        chapter,
        {"description": "Tax", "due": "2027-02-01"},
        {"description": "Talk", "due": "2027-03-09"},
        {"description": "Attic", "modified": "2027-01-01"},
    )
    (plan,) = await pushes_at(user, WEDNESDAY)
    done = chapter | {"status": "completed", "end": "2027-03-03T09:00"}
    await told_of(user, "import", stdin=importable([done]))
    assert "1 of 4 done" in plan

    await sets(user, "morning off")
    model.will_say("The book moved at last.")
    *_, review, chart = await pushes_at(user, "2027-03-05T16:00")
    assert chart.image.startswith(b"\x89PNG")
    assert (
        "Plans kept: 1 of 4 tasks done on their day\n"
        "Slipped: 1 overdue\nStale: 1 untouched for over a month\nComing: 1 due"
    ) in review
    assert "Finished: 3 tasks\nTime: 1 h 30 min" in review
    assert "book: 1 finished, 1 h 30 min\nhome: 1 finished\nwork.api: 1 finished" in review
    assert "Your aim: Ship the book" in review and "The book moved" in review
    assert "Finished: 3 tasks" in model.requests[-1].last_user_text
    assert await pushes_at(user, "2027-03-05T16:30") == []

    await user.shell("/Talk/", "modify", "due:2027-03-11")
    await user.until(lambda: "Talk · due Thu 11 Mar" in review)


async def test_review_leads_to_triage_without_the_model(me, model):
    await me.has(*({"description": f"Late {n}", "due": f"2027-02-2{n}"} for n in range(5)))
    review = await me.says("/review")
    assert "Finished: nothing" in review
    ends = await me.presses("Triage", on=review)
    assert "Triage: 5 to go" in ends and model.requests == []


async def put_off(me, model, uuid, *dates):
    for due in dates:
        model.will_call("update_tasks", changes=[{"uuid": uuid, "due": due}])
        model.will_say("Moved.")
        receipt = await me.says("later")
    return receipt


async def test_a_task_put_off_three_times_is_named_until_it_is_scheduled(me, model):
    uuid = await me.has("Tax return", due="2027-03-02")
    await put_off(me, model, uuid, "2027-03-02T15:00", "2027-03-03", "2027-03-04")
    await me.presses("Undo", on=await put_off(me, model, uuid, "2027-03-05"))
    assert PUT_OFF not in await me.says("/today")

    await put_off(me, model, uuid, "2027-03-06")
    plan = await me.says("/today")
    assert PUT_OFF in plan
    await me.presses("Schedule it", on=plan)
    await me.presses("Next week", on=plan)
    assert PUT_OFF not in plan and PUT_OFF not in await me.says("/today")


async def test_breaking_down_makes_real_steps_that_the_task_waits_for(me, world, model):
    uuid = await me.has("Tax return", due="2027-03-05", project="home")
    await put_off(me, model, uuid, "2027-03-08", "2027-03-09", "2027-03-10")
    (plan,) = await pushes_at(me, WEDNESDAY)
    steps = [{"description": "Find receipts"}, {"description": "Fill in", "depends": ["#1"]}]
    model.will_call("add_tasks", tasks=steps, steps_of=uuid)
    await me.presses("Break it down", on=plan)

    made = await me.tasks("project:home", "-BLOCKING")
    assert [(task["uuid"], len(task["depends"])) for task in made] == [(uuid, 2)]
    (plan,) = await pushes_at(me, "2027-03-04T08:00")
    assert order(plan, "Find receipts", "Fill in", "Tax return") == [
        "Find receipts",
        "Fill in",
        "Tax return",
    ]


async def test_without_a_model_the_person_types_the_steps(me, world, model):
    uuid = await me.has("Tax return", due="2027-03-05")
    await put_off(me, model, uuid, "2027-03-08", "2027-03-09", "2027-03-10")
    await world.restart(anthropic_api_key=None)
    prompt = await me.presses("Break it down", on=await me.says("/today"))
    await me.says("Find receipts\nFill in", reply_to=prompt)
    assert len((await me.task(uuid))["depends"]) == 2


async def test_one_tool_call_tells_what_was_finished_last_week(me, model):
    await me.has(
        finished("Before", "02-21T23:30"),
        finished("Monday early", "02-22T00:30"),
        finished("Sunday late", "02-28T23:30"),
        finished("After", "03-01T00:30"),
    )
    last_week = "status:completed end.after:2027-02-22 end.before:2027-03-01"
    model.will_call("find_tasks", filter=last_week)
    await me.says("what did I finish last week?")
    (found,) = model.requests[-1].tool_results
    assert 'count="2"' in found.text and "Sunday late" in found.text
    assert "2027-02-22T00:30" in found.text
