"""Running the hooks for real, on a list that is thrown away afterwards."""

import asyncio
import os
import secrets
import shutil
import socket
import tempfile
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from aiohttp import web

from harness.common.errors import CoachError
from harness.common.ids import PersonId, TaskId
from harness.store.files import write_file
from harness.taskwarrior.binary import TaskBinary
from harness.taskwarrior.client import HOOK_REFUSED, Stale, Taskwarrior
from harness.taskwarrior.paths import ListPaths, person_folder
from hooks.install import address_file, install_hooks

NOTIFY_TIMEOUT_SECONDS = 5
CANNOT_RUN = "COACH_HOME must be on a disk that lets programs run (not mounted noexec)."


@contextmanager
def _scratch_list(binary: TaskBinary, home: Path) -> Iterator[Taskwarrior]:
    """Inside the home, since its disk decides whether a hook can run."""
    with tempfile.TemporaryDirectory(
        dir=home, prefix=".doctor-", ignore_cleanup_errors=True
    ) as top:
        own = person_folder(Path(top), PersonId(1))
        files = own / "taskrc", own / "tasks", own / "tasks" / "hooks"
        paths = ListPaths(Path(top), PersonId(1), secrets.token_hex(8), *files, "UTC", False)
        task = Taskwarrior(binary, paths, install_hooks, must_exist=False)
        try:
            task.settings()
        except CoachError:
            raise CoachError("Taskwarrior does not run the hooks.", remedy=CANNOT_RUN) from None
        yield task


def check_guard(binary: TaskBinary, home: Path) -> str:
    with _scratch_list(binary, home) as task:
        if task.run_unchecked("read", ["add", "forbidden"]).returncode != HOOK_REFUSED:
            raise CoachError("A forbidden command was let through.", remedy=CANNOT_RUN)
        name = TaskId(str(uuid.uuid4()))
        task.put({"uuid": name, "description": "first", "status": "pending"}, None)
        first = task.read([name])[name]
        task.put(first.record | {"description": "second"}, first)
        try:
            task.put(first.record | {"description": "stale"}, first)
        except Stale:
            return "refused a forbidden command and a stale write"
        raise CoachError("A write over a newer edit was let through.", remedy=CANNOT_RUN)


async def check_notifier(binary: TaskBinary, home: Path) -> str:
    if not shutil.which("curl"):
        raise CoachError("The on-exit hook needs curl, which was not found.", remedy="Install it.")
    heard = asyncio.Event()
    with _scratch_list(binary, home) as task, socket.create_server(("127.0.0.1", 0)) as listener:

        async def hear(request: web.BaseRequest) -> web.Response:
            if request.headers.get("Authorization") == f"Bearer {task.paths.secret}":
                heard.set()
            return web.Response(status=202)

        runner = web.ServerRunner(web.Server(hear, access_log=None))
        await runner.setup()
        await web.SockSite(runner, listener).start()
        write_file(address_file(task.paths.home), f"http://127.0.0.1:{listener.getsockname()[1]}\n")
        shell = {"PATH": os.environ.get("PATH", os.defpath), "HOME": str(task.paths.folder)}
        try:
            adding = await asyncio.create_subprocess_exec(
                *(binary.path, "rc.verbose=nothing", "add", "trial"),
                env=shell | task.environment(),
                stdin=asyncio.subprocess.DEVNULL,
            )
            await adding.wait()
            await asyncio.wait_for(heard.wait(), NOTIFY_TIMEOUT_SECONDS)
        except TimeoutError:
            raise CoachError(
                "The on-exit hook did not report a change.",
                remedy="Check that curl is version 7.55 or newer and may reach 127.0.0.1.",
            ) from None
        finally:
            await runner.cleanup()
    return "reported a change made in a shell"
