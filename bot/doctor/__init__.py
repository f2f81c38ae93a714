"""Checking every part. One fault never hides another that can still be found."""

import asyncio
import re
from collections.abc import AsyncIterator, Awaitable
from contextlib import closing
from dataclasses import dataclass
from typing import Literal

from bot.clock import system_clock
from bot.database import (
    connect,
    migrate,
    passes_integrity_check,
    sqlite_file,
    translate_database_errors,
)
from bot.doctor.calendars import check_calendar
from bot.doctor.endpoint import check_endpoint
from bot.doctor.hooks import check_guard, check_notifier
from bot.services import check_chat, check_model
from bot.settings import Settings
from harness.common.errors import CoachError, UserFacingError
from harness.common.ids import PersonId
from harness.common.words import count
from harness.features.calendar_sync import links
from harness.people import directory
from harness.people.person import Person
from harness.taskwarrior.binary import TaskBinary, find_taskwarrior
from harness.taskwarrior.client import Taskwarrior
from harness.taskwarrior.filters import Filter
from harness.taskwarrior.paths import ListPaths
from hooks.install import install_hooks


@dataclass(frozen=True)
class Finding:
    part: str
    state: Literal["ok", "fault", "skipped"]
    message: str


async def examine(settings: Settings) -> AsyncIterator[Finding]:
    home, thread = settings.coach_home, asyncio.to_thread
    binaries: list[TaskBinary] = []
    people: list[Person] = []
    with_calendar: list[PersonId] = []

    def check_taskwarrior() -> str:
        binaries.append(binary := find_taskwarrior(settings.coach_task_bin))
        return f"{binary.version} at {binary.path}"

    yield await _finding("Time zone", thread(settings.zone))
    yield await _finding("Access", thread(_check_access, settings))
    yield await _finding("Database", thread(_check_database, settings, people, with_calendar))
    yield await _finding("Taskwarrior", thread(check_taskwarrior))
    for binary in binaries:
        yield await _finding("Guard hook", thread(check_guard, binary, home))
        yield await _finding("On-exit hook", check_notifier(binary, home))
        async for finding in _examine_lists(binary, settings, people):
            yield finding
    if not binaries:
        yield Finding("Hooks, lists", "skipped", "they need Taskwarrior")
    for number in with_calendar:
        yield await _finding(f"Calendar {number}", check_calendar(home, number))
    absent = "not set up; `coach setup` adds it"
    for part, is_set, check in (
        ("Model", settings.anthropic_api_key, check_model),
        ("Telegram", settings.telegram_bot_token, _check_telegram),
        ("Slack", settings.slack_bot_token or settings.slack_app_token, _check_slack),
    ):
        yield await _finding(part, check(settings)) if is_set else Finding(part, "skipped", absent)
    owner = next((person for person in people if person.is_owner), None)
    yield await _finding("Endpoint", check_endpoint(settings, owner))


async def _finding(part: str, check: Awaitable[str]) -> Finding:
    try:
        return Finding(part, "ok", await check)
    except UserFacingError as fault:
        return Finding(part, "fault", str(fault))
    except OSError as error:
        where = error.filename or "the disk"
        return Finding(part, "fault", f"{error.strerror or error}. Check {where}.")


def _check_access(settings: Settings) -> str:
    listed = settings.allowed()
    stored = settings.coach_home / ".env"
    if stored.exists() and stored.stat().st_mode & 0o077:
        raise CoachError(f"Other users can read {stored}.", remedy="Run `chmod 600` on it.")
    ways = ["pairing codes"]
    if listed:
        ways.append(f"COACH_ALLOWED_USERS ({count(len(listed), 'person', 'people')})")
    if settings.coach_allow_workspace:
        ways.append("membership of the Slack workspace")
    return f"by {', '.join(ways)}"


def _check_database(settings: Settings, people: list[Person], with_calendar: list[PersonId]) -> str:
    """Adds everyone whom it holds to `people`, and those who linked one to `with_calendar`."""
    with closing(connect(settings)) as database, translate_database_errors(database):
        migrate(database, settings, system_clock())
        path = sqlite_file(database)
        with database.engine.begin() as db:
            people += directory.find(db)
            with_calendar += links.linked(db)
            # It changes no row, but a database that is read-only refuses it.
            db.exec_driver_sql("DELETE FROM codes WHERE 1 = 0")
            if path and not passes_integrity_check(db):
                raise CoachError(
                    f"{path} is damaged.", remedy="Bring back a backup with `coach restore`."
                )
    return f"SQLite in {path}" if path else f"PostgreSQL, {database.engine.url.database}"


async def _examine_lists(
    binary: TaskBinary, settings: Settings, people: list[Person]
) -> AsyncIterator[Finding]:
    sound = 0
    for person in people:
        paths = ListPaths.of(person, settings.coach_home)
        if person.link or person.list_stamp is not None or paths.data.exists():
            finding = await _finding(
                f"List {person.id}", asyncio.to_thread(_check_list, binary, paths)
            )
            sound += finding.state == "ok"
            if finding.state == "fault":
                yield finding
    if sound:
        yield Finding("Lists", "ok", f"{count(sound, 'list')} read, with the guard in place")


def _check_list(binary: TaskBinary, paths: ListPaths) -> str:
    for path in (paths.data, paths.taskrc):
        if not path.exists():
            way = "link or unlink that person again" if paths.is_linked else "run `coach restore`"
            raise CoachError(f"{path} is missing.", remedy=f"Put it back, or {way}.")
    try:
        Taskwarrior(binary, paths, install_hooks, must_exist=False).export(Filter("+PENDING"))
    except CoachError as fault:
        # In a chat, such a fault sends the person here.
        cause = re.sub(r"; see `coach doctor`|`coach doctor` on .*", "", str(fault)).strip()
        moved = " If its hooks folder has moved, link it again." * paths.is_linked
        raise CoachError(
            f"{paths.data}: {cause}",
            remedy=f"`TASKRC={paths.taskrc} TASKDATA={paths.data} {binary.path} count` "
            f"shows what Taskwarrior says.{moved}",
        ) from None
    return str(paths.data)


async def _check_telegram(settings: Settings) -> str:
    return await check_chat(settings, "telegram")


async def _check_slack(settings: Settings) -> str:
    settings.require_both_slack_tokens()
    return f"both tokens work for {await check_chat(settings, 'slack')}"
