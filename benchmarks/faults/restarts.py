"""The process stops, or a second one starts."""

import asyncio
import time

from benchmarks.faults.stage import ADDED, PLAN, SEND, WAIT, Stage, added
from tests.standins import eventually
from tests.standins.model_replies import call

TERM_SECONDS = 10


async def downtime(stage: Stage) -> str:
    stage.model.default = lambda asked: " ".join(
        f"Got {word}." for word in ("alpha", "bravo", "charlie") if word in asked.last_user_text
    )
    await stage.open()
    await stage.stop()
    for user in stage.pair:
        for word in ("alpha", "bravo", "charlie"):
            await user.sends(word)
    await stage.start()
    for user in stage.pair:
        await stage.sees(user, "Got charlie.")
    await stage.stop()
    await stage.start()
    for user in stage.pair:
        await stage.goes_on(user)
        said = " ".join(message.text for message in stage.holding(user, "Got "))
        assert said == "Got alpha. Got bravo. Got charlie.", f"{user.platform}: {said}"
    return "3 messages on each platform answered in order, and not again after another restart"


async def overtaken(stage: Stage) -> str:
    """A live Slack message is answered while history is out of reach, and then comes a crash."""
    stage.model.default = lambda asked: f"Got {'missed' * ('missed' in asked.last_user_text)}."
    await stage.open()
    user, _ = stage.on("slack")
    await stage.stop()
    await user.sends("missed")
    stage.slack.fail_next("conversations.history", 503, times=10_000)
    await stage.start()
    await stage.ask(user, "live")
    await stage.unwell("slack")
    await stage.join()
    await stage.kill()
    stage.slack.clear_failures()
    await stage.start()
    await stage.sees(user, "Got missed.", 20)
    return "the live message answered at once, the missed one after the restart"


async def killed_around_pushes(stage: Stage) -> str:
    await stage.open()
    for user in stage.pair:
        await stage.plan_falls_due(user)
    for user in stage.pair:
        await stage.sees(user, PLAN)
    await stage.join()
    await stage.kill()
    await stage.start()
    for user in stage.pair:
        server, method = getattr(stage, user.platform), SEND[user.platform]
        server.fail_next(method, 502, times=10_000)
        tries = len(server.calls_to(method))
        await stage.reminder_falls_due(user, "stretch")
        await server.call(method, tries + 1, WAIT)
    await stage.kill()
    stage.telegram.clear_failures()
    stage.slack.clear_failures()
    await stage.start()
    for user in stage.pair:
        await stage.sees(user, "⏰ stretch")
        await stage.goes_on(user)
        counts = [len(stage.holding(user, words)) for words in (PLAN, "⏰ stretch")]
        assert counts == [1, 1], f"{user.platform}: plans and reminders: {counts}"
    return "one plan and one reminder on each platform"


async def second_run(stage: Stage) -> str:
    await stage.open()
    second = await asyncio.create_subprocess_exec(
        *stage.command(), env=stage.environment(), cwd=stage.folder, stderr=asyncio.subprocess.PIPE
    )
    try:
        complaint = (await asyncio.wait_for(second.communicate(), WAIT))[1].decode()
    except TimeoutError:
        second.kill()
        await second.wait()
        raise AssertionError("The second `coach run` kept running.") from None
    assert second.returncode and "already" in complaint, complaint
    assert "Traceback" not in complaint, complaint
    await stage.well()
    for user in stage.pair:
        await stage.goes_on(user)
    return "the second ends at once and says why; the first goes on"


async def sigterm_in_turn(stage: Stage) -> str:
    """Each turn has written, and then the model stalls. Telegram's sends hang as well."""
    release = asyncio.Event()

    async def stall(asked):
        if not asked.tool_results:
            return call("add_tasks", tasks=[{"description": "handed over"}])
        await release.wait()
        return "All done."

    stage.model.default = stall
    await stage.open()
    for user in stage.pair:
        await user.sends("Add it")
    await stage.model.request(4, WAIT)
    stage.telegram.fail_next("sendMessage", "hang", times=10)
    await stage.pair[0].acked(await stage.pair[0].sends("/usage"), WAIT)
    seconds = await _terminate(stage)
    release.set()
    stage.telegram.clear_failures()
    await stage.start()
    for user in stage.pair:
        await stage.sees(user, added("handed over"))
        await stage.join()
        assert len(stage.holding(user, "All done.")) == 1, user.transcript()
        assert stage.writes(user, "handed over") == 1, "The write was repeated."
    await stage.sees(stage.pair[0], "Today: $")
    return f"ended in {seconds:.1f} s; the next start finished both turns, with one write each"


async def sigterm_in_write(stage: Stage) -> str:
    await stage.open()
    user, held = stage.pair[0], stage.folder / "held"
    wait = f'touch "{held}"; while [ -e "{held}" ]; do sleep 0.1; done'
    hook = stage.hook(user, "on-add.10-slow", f'read -r task; {wait}; printf "%s\\n" "$task"')
    await user.sends("/add slowly")
    await eventually(held.exists, WAIT)
    try:
        seconds = await _terminate(stage)
    finally:
        hook.unlink()
        held.unlink()
    await stage.start()
    await stage.sees(user, f"{ADDED} slowly")
    assert await stage.statuses(user, "slowly") == ["pending"] and stage.writes(user, "slowly") == 1
    return f"ended in {seconds:.1f} s; the write landed once, and the next start reported it"


async def _terminate(stage: Stage) -> float:
    began = time.perf_counter()
    code = await stage.stop()
    seconds = time.perf_counter() - began
    assert code == 0 and seconds < TERM_SECONDS, f"Exit code {code} after {seconds:.1f} s."
    return seconds
