from datetime import datetime
from zoneinfo import ZoneInfo

from tests.tasks import stamp


async def test_add_reads_fields_and_echoes_the_full_date(user):
    receipt = await user.says("/add Call Sam tomorrow 3pm project:work +phone pri:H")
    (task,) = await user.tasks()
    assert (task["description"], task["due"]) == ("Call Sam", stamp("2027-03-03T15:00"))
    assert (task["project"], task["tags"], task["priority"]) == ("work", ["phone"], "H")
    assert "due Wed 3 Mar" in receipt
    assert "15:00" in receipt


async def test_an_ambiguous_date_is_asked_about_and_answered_once(user):
    question = await user.says("/add Pay rent 03/04 +home")
    as_sent = question.state
    assert await user.tasks() == []
    await user.presses("3 Apr", on=question)
    await user.presses("4 Mar", on=as_sent)
    assert [(t["description"], t["due"], t["tags"]) for t in await user.tasks()] == [
        ("Pay rent", stamp("2027-04-03"), ["home"])
    ]


async def test_a_pasted_list_is_added_whole_or_not_at_all(desk):
    assert "urgent" in await desk.says("/add - milk\n- eggs pri:urgent")
    assert await desk.pending() == []
    receipt = await desk.says("/add - milk\r\n- [ ] eggs fri\n\n3. milk\n• Read USA Today")
    assert await desk.pending() == ["Read USA Today", "eggs", "milk", "milk"]
    await desk.presses("Undo", on=receipt)
    assert await desk.pending() == []
    assert "1 to 200" in await desk.says("/add " + "x\n" * 201)


async def test_a_repeat_with_no_date_asks_for_one(desk):
    assert "When is “Bins” first due?" in await desk.says("/add Bins recur:weekly")
    assert await desk.tasks() == []


async def test_a_whole_day_is_overdue_only_once_it_has_ended(desk):
    zone = ZoneInfo("America/Los_Angeles")
    await desk.says(f"/set timezone {zone}")
    draft = {"description": "Send it", "due": "2027-03-05"}
    receipt = await desk.asks(("add_tasks", {"tasks": [draft]}))
    assert "due Fri 5 Mar" in receipt
    assert "00:00" not in receipt
    for day, hour, overdue in ((4, 23, []), (5, 0, []), (5, 23, []), (6, 0, ["Send it"])):
        desk.world.now = datetime(2027, 3, day, hour, 1, tzinfo=zone)
        assert await desk.found("+OVERDUE") == overdue
        assert await desk.found("-OVERDUE") == ["Send it"][len(overdue) :]
    assert "Send it" in await desk.says("/tasks +OVERDUE")


async def test_slacks_form_adds_a_task(world):
    me = await world.slack.arrives()
    await me.after(me.opens_home())
    await me.presses("Add", on=me.home)
    values = {"Task": "Plan due:x", "Due": "fri 3pm", "Priority": "H", "Tags": "+a, b"}
    await me.after(me.submits_modal(values | {"note": "Ask Dana"}))
    (task,) = await me.tasks()
    assert (task["description"], task["due"]) == ("Plan due:x", stamp("2027-03-05T15:00"))
    assert (task["priority"], task["tags"]) == ("H", ["a", "b"])
    assert task["annotations"][0]["description"] == "Ask Dana"


async def test_slacks_form_writes_only_what_was_retyped(world):
    me = await world.slack.arrives()
    uuid = await me.has("Plan", tags=["a", "b"], project="work", due="2027-03-05T15:00:30")
    details = await me.presses("Details", on=await me.says("/tasks"))
    await me.presses("Edit", on=details)
    await me.shell(uuid, "modify", "project:moved")
    await me.after(me.submits_modal({"Task": "Plan it", "Tags": "b c"}))
    task = await me.task(uuid)
    assert (task["description"], task["tags"], task["project"]) == ("Plan it", ["b", "c"], "moved")
    assert task["due"] == stamp("2027-03-05T15:00:30")

    await me.presses("Edit", on=details)
    refusal = await me.after(me.submits_modal({"Task": "Much typing", "Due": "soonish"}))
    assert "soonish" in refusal
    assert "Much typing" in refusal


async def test_on_telegram_a_reply_adds_or_edits(desk):
    await desk.arrives()
    await desk.says("/panel")
    await desk.says("Call Sam fri", reply_to=await desk.presses("Add", on=desk.pinned))
    details = await desk.presses("Details", on=await desk.says("/tasks"))
    prompt = await desk.presses("Edit", on=details)

    async def after(reply):
        await desk.says(reply, reply_to=prompt)
        (task,) = await desk.tasks()
        return task["description"], task.get("due"), task.get("priority"), task.get("tags")

    friday, monday = stamp("2027-03-05"), stamp("2027-03-08")
    assert await after("pri:H +phone") == ("Call Sam", friday, "H", ["phone"])
    assert await after("Ring Sam") == ("Ring Sam", friday, "H", ["phone"])
    assert await after("monday") == ("Ring Sam", monday, "H", ["phone"])
    assert await after("due: pri: -phone") == ("Ring Sam", None, None, None)
