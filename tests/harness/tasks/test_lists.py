import asyncio
import shutil
import threading

import pytest

from harness.tasks.lists import THREADS


@pytest.fixture
async def two(unstarted):
    world = await unstarted.start(coach_allowed_users="telegram:7,telegram:8")
    return world.someone("telegram:7"), world.someone("telegram:8")


async def test_one_persons_stuck_calls_hold_nobody_else_up(two):
    stuck, other = [await someone.person() for someone in two]
    lists, release = two[0].world.app.home.lists, threading.Event()
    calls = [lists.call(stuck, lambda _: release.wait()) for _ in range(THREADS)]
    waiting = asyncio.gather(*calls)
    try:
        assert (await asyncio.wait_for(lists.current(other), 20)).tasks.open == []
    finally:
        release.set()
        await waiting


async def test_a_list_that_is_out_of_reach_does_not_stop_the_watch_on_the_others(two):
    broken, other = two
    for someone in two:
        await someone.says("/add Something")
    world, stamp = other.world, (await other.person()).list_stamp
    data = world.app.home.lists.wrapper(await broken.person()).paths.data
    shutil.rmtree(data)
    data.touch()
    with world.app.home.lists.wrapper(await other.person()).paths.taskrc.open("a") as taskrc:
        taskrc.write("# An edit that fires no hook.\n")

    await world.passes(minutes=1)

    assert (await other.person()).list_stamp != stamp
    assert "missing" in await broken.says("/tasks")
