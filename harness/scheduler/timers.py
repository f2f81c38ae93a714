"""Running timers and wakes. A tick reads only the rows whose time has come."""

import asyncio
from collections.abc import Awaitable, Callable
from datetime import UTC, datetime, time, timedelta
from functools import partial

import structlog
from sqlalchemy import Connection, func, select, update

from harness.common.background import Background
from harness.common.backoff import Backoff
from harness.common.clock import Clock
from harness.common.errors import explain
from harness.common.ids import PersonId
from harness.common.spare_time import SpareTime
from harness.dispatch.feature import Registry, Timer
from harness.outbox.outbox import Outbox
from harness.people import directory
from harness.people.actors import load_actor
from harness.people.person import Actor, Person
from harness.scheduler import times
from harness.scheduler.destinations import destinations, resend_stranded
from harness.scheduler.pushes import send_due
from harness.store.database import Database
from harness.store.tables import people
from harness.tasks.lists import TaskLists

log = structlog.get_logger()

WAKING = datetime(2000, 1, 1, tzinfo=UTC)
"""In `wake_at` during a wake: still due after a crash, and any new value asks for another."""
MAX_AWAKE = 48
"""Most of them are waiting for the model."""
UNREACHABLE_FOR = timedelta(minutes=10)
"""The pause before trying again for a person who has no chat that can be reached."""
CROWD = 30
"""With more people than this, their pushes would queue for the CPU. So what can be is written
ahead, and the rest of a wake that has sent one is put off."""
AFTER_THE_PUSHES = timedelta(minutes=1)
_PEOPLE = select(func.count()).select_from(people)

TimerKey = tuple[PersonId, str]
"""A person's wake, or one of their timers by name."""


class Timers:
    """Runs the features' timers, and each person's wake: their pushes, then the `on_wake` steps."""

    def __init__(
        self, features: Registry, database: Database, clock: Clock, lists: TaskLists, outbox: Outbox
    ) -> None:
        self.background = Background()
        self._features = features
        self._lists = lists
        self._outbox = outbox
        self._database = database
        self._clock = clock
        self._busy: set[TimerKey] = set()
        self._backoff = Backoff(timedelta(seconds=3), timedelta(minutes=1))
        self._unreachable: dict[TimerKey, datetime] = {}
        self._spare_time = SpareTime(outbox.pacer.yield_to_answers)
        self._wake_slots = asyncio.Semaphore(MAX_AWAKE)

    async def tick(self) -> None:
        now = self._clock()
        for listener in self._features.on_tick:
            await listener(now)
        self._unreachable = {
            key: at for key, at in self._unreachable.items() if at <= now < at + UNREACHABLE_FOR
        }
        is_due = select(people.c.id).where(people.c.wake_at <= now).order_by(people.c.wake_at)
        timers = self._features.timers
        due, fired = await self._database.read(
            lambda db: (
                db.scalars(is_due).all(),
                [(timer, key) for timer in timers for key in timer.due(db, now)],
            )
        )
        for timer, key in fired:
            if key not in self._unreachable:
                self._start(key, partial(self._fire, timer, *key), now)
        for person in due:
            self._start((person, "wake"), partial(self._wake, person), now)

    def _start(self, key: TimerKey, work: Callable[[], Awaitable[None]], now: datetime) -> None:
        """Work that fails stays due in the database, so a later tick retries it."""

        async def attempt() -> None:
            try:
                await work()
                self._backoff.reset(key)
            except Exception as error:
                self._backoff.failed(key, self._clock())
                log.warning("wake failed", person=key[0], reason=explain(error))
            finally:
                self._busy.discard(key)

        if key not in self._busy and not self._backoff.is_paused(key, now):
            self._busy.add(key)
            self.background.start(attempt())

    async def _fire(self, timer: Timer, person: PersonId, name: str) -> None:
        actor = await load_actor(self._database, self._clock, person, None, f"timer:{name}")
        if not await timer.fire(actor, name):
            self._unreachable[person, name] = self._clock()

    async def _wake(self, person_id: PersonId) -> None:
        def begin(db: Connection) -> tuple[Person | None, bool]:
            directory.change(db, person_id, wake_at=WAKING)
            return directory.load(db, person_id), db.execute(_PEOPLE).scalar_one() > CROWD

        is_unchanged = (people.c.id == person_id, people.c.wake_at == WAKING)

        async def wake() -> None:
            person, is_crowd = await self._database.write(begin)
            if person:
                wake_at = await self._run(person, is_crowd=is_crowd)
                again = update(people).where(*is_unchanged).values(wake_at=wake_at)
                await self._database.write(lambda db: db.execute(again))

        async with self._wake_slots:
            await self._spare_time.run(wake)

    async def _run(self, person: Person, *, is_crowd: bool) -> datetime:
        """Returns the time of the next wake."""
        actor = Actor(person, None, f"wake:{self._clock().timestamp()}", self._clock)
        now = actor.now
        midnight = times.next_at(time(), now)
        if not destinations(person, self._outbox):
            return midnight if not person.memberships else self._clock() + UNREACHABLE_FOR
        self._unreachable = {j: at for j, at in self._unreachable.items() if j[0] != person.id}
        await resend_stranded(person, self._outbox)
        # A member of a workspace who never wrote gets no list.
        has_list = await self._lists.exists(person)
        # Held to the end, or in a crowd each step would unpack the list again.
        _in_use = await self._lists.current(person) if has_list else None
        wakes = [midnight]
        for step in self._features.before_pushes if has_list else ():
            wakes.append(await step(actor) or midnight)
        later, has_sent = await send_due(
            self._features.pushes, actor, self._database, has_list=has_list, is_crowd=is_crowd
        )
        if has_sent and is_crowd:
            return min([*wakes, *later, self._clock() + AFTER_THE_PUSHES])
        for step in self._features.on_wake if has_list else ():
            wakes.append(await step(actor) or midnight)
        return min([*wakes, *later])
