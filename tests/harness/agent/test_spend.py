import re

import pytest

from harness.agent.runtimes.runtime import usage_of
from harness.agent.spend import priced
from harness.messages.events import Usage


def test_cache_reads_and_writes_have_their_own_prices():
    used = Usage(1_000_000, 100_000, 2_000_000, 400_000)

    assert priced(used, "claude-sonnet-5-6").dollars == pytest.approx(2 + 1 + 0.2 + 1)
    assert priced(used, "a-local-model").dollars is None


@pytest.mark.parametrize(
    ("split", "dollars"),
    [
        ({"ephemeral_5m_input_tokens": 600_000, "ephemeral_1h_input_tokens": 400_000}, 3.1),
        (None, 4),
    ],
)
def test_each_cache_life_has_its_price_and_an_unsplit_write_has_the_higher(split, dollars):
    counts = {"cache_creation_input_tokens": 1_000_000, "cache_creation": split}

    used = usage_of(counts, has_long_cache=True)

    assert priced(used, "claude-sonnet-5-6").dollars == pytest.approx(dollars)


async def test_usage_counts_every_call_of_every_turn(me, model, world):
    model.will_call("find_tasks", filter="")
    await me.says("one")
    await world.passes(days=1)
    await me.says("two")

    today, month = re.findall(
        r"(\d) turns?, ([\d,]+) tokens in \(([\d,]+) from", (await me.says("/usage")).text
    )

    def sent(requests):
        return (
            f"{sum(v or 0 for r in requests for k, v in r.usage.items() if 'input_tokens' in k):,}"
        )

    assert today[:2] == ("1", sent(model.requests[2:]))
    assert month[:2] == ("2", sent(model.requests)) and month[2] != "0"


async def test_at_the_days_limit_only_the_model_stops(unstarted, model):
    world = await unstarted.start(
        coach_daily_budget=0.001, coach_allowed_users="telegram:7,telegram:8"
    )
    user = await world.telegram.arrives()
    await user.has("Pay rent")
    await user.says("hello")
    spent = (await user.says("/usage")).text

    notice = await user.says("more")
    await world.restart()
    again = await user.says("and more")

    assert "midnight" in notice.text and "COACH_DAILY_BUDGET" in notice.text
    assert "COACH_DAILY_BUDGET" not in again.text and len(model.requests) == 1
    assert (await user.says("/usage")).text == spent
    await user.presses("Done", on=await user.says("/today"))
    assert await user.pending() == []
    assert "OK." in (await world.someone("telegram:8").says("hello")).text
    await world.reaches("2027-03-03T00:01")
    assert (await user.says("a new day")).text == "OK."
