import pytest

from tests.harness.support import order


async def panel_of(user):
    if user.platform == "slack":
        await user.after(user.opens_home())
        return user.home
    await user.says("/help")
    return user.pinned


async def test_the_panel_groups_tasks_and_follows_taps_the_shell_and_the_clock(user, world):
    names = ["Writing", "Dentist", "Rent", "Later", "Sooner", "Someday"]
    *_, someday, _ = await user.has(
        {"description": "Writing", "start": "2027-03-02T09:30"},
        {"description": "Rent", "due": "2027-03-01"},
        {"description": "Dentist", "due": "2027-03-02T15:00"},
        {"description": "Sooner", "due": "2027-03-10"},
        {"description": "Later", "due": "2027-03-20", "priority": "H"},
        "Someday",
        {"description": "Hidden", "wait": "2027-04-01"},
    )
    panel = await panel_of(user)
    assert order(panel, *names, "Hidden") == names
    groups = ["Active · 1", "Today · 1", "Just overdue · 1", "High priority · 1", "Upcoming · 1"]
    assert order(panel, *groups) == groups

    await user.presses("Stop", on=panel)
    assert "Active" not in panel
    await user.presses("Done", on=panel)
    assert "Today" not in panel and "Dentist" not in await user.pending()
    await world.reaches("2027-03-10T10:00")
    assert "Today · 1" in panel and "Backlog · 1" in panel
    await user.shell(someday, "modify", "start:2027-03-10T09:00")
    await user.until(lambda: "Active · 1" in panel)


async def test_the_panel_switches_by_project_and_pages(user):
    await user.has(*(f"Job {n}" for n in range(9)), project="work.api")
    await user.has("Sand the table", project="workshop")
    panel = await panel_of(user)
    await user.presses("work", on=panel)
    assert "Your tasks · work" in panel and "Page 1 of 2" in panel
    await user.presses("Next", on=panel)
    assert panel.text.count("Job") == 1 and "Sand" not in panel
    await user.presses("Done", on=panel)
    assert "page" not in panel and "Any time · 8" in panel
    await user.presses("All", on=panel)
    assert "Any time · 9" in panel


@pytest.mark.parametrize("letter", ["&", "🦆"])
async def test_the_longest_titles_leave_the_panel_one_message(user, letter):
    fields = {"project": letter * 70, "priority": "H", "due": "2027-03-01T15:00"}
    await user.has(*(f"{n} {letter * 300}" for n in range(9)), **fields)
    panel = await panel_of(user)
    await user.presses("Start", on=panel)
    assert panel.text.startswith("Your tasks") and "＋ Add a task" in panel.labels
    assert "Started" in panel
    while "More…" in panel.labels:
        await user.opens_more(panel)
    assert "Memory" in panel.labels


async def test_a_filter_button_opens_the_panel_on_that_filter(user, model):
    await user.has({"description": "Report", "project": "work", "due": "2027-03-01"}, "Shopping")
    panel = await panel_of(user)
    model.will_say('<task-filter filter="project:work +OVERDUE">Late at work</task-filter>')
    listed = await user.presses("Late at work", on=await user.says("what is late?"))
    for message in (panel, listed):
        assert order(message, "Report", "Shopping") == ["Report"]


async def test_telegram_keeps_one_pin_which_panel_brings_to_the_end_of_the_chat(me, world):
    assert me.pinned is None
    await me.says("/add Call Bo")
    first = me.pinned
    await world.restart()
    await me.says("/add Pay rent")
    assert me.pins == [first] and "Pay rent" in first and first.silent

    await me.says("/panel /rent/")
    assert first.deleted and me.pins == [me.messages[-1]] and "Call Bo" not in me.pinned
    await me.says("/panel")
    assert "Call Bo" in me.pinned
