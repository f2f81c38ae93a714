import json
from pathlib import Path

CASES = json.loads((Path(__file__).parents[2] / "cases/phrases.json").read_text("utf-8"))
MORE = ["Order Invoice 1042", "e-mail Bo", "Monday minutes", "Ring Søren (urgent)", "Get it done"]
SEARCHES = {
    "Order Invoice 1042": ["Order Invoice 1042"],
    "1042": ["Order Invoice 1042"],
    "email bo": ["e-mail Bo"],
    "E-MAIL bo": ["e-mail Bo"],
    "cafe": ["Café: reserve table"],
    "Café: reserve": ["Café: reserve table"],
    "soren (urgent": ["Ring Søren (urgent)"],
    "PHONE": ["Call mum"],
    "work": ["Learn C++", "Send Q1 report"],
    "Monday minutes": ["Monday minutes"],
    "get it done": ["Get it done"],
    "what's due tomorrow?": ["Book taxi to airport"],
    "tuesday": ["Call mum", "Zahnarzt anrufen für Jörg"],
    "1 March": ["Don't forget passport"],
    "next week": ["Zahnarzt anrufen für Jörg"],
    "travel this week": ["Book taxi to airport", "Don't forget passport"],
    "due by tomorrow project:Travel": ["Book taxi to airport", "Don't forget passport"],
    "overdue or today": ["Call mum", "Don't forget passport"],
    "home no date": ["Buy birthday card"],
    "(project:home or +phone) and due.any:": ["Call mum"],
    "due yesterday work": [],
    "mum or passport overdue": ["Don't forget passport"],
    "travel today or tomorrow": ["Book taxi to airport"],
    "mum or overdue travel": ["Call mum", "Don't forget passport"],
    "invoices": ["Order Invoice 1042"],
    "taxis": ["Book taxi to airport"],
    "travel not overdue": ["Book taxi to airport"],
    "travel except the taxi": ["Don't forget passport"],
    "mum not done": ["Call mum"],
    "mum not started": ["Call mum"],
    "travel due soon": ["Book taxi to airport"],
}


async def has_the_list(me):
    for task in CASES["list"]:
        tags = [f"+{tag}" for tag in task.get("tags", ())]
        fields = [f"{name}:{task[name]}" for name in ("project", "due", "priority") if name in task]
        line = " ".join([*fields, *tags, "--", task["description"]])
        await me.says(f"/add {line}")
    await me.has(*MORE)
    return [task["description"] for task in CASES["list"]] + MORE


def cases(command):
    return [case for case in CASES["phrases"] if case["command"] == command]


async def test_a_search_finds_what_its_words_and_days_mean(me):
    titles = await has_the_list(me)
    right = {case["text"]: [case["right"], *case.get("also", ())] for case in cases("tasks")}
    wrong = {}
    for typed, answers in (right | {k: [v] for k, v in SEARCHES.items()}).items():
        shown = (await me.says(f"/tasks {typed}")).text.partition("\n")[2]
        if (found := sorted(title for title in titles if title in shown)) not in answers:
            wrong[typed] = found
    assert wrong == {}


async def test_a_search_reads_priority_missing_fields_and_custom_fields(me):
    await me.has(
        {"description": "Fix paging", "priority": "H", "project": "work", "ticket": "OPS-12"},
        "Do not disturb sign",
    )
    for typed in ("high priority", "ops-12", "except sign"):
        shown = await me.says(f"/tasks {typed}")
        assert "Fix paging" in shown and "disturb" not in shown, typed
    for typed in ("no project", "not work", "not disturb"):
        shown = await me.says(f"/tasks {typed}")
        assert "disturb sign" in shown and "Fix paging" not in shown, typed


async def test_done_acts_alone_only_on_whole_words(me):
    await has_the_list(me)
    for typed in ("tax", "Sam", "the", "C", "travel", "today", "1042", "birth card"):
        assert "Finished" not in (await me.says(f"/done {typed}")).text, typed
    assert "Book taxi" in await me.says("/done tax")
    for case in cases("done"):
        for title in case["right"]:
            assert f"Finished “{title}”" in await me.says(f"/done {case['text']}")
            assert title in await me.says("/tasks done")
            await me.says("/undo")


async def test_a_number_means_the_same_in_a_search_and_in_done(me):
    await me.has("Milk", "Room 12", "Read chapter 1")
    for command in ("/tasks", "/done"):
        in_title, by_id = await me.says(f"{command} 1"), await me.says(f"{command} 2")
        assert "chapter 1" in in_title and "Milk" not in in_title and "Room" not in in_title
        assert (await me.tasks("2"))[0]["description"] in by_id
    assert len(await me.pending()) == 3
