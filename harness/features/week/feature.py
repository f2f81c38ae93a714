"""The week: the schedule, and what a person can ask of it."""

from datetime import UTC, timedelta
from functools import partial
from typing import Any

from sqlalchemy import Connection, delete

from harness.common.errors import CoachError
from harness.dispatch.feature import Command, Feature, Undoer, View, on
from harness.dispatch.request import Request
from harness.features.week import accepted, keeping, moving
from harness.features.week.live import Live
from harness.features.week.model import from_minute
from harness.features.week.pinning import PIN, pin_chosen, pin_command
from harness.features.week.settings import pace_setting, week_settings
from harness.features.week.tables import blocks
from harness.features.week.tools import week_tools
from harness.features.week.view import ACCEPT, TIMES, WEEK, times_reply, week_reply
from harness.features.week.watching import Watch
from harness.features.week.ways_out import WAY_OUT, take_way_out
from harness.features.week.weeks import Weeks
from harness.messages.events import EventHub
from harness.messages.reply import Reply
from harness.outbox.outbox import Outbox
from harness.people import directory
from harness.people.person import Actor, Person
from harness.store.database import Database
from harness.tasks.reader import TaskReader

BLOCKS_KEPT = timedelta(days=90)


def week_feature(weeks: Weeks, reader: TaskReader, outbox: Outbox, events: EventHub) -> Feature:
    async def command(request: Request, words: str) -> Reply:
        ahead = {"": 0, "this": 0, "next": 1}.get(words.lower().removesuffix("week").strip())
        if ahead is None:
            raise CoachError("/week shows the next seven days, and /week next the seven after.")
        return await week_reply(weeks, reader, request.actor, ahead)

    async def view(actor: Actor, ahead: str) -> Reply:
        return await week_reply(weeks, reader, actor, int(ahead))

    return Feature(
        commands=[
            Command("week", command, "The coming week", tells_model=True),
            Command(
                "pin",
                partial(pin_command, weeks),
                "Fix when you work on a task",
                "RFC thursday morning",
            ),
        ],
        actions=[
            on(ACCEPT, partial(keeping.accept, weeks)),
            on(keeping.ACCEPT_BLOCKS, partial(keeping.accept_blocks, weeks)),
            on(moving.MOVE_BLOCK, partial(moving.move_block, weeks)),
            on(moving.UNPIN_BLOCK, partial(moving.unpin_block, weeks)),
            on(WAY_OUT, take_way_out),
            on(PIN, partial(pin_chosen, weeks)),
        ],
        views=[View(WEEK.name, view), View(TIMES.name, partial(times_reply, weeks))],
        tools=week_tools(weeks),
        undo=[Undoer(keeping.KIND, keeping.undo)],
        settings=[*week_settings(weeks.sides), pace_setting(weeks.learning)],
        on_wake=[
            weeks.learning.on_wake,
            Watch(weeks, reader, outbox).run,
            Live(weeks, events).on_wake,
        ],
        export=[_export],
        expired=[lambda now: delete(blocks).where(blocks.c.end < now - BLOCKS_KEPT)],
    )


async def wake_soon(database: Database, outbox: Outbox, person: Person) -> None:
    """Called when their meetings have changed."""
    await database.write(partial(directory.change, person=person.id, wake_at=outbox.clock()))


def _export(db: Connection, actor: Actor) -> dict[str, list[Any]]:
    kept = [
        {
            "task": block.uuid,
            "start": from_minute(block.start, UTC).isoformat(),
            "end": from_minute(block.end, UTC).isoformat(),
            "pinned": block.is_pinned,
        }
        for block in accepted.load(db, actor.person_id, actor.now)
    ]
    return {"blocks": kept}
