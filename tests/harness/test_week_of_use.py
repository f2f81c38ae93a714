"""300 tasks in the person's own Taskwarrior. Slack is for work, Telegram for everything."""

import json
import re

from tests.harness.support import (
    importable,
    link_own_list,
    order,
    pushes_at,
    sets,
    told_of,
)
from tests.standins.model_replies import call
from tests.tasks import record_of

FOCUS = [record_of(name, project="work", due="2027-03-08") for name in ("Alpha", "Beta", "Gamma")]
LATE = [record_of(f"Late {n}", project="work" if n < 12 else "home") for n in range(40)]
LEGAL = record_of("Contract", project="work")
TASKS = [
    *FOCUS,
    *(task | {"due": "2027-02-15"} for task in LATE),
    LEGAL,
    {"description": "Blocked", "priority": "H", "depends": [LEGAL["uuid"]]},
    {"description": "Hidden", "priority": "H", "wait": "2027-06-01"},
    {"description": "Dentist", "project": "home", "due": "2027-03-09T14:00"},
    {"description": "Parcel", "project": "home", "scheduled": "2027-03-09T13:00"},
    *({"description": f"Review {what}", "project": "work"} for what in ("budget", "logo", "PR")),
    *({"description": f"Someday {n}", "modified": "2027-01-01"} for n in range(249)),
]
TRACKER = """#!/bin/sh
read -r old
read -r new
printf '%s\\n' "$new" | tee -a "$(dirname "$0")/../tracked"
"""


async def test_a_week_of_real_use(me, world, model):
    await world.reaches("2027-03-08T07:30")
    slack = await world.slack.arrives()
    await sets(me, "morning 08:30", "scope slack project:work")
    for day in (monday, tuesday, wednesday, thursday, friday, weekend):
        await day(me, slack, world, model)


async def monday(me, slack, world, model):
    link = await link_own_list(me, TASKS)
    (link.hooks / "on-modify.tracker").write_text(TRACKER)
    (link.hooks / "on-modify.tracker").chmod(0o755)
    taskrc = link.taskrc.read_text()
    (welcome,) = await told_of(me)
    assert "300 open tasks, 40 overdue" in welcome and link.taskrc.read_text() == taskrc

    uuids = [task["uuid"] for task in FOCUS]
    model.will_call("save_plan", uuids=uuids)
    (plan,) = await pushes_at(slack, "2027-03-08T08:30")
    assert re.search(r"1[12] other tasks overdue", plan.text) and len(plan.text.splitlines()) < 20
    assert order(plan, "Alpha", "Beta", "Gamma", "Blocked", "Hidden") == ["Alpha", "Beta", "Gamma"]

    model.will_call("save_plan", uuids=[uuids[2], uuids[1]])
    await me.says("swap 1 and 3, I only have two hours")
    today = await me.says("/today")
    assert re.findall(r"\d\. . (\w+)", today.text) == ["Gamma", "Beta"]

    await me.presses("Start", on=today)
    assert "start" in json.loads((link.data / "tracked").read_text().splitlines()[-1])
    await me.shell(uuids[2], "done")
    await me.until(lambda: today.struck == ["Gamma"])
    assert all(message.silent for message in await told_of(me))

    receipt = await slack.says("/add Review RFC +next due:fri")
    (added,) = await me.tasks("+next")
    assert (added["project"], added["due"]) == ("work", "20270311T230000Z")
    assert "↩ Undo" in receipt.labels


async def tuesday(me, slack, world, model):
    await world.reaches("2027-03-09T08:30")
    model.will_call("add_tasks", tasks=[{"description": "Answer Dana", "due": "2027-03-11"}])
    await slack.after(slack.forwards("Can you look at this?", comment="task, by Thursday"))
    (shared,) = await me.tasks("/Dana/")
    assert any("/archives/" in note["description"] for note in shared["annotations"])

    tickets = importable({"description": f"Ticket {n}", "project": "work"} for n in range(35))
    at_home = me.chat
    assert len(await told_of(slack, "import", stdin=tickets)) == 1 and me.chat == at_home

    choices = await me.says("/done review")
    assert "4 tasks match" in choices and len(await me.tasks("/Review/", "status:pending")) == 4

    model.will_call("find_tasks", filter="/Dentist/")
    await slack.says("when is my dentist?")
    await slack.after(slack.opens_home())
    assert "Dentist</" not in model.requests[-1].text
    assert "Dentist" not in slack.transcript() + slack.home.text

    model.will_call("change_setting", name="pause", value="until 3")
    assert "until Tue 9 Mar 15:00" in await me.says("no pings until 3")
    assert await pushes_at(me, "2027-03-09T14:59") == []
    (held,) = await pushes_at(me, "2027-03-09T15:00")
    assert "Dentist" in held and "Parcel" in held


async def wednesday(me, slack, world, model):
    await world.reaches("2027-03-10T08:30")
    changes = [{"uuid": task["uuid"], "due": "2027-03-15"} for task in LATE[:12]]
    model.will_call("update_tasks", changes=changes)
    preview = await me.says("push all overdue work to Monday")
    assert "12 changes" in preview and await me.tasks("due:2027-03-15") == []
    await me.presses("Confirm", on=preview)
    assert len(await me.tasks("due:2027-03-15")) == 12
    await me.presses("Undo", on=preview)
    assert len(await me.tasks("due:2027-02-15")) == 40

    model.will_call("update_tasks", changes=changes[:1])
    receipt = await me.says("move the first one after all")
    await told_of(me, f"{LATE[0]['uuid']} modify due:2027-04-01")
    await me.presses("Undo", on=receipt)
    assert (await me.task(LATE[0]["uuid"]))["due"] == "20270331T220000Z" and "since" in receipt

    asked = len(model.requests)
    assert "every weekday at 09:50" in await me.says("/remind me weekdays at 9:50: standup")
    await me.says("/remind 18:00 gym")
    assert "standup" in (await pushes_at(me, "2027-03-10T09:50"))[0]
    assert len(model.requests) == asked

    model.will_call("list_reminders")
    gym = re.compile(r'id="(\w+)">“gym')
    model.will(lambda r: call("cancel_reminder", id=gym.search(r.tool_results[0].text)[1]))
    assert "Cancelled a reminder: “gym”" in await me.says(
        "which reminders do I have? drop the gym one"
    )
    assert await pushes_at(me, "2027-03-10T18:00") == []

    waiting = {"uuid": LEGAL["uuid"], "wait": "2027-03-17", "notes": ["Waiting on legal"]}
    model.will_call("update_tasks", changes=[waiting])
    await me.says("waiting on legal, chase in a week")
    assert "No task matches" in await me.says("/tasks /Contract/")
    await me.says("/remind 04:45 taxi")


async def thursday(me, slack, world, model):
    assert [m.text for m in await pushes_at(me, "2027-03-11T04:45")] == ["⏰ taxi"]
    await world.reaches("2027-03-11T09:50")

    await world.reaches("2027-03-11T14:00")
    model.will_call("change_setting", name="timezone", value="America/New_York")
    assert "→ America/New_York" in await me.says("I'm in New York until Sunday")
    assert await pushes_at(me, "2027-03-11T16:00") == []

    model.will_call("set_reminder", at="2027-03-12T09:00+01:00", text="call home")
    assert "Fri 12 Mar 03:00" in await me.says("remind me at 9 Berlin time tomorrow")

    def capture(request):
        ideas = re.findall(r"idea \d", request.last_user_text.partition("</context>")[2])
        return call("add_tasks", tasks=[{"description": i} for i in ideas]) if ideas else "Noted."

    model.default = capture
    await world.stop()
    sent = [await me.sends(f"idea {n}") for n in range(5)]
    await world.start()
    await me.acked(sent[-1])
    await world.idle()
    model.default = "OK."
    assert [name for name in await me.pending() if "idea" in name] == [each.text for each in sent]

    await me.has("Evening call", scheduled="2027-03-12T01:00")
    await me.has("Night job", scheduled="2027-03-12T08:00")
    assert "Evening call" in (await pushes_at(me, "2027-03-12T01:00"))[0]
    assert [m.text for m in await pushes_at(me, "2027-03-12T09:00")] == ["⏰ call home"]


async def friday(me, slack, world, model):
    await world.reaches("2027-03-12T14:30")
    # The shell's own clock dated the task that was finished on Monday.
    await me.shell(FOCUS[2]["uuid"], "modify", "end:2027-03-08T12:00")
    model.will_call("find_tasks", filter="status:completed end.after:2027-03-08")
    await me.says("what did I finish this week?")
    assert "Gamma" in model.requests[-1].tool_results[0].text

    model.will_fail(529, times=10)
    assert (await me.says("what should I focus on?")).labels == ["Retry"]
    today = await me.says("/today")
    await me.presses("Done", on=today)
    assert "1 of" in today
    model.script.clear()
    await me.says("/remind tomorrow 10:00 flowers")
    await world.reaches("2027-03-12T22:00")


async def weekend(me, slack, world, model):
    at_work = len(slack.chat)
    assert await pushes_at(me, "2027-03-13T14:30") == []
    assert [m.text for m in await pushes_at(me, "2027-03-13T16:00")] == ["⏰ flowers"]
    assert len(slack.chat) == at_work

    for words in ("On a diet", "Likes mornings"):
        await me.says(f"/memory add {words}")
    model.will_call("list_memories")
    diet = re.compile(r'id="(\w+)"[^>]*>On a diet')
    model.will(lambda r: call("delete_memory", id=diet.search(r.tool_results[0].text)[1]))
    await me.presses("Confirm", on=await me.says("what do you know about me? forget the diet"))
    assert order(await me.says("/memory"), "diet", "mornings") == ["mornings"]

    await world.reaches("2027-03-14T18:00")
    await sets(me, "timezone Europe/Berlin")
    await me.says("/review")
    review = me.chat[-2]  # Its chart comes last.
    assert "\nwork" in review and "Slipped: 43 overdue" in review
    ends = await me.presses("Triage", on=review)
    await me.presses("Keep", on=ends)
    assert "as it is" in ends and len(ends.labels) <= 16

    assert await pushes_at(slack, "2027-03-15T08:29") == []
    assert ["Plan for Mon" in m for m in await pushes_at(slack, "2027-03-15T08:30")] == [True]
    assert not any("Plan for" in m for m in await pushes_at(slack, "2027-03-15T13:30"))
    # The plan names a task that comes back that morning, so it gets no nudge of its own.
    (returned,) = [m for m in await pushes_at(slack, "2027-03-17T08:30") if "Contract" in m]
    assert "Plan for Wed" in returned
