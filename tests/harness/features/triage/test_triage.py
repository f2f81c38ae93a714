from collections import Counter

from harness.features.triage.backlog import backlog
from tests.lived_in import move_in


def late(*names, **fields):
    return [{"description": name, "due": "2027-01-10"} | fields for name in names]


async def test_sixty_long_overdue_tasks_take_under_twenty_taps(desk, model):
    await move_in(desk)
    assert "Triage" in (await desk.says("/today")).labels
    triage, taps, sent = await desk.says("/triage"), 0, len(desk.chat)
    assert "Missed repeats" in triage and not any("Someday" in each for each in triage.labels)
    while "was due" in triage:
        assert len(triage.labels) <= 16 and (taps := taps + 1) < 20
        assert "No room" not in triage
        await desk.presses("Keep", on=triage)
    actor = await desk.actor()
    stale = [t for t in backlog(await desk.service.list_of(actor), actor.now) if not t.due]
    assert f"Triage: {len(stale)} to go" in triage
    assert len(desk.chat) == sent and model.requests == []


async def test_each_decision_can_be_undone_and_none_comes_round_again(desk):
    imported = late("Issue", project="home", githuburl="https://example.com/1")
    await desk.has(*imported, *late("Loft", "Keys", "Hedge", project="home"))
    before, triage = await desk.records(), await desk.says("/triage")
    for label in ("Done", "Drop", "Keep", "Someday"):
        await desk.presses(label, on=triage)
        assert "1 to go" in triage and "Another tool copies these from github" in triage
        await desk.presses("Undo", on=triage)
        assert "4 to go" in triage and await desk.records() == before

    await desk.presses("Pick 2", on=triage)
    await desk.presses("Someday", on=triage)
    assert "Keep all 2" in triage.labels
    someday = await desk.says("/tasks someday")
    assert "1 task" in someday and "hidden until someday" in someday and "was due" not in someday
    await desk.presses("Keep", on=triage)
    assert "1 to go" in await desk.says("/triage")
    await desk.world.passes(days=31)
    assert "3 to go" in await desk.says("/triage")


async def test_a_group_is_spread_over_working_days_that_have_room(desk):
    await desk.has(*late(*"ABCD", project="a", estimate="PT3H"), *late("E", "F", estimate="PT3H"))
    triage = await desk.says("/triage")
    await desk.presses("Spread all 4", on=triage)
    await desk.presses("all 2", on=triage, index=1)
    assert "Nothing is left" in triage
    actor = await desk.actor()
    days = Counter(task.due for task in (await desk.service.list_of(actor)).open)
    assert days.total() == 6 and max(days.values()) <= 2
    assert all(day > actor.now.date() and day.weekday() < 5 for day in days)


async def test_a_task_that_changed_since_it_was_shown_is_left_alone(desk):
    moved, _ = await desk.has(*late("Loft", "Keys", project="home"))
    triage = await desk.says("/triage")
    as_shown = triage.state
    await desk.update(moved, priority="H")
    await desk.presses("Drop all 2", on=as_shown)
    assert await desk.pending() == ["Loft"] and "Left 1 task alone" in triage


async def test_triage_keeps_to_the_scope_and_to_read_only_mode(desk):
    await desk.has(*late("Report", project="work"), *late("Loft", "Keys", project="home"))
    actor = await desk.actor(within="work")
    (command,) = [view for view in desk.world.app.coach.features.views if view.name == "triage"]
    assert [chip.title for chip in (await command.build(actor)).chips()] == ["Report"]

    triage = await desk.says("/triage")
    as_shown, desk.service.is_read_only = triage.state, True
    await desk.presses("Drop", on=as_shown)
    assert len(await desk.pending()) == 3
    assert "read-only" in triage and not any("Drop" in label for label in triage.labels)


async def test_a_task_that_is_with_someone_is_not_said_to_lack_room(desk):
    await desk.has(*late("Quote", waitingfor="Jonas"))
    triage = await desk.says("/triage")
    assert "waiting for Jonas" in triage and "No room" not in triage
