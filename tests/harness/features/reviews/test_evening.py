from tests.harness.support import WEDNESDAY, pushes_at, sets
from tests.standins.feeds import SECRET, Feeds, feed


async def test_the_evening_review_names_what_went_well_and_offers_tomorrow(me, world):
    await me.has({"description": "Slides", "due": "2027-03-03", "priority": "H"}, "Budget")
    (plan,) = await pushes_at(me, WEDNESDAY)
    await me.presses("Start", on=plan)
    await world.passes(minutes=50)
    await me.presses("Stop", on=plan)
    await me.has({"description": "Tax", "status": "completed", "end": "2027-03-03T08:30"})
    (review,) = await pushes_at(me, "2027-03-03T17:30")
    assert "Went well: You finished “Tax” (1 beyond the plan)." in review
    assert "You worked 50 min on “Slides”." in review
    assert "Plan for Thu 4 Mar" in await me.presses("Tomorrow's plan", on=review)


async def test_a_day_with_nothing_done_gets_no_praise_and_a_meeting_no_sound(unstarted):
    me = await (await unstarted.start(coach_private_feeds=True)).telegram.arrives()
    await me.has("Budget", due="2027-03-03")
    async with Feeds() as feeds:
        feeds.known["mine"] = feed("Workshop", "0645", "1700")
        await sets(me, f"calendar {feeds.url.rstrip('/')}/{SECRET}/mine")
        (plan,) = await pushes_at(me, WEDNESDAY)
        await me.presses("Accept", on=plan)
        (review,) = await pushes_at(me, "2027-03-03T17:30")
    assert plan.silent and review.silent and "Went well" not in review
