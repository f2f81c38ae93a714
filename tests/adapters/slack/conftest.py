import pytest

from adapters.slack.surface import SlackSurface
from tests.adapters.support import COMMANDS, NOW
from tests.standins import FakeSlack


@pytest.fixture
async def server():
    async with FakeSlack() as server:
        yield server
    assert server.violations == []


@pytest.fixture
def user(server):
    return server.user("U7", tz="Europe/Berlin")


@pytest.fixture
async def surface(server, user):
    surface = SlackSurface(server.bot_token, server.app_token, server.url, lambda: NOW, COMMANDS)
    yield surface
    await surface.close()
