import pytest

from adapters.telegram.surface import TelegramSurface
from tests.adapters.support import COMMANDS, NOW
from tests.standins import FakeTelegram


@pytest.fixture
async def server():
    async with FakeTelegram() as server:
        yield server
    assert server.violations == []


@pytest.fixture
def user(server):
    return server.user(7)


@pytest.fixture
async def surface(server, user):
    surface = TelegramSurface(server.token, server.url, lambda: NOW, COMMANDS)
    yield surface
    await surface.close()
