"""Accepted blocks in a person's own calendar: through CalDAV, or else as a file."""

import asyncio
from collections import Counter
from datetime import UTC, datetime

from sqlalchemy import delete

from harness.common.ids import TaskId
from harness.common.words import count
from harness.dispatch.feature import Feature, on
from harness.dispatch.request import Request, Result, Toast
from harness.features.calendar.tables import is_linked
from harness.features.calendar_sync.events import MEDIA_TYPE, Event, uid_of, write_calendar
from harness.features.calendar_sync.syncer import Syncer
from harness.features.calendar_sync.tables import calendar_events
from harness.features.week import accepted
from harness.features.week.feature import BLOCKS_KEPT
from harness.features.week.model import to_minute
from harness.features.week.view import ADD_TO_CALENDAR
from harness.messages.reply import File, reply
from harness.tasks.describe import title

EVER = datetime.fromtimestamp(0, UTC)


def calendar_sync_feature(syncer: Syncer) -> Feature:
    ended = calendar_events.c.end
    return Feature(
        actions=[on(ADD_TO_CALENDAR, _send_file)],
        on_wake=[syncer.on_wake],
        on_tick=[syncer.on_tick],
        expired=[lambda now: delete(calendar_events).where(ended < now - BLOCKS_KEPT)],
    )


async def _send_file(request: Request) -> Result:
    actor, now = request.actor, request.actor.now
    if await request.read(lambda db, who: is_linked(db, who.person_id)):
        return Toast("Your calendar is linked, so it gets your blocks without a file.")
    tasks = (await request.tasks.list_of(actor)).tasks
    events = []
    # Past blocks are counted too, so that an import does not move their events.
    earlier: Counter[TaskId] = Counter()
    for block in await request.read(lambda db, who: accepted.load(db, who.person_id, EVER)):
        if block.uuid in tasks and block.end > to_minute(now):
            uid = uid_of(actor.person_id, block.uuid, earlier[block.uuid])
            events.append((uid, Event.of(block, title(tasks[block.uuid]))))
        earlier[block.uuid] += 1
    if not events:
        return Toast("No accepted block is still to come. /week shows the week from now.")
    content = await asyncio.to_thread(write_calendar, events, now)
    caption = f"{count(len(events), 'block')}, to open or import in your calendar"
    return reply(File(f"week-{now.date()}.ics", MEDIA_TYPE, content, caption))
