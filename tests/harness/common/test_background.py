import asyncio

from harness.common.background import Background


async def test_work_that_is_asked_for_after_a_stop_never_runs():
    background, ran = Background(), []

    async def work():
        ran.append(True)

    await background.start(work())
    await background.stop()
    await asyncio.wait([background.start(work())])
    assert ran == [True]
