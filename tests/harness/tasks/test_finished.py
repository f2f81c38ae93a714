async def test_finished_tasks_follow_the_list_and_the_scope(desk):
    finished = desk.world.app.coach.weeks.learning.finished
    report, shed = await desk.add("Report", project="work"), await desk.add("Shed")
    await desk.press(report, "done")
    assert [task.uuid for task in await finished.of(await desk.actor())] == [report]
    await desk.press(shed, "done")
    assert len(await finished.of(await desk.actor())) == 2
    assert [task.uuid for task in await finished.of(await desk.actor(within="work"))] == [report]
