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
