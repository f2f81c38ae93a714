"""What every command starts from: the coach's folder, its database, and people's lists."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import ExitStack, asynccontextmanager
from dataclasses import dataclass
from functools import partial

from sqlalchemy import Connection

from bot import ownership
from bot.database import connect, migrate, translate_database_errors
from bot.platforms import CHATS
from bot.settings import Settings
from harness.common.clock import Clock
from harness.common.errors import CoachError
from harness.people import directory
from harness.people.admission import Policy, apply_policy, parse_account
from harness.people.person import Person
from harness.store.database import Database
from harness.tasks.changes import TasksChanged
from harness.tasks.lists import TaskLists
from harness.taskwarrior.binary import find_taskwarrior
from hooks.install import install_hooks
from migrations.runner import (
    lock_schema,
)


@dataclass(frozen=True)
class Home:
    settings: Settings
    policy: Policy
    clock: Clock
    database: Database
    lists: TaskLists

    async def person(self, account: str | None) -> Person:
        """The person of a `--user` option: the owner unless it names an account."""
        if account is None:
            return await self.database.read(directory.owner)
        find = partial(directory.with_account, account=parse_account(account, CHATS))
        if person := await self.database.read(find):
            return person
        raise CoachError(f"Nobody has the account {account}.", remedy="`coach people` lists them.")


@asynccontextmanager
async def open_home(
    settings: Settings, clock: Clock, *, shuts_out: bool = False
) -> AsyncIterator[Home]:
    """Migrates the database and makes the owner. `shuts_out` is for `coach run` alone."""
    if shuts_out:
        settings.require_both_slack_tokens()
    policy = settings.policy()
    binary = find_taskwarrior(settings.coach_task_bin)
    database = connect(settings)
    lists = TaskLists(database, binary, settings.coach_home, clock, install_hooks)

    async def record(event: TasksChanged) -> None:
        # Imported late: the wiring builds on this module, and most commands never need it.
        from bot.wiring import declared_features
        from harness.dispatch.redraw import record_changes

        await record_changes(database, declared_features(), clock, event)

    # Whoever reads a list marks its changes as seen, so a command must record them as well.
    lists.listeners = [record]

    def admit(db: Connection) -> None:
        lock_schema(db)
        apply_policy(db, policy, clock(), shuts_out=shuts_out)

    in_use = ExitStack()
    try:
        await asyncio.to_thread(migrate, database, settings, clock())
        with translate_database_errors(database):
            await asyncio.to_thread(in_use.enter_context, ownership.using(database))
            await database.write(admit)
        yield Home(settings, policy, clock, database, lists)
    finally:
        lists.close()
        in_use.close()
        database.close()
