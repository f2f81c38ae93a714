import pytest

from tests.adapters.support import RecordingIntake, listening


@pytest.fixture
async def intake(server, surface):
    intake = RecordingIntake()
    async with listening(surface, intake):
        await server.connected()
        yield intake
