"""The model fails."""

import asyncio

from benchmarks.faults.stage import PLAN, WAIT, Stage, added
from tests.standins.model_replies import Reply, call, fail, stop

MAX_REQUESTS = 3
MAX_TURN = 300

FAULTS: dict[str, tuple[Reply, str]] = {
    "429": (fail(429), "busy"),
    "529": (fail(529), "busy"),
    "401": (fail(401), "key was refused"),
    "no credit": (fail("no credit"), "out of credit"),
    "a cut stream": (fail("cut tool_use"), "model"),
    "a hang": (fail("hang"), "in time"),
    "a refusal": (stop("refusal"), "model"),
    "an overlong prompt": (fail("prompt is too long"), "too long"),
}
"""How the model answers, and what the person must be told."""


async def model_fails(stage: Stage, fault: Reply, told: str) -> str:
    stage.model.default = fault
    await stage.open()
    for user in stage.pair:
        await user.sends(f"Add milk, said on {user.platform}")
        await stage.goes_on(user)
        await stage.reminder_falls_due(user, "stretch")
        await stage.sees(user, "⏰ stretch")
    apologies = [await u.sees(lambda m: "Retry" in m.labels, MAX_TURN) for u in stage.pair]
    requests = len(stage.model.requests) / len(stage.pair)
    assert 1 <= requests <= MAX_REQUESTS, f"{requests} requests for one message."
    for user in stage.pair:
        await stage.plan_falls_due(user)
    for user, apology in zip(stage.pair, apologies, strict=True):
        assert told in apology, apology
        assert [m for m in user.messages if "Retry" in m.labels] == [apology], user.transcript()
        await stage.sees(user, PLAN, MAX_TURN)

    def recovered(asked):
        if asked.tool_results or "Add milk" not in asked.last_user_text:
            return "It is there."
        return call("add_tasks", tasks=[{"description": "milk"}])

    stage.model.default = recovered
    for user, apology in zip(stage.pair, apologies, strict=True):
        await user.taps("Retry", on=apology, timeout=WAIT)
        assert await stage.sees(user, added("milk")) is apology, user.transcript()
        assert (stage.writes(user, "milk"), stage.writes(user, "Never to be added")) == (1, 0)
    return (
        f"{requests:g} request{'s' * (requests != 1)}, then one message; "
        "a button, a reminder and the plan went on; Retry did the work once"
    )


async def cancel(stage: Stage) -> str:
    await stage.open()
    for number, user in enumerate(stage.pair):
        stage.model.will_wait(asyncio.Event())
        stage.model.will_say("Never seen.")
        await user.sends("Think hard")
        hung = await stage.model.request(2 * number + 1, WAIT)
        assert "Stopped." in await stage.ask(user, "/cancel")
        await stage.model.changed.until(lambda h=hung: h.abandoned, WAIT, lambda: "it still runs.")
        assert "OK." in await stage.ask(user, "Hello")
    return "the request was dropped, and the next message was answered"
