import re

import pytest

from harness.people import codes, directory
from tests.standins import eventually


async def pairing_code(world, purpose):
    def issue(db):
        return codes.issue(db, directory.owner(db).id, purpose, world.now)

    return await world.app.home.database.write(issue)


async def everyone(world):
    return await world.app.home.database.read(directory.find)


@pytest.mark.parametrize("account", ["telegram:666", "slack:U666"])
async def test_a_stranger_gets_one_refusal_and_nothing_else(unstarted, model, account):
    world = await unstarted.start(coach_allowed_users=None)
    owner = getattr(world, account.partition(":")[0])
    await owner.says(await pairing_code(world, "join"))
    await owner.has("Secret plan")
    card = await owner.says("/tasks")
    stranger = world.someone(account)

    await stranger.says("hi")
    await stranger.says("/tasks")
    await stranger.presses("Done", on=card)

    said = [*(message.text for message in stranger.chat), *filter(None, stranger.toasts)]
    assert len(said) == 1 and "pairing code" in said[0]
    assert await owner.pending() == ["Secret plan"]
    assert model.requests == [] and len(await everyone(world)) == 1


async def test_a_code_admits_once_however_it_is_typed(unstarted, model):
    world = await unstarted.start(coach_allowed_users=None)
    code = await pairing_code(world, "join")

    assert "I'm your coach" in (await world.telegram.says(f"  here: {code.lower()} ")).text
    assert (await world.telegram.person()).is_owner
    assert "wrong, used or out of date" in (await world.someone("telegram:8").says(code)).text
    assert model.requests == []


async def test_a_code_expires(unstarted):
    world = await unstarted.start(coach_allowed_users=None)
    code = await pairing_code(world, "join")
    await world.passes(minutes=31)

    assert "out of date" in (await world.telegram.says(f"/start {code}")).text


async def test_each_person_has_their_own_tasks_memory_and_buttons(me, world, model):
    await me.has("Mine")
    await me.says("/memory add I like mornings")
    card = await me.says("/tasks")
    other = world.someone("telegram:8")
    await other.says(await pairing_code(world, "invite"))

    await other.says("hello")
    await other.presses("Done", on=card)

    assert "Mine" not in model.requests[0].text and "mornings" not in model.requests[0].text
    assert other.toasts == ["That button is not yours."]
    assert await me.pending() == ["Mine"] and await other.pending() == []


async def test_a_join_code_cannot_put_a_second_telegram_account_on_the_owner(me, world):
    answer = await world.someone("telegram:8").says(await pairing_code(world, "join"))

    assert "coach pair --new" in answer.text
    assert len((await me.person()).memberships) == 2


async def test_an_account_taken_off_the_list_is_shut_out_and_keeps_its_data(unstarted):
    world = await unstarted.start(coach_allowed_users="telegram:7,telegram:8")
    other = world.someone("telegram:8")
    await other.says("/add Theirs")

    await world.restart(coach_allowed_users="telegram:7")
    assert "private" in (await other.says("/tasks")).text
    await world.restart(coach_allowed_users="telegram:7, Telegram: 8")
    assert "Theirs" in (await other.says("/tasks")).text


async def test_listing_a_friend_does_not_hand_them_the_paired_owners_tasks(unstarted):
    world = await unstarted.start(coach_allowed_users=None)
    await world.telegram.says(await pairing_code(world, "join"))
    await world.telegram.has("Mine")

    await world.restart(coach_allowed_users="slack:U8")

    assert "Mine" not in (await world.someone("slack:U8").says("/tasks")).text


@pytest.mark.parametrize("holder", ["telegram", "slack"])
async def test_link_joins_two_accounts_whichever_has_the_data(unstarted, model, holder):
    world = await unstarted.start(coach_allowed_users="telegram:7,slack:U7")
    await getattr(world, holder).says("/add Shared task")
    offer = await world.telegram.says("/link")
    assert "Both accounts will see all" in offer.text

    joined = await world.slack.says(re.search(r"CAS-\S+", offer.text)[0])

    assert "Joined" in joined.text
    for user in (world.telegram, world.slack):
        assert "Shared task" in (await user.says("/tasks")).text
    (person,) = await everyone(world)
    assert person.is_owner
    await world.telegram.says("what is this?", reply_to=offer)
    assert "CAS-" not in model.requests[0].text


async def test_link_refuses_when_both_hold_data(unstarted):
    world = await unstarted.start(coach_allowed_users="telegram:7,slack:U7")
    await world.telegram.says("/add One")
    await world.slack.says("/memory add I like mornings")
    code = re.search(r"CAS-\S+", (await world.telegram.says("/link")).text)[0]

    assert "not joined" in (await world.slack.says(f"/link {code}")).text
    assert len(await everyone(world)) == 2


async def test_in_a_group_the_coach_shows_nothing_and_offers_a_dm(user, model, world):
    await user.has("Secret plan")
    server = getattr(world, f"{user.platform}_server")

    await user.says_in_group("@CoachBot what is on my list?")

    def said():
        return [*(message.text for message in server.public_messages), *user.toasts]

    await eventually(said)
    assert "direct message" in said()[0] and "Secret" not in " ".join(said())
    await world.reaches("2027-03-03T08:00")
    assert model.requests[-1].last_user_text.count("my list") == 0
    assert not any("Secret" in message.text for message in server.public_messages)


async def test_a_workspace_admits_full_members_and_no_guest_or_outsider(unstarted):
    world = await unstarted.start(coach_allow_workspace=True)
    member = world.someone("slack:U1", tz="Asia/Tokyo")
    kept_out = [
        world.someone("slack:U2", is_restricted=True),
        world.someone("slack:U3", is_ultra_restricted=True),
        world.someone("slack:U4", team_id="T2"),
        world.someone("telegram:5"),
    ]

    assert "Asia/Tokyo" in (await member.says("hello")).text
    assert not (await member.person()).is_owner
    for someone in kept_out:
        assert "private" in (await someone.says("hello")).text

    member.profile["is_restricted"] = True
    await world.passes(hours=1)
    await member.says("/tasks")
    assert await member.person() is None


async def test_one_persons_flood_is_refused_and_delays_nobody_else(unstarted, monkeypatch):
    monkeypatch.setattr("harness.dispatch.intake.MAX_MESSAGES_PER_MINUTE", 3)
    world = await unstarted.start(
        coach_allowed_users="telegram:7,telegram:8", coach_rate_limits=True
    )
    for number in range(6):
        last = await world.telegram.sends(f"message {number}")
    await world.telegram.acked(last)

    assert "OK." in (await world.someone("telegram:8").says("hello")).text
    assert sum("skipped some" in message.text for message in world.telegram.chat) == 1
    assert not any("message 3" in request.text for request in world.model.requests)
