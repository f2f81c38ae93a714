"""Telling a person, once, that their list has stopped syncing."""

from functools import partial

from harness.common.errors import CoachError
from harness.messages.reply import reply
from harness.outbox.cards import Post
from harness.outbox.outbox import Outbox
from harness.people.person import Person
from harness.scheduler import times
from harness.scheduler.destinations import destinations
from harness.store.flags import drop_flags, read_flag, set_flag

FLAG = "sync-failing"


async def report_sync(outbox: Outbox, person: Person, fault: CoachError | None) -> None:
    """Reports a failure once, and again only after a sync has worked in between."""
    now = outbox.clock().astimezone(person.zone)
    is_known = (
        await outbox.database.read(partial(read_flag, person=person.id, key=FLAG)) is not None
    )
    if is_known and fault is None:
        await outbox.database.write(partial(drop_flags, person=person.id, prefix=FLAG))
    if fault and not is_known and times.may_nudge_from(person.preferences, now) <= outbox.clock():
        for destination in destinations(person, outbox, is_timely=True)[:1]:
            words = f"Your list is not syncing. {fault} I'll keep trying, and won't say this again."
            post = Post(person.id, f"{FLAG}:{now.timestamp()}", destination, reply(words), "push")
            await outbox.post(
                post, along_with=partial(set_flag, person=person.id, key=FLAG, now=now)
            )
