"""The disk, Taskwarrior or the database fails."""

import asyncio
import errno
import fcntl
import os
import shutil
import socket
import sqlite3
import subprocess
from collections.abc import Iterator
from contextlib import closing, contextmanager
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.faults.stage import DONE, WAIT, NotRun, Stage, added
from harness.taskwarrior.paths import STORE_OF_VERSION
from tests.standins import eventually
from tests.standins.model_replies import call

LOCKED_SECONDS = 8
"""Longer than Taskwarrior 3 waits by itself."""


async def full_disk(stage: Stage) -> str:
    mount = ["mount", "-t", "tmpfs", "-o", "size=32m,mode=700", "tmpfs", stage.home]
    if subprocess.run(mount, capture_output=True).returncode:
        raise NotRun("it takes the right to mount a tmpfs")
    try:
        await stage.open()
        filler = stage.home / "filler"
        await _through_outage(stage, partial(_fill, filler), filler.unlink)
    finally:
        await stage.kill()
        subprocess.run(["umount", "--lazy", stage.home], check=True)
    return "/healthz failed; given room, the open turns and new messages were each done once"


async def postgres_restarts(stage: Stage) -> str:
    with _postgres() as (url, control):
        stage.settings["database_url"] = url
        await stage.open()
        await _through_outage(
            stage, partial(control, "stop", "-m", "immediate"), partial(control, "start")
        )
        await stage.kill()
    return "/healthz failed; once it was back, the open turns and new messages were each done once"


async def _through_outage(stage: Stage, begin, end) -> None:
    """It strikes with a turn of each person's about to write, and more messages follow."""
    release = asyncio.Event()

    async def answer(asked):
        if asked.tool_results:
            return "It is there."
        await release.wait()
        word = "second" if "the second" in asked.last_user_text else "first"
        return call("add_tasks", tasks=[{"description": word}])

    stage.model.default = answer
    cards = [await stage.add(user) for user in stage.pair]
    for user in stage.pair:
        await user.sends("Add the first")
    await stage.model.request(2, WAIT)
    await asyncio.to_thread(begin)
    release.set()
    held = [await user.sends("Add the second") for user in stage.pair]
    await stage.pair[0].taps(DONE, on=cards[0][1], wait=False)
    for user in stage.pair:
        await stage.unwell(user.platform, "cannot be stored")
    assert not any(sent.acked_at for sent in held), "What was not stored was acknowledged."
    await asyncio.to_thread(end)
    for user in stage.pair:
        for name in ("first", "second"):
            await stage.sees(user, added(name))
            await stage.join()
            assert (await stage.statuses(user, name), stage.writes(user, name)) == (["pending"], 1)
            assert len(stage.holding(user, added(name))) == 1, user.transcript()
        await stage.goes_on(user)
    found = [await stage.statuses(u, name) for u, (name, _) in zip(stage.pair, cards, strict=True)]
    assert found == [["completed"], ["pending"]], found
    await stage.well()


async def locked_list(stage: Stage) -> str:
    await stage.open()
    user, other = stage.pair
    name, card = await stage.add(user)
    await stage.join()
    with _locked(stage.folder_of(user) / "tasks" / STORE_OF_VERSION[stage.binary.major]):
        await user.taps(DONE, on=card, timeout=WAIT)
        await asyncio.gather(stage.goes_on(other), asyncio.sleep(LOCKED_SECONDS))
        assert name not in card.struck, "The lock did not hold."
    await user.until(lambda: name in card.struck, WAIT, "the tap was lost")
    assert await stage.statuses(user, name) == ["completed"]
    return f"held for {LOCKED_SECONDS} s: the tap waited and was done; others went on"


async def hung_list(stage: Stage) -> str:
    await stage.open()
    user, other = stage.pair
    name, _ = await stage.add(user)
    await stage.join()
    hook = stage.hook(user, "on-launch.50-hangs", 'while [ -e "$0" ]; do sleep 0.2; done')
    try:
        await user.sends(f"/done {name}")
        await stage.goes_on(other)
        await stage.sees(user, "did not answer in time", 2 * WAIT)
    finally:
        hook.unlink()
    assert await stage.statuses(user, name) == ["pending"]
    await stage.goes_on(user)
    return "the person was told, nothing changed, and others went on"


async def hook_refuses(stage: Stage) -> str:
    await stage.open()
    for user in stage.pair:
        name, card = await stage.add(user)
        hook = stage.hook(user, "on-modify.10-refuses", "cat >/dev/null; echo Not today; exit 1")
        await user.taps(DONE, on=card, timeout=WAIT)
        await eventually(lambda card=card: "Not today" in card and "Failed" in card, WAIT)
        assert name not in card.struck and await stage.statuses(user, name) == ["pending"]
        hook.unlink()
        await stage.goes_on(user)
    return "the card gave the hook's reason, and the task stayed open"


def _fill(path: Path) -> None:
    with path.open("wb", buffering=0) as filler:
        try:
            while True:
                filler.write(bytes(4096))
        except OSError as error:
            if error.errno != errno.ENOSPC:
                raise


@contextmanager
def _locked(store: Path) -> Iterator[None]:
    if store.suffix == ".sqlite3":
        with closing(sqlite3.connect(store, timeout=WAIT)) as holder:
            holder.execute("BEGIN EXCLUSIVE")
            yield
    else:
        with store.open("r+") as holder:
            fcntl.lockf(holder, fcntl.LOCK_EX)
            yield


@contextmanager
def _postgres():
    """A server of our own on a free loopback port: its URL, and `pg_ctl` for it."""
    found = shutil.which("pg_ctl") or max(
        Path("/usr/lib/postgresql").glob("*/bin/pg_ctl"), default=None
    )
    if found is None:
        raise NotRun("PostgreSQL is not installed")
    # It refuses to run as root.
    owner = "postgres" if os.geteuid() == 0 else None
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    with TemporaryDirectory() as folder:
        if owner:
            shutil.chown(folder, owner)
        listening = f"-p {port} -h 127.0.0.1 -k {folder}"

        def control(*arguments: str, options: str = listening, check: bool = True) -> None:
            places = ["-D", f"{folder}/data", "-l", f"{folder}/log", "-o", options]
            command = [found, *places, *arguments]
            subprocess.run(command, user=owner, cwd=folder, capture_output=True, check=check)

        control("init", options="-U coach -A trust -E UTF8 --no-locale --no-sync")
        control("start")
        try:
            yield f"postgres://coach@127.0.0.1:{port}/postgres", control
        finally:
            control("stop", "-m", "immediate", check=False)
