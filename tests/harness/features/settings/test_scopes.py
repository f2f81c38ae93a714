"""Setting a scope, and what may not cross one afterwards."""

import re

import pytest

from harness.common.errors import CoachError
from harness.people.scope import UnknownProjects, parse_scope

IN_USE = ("work.docs", "home", "Client A", "")


@pytest.fixture
async def home(world):
    await world.slack.arrives()
    await world.telegram.arrives()
    await world.telegram.has(
        {"description": "Dentist", "project": "home"}, {"description": "Report", "project": "work"}
    )
    return world.telegram


@pytest.mark.parametrize(
    ("typed", "projects"),
    [
        ("Work and home.", ("work", "home")),
        ("project:work or project:new", ("work", "new")),
        ("“client a”, work.docs", ("Client A", "work.docs")),
        ("Off", ()),
    ],
)
def test_a_list_of_projects_is_read_in_their_own_spelling(typed, projects):
    assert parse_scope(typed, IN_USE).projects == projects


@pytest.mark.parametrize(
    "typed",
    [
        "everything except home",
        "not project:home",
        "all but home",
        "!home",
        "-home",
        "project.not:home",
    ],
)
def test_a_scope_that_leaves_projects_out_is_refused(typed):
    with pytest.raises(CoachError, match="projects to show"):
        parse_scope(typed, IN_USE)


@pytest.mark.parametrize("typed", ["only work", "wrok", "sans home", "project:Client B"])
def test_a_word_that_is_no_project_is_asked_about(typed):
    with pytest.raises(UnknownProjects) as asked:
        parse_scope(typed, IN_USE)
    assert all(parse_scope(each.as_typed, ()) == each for each in asked.value.readings)


@pytest.mark.parametrize("where", ["slack", "telegram"])
async def test_a_tap_settles_a_scope_with_a_stray_word(home, world, where):
    user = getattr(world, where)
    question = await user.says("/set scope slack only work")
    assert "“only”" in question and (await home.person()).preferences.scopes == {}

    await user.presses("Only work", on=question)
    await world.slack.says("/add Slides")

    assert "Slack now sees: work" in question
    assert (await home.tasks("Slides"))[0]["project"] == "work"


async def test_both_chats_can_have_a_scope_and_neither_can_change_the_other(home, world):
    await home.says("/set scope slack work")
    assert "Telegram now sees: home" in await home.says("/set scope telegram project:home")

    assert "only narrow" in await home.says("/set scope slack off")
    assert "Report" not in await home.says("/tasks")
    assert "Dentist" not in await world.slack.says("/tasks")


@pytest.mark.parametrize("origin", ["slack", "telegram"])
async def test_a_memory_reworded_outside_comes_back_in_only_by_a_tap(home, world, model, origin):
    await home.says("/set scope slack work")
    await getattr(world, origin).says("/memory add Leaves early on Fridays")
    if origin == "telegram":
        await home.presses("Share", on=await home.says("/memory"))
    board = await world.slack.says("/memory")
    assert "Leaves early" in board
    await home.says("hello")
    name = re.search(r'<memory id="(\w+)"', model.requests[-1].last_user_text)[1]

    model.will_call("update_memory", id=name, content="Leaves early for therapy")
    receipt = await home.says("note why")
    await world.slack.says("hello")

    assert "hidden from Slack" in receipt
    assert "therapy" not in board and "therapy" not in model.requests[-1].text
    await home.presses("Undo", on=receipt)
    assert "Leaves early on Fridays" in board


async def test_an_unshared_memory_leaves_the_conversation_behind_the_wall(home, world, model):
    await home.says("/set scope slack work")
    await home.says("/memory add Sees a therapist")
    board = await home.says("/memory")
    await home.presses("Share", on=board)
    await world.slack.says("hello")
    assert "therapist" in model.requests[-1].text

    await home.presses("Unshare", on=board)
    await world.slack.says("hello again")

    assert "therapist" not in model.requests[-1].text


async def test_what_a_chat_did_before_its_scope_does_not_come_back(home, world, model):
    slack = world.slack
    report = (await home.tasks("Report"))[0]["uuid"]
    await home.says("/remind 15:00 Ring mum")
    model.will_call("save_plan", uuids=[report], reasons=["Before the Dentist"])
    await slack.says("plan my day")
    await slack.says("/panel Dentist")
    await slack.presses("Done", on=slack.home)
    await slack.presses("Cancel", on=await slack.says("/remind"))

    await home.says("/set scope slack work")

    shown = [slack.home.text]
    for words in ("/today", "/undo", "/undo", "/undo", "hello"):
        shown.append((await slack.says(words)).text)
    assert not re.search("Dentist|mum", " ".join([*shown, model.requests[-1].last_user_text]))
