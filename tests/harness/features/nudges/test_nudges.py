from datetime import timedelta

import pytest

from harness.common.ids import Account
from harness.people import directory
from harness.taskwarrior.client import Taskwarrior
from tests.harness.support import importable, link_own_list, pushes_at, sets, told_of


@pytest.fixture
async def me(me):
    await sets(me, "morning off")
    return me


async def test_a_timed_task_is_announced_ahead_and_once_more_when_overdue(user, model):
    await user.has("Send invoice", due="2027-03-02T15:00")
    assert await pushes_at(user, "2027-03-02T14:29:59") == []
    (soon,) = await pushes_at(user, "2027-03-02T14:30")
    (late,) = await pushes_at(user, "2027-03-02T15:00")
    assert "Send invoice" in soon and "· due today" in soon and "was due" in late
    assert soon.labels == ["✓ Done", "Snooze", "▶ Start", "Move"] and not soon.silent
    await user.world.restart()
    assert await pushes_at(user, "2027-03-02T21:00") == []
    assert model.requests == []


async def test_each_kind_of_moment_is_told_once_and_never_at_midnight(me):
    await sets(me, "quiet off", "lead 2h")
    note = [{"entry": "20270301T090000Z", "description": "Ask for Kim"}]
    await me.has(
        {"description": "Started", "start": "2027-03-02T09:00"},
        {"description": "Scheduled", "scheduled": "2027-03-02T16:00"},
        {"description": "Whole day", "due": "2027-03-03"},
        {"description": "Chase legal", "wait": "2027-03-04", "annotations": note},
        {"description": "Timed", "due": "2027-03-05T12:00"},
    )
    for before, moment, words in [
        ("02T12:59", "02T13:00", "Still on it?"),
        ("02T15:59", "02T16:00", "Scheduled for now"),
        ("03T00:00", "03T08:00", "Whole day · due today"),
        ("04T00:00", "04T08:00", "Back on your list: Ask for Kim"),
        ("05T09:59", "05T10:00", "· due today 1"),
    ]:
        assert await pushes_at(me, f"2027-03-{before}") == []
        (nudge,) = (m for m in await pushes_at(me, f"2027-03-{moment}") if "The timer" not in m)
        assert words in nudge


async def test_quiet_hours_hold_nudges_for_one_message_without_what_is_done(me):
    _, _, done = await me.has("Backup", "Deploy", "Finished", due="2027-03-02T23:30")
    assert await pushes_at(me, "2027-03-02T23:00") == []
    assert await told_of(me, f"{done} done") == []
    assert await pushes_at(me, "2027-03-03T06:59") == []
    (nudge,) = [m for m in await pushes_at(me, "2027-03-03T07:00") if not m.silent]
    assert "Backup" in nudge and "Deploy" in nudge and "Finished" not in nudge


async def test_past_the_cap_nudges_collect_in_one_silent_digest(me):
    await sets(me, "cap 2")
    times = ["02T11:00", "02T12:00", "02T13:00", "02T14:00", "03T11:00"]
    await me.has(*({"description": f"At {at}", "scheduled": f"2027-03-{at}"} for at in times))
    came = [await pushes_at(me, f"2027-03-{at}") for at in times]
    assert [[m.silent for m in new] for new in came] == [[False], [False], [True], [], [False]]
    assert "At 02T13:00" in came[2][0] and "At 02T14:00" in came[2][0]


async def test_the_digest_counts_every_task_that_it_has_no_room_for(me):
    await sets(me, "cap 0")
    await me.has(*(f"Early {n}" for n in range(10)), scheduled="2027-03-02T11:00")
    await me.has("Later", scheduled="2027-03-02T12:00")
    (digest,) = await pushes_at(me, "2027-03-02T11:00")
    await pushes_at(me, "2027-03-02T12:00")
    assert "and 4 more" in digest


async def test_a_pause_holds_nudges_and_plans_until_its_day(me):
    await sets(me, "morning 08:00", "pause friday")
    await me.has("Backup", due="2027-03-03T12:00")
    for moment in ("03T08:00", "03T12:00", "05T00:00"):
        assert await pushes_at(me, f"2027-03-{moment}") == []
    assert "was due" in (await pushes_at(me, "2027-03-05T07:00"))[0]
    assert "Plan for Fri" in (await pushes_at(me, "2027-03-05T08:00"))[0]


async def series_with_instance(user, name, recur, first, due):
    series = await user.has(name, status="recurring", recur=recur, due=first, mask="+-")
    return series, await user.has(name, parent=series, recur=recur, imask=1, due=due)


async def test_a_snooze_brings_one_more_nudge_and_moves_nothing(me):
    await series_with_instance(me, "Rent", "monthly", "2027-02-02T15:00", "2027-03-02T15:00")
    (nudge,) = await pushes_at(me, "2027-03-02T14:30")
    dates = sorted(task["due"] for task in await me.tasks())
    await me.presses("Snooze", on=nudge)
    await me.presses("An hour", on=nudge)
    assert "Snoozed it until Tue 2 Mar 15:30." in nudge
    assert await pushes_at(me, "2027-03-02T15:29") == []
    (again,) = await pushes_at(me, "2027-03-02T15:30")
    # The next instance is made once this one is past.
    assert sorted(task["due"] for task in await me.tasks())[: len(dates)] == dates

    await me.presses("Snooze", on=again)
    await me.presses("This evening", on=again)
    (third,) = await pushes_at(me, "2027-03-02T18:00")
    await me.presses("Snooze", on=third)
    await me.presses("Tomorrow", on=third)
    assert "Wed 3 Mar 08:00" in third
    await me.presses("Done", on=third)
    assert await pushes_at(me, "2027-03-03T08:00") == []


async def test_an_instance_that_drifts_with_the_clocks_keeps_its_day(me, world):
    await world.reaches("2027-11-01T13:00")
    await sets(me, "quiet off", "morning 08:30")
    await series_with_instance(me, "Bins", "weekly", "2027-10-26", "2027-11-01T23:00")
    for moment in ("01T22:30", "01T23:00", "02T00:00", "02T08:29"):
        assert await pushes_at(me, f"2027-11-{moment}") == []
    (plan,) = await pushes_at(me, "2027-11-02T08:30")
    assert "Bins · due Tue 2 Nov\n" in plan


async def test_move_changes_the_due_date_and_ends_a_snooze(user):
    await sets(user, "morning off")
    uuid = await user.has("Send invoice", due="2027-03-02T15:00")
    (nudge,) = await pushes_at(user, "2027-03-02T14:30")
    for label in ("Snooze", "An hour", "Move", "Tomorrow"):
        await user.presses(label, on=nudge)
    assert (await user.task(uuid))["due"] == "20270303T140000Z"
    assert "due tomorrow 15:00" in nudge
    assert await pushes_at(user, "2027-03-02T15:30") == []
    (again,) = await pushes_at(user, "2027-03-03T14:30")

    await user.presses("Move", on=again)
    if prompt := await user.presses("Pick a date", on=again):
        await user.says("fri 9am", reply_to=prompt)
    else:
        await user.after(user.submits_modal({"New due": "fri 9am"}))
    assert (await user.task(uuid))["due"] == "20270305T080000Z" and "Snooze" in again.labels


async def test_changes_made_elsewhere_share_one_silent_message_for_four_hours(me, world):
    old, moved, gone = await me.has("Old", "Moved", "Gone")
    (summary,) = await told_of(me, "add Ticket due:2027-04-01", f"{old} done")
    assert summary.silent and "1 added, 1 finished" in summary

    await world.passes(hours=3)
    assert await told_of(me, f"{moved} modify due:2027-04-05", f"{gone} delete") == []
    assert "1 added, 1 finished, 1 deleted, 1 re-dated" in summary
    await me.says("/add Through the coach")
    await me.presses("Done", on=await me.says("/tasks /Moved/"))
    assert await told_of(me) == []
    assert "coach" not in summary and "5 Apr" not in summary

    await world.passes(hours=1)
    (later,) = await told_of(me, "add Gym recur:weekly due:2099-04-01")
    assert "1 added" in later and "Gym" in later


async def test_only_important_changes_get_a_nudge_of_their_own(me):
    await sets(me, "changes important")
    first, plain, near = await me.has("First", "Plain", "Near")
    await me.has("Second", depends=[first])
    assert await told_of(me, "add Ticket") == []
    for command, words in [
        (f"{first} done", "Second\nNo longer blocked"),
        (f"{plain} modify priority:H", "Now high priority"),
        (f"{near} modify due:2027-03-03", "Now due within a day"),
    ]:
        (nudge,) = await told_of(me, command)
        assert words in nudge and not nudge.silent
    await sets(me, "changes off")
    assert await told_of(me, "add Urgent priority:H") == []


async def test_linking_a_neglected_list_gives_one_message_and_unlinking_none(me, world):
    await me.has("Mine", priority="H")
    late = [{"description": f"Late {n}", "due": "2027-03-01T09:00"} for n in range(40)]
    await link_own_list(me, [*late, *(f"Task {n}" for n in range(260))])
    (welcome,) = await told_of(me)
    assert "300 open tasks, 40 overdue" in welcome
    assert await pushes_at(me, "2027-03-02T20:00") == []

    person = await me.person()
    await world.app.home.database.write(
        lambda db: directory.switch_list(db, person.id, None, "Europe/Berlin", world.now)
    )
    assert await told_of(me) == []


async def test_an_import_of_urgent_tickets_is_one_summary(me):
    tickets = importable({"description": f"Ticket {n}", "priority": "H"} for n in range(35))
    (summary,) = await told_of(me, "import", stdin=tickets)
    assert "35 added" in summary and summary.silent


async def test_a_day_of_downtime_ends_in_one_nudge_and_a_late_reminder(me, world):
    await sets(me, "morning 08:30")
    await me.has(*({"description": f"At {h}", "due": f"2027-03-03T{h}:00"} for h in range(10, 14)))
    await me.says("/remind tomorrow 13:45 stretch")
    await world.reaches("2027-03-03T08:00")
    await world.restart()
    nudge, reminder = sorted(await pushes_at(me, "2027-03-03T21:00"), key=lambda m: "⏰" in m)
    assert nudge.text.count("was due") == 4
    assert "Late: this was for Wed 3 Mar 13:45" in reminder


@pytest.mark.parametrize("fault", [429, 502])
async def test_a_refused_push_is_tried_again_and_arrives_once(user, world, fault):
    await user.has("Backup", due="2027-03-02T15:00")
    method = {"telegram": "sendMessage", "slack": "chat.postMessage"}[user.platform]
    await world.tick()
    user.server.fail_next(method, fault)
    assert len(await pushes_at(user, "2027-03-02T14:30")) == 1
    refused, accepted = user.server.calls_to(method)[-2:]
    assert "Backup" in str(refused.params)
    assert accepted.at - refused.at >= (fault == 429)


async def test_a_task_finished_while_its_nudge_waits_is_never_announced(me, world):
    uuid = await me.has("Backup", due="2027-03-02T15:00")
    await me.says("/panel")
    sent = len(me.server.calls_to("sendMessage"))
    me.server.fail_next("sendMessage", 502, times=100)
    world.now = world.now.replace(hour=13, minute=30)
    await world.app.scheduler.tick()
    await me.server.call("sendMessage", sent + 1)
    await me.shell(uuid, "done")
    await me.until(lambda: "Backup" not in me.pinned)
    me.server.clear_failures()
    await world.idle()
    assert not any("Backup" in message for message in me.chat)


async def test_pushes_stop_for_someone_who_has_blocked_the_bot(unstarted):
    world = await unstarted.start(coach_allowed_users="telegram:7")
    me = await world.telegram.arrives()
    await me.has("Backup", due="2027-03-02T15:00")
    await me.says("/remind every day 16:00 stretch")
    me.user.blocked = True
    sent = len(me.server.calls_to("sendMessage"))
    for moment in ("02T14:30", "02T15:00", "02T16:00", "03T08:00", "03T13:00"):
        await world.reaches(f"2027-03-{moment}")
    assert len(me.server.calls_to("sendMessage")) == sent + 1

    me.user.blocked = False
    await me.says("/help")
    assert any("stretch" in message for message in await pushes_at(me, "2027-03-03T16:00"))


async def test_a_tick_runs_no_task_for_a_thousand_idle_people(me, world, monkeypatch):
    await me.has("Backup", due="2027-03-02T15:00")
    await world.tick()

    def admit(db):
        for n in range(999):
            person = directory.create(db, "Europe/Berlin", world.now)
            directory.attach(db, person, Account("slack", f"UIDLE{n}"), "workspace", world.now)

    await world.app.home.database.write(admit)
    runs, real = [], Taskwarrior.run_unchecked
    monkeypatch.setattr(
        Taskwarrior, "run_unchecked", lambda *a, **named: runs.append(a) or real(*a, **named)
    )
    await world.passes(hours=1)
    assert runs == []
    assert len(await pushes_at(me, "2027-03-02T14:30")) == 1 and runs


async def test_a_list_that_cannot_be_read_is_tried_again_after_a_rest(me, world):
    await me.has("Backup", due="2027-03-02T15:00")
    await world.tick()
    data = world.app.home.lists.wrapper(await me.person()).paths.data
    away = data.rename(data.with_name("unplugged"))
    assert await pushes_at(me, "2027-03-02T14:30") == []
    away.rename(data)
    assert await pushes_at(me, "2027-03-02T14:30:01") == []
    assert len(await pushes_at(me, "2027-03-02T14:30:03")) == 1


async def test_a_nudge_left_unsent_at_a_stop_is_checked_again_at_the_start(me, world, monkeypatch):
    monkeypatch.setattr("bot.app.SEND_GRACE_SECONDS", 0.01)
    uuid = await me.has("Call the bank", due="2027-03-02T11:00")
    sent = len(world.telegram_server.calls_to("sendMessage"))
    world.telegram_server.fail_next("sendMessage", 429, retry_after=60)
    world.now += timedelta(minutes=30)
    await world.app.coach.timers.tick()
    await world.telegram_server.call("sendMessage", sent + 1)
    await me.shell(uuid, "done", hooks=False)

    await world.restart()

    assert not any("Call the bank" in message.text for message in me.chat)


async def test_missed_days_of_a_routine_give_one_nudge_for_the_newest(me):
    await me.says("/add Take the pills every day 7:30")
    await sets(me, "pause friday")
    for day in ("03", "04"):
        assert await pushes_at(me, f"2027-03-{day}T07:30") == []
    (nudge,) = await pushes_at(me, "2027-03-05T07:00")
    assert nudge.text.count("pills") == 1 and "Thu 4 Mar" in nudge
