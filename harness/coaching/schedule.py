"""What the clock brings. A tick reads only the rows whose time has come."""

import asyncio
from collections.abc import Awaitable, Callable, Iterator
from dataclasses import dataclass
from datetime import UTC, datetime, time, timedelta
from functools import partial

import structlog
from sqlalchemy import Connection, select, update

from harness.coaching import reminders, times
from harness.coaching.clock_changes import ClockWatch
from harness.coaching.news import take_note
from harness.coaching.nudges import Nudges
from harness.coaching.planner import Author, Planner
from harness.coaching.pushes import destinations, resend_stranded
from harness.coaching.reviews import Reviews
from harness.lanes import cards
from harness.lanes.outbox import Outbox
from harness.messages.background import Background
from harness.messages.errors import explain
from harness.messages.ids import PersonId
from harness.people import directory
from harness.people.person import Actor, Person
from harness.store.marks import mark_once, read_marks
from harness.store.tables import people
from harness.tasks.changes import TasksChanged
from harness.tasks.place import ListPlace
from harness.tasks.reader import TaskReader
from harness.tasks.series import NIGHT

log = structlog.get_logger()

WAKING = datetime(2000, 1, 1, tzinfo=UTC)
"""In `wake_at` during a wake: still due after a crash, and any new value asks for another."""
MOST_AWAKE = 48
"""Most of them are waiting for the model."""
MOST_STARTING = 1
"""Wakes at work at once, which leaves the interpreter to people who are waiting."""
HEAD_START_SECONDS = 0.1
"""A wake that takes longer is waiting for the model or a hung list, and the next may begin."""
FIRST_REST = timedelta(seconds=3)
LONGEST_REST = timedelta(minutes=1)
"""Before a failed wake or reminder is tried again. It doubles each time."""
UNREACHABLE_FOR = timedelta(minutes=10)
"""Between two looks at a person, or a reminder, with nowhere to be reached."""
MODEL_WRITES_FOR = timedelta(days=3)
"""After a person's last message or tap. Past that, code writes their pushes."""
REVIEWS_FOR = timedelta(days=14)
NOON = time(12)
LATEST_AFTER = timedelta(hours=3)
FRIDAY = 4

Job = tuple[PersonId, str]
"""A person's wake, or one of their reminders by name."""


@dataclass(frozen=True)
class Slot:
    """Today's window for one of the daily pushes."""

    name: str
    opens: datetime
    closes: datetime


def slots(person: Person, now: datetime) -> Iterator[Slot]:
    chosen, today = person.preferences, now.date()
    is_working_day = now.weekday() in chosen.days
    wanted = {
        "morning": is_working_day and chosen.morning,
        "evening": is_working_day and chosen.evening,
        "weekly": now.weekday() == FRIDAY and chosen.weekly,
    }
    for name, clock_time in wanted.items():
        if clock_time:
            opens = times.at(today, clock_time, now)
            closes = opens + LATEST_AFTER
            if name == "morning" and clock_time < time(11):
                closes = times.at(today, NOON, now)
            # Someone who arrives after the time has not missed anything.
            if not opens < person.created_at <= now:
                yield Slot(name, opens, closes)


class Schedule:
    def __init__(
        self,
        reader: TaskReader,
        outbox: Outbox,
        planner: Planner,
        reviews: Reviews,
        author: Author,
        on_wake: Callable[[Person], Awaitable[None]],
    ) -> None:
        self.background = Background()
        self._reader = reader
        self._outbox = outbox
        self._database = outbox.database
        self._clock = outbox.clock
        self._planner = planner
        self._reviews = reviews
        self._author = author
        self._on_wake = on_wake
        self._nudges = Nudges(reader, outbox, planner)
        self._clock_watch = ClockWatch(outbox.database)
        self._busy: set[Job] = set()
        self._failed: dict[Job, tuple[datetime, timedelta]] = {}
        self._unreachable: dict[Job, datetime] = {}
        self._starting = asyncio.Semaphore(MOST_STARTING)
        self._room = asyncio.Semaphore(MOST_AWAKE)
        reader.lists.listeners.append(self._tasks_changed)

    async def tick(self) -> None:
        now = self._clock()
        await self._clock_watch.observe(now)
        self._unreachable = {
            job: at for job, at in self._unreachable.items() if at <= now < at + UNREACHABLE_FOR
        }
        is_due = select(people.c.id).where(people.c.wake_at <= now).order_by(people.c.wake_at)
        due, ringing = await self._database.read(
            lambda db: (db.scalars(is_due).all(), reminders.ringing(db, now))
        )
        for person, reminder in ringing:
            if (person, reminder.name) not in self._unreachable:
                self._start(
                    (person, reminder.name), partial(self._ring, person, reminder.name), now
                )
        for person in due:
            self._start((person, "wake"), partial(self._wake, person), now)

    def _start(self, job: Job, work: Callable[[], Awaitable[None]], now: datetime) -> None:
        """A job that fails is still due in the database, so only its rest is kept here."""
        failed_at, rest = self._failed.get(job, (now, timedelta()))

        async def attempt() -> None:
            try:
                await work()
                self._failed.pop(job, None)
            except Exception as error:
                self._failed[job] = self._clock(), min(2 * rest or FIRST_REST, LONGEST_REST)
                log.warning("wake failed", person=job[0], reason=explain(error))
            finally:
                self._busy.discard(job)

        if job not in self._busy and not failed_at <= now < failed_at + rest:
            self._busy.add(job)
            self.background.start(attempt())

    async def _tasks_changed(self, event: TasksChanged) -> None:
        now = self._clock().astimezone(event.person.zone)
        await self._database.write(partial(take_note, event=event, now=now))

    async def _ring(self, person_id: PersonId, name: str) -> None:
        # Read again, since it may have rung or been cancelled since the tick's reading.
        person, pending = await self._database.read(
            lambda db: (directory.load(db, person_id), reminders.pending(db, person_id))
        )
        now = self._clock()
        reminder = next((r for r in pending if r.name == name and r.ring_at <= now), None)
        if person and reminder:
            actor = Actor(person, None, f"reminder:{name}", self._clock)
            if await reminders.ring(actor, reminder, self._reader, self._outbox):
                await self._on_wake(person)
            else:
                self._unreachable[person_id, name] = now

    async def _wake(self, person_id: PersonId) -> None:
        def begin(db: Connection) -> Person | None:
            directory.change(db, person_id, wake_at=WAKING)
            return directory.load(db, person_id)

        is_unchanged = (people.c.id == person_id, people.c.wake_at == WAKING)

        async def wake() -> None:
            if person := await self._database.write(begin):
                again = update(people).where(*is_unchanged).values(wake_at=await self._run(person))
                await self._database.write(lambda db: db.execute(again))

        async with self._room:
            work = None
            try:
                async with self._starting:
                    await self._outbox.pacer.lull()
                    work = asyncio.create_task(wake())
                    await asyncio.wait([work], timeout=HEAD_START_SECONDS)
                await work
            finally:
                if work:
                    work.cancel()
                    await asyncio.wait([work])

    async def _run(self, person: Person) -> datetime:
        """Returns the time of the next wake."""
        actor = Actor(person, None, f"wake:{self._clock().timestamp()}", self._clock)
        now = actor.now
        midnight = times.next_at(time(), now)
        if not destinations(person, self._outbox):
            return midnight if not person.memberships else self._clock() + UNREACHABLE_FOR
        self._unreachable = {j: at for j, at in self._unreachable.items() if j[0] != person.id}
        await self._planner.agenda_at_hand(actor)  # Reads a new feed, and erases a removed one.
        await resend_stranded(person, self._outbox)
        if not await self._has_list(person):
            return min([midnight, *await self._push(actor, has_list=False)])
        tasks = await self._reader.list(actor)
        wakes = [midnight, *await self._push(actor), await self._nudges.run(actor)]
        await self._on_wake(person)
        if any(task.is_series or "until" in task.record for task in tasks.tasks.values()):
            wakes.append(times.next_at(NIGHT, now))
        return min(wake for wake in wakes if wake)

    async def _has_list(self, person: Person) -> bool:
        """Asking Taskwarrior would make one, for each member of a workspace who never wrote."""
        place = ListPlace.of(person, self._reader.lists.home)
        return bool(person.link or person.list_stamp or await asyncio.to_thread(place.stamp))

    async def _push(self, actor: Actor, *, has_list: bool = True) -> list[datetime]:
        """Sends the daily pushes whose time has come, and returns the times of today's others."""
        person, now = actor.person, actor.now
        chosen, today = person.preferences, f"pushed:{now.date()}:"
        done = await self._database.read(partial(read_marks, person=person.id, prefix=today))
        later = []
        for slot in slots(person, now):
            # Having nothing to say settles only this time of day: they may set a later one.
            sent, passed = today + slot.name, f"{today}{slot.name}:{slot.opens.timestamp()}"
            if sent in done or passed in done or now >= slot.closes:
                continue
            opens = max(slot.opens, chosen.paused_until or slot.opens)
            if now < opens:
                later.append(opens)
                continue
            mark = partial(mark_once, person=person.id, now=now)
            is_late_at_night = times.is_quiet(chosen, now) and not times.is_quiet(
                chosen, slot.opens.astimezone(now.tzinfo)
            )
            may_send = has_list and not is_late_at_night
            if not (may_send and await self._send(slot, actor, partial(mark, key=sent))):
                await self._database.write(partial(mark, key=passed))
        return later

    async def _send(self, slot: Slot, actor: Actor, sent: Callable[[Connection], object]) -> bool:
        # With no mark, a card of this day was sent by a wrong clock, and would keep today's out.
        early = cards.card_id(actor.person_id, f"{slot.name}:{actor.now.date()}")
        await self._database.write(partial(cards.remove, card=early))
        away = actor.now - (actor.person.active_at or WAKING)
        author = self._author if away < MODEL_WRITES_FOR else None
        if slot.name == "morning":
            return await self._planner.push(actor, author, sent)
        if slot.name == "evening":
            return await self._reviews.push_evening(actor, sent)
        return away < REVIEWS_FOR and await self._reviews.push_weekly(actor, author, sent)
