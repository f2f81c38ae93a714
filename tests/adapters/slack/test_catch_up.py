import pytest

from adapters.slack.ids import time_of
from harness.common.ids import Account, Destination
from tests.adapters.support import RecordingIntake, listening, page
from tests.standins import eventually

ACCOUNT = Account("slack", "U7")


@pytest.fixture
async def old(server, user):
    server.socket.holds_while_down = False
    return await user.sends("answered long ago")


@pytest.fixture
def missed(old):
    intake = RecordingIntake()
    intake.heard = {ACCOUNT: time_of(old.id)}
    return intake


async def test_downtime_is_read_back_in_order_with_threads_and_edits(surface, user, old, missed):
    await user.sends("first")
    await surface.send(Destination(ACCOUNT), page("the coach's own"))
    await user.sends("in an old thread", reply_to=old)
    await user.edits(old, "corrected")
    for number in range(250):
        await user.sends(str(number))
    async with listening(surface, missed):
        await missed.gets()

    assert missed.texts == ["first", "in an old thread", "corrected", *map(str, range(250))]
    assert missed.arrivals[1].thread == old.id
    assert [arrival.text for arrival in missed.arrivals if arrival.edited] == ["corrected"]


async def test_a_live_message_does_not_overtake_missed_ones(server, surface, user, missed):
    await user.sends("missed")
    server.socket.holds_while_down = True
    live = await user.sends("live")
    async with listening(surface, missed):
        await user.acked(live)

    assert missed.texts == ["missed", "live"]


async def test_every_new_socket_catches_up(server, surface, user, missed):
    async with listening(surface, missed):
        await server.call("conversations.history")
        server.disconnect(warn=False)
        await user.sends("between sockets")

        assert (await missed.gets()).text == "between sockets"


@pytest.mark.parametrize("error", [429, 503])
async def test_history_is_asked_for_again_from_the_same_mark(server, surface, user, missed, error):
    last = await user.sends("missed")
    server.fail_next("conversations.history", error)
    async with listening(surface, missed):
        await server.call("conversations.history")
        missed.heard = {ACCOUNT: time_of(last.id)}
        server.disconnect()

        assert (await missed.gets()).text == "missed"
        await eventually(lambda: surface.fault is None)


async def test_someone_who_has_left_holds_up_nobody(surface, user, missed):
    sent = await user.sends("missed")
    missed.heard[Account("slack", "UGONE")] = time_of(sent.id)
    async with listening(surface, missed):
        assert (await missed.gets()).text == "missed"
        assert surface.fault is None
