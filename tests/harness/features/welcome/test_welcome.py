from zoneinfo import ZoneInfo

from harness.features.welcome import places


async def test_the_greeting_leads_to_a_plan_in_one_message(world, model):
    slack = world.slack
    card = await slack.says("/start")
    assert "I'm your coach" in card and card.labels == ["Yes", "Elsewhere", "Skip setup"]
    await slack.presses("Yes", card)
    await slack.presses("10:00-18:00", card)
    assert "09:00-17:00 → 10:00-18:00" in card and "your meetings" in card
    await slack.presses("Skip", card)
    await slack.presses("Add a task", card)
    await slack.after(slack.submits_modal({"First task": "Call Sam"}))

    assert slack.chat == [card] and "Call Sam" in card and "Accept" in str(card.labels)
    assert not (await slack.person()).preferences.is_zone_chosen and not model.requests
    await slack.presses("Done", card)
    assert await slack.pending() == []
    assert (await slack.says("/start")).labels == (await world.telegram.says("/start")).labels == []


async def test_without_a_profile_or_forms_it_takes_taps_and_replies(unstarted):
    me = (await unstarted.start(anthropic_api_key=None)).telegram
    card = await me.says("/start")
    first = card.state
    await me.presses("04:00 New York", card)
    await me.presses("London", first)
    assert (await me.person()).preferences.zone == "America/New_York"

    prompt = await me.presses("Other hours", card)
    assert me.reply_box is prompt
    assert "a start and an end" in await me.after(me.types("early"))
    asked = await me.after(me.types("7:30-15:30"))
    assert "→ 07:30-15:30" in asked and card.labels == []
    await me.presses("Add a calendar", asked)
    assert "isn't a calendar link" in await me.after(me.types("mine"))
    await me.presses("Skip", asked)
    await me.presses("Add a task", asked)
    plan = await me.after(me.types("Call Sam today 3pm"))
    assert "Call Sam" in plan and "Skip" not in asked.labels and await me.pending() == ["Call Sam"]


async def test_a_first_request_is_answered_first_and_its_answer_stays(world, model):
    me = world.telegram
    await me.has("Pay rent", "Call Sam")
    model.will_say("Rent comes first.")
    card = await me.says("what matters most?")
    assert card.text.startswith("Rent comes first.") and me.chat == [card]
    for label in ("Elsewhere", "Americas", "Phoenix", "Skip", "Skip"):
        await me.presses(label, card)
        assert len(card.labels) <= 16
    assert "2 open tasks" in card and (await me.person()).preferences.zone == "America/Phoenix"
    assert "Pay rent" in await me.presses("Plan my day", card)
    assert "Rent comes first." in card and card.labels == []


async def test_it_is_offered_once_and_never_crowds_an_answer(world):
    added = await world.telegram.says("/add Buy milk")
    assert len(added.labels) <= 4 and ("/start" in added or "Set up" in str(added.labels))
    assert (await world.slack.says("/start")).labels == []
    card = await world.telegram.says("/start")
    assert card.labels == ["Set up"]
    await world.telegram.presses("Set up", card)
    await world.telegram.presses("Skip setup", card)
    assert card.labels == (await world.telegram.says("/start")).labels == []


def test_every_place_on_offer_is_a_zone():
    offered = [zone for zones in places.REGIONS.values() for zone in zones]
    assert [ZoneInfo(zone).key for zone in offered] == offered
    assert set(places.COMMON) <= set(offered)
