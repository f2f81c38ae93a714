import pytest

from tests.harness.support import pushes_at, sets, told_of

INVOICE = {"description": "Send the invoice", "due": "2027-03-04T12:00", "project": "work"}
BINS = {"description": "Order the bins", "due": "2027-03-05T12:00", "project": "home"}


def welcomes(user):
    return [message for message in user.chat if "Welcome back" in message]


@pytest.mark.parametrize("away", ["pause monday", "days-off 3-5 March"])
async def test_one_message_takes_the_place_of_the_plan_and_nudges_after_a_break(me, model, away):
    await me.has(
        INVOICE,
        {"description": "Chase Jonas", "wait": "2027-03-05"},
        {"description": "Write the bid", "due": "2027-03-09", "estimate": "PT30H"},
    )
    await sets(me, away)
    assert await pushes_at(me, "2027-03-08T07:00") == []
    (welcome,) = await pushes_at(me, "2027-03-08T08:00")
    assert "Passed: Send the invoice" in welcome
    assert "Back on your list: Chase Jonas" in welcome
    assert "At risk: Write the bid" in welcome
    assert "Start with this" in welcome and not welcome.silent and not model.requests
    assert await pushes_at(me, "2027-03-08T11:00") == []
    assert "Plan for" in await me.presses("Today's plan", on=welcome)
    assert welcomes(me) == [welcome]


async def test_two_working_days_and_a_weekend_are_no_absence(me, world):
    await me.has(INVOICE)
    await world.reaches("2027-03-03T10:00")
    await me.says("/tasks")
    await world.reaches("2027-03-08T10:00")
    await me.says("/tasks")
    assert welcomes(me) == []


async def test_each_side_is_welcomed_once_where_it_may_be_seen(me, world):
    at_work = await world.slack.arrives()
    await sets(me, "scope slack project:work")
    await me.has(INVOICE, BINS)
    await world.reaches("2027-03-08T13:00")
    assert welcomes(me) == welcomes(at_work) == []
    for user in (at_work, me, at_work, me):
        await user.says("/help")
    (work,), (home,) = welcomes(at_work), welcomes(me)
    assert "invoice" in work and "bins" not in work
    assert "bins" in home and "invoice" not in home


@pytest.mark.parametrize("has_ticket", [False, True])
async def test_what_they_did_in_the_shell_is_no_news_but_a_new_ticket_is(me, world, has_ticket):
    invoice = await me.has(INVOICE)
    await world.reaches("2027-03-04T09:00")
    await told_of(me, f"{invoice} done")
    await me.has({"description": "My own idea", "entry": "2027-03-04T09:00"})
    if has_ticket:
        url = "https://example.com/issues/1"
        await me.has({"description": "Fix login", "entry": "2027-03-04T09:00", "githuburl": url})
    await world.reaches("2027-03-08T13:00")
    await me.says("/help")
    assert ["New: Fix login\n" in each for each in welcomes(me)] == [True] * has_ticket


async def test_after_an_unanswered_week_plans_are_silent_until_they_are_back(me):
    await me.has({"description": "Pay the rent", "due": "2027-03-11T15:00"})
    assert not (await pushes_at(me, "2027-03-03T08:00"))[0].silent
    assert not (await pushes_at(me, "2027-03-09T08:00"))[0].silent
    notice, plan = await pushes_at(me, "2027-03-10T08:00")
    assert "without a sound" in notice and plan.silent
    (plan,) = await pushes_at(me, "2027-03-11T08:00")
    (nudge,) = await pushes_at(me, "2027-03-11T14:30")
    assert plan.silent and not nudge.silent
    await me.says("/help")
    assert not (await pushes_at(me, "2027-03-12T08:00"))[0].silent
