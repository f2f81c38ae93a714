import asyncio

from harness.dispatch.answers import Answers
from harness.inbox.lanes import Lanes


async def test_retry_works_as_soon_as_it_shows(world, me, model, monkeypatch):
    await world.app.coach.agent.load()
    is_tapped = asyncio.Event()
    retry, follow_up = Lanes.wait_until_finished, Answers.follow_up

    async def noted_retry(*arguments):
        is_tapped.set()
        return await retry(*arguments)

    async def slow_follow_up(*arguments, **options):
        await is_tapped.wait()
        await follow_up(*arguments, **options)

    monkeypatch.setattr(Lanes, "wait_until_finished", noted_retry)
    monkeypatch.setattr(Answers, "follow_up", slow_follow_up)
    model.will_fail(401)
    await me.sends("Hello")

    failed = await me.sees("key was refused")
    await me.presses("Retry", on=failed)

    assert me.chat[-1].text.endswith("OK."), me.toasts
