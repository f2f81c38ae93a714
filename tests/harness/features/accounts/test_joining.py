import re

import pytest

from harness.features.reviews.feature import EVENING


@pytest.fixture
async def world(unstarted):
    return await unstarted.start(coach_allowed_users="telegram:7,slack:U7")


async def code_from(user):
    return re.search(r"CAS-\S+", (await user.says("/link")).text)[0]


@pytest.mark.parametrize("holder", ["telegram", "slack"])
async def test_joining_keeps_the_settings_and_spend_of_both_sides(world, holder):
    await getattr(world, holder).says("/add Send report project:work")
    await world.telegram.says("/set morning 6:15")
    await world.telegram.says("/set timezone Lisbon")
    await world.slack.says("/set evening off")
    for user in (world.telegram, world.slack):
        await user.says("hello")

    assert "Joined" in (await world.slack.says(await code_from(world.telegram))).text

    kept = (await world.slack.person()).preferences
    assert (f"{kept.morning:%H:%M}", kept.zone, EVENING.of(kept)) == (
        "06:15",
        "Europe/Lisbon",
        None,
    )
    assert "2 turns" in (await world.slack.says("/usage")).text


async def test_the_person_chooses_between_settings_that_differ(world):
    await world.telegram.says("/set morning 6:15")
    await world.slack.says("/set morning 9:00")
    code = await code_from(world.telegram)

    assert "09:00 here and 06:15 there" in (await world.slack.says(code)).text
    await world.slack.says("/set morning 6:15")

    assert "Joined" in (await world.slack.says(code)).text


async def test_joining_never_shortens_the_other_accounts_history(world):
    await world.telegram.says("/set history 30d")
    code = await code_from(world.telegram)

    assert "history is 1y here and 30d there" in await world.slack.says(code)
    await world.slack.says("/set history 30d")

    assert "Joined" in await world.slack.says(code)
