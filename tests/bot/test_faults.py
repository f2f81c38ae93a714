"""A short seeded part of `python -m benchmarks.faults`, on a real `coach run`.

Each scenario holds its own assertions.
"""

import pytest

from benchmarks.faults import kills, platforms, restarts
from benchmarks.faults.stage import play

KILLS = 4
"""One each in a turn, a tap, a command and a push, with both platforms at work."""

pytestmark = pytest.mark.timeout(300)


async def test_kills_lose_no_message_and_repeat_no_write(tmp_path):
    seen = await kills.kill_at_random(kills.Series(KILLS, coaches=1, sdk_share=0), tmp_path)

    assert seen.startswith(f"{KILLS} kills inside the work")


async def test_kills_around_pushes_leave_one_plan_and_one_reminder(tmp_path):
    await play(restarts.killed_around_pushes, tmp_path)


async def test_slack_works_and_healthz_tells_while_telegram_recovers_unaided(tmp_path):
    await play(platforms.telegram_never_starts, tmp_path)


async def test_a_missed_slack_message_outlasts_a_live_one_and_a_crash(tmp_path):
    await play(restarts.overtaken, tmp_path)
