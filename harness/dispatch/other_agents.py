"""Changes that other agents make through MCP: their keys, who may see them, and their receipt.

Each call has a key of its own, so that only a rerun of that call is taken for a repeat. The calls
of one turn share the start of their keys, by which the gate, the receipt and Undo find them.
"""

import secrets
from dataclasses import replace
from datetime import timedelta
from functools import partial

from sqlalchemy import Connection

from harness.common.words import clip, count
from harness.dispatch import receipts
from harness.messages.reply import Part, Reply, Span, text
from harness.outbox import cards
from harness.outbox.outbox import Outbox
from harness.people.person import MCP, Actor
from harness.people.scope import Scope
from harness.store import journal
from harness.store.journal import GROUP_END, Entry
from harness.tasks.describe import describe_changes
from harness.tasks.service import TaskService

TURN = f"{MCP}:"
CALL = f"{MCP}-call:"
"""With a call's id, the key of one that is in no turn: a read or an Undo."""
TURN_LENGTH = timedelta(minutes=10)
MAX_LOOKED_AT = 500
"""How far back `/undo` looks for a change that its chat may see."""


def new_turn() -> str:
    return f"{TURN}{secrets.token_hex(8)}{GROUP_END}"


def is_theirs(key: str) -> bool:
    return key.startswith(TURN)


def turn_of(key: str) -> str:
    """A confirmed change has the key of its tap, and so an Undo of its own."""
    return key.partition(GROUP_END)[0] + GROUP_END if is_theirs(key) else key


def seen_within(scope: Scope, entries: list[Entry]) -> list[Entry]:
    """Only a task has a project, so all else is for a surface with no scope.

    A task that leaves the scope takes its earlier changes with it. Entries are oldest first.
    """
    if not scope.is_scoped:
        return entries
    seen, hidden = [], set()
    for entry in reversed(entries):
        projects = (image.get("project", "") for image in (entry.before, entry.after) if image)
        if entry.kind != "task" or not all(map(scope.admits, projects)):
            hidden.add(entry.subject)
        if entry.subject not in hidden:
            seen.append(entry)
    return seen[::-1]


def last_seen(db: Connection, actor: Actor) -> Entry | None:
    """The newest that can be undone from the actor's chat."""
    newest = journal.undoable_on(db, actor.person_id, MCP, MAX_LOOKED_AT)
    return next(reversed(seen_within(actor.scope, newest[::-1])), None)


def last_call(db: Connection, actor: Actor) -> str | None:
    """Undo passes no gate, so an agent can take back only what has just been done.

    Several agents may be at work, so each takes back its own. One that has done nothing yet may
    have been restarted, and gets the last of any.
    """
    session = actor.key.removeprefix(CALL).partition(GROUP_END)[0] + GROUP_END
    newest = journal.undoable_on(db, actor.person_id, MCP, MAX_LOOKED_AT)
    own = [entry for entry in newest if entry.key.startswith(turn_of(entry.key) + session)]
    has_undone = bool(journal.entries_of(db, actor.person_id, CALL + session))
    found = own if own or has_undone else newest
    return next((entry.key for entry in found if actor.now - entry.at < TURN_LENGTH), None)


def changes_of(db: Connection, actor: Actor, turn: str) -> list[Entry]:
    """A failure is left out: the agent was told of it, and nothing changed."""
    entries = journal.entries_of(db, actor.person_id, turn)
    return [entry for entry in entries if entry.state in ("done", "undone")]


async def draw_receipt(
    tasks: TaskService, viewer: Actor, turn: str, entries: list[Entry]
) -> list[Part]:
    """As much of the turn as the viewer's chat may see, with what was undone struck out."""
    seen = seen_within(viewer.scope, entries)
    if viewer.scope.is_scoped:
        # A line can name other tasks, such as a blocker, so it is worded again for this scope.
        listed = await tasks.list_of(viewer)
        for index, entry in enumerate(seen):
            before = listed.wrap(entry.before) if entry.before else None
            change = before, listed.wrap(entry.after or {})
            (line,) = describe_changes([change], listed, viewer.now).values()
            seen[index] = replace(entry, summary=line)
    undone = [clip(receipts.wording(e), 200) for e in seen if e.state == "undone" and e.summary]
    lead = "Undone: " if len(undone) == 1 else f"Undone, {count(len(undone), 'change')}:\n"
    shown = undone[: receipts.MAX_LINES] + ["…"] * (len(undone) > receipts.MAX_LINES)
    struck = text(lead, Span("\n".join(shown), strike=True), style="quote")
    done = [entry for entry in seen if entry.state == "done"]
    if len(done) > receipts.MAX_LINES:
        # A run of new tasks must not push a change to an old one out of sight.
        done.sort(key=lambda entry: entry.kind == "task" and entry.before is None)
    return [*[struck] * bool(undone), *filter(None, [receipts.receipt_for(done, turn)])]


async def redraw_receipts(outbox: Outbox, tasks: TaskService, actor: Actor, key: str) -> None:
    """After an Undo, which may have reached only a part of the turn."""
    turn = turn_of(key)
    entries = await outbox.database.read(lambda db: changes_of(db, actor, turn))
    for card in await outbox.database.read(lambda db: cards.undoing(db, actor.person_id, turn)):
        viewer = replace(actor, surface=card.to.account.surface)
        parts = await draw_receipt(tasks, viewer, turn, entries)
        await outbox.revise({card.id: partial(_under_its_heading, parts)})


def _under_its_heading(parts: list[Part], shown: Reply) -> Reply:
    return replace(shown, parts=(*shown.parts[:1], *parts))
