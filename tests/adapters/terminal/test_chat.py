"""`coach chat` as a process of its own."""

import asyncio
import os
import pty
import sys
import termios
from asyncio.subprocess import PIPE
from contextlib import asynccontextmanager
from pathlib import Path

from tests.standins import eventually

COACH = Path(sys.executable).with_name("coach")
NO_SERVICES = ("TELEGRAM", "SLACK", "ANTHROPIC", "COACH_ALLOWED")


@asynccontextmanager
async def chat(world, stream=PIPE):
    """With no key and no token."""
    bare = {k: v for k, v in world.environment().items() if not k.startswith(NO_SERVICES)}
    process = await asyncio.create_subprocess_exec(
        COACH,
        "chat",
        env=bare | {"TERM": "xterm", "PROMPT_TOOLKIT_NO_CPR": "1"},
        **dict.fromkeys(("stdin", "stdout", "stderr"), stream),
    )
    try:
        yield process
    finally:
        if process.returncode is None:
            process.kill()
        await process.wait()


async def test_alone_it_answers_each_piped_line_and_exits(unstarted):
    typed = "\ufeff/add Call [bold]Sam\r\n\n3\r8\nRing Sam\n/tasks\n1\nhello".encode()
    async with chat(unstarted) as process:
        printed, complaints = await process.communicate(typed)
    assert (process.returncode, complaints) == (0, b"")
    for expected in (
        "Added “Call [bold]Sam”",
        "[8] Edit",
        "Finished “Ring Sam”",
        "ANTHROPIC_API_KEY",
    ):
        assert printed.decode().count(expected) == 1
    assert b"\x1b" not in printed
    assert not (unstarted.home / "terminal.token").exists()


async def test_it_gives_way_to_a_server_and_takes_over_when_that_stops(unstarted, model):
    async with chat(unstarted) as process:

        async def answers(line, expected):
            process.stdin.write(f"{line}\n".encode())
            await asyncio.wait_for(process.stdout.readuntil(expected.encode()), 60)

        await answers("/add Call Sam", "Undo")
        world = await unstarted.start()
        assert (world.home / "terminal.token").stat().st_mode & 0o777 == 0o600
        await answers("1", "Finished “Call Sam”")
        model.will_say("From the server.")
        await answers("hello", "From the server.")
        await world.stop()
        await answers("hello again", "ANTHROPIC_API_KEY")
        await process.communicate(b"")
    assert process.returncode == 0


async def test_at_a_keyboard_it_streams_cancels_and_shows_pushes(world, model):
    ours, theirs = pty.openpty()
    termios.tcsetwinsize(theirs, (30, 100))
    seen, loop = bytearray(), asyncio.get_running_loop()
    loop.add_reader(ours, lambda: seen.extend(os.read(ours, 4096)))

    async def types(keys, expected):
        seen.clear()
        os.write(ours, keys.encode())
        await eventually(lambda: expected.encode() in seen, 60)

    model.will_call("find_tasks", filter="")
    model.will_wait(asyncio.Event(), after="Thus far. ")
    model.will_say("Thus far. Never said.", chunks=["Thus far. ", "Never said."])
    try:
        async with chat(world, theirs) as process:
            await eventually(lambda: b">" in seen, 60)
            await types("plan my day\r", "far.")
            await eventually(lambda: b"find tasks" in seen)
            await types("\x03", "Stopped.")
            await types("/set push terminal\r", "Undo")
            await types("/remind in 20 min stretch\r", "Undo")
            seen.clear()
            await world.passes(minutes=21)
            await eventually(lambda: "⏰".encode() in seen)
            os.write(ours, b"\x04")
            assert await process.wait() == 0
    finally:
        loop.remove_reader(ours)
        os.close(ours)
        os.close(theirs)
