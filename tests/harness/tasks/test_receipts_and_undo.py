import asyncio

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from harness.common.errors import CoachError
from harness.tasks.fields import TaskChange, TaskFields
from tests.desk import lasting

REFUSE_RENT = """read -r _; read -r new
case "$new" in *rent*) echo "No rent today"; exit 1 ;; esac; printf '%s\\n' "$new"
"""


async def test_a_claim_with_no_write_has_no_receipt(desk):
    uuid = await desk.has("Send the invoice")
    answer = await desk.asks(answer=f'Done! <task-ref uuid="{uuid}"/>')
    assert not any("Undo" in label for label in answer.labels)
    assert any("Done" in label for label in answer.labels)
    assert answer.struck == []


async def test_what_their_hook_refuses_is_shown_as_failed_beside_what_worked(desk, model):
    uuids = await desk.has("Pay rent", "Buy milk")
    await desk.hook("on-modify.picky", REFUSE_RENT)
    answer = await desk.asks(("set_task_status", {"uuids": uuids, "action": "done"}))
    assert "Failed: “Pay rent” was not changed" in answer
    assert "No rent today" in answer
    assert "Finished “Buy milk”." in answer
    assert model.requests[-1].tool_results[0].is_error
    assert await desk.pending() == ["Pay rent"]


async def test_a_write_that_stood_is_reported_although_their_exit_hook_failed(desk):
    uuid = await desk.has("Pay rent")
    await desk.hook("on-exit.broken", "if read -r _; then echo Oops; exit 1; fi")
    assert (await desk.press(uuid, "done")).summary == "Finished “Pay rent”."
    await desk.undo()
    assert await desk.pending() == ["Pay rent"]


async def test_the_receipt_arrives_even_if_the_turn_then_dies(desk, model):
    uuid = await desk.has("Pay rent", due="2027-03-05")
    model.will_call("update_tasks", changes=[{"uuid": uuid[:8], "due": "2027-03-08"}])
    model.will_fail(400)
    assert "Moved “Pay rent” to Mon 8 Mar (was Fri 5 Mar)." in await desk.says(
        "move rent to Monday"
    )


async def test_one_bad_field_refuses_the_whole_call(desk):
    first, second = await desk.has("First", "Second")
    await desk.update(second, depends=[first])
    before = await desk.records()
    bad = [{"priority": "Z"}, {"tags": ["a b"]}, {"description": " "}, {"due": "soon"}]
    bad += [{"depends": [second]}, {"depends": [first]}, {"udas": {"status": "deleted"}}]
    bad += [{"notes": ["a\0b"]}, {"recur": "often", "due": "2027-03-05"}, {"due": "0001-01-01"}]
    for fields in bad:
        changes = [TaskChange(uuid=second, project="x"), TaskChange(uuid=first, **fields)]
        with pytest.raises(CoachError):
            await desk.service.update(await desk.turn(), changes)
    assert await desk.records() == before


async def test_a_tag_with_a_hyphen_is_stored_and_found(desk):
    uuid, _ = await desk.has("Rotate keys", "Another")
    await desk.asks(("update_tasks", {"changes": [{"uuid": uuid, "tags": ["on-call"]}]}))
    task, found = await desk.task(uuid), await desk.says("/tasks +on-call")
    assert (task["description"], task["tags"]) == ("Rotate keys", ["on-call"])
    assert "Rotate keys" in found
    assert "Another" not in found


async def test_the_undo_button_takes_back_a_whole_turn_once(user, model):
    uuid = await user.has("Pay rent")
    model.will_call("add_tasks", tasks=[{"description": "Call the dentist"}])
    model.will_call("set_task_status", uuids=[uuid], action="done")
    receipt = await user.says("rent is paid, and I need the dentist")
    as_sent = receipt.state
    assert await user.pending() == ["Call the dentist"]

    await user.presses("Undo", on=receipt)
    assert await user.pending() == ["Pay rent"]
    assert "Added “Call the dentist”." in "".join(receipt.struck)
    await user.shell(uuid, "done")
    await user.presses("Undo", on=as_sent)
    assert await user.pending() == []


async def test_slash_undo_walks_back_and_leaves_the_shells_work_alone(desk):
    for command in ("/add Milk", "/done milk"):
        await desk.says(command)
    await desk.shell("add", "From the shell")
    assert "Reopened “Milk”." in await desk.says("/undo")
    assert "Deleted “Milk”." in await desk.says("/undo")
    assert "nothing to undo" in await desk.says("/undo")
    assert await desk.pending() == ["From the shell"]


async def test_undo_keeps_later_edits_and_names_those_in_its_way(desk):
    uuid = await desk.has("Pay rent", priority="L", project="home", tags=["old"])
    await desk.update(uuid, priority="H", project="flat", tags=["ours"], remove_tags=["old"])
    await desk.shell(uuid, "modify", "priority:M", "+theirs", "Pay the rent")
    assert "Kept the priority of “Pay the rent”" in await desk.says("/undo")
    task = await desk.task(uuid)
    assert (task["priority"], task["project"], task["tags"]) == ("M", "home", ["old", "theirs"])


async def test_undo_never_reopens_or_deletes_what_was_since_worked_on(desk):
    uuid = await desk.add("Write it")
    adding = desk.key
    await desk.press(uuid, "start")
    await desk.shell(uuid, "done")
    assert "Kept the status" in str(await desk.undo())
    assert "changed since it was added" in str(await desk.undo(adding))
    assert (await desk.task(uuid))["status"] == "completed"


async def test_a_purged_task_does_not_block_the_rest_of_an_undo(desk):
    gone, stays = await desk.has("Gone", "Stays")
    await desk.service.set_status(await desk.turn(), [gone, stays], "delete")
    await desk.shell(gone, "purge")
    assert await desk.undo() == ["“Gone” no longer exists."]
    assert await desk.pending() == ["Stays"]


async def test_an_undo_that_their_hook_refuses_can_be_tried_again(desk):
    await desk.has("Pay rent")
    await desk.says("/done rent")
    picky = await desk.hook("on-modify.picky", REFUSE_RENT)
    refused = await desk.says("/undo")
    assert "No rent today" in refused
    assert "Undone" not in refused
    picky.unlink()
    await desk.says("/undo")
    assert await desk.pending() == ["Pay rent"]


EDITS = [
    *({"due": due} for due in ("", "2027-03-05", "2027-03-05T00:00")),
    *({"description": "Néw 🎂"}, {"project": ""}, {"priority": "H"}, {"estimate": 90}),
    *({"tags": ["a", "z"]}, {"remove_tags": ["m", "a"]}, {"notes": ["one", "two"]}),
    *({"wait": "2099-01-01"}, {"scheduled": "2027-03-04"}),
]
OPERATIONS = st.sampled_from(
    [*EDITS, "done", "start", "stop", "reopen", "delete", "add", "depend", "free"]
)


async def test_any_operations_followed_by_their_undos_restore_every_task(desk):
    first = await desk.has("First", project="home", tags=["m"], start="2026-12-02T09:00")
    uuids = [first, await desk.has("Second", depends=[first], due="2027-04-01T15:00")]
    original = await desk.records()

    async def run(operations):
        keys = []
        for which, operation in operations:
            uuid, other = uuids[which], [uuids[1 - which]]
            edit = {"depend": {"depends": other}, "free": {"remove_depends": other}}
            try:
                if operation == "add":
                    await desk.service.add(await desk.turn(), [TaskFields(description="New")])
                elif isinstance(operation, dict) or operation in edit:
                    await desk.update(uuid, **edit.get(str(operation), operation))
                else:
                    await desk.press(uuid, operation)
            except CoachError as refusal:
                assert "circle" in str(refusal)
            states = {entry.state for entry in await desk.journal()}
            assert states <= {"done"}
            keys += [desk.key] * len(states)
        for key in reversed(keys):
            assert await desk.undo(key) == []
        assert {t["uuid"]: lasting(t) for t in await desk.tasks("status.not:deleted")} == original

    loop = asyncio.get_running_loop()

    @settings(max_examples=10)
    @given(st.lists(st.tuples(st.integers(0, 1), OPERATIONS), min_size=3, max_size=7))
    def check(operations):
        asyncio.run_coroutine_threadsafe(run(operations), loop).result()

    await asyncio.to_thread(check)
