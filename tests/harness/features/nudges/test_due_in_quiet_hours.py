import pytest

from tests.harness.support import pushes_at, sets


@pytest.mark.parametrize("due", ["2027-03-02T23:58", "2027-03-03T07:00"])
async def test_a_task_due_in_quiet_hours_is_announced_before_they_begin(me, due):
    await sets(me, "quiet 22:00-07:00")
    await me.has("Send the form", due=due)
    assert not any("Snooze" in push.labels for push in await pushes_at(me, "2027-03-02T21:44"))
    (nudge,) = await pushes_at(me, "2027-03-02T21:45")
    assert "Snooze" in nudge.labels and "Send the form" in nudge
