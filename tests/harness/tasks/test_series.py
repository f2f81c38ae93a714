from datetime import UTC, date, datetime, timedelta

import pytest

from harness.common.errors import CoachError
from harness.tasks.fields import native
from tests.world import BERLIN


@pytest.fixture
def today(desk):
    return desk.keeps_real_time().astimezone(BERLIN).date()


async def instances(desk):
    tasks = await desk.service.list_of(await desk.actor())
    return sorted((task for task in tasks.open if task.parent), key=lambda task: task.due)


async def test_a_new_series_has_its_tasks_at_once_and_undo_takes_them_all_back(desk, today):
    await desk.add("Water plants", due=str(today + timedelta(2)), recur=native("weekly"))
    assert [task.due for task in await instances(desk)] == [today + timedelta(2)]
    assert await desk.undo() == []
    await desk.shell("export")
    assert {task["status"] for task in await desk.tasks()} == {"deleted"}


async def test_a_series_that_undo_keeps_keeps_its_tasks(desk, today):
    first = await desk.add("Water plants", due=str(today + timedelta(2)), recur=native("weekly"))
    series = (await desk.task(first))["parent"]
    await desk.shell("rc.recurrence.confirmation=no", series, "modify", "+garden")
    assert "Kept" in str(await desk.undo())
    assert await desk.pending() == ["Water plants"]


async def test_an_instance_is_changed_alone_unless_the_series_is_named(desk, today):
    await desk.add("Stretch", due=str(today - timedelta(1)), recur=native("daily"))
    first, second, third = await instances(desk)
    series = first.parent
    await desk.press(first.uuid, "done")
    await desk.update(second.uuid, priority="H")
    assert [task.priority for task in await instances(desk)] == ["H", ""]
    with pytest.raises(CoachError, match="whole series"):
        await desk.update(second.uuid, recur=native("weekly"))
    with pytest.raises(CoachError, match="whole series"):
        await desk.press(series, "done")

    await desk.update(third.uuid, project="health", series=True)
    moved = {task["uuid"] for task in await desk.tasks("project:health")}
    assert moved == {series, second.uuid, third.uuid}


async def test_old_instances_go_alone_and_then_the_series_ends_for_good(desk, today):
    await desk.add("Stretch", due=str(today - timedelta(5)), recur=native("daily"))
    old = [task.uuid for task in await instances(desk) if task.due < today]
    assert len(old) == 5
    drop = {"uuids": old, "action": "delete"}
    await desk.presses("Confirm", on=await desk.asks(("set_task_status", drop)))
    left = await instances(desk)
    assert [task.due for task in left] == [today, today + timedelta(1)]

    stop = {"uuids": [left[0].uuid], "action": "delete", "series": True}
    preview = await desk.asks(("set_task_status", stop))
    assert "End the series: Stretch" in preview
    await desk.presses("Confirm", on=preview)
    await desk.shell("rc.recurrence.limit=5", "export")
    assert {task["status"] for task in await desk.tasks()} == {"deleted"}

    await desk.presses("Undo", on=preview)
    await desk.shell("export")
    assert [task.uuid for task in await instances(desk)] == [task.uuid for task in left]


async def test_a_new_period_replaces_the_series_and_undo_brings_the_old_one_back(desk, today):
    await desk.add("Bins", due=str(today + timedelta(1)), recur=native("daily"), tags=["home"])
    (old,) = await instances(desk)
    await desk.update(old.uuid, recur=native("weekly"), series=True)
    (new,) = await instances(desk)
    assert (new.recur, new.due, new.tags) == ("weekly", old.due, ["home"])
    assert await desk.undo() == []
    assert [(task.uuid, task.recur) for task in await instances(desk)] == [(old.uuid, "daily")]


async def test_instances_appear_on_a_linked_list_at_once_without_renumbering(desk, today):
    await desk.links()
    desk.world.now = datetime.now(BERLIN).replace(hour=12).astimezone(UTC)
    await desk.has("Finished", "Open")
    await desk.shell("list")
    await desk.shell("1", "done")
    (waiting,) = await desk.tasks("status:pending")
    await desk.add("Bins", due=str(today + timedelta(3)), recur=native("weekly"))
    assert (await desk.task(waiting["uuid"]))["id"] == 2
    assert await desk.pending() == ["Bins", "Open"]

    await desk.shell("list")
    assert await desk.pending() == ["Bins", "Open"]


async def test_with_recurrence_off_our_reads_make_no_instances(desk, today):
    await desk.links("recurrence=off")
    series = await desk.has("Bins", status="recurring", recur="daily", due=str(today))
    for hour in (3, 9):
        await desk.world.reaches(f"{today + timedelta(1)}T0{hour}:00")
        assert await desk.found("") == []
    await desk.has("Bins", parent=series, imask=0, recur="daily", due=str(today))
    assert await desk.found("") == ["Bins"]


async def test_a_weekly_whole_day_stays_on_its_day_after_the_clocks_change(desk):
    await desk.links("recurrence=off")
    series = await desk.has("Bins", status="recurring", recur="weekly", due="2027-10-26")
    await desk.has("Bins", parent=series, imask=1, recur="weekly", due="2027-11-01T23:00")
    desk.world.now = datetime(2027, 11, 2, 20, tzinfo=BERLIN)
    (instance,) = await instances(desk)
    assert instance.due == date(2027, 11, 2)
    assert not instance.is_overdue(desk.world.now)
    listed = await desk.says("/tasks")
    assert "Bins · due Tue 2 Nov" in listed
    assert "23:00" not in listed


@pytest.mark.parametrize("edit", [("annotate", "use rain water"), ("start",), ("modify", "+x")])
async def test_undoing_a_series_keeps_an_instance_that_was_edited(desk, edit):
    today = desk.keeps_real_time().astimezone(BERLIN).date()
    await desk.add("Water plants", recur=native("daily"), due=str(today))
    edited, *_ = await desk.tasks("+CHILD")
    await desk.shell(edited["uuid"], *edit)

    notes = await desk.undo()

    assert [t["uuid"] for t in await desk.tasks("status:pending")] == [edited["uuid"]]
    assert "Kept “Water plants”" in notes[0]


@pytest.mark.parametrize("recur", [None, "2w"])
async def test_a_new_date_keeps_wait_and_only_a_new_repeat_makes_it_a_rule(desk, today, recur):
    days = [today + timedelta(n) for n in range(7)]
    first = await desk.add("Bins", due=str(days[3]), wait=str(days[2]), recur=native("weekly"))
    await desk.update(first, series=True, due=str(days[6]), **({"recur": recur} if recur else {}))
    (new,) = await instances(desk)
    assert (new.due, new.when("wait"), bool(new.rule)) == (days[6], days[5], bool(recur))


async def test_each_morning_has_its_instance_while_the_shell_s_ids_must_stay(desk, today):
    if desk.version < 3:
        pytest.skip("2.6 makes instances on any read, by the machine's clock")
    await desk.links()
    await desk.has("Milk", "Eggs")
    await desk.shell("list")
    await desk.shell("1", "done")
    await desk.world.reaches(f"{today}T12:00")
    await desk.add("Pills", due=str(today), recur=native("daily"))
    for day in (today + timedelta(n) for n in (1, 2, 3)):
        await desk.world.reaches(f"{day}T07:00")
        assert [task.due for task in await instances(desk)].count(day) == 1
    assert [task["id"] for task in await desk.tasks("status:pending", "-CHILD")] == [2]
