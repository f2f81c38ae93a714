import asyncio

from harness.common.in_order import InOrder


async def work(order, steps, name, awaited):
    async with order.place():
        steps.append(f"{name} begins")
        await awaited()
        steps.append(f"{name} ends")


async def test_each_ends_before_the_next_begins():
    order, steps = InOrder(60), []
    await asyncio.gather(*(work(order, steps, name, lambda: asyncio.sleep(0)) for name in "ab"))
    assert steps == ["a begins", "a ends", "b begins", "b ends"]


async def test_one_that_hangs_holds_up_no_other():
    order, steps = InOrder(0.01), []
    hung = asyncio.create_task(work(order, steps, "a", asyncio.Event().wait))
    await asyncio.create_task(work(order, steps, "b", lambda: asyncio.sleep(0)))
    hung.cancel()
    await asyncio.wait([hung])
    await work(order, steps, "c", lambda: asyncio.sleep(0))
    assert steps == ["a begins", "b begins", "b ends", "c begins", "c ends"]
