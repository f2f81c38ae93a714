import asyncio

from tests.adapters.web.visitors import button_of, of_type, words_of


async def test_a_turn_arrives_as_typed_events_with_no_raw_tag(world, visitor, model):
    uuid = await world.telegram.has("Call Sam")
    go_on = asyncio.Event()
    model.will_call("set_task_status", uuids=[uuid], action="start")
    model.will_wait(go_on, after="/> now")
    model.will_say(f'Do <task-ref uuid="{uuid}"/> now, then rest.', chunks=30, thinking="Hm.")

    await visitor.sends("say", text="start the call")
    events = await visitor.until("text")
    while "Call Sam" not in words_of(events[-1]):
        events += await visitor.until("text")
    go_on.set()
    events += await visitor.until("handled")

    assert {event["type"] for event in events} >= {
        *("stored", "said", "thinking", "tool_use", "tool_result", "taskwarrior_updated", "usage")
    }
    assert not any("<" in words_of(frame) for frame in of_type(events, "text"))
    assert words_of(*of_type(events, "reply")).startswith("Do Call Sam now, then rest.")


async def test_a_message_or_a_tick_that_is_sent_again_is_done_once(world, visitor, model):
    uuid = await world.telegram.has("Call Sam")
    tick = {"id": "tick", "action": "status", "args": ["done", uuid]}
    (receipt,) = of_type(await visitor.asks("act", **tick), "reply")
    await visitor.asks("press", button=button_of(receipt, "Undo"))
    await visitor.asks("say", id="hello", text="hello")

    await world.restart()
    await visitor.connects()
    again = await visitor.asks("act", **tick) + await visitor.asks("say", id="hello", text="hello")

    assert [event["ids"] for event in of_type(again, "handled")] == [["tick"], ["hello"]]
    assert await world.telegram.pending() == ["Call Sam"]
    assert len(model.requests) == 1


async def test_history_has_both_sides_and_what_came_while_nobody_was_there(world, visitor, model):
    model.will_say("Hello to you.")
    for text in ("hello", "/set push web", "/remind in 20 min stretch"):
        await visitor.asks("say", text=text)
    await world.restart()
    await world.passes(minutes=21)

    history = await visitor.connects()
    said, answer, usage, *_, reminder = history["events"]
    assert (said["text"], words_of(answer)) == ("hello", "Hello to you.")
    assert usage["output_tokens"] > 0
    assert "stretch" in words_of(reminder)
    assert reminder["card"] in history["unseen"]
    assert (await visitor.connects())["unseen"] == []


async def test_a_turn_in_a_chat_app_is_not_shown_but_its_write_is_announced(me, visitor, model):
    model.will_call("add_tasks", tasks=[{"description": "Buy milk"}])
    await me.says("I need milk")
    events = await visitor.asks("say", text="/usage")
    assert of_type(events, "taskwarrior_updated")
    assert not of_type(events, "tool_use", "usage", "text")


async def test_bad_input_is_refused_and_the_socket_goes_on(world, visitor):
    uuid = await world.telegram.has("Call Sam")
    for junk in ("{", "[]", '{"type":"say","id":"a","text":" "}', '{"type":"say","id":":"}'):
        await visitor.socket.send_str(junk)
        assert "could not read" in (await visitor.until("refused"))[-1]["text"]
    assert (await visitor.asks("say", id="half", text="\ud83d"))[-1]["id"] == "half"
    for action, args in (("forget_everything", []), ("status", ["purge", uuid]), ("status", [])):
        assert (await visitor.asks("act", action=action, args=args))[-1]["type"] == "refused"
    (notice,) = of_type(await visitor.asks("say", text="x" * 20_001), "notice")
    assert "20,000" in notice["text"]
    for query in ("filter=rc.hooks=off", "page=-1", "page=two"):
        assert await visitor.status(f"/api/tasks?{query}") == 400
    assert "Call Sam" in words_of(*of_type(await visitor.asks("say", text="/tasks"), "reply"))


async def test_in_read_only_mode_the_sidecar_changes_nothing(unstarted, visitors):
    world = await unstarted.start(coach_read_only=True)
    uuid = await world.telegram.has("Call Sam")
    visitor = await visitors().signs_in()
    await visitor.connects()
    assert "read-only" in str(await visitor.asks("act", action="status", args=["done", uuid]))
    assert await world.telegram.pending() == ["Call Sam"]


async def test_a_client_that_turns_the_pages_of_tasks_gets_every_task(world, visitor):
    titles = [f"Idea {number}" for number in range(52)]
    await world.telegram.has(*titles)
    pages = [await visitor.reads("tasks", filter="", page=number) for number in (0, 1)]
    cards = [card for page in pages for card in page["tasks"]]
    assert sorted(card["chip"]["title"] for card in cards) == sorted(titles)
    assert {card["group"] for card in cards} == {"Later"}
    assert (pages[0]["total"], pages[0]["last_page"]) == (52, 1)
