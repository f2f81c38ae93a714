"""Work that nobody is waiting for."""

import asyncio
from functools import partial

from harness.common import spare_time
from harness.common.spare_time import SpareTime
from harness.outbox.pacing import Pacer


async def test_work_waits_for_a_busy_answer_but_not_for_one_that_only_waits(monkeypatch):
    monkeypatch.setattr(spare_time, "MAX_WAIT_SECONDS", 60)
    # All the time that passes counts as worked, however busy the machine is.
    monkeypatch.setattr(spare_time.time, "process_time", spare_time.time.monotonic)
    pacer, started, ended = Pacer(enabled=True), asyncio.Queue(), asyncio.Event()
    spare = SpareTime(pacer.yield_to_answers)

    async def work(name):
        started.put_nowait(name)
        await ended.wait()

    with pacer.answering():
        runs = asyncio.gather(*(spare.run(partial(work, name)) for name in "ab"))
        await asyncio.sleep(5 * spare_time.SAMPLE_SECONDS)
        assert started.empty()
        monkeypatch.setattr(spare_time.time, "process_time", lambda: 0)
        async with asyncio.timeout(10):
            assert [await started.get(), await started.get()] == ["a", "b"]
    ended.set()
    await runs
