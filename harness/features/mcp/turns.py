"""Ten minutes of other agents' calls, stored so that they are one turn across processes."""

from dataclasses import dataclass, replace
from datetime import datetime

from sqlalchemy import Connection

from harness.common.codec import Codec
from harness.common.ids import Account, SurfaceName
from harness.dispatch import confirmation, other_agents
from harness.messages.reply import Text, text
from harness.outbox.outbox import Outbox
from harness.people import directory
from harness.people.person import MCP, Actor, Person
from harness.scheduler.destinations import destinations, preferred
from harness.store import journal
from harness.store.flags import drop_flags, read_flag, read_flags, set_flag

CURRENT = "mcp-turn"
OWED = "mcp-receipt:"
"""The prefix of the flags that hold turns whose receipt may be behind the journal."""
MAX_CLIENTS = 4


@dataclass(frozen=True)
class Turn:
    key: str
    began: datetime
    places: tuple[Account, ...]
    """Where its receipt may go, best first. Fixed, so that it stays one message."""
    clients: tuple[str, ...] = ()

    def is_recent(self, now: datetime) -> bool:
        return abs(now - self.began) < other_agents.TURN_LENGTH

    def heading(self, verb: str) -> Text:
        return text(f"{verb} by {' and '.join(self.clients)}, through MCP", style="aside")


TURN: Codec[Turn] = Codec(Turn)


def places(person: Person, outbox: Outbox, page: SurfaceName) -> tuple[Account, ...]:
    """Best first. The page comes last: everyone can open it, and it has no scope."""
    if outbox.surfaces:
        known = [place.account for place in destinations(person, outbox, is_timely=True)]
    else:
        known = [membership.account for membership in preferred(person)]

    def is_partial(account: Account) -> bool:
        """A chat that sees all that the agent does spares them a second message."""
        sees_all = person.scope_on(account.surface).contains(person.scope_on(MCP))
        is_whole = sees_all and any(c.account == account and c.is_greeted for c in person.chats)
        return not (is_whole or account.surface == person.preferences.push)

    return tuple(dict.fromkeys([*sorted(known, key=is_partial), Account(page, str(person.id))]))


def join(db: Connection, actor: Actor, call: str, client: str, to: tuple[Account, ...]) -> Turn:
    """The turn of a call that is about to write. Its receipt is owed from now, come what may."""
    person, now = actor.person_id, actor.now
    turn = _latest(db, actor)
    if not (turn and _goes_on(db, actor, turn, call)):
        turn = Turn(other_agents.new_turn(), now, to)
    turn = replace(turn, clients=tuple(dict.fromkeys([*turn.clients, client]))[:MAX_CLIENTS])
    for flag in (CURRENT, OWED + turn.key):
        set_flag(db, person, flag, now, TURN.dump(turn))
    directory.change(db, person, wake_at=now)
    return turn


def is_waiting(db: Connection, actor: Actor) -> bool:
    """Whether a turn is going on that has a preview open."""
    turn = _latest(db, actor)
    return bool(turn and turn.is_recent(actor.now) and confirmation.is_waiting(db, actor, turn.key))


def owed(db: Connection, actor: Actor) -> list[Turn]:
    return [TURN.load(stored) for stored in read_flags(db, actor.person_id, OWED).values()]


def settle(db: Connection, actor: Actor, turn: Turn) -> None:
    drop_flags(db, actor.person_id, OWED + turn.key)


def _latest(db: Connection, actor: Actor) -> Turn | None:
    stored = read_flag(db, actor.person_id, CURRENT)
    return TURN.load(stored) if stored else None


def _goes_on(db: Connection, actor: Actor, turn: Turn, call: str) -> bool:
    """The ten minutes count from a change, not from a failure. A rerun stays in its turn."""
    entries = [e for e in journal.entries_of(db, actor.person_id, turn.key) if e.state != "failed"]
    if any(entry.key == turn.key + call for entry in entries):
        return True
    return (turn.is_recent(actor.now) and bool(entries)) or is_waiting(db, actor)
