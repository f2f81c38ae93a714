"""What stops the start, seen from outside the process."""

import asyncio
import io
import logging
import socket
import sqlite3
import subprocess
import sys
from contextlib import closing

import pytest

from bot.logs import configure_logs
from bot.settings import Settings
from tests.bot.owner import CHECKOUT, coach

NO_CHATS = dict.fromkeys(["telegram_bot_token", "slack_bot_token", "slack_app_token"])


def assert_one_line(done, *words):
    assert (done.returncode, done.stdout) == (1, "")
    (line,) = done.stderr.splitlines()
    assert all(word in line for word in words), line
    assert "hidden" not in line


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ({"telegram_bot_token": "1:hidden-and-wrong"}, ["Telegram refused", "@BotFather"]),
        ({"slack_bot_token": "xoxb-hidden", "slack_app_token": "xapp-hidden"}, ["Slack refused"]),
        ({"slack_app_token": "xapp-hidden"}, ["both", "coach setup"]),
        ({"coach_task_bin": "no-such-task"}, ["not found", "COACH_TASK_BIN"]),
        ({"coach_timezone": "Mars/Olympus"}, ["Mars/Olympus", "COACH_TIMEZONE"]),
        ({"coach_home": None, "dyno": "web.1"}, ["wipes its disk", "COACH_HOME"]),
    ],
)
async def test_a_wrong_setting_stops_the_start_with_one_line(unstarted, settings, words):
    assert_one_line(await coach(unstarted.environment(**NO_CHATS | settings), "run"), *words)
    assert not (unstarted.folder / ".local").exists()


async def test_a_busy_port_stops_the_start(machine):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = str(taken.getsockname()[1])
        assert_one_line(await coach(machine.variables | {"PORT": port}, "run"), port, "PORT")


async def test_another_programs_database_stops_the_start_and_is_left_alone(machine):
    path = machine.folder / "shop.db"
    with closing(sqlite3.connect(path)) as db:
        db.execute("CREATE TABLE orders (id)")
    before = path.read_bytes(), path.stat().st_mode

    done = await coach(machine.variables | {"DATABASE_URL": f"sqlite:///{path}"}, "run")

    assert_one_line(done, "not the coach's", "DATABASE_URL")
    assert (path.read_bytes(), path.stat().st_mode) == before


async def test_a_database_server_that_is_down_is_named_without_its_password(machine):
    pytest.importorskip("psycopg")
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        url = f"postgres://coach:hidden@127.0.0.1:{deaf.getsockname()[1]}/coach"
        done = await coach(machine.variables | {"DATABASE_URL": url}, "run")

    assert_one_line(done, "PostgreSQL", "server is running")


async def test_nobody_else_can_read_the_database_even_in_an_open_folder(unstarted):
    unstarted.home.mkdir(mode=0o755)
    await unstarted.start(database_url=None)

    modes = {path.name: path.stat().st_mode & 0o777 for path in unstarted.home.glob("coach.db*")}

    assert modes == dict.fromkeys(
        ["coach.db", "coach.db-wal", "coach.db-shm", "coach.db.lock"], 0o600
    )


def test_logs_hold_no_token_whoever_writes_them(tmp_path, monkeypatch):
    monkeypatch.setattr(logging.getLogger(), "handlers", [])
    settings = Settings(
        coach_home=tmp_path,
        telegram_bot_token="42:hidden-telegram",
        database_url="postgres://coach:hidden-password@db/coach",
    )
    configure_logs(settings.secrets, written := io.StringIO())

    fault = ValueError("hidden-password")
    logging.getLogger("library").error("GET /bot42%3Ahidden-telegram/getMe", exc_info=fault)

    assert "getMe" in written.getvalue()
    assert "hidden" not in written.getvalue()


async def test_help_loads_no_library_but_click():
    script = (
        "import sys; before = set(sys.modules); from bot.cli import main\n"
        "main(['--help'], standalone_mode=False)\n"
        "names = {name.partition('.')[0] for name in set(sys.modules) - before}\n"
        "print(sorted(names - sys.stdlib_module_names))"
    )
    printed = await asyncio.to_thread(
        subprocess.check_output, [sys.executable, "-c", script], cwd=CHECKOUT, text=True
    )

    assert printed.splitlines()[-1] == "['bot', 'click']"
