"""`coach export`: one person's data, as JSON for people and for `task import`."""

import json
import uuid
from functools import partial

import click
from sqlalchemy import Connection

from bot.clock import system_clock
from bot.home import open_home
from bot.settings import Settings
from bot.wiring import declared_features
from harness.dates.stored import stamp
from harness.people.person import Actor
from harness.taskwarrior.filters import EVERY_TASK
from harness.taskwarrior.records import Record, as_stored


async def print_export(settings: Settings, account: str | None) -> None:
    async with open_home(settings, system_clock) as home:
        person = await home.person(account)
        records = await home.lists.call(person, lambda task: task.export(EVERY_TASK))
        actor = Actor(person, None, "export", home.clock)
        about = await home.database.read(partial(_about, actor=actor))
    # An earlier export's last record may have been imported into this very list.
    tasks = [as_stored(record) for record in records if record["uuid"] != about["uuid"]]
    tasks.sort(key=lambda task: (task.get("entry", ""), task["uuid"]))
    # Taskwarrior destroys emoji that are written as escapes.
    click.echo(json.dumps([*tasks, about], ensure_ascii=False, indent=2).encode())


def _about(db: Connection, actor: Actor) -> Record:
    """`task import` takes nothing but tasks, so the other data is put in a deleted task."""
    person, now = actor.person, actor.now
    features, chosen = declared_features(), person.preferences
    return {
        "uuid": str(uuid.uuid5(uuid.NAMESPACE_OID, f"{person.id} {person.created_at}")),
        "description": "CAS Coach: memories, reminders and settings",
        "status": "deleted",
        "entry": stamp(now),
        "end": stamp(now),
        "accounts": [str(m.account) for m in person.chats],
        **features.exported(db, actor),
        # As /settings shows them, which leaves out a calendar's secret address.
        "settings": {each.name: each.shown(chosen, actor) for each in features.settings}
        | {f"scope {surface}": str(scope) for surface, scope in chosen.scopes.items()},
    }
