from datetime import UTC, date, datetime, time
from importlib import import_module
from itertools import cycle, islice
from zoneinfo import ZoneInfo

import pytest
from dateutil.rrule import rrulestr

from harness.dates.rule_words import rule_in_words
from harness.dates.rules import Rule
from harness.dates.times import wall_clock
from harness.features.reminders import reminders
from harness.features.reminders.rings import after_travel, next_ring, rings_after
from tests.harness.support import pushes_at, sets

BERLIN = ZoneInfo("Europe/Berlin")
FIRST = datetime.fromisoformat("2027-01-04T09:00")


@pytest.mark.parametrize(
    "text",
    [
        "FREQ=DAILY;BYHOUR=2,8,20;BYMINUTE=30",
        "FREQ=WEEKLY;INTERVAL=2;BYDAY=MO,TH",
        "FREQ=MONTHLY;BYDAY=2TU",
        "FREQ=MONTHLY;BYMONTHDAY=-1",
        "FREQ=MONTHLY;BYDAY=MO,TU,WE,TH,FR;BYSETPOS=-1",
        "FREQ=HOURLY;BYHOUR=9,10,11;BYDAY=FR",
        "FREQ=WEEKLY;COUNT=100",
        "FREQ=DAILY;UNTIL=20280229T235959",
    ],
)
def test_three_years_of_travel_bring_each_ring_once_at_its_wall_clock_time(text):
    rule, zone = Rule.parse(text, FIRST), BERLIN
    trips = cycle(map(ZoneInfo, ["America/Los_Angeles", "Australia/Lord_Howe", "Europe/Berlin"]))
    expected = rrulestr(text, dtstart=FIRST).between(FIRST, FIRST.replace(year=2030), inc=True)
    ring = next_ring(rule, FIRST.replace(hour=8, minute=59, tzinfo=zone))
    for number, reading in enumerate(expected):
        assert ring.isoformat() == wall_clock(reading.date(), reading.time(), zone).isoformat()
        rang, ring = ring, next_ring(rule, ring)
        if ring and number % 5 == 4:
            rule, ring = after_travel(rule, ring, rang.astimezone(zone := next(trips)))
    assert (ring is None) == ("COUNT" in text or "UNTIL" in text)


def test_leaving_on_the_night_of_a_clock_change_keeps_the_time_that_was_asked_for():
    rule = Rule("DAILY", date(2027, 3, 1), (time(2, 30),))
    now = datetime(2027, 3, 27, 12, tzinfo=BERLIN)
    _, ring = after_travel(rule, next_ring(rule, now), now.astimezone(UTC))
    assert ring == datetime(2027, 3, 28, 2, 30, tzinfo=UTC)


@pytest.mark.parametrize(
    ("old", "words", "second"),
    [
        ("1d@2027-01-04T08:00", "every day at 08:00", "2027-01-05 08:00"),
        ("7d@2027-01-06T08:00", "every Wed at 08:00", "2027-01-13 08:00"),
        (
            "14d:mon,thu@2027-01-07T18:00",
            "every 2 weeks on Mon and Thu at 18:00",
            "2027-01-18 18:00",
        ),
        ("1mo:31@2027-02-28T09:00", "every month on the last day at 09:00", "2027-03-31 09:00"),
        ("12mo:29@2027-02-28T00:00", "every year on 29 Feb at 00:00", "2028-02-29 00:00"),
        ("90min@2027-01-04T23:00", "every 1 h 30 min", "2027-01-05 00:30"),
        ("12000min@2027-01-04T00:00", "every 200 h", "2027-01-12 08:00"),
    ],
)
def test_a_rule_of_the_first_release_keeps_its_meaning(old, words, second):
    rule = Rule.parse(import_module("migrations.versions.0005_reminder_rules").convert(old))
    _, ring = islice(rings_after(rule, datetime(2027, 1, 1, tzinfo=BERLIN)), 2)
    assert (rule_in_words(rule), f"{ring:%F %R}") == (words, second)


async def has_reminder(me, model, repeat, at="2027-03-02T11:00"):
    await sets(me, "morning off", "evening off", "weekly off")
    model.will_call("set_reminder", at=at, text="pills", repeat=repeat)
    return await me.says("remind me")


async def test_a_counted_repeat_says_when_it_is_over(me, model):
    receipt = await has_reminder(me, model, "FREQ=DAILY;BYHOUR=11,20;COUNT=2")
    assert (
        "at 11:00 and 20:00, until 2 Mar 2027 20:00 (next: Tue 2 Mar 11:00, Tue 2 Mar 20:00)"
        in receipt
    )
    assert [m.text for m in await pushes_at(me, "2027-03-02T11:00")] == ["⏰ pills"]
    (last,) = await pushes_at(me, "2027-03-02T20:00")
    assert "the last one" in last
    assert "No reminders" in await me.says("/remind")


async def test_a_repeat_can_end_part_way_through_a_day(me, model):
    receipt = await has_reminder(me, model, "FREQ=HOURLY;UNTIL=20270302T113000Z")
    assert "(next: Tue 2 Mar 11:00, Tue 2 Mar 12:00)" in receipt


async def test_the_next_ring_can_be_skipped_and_brought_back(me, model):
    await has_reminder(me, model, "daily")
    listed = await me.says("/remind")
    await me.presses("Skip next", on=listed)
    assert "next: Wed 3 Mar 11:00" in listed
    await me.presses("Undo", on=listed)
    assert "next: Tue 2 Mar 11:00" in listed
    await me.presses("Skip next", on=listed)
    assert await pushes_at(me, "2027-03-03T10:59") == []
    assert [m.text for m in await pushes_at(me, "2027-03-03T11:00")] == ["⏰ pills"]


async def test_a_time_alone_moves_the_next_ring_within_its_day(me, model):
    await has_reminder(me, model, "weekly", at="2027-03-05T11:00")
    await me.presses("Move next", on=await me.says("/remind"))
    assert "“pills” from Fri 5 Mar 11:00" in me.chat[-1]
    await me.says("3pm", reply_to=me.chat[-1])
    listed = await me.says("/remind")
    assert "“pills”, Fri 5 Mar 15:00" in listed and "next: Fri 12 Mar 11:00" in listed


async def test_a_later_ring_can_be_moved_and_stays_moved_after_travel(me, model):
    await has_reminder(me, model, "daily")
    (row,) = await me.world.app.home.database.read(lambda db: reminders.pending(db, 1))
    model.will_call("change_ring", id=row.name, ring="2027-03-03", to="2027-03-03T15:00")
    await me.says("move tomorrow's to three")
    await sets(me, "timezone London")
    listed = await me.says("/remind")
    assert "next: Tue 2 Mar 11:00, Thu 4 Mar 11:00" in listed and "Wed 3 Mar 14:00" in listed
    await me.says("/undo")
    await me.says("/undo")
    listed = await me.says("/remind")
    assert "1 reminder" in listed and "Tue 2 Mar 11:00, Wed 3 Mar 11:00" in listed


async def test_a_skipped_ring_stays_skipped_when_the_clock_is_set_back(me, model):
    await has_reminder(me, model, "daily")
    await me.presses("Skip next", on=await me.says("/remind"))
    await pushes_at(me, "2027-03-05T12:00")
    await me.world.reaches("2027-03-02T10:30")
    assert "next: Wed 3 Mar 11:00" in await me.says("/remind")
    await me.world.reaches("2027-03-05T12:01")
    assert "next: Sat 6 Mar 11:00" in await me.says("/remind")
