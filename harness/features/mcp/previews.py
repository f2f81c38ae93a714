"""The gate for another agent, whose previews go to the person's own chats."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from itertools import count

from sqlalchemy import Connection

from harness.agent.context.markup import data, element
from harness.common import words
from harness.common.codec import digest
from harness.common.errors import CoachError
from harness.common.ids import Account, CardId, Destination, SurfaceName
from harness.dispatch import confirmation, other_agents
from harness.dispatch.confirmation import MAX_UNCONFIRMED, Proposal
from harness.dispatch.preview import preview
from harness.dispatch.tools import Toolbox
from harness.features.mcp.turns import Turn
from harness.messages.reply import reply
from harness.outbox import cards
from harness.outbox.cards import Post
from harness.outbox.outbox import Outbox
from harness.people.person import Actor, Person

WHY = (
    f"Deleting, or changing more than {MAX_UNCONFIRMED} things within ten minutes, needs the "
    "person's own tap, and so does any change while a preview is waiting. Tell them so; do not "
    "call it again. get_context counts the changes that still wait."
)
MAX_NAMED = 10


async def hold_if_risky(
    outbox: Outbox,
    page: SurfaceName,
    turn: Turn,
    places: Sequence[Account],
    box: Toolbox,
    calls: list[Proposal],
) -> str:
    """What to tell the agent, or "" if the calls may run. Among `places` is one with no scope."""
    actor = box.actor
    as_turn = replace(actor, key=turn.key)
    if not await box.database.read(
        lambda db: confirmation.is_risky(db, as_turn, calls, box.gated_kinds)
    ):
        return ""
    (call,) = calls
    shares: defaultdict[Account, list[Proposal]] = defaultdict(list)
    for part in box.split(call):
        for place in places if any(effect.subjects for effect in part.effects) else ():
            if seen := await _as_seen_in(place, box, part):
                shares[place].append(seen)
                break

    def can_edit(place: Account) -> bool:
        """What a terminal has printed cannot be changed, and loses its buttons as they type on."""
        return actor.person.has_chat_on(place.surface) or place.surface == page

    def hold(db: Connection) -> list[CardId]:
        return [
            _hold(db, box, turn, place, parts, can_edit=can_edit(place))
            for place, parts in shares.items()
        ]

    for card in await box.database.write(hold):
        await outbox.resend(card)
    waiting = "; ".join(
        f"Waiting for Confirm {_where(actor.person, place, outbox)}: "
        + words.count(len(parts), "change")
        for place, parts in shares.items()
    )
    held = [words.clip(change.preview, 200) for change in confirmation.changes(calls)]
    named = held[:MAX_NAMED] + ["…"] * (len(held) > MAX_NAMED)
    return "\n".join([f"Not done yet. {waiting}. {WHY}", *map(data, named)])


def still_waiting(db: Connection, actor: Actor) -> str:
    """For an agent's context. Only a count, since its scope may have shrunk since."""
    keys = confirmation.unanswered(db, actor, other_agents.TURN)
    held = confirmation.changes([c for key in keys for c in confirmation.waiting(db, actor, key)])
    return element("waiting-for-confirm", "", changes=sum(not each.is_left_out for each in held))


async def _as_seen_in(place: Account, box: Toolbox, part: Proposal) -> Proposal | None:
    """Worded for that chat's scope. None if it may not see the thing, before or after."""
    scope = box.actor.person.scope_on(place.surface)
    if not scope.is_scoped:
        return part
    if not any(tool.name == part.tool and tool.writes == "task" for tool in box.tools):
        return None
    there = replace(box, actor=replace(box.actor, shown_on=place.surface))
    try:
        seen = await there.propose(part.tool, part.arguments)
    except CoachError:
        return None
    items = (item for value in part.arguments.values() if isinstance(value, list) for item in value)
    projects = [
        item["project"] or "" for item in items if isinstance(item, dict) and "project" in item
    ]
    return seen if all(map(scope.admits, projects)) else None


def _hold(
    db: Connection,
    box: Toolbox,
    turn: Turn,
    place: Account,
    parts: list[Proposal],
    *,
    can_edit: bool,
) -> CardId:
    """Adds to the preview that is waiting there, so that a run of calls makes one sound."""
    actor = box.actor
    key = _open_preview(db, actor, turn, place)
    earlier = confirmation.waiting(db, actor, key)
    listed = {change.key for change in confirmation.changes(earlier)}
    new = [part for part in parts if part.effects[0].key not in listed]
    confirmation.hold(db, actor, key, [*earlier, *box.join(new)])
    shown = reply(turn.heading("Asked"), *preview(db, actor, key))
    name = key if can_edit else key + actor.key
    post = Post(actor.person_id, name, Destination(place), shown, "push", tell_model=True)
    if not cards.add(db, post, actor.now):
        cards.revise(db, post.card, lambda _: shown)
    return post.card


def _open_preview(db: Connection, actor: Actor, turn: Turn, place: Account) -> str:
    """Its key. One that was answered, or drawn under another scope, is not added to."""
    stem = turn.key + digest(str(place), actor.person.scope_on(place.surface).projects)
    load = partial(confirmation.load, db, actor)
    keys = (f"{stem}.{number}" for number in count())
    return next(key for key in keys if not ((held := load(key)) and held.answered_by))


def _where(person: Person, place: Account, outbox: Outbox) -> str:
    if person.has_chat_on(place.surface):
        return f"in their {place.surface.title()} chat with the coach"
    if (surface := outbox.surfaces.get(place.surface)) and surface.is_open(place):
        return surface.platform.where
    if person.is_owner:
        return "in the terminal (`coach chat`) or on the web page (`coach web`)"
    return "on the coach's web page (/web in their chat gives a link)"
