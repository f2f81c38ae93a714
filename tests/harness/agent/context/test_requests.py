"""What the model is sent, seen from its side."""

import re

from harness.features.memory.memories import MAX_MEMORIES


def kind_of(request):
    found = re.search(r'<tasks type="(\w+)"', request.last_user_text.partition("<context>")[2])
    return found and found[1]


async def test_the_context_has_the_time_and_the_memories_by_type(me, model):
    await me.says("/memory add preference: Short <plans>")

    await me.says("hello")

    context = model.requests[0].last_user_text
    assert '<current-time day="Tuesday" zone="Europe/Berlin">2027-03-02T10:00:00+01:00<' in context
    assert re.search(r'<preference><memory id="\w{8}">Short &lt;plans&gt;</memory>', context)
    assert context.endswith("</context>\nhello")


async def test_a_snapshot_comes_first_and_every_tenth_time_and_a_diff_only_on_change(me, model):
    await me.has("Pay rent")
    for number in range(12):
        if number == 3:
            await me.has("Buy milk")
        await me.says(f"message {number}")

    kinds = {n: kind for n, request in enumerate(model.requests) if (kind := kind_of(request))}
    assert kinds == {0: "snapshot", 3: "diff", 10: "snapshot"}


async def test_a_features_part_is_sent_when_it_begins_changes_or_ends(me, model):
    async def context_after(**goal):
        if goal:
            model.will_call("set_goal", name="Run", filter="+run", reply="Right.", **goal)
            await me.says("about my running")
        await me.says("hello")
        return model.requests[-1].last_user_text

    await me.says("/memory add Runs on Sundays")
    assert "<week>" in await context_after()
    assert "0 of 3" in await context_after(target=3)
    unchanged = await context_after()
    assert "<goals" not in unchanged and "<week" not in unchanged
    assert "Runs on Sundays" in unchanged and "<current-time" in unchanged
    assert "0 of 2" in await context_after(target=2)
    assert "<goals/>" in await context_after(target=0)
    assert "<goals" not in await context_after()
    with_snapshot = await context_after(target=1)
    assert "<week>" in with_snapshot and kind_of(model.requests[-1]) == "snapshot"


async def test_a_change_is_told_again_if_the_model_never_received_it(me, model):
    await me.says("hello")
    await me.has("Buy milk")
    model.will_fail(401)
    await me.says("lost")

    await me.says("again")

    assert "<added>" in model.requests[2].last_user_text
    assert model.requests[2].text.count("Buy milk") == 1


async def test_after_hours_of_silence_a_new_conversation_gets_a_handover(me, model, world):
    await me.has("Pay rent")
    model.will_say("Porridge.")
    await me.says("what is for breakfast?")
    await world.passes(hours=5)

    await me.says("and lunch?")

    request = model.requests[1]
    assert len(request.body["messages"]) == 1 and kind_of(request) == "snapshot"
    assert "what is for breakfast?</person><you>Porridge.</you>" in request.last_user_text
    await me.says("/new")
    await me.says("and dinner?")
    assert "breakfast" not in model.requests[2].text


async def test_a_handover_keeps_all_that_they_said_today_and_the_last_answers(me, model, world):
    for number in range(6):
        model.will_say(f"Answer {number}.")
        await me.says(f"words {number}")
    await world.passes(hours=5)

    await me.says("and now?")

    earlier = model.requests[-1].last_user_text.partition("<context>")[0]
    assert re.findall(r'at="10:00">words (\d)', earlier) == [*"012345"]
    assert re.findall(r"Answer (\d)", earlier) == [*"2345"] and "omits=" in earlier


async def test_each_surface_has_its_own_conversation(me, model, world):
    await me.says("said on Telegram")

    await world.slack.says("said on Slack")

    assert "said on Telegram" not in model.requests[1].text


async def test_a_request_does_not_grow_with_a_long_chat_and_a_full_memory(me, model):
    await me.has(*(f"Prepare part {n} of the yearly report" for n in range(80)), project="work")
    facts = [
        f"{n} {n * 7919:x} {'lorem ipsum dolor sit amet ' * 3}"[:66] for n in range(MAX_MEMORIES)
    ]
    for fact in facts:
        await me.says(f"/memory add {fact}")
    model.default = "A reasonable answer of some length. " * 8

    for number in range(45):
        await me.says(f"message number {number}, with a few more words in it")

    last = model.requests[-1].text
    assert max(request.size for request in model.requests) <= 100_000
    assert all(f"message number {n}," in last for n in range(24, 45)) and facts[-1].strip() in last


async def test_an_unreadable_list_is_never_shown_to_the_model_as_empty(me, model, world):
    await me.has("Pay rent")
    (world.home / "people" / "1" / "tasks").rename(world.folder / "lost")

    await me.says("what is on my list?")

    assert "<tasks-unreadable>" in model.requests[0].last_user_text
    assert kind_of(model.requests[0]) is None
