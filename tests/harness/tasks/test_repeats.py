"""Series that follow a rule, in a real list. The clock starts on Tuesday 2 March 2027."""

import json
import shutil
from datetime import date, datetime, timedelta
from itertools import islice
from zoneinfo import ZoneInfo

import pytest

from harness.common.errors import CoachError
from harness.tasks.native_series import unmade_instances
from harness.tasks.task import Task
from tests.world import BERLIN


async def shown(desk):
    tasks = await desk.service.list_of(await desk.actor())
    return sorted(tasks.open, key=lambda task: task.record["due"])


async def dues(desk, zone=BERLIN):
    found = [task.due for task in await shown(desk)]
    return [f"{d.astimezone(zone):%F %R}" if isinstance(d, datetime) else str(d) for d in found]


async def test_adding_gives_the_first_instance_and_the_rule_and_undo_leaves_nothing(desk):
    first = await desk.add("Board", recur="FREQ=MONTHLY;BYDAY=2TU", tags=["work"])
    (task,) = await shown(desk)
    assert (task.uuid, task.due, task.tags) == (first, date(2027, 3, 9), ["work"])
    (entry,) = await desk.journal()
    assert "second Tue" in entry.summary and "13 Apr" in entry.summary
    assert "50y" not in entry.summary and "coach" not in entry.summary.lower()
    await desk.shell("rc.recurrence.limit=9", "export")
    assert await desk.pending() == ["Board"]
    assert await desk.undo() == []
    assert {task["status"] for task in await desk.tasks()} == {"deleted"}


async def test_the_model_sees_the_rule_in_words_and_can_send_words(desk):
    task = {"description": "Gym", "recur": "every monday and thursday", "due": "2027-03-04T18:00"}
    await desk.asks(("add_tasks", {"tasks": [task]}), ("find_tasks", {}))
    assert await dues(desk) == ["2027-03-04 18:00"]
    assert "<recur>every Mon" in desk.world.model.requests[-1].text


@pytest.mark.parametrize("is_linked", [False, True])
async def test_month_ends_hold_over_three_years_with_no_nudge_about_a_change(desk, is_linked):
    if is_linked:
        await desk.links()
    await desk.add("Rent", due="2027-03-31T09:00", recur="monthly")
    for day in ("2027-03-31", "2027-10-31", "2028-02-29", "2029-02-28", "2030-03-31"):
        await desk.world.reaches(f"{day}T07:00")
        assert (await dues(desk))[-1] == f"{day} 09:00"
    await desk.world.passes(minutes=1)
    assert len(await shown(desk)) == 5
    assert "outside" not in desk.transcript().lower()


async def test_missed_instances_are_passed_over_and_that_is_said_once(desk):
    await desk.press(await desk.add("Pills", due="2027-03-02", recur="daily"), "done")
    await desk.world.reaches("2027-03-09T12:00")
    await desk.world.restart()
    await desk.world.reaches("2027-03-10T12:00")
    assert await dues(desk) == ["2027-03-03", "2027-03-09", "2027-03-10"]
    (notice,) = [message for message in desk.chat if "passed over" in message]
    assert "5 earlier repeats of “Pills”" in notice


async def test_one_is_skipped_or_moved_alone_and_undo_takes_each_back(desk):
    first = await desk.add("Bins", due="2027-03-05", recur="weekly")
    details = await desk.presses("Details", on=await desk.says("/tasks"))
    await desk.presses("Skip this one", on=details)
    assert await dues(desk) == ["2027-03-12"]
    assert "Skipped it. The next is due Fri 12 Mar." in details
    await desk.says("/undo")
    assert await dues(desk) == ["2027-03-05"]
    await desk.update(first, due="2027-03-06")
    await desk.world.reaches("2027-03-12T07:00")
    assert await dues(desk) == ["2027-03-06", "2027-03-12"]


async def test_the_next_counts_from_finishing_here_or_in_the_shell(desk):
    today = desk.keeps_real_time().astimezone(BERLIN).date()
    rule = "FREQ=DAILY;INTERVAL=3;COUNT=3;X-AFTER=COMPLETION"
    first = await desk.add("Water", due=str(today - timedelta(9)), recur=rule)
    await desk.press(first, "done")
    assert await dues(desk) == [str(today + timedelta(3))]
    assert await desk.undo() == []
    assert [task.uuid for task in await shown(desk)] == [first]
    for left in ([str(today + timedelta(3))], [str(today + timedelta(3))], []):
        await desk.shell((await shown(desk))[0].uuid, "done")
        assert await dues(desk) == left


@pytest.mark.parametrize(
    ("change", "due", "wait", "then"),
    [
        ({"recur": "2w"}, "2027-03-05 18:00", 4, "2027-03-19 18:00"),
        ({"recur": "FREQ=WEEKLY;BYDAY=TH"}, "2027-03-04 18:00", 3, "2027-03-11 18:00"),
        ({"due": "2027-03-07"}, "2027-03-07 18:00", 6, "2027-03-14 18:00"),
        ({"due": "2027-03-05T07:00"}, "2027-03-05 07:00", 4, "2027-03-12 07:00"),
        ({"wait": "2027-03-03"}, "2027-03-05 18:00", 3, "2027-03-12 18:00"),
        ({"priority": "H"}, "2027-03-05 18:00", 4, "2027-03-12 18:00"),
    ],
)
async def test_a_change_to_the_series_keeps_the_rest(desk, change, due, wait, then):
    first = await desk.add(
        "Bins", due="2027-03-05T18:00", wait="2027-03-04", recur="weekly", project="home"
    )
    await desk.update(first, notes=["the blue one"])
    before = (await desk.records())[first]
    await desk.update(first, series=True, **change)
    key = desk.key
    (task,) = await shown(desk)
    assert (task.uuid, task.notes, await dues(desk)) == (first, ["the blue one"], [due])
    assert task.when("wait") == date(2027, 3, wait)
    await desk.press(first, "done")
    (after,) = await shown(desk)
    assert (await dues(desk), after.project, after.notes) == ([then], "home", [])
    assert (
        after.when("wait") - task.when("wait")
        == after.due.astimezone(BERLIN).date() - task.due.astimezone(BERLIN).date()
    )
    assert await desk.undo() == await desk.undo(key) == []
    assert [task.uuid for task in await shown(desk)] == [first]
    assert (await desk.records())[first] == before


async def test_a_task_that_begins_to_repeat_stays_the_same_task(desk):
    uuid = await desk.add("Bins", due="2027-03-05")
    await desk.update(uuid, recur="weekly")
    assert [(task.uuid, bool(task.rule)) for task in await shown(desk)] == [(uuid, True)]
    assert await desk.undo() == []
    assert [(task.uuid, task.rule) for task in await shown(desk)] == [(uuid, None)]


async def test_a_series_ends_now_or_on_a_date_and_undo_brings_it_back(desk):
    first = await desk.add("Bins", due="2027-03-05", recur="weekly")
    await desk.service.set_status(await desk.turn(), [first], "delete", series=True)
    assert await dues(desk) == []
    assert await desk.undo() == []
    await desk.update(first, series=True, until="2027-03-04")
    assert await dues(desk) == []
    assert await desk.undo() == []
    await desk.update(first, series=True, until="2027-03-12")
    await desk.world.reaches("2027-03-26T07:00")
    assert await dues(desk) == ["2027-03-05", "2027-03-12"]


async def test_travel_keeps_the_wall_clock_time(desk):
    await desk.add("Timesheet", due="2027-03-05T18:00", recur="weekdays")
    await desk.says("/set timezone Los Angeles")
    await desk.world.reaches("2027-03-08T16:00")
    there = ZoneInfo("America/Los_Angeles")
    assert await dues(desk, there) == ["2027-03-05 18:00", "2027-03-08 18:00"]


async def test_a_crash_before_the_template_is_marked_makes_no_instance_twice(desk):
    first = await desk.add("Pills", due="2027-03-02", recur="daily")
    template = await desk.task((await desk.task(first))["coachseries"])
    await desk.world.reaches("2027-03-03T07:00")
    await desk.shell((await shown(desk))[1].uuid, "done")
    await desk.shell("import", stdin=json.dumps(template), hooks=False)
    assert await dues(desk) == ["2027-03-02"]
    assert len(await desk.tasks()) == 3


@pytest.mark.parametrize("recur", ["weekly", "3 days after I finish it"])
async def test_an_instance_that_a_crash_left_unmarked_is_marked_and_can_be_taken_back(desk, recur):
    first = await desk.add("Pills", due="2027-03-02", recur=recur)
    template = await desk.task((await desk.task(first))["coachseries"])
    await desk.shell(first, "done")
    assert len(await shown(desk)) == 1
    await desk.shell("import", stdin=json.dumps(template), hooks=False)
    assert len(await shown(desk)) == 1
    await desk.shell(first, "modify", "status:pending")
    assert [task.uuid for task in await shown(desk)] == [first]


async def test_a_restored_list_or_a_second_replica_makes_the_same_instance(desk, tmp_path):
    server, copy = tmp_path / "server", tmp_path / "copy"
    server.mkdir()
    link = await desk.links(f"sync.local.server_dir={server}")
    await desk.add("Pills", due="2027-03-02", recur="daily")
    if desk.version >= 3:
        await desk.shell("sync")
    await desk.world.idle()
    shutil.copytree(link.data, copy, ignore=shutil.ignore_patterns("hooks"))
    await desk.world.reaches("2027-03-03T07:00")
    made = [task.uuid for task in await shown(desk)]
    if desk.version >= 3:
        await desk.shell("sync")
    async with desk.service.lists.lock(await desk.person()):
        for file in link.data.glob("taskchampion*"):
            file.unlink()
        shutil.copytree(copy, link.data, dirs_exist_ok=True)
    await desk.world.passes(hours=1)
    assert [task.uuid for task in await shown(desk)] == made
    if desk.version >= 3:
        await desk.shell("sync")
    assert len(await desk.tasks()) == 3


async def test_read_only_makes_no_instance(desk):
    await desk.add("Pills", due="2027-03-02", recur="daily")
    await desk.world.restart(coach_read_only=True)
    await desk.world.reaches("2027-03-03T07:00")
    assert await dues(desk) == ["2027-03-02"]


async def test_a_hook_that_refuses_an_instance_is_reported_once_and_the_list_still_reads(desk):
    await desk.add("Pills", due="2027-03-02", recur="daily")
    hook = await desk.hook("on-add-no", "echo Not today; exit 1")
    for day in (3, 4):
        await desk.world.reaches(f"2027-03-0{day}T12:00")
    assert len([message for message in desk.chat if "could not add the next" in message]) == 1
    hook.unlink()
    await desk.world.passes(hours=1)
    assert await dues(desk) == ["2027-03-02", "2027-03-04"]


async def test_a_rule_with_no_date_or_too_many_is_refused(desk):
    for recur in ("FREQ=DAILY;UNTIL=20200101", "FREQ=MINUTELY;INTERVAL=5", "FREQ=OFTEN"):
        with pytest.raises(CoachError):
            await desk.add("Bins", due="2027-03-05T09:00", recur=recur)
    assert await desk.tasks() == []


async def test_native_instances_are_foreseen_as_taskwarrior_makes_them(desk):
    periods = "daily weekdays weekly biweekly fortnight monthly bimonthly quarterly semiannual"
    periods += " annual yearly 3d 2w 2weeks 2mo 2m 2q 2quarters 1y P6M P2D P2W P1Y P2Y"
    for period in periods.split():
        await desk.shell("rc.recurrence=off", "add", period, f"recur:{period}", "due:2091-01-31")
    records = json.loads(await desk.shell("rc.recurrence.limit=4", "export"))
    wrong = {}
    for series in (record for record in records if record["status"] == "recurring"):
        made = sorted(r["due"] for r in records if r.get("parent") == series["uuid"])
        coming = islice(unmade_instances(Task(series | {"mask": ""}, BERLIN)), 4)
        if (foreseen := [record["due"] for record in coming]) != made:
            wrong[series["recur"]] = foreseen, made
    assert not wrong, "\n".join(map(str, wrong.items()))


async def test_native_weekdays_and_scheduled_dates_are_read_on_their_day(desk):
    await desk.links("recurrence=off")
    dates = {"recur": "weekdays", "scheduled": "2027-10-27"}
    series = await desk.has("Hours", status="recurring", due="2027-10-28", **dates)
    await desk.has("Hours", parent=series, imask=7, due="2027-11-05T23:00", **dates)
    (task,) = await shown(desk)
    assert (task.due, task.when("scheduled")) == (date(2027, 11, 8), date(2027, 11, 5))


@pytest.mark.parametrize(
    ("change", "then"),
    [({"due": "2027-04-30T09:00"}, "2027-05-31 09:00"), ({"recur": "quarterly"}, "2027-07-31")],
)
async def test_rent_stays_on_the_31st_when_its_series_changes_in_a_short_month(desk, change, then):
    await desk.press(await desk.add("Rent", due="2027-03-31", recur="monthly"), "done")
    (april,) = await shown(desk)
    await desk.update(april.uuid, series=True, **change)
    await desk.press(april.uuid, "done")
    assert await dues(desk) == [then]


async def test_a_date_that_a_series_of_several_days_or_times_lacks_is_asked_about(desk):
    uuid = await desk.add("Gym", recur="FREQ=WEEKLY;BYDAY=MO,TH;BYHOUR=8,20")
    before = await desk.records()
    for due in ("2027-03-04T21:00", "2027-03-09"):
        with pytest.raises(CoachError, match="which leaves out"):
            await desk.update(uuid, series=True, due=due)
    assert await desk.records() == before


async def test_a_change_to_a_series_reads_as_one_and_so_does_its_undo(desk):
    uuid = await desk.add("Bins", due="2027-03-05T18:00", recur="weekly")
    change = {"uuid": uuid, "series": True}
    later = change | {"due": "2027-03-05T19:00", "description": "Bins out"}
    receipt = await desk.asks(("update_tasks", {"changes": [later]}))
    assert "Changed the series “Bins out”: repeats every Fri at 19:00" in receipt
    undone = await desk.says("/undo")
    assert "Changed the series “Bins”: repeats every Fri at 18:00" in undone
    assert await dues(desk) == ["2027-03-05 18:00"]
    assert "ended" not in desk.transcript().lower() and "adding" not in undone, undone
    receipt = await desk.asks(("update_tasks", {"changes": [change | {"project": "home"}]}))
    assert receipt.text.count("in home") == 1
    assert "Finished “Bins”. The next is due Fri 12 Mar 18:00." in await desk.says("/done bins")
    (task,) = await shown(desk)
    skip = ("set_task_status", {"uuids": [task.uuid], "action": "delete"})
    assert "Skip this one: Bins" in await desk.asks(skip)


async def test_an_instance_that_a_coach_in_another_zone_timed_is_left_alone(desk):
    uuid = await desk.add("Timesheet", due="2027-03-05T18:00", recur="weekly")
    theirs = await desk.task(uuid) | {"coachzone": "Asia/Tokyo", "due": "20270305T090000Z"}
    await desk.shell("import", stdin=json.dumps(theirs), hooks=False)
    assert await dues(desk, ZoneInfo("Asia/Tokyo")) == ["2027-03-05 18:00"]
