"""Where everything arrives: admitted or refused, stored, and only then acknowledged."""

from collections import OrderedDict, defaultdict, deque
from collections.abc import Awaitable, Callable, Mapping
from dataclasses import replace
from datetime import datetime, timedelta
from functools import partial

import structlog
from sqlalchemy import Connection

from harness.common.background import Background
from harness.common.clock import Clock
from harness.common.errors import CoachError, explain
from harness.common.ids import Account, Destination, PersonId, SurfaceName
from harness.dispatch.commands import COMMAND
from harness.dispatch.dispatcher import respond
from harness.dispatch.profiles import Profiles
from harness.dispatch.storable import storable
from harness.inbox import inbox
from harness.inbox.inbox import Job, Lane
from harness.inbox.lanes import Lanes
from harness.messages.events import EventHub, Handled
from harness.messages.incoming import (
    BlockChanged,
    ButtonPress,
    CaptureRequest,
    Incoming,
    IncomingMessage,
    Mentioned,
    OpenedPanel,
)
from harness.messages.reply import reply
from harness.messages.surface import Blocked, Undeliverable
from harness.outbox import cards
from harness.outbox.cards import Post
from harness.outbox.outbox import Outbox
from harness.people import admission, codes, directory
from harness.people.actors import load_actor
from harness.people.admission import Policy
from harness.people.codes import BAD_CODE
from harness.people.person import Actor
from harness.store.database import Database, DatabaseDown

log = structlog.get_logger()

MAX_MESSAGE_CHARS = 20_000
MAX_MESSAGES_PER_MINUTE = 120
"""Messages and taps from one person, counted by when they were sent."""
MAX_REFUSALS_KEPT = 5000
STRANGER = "This coach is private. If you have a pairing code, send it to me here."
HOW_TO_PAIR = (
    "This coach is private. To pair with it, send me your pairing code in a direct message. "
    "Its owner makes one with `coach pair`."
)
IN_PUBLIC = "I keep tasks private, so I don't answer here. Send me a direct message."
TOO_LONG = f"That is over {MAX_MESSAGE_CHARS:,} characters, so I did not read it. Send it in parts."
TOO_MANY = (
    f"That is over {MAX_MESSAGES_PER_MINUTE} messages a minute, so I skipped some. "
    "Resend them soon."
)
NOT_STORED = "I could not store that message, so I did not read it. Put it another way."

JobHandler = Callable[[Actor, Job], Awaitable[None]]


class Intake:
    """The `Receiver` that every surface is given."""

    def __init__(
        self,
        database: Database,
        clock: Clock,
        lanes: Lanes,
        outbox: Outbox,
        events: EventHub,
        policy: Policy,
        profiles: Profiles,
        handlers: Mapping[Lane, JobHandler],
        *,
        capture: JobHandler,
        limits_floods: bool,
    ) -> None:
        self.background = Background()
        self._lanes = lanes
        self._outbox = outbox
        self._database = database
        self._clock = clock
        self._events = events
        self._policy = policy
        self._profiles = profiles
        self._handlers = handlers
        self._capture = capture
        self._limits_floods = limits_floods
        self._recent: defaultdict[Account, deque[tuple[datetime, str]]] = defaultdict(
            partial(deque, maxlen=MAX_MESSAGES_PER_MINUTE)
        )
        self._refused: OrderedDict[tuple[Account, bool, str], datetime] = OrderedDict()

    async def open(self) -> None:
        await self._lanes.start(self._outbox.surfaces.keys(), self._handle)

    async def last_heard(self, surface: SurfaceName) -> dict[Account, datetime]:
        return await self._database.read(partial(directory.last_heard, surface=surface))

    async def receive(self, *arrivals: Incoming) -> None:
        for arrival in arrivals:
            if isinstance(arrival, Mentioned):
                self._refuse(arrival, IN_PUBLIC, once_in=timedelta(seconds=10))
        private = [
            _code_as_command(storable(one)) for one in arrivals if not isinstance(one, Mentioned)
        ]
        for stranger in await self._store_what_can_be(private):
            await self._admit_or_refuse(stranger)

    async def _store_what_can_be(self, arrivals: list[Incoming]) -> list[Incoming]:
        """A platform repeats a batch until it is taken, so one bad message must not fail it."""
        try:
            return await self._store(arrivals)
        except DatabaseDown:
            raise
        except Exception:
            if len(arrivals) != 1:
                return [found for one in arrivals for found in await self._store_what_can_be([one])]
            log.exception("message not stored", surface=arrivals[0].account.surface)
            self._refuse(arrivals[0], NOT_STORED, once_in=timedelta(seconds=10))
            return []

    async def _store(self, arrivals: list[Incoming]) -> list[Incoming]:
        """Returns those from strangers."""
        strangers: list[Incoming] = []
        stored: list[tuple[PersonId, Lane, Destination | None]] = []
        refused: list[tuple[Incoming, str]] = []

        def take(db: Connection, person: PersonId, arrival: Incoming) -> None:
            # Recorded even if refused or repeated, so that no catch-up fetches it again.
            cursor = _catch_up_cursor(arrival)
            directory.note_heard(db, person, arrival.account, cursor, self._clock())
            if objection := self._objection(arrival):
                refused.append((arrival, objection))
                return
            is_new = inbox.store(db, person, arrival, lane := _lane(db, arrival), self._clock())
            # A repeat may follow a commit whose confirmation was lost, which woke nobody.
            stored.append((person, lane, arrival.destination if is_new else None))

        def store(db: Connection) -> None:
            for arrival in arrivals:
                person = directory.admitted(db, arrival.account)
                if person is None:
                    strangers.append(arrival)
                elif isinstance(arrival, BlockChanged):
                    directory.change_account(db, arrival.account, is_blocked=arrival.blocked)
                    directory.change(db, person, wake_at=self._clock())
                else:
                    take(db, person, arrival)

        await self._database.write(store)
        for person, lane, source in sorted(stored, key=lambda each: each[1] != "command"):
            self._lanes.wake(person, lane, source)
        for arrival, objection in refused:
            self._refuse(
                arrival, objection, once_in=timedelta(seconds=30 * (objection == TOO_MANY))
            )
        return strangers

    def _objection(self, arrival: Incoming) -> str | None:
        if isinstance(arrival, IncomingMessage):
            length = len(arrival.text) + sum(len(forward.text) for forward in arrival.forwards)
            if length > MAX_MESSAGE_CHARS:
                return TOO_LONG
        if self._limits_floods and self._outbox.surfaces[arrival.account.surface].platform.is_chat:
            recent = self._recent[arrival.account]
            # While the database is down, one message is delivered again and again.
            if any(key == arrival.key for _, key in recent):
                return None
            is_full = len(recent) == MAX_MESSAGES_PER_MINUTE
            if is_full and abs(arrival.at - recent[0][0]) < timedelta(minutes=1):
                return TOO_MANY
            recent.append((arrival.at, arrival.key))
        return None

    async def _admit_or_refuse(self, arrival: Incoming) -> None:
        account = arrival.account
        code = (
            codes.find_pairing_code(arrival.text) if isinstance(arrival, IncomingMessage) else None
        )
        try:
            is_member = await self._profiles.is_admitted_member(account)
        except (Blocked, Undeliverable) as refusal:
            log.info("membership not confirmed", account=str(account), reason=str(refusal))
            is_member = False

        def admit(db: Connection) -> PersonId | None:
            zone, now = self._policy.zone, self._clock()
            if known := directory.admitted(db, account):
                return known
            if code and isinstance(arrival, IncomingMessage):
                person = admission.admit_by_code(db, account, code, zone, now)
                if person:
                    # In the same transaction, since the code cannot be used a second time.
                    inbox.store(
                        db, person.id, replace(arrival, text="/start", edited=False), "command", now
                    )
            else:
                person = admission.admit(db, account, "workspace", zone, now) if is_member else None
            return person.id if person else None

        try:
            person = await self._database.write(admit)
        except admission.NoRoom as refusal:
            return self._refuse(arrival, str(refusal), once_in=timedelta())
        if person:
            await self._store([arrival])
            self._lanes.wake(person, "command")
        elif isinstance(arrival, IncomingMessage | ButtonPress):
            pause = timedelta(seconds=5) if code else timedelta(hours=12)
            self._refuse(arrival, BAD_CODE if code else STRANGER, once_in=pause)
        elif isinstance(arrival, CaptureRequest | OpenedPanel):
            self._refuse(arrival, HOW_TO_PAIR, once_in=timedelta(seconds=10))
        return None

    def _refuse(self, arrival: Incoming, notice: str, *, once_in: timedelta) -> None:
        """Not each time, or anyone could spend the bot's rate. A tap is always answered."""
        if isinstance(arrival, OpenedPanel) and notice in (TOO_MANY, NOT_STORED):
            return  # The notice would take the place of their panel.
        key = (arrival.account, isinstance(arrival, OpenedPanel), notice)
        last = self._refused.get(key)
        is_repeat = last is not None and self._clock() - last < once_in
        if not is_repeat:
            self._refused[key] = self._clock()
            self._refused.move_to_end(key)
            if len(self._refused) > MAX_REFUSALS_KEPT:
                self._refused.popitem(last=False)
        if not is_repeat or isinstance(arrival, ButtonPress):
            self.background.start(self._respond(arrival, "" if is_repeat else notice))

    async def _respond(self, arrival: Incoming, notice: str) -> None:
        account = arrival.account
        await respond(self._outbox.surfaces[account.surface], arrival, notice)
        if person := await self._database.read(partial(directory.admitted, account=account)):
            self._events.publish(person, Handled((arrival.key,)))

    async def _handle(self, lane: Lane, job: Job) -> None:
        account, is_capture = job.arrivals[0].account, isinstance(job.arrivals[0], CaptureRequest)
        try:
            with self._outbox.pacer.answering():
                actor = await load_actor(
                    self._database, self._clock, job.person, account.surface, job.key
                )
                if is_capture or isinstance(job.arrivals[0], IncomingMessage):
                    actor = await self._profiles.follow(actor, account)
                await (self._capture if is_capture else self._handlers[lane])(actor, job)
        except CoachError as fault:
            log.warning("job ended early", person=job.person, reason=str(fault))
        except DatabaseDown:
            raise
        except Exception as error:
            to = Destination(account) if is_capture else job.arrivals[0].destination
            apology = reply(explain(error))
            await self._outbox.post(Post(job.person, f"apology:{job.key}", to, apology))
        if self._events.is_watched(job.person):
            self.background.start(self._announce(job))

    async def _announce(self, job: Job) -> None:
        await self._outbox.answered(job.arrivals[0].account)
        self._events.publish(job.person, Handled(tuple(a.key for a in job.arrivals)))


def _code_as_command(arrival: Incoming) -> Incoming:
    """A pairing code becomes a command, so that it never reaches the model."""
    if isinstance(arrival, IncomingMessage) and (code := codes.find_pairing_code(arrival.text)):
        return replace(arrival, text=f"/link {code}", forwards=(), attachments=())
    return arrival


def _catch_up_cursor(arrival: Incoming) -> datetime | None:
    """The time up to which this shows that nothing in the platform's history was missed."""
    is_proof = (
        isinstance(arrival, IncomingMessage) and arrival.message and not arrival.has_missed_earlier
    )
    return arrival.at if is_proof else None


def _lane(db: Connection, arrival: Incoming) -> Lane:
    if not isinstance(arrival, IncomingMessage):
        return "turn" if isinstance(arrival, CaptureRequest) else "command"
    is_only_text = not (arrival.forwards or arrival.attachments)
    is_command = is_only_text and (
        COMMAND.fullmatch(arrival.text) or cards.prompt_answered_by(db, arrival)
    )
    return "command" if is_command else "turn"
