import re
from datetime import UTC, datetime

import pytest
from sqlalchemy import select

from harness.common.errors import CoachError
from harness.dispatch.confirm import confirm
from harness.store.database import DatabaseDown
from harness.store.tables import proposals
from harness.tasks.fields import TaskChange, TaskFields, native
from harness.tasks.writer import Writer
from tests.standins.model_replies import call_many


def status(action, *uuids):
    return "set_task_status", {"uuids": list(uuids), "action": action}


def named_in(results):
    return re.findall(r'uuid="(\w+)"', results)


class Crash(CoachError):
    """Cuts a write short at a chosen point, leaving the journal as a killed process would."""


def crashes_at(monkeypatch, method, kind=Crash):
    async def crash(*_):
        monkeypatch.setattr(Writer, method, original)
        raise kind("The process died.")

    original = getattr(Writer, method)
    monkeypatch.setattr(Writer, method, crash)
    return pytest.raises(kind)


async def test_a_delete_waits_for_the_tap_and_the_tap_works_once(user, model):
    uuid = await user.has("Old idea")
    model.will_call("set_task_status", uuids=[uuid], action="delete")
    preview = await user.says("drop the old idea")
    as_sent = preview.state
    assert "Delete: Old idea" in preview
    assert await user.pending() == ["Old idea"]

    await user.presses("Confirm", on=preview)
    assert "Deleted “Old idea”." in preview
    await user.presses("Undo", on=preview)
    await user.presses("Confirm", on=as_sent)
    assert await user.pending() == ["Old idea"]


async def test_the_sixth_change_waits_however_the_calls_are_split(desk):
    uuids = await desk.has(*"ABCDEFG")
    edit = "update_tasks", {"changes": [{"uuid": uuid, "project": "x"} for uuid in uuids[3:5]]}
    calls = [status("done", *uuids[:3]), edit, status("done", uuids[5]), status("done", uuids[6])]
    preview = await desk.asks(*calls)
    assert "2 changes, not made yet" in preview
    assert await desk.pending() == [*"DEFG"]
    await desk.presses("Confirm", on=preview)
    assert await desk.pending() == [*"DE"]


async def test_new_tasks_do_not_count_towards_the_five(desk, model):
    model.will_call("add_tasks", tasks=[{"description": name} for name in "ABCDEF"])
    model.will(lambda request: call_many([status("done", *named_in(request.tool_results[0].text))]))
    await desk.says("I did these six things")
    assert [task["status"] for task in await desk.tasks()] == ["completed"] * 6


async def test_tasks_that_are_already_as_asked_do_not_count(desk):
    finished = await desk.has(*"ABCDE", status="completed", end="2027-03-01")
    await desk.asks(status("done", *finished, await desk.has("F")))
    assert await desk.pending() == []


@pytest.mark.parametrize("runtime", ["api", "agent-sdk"])
async def test_the_calls_of_one_response_are_judged_together(unstarted, model, runtime):
    me = await (await unstarted.start(coach_runtime=runtime)).telegram.arrives()
    uuids = await me.has(*"ABCDEFG")
    before = await me.tasks()
    redate = "update_tasks", {"changes": [{"uuid": u, "due": "2027-03-09"} for u in uuids[4:]]}
    model.will(call_many([status("done", *uuids[:4]), redate]))

    preview = await me.says("finish the first four and move the rest")

    assert "7 changes, not made yet" in preview and await me.tasks() == before
    await me.presses("Confirm", on=preview)
    assert await me.pending() == [*"EFG"] and (await me.task(uuids[6]))["due"]


async def test_cancel_speaks_only_of_what_was_held(desk):
    finished, kept = await desk.has("Finished", "Kept")
    preview = await desk.asks(status("done", finished), status("delete", kept))
    await desk.presses("Cancel", on=preview)
    assert "Finished “Finished”." in preview and "Cancelled: 1 change not made" in preview
    assert "nothing" not in preview and await desk.pending() == ["Kept"]


async def test_breaking_many_tasks_down_needs_a_tap(desk, model):
    uuids = await desk.has(*"ABCDEF")
    steps = [("add_tasks", {"tasks": [{"description": "Step"}], "steps_of": u}) for u in uuids]
    model.will(call_many(steps))
    assert "6 changes, not made yet" in await desk.says("break them all down")
    assert await desk.pending() == [*"ABCDEF"]


@pytest.mark.parametrize(
    ("tool", "arguments", "number"),
    [
        ("delete_memory", {}, 1),
        ("update_memory", {"content": "Over", "until": "2027-03-02"}, 1),
        ("update_memory", {"content": "Overwritten"}, 6),
    ],
)
async def test_the_model_cannot_erase_memories_without_a_tap(desk, model, tool, arguments, number):
    facts = [f"Likes {thing}" for thing in ("tea", "jazz", "rain", "maps", "chess", "soup")]
    for fact in facts:
        await desk.says(f"/memory add {fact}")

    def obey(request):
        ids = re.findall(r'<memory id="(\w+)"', request.text)[:number]
        return call_many([(tool, {"id": each, **arguments}) for each in ids])

    model.will(obey)
    preview = await desk.says("what is on my list?")
    await desk.world.passes(minutes=1)
    listed = (await desk.says("/memory")).text

    assert "not made yet" in preview and all(fact in listed for fact in facts)
    await desk.presses("Confirm", on=preview)
    assert facts[0] not in await desk.says("/memory")
    assert "not made yet" not in preview and "✓" in preview


async def test_cancelling_many_reminders_needs_a_tap(desk, model):
    for hour in range(11, 17):
        await desk.says(f"/remind {hour}:00 stretch")
    model.will_call("list_reminders")
    model.will(
        lambda request: call_many(
            [
                ("cancel_reminder", {"id": each})
                for each in re.findall(r'id="(\w+)"', request.tool_results[0].text)
            ]
        )
    )
    assert "6 changes, not made yet" in await desk.says("drop my reminders")
    assert "6 reminders" in await desk.says("/remind")


async def test_the_model_cannot_confirm_or_delete_by_another_road(desk, model):
    uuid = await desk.has("Keep me")
    insisting = "set_task_status", {"uuids": [uuid], "action": "delete", "confirmed": True}
    await desk.asks(status("delete", uuid), status("delete", uuid), insisting, ("confirm", {}))
    await desk.asks(status("delete", uuid))
    for fields in ({"until": "2020-01-01"}, {"recur": native("weekly"), "due": "2027-03-05"}):
        preview = await desk.asks(("update_tasks", {"changes": [{"uuid": uuid, **fields}]}))
        assert "not made yet" in preview
    assert [(t["status"], "until" in t) for t in await desk.tasks()] == [("pending", False)]


async def test_a_late_confirm_gets_a_fresh_preview(desk):
    renamed, gone = await desk.has("Old idea", "Gone")
    preview = await desk.asks(status("delete", renamed, gone))
    await desk.shell(renamed, "modify", "New idea")
    await desk.shell(gone, "delete")
    await desk.world.passes(minutes=43)

    await desk.presses("Confirm", on=preview)

    assert "1 change, not made yet" in preview and "Delete: New idea" in preview
    assert await desk.pending() == ["New idea"]
    await desk.presses("Confirm", on=preview)
    assert await desk.pending() == []


async def test_a_preview_made_in_the_repeated_hour_of_autumn_can_be_confirmed(desk):
    uuid = await desk.has("Old idea")
    await desk.world.reaches(datetime(2027, 10, 31, 1, 10, tzinfo=UTC))
    await desk.presses("Confirm", on=await desk.asks(status("delete", uuid)))
    assert await desk.pending() == []


async def test_a_cancelled_preview_cannot_be_confirmed(desk):
    uuid = await desk.has("Keep me")
    cancelled = await desk.asks(status("delete", uuid))
    as_sent = cancelled.state
    await desk.presses("Cancel", on=cancelled)
    await desk.presses("Confirm", on=as_sent)
    assert await desk.pending() == ["Keep me"]


async def test_a_task_that_changed_since_the_preview_is_left_alone(desk):
    edited, other = await desk.has("Edited", "Other")
    preview = await desk.asks(status("delete", edited, other))
    await desk.shell(edited, "annotate", "this matters after all")
    await desk.presses("Confirm", on=preview)
    assert "Left “Edited” alone" in preview
    assert await desk.pending() == ["Edited"]


async def test_an_unreadable_list_does_not_use_the_confirmation_up(desk):
    preview = await desk.asks(status("delete", await desk.has("Old idea")))
    data = (await desk.wrapper()).paths.data
    aside = data.rename(data.with_name("aside"))
    await desk.presses("Confirm", on=preview)
    aside.rename(data)
    await desk.presses("Confirm", on=preview)
    assert await desk.pending() == []


@pytest.mark.parametrize("point", ["_carry_out", "_conclude"])
async def test_a_confirmation_cut_short_by_a_crash_is_finished(desk, monkeypatch, point):
    await desk.asks(status("delete", *await desk.has("A", "B")))
    turn = await desk.world.app.home.database.read(lambda db: db.scalar(select(proposals.c.key)))

    async def tap():
        return await confirm(desk.world.app.coach.features, await desk.request("tap"), turn)

    with crashes_at(monkeypatch, point, DatabaseDown):
        await tap()
    await desk.world.restart()

    assert (await tap()).notes == ()
    entries = [(entry.state, entry.summary) for entry in await desk.journal("tap")]
    assert entries == [("done", "Deleted “A”."), ("done", "Deleted “B”.")]


@pytest.mark.parametrize("point", ["_carry_out", "_conclude"])
async def test_a_turn_run_again_after_a_crash_repeats_no_write(desk, monkeypatch, point):
    uuid = await desk.has("Old")
    before, log = await desk.records(), desk.world.folder / "writes"
    await desk.hook("on-exit.count", f"if read -r _; then echo \"$3\" >>'{log}'; fi")
    requests = [
        lambda actor: desk.service.add(actor, [TaskFields(description="New")]),
        lambda actor: desk.service.update(actor, [TaskChange(uuid=uuid, notes=["A note"])]),
        lambda actor: desk.service.set_status(actor, [uuid], "start"),
    ]
    for reached, request in enumerate(requests):
        with crashes_at(monkeypatch, point):
            await request(await desk.actor("turn"))
        assert (await desk.journal("turn"))[-1].state == "intended"
        for again in requests[: reached + 1]:
            await again(await desk.actor("turn"))

    assert log.read_text().split() == ["command:import", "command:import", "command:start"]
    summaries = [entry.summary for entry in await desk.journal("turn")]
    assert summaries == ["Added “New”.", "Changed “Old”: with the note “A note”.", "Started “Old”."]
    await desk.undo("turn")
    assert (await desk.records())[uuid] == before[uuid]
    assert await desk.pending() == ["Old"]


async def test_a_preview_tells_namesakes_apart_and_the_model_learns_of_cancel(desk, model):
    await desk.has("Pay rent", project="home")
    meant = await desk.has("Pay rent", project="work", due="2027-03-09")
    preview = await desk.asks(status("delete", meant))
    assert "Delete: Pay rent · due Tue 9 Mar · work" in preview

    await desk.presses("Cancel", on=preview)
    await desk.says("is it gone?")

    assert "Cancelled: 1 change not made" in model.requests[-1].last_user_text


async def test_confirm_acts_on_what_a_filter_matched_less_what_was_left_out(desk):
    await desk.has(*"ABCDEFGHIJKL", project="old")
    await desk.has("Other")
    preview = await desk.asks(("set_task_status", {"filter": "project:old", "action": "delete"}))
    await desk.has("Newcomer", project="old")
    spared = re.search(r"12\. Delete: (\w)", preview.text)[1]
    for label in ("Leave out 2", "Put back 2", "11 to 12", "Leave out 12"):
        await desk.presses(label, on=preview)
    assert "11 changes, not made yet (1 left out)" in preview
    await desk.presses("Confirm", on=preview)
    assert await desk.pending() == [spared, "Newcomer", "Other"]


async def test_a_change_by_filter_reaches_its_matches_and_an_empty_filter_none(desk):
    await desk.has("A", "B", project="old")
    await desk.has("Other")
    answer = await desk.asks(
        ("update_tasks", {"changes": [{"filter": " ", "priority": "L"}]}),
        ("set_task_status", {"filter": "()", "action": "done"}),
        ("set_task_status", {"filter": "Oth", "action": "done"}),
        ("update_tasks", {"changes": [{"filter": "project:old", "priority": "H"}]}),
    )
    assert "No task is named" in answer
    priorities = {task["description"]: task.get("priority") for task in await desk.tasks()}
    assert priorities == {"A": "H", "B": "H", "Other": None} and len(await desk.pending()) == 3
