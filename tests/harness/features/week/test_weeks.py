"""The schedule of a lived-in list."""

from harness.features.week.tools import week_context
from tests.desk import sit_down
from tests.lived_in import BLOCKER, DEADLINE, move_in


async def test_a_blocker_gets_its_time_first_and_an_unchanged_week_is_kept(unstarted):
    desk = await sit_down(unstarted)
    await move_in(desk)
    weeks = desk.world.app.coach.weeks
    week = await weeks.of(await desk.actor())
    slots = [slot for day in week.days for slot in day.slots]
    titles = [slot.task.description for slot in slots]
    assert titles.index(BLOCKER) < titles.index(DEADLINE)
    assert await weeks.of(await desk.actor()) is week

    tasks = await desk.world.app.coach.tasks.list_of(await desk.actor())
    outlook = await weeks.outlook(await desk.actor())
    assert week_context(outlook, tasks) == week_context(week, tasks)
    assert len(outlook.tasks) < len(week.tasks)
