"""The coach as it is shipped: the wheel, a git URL, the pins and the Procfile."""

import ast
import asyncio
import json
import os
import re
import shlex
import socket
import subprocess
import sys
import tomllib
import zipfile
from importlib.metadata import packages_distributions
from pathlib import Path

import aiohttp
import pytest
from aiohttp import web
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from bot.needed_extras import needed_extras
from bot.settings import Settings, load_settings
from harness.common.extras import MADE_BY_DOCKERFILE, MADE_BY_SCRIPTS, install_command
from tests.standins import eventually
from tests.standins.loopback import Loopback

ROOT = Path(__file__).parents[2]
PYPROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text())
PROJECT = PYPROJECT["project"]
EXTRAS = PROJECT["optional-dependencies"]
PACKAGES = PYPROJECT["tool"]["hatch"]["build"]["targets"]["wheel"]["packages"]
NO_CHATS = {"telegram_bot_token": None, "slack_bot_token": None, "slack_app_token": None}


def call(*command, cwd, **variables):
    done = subprocess.run(
        command, cwd=cwd, env=os.environ | variables, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    return done.stdout


@pytest.fixture(scope="module")
def repository(tmp_path_factory):
    """The checkout as it stands, committed to a repository of its own."""
    folder = tmp_path_factory.mktemp("repository")
    git = ("git", f"--git-dir={folder}/.git", f"--work-tree={ROOT}")
    author = ("-c", "user.name=Test", "-c", "user.email=test@example.invalid")
    call("git", "init", cwd=folder)
    call(*git, "add", "--all", cwd=ROOT)
    call(*git, *author, "commit", "--message=Copy", cwd=ROOT, GIT_CONFIG_GLOBAL=os.devnull)
    call("git", "checkout", ".", cwd=folder)
    return folder


@pytest.fixture(scope="module")
def wheel(repository, tmp_path_factory):
    folder = tmp_path_factory.mktemp("dist")
    call("uv", "build", "--out-dir", folder, cwd=repository)
    return next(folder.glob("*.whl"))


@pytest.fixture(params=["wheel", "git URL"])
def installed(request, repository, tmp_path):
    """The path of a `coach` that `uv tool install` made."""
    is_wheel = request.param == "wheel"
    source = request.getfixturevalue("wheel") if is_wheel else f"git+{repository.as_uri()}"
    options = ("--python", sys.executable, "--constraints", ROOT / "requirements.txt")
    places = {"UV_TOOL_DIR": str(tmp_path / "tools"), "UV_TOOL_BIN_DIR": str(tmp_path / "bin")}
    call("uv", "tool", "install", *options, source, cwd=tmp_path, **places)
    return tmp_path / "bin" / "coach"


async def output_of(*command, env, cwd, typed=""):
    options = {"capture_output": True, "text": True, "timeout": 100, "input": typed}
    done = await asyncio.to_thread(subprocess.run, command, env=env, cwd=cwd, **options)
    assert done.returncode == 0, done.stderr
    return done.stdout


class HookListener(Loopback):
    """In the server's place, whose sweep would find a change even if no hook told it."""

    def __init__(self):
        super().__init__()
        self.credentials = []

    def routes(self):
        return [web.post("/hooks/{person}", self._told)]

    async def _told(self, request):
        self.credentials.append(request.headers["Authorization"])
        return web.Response(status=202)


@pytest.mark.timeout(400)
async def test_a_plain_install_is_small_does_the_main_job_and_says_how_to_add_an_extra(
    installed, unstarted, model, tmp_path
):
    """One test, since each install has to compile every library that it loads."""
    tool = tmp_path / "tools" / "cas-coach"
    files = (path for path in tool.rglob("*") if "__pycache__" not in path.parts)
    assert sum(path.lstat().st_size for path in files) <= 150_000_000

    await check_the_main_job(installed, unstarted, model, tmp_path)
    await asyncio.to_thread(check_adding_extras, installed, tool, tmp_path)


async def check_the_main_job(installed, unstarted, model, tmp_path):
    outside = {"env": unstarted.environment(**NO_CHATS), "cwd": tmp_path}

    printed = await output_of(installed, "chat", typed="/add Buy stamps today\n/today\n", **outside)
    assert printed.count("Buy stamps") >= 2

    model.will_call("add_tasks", tasks=[{"description": "Call the dentist"}])
    model.will_say("Ring them before noon.")
    printed = await output_of(installed, "chat", typed="My tooth hurts\n", **outside)
    assert "Ring them before noon." in printed
    assert (ROOT / "harness/agent/prompt.md").read_text().strip() in model.requests[0].system
    assert "Buy stamps" in model.requests[0].text

    async with HookListener() as listener:
        (unstarted.home / "address").write_text(f"{listener.url}\n")
        await output_of(installed, "task", "--", "add", "Water the plants", **outside)
        await eventually(lambda: listener.credentials)
    assert listener.credentials[0].startswith("Bearer ")

    exported = json.loads(await output_of(installed, "task", "--", "export", **outside))
    descriptions = sorted(task["description"] for task in exported)
    assert descriptions == ["Buy stamps", "Call the dentist", "Water the plants"]


def check_adding_extras(installed, tool, tmp_path):
    def error_of(command, **variables):
        env = os.environ | {"COACH_HOME": str(tmp_path / "other"), "PORT": "0"} | variables
        done = subprocess.run(
            [installed, command], env=env, capture_output=True, text=True, timeout=60, input=""
        )
        assert done.returncode == 1 and "Traceback" not in done.stderr
        return done.stderr

    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{closed.getsockname()[1]}"
        model = {"ANTHROPIC_API_KEY": "made-up", "ANTHROPIC_BASE_URL": f"http://{address}"}
        for command in ("run", "chat"):
            error = error_of(command, COACH_RUNTIME="agent-sdk", **model)
            assert "uv tool install 'cas-coach[agent-sdk] @ " in error

        url = f"postgres://coach@{address}/coach"
        remedy = shlex.split(error_of("people", DATABASE_URL=url).partition("Run: ")[2])
        places = {"UV_TOOL_DIR": str(tool.parent), "UV_TOOL_BIN_DIR": str(installed.parent)}
        call(*remedy, "--constraints", ROOT / "requirements.txt", cwd=tmp_path, **places)
        assert "server is running" in error_of("people", DATABASE_URL=url)


def test_the_run_script_learns_the_extras_from_wherever_settings_are_kept(tmp_path, monkeypatch):
    monkeypatch.setenv("COACH_HOME", str(tmp_path))
    assert needed_extras(["--help"]) == []

    (tmp_path / ".env").write_text("DATABASE_URL='postgresql://coach@127.0.0.1/coach'")
    (named := tmp_path / "named").write_text("export COACH_RUNTIME=Agent-SDK")
    assert needed_extras(["--env-file", str(named), "run"]) == ["agent-sdk", "postgres"]
    assert needed_extras(["task", "--env-file", str(named)]) == ["postgres"]

    monkeypatch.setenv("DATABASE_URL", "sqlite:///postgres.db")
    assert needed_extras([]) == []


def test_the_wheel_holds_every_file_of_the_packages_and_no_tests(wheel, repository):
    with zipfile.ZipFile(wheel) as archive:
        held = {name for name in archive.namelist() if ".dist-info/" not in name}

    assert held == set(call("git", "ls-files", *PACKAGES, cwd=repository).splitlines())
    assert held >= {
        "adapters/slack/manifest.json",
        "harness/agent/prompt.md",
        "hooks/scripts/guard.sh",
        "migrations/versions/0001_first_tables.py",
    }
    assert {".html", ".css", ".js"} <= {Path(name).suffix for name in held if "/web/" in name}
    assert [name for name in held if re.search(r"(^|/)(tests/|test_|conftest)", name)] == []


@pytest.mark.parametrize(
    ("file", "declared"),
    [
        # Docker and buildpacks install this file alone, and must be able to reach PostgreSQL.
        ("requirements.txt", PROJECT["dependencies"] + EXTRAS["postgres"]),
        ("requirements-agent-sdk.txt", EXTRAS["agent-sdk"]),
        ("requirements-dev.txt", PYPROJECT["dependency-groups"]["dev"]),
    ],
)
def test_the_pins_satisfy_what_the_project_declares(file, declared):
    pins = re.findall(r"^([\w.-]+)==(\S+)", (ROOT / file).read_text(), re.MULTILINE)
    for wanted in map(Requirement, declared):
        versions = [version for name, version in pins if name == canonicalize_name(wanted.name)]
        assert versions, f"{wanted} has no pin"
        assert all(version in wanted.specifier for version in versions), wanted


def imported_libraries():
    modules = set()
    for path in (path for package in PACKAGES for path in (ROOT / package).rglob("*.py")):
        for node in ast.walk(ast.parse(path.read_text())):
            if isinstance(node, ast.Import):
                modules |= {alias.name for alias in node.names}
            elif isinstance(node, ast.ImportFrom) and not node.level:
                modules.add(node.module)
    names = {module.partition(".")[0] for module in modules} - {*sys.stdlib_module_names, *PACKAGES}
    owners = packages_distributions()
    return {canonicalize_name(owners.get(name, [name])[0]) for name in names}


def test_the_declared_libraries_are_the_ones_in_use():
    declared = PROJECT["dependencies"] + [line for extra in EXTRAS.values() for line in extra]
    loaded_by_name = {"font-roboto", "psycopg", "tzdata"}

    names = {canonicalize_name(Requirement(line).name) for line in declared}
    assert names == imported_libraries() | loaded_by_name


def test_the_example_names_every_setting_with_its_default(tmp_path, monkeypatch):
    example = (ROOT / ".env.example").read_text()
    assert all(line.startswith("#") for line in example.splitlines() if line)
    lines = re.findall(r"^#([A-Z_]+=.*)", example, re.MULTILINE)
    assert sorted(line.partition("=")[0].lower() for line in lines) == sorted(Settings.model_fields)

    monkeypatch.setenv("COACH_HOME", str(tmp_path))
    monkeypatch.delenv("COACH_TASK_BIN", raising=False)
    (tmp_path / "uncommented").write_text("\n".join(lines))
    assert vars(load_settings(tmp_path / "uncommented")) == vars(load_settings(None))


async def test_the_procfile_serves_on_the_platforms_port_and_stops_cleanly(unstarted, database_url):
    with socket.create_server(("127.0.0.1", 0)) as spare:
        port = spare.getsockname()[1]
    programs = Path(sys.executable).parent
    env = unstarted.environment(port=port, coach_host="127.0.0.1", anthropic_api_key=None)
    env["PATH"] = f"{programs}{os.pathsep}{env['PATH']}"
    honcho = await asyncio.create_subprocess_exec(
        *(programs / "honcho", "--app-root", ROOT, "--env", os.devnull, "start"),
        env=env,
        stdout=subprocess.PIPE,
    )
    try:
        async for line in honcho.stdout:
            if b"coach running" in line:
                break
        async with aiohttp.ClientSession() as client:
            health = await client.get(f"http://127.0.0.1:{port}/healthz")
            assert health.status == 200
        await unstarted.telegram.sends("/add Buy stamps")
        await eventually(lambda: any("Buy stamps" in sent.text for sent in unstarted.telegram.chat))
    finally:
        honcho.terminate()
        log, _ = await honcho.communicate()

    assert b"web.1 stopped (rc=0)" in log
    assert (unstarted.home / "coach.db").exists() == (database_url is None)


def test_a_checkout_and_an_image_are_each_told_their_own_way_to_an_extra(tmp_path, monkeypatch):
    monkeypatch.setattr(sys, "prefix", str(prefix := tmp_path / ".venv"))
    prefix.mkdir()
    (prefix / MADE_BY_DOCKERFILE).touch()
    assert MADE_BY_DOCKERFILE in (ROOT / "Dockerfile").read_text()
    assert re.search(r"^docker build --build-arg EXTRAS=\S*voice ", install_command("voice"))

    (prefix / MADE_BY_SCRIPTS).touch()
    assert shlex.split(install_command("voice")) == [f"{tmp_path}/scripts/add-extra", "voice"]
