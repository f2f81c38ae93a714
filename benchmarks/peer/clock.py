"""A wall clock for other processes that can be set forward.

libfaketime will not do: with monotonic time left alone, it breaks Python's sleeps.
"""

import shlex
import struct
import subprocess
import time
from datetime import datetime
from pathlib import Path

SOURCE = Path(__file__).with_suffix(".c")


class MovedClock:
    """It runs on from wherever it is set. Monotonic time is left alone, so no timeout fires."""

    def __init__(self, folder: Path, start: datetime) -> None:
        folder.mkdir(parents=True)
        self._file, self._library = folder / "offset", folder / "clock.so"
        subprocess.run(["cc", "-shared", "-fPIC", "-o", self._library, SOURCE, "-ldl"], check=True)
        self._file.touch()
        self.set(start)

    def set(self, moment: datetime) -> None:
        self._offset = moment.timestamp() - time.time()
        # In place, since the processes have the file mapped.
        with self._file.open("r+b") as file:
            file.write(struct.pack("q", round(self._offset * 1e9)))

    def time(self) -> float:
        return time.time() + self._offset

    def environment(self) -> dict[str, str]:
        return {"LD_PRELOAD": str(self._library), "CLOCK_OFFSET_FILE": str(self._file)}

    def wrap(self, program: Path) -> Path:
        """The program on this clock, for a bot that does not pass its environment on."""
        exports = (f"export {k}={shlex.quote(v)}" for k, v in self.environment().items())
        wrapper = self._file.with_name(program.name)
        lines = ("#!/bin/sh", *exports, f'exec {shlex.quote(str(program))} "$@"', "")
        wrapper.write_text("\n".join(lines))
        wrapper.chmod(0o700)
        return wrapper
