"""The only code that runs `task`. Every call blocks, so the service runs it on a thread."""

import os
import re
import signal
import subprocess
import threading
import time
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Literal

import structlog
from filelock import FileLock, Timeout
from tenacity import Retrying, retry_if_exception_type, stop_after_delay, wait_exponential

from harness.common.codec import to_json
from harness.common.errors import CoachError
from harness.common.ids import TaskId
from harness.common.words import one_line
from harness.store.files import write_file
from harness.taskwarrior.binary import OtherVersion, TaskBinary
from harness.taskwarrior.environment import basic_variables, their_variables
from harness.taskwarrior.filters import HINT, NO_TASK, Filter
from harness.taskwarrior.overrides import PINNED, known_settings
from harness.taskwarrior.paths import GUARD_HOOK, LOCK_FILE, OWN_TASKRC, ListPaths, stores_in
from harness.taskwarrior.records import (
    DAMAGED,
    UUID,
    Record,
    as_stored,
    describe_damage,
    is_repairable,
    lines_of,
    read_record,
)
from harness.taskwarrior.salvage import Salvage

log = structlog.get_logger()

Mode = Literal["read", "write", "import", "config", "sync"]
Verb = Literal["done", "start", "stop", "delete"]

READ_SECONDS = 30.0
WRITE_SECONDS = 60.0
SYNC_SECONDS = 20.0
"""The list is held meanwhile, so a server that does not answer is given up soon."""
BUSY_SECONDS = 15.0
MAX_UUIDS_PER_CALL = 40
"""Taskwarrior tries each on every task, so past this it is quicker to export them all."""
FATAL_ERROR = 2
HOOK_REFUSED = 4


class Stale(Exception):
    """The task changed after it was read, so nothing was written."""


class Busy(CoachError):
    """Something else holds the list."""


class StillWriting(CoachError):
    """A write has not ended, so its outcome is unknown."""


@dataclass(frozen=True)
class FreshRecord:
    """A task just read, with the exact line that the on-modify hook will compare."""

    record: Record
    line: bytes


class Taskwarrior:
    def __init__(
        self,
        binary: TaskBinary,
        paths: ListPaths,
        install_hooks: Callable[[ListPaths], None],
        *,
        must_exist: bool,
    ) -> None:
        self.binary = binary
        self.paths = paths
        self._install_hooks = install_hooks
        self._must_exist = must_exist or paths.is_linked
        self._guard_checked_for: object = None
        self._salvage = Salvage(self._ask)
        self._lock = FileLock(paths.folder / LOCK_FILE, mode=0o600)
        self._unfinished_write: threading.Thread | None = None
        self._settings: tuple[object, dict[str, str]] = (None, {})

    def export(self, filter_: Filter, *, collect_garbage: bool = False) -> list[Record]:
        """Collecting garbage makes recurring instances on 3.x, but may renumber the short ids."""
        words = [f"( {filter_.text} )"] if filter_.text else []
        return [record for record, _ in self._export(words, collect_garbage)]

    def read(self, uuids: Collection[TaskId]) -> dict[TaskId, FreshRecord]:
        """Those that exist, whatever their status."""
        if not uuids:
            return {}
        named = [_checked(uuid) for uuid in uuids] if len(uuids) <= MAX_UUIDS_PER_CALL else []
        wanted = set(uuids)
        return {
            record["uuid"]: FreshRecord(
                record, re.sub(rb'^\{"id":\d+,|,"urgency":[^,]*\}$', b"", line)
            )
            for record, line in self._export(named)
            if record["uuid"] in wanted
        }

    def put(self, record: Record, replacing: FreshRecord | None) -> None:
        """Stores one whole record: the only way in that keeps text exactly as it is."""
        if replacing and DAMAGED in replacing.record and not is_repairable(replacing.record):
            raise _damaged(replacing.record)
        self.put_all([record], [replacing] if replacing else [])

    def put_all(self, records: Sequence[Record], replacing: Sequence[FreshRecord]) -> None:
        """All new, or all in place of undamaged ones. If it fails, 3.x may have stored some."""
        # Defaults are for new tasks. They would refill a field that was just cleared.
        defaults = re.compile(r"default\.(project|due|scheduled)|uda\..+\.default")
        unset = [
            f"rc.{name}=" for name in self.settings() if replacing and defaults.fullmatch(name)
        ]
        # One a line, since 2.6 crashes on a bad record in an array.
        lines = "\n".join(to_json(as_stored(record)) for record in records)
        # A run that finds the list locked is made again, and must not replace what it had added.
        guarded = [record["uuid"] for record in records] if len(records) > 1 else []
        self._write("import", "import", unset, replacing, lines.encode(), guarded)

    def apply(self, verb: Verb, task: FreshRecord) -> None:
        if is_repairable(task.record):
            # Taskwarrior rejects its own JSON for such a task once a hook hands it back.
            self.put(task.record, task)
            raise Stale
        if not task.line:
            raise _damaged(task.record)
        try:
            self._write("write", verb, [_checked(task.record["uuid"])], [task])
        except CoachError as fault:
            if DAMAGED in task.record and not isinstance(fault, Busy | StillWriting):
                raise _damaged(task.record) from fault
            raise

    def apply_all(self, verb: Verb, tasks: Sequence[FreshRecord]) -> None:
        """To undamaged tasks. If it fails, 3.x may have changed some."""
        fresh = {task.record["uuid"]: task for task in tasks}
        with self.opened():
            # No hook sees a task that is already so: it is passed over, and the rest are changed.
            if any(each.line != fresh[uuid].line for uuid, each in self.read(fresh).items()):
                raise Stale
            self._write("write", verb, list(map(_checked, fresh)), tasks)

    def sync(self) -> None:
        if (code := self._run("sync", "synchronize", []).returncode) != 0:
            # What it printed may name the server or its credentials.
            raise CoachError(
                f"`task sync` failed with exit code {code}.",
                remedy="Run `coach task -- sync` on the coach's machine to see why.",
            )

    def settings(self) -> Mapping[str, str]:
        with self.opened():
            # By the minute too, since an edit to an included file leaves the taskrc as it was.
            stamp = self.paths.taskrc.stat().st_mtime_ns, time.monotonic() // 60
            if self._settings[0] != stamp:
                shown = self._output(self._run("config", "_show", [])).decode(errors="replace")
                self._settings = stamp, known_settings(shown)
            return self._settings[1]

    def environment(self) -> dict[str, str]:
        """What points `task` at this list."""
        paths = self.paths
        return {"TASKRC": str(paths.taskrc), "TASKDATA": str(paths.data), "TZ": paths.zone}

    @contextmanager
    def opened(self) -> Iterator[None]:
        """Holds the person's lock once the list exists and the guard hook runs."""
        self.paths.folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        try:
            lock = self._lock.acquire(BUSY_SECONDS, poll_interval=0.005)
        except Timeout:
            raise _busy() from None
        with lock:
            if self._unfinished_write and self._unfinished_write.is_alive():
                raise _busy()
            self._check_store()
            if self._lock.lock_counter == 1:
                self._ensure_guard()
            yield

    def run_unchecked(
        self,
        mode: Mode,
        arguments: Sequence[str],
        stdin: bytes = b"",
        variables: Mapping[str, str] | None = None,
    ) -> subprocess.CompletedProcess[bytes]:
        """Skips the checks in this class, so only the guard hook can refuse the command."""
        paths = self.paths
        own_home = {"HOME": str(paths.folder)}
        if paths.is_linked:
            base = own_home | their_variables(dict(paths.variables))
        else:
            base = basic_variables() | own_home
        guard = {"COACH_GUARD": mode, **(variables or {})}
        process = subprocess.Popen(
            [self.binary.path, *PINNED, f"rc.hooks.location={paths.coach_hooks}", *arguments],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            cwd=self.paths.folder,
            env=base | self.environment() | guard,
            # A write must outlive us: neither our Ctrl-C nor a broken pipe may cut it short.
            start_new_session=True,
            restore_signals=False,
        )
        timeout = self._time_before_killing(mode)
        try:
            stdout, stderr = process.communicate(stdin, timeout or WRITE_SECONDS)
        except subprocess.TimeoutExpired:
            suspect = "The sync server" if mode == "sync" else "A hook of yours or a slow disk"
            remedy = f"{suspect} may be holding it up."
            if timeout:
                # Not drained: a hook's child that has left the group may keep the pipes open.
                with process:
                    os.killpg(process.pid, signal.SIGKILL)
                raise CoachError("Taskwarrior did not answer in time.", remedy=remedy) from None
            # Drained to its end, or a full pipe would hold it up for good.
            self._unfinished_write = threading.Thread(target=process.communicate, daemon=True)
            self._unfinished_write.start()
            raise StillWriting(
                "Taskwarrior has not finished that change, so I cannot say if it stands.",
                remedy=remedy,
            ) from None
        return subprocess.CompletedProcess(arguments, process.returncode, stdout, stderr)

    def _time_before_killing(self, mode: Mode) -> float | None:
        """None if a kill could do harm. On 3.x a sync is a transaction; 2.6 rewrites its files."""
        if mode == "sync" and self.binary.major >= 3:
            return SYNC_SECONDS
        return READ_SECONDS if mode in ("read", "config") else None

    def _export(
        self, words: list[str], collect_garbage: bool = False
    ) -> list[tuple[Record, bytes]]:
        """Each record with its line, which is empty if Taskwarrior cannot print it."""
        done = self._run("read", "export", ["rc.gc=on", *words] if collect_garbage else words)
        if done.returncode != FATAL_ERROR:
            return _parse(self._output(done))
        if salvaged := self._salvage.export(words):
            output, partial_records = salvaged
            return _parse(output) + [(record, b"") for record in partial_records]
        # Its complaint is not passed on, since it can quote the configuration.
        if not words or self._ask("export", [f"( {NO_TASK.text} )"]) is None:
            self._output(done)
        raise CoachError("Taskwarrior could not read that filter.", remedy=HINT)

    def _ask(self, command: str, words: Sequence[str]) -> bytes | None:
        """Without making instances, which one damaged series turns into an error."""
        if command == "_get":
            with self.opened():
                done = self.run_unchecked("config", ["rc.alias._get=_get", command, *words])
        else:
            done = self._run("read", command, ["rc.recurrence=off", *words])
        return None if done.returncode == FATAL_ERROR else self._output(done)

    def _write(
        self,
        mode: Mode,
        command: str,
        words: list[str],
        old: Sequence[FreshRecord],
        stdin: bytes = b"",
        guarded: Sequence[str] = (),
    ) -> None:
        with self.opened():
            variables = {}
            if old or guarded:
                expected = self.paths.folder / "expected"
                expected.write_bytes(b"".join(b"{" + task.line + b"}\n" for task in old))
                uuids = " ".join(guarded or (task.record["uuid"] for task in old))
                variables = {"COACH_EXPECTED": str(expected), "COACH_UUIDS": uuids}
            done = self._run(mode, command, words, stdin, variables)
        # Exit code 1 is "nothing to do": the task no longer has the status that was just read.
        if done.returncode == 1 or b"CAS Coach read an older version" in done.stderr + done.stdout:
            raise Stale
        self._output(done)

    def _run(
        self,
        mode: Mode,
        command: str,
        words: Sequence[str],
        stdin: bytes = b"",
        variables: Mapping[str, str] | None = None,
    ) -> subprocess.CompletedProcess[bytes]:
        def attempt() -> subprocess.CompletedProcess[bytes]:
            # The alias is pinned because a person may have redefined even `done`.
            arguments = [f"rc.alias.{command}={command}", *words, command]
            with self.opened():
                done = self.run_unchecked(mode, arguments, stdin, variables)
            if done.returncode and b"database is locked" in done.stderr:
                raise _busy()
            return done

        return Retrying(
            retry=retry_if_exception_type(Busy),
            stop=stop_after_delay(BUSY_SECONDS),
            wait=wait_exponential(0.02, max=1),
            reraise=True,
        )(attempt)

    def _output(self, done: subprocess.CompletedProcess[bytes]) -> bytes:
        if done.returncode == 0:
            return done.stdout
        log.warning("task failed", command=done.args[-1], code=done.returncode)
        said = one_line(done.stderr.decode(errors="replace"), 200) or f"exit code {done.returncode}"
        if done.returncode == HOOK_REFUSED:
            raise CoachError(f"One of your Taskwarrior hooks refused: {said}")
        remedy = "`coach doctor` on the coach's machine looks for the cause."
        if done.args[-1] == "export":
            raise CoachError("Taskwarrior could not read your list.", remedy=remedy)
        raise CoachError(f"Taskwarrior failed ({said}).", remedy=remedy)

    def _check_store(self) -> None:
        """Taskwarrior would take a missing store, or the other version's, for an empty list."""
        paths = self.paths
        try:
            versions, has_taskrc = stores_in(paths.data), paths.taskrc.exists()
        except OSError as error:
            raise CoachError(
                f"I cannot open your task folder or its taskrc: {error.strerror}.",
                remedy="The coach must be able to read both; see `coach doctor`.",
            ) from None
        if versions and self.binary.major not in versions:
            raise OtherVersion("Your list", versions[0], self.binary)
        if versions and has_taskrc:
            self._must_exist = True
        elif paths.is_linked and paths.data.is_dir() and has_taskrc:
            return
        elif self._must_exist:
            raise CoachError(
                "Your task folder or its taskrc is missing, so I will not show an empty list.",
                remedy="The owner can put it back, or run `coach restore`; see `coach doctor`.",
            )
        else:
            paths.data.mkdir(mode=0o700, exist_ok=True)
            write_file(paths.taskrc, OWN_TASKRC)

    def _ensure_guard(self) -> None:
        paths = self.paths
        try:
            state = paths.taskrc.stat().st_mtime_ns, paths.their_hooks()
            ours = (paths.guard, paths.hooks / GUARD_HOOK)
            if state == self._guard_checked_for and all(os.access(hook, os.X_OK) for hook in ours):
                return
            self._install_hooks(paths)
        except OSError as error:
            raise CoachError(
                f"I cannot put my hooks in your Taskwarrior's hooks folder: {error.strerror}.",
                remedy="It must be a folder that the coach can write to; see `coach doctor`.",
            ) from None
        probe = self.run_unchecked("read", ["rc.alias._version=_version", "_version"])
        if probe.returncode != HOOK_REFUSED or b"CAS Coach refused" not in probe.stderr:
            log.warning("guard hook did not block the probe", code=probe.returncode)
            raise CoachError(
                "Taskwarrior did not run the coach's guard hook, so I will not touch your list.",
                remedy="COACH_HOME must allow programs to run, and have no $ in its "
                "path; see `coach doctor`.",
            )
        self._guard_checked_for = state


def _parse(output: bytes) -> list[tuple[Record, bytes]]:
    return [(read_record(line), line) for line in lines_of(output)]


def _checked(uuid: str) -> str:
    if not UUID.fullmatch(uuid):
        raise ValueError("Taskwarrior is only ever given a full UUID")
    return uuid


def _damaged(record: Record) -> CoachError:
    return CoachError(
        f"{describe_damage(record)}, so I cannot change it safely.",
        remedy=f"Mend it first, with `task {record['uuid'][:8]} edit`.",
    )


def _busy() -> Busy:
    return Busy("Something else is holding your task list.", remedy="Try again in a moment.")
