import json
from datetime import UTC, datetime, timedelta
from itertools import accumulate

import pytest

from harness.agent.cache import LONG, SHORT, life_after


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
        [("set_task_status", {"uuids": [rent], "action": "delete"})],
    ]
    for calls in surprises:
        model.will_call_many([(name, given | {"reply": "Unseen"}) for name, given in calls])
        model.will_say("From the results.")
        made, answer = await calls_for(me, model, "please")
        assert made == 2 and "From the results." in answer and "Unseen" not in answer, calls
        assert "reply was not shown" in json.dumps(model.requests[-1].body["messages"][-1])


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


@pytest.mark.parametrize(
    ("minutes", "life"),
    [([], SHORT), ([55] * 3, LONG), ([1, 2, 180] * 4, SHORT), ([20, 3, 45, 130, 10, 700], LONG)],
)
def test_the_cache_lives_as_long_as_pays(minutes, life):
    now = datetime(2027, 3, 2, tzinfo=UTC)
    assert life_after([now - timedelta(minutes=ago) for ago in accumulate([0, *minutes])]) == life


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
        assert body["cache_control"].get("ttl") == ttl and sent.count("<context>") == blocks
        assert "first words" in sent and "(Added " in sent

    def dollars(request):
        used, premium = request.usage, 2 if request.body["cache_control"].get("ttl") else 1.25
        sent = used["input_tokens"] + premium * used["cache_creation_input_tokens"]
        return (2 * sent + 0.1 * used["cache_read_input_tokens"] + 10 * used["output_tokens"]) / 1e6

    assert f"Today: ${sum(map(dollars, model.requests)):.4f}" in await me.says("/usage")
