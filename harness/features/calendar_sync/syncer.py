"""Writing to linked calendars in the background, and speaking up once when that fails."""

import secrets
from datetime import datetime, timedelta
from functools import partial

import structlog

from harness.common.background import Background, KeyedWorkers
from harness.common.backoff import Backoff
from harness.common.errors import explain
from harness.common.ids import PersonId
from harness.features.calendar_sync import links
from harness.features.calendar_sync.caldav import NeedsLinking
from harness.features.calendar_sync.links import Links
from harness.messages.reply import reply
from harness.outbox.cards import Post
from harness.outbox.outbox import Outbox
from harness.people import directory
from harness.people.person import Actor
from harness.scheduler import times
from harness.scheduler.destinations import destinations

log = structlog.get_logger()

TELL_AFTER = timedelta(hours=1)


class Syncer:
    def __init__(self, calendars: Links, outbox: Outbox, background: Background) -> None:
        self._links = calendars
        self._outbox = outbox
        self._database = outbox.database
        self._workers = KeyedWorkers(background, self._run)
        self._backoff = Backoff(timedelta(seconds=30), timedelta(minutes=30))
        self._owed: set[PersonId] = set()
        self._has_started = False

    async def on_wake(self, actor: Actor) -> None:
        if link := await self._links.of(actor.person_id):
            if link.failing_since is None:
                self._backoff.reset(actor.person_id)  # It may just have been linked again.
            self._owed.add(actor.person_id)
            self._start_owed(actor.now)

    async def on_tick(self, now: datetime) -> None:
        if not self._has_started:
            # The last run may have ended in the middle of a write.
            self._owed.update(await self._database.read(links.linked))
            self._has_started = True
        self._start_owed(now)

    def _start_owed(self, now: datetime) -> None:
        for person in self._owed - self._workers.running.keys():
            if not self._backoff.is_paused(person, now):
                self._owed.remove(person)
                self._workers.wake(person)

    async def _run(self, person_id: PersonId) -> None:
        actor = None
        try:
            if person := await self._database.read(partial(directory.load, person=person_id)):
                actor = Actor(person, None, "calendar", self._outbox.clock)
                await self._links.sync(actor)
            self._backoff.reset(person_id)
        except Exception as error:
            self._owed.add(person_id)
            self._backoff.failed(person_id, self._outbox.clock())
            reason = explain(error)
            log.warning("calendar not written", person=person_id, reason=reason)
            if actor:
                await self._report(actor, reason, needs_linking=isinstance(error, NeedsLinking))

    async def _report(self, actor: Actor, reason: str, *, needs_linking: bool) -> None:
        person, now = actor.person, actor.now
        change = partial(links.change, person=person.id)
        if (link := await self._links.of(person.id)) is None:
            return
        if link.failing_since is None:
            await self._database.write(partial(change, failing_since=now))
        has_lasted = now - (link.failing_since or now) >= TELL_AFTER
        kind = f"link: {reason}" if needs_linking else "outage"
        is_news = link.told != kind if needs_linking else has_lasted and not link.told
        places = destinations(person, self._outbox)
        if not (is_news and places) or times.may_nudge_from(person.preferences, now) > now:
            return
        who = "run" if person.is_owner else "ask the coach's owner to run"
        remedy = (
            f"To link it again, {who} `coach link-calendar`."
            if needs_linking
            else "I will keep trying, and catch up when it answers."
        )
        words = reply(f"Your blocks are not reaching your calendar. {reason} {remedy}")
        key = f"calendar:{secrets.token_hex(8)}"
        post = Post(person.id, key, places[0], words, "push", tell_model=True)
        await self._outbox.post(post, along_with=partial(change, told=kind))
