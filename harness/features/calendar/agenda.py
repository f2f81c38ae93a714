"""A person's meetings, from the last good snapshot of each of their feeds."""

import asyncio
import threading
from collections.abc import Awaitable, Callable
from concurrent.futures import Future
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import UTC, date, datetime, time, timedelta
from functools import partial
from pathlib import Path
from typing import TypeVar

import structlog

from harness.common.background import Background
from harness.common.clock import DAY
from harness.common.codec import Codec, digest
from harness.common.errors import CoachError
from harness.common.ids import PersonId
from harness.common.recent import keep_recent
from harness.common.words import full_date
from harness.features.calendar.snapshot import (
    DAYS_AHEAD,
    Meeting,
    Snapshot,
    UncertainEvent,
    read_feed,
)
from harness.people import directory
from harness.people.person import Actor, Person
from harness.people.preferences import Preference
from harness.scheduler import times
from harness.store.database import Database
from harness.store.files import write_file
from harness.taskwarrior.paths import person_folder

log = structlog.get_logger()

CALENDARS = Preference[tuple[str, ...]]("calendars", tuple[str, ...], ())
FRESH_FOR = timedelta(minutes=15)
RETRY_AFTER = timedelta(minutes=1)
MAX_CONCURRENT_FETCHES = 8
"""Limits memory use, since a feed is held whole while it is parsed."""
MAX_PEOPLE_KEPT = 20
SNAPSHOT: Codec[Snapshot] = Codec(Snapshot)
T = TypeVar("T")
Span = TypeVar("Span", bound=Meeting)


@dataclass(frozen=True)
class Agenda:
    """One day."""

    meetings: tuple[Meeting, ...] = ()
    fault: str = ""
    """Which feeds are missing or old, and why, in sentences. It never holds a URL."""
    doubts: tuple[UncertainEvent, ...] = ()


@dataclass
class _Feed:
    path: Path
    snapshot: Snapshot | None
    fault: str = ""
    failed_at: datetime | None = None
    work: asyncio.Task[None] | None = None

    def is_due(self, now: datetime, retry_after: timedelta) -> bool:
        if self.work:
            return False
        if self.failed_at:
            return not timedelta() <= now - self.failed_at < retry_after
        if self.snapshot is None or self.snapshot.zone != str(now.tzinfo):
            return True
        return not timedelta() <= now - self.snapshot.at < FRESH_FOR

    def snapshot_for(self, day: date) -> Snapshot | None:
        known = self.snapshot
        return known if known and known.first <= day <= known.last else None


class Calendars:
    def __init__(
        self, database: Database, home: Path, background: Background, *, allow_private: bool
    ) -> None:
        self.listeners: list[Callable[[Person], Awaitable[None]]] = []
        """Called when a new snapshot changes a coming day's agenda."""
        self._database = database
        self._home = home
        self._background = background
        self._allow_private = allow_private
        self._fetch_limit = asyncio.Semaphore(MAX_CONCURRENT_FETCHES)
        self._feeds: dict[PersonId, dict[Path, _Feed]] = {}
        self._agendas: dict[PersonId, tuple[object, dict[date, Agenda]]] = {}

    async def cached_agenda(self, actor: Actor, day: date | None = None) -> Agenda | None:
        """Never waits for a feed: an old one is read again meanwhile. None with no calendar."""
        feeds = await self._refresh(actor, RETRY_AFTER)
        return _agenda(feeds, day or actor.now.date(), actor.now) if feeds else None

    async def cached_agendas(self, actor: Actor, days: list[date]) -> dict[date, Agenda]:
        """As `cached_agenda`, for several days. Empty with no calendar."""
        if not (feeds := await self._refresh(actor, RETRY_AFTER)):
            return {}
        basis = days, actor.person.zone, [(feed.snapshot, feed.fault) for feed in feeds]
        kept, agendas = self._agendas.get(actor.person_id, (None, {}))
        if kept != basis:
            agendas = {day: _agenda(feeds, day, actor.now) for day in days}
        keep_recent(self._agendas, actor.person_id, (basis, agendas), MAX_PEOPLE_KEPT)
        return agendas

    def read_at(self, person: Person) -> datetime | None:
        """Of the oldest snapshot in use."""
        feeds = self._feeds.get(person.id, {}).values()
        return min((feed.snapshot.at for feed in feeds if feed.snapshot), default=None)

    async def wait(self, actor: Actor, seconds: float, *, for_fresh: bool) -> None:
        """Tries failed feeds again. Without `for_fresh`, waits only for a first snapshot."""
        awaited = [
            feed.work
            for feed in await self._refresh(actor, timedelta())
            if feed.work and (for_fresh or not (feed.fault or feed.snapshot_for(actor.now.date())))
        ]
        if awaited:
            await asyncio.wait(awaited, timeout=seconds)

    async def announce(self, person: Person) -> None:
        for listener in self.listeners:
            await listener(person)

    async def _refresh(self, actor: Actor, retry_after: timedelta) -> list[_Feed]:
        urls = self._urls(actor.person)
        known = self._feeds.get(actor.person_id)
        if known is None or known.keys() != urls.keys():
            await self._erase_removed_feeds(actor.person_id)
            stored = await asyncio.to_thread(lambda: [_Feed(path, _load(path)) for path in urls])
            known = self._feeds.setdefault(actor.person_id, {})
            for feed in stored:
                known.setdefault(feed.path, feed)
        for path, url in urls.items():
            if (feed := known[path]).is_due(actor.now, retry_after):
                feed.work = self._background.start(self._read(actor, url, feed))
        return [known[path] for path in urls]

    async def _read(self, actor: Actor, url: str, feed: _Feed) -> None:
        from harness.features.calendar.feeds import fetch_feed

        def read() -> Snapshot:
            return read_feed(fetch_feed(url, allow_private=self._allow_private), actor.now)

        before = replace(feed)
        try:
            async with self._fetch_limit:
                feed.snapshot = await _in_own_thread(read)
            feed.fault, feed.failed_at = "", None
            await asyncio.to_thread(_store, feed.path, feed.snapshot)
        except CoachError as fault:
            feed.fault, feed.failed_at = str(fault), actor.now.astimezone(UTC)
            log.info("calendar not read", person=actor.person_id, reason=feed.fault)
        finally:
            feed.work = None
        person, now = await self._erase_removed_feeds(actor.person_id), actor.now
        days = (now.date() + ahead * DAY for ahead in range(DAYS_AHEAD))
        if person and any(_agenda([before], day, now) != _agenda([feed], day, now) for day in days):
            self._background.start(self.announce(person))

    async def _erase_removed_feeds(self, person_id: PersonId) -> Person | None:
        """Erases the snapshots of feeds, or of a person, that have been removed."""
        person = await self._database.read(partial(directory.load, person=person_id))
        wanted = self._urls(person) if person else {}
        known = self._feeds.get(person_id, {})
        for path in known.keys() - wanted.keys():
            del known[path]
        folder = person_folder(self._home, person_id)

        def erase() -> None:
            for path in set(folder.glob("calendar-*.json")) - wanted.keys():
                path.unlink(missing_ok=True)
            if person is None:
                with suppress(OSError):
                    folder.rmdir()

        await asyncio.to_thread(erase)
        return person

    def _urls(self, person: Person) -> dict[Path, str]:
        """Feed URLs, keyed by the path of their snapshot."""
        folder = person_folder(self._home, person.id)
        urls = CALENDARS.of(person.preferences)
        return {folder / f"calendar-{digest(person.secret, url)}.json": url for url in urls}


def _agenda(feeds: list[_Feed], day: date, now: datetime) -> Agenda:
    first, last = (times.at(each, time(), now) for each in (day, day + DAY))

    def on_day(spans: list[Span]) -> tuple[Span, ...]:
        found = {each for each in spans if each.start < last and each.end > first}
        return tuple(
            replace(m, start=m.start.astimezone(now.tzinfo), end=m.end.astimezone(now.tzinfo))
            for m in sorted(found, key=lambda m: (m.start, m.end, m.title))
        )

    snapshots = [snapshot for feed in feeds if (snapshot := feed.snapshot_for(day))]
    faults = (
        _fault(feed, f"calendar {number}" if len(feeds) > 1 else "your calendar", day, now)
        for number, feed in enumerate(feeds, 1)
    )
    return Agenda(
        on_day([meeting for snapshot in snapshots for meeting in snapshot.meetings]),
        " ".join(filter(None, faults)),
        on_day([doubt for snapshot in snapshots for doubt in snapshot.doubts]),
    )


def _fault(feed: _Feed, name: str, day: date, now: datetime) -> str:
    snapshot = feed.snapshot_for(day)
    if snapshot is None and feed.fault:
        return f"I could not read {name}, so this may ignore meetings. {feed.fault}"
    if snapshot is None:
        return f"I am still reading {name}, so this may ignore meetings."
    if feed.fault:
        at = snapshot.at.astimezone(now.tzinfo)
        when = f"{full_date(at.date(), now)} {at:%H:%M}"
        return f"I could not read {name} again, so its meetings are as of {when}. {feed.fault}"
    return ""


def _load(path: Path) -> Snapshot | None:
    try:
        return SNAPSHOT.load(path.read_bytes())
    except FileNotFoundError:
        return None
    except (OSError, ValueError) as error:
        log.warning("stored calendar unreadable", kind=type(error).__name__)
        return None


def _store(path: Path, snapshot: Snapshot) -> None:
    try:
        write_file(path, SNAPSHOT.dump(snapshot))
    except OSError as error:
        log.warning("calendar not stored", reason=error.strerror)


async def _in_own_thread(work: Callable[[], T]) -> T:
    """In the shared pool, a slow feed would hold up other work, and the coach's exit."""
    result: Future[T] = Future()
    result.set_running_or_notify_cancel()

    def run() -> None:
        try:
            result.set_result(work())
        except Exception as error:
            result.set_exception(error)

    threading.Thread(target=run, daemon=True).start()
    return await asyncio.wrap_future(result)
