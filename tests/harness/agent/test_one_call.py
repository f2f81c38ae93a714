import asyncio
import json
import re
import sys
from datetime import UTC, datetime, timedelta
from itertools import accumulate

import pytest

from harness.agent.cache import LONG, NONE, SHORT, Lives, lives_after
from tests.lived_in import BURIED, NOON, NOTED, move_in


async def calls_for(me, model, words):
    before = len(model.requests)
    answer = await me.says(words)
    return len(model.requests) - before, answer


async def test_everyday_requests_take_one_call_and_leave_a_valid_history(me, model):
    uuid = await me.has("Pay rent")
    requests = {
        "add_tasks": {"tasks": [{"description": "Call Sam", "due": "2027-03-05"}]},
        "update_tasks": {"changes": [{"uuid": uuid, "due": "2027-03-08", "tags": ["b", "a"]}]},
        "set_task_status": {"uuids": [uuid], "action": "done"},
        "set_reminder": {"at": "2027-03-02T15:00", "text": "stretch"},
        "save_memory": {"type": "profile", "content": "Leads the API team"},
    }
    answers = []
    for tool, arguments in requests.items():
        model.will_call(tool, **arguments, reply=f"Said with {tool}.")
        calls, answer = await calls_for(me, model, "please")
        assert calls == 1 and f"Said with {tool}." in answer and "↩ Undo" in answer.labels
        answers.append(answer)
    await me.presses("Done", answers[0])
    assert await me.pending() == []

    model.will_say("Still here.")
    assert "Still here." in await me.says("thanks")
    offered = {t["name"]: t["input_schema"]["properties"] for t in model.requests[-1].body["tools"]}
    added, changed = offered["add_tasks"]["tasks"], offered["update_tasks"]["changes"]
    assert added["items"]["properties"].keys() < changed["items"]["properties"].keys()
    assert (
        all(added["items"]["properties"].values()) and "as in add_tasks" in changed["description"]
    )
    assert "reply" in offered["undo"] and "reply" not in offered["find_tasks"]


async def test_any_surprise_goes_back_to_the_model_and_hides_its_reply(me, model):
    rent, old = await me.has("Pay the rent", {"description": "Old", "status": "completed"})
    await me.says("/memory add Leads the API team")
    await me.says("/remind 15:00 stretch")
    add = ("add_tasks", {"tasks": [{"description": "Buy milk"}], "reply": "Unseen"})
    surprises = [
        [("set_task_status", {"uuids": ["0" * 8], "action": "done"})],
        [("set_task_status", {"uuids": [old], "action": "done"})],
        [("add_tasks", {"tasks": [{"description": "pay rent"}]})],
        [("add_tasks", {"tasks": [{"description": "Renew visa", "due": "2026-03-05"}]})],
        [("save_memory", {"type": "profile", "content": "leads the API team."})],
        [("set_reminder", {"at": "2027-03-02T15:00", "text": "Stretch"})],
        [add, ("find_tasks", {})],
        [("update_tasks", {"changes": [{"filter": "/milk/", "priority": "H"}]})],
        [
            (
                "update_tasks",
                {"changes": [{"uuid": rent, "due": "2027-03-04", "wait": "2027-03-09"}]},
            )
        ],
        [("set_reminder", {"at": "2027-03-02T16:00", "text": "gym", "repeat": "mon,thu"})],
        [("set_task_status", {"uuids": [rent], "action": "delete"})],
    ]
    for calls in surprises:
        model.will_call_many([(name, given | {"reply": "Unseen"}) for name, given in calls])
        model.will_say("From the results.")
        made, answer = await calls_for(me, model, "please")
        assert made == 2 and "From the results." in answer and "Unseen" not in answer, calls
        assert "reply was not shown" in json.dumps(model.requests[-1].body["messages"][-1])


async def test_a_reply_that_guesses_a_new_tasks_uuid_is_not_shown(me, model):
    model.will_call("add_tasks", tasks=[{"description": "Call Sam"}], reply='<task-ref uuid="#1"/>')
    model.will_say("Noted.")
    answer = await me.says("call Sam")
    assert "Noted." in answer and "cannot find" not in answer


HOOK = """
import json, sys
task = json.loads(sys.stdin.readlines()[-1])
words = task["description"]
if "hide" in words: task["wait"] = "20300101T000000Z"
if "pin" in words: task["due"] = "20270401T120000Z"
if "bare" in words: task.pop("annotations", None)
if "count" in words: task["seen"] = "1"
print(json.dumps(task))
"""


async def test_a_hook_that_changes_a_task_hides_the_reply_unless_it_only_keeps_books(me, model):
    pinned = await me.has("pin this", due="2027-04-01")
    hook = me.world.app.home.lists.wrapper(await me.person()).paths.hooks / "on-add.own"
    for path in (hook, hook.with_name("on-modify.own")):
        path.write_text(f"#!{sys.executable}{HOOK}")
        path.chmod(0o700)
    for tool, arguments, calls in (
        ("add_tasks", {"tasks": [{"description": "hide me"}]}, 2),
        ("add_tasks", {"tasks": [{"description": "bare one", "notes": ["Ask Jo"]}]}, 2),
        ("update_tasks", {"changes": [{"uuid": pinned, "due": "", "priority": "H"}]}, 2),
        ("add_tasks", {"tasks": [{"description": "count sheep"}]}, 1),
        (
            "add_tasks",
            {"tasks": [{"description": "Bins", "due": "2027-03-04", "recur": "weekly"}]},
            1,
        ),
    ):
        model.will_call(tool, **arguments, reply="As you said.")
        made, answer = await calls_for(me, model, "please")
        assert (made, "As you said." in answer) == (calls, calls == 1), arguments
        assert "Failed" not in answer


async def test_a_reply_is_not_trusted_after_a_crash_behind_its_write(me, model, world, monkeypatch):
    is_written = asyncio.Event()

    async def never_reports(*_):
        is_written.set()
        await asyncio.Future()

    model.will_call("add_tasks", tasks=[{"description": "Call Sam"}], reply="Unseen")
    model.will_say("From the results.")
    with monkeypatch.context() as patch:
        patch.setattr("bot.app.TURN_GRACE_SECONDS", 0)
        patch.setattr("harness.features.tasks.tools._report", never_reports)
        await me.sends("call Sam")
        await is_written.wait()
        await world.stop()
    await world.start()

    assert "Unseen" not in await me.sees("From the results.")
    assert await me.pending() == ["Call Sam"] and model.rejections == []


async def test_a_remedy_for_the_models_mistake_goes_only_to_the_model(me, model):
    model.will_call("set_task_status", action="done")
    answer = await me.says("finish it")
    assert "No task is named." in answer and "uuid" not in answer
    assert "Give a uuid" in json.dumps(model.requests[-1].body["messages"][-1])


async def test_after_a_cold_cache_the_model_still_knows_what_was_just_spoken_of(me, model, world):
    ids = await move_in(me)
    await me.says("/set morning off")
    await me.says("/today")
    model.will_call("update_tasks", changes=[{"uuid": ids[BURIED], "priority": "L"}], reply="Ok.")
    await me.says("lower the coffee one")
    model.will_call("set_reminder", at="2027-03-02T17:00", text="stretch", reply="Will do.")
    await me.says("ping me at five")
    model.will_call("set_task_status", uuids=[ids[NOTED]], action="delete")
    model.will_say("So. " * 1000 + "Shall I plan Friday?")
    await me.says("drop that")

    await world.passes(minutes=70)
    await me.says("yes")
    (message,) = model.requests[-1].body["messages"]
    earlier, context = (block["text"] for block in message["content"][:2])
    assert "Shall I plan Friday?" in earlier and "<waits-for-their-confirm" in earlier
    assert NOON in earlier.rpartition("</shown-earlier>")[0]
    assert f'<done uuid="{ids[BURIED]}">' in earlier and BURIED in context

    (reminder,) = re.findall(r'<done id="(\w+)">Set a reminder', earlier)
    model.will_call("cancel_reminder", id=reminder, reply="Cancelled it.")
    calls, answer = await calls_for(me, model, "cancel that reminder")
    assert calls == 1 and "Cancelled it." in answer


async def test_the_agent_sdk_shows_a_reply_once_after_its_second_call(unstarted, model):
    pytest.importorskip("claude_agent_sdk")
    world = await unstarted.start(coach_runtime="agent-sdk")
    me = await world.someone("telegram:7").arrives()
    model.will_call("add_tasks", tasks=[{"description": "Call Sam"}], reply="Noted.")
    model.will_say("Noted.")
    assert (await me.says("call Sam")).text.count("Noted.") == 1

    await world.passes(minutes=50)
    await me.says("hello")
    assert '"ttl": "1h"' in json.dumps(model.requests[-1].body)


def times_apart(minutes):
    now = datetime(2027, 3, 2, tzinfo=UTC)
    return [now - timedelta(minutes=ago) for ago in accumulate([0, *minutes])]


@pytest.mark.parametrize(
    ("minutes", "fixed", "messages"),
    [
        ([], SHORT, SHORT),
        ([55] * 3, LONG, LONG),
        ([1, 2, 180] * 4, SHORT, SHORT),
        ([300] * 12, SHORT, NONE),
        ([20, 45, 30, 130, 10, 700, 70, 35, 50, 90] * 4, LONG, NONE),
    ],
)
def test_each_part_of_the_prompt_is_cached_as_long_as_pays(minutes, fixed, messages):
    assert lives_after(times_apart(minutes), times_apart(minutes)) == Lives(fixed, messages)


def test_the_tools_are_cached_by_everyones_gaps_and_never_for_less_than_the_messages():
    assert lives_after(times_apart([20] * 12), times_apart([300] * 12)) == Lives(LONG, NONE)
    assert lives_after(times_apart([1] * 12), times_apart([40] * 12)) == Lives(LONG, LONG)


async def test_rare_messages_are_cached_only_if_they_often_need_a_second_call(me, model, world):
    await me.says("/set morning off")

    async def marks_of_next_turn():
        await world.passes(minutes=70)
        calls, _ = await calls_for(me, model, "hello")
        return ["cache_control" in request.body for request in model.requests[-calls:]]

    assert [await marks_of_next_turn() for _ in range(6)][-1] == [False]
    model.will_call("find_tasks", filter="")
    assert await marks_of_next_turn() == [False, True]
    assert await marks_of_next_turn() == [True]


async def test_a_cold_cache_gets_no_old_context_and_usage_prices_the_long_one(me, model, world):
    await me.says("/set morning off")
    await me.has("Pay rent")
    model.will_call("add_tasks", tasks=[{"description": "Call Sam"}], reply="Noted.")
    await me.says("first words")
    for minutes, ttl, blocks in ((50, "1h", 1), (50, "1h", 2), (70, "1h", 1)):
        await world.passes(minutes=minutes)
        await me.says("more")
        body = model.requests[-1].body
        sent = json.dumps(body["messages"])
        assert body["system"][0]["cache_control"].get("ttl") == ttl
        assert sent.count("<context>") == blocks
        assert "first words" in sent and "Added \\u201cCall Sam" in sent

    def dollars(request):
        used, written = request.usage, request.usage["cache_creation"]
        sent = used["input_tokens"] + 1.25 * written["ephemeral_5m_input_tokens"]
        sent += 2 * written["ephemeral_1h_input_tokens"]
        return (2 * sent + 0.1 * used["cache_read_input_tokens"] + 10 * used["output_tokens"]) / 1e6

    assert f"Today: ${sum(map(dollars, model.requests)):.4f}" in await me.says("/usage")
