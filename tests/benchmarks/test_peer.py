import shutil
from datetime import timedelta

import pytest

from benchmarks.peer.asks import A_DAY, EVERYDAY, Asker
from benchmarks.peer.coach import Coach
from benchmarks.peer.days import MONDAY, dollars
from tests.lived_in import lived_in_tasks


@pytest.mark.parametrize("seed", range(3))
def test_a_week_asks_for_no_change_twice(seed):
    asker = Asker(lived_in_tasks(MONDAY, seed), MONDAY, seed)
    asks = [asker.ask(kind) for kind in A_DAY * 7]
    subjects = [ask.subject for ask in asks if ask.kind in EVERYDAY]
    assert len(set(subjects)) == len(subjects) == 56


def test_each_kind_of_token_has_its_own_price():
    written = {"ephemeral_5m_input_tokens": 100, "ephemeral_1h_input_tokens": 10}
    counts = {"input_tokens": 1000, "cache_read_input_tokens": 10_000, "output_tokens": 1}
    assert dollars(counts | {"cache_creation": written}) == pytest.approx(3300e-6)


@pytest.mark.skipif(not shutil.which("cc"), reason="needs a C compiler")
async def test_the_coach_and_its_taskwarrior_live_on_the_moved_clock(tmp_path):
    async with Coach(tmp_path, 0, start=MONDAY + timedelta(hours=9)) as bot:
        bot.give_lists()
        await bot.start()
        bot.clock.set(MONDAY + timedelta(hours=15))
        ask = bot.asker.ask("finish")
        await bot.check(ask, exchange := await bot.answer(ask))

        assert "15:00" in exchange.requests[0].last_user_text
        assert (await bot.tasks(ask.uuid))[0]["end"].startswith("20270301T14")
        assert (await bot.shell("calc", "now")).startswith("2027-03-01T15")
        price = sum(dollars(request.usage) for request in bot.model.requests)
        assert await bot.stated_dollars() == pytest.approx(price, abs=0.0001)
