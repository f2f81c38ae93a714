"""Each side's nudges and pause, and the settings that shape free time. It is Tue 2 March 2027."""

from datetime import datetime
from zoneinfo import ZoneInfo

import pytest

from harness.common.errors import CoachError
from harness.dates.coming_days import parse_coming_days, show_days
from harness.people.preferences import from_image
from harness.people.sides import Sides
from harness.scheduler import times
from harness.scheduler.destinations import side_destination
from tests.harness.support import pushes_at, sets

NOW = datetime(2027, 3, 2, 10, tzinfo=ZoneInfo("Europe/Berlin"))
DAYS = {
    "Mon 8 Mar to Sun 14 Mar": ["next week", "all next week"],
    "Fri 5 Mar": ["fri", "on Friday", "Fri, 5 March", "2027-03-05", "the 5th"],
    "Tue 2 Mar": ["today", "tuesday"],
    "Mon 8 Mar to Fri 12 Mar": [
        *("8-12 March", "March 8–12", "8 to 12 March", "mon-fri", "the 8th to the 12th"),
        *("2027-03-08 to 2027-03-12", "2027-03-08..2027-03-12", "2027-03-08/2027-03-12"),
        *("2027-03-08 - 2027-03-12", "from 8 March until 12 March"),
    ],
    "Tue 2 Mar to Sun 14 Mar": ["until the 15th", "through 14 March", "1-14 March"],
    "Tue 2 Mar to Mon 15 Mar": ["2 weeks", "for a fortnight"],
    "Mon 29 Mar to Fri 2 Apr": ["29-2 April", "29 March - 2 April"],
    "Fri 24 Dec to Mon 3 Jan 2028": ["24 Dec - 3 Jan"],
    "Wed 3 Mar, Fri 5 Mar": ["wed and fri", "2027-03-03, 2027-03-05"],
}


@pytest.mark.parametrize(("typed", "shown"), [(t, s) for s, each in DAYS.items() for t in each])
def test_days_are_read_as_people_write_them(typed, shown):
    assert show_days(parse_coming_days(typed, NOW), NOW) == shown


@pytest.mark.parametrize(
    ("typed", "why"),
    [
        ("yesterday", "has passed"),
        ("12 March to 8 March", "end before"),
        ("friday afternoon", "whole days"),
        ("after friday", "whole days"),
        ("3", "whole days"),
        ("04/05", "can mean"),
        ("5 years", "more than a year"),
    ],
)
def test_days_that_are_unclear_or_past_are_refused(typed, why):
    with pytest.raises(CoachError, match=why):
        parse_coming_days(typed, NOW)


def test_a_pause_stored_without_a_side_holds_both():
    stored = from_image({"zone": "Europe/Berlin", "paused_until": "2027-03-03T12:00:00Z"})
    assert {times.may_nudge_from(stored, NOW, side).day for side in ("work", "home")} == {3}


@pytest.fixture
async def apart(world):
    await world.telegram.arrives()
    await world.slack.arrives()
    await world.telegram.has(
        {"description": "Dentist", "project": "home", "due": "2027-03-02T15:00"},
        {"description": "Report", "project": "work", "due": "2027-03-02T15:00"},
    )
    await sets(world.telegram, "scope slack project:work")
    return world.slack, world.telegram


async def nudged(chats, moment):
    before = [user.chat for user in chats]
    await chats[0].world.reaches(moment)
    return [
        [
            name
            for name in ("Report", "Dentist")
            if any(name in m for m in user.chat if m not in old)
        ]
        for user, old in zip(chats, before, strict=True)
    ]


async def test_each_side_is_nudged_on_its_own_surface_unless_one_was_chosen(apart, world):
    _, home = apart
    assert await nudged(apart, "2027-03-02T14:31") == [["Report"], ["Dentist"]]

    async def surfaces():
        person, outbox = await home.person(), world.app.coach.outbox
        places = (
            side_destination(person, outbox, Sides(outbox.work_surface), s)
            for s in ("work", "home")
        )
        return [place.account.surface for place in places]

    assert await surfaces() == ["slack", "telegram"]
    await sets(home, "push slack")
    assert await surfaces() == ["slack", "telegram"]
    await sets(home, "push telegram")
    assert await surfaces() == ["telegram", "telegram"]


async def test_a_pause_in_the_work_chat_holds_work_alone_until_it_ends(apart):
    work, home = apart
    assert "work until Tue 2 Mar 14:45" in await work.says("/set pause until 14:45")
    assert "work until Tue 2 Mar 14:45" in await home.says("/settings")
    assert await nudged(apart, "2027-03-02T14:31") == [[], ["Dentist"]]
    assert await nudged(apart, "2027-03-02T14:46") == [["Report"], []]


async def test_a_pause_elsewhere_is_for_everything_unless_a_side_is_named(apart):
    work, home = apart
    assert "→ everything until Mon 8 Mar" in await home.says("/set pause monday")
    assert "→ home until Mon 8 Mar" in await work.says("/set pause off")
    await work.says("/undo")
    assert "Pause: everything until Mon 8 Mar" in await home.says("/settings")
    await sets(home, "pause off")
    assert "→ home until Fri 5 Mar" in await home.says("/set pause home until friday")
    assert await nudged(apart, "2027-03-02T14:31") == [["Report"], []]


async def test_time_off_is_one_call_and_silences_work_but_not_home(apart, model):
    work, _ = apart
    model.will_call("change_setting", name="days-off", value="this week")
    model.will_say("Enjoy.")
    await work.says("I'm off this week")
    assert "Days off: Tue 2 Mar to Sun 7 Mar" in await work.says("/settings")
    assert await nudged(apart, "2027-03-02T14:31") == [[], ["Dentist"]]
    assert await pushes_at(work, "2027-03-03T08:00") == []


async def test_a_deadline_warning_waits_only_for_its_own_sides_pause(apart):
    work, home = apart
    await sets(work, "pause until 13:00")
    big = {"estimate": "PT20H", "due": "2027-03-03"}
    await home.has(
        {"description": "Audit", "project": "work", **big},
        {"description": "Attic", "project": "home", **big},
    )

    def warned(user):
        warnings = [m for m in user.chat if " short for " in m]
        return [name for name in ("Audit", "Attic") if any(name in m for m in warnings)]

    await home.world.reaches("2027-03-02T12:00")
    assert (warned(work), warned(home)) == ([], ["Attic"])
    await home.world.reaches("2027-03-02T13:01")
    assert (warned(work), warned(home)) == (["Audit"], ["Attic"])


async def test_days_off_add_up_come_off_again_and_fall_away(me):
    await sets(me, "days-off wed", "days off 8-12 March")
    assert "→ Wed 3 Mar, Mon 8 Mar to Tue 9 Mar, Thu 11 Mar to Fri 12 Mar" in await me.says(
        "/set days-off remove 10 March"
    )
    assert "no day off on Fri 5 Mar" in await me.says("/set days-off remove fri")
    await me.says("/undo")
    await me.world.reaches("2027-03-04T06:00")
    assert "Days off: Mon 8 Mar to Fri 12 Mar" in await me.says("/settings")
    assert "→ none" in await me.says("/set days-off off")


async def test_lunch_and_a_day_off_move_accepted_blocks(me):
    await me.has({"description": "Slides", "estimate": "PT1H", "scheduled": "2027-03-03"})
    await me.presses("Accept", await me.says("/week"))
    for setting, to in (("lunch 9-10", "Wed 3 Mar 10:00"), ("days-off wed", "Thu 4 Mar 10:00")):
        await sets(me, setting)
        await me.world.passes(seconds=5)
        assert any("I had to move" in m and f"→ {to}" in m for m in me.chat)


async def test_hours_without_am_or_pm_are_read_by_what_they_are_for(me):
    assert "→ 13:00-14:00" in await me.says("/set lunch 1-2")
    assert "→ 12:30-13:30" in await me.says("/set lunch 12:30-1:30")
    assert "four hours" in await me.says("/set lunch 13:30-12:30")
    assert "→ 18:00-21:00" in await me.says("/set personal-hours 6-9")
    assert "→ evenings and days off" in await me.says("/set personal-hours off")


async def test_free_time_is_told_for_each_side(apart):
    work, home = apart
    both = await home.says("/week")
    assert "Thu 4 · 8 h free at work, 3 h free at home" in both
    assert "Sat 6 · 8 h free at home" in both
    await work.says("/week")
    assert any("Thu 4 · 8 h free\n" in m and "Sat 6 · day off" in m for m in work.chat)


@pytest.mark.parametrize("settings", [(), ("push telegram", "pause home friday")])
async def test_the_evening_review_is_for_work_and_respects_a_pause_at_home(apart, settings):
    _, home = apart
    await home.presses("Accept", await home.says("/today"))
    await sets(home, *settings)
    await home.world.reaches("2027-03-02T17:00")
    assert await nudged(apart, "2027-03-02T17:31") == [["Report"], []]


async def test_days_off_and_search_follow_the_remembered_order_of_day_and_month(me):
    await me.has(
        {"description": "Maypole", "due": "2027-05-04"},
        {"description": "Eggs", "due": "2027-04-05"},
    )
    await sets(me, "dates day first")
    assert "→ Tue 4 May to Fri 7 May" in await me.says("/set days-off 04/05-07/05")
    for typed in ("due:04/05", "due 04/05"):
        found = await me.says(f"/tasks {typed}")
        assert "Maypole" in found and "Eggs" not in found
