"""On a list with years of history, the live work is what the model and the person see first."""

import re

import pytest

from tests import lived_in
from tests.harness.support import WEDNESDAY, order, pushes_at, sets
from tests.world import START


@pytest.fixture
async def me(unstarted):
    me = await (await unstarted.start(coach_private_feeds=True)).telegram.arrives()
    await lived_in.move_in(me)
    async with lived_in.BusyCalendar(START) as calendar:
        await sets(me, f"calendar {calendar.feed}")
        yield me


def shown_tasks(request):
    return set(re.findall(r'<task uuid="(\w+)"', request.last_user_text))


async def test_one_request_has_all_that_today_needs(me, model):
    for number in range(8):
        await me.says(f"/memory add Fact number {number} about how this person likes to work")
    await me.says("/today")

    await me.says("what should I do today?")

    (request,) = model.requests
    context = request.last_user_text
    assert all(name in context for name in lived_in.LIVE) and request.size < 24_000
    assert set(re.search(r"<plan[^>]*>(.+?)<", context)[1].split()) <= shown_tasks(request)
    assert set(re.findall(r"<blocked_by>(\w{8})", context)) <= shown_tasks(request)
    assert "[2027-02-18] Priya said end of next week" in context
    assert "<minutes>20<" in context and "14:00-15:00 Design review" in context
    assert re.search(r"<left-out.+ \d\d long overdue", context)
    assert re.search(r"<projects-in-use>.*work\.hiring \(\d+\)", context)
    assert re.search(r"<tags-in-use>.*errand \(\d+\)", context)
    assert lived_in.BURIED not in context


async def test_the_morning_plan_is_written_from_one_request(me, model):
    await pushes_at(me, WEDNESDAY)

    (request,) = model.requests
    assert all(name in request.last_user_text for name in lived_in.LIVE)
    assert "13:00-15:00 Planning" in request.last_user_text and request.size < 24_000
    assert request.usage["cache_creation_input_tokens"] == 0, "Nobody would read it again."


async def test_a_task_that_the_message_names_is_brought_up_from_the_backlog(me, model):
    await me.says("did I ever descale the espresso machine?")

    assert lived_in.BURIED in model.requests[0].last_user_text


async def test_the_model_is_told_which_projects_another_chat_sees(me, model):
    await sets(me, "scope slack project:work")

    await me.says("brain dump: fix the login page, buy compost")
    await me.world.slack.says("hello")

    assert "Slack shows only the projects: work" in model.requests[0].last_user_text
    assert "home.garden" not in model.requests[1].text


async def test_the_panel_and_the_list_open_on_live_work(me):
    listed = await me.says("/tasks")
    await me.says("/panel")

    for page in (listed, me.pins[-1]):
        first = order(page, *lived_in.LIVE)
        assert first[:2] == [lived_in.STARTED, lived_in.NOON] and "Backlog" not in page


async def test_the_plan_says_what_a_blocker_holds_up(me):
    plan = await me.says("/today")

    assert lived_in.BLOCKER in plan and f"It holds up “{lived_in.DEADLINE}”" in plan


async def test_each_subject_of_a_message_brings_up_a_task(me, model):
    ticket = next(task["ticket"] for task in await me.tasks("+PENDING") if "ticket" in task)

    await me.says(f"book the eye test, service the boiler, the paging bug, and what is {ticket}?")

    context = model.requests[0].last_user_text.partition("</context>")[0]
    assert all(words in context for words in ("eye test", "boiler", "paging bug", ticket))
    assert "<times_missed>3<" in context and "energy (high,low)" in context


async def test_the_model_hears_when_what_it_was_told_stops_being_true(me, model):
    uuids = {task["description"]: task["uuid"][:8] for task in await me.tasks()}
    noon, noted, buried = (uuids[t] for t in (lived_in.NOON, lived_in.NOTED, lived_in.BURIED))
    await sets(me, "changes off", "days-off friday")

    async def context_after(*commands):
        for command in commands:
            await me.shell(*command.split(), hooks=False)
        await me.says("and now?")
        return model.requests[-1].last_user_text

    add = "add_tasks", {"tasks": [{"description": "Order toner"}], "reply": "Done."}
    model.will_call_many([add, ("set_task_status", {"uuids": [noon], "action": "done"})])
    await me.says("order toner, and the contract is sent")
    toner = (await me.tasks("/toner/"))[0]["uuid"][:8]
    await me.world.slack.says("/set hours 10:00-18:00")
    await me.world.slack.says("/set days-off off")
    told = await context_after(f"{toner} delete", f"{buried} delete", f"{noon} mod status:pending")
    assert f'<task uuid="{noon}"><status>pending</status></task>' in told
    assert f'<task uuid="{toner}"/>' in told and f'<task uuid="{buried}"/>' in told
    assert "10:00-18:00</working-hours>" in told and "<days-off/>" in told

    await me.says(f"/done {noon}")
    assert "<status>pending</status>" in await context_after(f"{noon} mod status:pending")
    for _ in range(7):
        assert not re.search("<tasks|<working-hours", await context_after())
    snapshot = await context_after(f"{noted} done")
    assert 'type="snapshot"' in snapshot and f"<no-longer-open>{noted}<" in snapshot

    model.will_say(f'Start with <task-ref uuid="{noon}"/>.')
    await me.says("what first?")
    await me.shell(noon, "done", hooks=False)
    await me.world.passes(hours=2)
    assert f"<no-longer-open>{noon}<" in await context_after()
