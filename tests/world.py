"""A whole coach in this process: real database, Taskwarrior and clients, with a clock to move."""

import asyncio
import json
import logging
import os
import secrets
import tempfile
from contextlib import AsyncExitStack, closing, contextmanager
from datetime import UTC, datetime, timedelta
from functools import cache
from pathlib import Path
from zoneinfo import ZoneInfo

import pytest
from sqlalchemy import create_engine, make_url, text

from bot import ownership
from bot.app import run_app
from bot.database import connect, migrate, sqlite_file
from bot.logs import configure_logs
from bot.platforms import CHATS
from bot.settings import Settings, sqlite_url
from harness.people import directory
from harness.people.admission import parse_account
from tests.standins import FakeModel, FakeSlack, FakeTelegram, eventually
from tests.tasks import record_of

BERLIN = ZoneInfo("Europe/Berlin")
START = datetime(2027, 3, 2, 10, 0, tzinfo=BERLIN)
"""A Tuesday, after the morning plan."""
OWN_CASES = Path(__file__).parent / "cases"
PUBLIC_CASES = Path(__file__).parents[2] / "shared" / "cases"


def shared_case(name):
    """One of our own, or else public data, without which the test is skipped."""
    for folder in (OWN_CASES, PUBLIC_CASES):
        if (folder / name).exists():
            return json.loads((folder / name).read_text("utf-8"))
    pytest.skip(f"needs the public data in ../shared/cases/{name}")


@contextmanager
def fresh_database(server_url):
    if not server_url:
        yield None
        return
    pytest.importorskip("psycopg")
    url = make_url(server_url).set(drivername="postgresql+psycopg")
    name = f"coach_{secrets.token_hex(6)}"
    engine = create_engine(url, isolation_level="AUTOCOMMIT")
    with engine.connect() as server:
        server.execute(text(f"CREATE DATABASE {name}"))
        try:
            yield url.set(drivername="postgres", database=name).render_as_string(False)
        finally:
            server.execute(text(f"DROP DATABASE {name} WITH (FORCE)"))
    engine.dispose()


@cache
def migrated_sqlite():
    """The bytes of a new database, as the migrations leave it."""
    with tempfile.TemporaryDirectory() as folder:
        settings = Settings(coach_home=folder, database_url=None)
        with closing(connect(settings)) as database:
            migrate(database, settings, START)
        return sqlite_file(database).read_bytes()


def copy_migrated_sqlite(settings):
    """Migrating each new home would take longer than most tests."""
    with closing(connect(settings)) as database:
        sqlite_file(database).write_bytes(migrated_sqlite())
        with database.engine.begin() as db:
            ownership.record(db, settings.coach_home)


class Errors(logging.Handler):
    def __init__(self):
        super().__init__(logging.ERROR)
        self.records = []

    def emit(self, record):
        self.records.append(record.getMessage())


class World:
    """The owner: `telegram` and `slack`. By the end, nothing may have crashed or broken a limit."""

    def __init__(self, folder, database_url=None, *, rate_limits=False):
        self.folder = folder
        self.home = folder / "home"
        self.now = START.astimezone(UTC)
        self.model = FakeModel()
        self.telegram_server = FakeTelegram(rate_limits=rate_limits)
        self.slack_server = FakeSlack(rate_limits=rate_limits)
        self.telegram_server.now = self.slack_server.now = lambda: self.now.timestamp()
        self.model.now = self.telegram_server.now
        self.errors = Errors()
        self.app = None
        self._overrides = {"database_url": database_url, "coach_rate_limits": rate_limits}
        self._servers = AsyncExitStack()
        self._running = AsyncExitStack()

    async def __aenter__(self):
        for server in (self.model, self.telegram_server, self.slack_server):
            await self._servers.enter_async_context(server)
        self.telegram = Someone(self, self.telegram_server.user(7))
        self.slack = Someone(self, self.slack_server.user("U7", tz="Europe/Berlin"))
        configure_logs([])
        logging.getLogger().addHandler(self.errors)
        return self

    async def __aexit__(self, kind, *_):
        await self.stop()
        await self._servers.aclose()
        logging.getLogger().removeHandler(self.errors)
        if kind is None:
            assert self.errors.records == [], self.errors.records
            assert self.model.rejections == [], self.model.rejections
            violations = self.telegram_server.violations + self.slack_server.violations
            assert violations == [], violations

    def values(self, **overrides):
        """The settings by field name. An override of None unsets one."""
        self._overrides |= overrides
        values = {
            "coach_home": self.home,
            "anthropic_api_key": self.model.key,
            "anthropic_base_url": self.model.url,
            "telegram_bot_token": self.telegram_server.token,
            "telegram_api_url": self.telegram_server.url,
            "slack_bot_token": self.slack_server.bot_token,
            "slack_app_token": self.slack_server.app_token,
            "slack_api_url": self.slack_server.url,
            "coach_allowed_users": "telegram:7+slack:U7",
            "coach_timezone": "Europe/Berlin",
            "coach_task_bin": os.environ.get("COACH_TASK_BIN", "task"),
            "port": 0,
        }
        return {k: v for k, v in (values | self._overrides).items() if v is not None}

    def environment(self, **overrides):
        """For `coach` as a process of its own, which has the real clock."""
        named = {name.upper(): str(value) for name, value in self.values(**overrides).items()}
        return {"PATH": os.environ["PATH"], "HOME": str(self.folder), **named}

    async def start(self, **overrides):
        if overrides.get("coach_runtime") == "agent-sdk":
            pytest.importorskip("claude_agent_sdk")
        settings = Settings(**self.values(**overrides))
        built_in = sqlite_url(settings.coach_home / "coach.db")
        if settings.sqlalchemy_url == built_in and not settings.coach_home.exists():
            copy_migrated_sqlite(settings)
        hellos = self.slack_server.socket.hellos
        running = run_app(settings, lambda: self.now, ticks=False)
        self.app = await self._running.enter_async_context(running)
        if settings.slack_bot_token:
            await eventually(lambda: self.slack_server.socket.hellos > hellos)
        await self.idle()
        return self

    async def stop(self):
        await self._running.aclose()
        self.app = None

    async def restart(self, **overrides):
        await self.stop()
        return await self.start(**overrides)

    async def idle(self):
        await asyncio.wait_for(self.app.idle(), 60)

    async def tick(self):
        """Twice, since what one tick finds may ask for a wake."""
        for _ in range(2):
            await self.app.scheduler.tick()
            await self.idle()

    async def passes(self, **length):
        """Jumps ahead by a `timedelta`'s arguments, and lets the coach do what is due."""
        await self.reaches(self.now + timedelta(**length))

    async def reaches(self, moment):
        """A datetime, or ISO text in Berlin time."""
        if isinstance(moment, str):
            moment = datetime.fromisoformat(moment).replace(tzinfo=BERLIN)
        self.now = moment.astimezone(UTC)
        await self.tick()

    def someone(self, account, **profile):
        """Another user of a platform, admitted or not."""
        platform, _, name = account.partition(":")
        if platform == "telegram":
            return Someone(self, self.telegram_server.user(int(name), **profile))
        return Someone(self, self.slack_server.user(name, **profile))


class Someone:
    """A stand-in's user, with actions that wait for the coach, and a view of their list."""

    def __init__(self, world, user):
        self.world = world
        self.user = user

    def __getattr__(self, name):
        return getattr(self.user, name)

    @property
    def chat(self):
        """What the coach has sent, without the pinned panel."""
        pins = getattr(self.user, "pins", ())
        return [m for m in self.user.messages if not m.deleted and m not in pins]

    async def arrives(self):
        await self.says("/start")
        return self

    async def after(self, action):
        """Awaits `sends`, `forwards` or the like. Returns the last new message, if there is one."""
        before = self.chat
        sent = await action
        if sent is not None:
            await self.user.acked(sent)
        await self.world.idle()
        return next((message for message in reversed(self.chat) if message not in before), None)

    async def says(self, words, reply_to=None):
        return await self.after(self.user.sends(words, reply_to=reply_to))

    async def presses(self, label, on, index=0):
        return await self.after(self.user.taps(label, on=on, index=index))

    async def person(self):
        account = parse_account(self.user.account, CHATS)
        return await self.world.app.home.database.read(
            lambda db: directory.with_account(db, account)
        )

    async def shell(self, *arguments, stdin=None, hooks=True):
        """`task ARGUMENTS` on their list, as they would type it. Returns what it printed."""
        person, lists = await self.person(), self.world.app.home.lists
        if person.list_stamp is None:
            await lists.current(person)
        process = await asyncio.create_subprocess_exec(
            lists.binary.path,
            "rc.confirmation=off",
            "rc.bulk=0",
            *([] if hooks else ["rc.hooks=off"]),
            *arguments,
            stdin=asyncio.subprocess.PIPE,
            stdout=asyncio.subprocess.PIPE,
            stderr=asyncio.subprocess.PIPE,
            env={"PATH": os.environ["PATH"], "HOME": str(self.world.folder)}
            | lists.wrapper(person).environment(),
        )
        printed, complaint = await process.communicate((stdin or "").encode())
        assert process.returncode == 0, complaint
        return printed.decode()

    async def has(self, *tasks, **fields):
        """Puts tasks on their list as old news, and returns the uuids; for one task, the uuid.

        A task is a description or a dict; dates may be ISO text in Berlin time.
        """
        records = [record_of(task, **fields) for task in tasks]
        lines = "\n".join(json.dumps(record, ensure_ascii=False) for record in records)
        await self.shell("import", stdin=lines, hooks=False)
        person, lists = await self.person(), self.world.app.home.lists
        async with lists.lock(person):
            await lists.refresh(person, {record["uuid"]: None for record in records})
        await self.world.idle()
        return records[0]["uuid"] if len(records) == 1 else [r["uuid"] for r in records]

    async def tasks(self, *filter_words):
        """As Taskwarrior exports them."""
        exported = await self.shell("rc.gc=off", *filter_words, "export", hooks=False)
        return json.loads(exported, strict=False)

    async def task(self, uuid):
        return (await self.tasks(uuid))[0]

    async def pending(self):
        return sorted(t["description"] for t in await self.tasks() if t["status"] == "pending")
