"""What a person can rely on, whichever runtime answers."""

import asyncio

import pytest
from sqlalchemy import select

from harness.agent.runtimes.runtime import MAX_ROUNDS
from harness.messages.events import Thinking, ToolResult, ToolUse, TurnEvent, Usage
from harness.store.tables import spend, transcript
from tests.harness.agent.runtimes.support import (
    STAMPS,
    is_first_turn,
    photo,
    scratch_files,
    sdk_processes,
)
from tests.harness.agent.test_documents import pdf, scan
from tests.standins.model_replies import call


async def rows(world, table):
    return await world.app.home.database.read(lambda db: db.execute(select(table)).all())


async def test_an_answer_is_shown_while_it_is_being_written(me, model):
    rest = asyncio.Event()
    model.will_wait(rest, after="Start with the report.")
    model.will_say("Start with the report. Then rest.")

    await me.sends("What now?")
    await me.sees_streamed("Start with")
    rest.set()

    assert (await me.sees("Then rest.")).text == "Start with the report. Then rest."


async def test_tools_run_in_order_with_events_and_a_receipt(world, me, model):
    report = await me.has("Send the report")
    finish = {"uuids": report, "action": "done"}
    model.will_call_many([("add_tasks", STAMPS), ("set_task_status", finish)], "On it.")
    model.will_say("Both done.", thinking="Nothing more is needed.")
    seen = []

    with world.app.coach.events.watch((await me.person()).id, seen.append):
        answer = await me.says("Buy stamps, and the report is out")

    assert answer.text.startswith("On it.\n\nBoth done.")
    assert "Buy stamps" in answer and await me.pending() == ["Buy stamps"]
    added, finished = model.requests[1].tool_results
    assert "Buy stamps" in added.text and "Send the report" in finished.text
    events = [each.event for each in seen if isinstance(each, TurnEvent)]
    steps = [type(event) for event in events if not isinstance(event, Thinking)]
    assert steps == [Usage, ToolUse, ToolResult, ToolUse, ToolResult, Usage]
    assert "".join(e.text for e in events if isinstance(e, Thinking)) == "Nothing more is needed."
    await me.presses("Undo", on=answer)
    assert await me.pending() == ["Send the report"]


async def test_invalid_arguments_are_told_to_the_model_and_the_person(me, model):
    model.will_call("add_tasks", tasks=7)

    answer = await me.says("Add it")

    [result] = model.requests[1].tool_results
    assert result.is_error and "tasks: Input should be a valid list" in result.text
    assert "Failed (adding tasks)" in answer


async def test_later_turns_carry_the_history_and_only_what_changed(world, me, model):
    await me.has("Water the plants")
    model.will_call("find_tasks")
    model.will_say("The plants\u2028come first.")
    await me.says("What is first?")
    await me.shell("add", "Book flights")
    await me.says("And then?")
    await world.restart()
    await me.says("And after that?")

    first, _, second, third = model.requests
    assert "Water the plants" in first.last_user_text
    assert "Book flights" in second.last_user_text
    assert "Water the plants" not in second.last_user_text
    for said in ("What is first?", "The plants\u2028come first.", "And then?"):
        assert third.text.count(said) == 1


async def test_the_second_turn_is_read_from_the_cache_and_all_is_charged(world, me, model):
    model.will_call("find_tasks")
    await me.says("Hello")
    await me.says("Hello again")

    used = [request.usage for request in model.requests]
    cached = used[1]["cache_read_input_tokens"] + used[1]["cache_creation_input_tokens"]
    assert used[2]["cache_read_input_tokens"] == cached > 1000
    names = ("input", "output", "cache_read_input", "cache_creation_input")
    for row, usage in zip(await rows(world, spend), used, strict=True):
        fresh, output, read, written = counts = [usage[f"{name}_tokens"] for name in names]
        charged = [row.input_tokens, row.output_tokens, row.cache_read_tokens]
        assert [*charged, row.cache_write_tokens] == counts
        dollars = (2 * fresh + 10 * output + 0.1 * read + 2.5 * written) / 1e6
        assert row.dollars == pytest.approx(dollars)


async def test_a_photo_reaches_the_model_and_stays_in_the_conversation(world, me, model):
    await me.after(me.sends_photo(photo(), "My whiteboard"))
    await me.says("What did it say?")

    first, second = model.requests
    [image] = first.images
    assert image["data"] in second.text and not is_first_turn(second)
    assert scratch_files(world) == []


async def test_a_model_that_never_stops_calling_is_stopped(me, model):
    model.default = call("find_tasks")

    answer = await me.says("Look around")

    assert f"I stopped after {MAX_ROUNDS} steps" in answer
    assert len(model.requests) == MAX_ROUNDS
    model.default = "Here again."
    assert (await me.says("Hello")).text == "Here again."


async def test_the_morning_plan_is_written_by_a_turn_that_can_change_no_task(world, me, model):
    report = await me.has("Send the report", due="2027-03-03T15:00")
    plan = {"uuids": [report], "reasons": ["the board waits"]}
    model.will_call_many([("add_tasks", STAMPS), ("save_plan", plan)])
    model.will_say("One thing matters today.")

    await world.reaches("2027-03-03T08:00")

    assert "the board waits" in await me.sees("One thing matters today.")
    assert sorted(model.requests[0].tool_names) == [
        "find_tasks",
        "get_schedule",
        "get_stats",
        "save_plan",
    ]
    assert await me.pending() == ["Send the report"]
    assert await rows(world, transcript) == []


async def test_cancel_ends_the_turn_and_keeps_the_receipt(world, me, model):
    model.will_call("add_tasks", **STAMPS)
    model.will_fail("hang")
    await me.sends("Buy stamps")
    waiting = await model.request(2)

    await me.says("/cancel")

    assert "Buy stamps" in await me.sees("Stopped.")
    await model.changed.until(lambda: waiting.abandoned, 10, lambda: "the request is still open")
    assert sdk_processes() == [] and scratch_files(world) == []
    assert (await me.says("Hello")).text == "OK."


@pytest.mark.parametrize("change", ["runtime", "prompt"])
async def test_a_switch_starts_a_new_conversation_from_a_snapshot(
    world, me, model, runtime, change
):
    await me.has("Water the plants")
    await me.says("I am off to Lisbon")

    if change == "runtime":
        await world.restart(coach_runtime="api" if runtime == "agent-sdk" else "agent-sdk")
    else:
        (world.home / "prompt.md").write_bytes("\ufeffSé breve.\r\nAlways.".encode())
        await world.restart()
    assert (await me.says("Where was I going?")).text == "OK."

    request = model.requests[-1]
    assert is_first_turn(request)
    assert "Water the plants" in request.last_user_text and "Lisbon" in request.last_user_text
    assert request.system.endswith("Sé breve.\nAlways.") == (change == "prompt")


async def test_a_forgotten_memory_is_in_no_transcript_and_no_later_request(world, me, model):
    model.will_call("save_memory", type="profile", content="Keeps bees on the roof")
    await me.says("Remember my hobby")
    name = model.requests[1].tool_results[0].text.split()[-1].rstrip(".")
    model.will_call("delete_memory", id=name)
    await me.presses("Confirm", on=await me.says("Forget my hobby"))

    assert "on the roof" not in str(await rows(world, transcript))
    assert scratch_files(world) == []
    await me.says("Hello")
    assert "on the roof" not in model.requests[-1].text


async def test_another_model_gets_no_thinking_and_no_price(world, me, model):
    await world.restart(coach_model="local")

    assert (await me.says("Hello")).text == "OK."

    assert model.requests[0].body.get("thinking", {}).get("type") != "adaptive"
    assert [row.dollars for row in await rows(world, spend)] == [None]


async def test_a_pdf_reaches_the_model_with_its_scanned_page(me, model):
    await me.after(me.sends_file("minutes.pdf", pdf("Sam sends the report", scan())))

    (request,) = model.requests
    assert "Sam sends the report" in request.last_user_text and len(request.images) == 1
