import pytest

from harness.agent.runtimes import api


@pytest.fixture(autouse=True)
def _no_pauses(monkeypatch):
    monkeypatch.setattr(api, "FIRST_PAUSE_SECONDS", 0)


@pytest.fixture(params=["api", "agent-sdk"])
def runtime(request):
    return request.param


@pytest.fixture
async def world(unstarted, runtime):
    await unstarted.start(coach_runtime=runtime, slack_bot_token=None, slack_app_token=None)
    await unstarted.app.coach.agent.load()
    return unstarted
