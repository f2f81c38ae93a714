import asyncio
import random
from datetime import UTC, date, datetime, time, timedelta
from types import SimpleNamespace
from zoneinfo import ZoneInfo

import pytest
from hypothesis import given
from hypothesis import strategies as st
from sqlalchemy import func, select

from bot.wiring import declared_features
from harness.features.nudges import triggers
from harness.features.nudges.sound import GOING_SILENT
from harness.features.reminders.tables import reminders
from harness.people.preferences import Hours, Preferences
from harness.scheduler import times
from harness.scheduler.pushes import slots
from harness.store.tables import people
from harness.tasks.task import Task
from harness.taskwarrior.client import Taskwarrior
from tests.harness.support import sets
from tests.tasks import record_of

CLOCK_CHANGES = [
    ("Europe/Berlin", "2027-03-28T01:00Z"),
    ("Europe/Berlin", "2027-10-31T01:00Z"),
    ("America/Santiago", "2027-04-04T03:00Z"),
    ("America/Santiago", "2027-09-05T04:00Z"),
    ("Australia/Lord_Howe", "2027-04-03T15:00Z"),
    ("Asia/Kathmandu", "2027-06-01T00:00Z"),
]
clock_times = st.builds(time, st.integers(0, 23), st.sampled_from([0, 15, 30, 45]))


@st.composite
def instants(draw):
    zone, change = draw(st.sampled_from(CLOCK_CHANGES))
    minutes = draw(st.integers(-120, 120) | st.integers(-2000, 2000))
    return (datetime.fromisoformat(change) + timedelta(minutes=minutes)).astimezone(ZoneInfo(zone))


@given(instants(), clock_times)
def test_the_next_time_of_day_is_ahead_and_within_a_long_day(now, clock_time):
    wait = times.next_at(clock_time, now) - now.astimezone(UTC)
    assert timedelta() < wait <= timedelta(hours=25)


@given(instants(), clock_times, clock_times, st.integers(-60, 3000))
def test_held_nudges_are_released_and_never_into_quiet_hours_or_a_pause(now, start, end, minutes):
    until = now.astimezone(UTC) + timedelta(minutes=minutes)
    chosen = Preferences(now.tzinfo.key, quiet=Hours(start, end), paused_until=until)
    earliest = max(until, now.astimezone(UTC))
    while (opening := times.may_nudge_from(chosen, now)) > now.astimezone(UTC):
        now = opening.astimezone(now.tzinfo)
    assert opening == now.astimezone(UTC)
    assert earliest <= opening <= earliest + timedelta(hours=49)
    assert not chosen.quiet.includes(now.time())


@given(instants(), clock_times)
def test_a_day_has_one_window_for_the_plan_whenever_it_is_looked_at(now, morning):
    chosen = Preferences(now.tzinfo.key, morning=morning, days=tuple(range(7)))
    person = SimpleNamespace(preferences=chosen, created_at=datetime(2020, 1, 1, tzinfo=UTC))
    pushes = [push for push in declared_features().pushes if push.name == "morning"]
    (slot,) = slots(pushes, person, now)
    assert slot in slots(pushes, person, now.replace(hour=12))
    assert slot.opens < slot.closes
    asked = datetime.combine(now.date(), morning)
    late = slot.opens.astimezone(now.tzinfo).replace(tzinfo=None) - asked
    assert timedelta() <= late <= timedelta(hours=1)


@given(instants(), st.sampled_from(["due", "wait", "scheduled"]), st.integers(1, 3))
def test_a_whole_day_is_announced_on_its_own_morning_wherever_the_list_lives(now, field, ahead):
    day = now.date() + timedelta(ahead)
    task = Task(record_of("Bins", **{field: day.isoformat()}), ZoneInfo("Europe/Berlin"))
    (moment,) = triggers.timed([task], Preferences(now.tzinfo.key), now)
    assert moment.at.astimezone(now.tzinfo).replace(tzinfo=None) == datetime.combine(day, time(8))


ZONES = ("Europe/Berlin", "America/New_York", "Pacific/Auckland")
MONTH = [date(2027, 3, 10) + timedelta(n) for n in range(28)]
"""New York and Berlin put their clocks forward in it, and Auckland puts them back."""
MAX_DOWNTIME = timedelta(minutes=20)


async def month_of(user, zone, chance):
    """Fills their month, and returns when each push is owed, by words that only it holds."""

    def local(day, hour, minute=0):
        return datetime.combine(day, time(hour, minute), zone)

    await sets(user, f"timezone {zone.key}", "morning 08:30", "evening off", "days mon, thu, sun")
    await user.says("/remind every sat and sun 12:15 pills")
    owed, tasks = {"Plan for": [], "⏰ pills": []}, ["Something to do"]
    for day in MONTH:
        owed["Plan for"] += [local(day, 8, 30)] * (day.weekday() in (0, 3, 6))
        owed["⏰ pills"] += [local(day, 12, 15)] * (day.weekday() >= 5)
        if day.weekday() == 6:
            hour = chance.choice([10, 15, 21])
            tasks.append({"description": f"Night {day}", "due": local(day, 1, 30)})
            tasks.append({"description": f"Day {day}", "due": local(day, hour)})
            owed[f"Night {day}"] = [local(day - timedelta(1), 21, 45), local(day, 7)]
            owed[f"Day {day}"] = [local(day, hour - 1, 30), local(day, hour)]
    await user.has(*tasks)
    return owed


def next_work(db):
    wake, ring = (db.scalar(select(func.min(c))) for c in (people.c.wake_at, reminders.c.ring_at))
    return min(wake, ring)


@pytest.mark.timeout(300)
async def test_a_month_with_restarts_has_no_missed_doubled_or_night_time_push(unstarted):
    chance, accounts = random.Random(27), [f"telegram:{n}" for n in (7, 8, 9)]
    unstarted.now = datetime(2027, 3, 9, 15, tzinfo=UTC)
    unset = dict.fromkeys(["anthropic_api_key", "slack_bot_token", "slack_app_token"])
    world = await unstarted.start(coach_allowed_users=",".join(accounts), **unset)
    users = [await world.someone(account).arrives() for account in accounts]
    zones = list(map(ZoneInfo, ZONES))
    owed = [await month_of(user, zone, chance) for user, zone in zip(users, zones, strict=True)]
    earlier, restarts = [len(user.chat) for user in users], 0

    while (due := await world.app.home.database.read(next_work)).date() <= MONTH[-1]:
        world.now = max(world.now, due)
        await world.app.coach.timers.tick()
        if chance.random() < 0.08:
            # Each read lets the work go a step further before it is cut off.
            for _ in range(chance.randrange(12)):
                await world.app.home.database.read(next_work)
                await asyncio.sleep(0)
            await world.stop()
            world.now += chance.random() * MAX_DOWNTIME
            await world.start()
            restarts += 1
        await world.idle()

    assert restarts > 8
    for user, zone, pushes, first in zip(users, zones, owed, earlier, strict=True):
        came = {words: [] for words in pushes}
        others = []
        for message in user.chat[first:]:
            at = datetime.fromtimestamp(message.raw["date"], zone)
            assert 7 <= at.hour < 22, message
            if owed_as := next((words for words in pushes if words in message), None):
                came[owed_as].append(at)
            else:
                others.append(message.text)
        assert others == [GOING_SILENT]
        for words, moments in pushes.items():
            assert len(came[words]) == len(moments), (zone, words, came[words])
            for at, wanted in zip(came[words], moments, strict=True):
                assert timedelta() <= at - wanted <= 2 * MAX_DOWNTIME, (zone, words)


async def test_the_list_is_read_ahead_so_that_the_plan_waits_for_no_export(me, monkeypatch):
    await me.has("Report", priority="H")
    await sets(me, "morning 11:30")
    await me.world.reaches("2027-03-02T11:29")
    assert not any("Plan for" in message for message in me.chat)
    runs, run = [], Taskwarrior.run_unchecked
    monkeypatch.setattr(Taskwarrior, "run_unchecked", lambda *a: runs.append(a) or run(*a))
    await me.world.reaches("2027-03-02T11:30")
    assert any("Plan for" in message for message in me.chat)
    assert not runs
