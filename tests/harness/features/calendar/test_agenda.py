import io
import shutil
from datetime import timedelta

import pytest

from bot.logs import configure_logs
from harness.people import directory
from tests.harness.support import WEDNESDAY, order, pushes_at, sets
from tests.standins import eventually
from tests.standins.feeds import SECRET, Feeds, feed


@pytest.fixture
async def server():
    async with Feeds() as server:
        yield server
        server.answering.set()


@pytest.fixture
def feeds(server):
    return f"{server.url.rstrip('/')}/{SECRET}"


@pytest.fixture
async def world(unstarted):
    return await unstarted.start(coach_private_feeds=True)


@pytest.fixture
async def me(me):
    await me.has(
        {"description": "Slides", "estimate": "PT2H", "priority": "H", "due": "2027-03-03"},
        {"description": "Budget", "estimate": "PT1H", "due": "2027-03-03"},
        {"description": "Rewrite", "estimate": "PT6H"},
    )
    return me


async def test_the_plan_fits_the_time_that_every_feed_leaves(me, model, feeds):
    await sets(me, f"calendar {feeds}/work")
    (plan,) = await pushes_at(me, WEDNESDAY)
    assert order(plan, *(day := ["09:00–13:00 Café offsite", "13:00–15:00", "15:00–16:00"])) == day
    assert "· 3 h planned, 1 h free\n" in plan
    assert 'minutes-left-outside-meetings="240"' in model.requests[0].text
    assert "09:00-13:00 Café offsite" in model.requests[0].text

    assert "1 feed → 2 feeds" in await me.says(f"/set calendar {feeds}/home")
    today = await me.says("/today")
    assert "short for what is due" in today.text.splitlines()[0]
    assert "You are 1 h short for what is due today." in today and "move" not in today
    await sets(me, "calendar off")
    assert "· 3 h planned, 5 h free\n" in await me.says("/today")


async def test_a_feed_that_is_down_is_admitted_and_its_address_is_never_shown(me, world, feeds):
    logs = io.StringIO()
    configure_logs([], logs)
    await sets(me, f"calendar {feeds}/gone")
    (plan,) = await pushes_at(me, WEDNESDAY)
    await me.says("/settings")
    await me.says("what is my calendar's address?")

    assert "could not read your calendar" in plan and "Slides" in plan
    assert "so this may ignore meetings" in world.model.requests[-1].text
    seen = [logs.getvalue(), me.transcript(), *(each.text for each in world.model.requests)]
    assert SECRET not in "".join(seen)


async def test_a_private_address_is_refused_unless_the_owner_allows_it(me, world, feeds):
    await world.restart(coach_private_feeds=False)
    await me.says(f"/set calendar {feeds}/work")
    await world.reaches(WEDNESDAY)
    assert "COACH_PRIVATE_FEEDS" in me.transcript() and "offsite" not in me.transcript()


async def test_a_turn_does_not_wait_for_a_feed_that_hangs(me, world, model, server, feeds):
    await world.reaches("2027-03-03T07:00")
    await sets(me, f"calendar {feeds}/work")
    for n, known in enumerate(["so this may ignore meetings", "Café offsite"], 1):
        server.answering.clear()
        await me.sends("what should I do today?")
        assert known in (await model.request(n)).last_user_text
        server.answering.set()
        await world.passes(minutes=20)


async def test_a_new_meeting_is_known_before_anyone_asks(me, world, model, server, feeds):
    await world.reaches("2027-03-03T07:00")
    await sets(me, "morning off", f"calendar {feeds}/home")
    await me.shell("status:pending", "delete")
    await world.passes(minutes=1)
    server.known["home"] = feed("Optician", "1200", "1300")
    await world.passes(minutes=10)
    await sets(me, "evening off")  # Any other wake must not put the next fetch off.
    await world.tick()
    await world.passes(minutes=6)
    server.answering.clear()
    await me.sends("what is on this afternoon?")
    told = (await model.request(1)).last_user_text
    assert "Optician" in told and "as-of" not in told


async def test_the_model_is_told_how_old_an_old_copy_is(me, world, model, server, feeds):
    await sets(me, "morning off", f"calendar {feeds}/work")
    await world.passes(minutes=1)
    server.answering.clear()
    world.now += timedelta(hours=20)
    await me.sends("what is on today?")
    assert 'as-of="Tue 2 Mar 10:01"' in (await model.request(1)).last_user_text


async def test_commands_do_not_wait_for_a_feed_and_the_plan_is_redrawn(me, world, server, feeds):
    await sets(me, "morning off")
    await world.reaches(WEDNESDAY)
    await me.has("Tidy", estimate="PT3H", priority="H")
    server.answering.clear()
    for command in (f"/set calendar {feeds}/work", "/today", "/add Milk"):
        await me.sends(command)
    await eventually(lambda: "Milk" in me.transcript())
    (plan,) = [message for message in me.chat if "Plan for" in message]
    assert "still reading your calendar" in plan and "Tidy" in plan

    server.answering.set()
    await world.idle()
    assert "09:00–13:00 Café offsite" in plan
    assert "still reading" not in plan and "3. ⚪ Tidy" not in plan


async def test_the_last_good_copy_serves_a_new_day_after_a_restart(me, world, server, feeds):
    await sets(me, f"calendar {feeds}/work", f"calendar {feeds}/home")
    await me.says("/today")
    server.known["work"] = server.known["work"][:-40]
    server.known["home"] = feed("Vet", "1200", "1300")
    await world.restart()

    (plan,) = await pushes_at(me, WEDNESDAY)
    assert "09:00–13:00 Café offsite · 13:00–14:00 Vet" in plan
    assert "calendar 1 again, so its meetings are as of Tue 2 Mar 10:00" in plan
    assert "calendar 2" not in plan


async def test_a_stored_copy_has_no_address_and_goes_with_its_feed(me, world, feeds):
    await sets(me, f"calendar {feeds}/work")
    await me.says("/today")
    (copy,) = world.home.glob("people/*/calendar-*")
    assert "offsite" in copy.read_text() and SECRET not in copy.read_text() + copy.name
    assert copy.stat().st_mode & 0o077 == 0

    copy.write_text("{")
    await world.restart()
    assert "Café offsite" in (await pushes_at(me, WEDNESDAY))[0]
    await sets(me, "calendar off")
    await me.says("/today")
    assert not copy.exists()


async def test_a_snapshot_that_outlasts_its_person_leaves_nothing(world, server, feeds):
    await world.restart(coach_allowed_users="telegram:7,telegram:8")
    guest = await world.someone("telegram:8").arrives()
    server.answering.clear()
    for command in (f"/set calendar {feeds}/work", "/today"):
        await guest.sends(command)
    await eventually(lambda: "Nothing to do" in guest.transcript())
    await world.app.coach.lanes.background.join()
    person = (await guest.person()).id
    await world.app.home.database.write(lambda db: directory.remove(db, person))
    shutil.rmtree(folder := world.home / "people" / str(person))

    server.answering.set()
    await world.idle()
    assert not folder.exists()


async def test_an_odd_event_is_named_on_its_day_but_not_on_a_scoped_surface(
    me, world, server, feeds
):
    server.known["work"] = feed("Therapy", "2500", "2600")
    slack = await world.slack.arrives()
    await me.has("Report", project="work")
    await sets(me, f"calendar {feeds}/work", "scope slack project:work")
    assert "your calendar" not in await me.says("/today")
    await world.reaches(WEDNESDAY)
    assert "“Therapy” in your calendar has a time that I can't read" in await me.says("/today")
    assert "An event in your calendar" in await slack.says("/today")


@pytest.mark.parametrize(
    ("busy_until", "due", "short"),
    [
        ("1600", "2027-03-03T14:00", "2 h short for what is due by 14:00"),
        ("1200", "2027-03-03T14:00", "1 h short for what is due by 14:00"),
        ("1500", "2027-03-02T23:00", "16:00–17:00 · 1 h of 2 h"),
    ],
)
async def test_a_deadline_is_never_the_advice_to_move(world, server, feeds, busy_until, due, short):
    me = await world.telegram.arrives()
    await me.has("Tender", estimate="PT2H", due=due)
    server.known["work"] = feed("Workshop", "0800", busy_until)
    await sets(me, f"calendar {feeds}/work")
    await world.reaches(WEDNESDAY)
    plan = await me.says("/today")
    assert short in plan and "move" not in plan
