"""COACH_TASK_BIN picks the Taskwarrior, and COACH_TEST_POSTGRES a server in place of SQLite."""

import gc
import os
import re
import sys

import pytest
from hypothesis import HealthCheck, settings

from tests.desk import sit_down
from tests.world import World, fresh_database

settings.register_profile(
    "quick", derandomize=True, database=None, deadline=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("quick")

OF_THE_SHELL = re.compile(
    r"(ANTHROPIC|CLAUDE|SLACK|TELEGRAM|TASK).*|COACH_(?!TEST_|TASK_BIN).*|DATABASE_URL|PORT|DYNO|\w+_PROXY",
    re.IGNORECASE,
)
MEMORY_FOLDER = "/dev/shm"


def can_hold_temporary_folders(folder):
    """In a container it is often small, or cannot run the hooks that the tests install."""
    if not os.access(folder, os.W_OK):
        return False
    space = os.statvfs(folder)
    return space.f_bavail * space.f_frsize > 2 * 2**30 and not space.f_flag & os.ST_NOEXEC


def pytest_configure():
    # The coach and Taskwarrior wait for the disk at every write.
    if sys.platform == "linux" and can_hold_temporary_folders(MEMORY_FOLDER):
        os.environ.setdefault("PYTEST_DEBUG_TEMPROOT", MEMORY_FOLDER)
    # Or each worker, and each `coach` that a test starts, would compile everything again.
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    sys.dont_write_bytecode = False
    # Imports make millions of objects and next to no garbage.
    gc.disable()


def pytest_collection_finish():
    gc.freeze()
    gc.set_threshold(20_000)
    gc.enable()


@pytest.fixture(autouse=True)
def _bare_environment(monkeypatch):
    for name in filter(OF_THE_SHELL.fullmatch, list(os.environ)):
        monkeypatch.delenv(name)


@pytest.fixture
def database_url():
    """None for SQLite in the coach's home."""
    with fresh_database(os.environ.get("COACH_TEST_POSTGRES")) as url:
        yield url


@pytest.fixture
async def unstarted(tmp_path, database_url):
    """The stand-ins, with the coach not yet started: `await unstarted.start(**settings)`."""
    async with World(tmp_path, database_url) as world:
        yield world


@pytest.fixture
async def world(unstarted):
    return await unstarted.start()


@pytest.fixture
def model(unstarted):
    return unstarted.model


@pytest.fixture(params=["telegram", "slack"])
async def user(request, world):
    """The owner, already greeted, on each platform in turn."""
    return await getattr(world, request.param).arrives()


@pytest.fixture
async def me(world):
    """The owner on Telegram, for what does not depend on the platform."""
    return await world.telegram.arrives()


@pytest.fixture
async def desk(unstarted):
    """The owner, with the task service at hand."""
    return await sit_down(unstarted)
