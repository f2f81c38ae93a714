"""MCP's stdio transport: one JSON message a line, and nothing else on standard output."""

import asyncio
import json
import os
import threading
from contextlib import suppress
from pathlib import Path

from adapters.mcp.protocol import Session


async def serve(session: Session) -> None:
    """Until the input ends and every request has its answer."""
    source, sink = _take_stdio()
    loop, writing = asyncio.get_running_loop(), asyncio.Lock()
    lines: asyncio.Queue[bytes] = asyncio.Queue()

    def read() -> None:
        try:
            with os.fdopen(source, "rb") as stream:
                for line in filter(bytes.strip, stream):
                    loop.call_soon_threadsafe(lines.put_nowait, line)
        finally:
            loop.call_soon_threadsafe(lines.put_nowait, b"")

    def write(line: bytes) -> None:
        with suppress(BrokenPipeError):  # The client has gone, and the input ends next.
            while line:
                line = line[os.write(sink, line) :]

    async def handle(line: bytes) -> None:
        if answer := await session.reply_to(line):
            async with writing:
                await asyncio.to_thread(write, json.dumps(answer).encode() + b"\n")

    # A daemon, since a thread that waits for input cannot be cancelled.
    threading.Thread(target=read, daemon=True).start()
    async with asyncio.TaskGroup() as requests:
        while line := await lines.get():
            requests.create_task(handle(line))


def _take_stdio() -> tuple[int, int]:
    """Whatever else prints goes to standard error, and no child process can read the input."""
    source, sink = os.dup(0), os.dup(1)
    with Path(os.devnull).open() as nothing:
        os.dup2(nothing.fileno(), 0)
    os.dup2(2, 1)
    return source, sink
