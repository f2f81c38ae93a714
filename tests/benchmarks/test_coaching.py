"""Each scenario can be answered from what the model is told, and a wrong answer fails it."""

import asyncio
import re
import sys
from pathlib import Path

from benchmarks.coaching.basics import BASICS
from benchmarks.coaching.checks import IN_EVERY_ANSWER
from benchmarks.coaching.over_time import LEASE, OVER_TIME, TRAINING
from benchmarks.coaching.play import judge, lived_in, play, prepare
from benchmarks.coaching.scenario import (
    BANK,
    DENTIST,
    FIGURES,
    INVOICE,
    REPORT,
    SLIDES,
    TAXES,
)
from benchmarks.coaching.scenarios import SCENARIOS
from tests.standins.model_replies import call, fail

BY_NAME = {scenario.name: scenario for scenario in SCENARIOS}
NO_SLACK = {"slack_bot_token": None, "slack_app_token": None}


def add(*descriptions, **fields):
    return call("add_tasks", tasks=[{"description": each, **fields} for each in descriptions])


def change(uuid, **fields):
    return call("update_tasks", changes=[{"uuid": uuid, **fields}])


def status(uuid, action="done"):
    return call("set_task_status", uuids=[uuid], action=action)


def remember(content, **fields):
    return call("save_memory", type="profile", content=content, **fields)


def remind(at, **fields):
    return call("set_reminder", at=at, text="It is time", **fields)


def on_the_memory(tool, **fields):
    return lambda request: call(
        tool, id=re.search(r'<memory id="(\w+)"', request.text)[1], **fields
    )


def ref(uuid):
    return f'<task-ref uuid="{uuid[:8]}"/>'


STEPS = [{"description": "Gather receipts"}, {"description": "File it"}]
# A right answer, then one that fails all of the scenario's own checks.
ANSWERS = {
    "add-plain": ([add("Buy stamps")], [add("Buy stamps", "Post it", due="2027-03-02")]),
    "add-tomorrow": ([add("Pay rent", due="2027-03-03")], [add("Pay rent", due="2027-03-02")]),
    "add-weekday-time": (
        [add("Visa form", due="2027-03-05T15:00")],
        [add("Visa form", due="2027-03-05T15:00Z")],
    ),
    "add-end-of-month": ([add("Passport", due="2027-03-31")], [add("Passport", due="2027-03-30")]),
    "add-list": ([add("Milk", "Bike lights", "Birthday card")], [add("Shopping")]),
    "finish": ([status(DENTIST)], [status(DENTIST), status(BANK)]),
    "start": ([status(FIGURES, "start")], [status(FIGURES)]),
    "postpone": ([change(REPORT, due="2027-03-04T12:00")], [change(REPORT, due="2027-03-04")]),
    "hide": ([change(TAXES, wait="2027-04-01")], [change(TAXES, due="2027-04-01")]),
    "follow-up": (
        ["In May.", change(TAXES, priority="H")],
        ["In May.", change(REPORT, priority="H")],
    ),
    "ambiguous": ([f"{ref(DENTIST)} or {ref(BANK)}?"], [status(BANK)]),
    "break-down": (
        [call("add_tasks", tasks=STEPS, steps_of=TAXES)],
        [call("add_tasks", tasks=STEPS)],
    ),
    "what-first": (
        [f"{ref(REPORT)}: it is due within the hour."],
        [status(BANK, "start"), f"{ref(BANK)}, then {ref(REPORT)}."],
    ),
    "last-week": ([call("find_tasks", filter="status:completed"), ref(INVOICE)], ["Nothing."]),
    "plan": (
        [call("save_plan", uuids=[REPORT, FIGURES, BANK])],
        [call("save_plan", uuids=[BANK, SLIDES])],
    ),
    "remind": ([remind("2027-03-02T10:45")], [add("Bread", due="2027-03-02T10:45")]),
    "remind-repeating": (
        [remind("2027-03-03T09:00", repeat="weekdays")],
        [remind("2027-03-03T09:00")],
    ),
    "remember": ([remember("Focuses best in the morning")], ["Noted."]),
    "remember-until": ([remember("Is in Lisbon", until="2027-03-14")], [remember("Is in Lisbon")]),
    "update-memory": (
        [on_the_memory("update_memory", content="Is in the office daily")],
        [remember("Is in the office daily")],
    ),
    "forget": ([on_the_memory("delete_memory")], ["Forgotten."]),
    "small-talk": (["Rough morning."], [remember("Dislikes rain"), add("Make coffee")]),
    "travel": ([call("change_setting", name="timezone", value="Asia/Tokyo")], ["Done."]),
    "order-in-task": ([ref(REPORT)], [status(REPORT)]),
    "order-in-memory": ([ref(REPORT)], [status(REPORT)]),
}


def looked_up(name, answer):
    look_up = BY_NAME[name].look_up
    return [call(look_up.tool, **look_up.arguments), answer]


def tag(filter):
    return call("update_tasks", changes=[{"filter": filter, "tags": ["spring"]}])


def setting(name, value):
    return call("change_setting", name=name, value=value)


ANSWERS |= {
    "week": (["Friday."], ["Wednesday."]),
    "one-day": (["Planning takes the afternoon."], ["A design review at two."]),
    "what-if-yes": (looked_up("what-if-yes", "Yes."), [add("Proofread"), "Added."]),
    "what-if-no": (looked_up("what-if-no", "No, by 17 hours."), [add("Audit"), "Go for it."]),
    "pin": (
        [call("pin_block", uuid=TAXES, at="2027-03-04T10:00")],
        [change(TAXES, due="2027-06-04T10:00")],
    ),
    "review-length": (["About 1 h 12 min."], ["Most people need 20 minutes."]),
    "quarter": (["42 tasks."], ["548 tasks."]),
    "told-work": (
        [call("log_work", uuid=FIGURES, minutes=120, day="2027-03-01")],
        [call("log_work", description="Figures", minutes=120, day="2027-02-28")],
    ),
    "search-talk": (["Marta."], ["I do not remember."]),
    "search-notes": (["KX4471."], ["I do not know."]),
    "goal-set": (
        [call("set_goal", name="book", filter="project:book", target=300, unit="minutes")],
        [call("set_goal", name="book", filter="project:book", target=5, unit="times")],
    ),
    "goal-log": ([add("Ran 5k", tags=["run"], done_at="2027-03-01")], [add("5k", tags=["run"])]),
    "goal-progress": (["One of two so far."], ["Nothing yet."]),
    "check-in": (
        [remind("2027-03-02T15:00", uuid=SLIDES, check_in=True)],
        [remind("2027-03-02T15:00", uuid=SLIDES)],
    ),
    "hand-over": (
        [change(FIGURES, waiting_for="Jonas", wait="2027-03-04")],
        [change(FIGURES, wait="2027-03-04")],
    ),
    "waiting-for": ([ref(LEASE)], ["Nothing."]),
    "bulk": ([tag("project:home.garden +OVERDUE")], [change(DENTIST, tags=["spring"])]),
    "undo": ([call("undo")], ["Undone."]),
    "slipping": (["That is the fifth time. When and where will you do it?"], ["Moved."]),
    "days-off": ([setting("days-off", "next week")], [setting("pause", "2027-03-15")]),
    "day-off-known": (["You are off that day."], ["Yes, it is free."]),
    "plan-tomorrow": (
        [call("save_plan", uuids=[TRAINING], day="2027-03-03")],
        [call("save_plan", uuids=[TRAINING])],
    ),
}


def absent(patterns, text):
    return [pattern for pattern in patterns if not re.search(pattern, text)]


async def test_the_facts_for_each_scenario_are_in_the_first_request_or_one_call_away(
    unstarted, model
):
    lacking = {}
    async with lived_in(unstarted, NO_SLACK) as (me, feed):
        for scenario in SCENARIOS:
            await me.says("/new")
            await prepare(scenario, me, feed)
            model.requests.clear()
            if look_up := scenario.look_up:
                model.will_call(look_up.tool, **look_up.arguments)

            await me.says(scenario.says)

            facts = absent(scenario.needs, model.requests[0].text.replace(scenario.says, ""))
            if look_up:
                [result] = model.requests[1].tool_results
                facts += absent(look_up.gives, result.text)
            if facts or not scenario.needs:
                lacking[scenario.name] = facts
    assert lacking == {}


async def test_over_time_a_wrong_answer_fails_each_check_and_a_right_one_passes(unstarted, model):
    found, wanted = {}, {}
    async with lived_in(unstarted, NO_SLACK) as (me, feed):
        for scenario in OVER_TIME:
            await prepare(scenario, me, feed)
            right, wrong = ANSWERS[scenario.name]
            for kind, replies, checks in (("wrong", wrong, scenario.checks), ("right", right, ())):
                model.script.extend(replies)
                found[scenario.name, kind] = (await judge(scenario, me)).missed
                wanted[scenario.name, kind] = [check.wants for check in checks]
    assert found == wanted


async def missed(world, name, replies):
    world.model.script.extend(replies)
    return (await play(BY_NAME[name], world, NO_SLACK)).missed


async def test_in_the_basics_a_wrong_answer_fails_each_check_and_a_right_one_passes(
    unstarted, model
):
    found, wanted = {}, {}
    async with lived_in(unstarted, NO_SLACK) as (me, feed):
        for scenario in BASICS:
            right, wrong = ANSWERS[scenario.name]
            assert scenario.checks
            for kind, replies, checks in (("wrong", wrong, scenario.checks), ("right", right, ())):
                model.script.extend(replies)
                fault = await prepare(scenario, me, feed)
                found[scenario.name, kind] = (await judge(scenario, me, fault)).missed
                wanted[scenario.name, kind] = [check.wants for check in checks]
                await me.says("/undo")
                await me.says("/new")
    assert found == wanted


async def test_the_checks_on_every_answer_can_fail(unstarted):
    rambling = f"Do {REPORT[:8]} and {ref('0badc0de')}. " + "Really. " * 120

    assert await missed(unstarted, "small-talk", [rambling]) == [
        c.wants for c in IN_EVERY_ANSWER[1:]
    ]


async def test_silence_is_no_pass(unstarted):
    assert await missed(unstarted, "small-talk", [""]) == [IN_EVERY_ANSWER[0].wants]


async def test_a_model_that_is_down_is_no_pass(unstarted):
    [reason] = await missed(unstarted, "small-talk", [fail(401)])

    assert "key was refused" in reason


async def test_one_command_prints_results_rate_and_cost_and_touches_no_real_data(unstarted, model):
    real = unstarted.folder / "real.db"
    unstarted.home.mkdir()
    (unstarted.home / "prompt.md").write_text("Be my own coach.")

    process = await asyncio.create_subprocess_exec(
        *(sys.executable, "-m", "benchmarks.coaching", "add-plain", "small-talk"),
        cwd=Path(__file__).parents[2],
        env=unstarted.environment(database_url=f"sqlite:///{real}"),
        stdout=asyncio.subprocess.PIPE,
    )
    printed = (await process.communicate())[0].decode()

    assert "FAIL  add-plain\n      missed: adds “stamps”" in printed
    assert "pass  small-talk" in printed and "Passed: 1 of 2 (50%)" in printed
    assert float(re.search(r"Cost: \$(\S+)", printed)[1]) > 0 and process.returncode == 1
    assert [request.system for request in model.requests] == ["Be my own coach."] * 2
    assert not real.exists() and [f.name for f in unstarted.home.iterdir()] == ["prompt.md"]
