"""Each person's schedule, worked out again only when what it depends on has changed."""

import asyncio
from collections import defaultdict
from collections.abc import Awaitable, Callable, Iterable
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from weakref import ref

from sqlalchemy import Connection

from harness.common.ids import PersonId
from harness.common.recent import keep_recent
from harness.features.calendar.agenda import Calendars
from harness.features.week import accepted
from harness.features.week.holding import Owed
from harness.features.week.inputs import STEP, Choice, Inputs, days_from
from harness.features.week.model import Block, to_minute
from harness.features.week.week import Week, work_out
from harness.features.work_log.learning import Learning
from harness.people.person import Actor
from harness.people.sides import Sides
from harness.store.database import Database
from harness.tasks.native_series import given_uuids
from harness.tasks.reader import TaskReader
from harness.tasks.tasklist import TaskList

MAX_KEPT = 100
MAX_KEPT_WHOLE = 4
"""A whole week holds every task, so for the others only the outlook is kept."""
OUTLOOK_MAX_AGE = timedelta(hours=1)
FIRST_FETCH_SECONDS = 3


@dataclass(frozen=True)
class _Kept:
    basis: object
    outlook: Week
    whole: ref[Week]


class Weeks:
    def __init__(
        self,
        database: Database,
        reader: TaskReader,
        calendars: Calendars,
        learning: Learning,
        sides: Sides,
    ) -> None:
        self.choices: list[Callable[[Connection, Actor], Iterable[Choice]]] = []
        """Where tasks that were put on a day, or taken off it, are read from."""
        self.owed: list[Callable[[Actor], Awaitable[Iterable[Owed]]]] = []
        """Where what needs time, but is no task, is read from."""
        self.sides = sides
        self.database = database
        self._reader = reader
        self.calendars = calendars
        self.learning = learning
        self._kept: dict[PersonId, _Kept] = {}
        self._latest: dict[PersonId, Week] = {}
        self._locks: defaultdict[PersonId, asyncio.Lock] = defaultdict(asyncio.Lock)

    async def of(self, actor: Actor) -> Week:
        """As the actor's surface may see it."""
        return self.seen_by(actor, await self.whole(actor))

    async def outlook(self, actor: Actor) -> Week:
        """The `Week.outlook` of `of`. While only the time has changed, it may be an hour old."""
        inputs, now = await self.inputs(actor), actor.now
        kept = self._kept_for(inputs)
        if kept and _is_recent(kept.outlook, now):
            return self.seen_by(actor, kept.outlook)
        return self.seen_by(actor, (await self.worked_out(inputs, now)).outlook)

    def seen_by(self, actor: Actor, week: Week) -> Week:
        sides = {self.sides.of(actor.person, project) for project in actor.scope.projects}
        return week.within(actor.scope, tuple(sides), actor.surface)

    async def asked_for(self, actor: Actor) -> Week:
        """As `whole`, after `wait`."""
        await self.wait(actor)
        return await self.whole(actor)

    async def wait(self, actor: Actor, seconds: float = FIRST_FETCH_SECONDS) -> None:
        """For any feed that has never been read, and for what the work log says."""
        await self.calendars.wait(actor, seconds, for_fresh=False)
        await self.learning.wait(actor)

    async def whole(self, actor: Actor) -> Week:
        """Both sides, whatever the scope: never to be shown as it is."""
        return await self.worked_out(await self.inputs(actor), actor.now)

    async def worked_out(self, inputs: Inputs, now: datetime) -> Week:
        """As `whole`, for a caller that has just read `inputs`."""
        person = inputs.person.id
        # Callers that come together share one schedule.
        async with self._locks[person]:
            kept = self._kept_for(inputs)
            week = kept.whole() if kept else None
            if not (week and _step(week.now) == _step(now)):
                week = await asyncio.to_thread(work_out, inputs, now)
            keep_recent(
                self._kept, person, _Kept(_basis(inputs), week.outlook, ref(week)), MAX_KEPT
            )
            keep_recent(self._latest, person, week, MAX_KEPT_WHOLE)
        return week

    async def given(self, actor: Actor, supposed: Inputs) -> Week:
        """As `of` would be with other inputs. Nothing is stored or kept."""
        return self.seen_by(actor, await asyncio.to_thread(work_out, supposed, actor.now))

    async def inputs(self, actor: Actor) -> Inputs:
        unscoped, now = replace(actor, surface=None), actor.now

        def read(db: Connection) -> tuple[tuple[Block, ...], tuple[Choice, ...]]:
            choices = (choice for source in self.choices for choice in source(db, unscoped))
            return accepted.load(db, actor.person_id, now), tuple(choices)

        tasks = await self._reader.list_of(unscoped)
        agendas = await self.calendars.cached_agendas(actor, days_from(now))
        blocks, choices = await self.database.read(read)
        if made := _now_made(blocks, tasks):
            await self.database.write(
                lambda db: accepted.swap(db, actor.person_id, made, made.values())
            )
            blocks = tuple(made.get(block, block) for block in blocks)
        learned = await self.learning.of(unscoped)
        owed = tuple([each for source in self.owed for each in await source(unscoped)])
        return Inputs(actor.person, self.sides, tasks, agendas, blocks, choices, learned, owed=owed)

    def _kept_for(self, inputs: Inputs) -> _Kept | None:
        kept = self._kept.get(inputs.person.id)
        return kept if kept and kept.basis == _basis(inputs) else None


def _now_made(blocks: Iterable[Block], tasks: TaskList) -> dict[Block, Block]:
    """Blocks kept for a coming repeat, under the UUID that Taskwarrior has since given it."""
    unknown = [block for block in blocks if block.uuid not in tasks.tasks]
    given = given_uuids(tasks) if unknown else {}
    return {b: replace(b, uuid=given[b.uuid]) for b in unknown if b.uuid in given}


def _basis(inputs: Inputs) -> object:
    """Equal for inputs that give the same week. It keeps no list in memory."""
    return vars(inputs) | {"person": inputs.person.preferences, "tasks": inputs.tasks.version}


def _is_recent(week: Week, now: datetime) -> bool:
    return timedelta() <= now - week.now < OUTLOOK_MAX_AGE and now.date() == week.now.date()


def _step(now: datetime) -> int:
    return -(-to_minute(now) // STEP)
