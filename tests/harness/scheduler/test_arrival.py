"""A wrong clock, a change of zone, a blocked chat or a failed read loses no reminder or nudge."""

from datetime import UTC, datetime, timedelta

import pytest

from harness.common.errors import CoachError
from harness.dates.rules import Rule
from harness.features.reminders import reminders
from harness.features.reminders.rings import next_ring
from harness.messages.surface import Blocked
from harness.people import codes, directory
from harness.scheduler.scheduler import PeriodicJob, Scheduler
from tests.harness.features.calendar.test_agenda import SECRET, Feeds
from tests.harness.support import WEDNESDAY, pushes_at, sets
from tests.standins import eventually
from tests.world import BERLIN, START

YEARS = timedelta(days=800)


async def texts_at(user, moment):
    return [message.text for message in await pushes_at(user, moment)]


@pytest.mark.parametrize("error", [timedelta(hours=5), timedelta(days=1), YEARS])
async def test_what_a_clock_that_was_ahead_rang_early_comes_again_on_time(me, world, error):
    await me.says("/remind 12:00 taxi")
    await me.says("/remind every day 13:00 pills")
    await me.has("Call Bo", due="2027-03-02T14:00")
    await world.reaches(START + error)
    await world.restart()
    assert await pushes_at(me, "2027-03-02T10:05") == []

    assert await texts_at(me, "2027-03-02T12:00") == ["⏰ taxi"]
    assert await texts_at(me, "2027-03-02T13:00") == ["⏰ pills"]
    (overdue,) = await pushes_at(me, "2027-03-02T14:00")
    assert "was due" in overdue
    (plan,) = await pushes_at(me, WEDNESDAY)
    assert "Plan for Wed 3 Mar" in plan
    assert await texts_at(me, "2027-03-03T13:00") == ["⏰ pills"]


async def test_a_clock_that_was_behind_repeats_nothing_and_skips_nothing(me, world):
    await me.says("/remind 11:00 taxi")
    await me.says("/remind every day 11:00 pills")
    await me.says("/remind 16:00 gym")
    await me.has("Call Bo", due="2027-03-02T10:45")
    assert len(await pushes_at(me, "2027-03-02T11:00")) == 3
    await sets(me, "morning off")

    assert await pushes_at(me, START - YEARS) == []
    await world.restart()
    assert await pushes_at(me, "2027-03-02T11:01") == []
    assert await texts_at(me, "2027-03-02T16:00") == ["⏰ gym"]
    assert await texts_at(me, "2027-03-03T11:00") == ["⏰ pills"]


async def test_a_reminder_set_while_the_clock_was_ahead_moves_back_with_it(me, world):
    await world.reaches(START + timedelta(days=365))
    await me.says("/remind in 20 min stretch")
    await me.says("/remind every day 13:00 pills")
    assert await pushes_at(me, START) == []
    assert await texts_at(me, "2027-03-02T10:20") == ["⏰ stretch"]
    assert await texts_at(me, "2027-03-02T13:00") == ["⏰ pills"]


async def test_a_pause_set_while_the_clock_was_ahead_does_not_last_for_years(me, world):
    await me.has("Call Bo", due="2027-03-02T16:00")
    await world.reaches(START + timedelta(days=365))
    await sets(me, "pause until 3pm")
    await world.reaches(START)
    (nudge,) = await pushes_at(me, "2027-03-02T15:30")
    assert "· due today" in nudge


async def test_a_snooze_that_a_wrong_clock_ended_comes_again(me, world):
    await me.has("Call Bo", due="2027-03-02T10:10")
    (nudge,) = await pushes_at(me, "2027-03-02T10:10")
    await me.presses("Snooze", on=nudge)
    await me.presses("hour", on=nudge)
    await world.reaches("2027-03-02T15:00")
    assert await pushes_at(me, "2027-03-02T10:15") == []
    (again,) = await pushes_at(me, "2027-03-02T11:10")
    assert "You snoozed this" in again


async def test_minutes_set_back_repeat_no_reminder_and_pause_no_interval(me):
    await me.says("/remind 10:30 taxi")
    await me.says("/remind every 10 min blink")
    assert len(await pushes_at(me, "2027-03-02T10:40")) == 2
    assert await pushes_at(me, "2027-03-02T10:25") == []
    assert await texts_at(me, "2027-03-02T10:30") == ["⏰ blink"]


async def test_hours_with_a_clock_years_ahead_erase_nothing(me, world):
    await world.tick()
    receipt = await me.says("/add Pay rent")
    await world.reaches(START + YEARS)
    await world.restart()
    await world.passes(hours=3)
    await world.reaches(START + timedelta(hours=3))
    await me.presses("Undo", on=receipt)
    assert await me.pending() == []


@pytest.mark.parametrize("jump", [YEARS, -YEARS])
async def test_the_tick_goes_on_when_the_machines_clock_jumps(monkeypatch, jump):
    ticks = []

    class Jumped(datetime):
        @classmethod
        def now(cls, tz=None):
            return datetime.now(tz) + jump

    async def note():
        ticks.append(1)

    scheduler = Scheduler(lambda: START, [PeriodicJob("note", timedelta(), note)])
    scheduler.background.start(scheduler.keep_ticking())
    await eventually(lambda: ticks)
    for module in ("apscheduler.schedulers.base", "harness.scheduler.scheduler"):
        monkeypatch.setattr(f"{module}.datetime", Jumped)
    ticks.clear()
    await eventually(lambda: ticks)
    await scheduler.background.stop()


async def test_flying_east_past_a_reminder_rings_it_late_and_then_on_local_time(me):
    await me.says("/remind every day 13:00 pills")
    await sets(me, "timezone Tokyo")
    (late,) = await pushes_at(me, "2027-03-02T10:00:01")
    assert "pills" in late and "this was for Tue 2 Mar 13:00" in late
    assert await pushes_at(me, "2027-03-03T04:59") == []
    assert await texts_at(me, "2027-03-03T05:00") == ["⏰ pills"]


def test_a_short_interval_goes_on_through_the_repeated_hour():
    ring, gaps = datetime(2027, 10, 31, 1, tzinfo=BERLIN), set()
    for _ in range(12):
        ring, last = (
            next_ring(Rule.parse("FREQ=MINUTELY;INTERVAL=20;DTSTART=20271030T0900"), ring),
            ring,
        )
        gaps.add(ring.timestamp() - last.timestamp())
    assert gaps == {20 * 60}


@pytest.mark.parametrize("fold", [0, 1])
async def test_a_code_issued_in_the_repeated_hour_lasts_its_ten_minutes(world, fold):
    issued = datetime(2027, 10, 31, 2, 55, tzinfo=BERLIN, fold=fold)

    def holders(db):
        code = codes.issue(db, 1, "sign-in", issued)
        later = (issued.astimezone(UTC) + timedelta(minutes=n) for n in (9, 11, -100_000))
        return [codes.holder(db, code, "sign-in", now) for now in later]

    assert await world.app.home.database.write(holders) == [1, None, None]


async def test_a_list_that_could_not_be_read_once_is_read_again(me, world, monkeypatch):
    await me.has("Old")
    await world.tick()
    await me.shell("add", "Fire", "priority:H", hooks=False)

    async def fails(*_):
        raise CoachError("Taskwarrior is busy.")

    with monkeypatch.context() as broken:
        broken.setattr(world.app.home.lists, "refresh", fails)
        await world.passes(seconds=8)
    await world.passes(seconds=8)
    await world.passes(seconds=6)
    assert any("Fire" in message and "Now high priority" in message for message in me.chat)


async def test_a_reminder_with_nowhere_to_ring_rests_and_rings_on_return(unstarted, monkeypatch):
    world = await unstarted.start(coach_allowed_users="telegram:7,telegram:8")
    guest = await world.someone("telegram:8").arrives()
    await guest.says("/remind in 1 min stretch")
    person = await guest.person()
    account, database = person.memberships[0].account, world.app.home.database
    await database.write(lambda db: directory.change_account(db, account, is_admitted=False))
    attempts, pending = [], reminders.pending

    def counted(db, person):
        attempts.append(person)
        return pending(db, person)

    monkeypatch.setattr(reminders, "pending", counted)
    for _ in range(20):
        await world.passes(seconds=10)
    assert len(attempts) == 1

    await database.write(lambda db: directory.attach(db, person.id, account, "list", world.now))
    (rung,) = await pushes_at(guest, world.now + timedelta(seconds=1))
    assert "stretch" in rung


async def test_a_reminder_that_finds_its_chat_blocked_rings_in_the_other(me, world, monkeypatch):
    slack = await world.slack.arrives()
    await me.says("/remind in 1 min stretch")

    async def blocked(*_):
        raise Blocked("bot was blocked by the user")

    monkeypatch.setattr(world.app.surfaces["telegram"], "send", blocked)
    assert await texts_at(slack, "2027-03-02T10:01") == ["⏰ stretch"]


async def test_a_receipt_names_the_chat_where_it_will_ring_if_that_is_another(me, world):
    await world.slack.arrives()
    assert "rings" not in await me.says("/remind 11:00 taxi")
    await sets(me, "push slack")
    assert "rings in Slack" in await me.says("/remind 12:00 gym")


async def test_a_nudge_in_a_meeting_is_silent_and_a_reminder_is_not(unstarted):
    world = await unstarted.start(coach_private_feeds=True)
    me = await world.telegram.arrives()
    async with Feeds() as feeds:
        await sets(me, "morning off", f"calendar {feeds.url.rstrip('/')}/{SECRET}/work")
        await me.has("Call Bo", due="2027-03-03T13:15")
        await me.says("/remind tomorrow 12:50 taxi")
        await world.reaches("2027-03-03T12:44")
        moments = ("12:45", "12:50", "13:15")
        came = [await pushes_at(me, f"2027-03-03T{moment}") for moment in moments]
    assert [message.silent for (message,) in came] == [True, False, False]
