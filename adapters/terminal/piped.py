"""Lines from a pipe or a file: each is answered before the next is read."""

import asyncio
import codecs
import io
import os
import sys
import threading
from collections.abc import AsyncIterator

from rich.console import Console

from adapters.terminal.client import Finder, ServerClient
from adapters.terminal.screen import Screen


class PipedChat:
    def __init__(self, find: Finder) -> None:
        self._screen = Screen(Console(soft_wrap=True))
        self.client = ServerClient(find, self._screen.take, is_piped=True)

    async def run(self) -> None:
        await self.client.connected.wait()
        async for typed in _lines():
            if message := self._screen.message_for(typed):
                await self.client.send(message)


async def _lines() -> AsyncIterator[str]:
    utf8 = codecs.getincrementaldecoder("utf-8-sig")(errors="replace")
    decoder = io.IncrementalNewlineDecoder(utf8, translate=True)
    rest = ""
    while chunk := await _read():
        *whole, rest = (rest + decoder.decode(chunk)).split("\n")
        for typed in whole:
            yield typed
    yield rest + decoder.decode(b"", final=True)


async def _read() -> bytes:
    """In a daemon thread: the loop cannot watch a file, and a pool's thread would delay Ctrl-C."""
    loop = asyncio.get_running_loop()
    chunks: asyncio.Queue[bytes] = asyncio.Queue()

    def read() -> None:
        chunk = b""
        try:
            chunk = os.read(sys.stdin.fileno(), 1 << 16)
        finally:
            loop.call_soon_threadsafe(chunks.put_nowait, chunk)

    threading.Thread(target=read, daemon=True).start()
    return await chunks.get()
