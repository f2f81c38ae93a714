"""Taking back one turn, tap or command, from the journal."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial
from html import escape

from sqlalchemy import Connection

from harness.common.errors import CoachError
from harness.dispatch import other_agents
from harness.dispatch.feature import Command, Feature, Registry, on
from harness.dispatch.receipts import wording
from harness.dispatch.request import CardEdit, Request, Result
from harness.dispatch.tools import Arguments, Reported, Tool, Toolbox
from harness.messages.reply import UNDO, Part, Receipt, Reply, Span, reply, text
from harness.outbox import cards
from harness.outbox.outbox import Outbox
from harness.people.person import MCP, Actor
from harness.store import journal
from harness.store.database import Database
from harness.store.journal import Entry
from harness.tasks.service import TaskService

OUT_OF_SCOPE = "I left what is no longer available here as it is."
KIND, CHOSEN = "undo", "chosen"


class AlreadyUndone(CoachError):
    pass


@dataclass(frozen=True)
class Undone:
    key: str
    entries: list[Entry]
    notes: list[str]
    """A line for each thing that was left as it is."""
    can_try_again: bool
    final: list[str]
    """The receipt lines of changes that have no Undo."""

    @property
    def wording(self) -> str:
        """The receipt says what that changed."""
        is_theirs = any(entry.surface == MCP for entry in self.entries)
        return "Undone: what an agent did through MCP." if is_theirs else "Undone."

    def is_own_receipt(self, part: Part) -> bool:
        return any(each.action == UNDO(self.key) for each in part.buttons)

    def revise(self, shown: Reply) -> Reply:
        """The card that holds the first receipt, as it should now read."""
        parts: list[Part] = []
        for part in shown.parts:
            if self.can_try_again or not (isinstance(part, Receipt) and self.is_own_receipt(part)):
                parts.append(part)
            elif self.notes:
                # What a later edit kept in place must not be shown as undone.
                parts.append(replace(part, buttons=()))
            else:
                parts += self._struck_out(part)
        return replace(shown, parts=tuple(parts))

    def _struck_out(self, receipt: Receipt) -> Iterator[Part]:
        """A failure, or a change that has no Undo, still stands."""
        standing = tuple(line for line in receipt.lines if line.failed or line.text in self.final)
        undone = [line.text for line in receipt.lines if line not in standing]
        if not receipt.of_tap:
            yield text("Undone: ", Span("\n".join(undone), strike=True), style="quote")
        if standing:
            yield Receipt(standing)


def undo_feature(features: Registry, outbox: Outbox) -> Feature:
    async def tap(request: Request, key: str) -> Result:
        undone = await take_back(features, request.database, request.tasks, request.actor, key)
        if other_agents.is_theirs(key):
            await other_agents.redraw_receipts(outbox, request.tasks, request.actor, key)
            return CardEdit(lambda shown: shown, tuple(undone.notes))
        return CardEdit(undone.revise, tuple(undone.notes))

    command = partial(_undo_last, features, outbox)
    tool = partial(_undo_tool, features, outbox)
    what = "Take back the last change made here before this message."
    return Feature(
        commands=[Command("undo", command, "Take back the last change")],
        actions=[on(UNDO, tap)],
        tools=[Tool("undo", what, Arguments, tool, "Undoing", KIND)],
    )


async def _undo_last(features: Registry, outbox: Outbox, request: Request, words: str) -> Reply:
    if words.lower() not in ("", "that", "it", "last", "please"):
        raise CoachError(
            "/undo takes back only the last change, so I have undone nothing.",
            remedy="Send it alone, or tap Undo under the change that you mean.",
        )
    undone = await _take_back_last(features, outbox, request.tasks, request.actor)
    return reply(*undone.notes or [undone.wording]) if undone else reply()


async def _undo_tool(features: Registry, outbox: Outbox, box: Toolbox, _: Arguments) -> str:
    actor = box.actor
    if not (undone := await _take_back_last(features, outbox, box.tasks, actor)):
        return "Already undone for this message. One message undoes one change."

    def report(db: Connection) -> str:
        for note in undone.notes:
            journal.record_failure(db, actor, KIND, note)
        entries = journal.entries_of(db, actor.person_id, actor.key)
        if not (lines := [entry.summary for entry in entries if entry.summary]):
            journal.record(db, actor, KIND, "", undone.wording)
        return escape("\n".join(lines), quote=False)

    lines = await box.database.write(report)
    if undone.notes:
        raise Reported(lines)
    return f"{undone.wording}\n{lines}".rstrip()


async def _take_back_last(
    features: Registry, outbox: Outbox, tasks: TaskService, actor: Actor
) -> Undone | None:
    """None if this request has already done so."""
    # The last change may be one whose outcome was not known at the time.
    await tasks.writer.recover(actor)
    database, person = outbox.database, actor.person_id
    if not (key := await database.write(partial(_choose_last, features, actor))):
        raise CoachError(
            "Forgetting and a change of scope cannot be undone.",
            remedy="/undo again takes back the change before that.",
        )
    try:
        undone = await take_back(features, database, tasks, actor, key)
    except AlreadyUndone:
        return None
    if other_agents.is_theirs(key):
        await other_agents.redraw_receipts(outbox, tasks, actor, key)
    else:
        receipts = await database.read(lambda db: cards.undoing(db, person, key))
        await outbox.revise({card.id: undone.revise for card in receipts})
    return undone


def _choose_last(features: Registry, actor: Actor, db: Connection) -> str:
    """Its key, or "" if it has no Undo. A rerun gets the same, and so goes no further back."""
    for entry in journal.entries_of(db, actor.person_id, actor.key):
        if (entry.kind, entry.step) == (KIND, CHOSEN):
            return entry.subject
    key = _last_key(db, actor)
    if key is None:
        raise CoachError("There is nothing to undo here.")
    key = "" if _pass_over_final_changes(features, key, db, actor) else key
    journal.record(db, actor, KIND, key, "", step=CHOSEN)
    return key


def _last_key(db: Connection, actor: Actor) -> str | None:
    """The newer of the last change made here and the last by another agent that is seen here."""
    if actor.surface == MCP:
        return other_agents.last_call(db, actor)
    own = journal.last_undoable(db, actor.person_id, actor.surface, other_than=actor.key)
    theirs = other_agents.last_seen(db, actor)
    if theirs and not (own and journal.entries_of(db, actor.person_id, own)[-1].id > theirs.id):
        return other_agents.turn_of(theirs.key)
    return own


async def take_back(
    features: Registry, database: Database, tasks: TaskService, actor: Actor, key: str
) -> Undone:
    actor = replace(actor, is_undoing=True)
    undoers = {undoer.kind: undoer.undo for undoer in features.undo}
    await tasks.writer.recover(actor)
    recorded = await database.read(lambda db: journal.entries_of(db, actor.person_id, key))
    entries = [entry for entry in recorded if entry.state == "done" and entry.can_undo]
    if actor.surface != MCP and any(entry.surface == MCP for entry in entries):
        # The rest of another agent's changes keep their Undo, for a chat that sees them.
        entries = other_agents.seen_within(actor.scope, entries)
    if not entries:
        raise AlreadyUndone("That has already been undone.")
    task_entries = [entry for entry in entries if entry.kind == "task"]
    reachable = await _within_scope(tasks, actor, task_entries)
    notes = [OUT_OF_SCOPE] if len(reachable) < len(task_entries) else []
    outcomes = await tasks.undo(actor, reachable) if reachable else []
    notes += [o.summary for o in outcomes if not (o.is_changed or o.is_failed)]
    # What Taskwarrior refused stays in the journal, to be tried again.
    if refused := {outcome.uuid for outcome in outcomes if outcome.is_failed}:
        entries = [entry for entry in entries if entry.subject not in refused]
        notes.append("Not all of it could be taken back. You can try again.")

    def undo_the_rest(db: Connection) -> list[str]:
        kept, reversed_ = [], {str(outcome.uuid) for outcome in outcomes if outcome.is_changed}
        for entry in reversed(entries):
            try:
                if entry.kind != "task":
                    undoers[entry.kind](db, actor, entry)
                    reversed_.add(entry.subject)
            except CoachError as reason:
                kept.append(str(reason))
        # Another agent's receipt is drawn from the journal, and must not strike out what stands.
        is_drawn = bool(notes or kept) and other_agents.is_theirs(key)
        standing = {e.id for e in entries if is_drawn and e.subject not in reversed_}
        journal.mark_undone(db, {entry.id for entry in entries} - standing)
        if standing:
            journal.mark_final(db, standing)
        return kept

    notes += await database.write(undo_the_rest)
    final = [wording(entry) for entry in recorded if entry.summary and not entry.can_undo]
    return Undone(key, entries, notes, bool(refused), final)


def _pass_over_final_changes(
    features: Registry, newer_than: str, db: Connection, actor: Actor
) -> bool:
    """True once if the last change here is one with no Undo, which `/undo` must not skip unsaid."""
    last = journal.entries_of(db, actor.person_id, newer_than)[-1]
    final = [
        entry.id
        for undoer in features.undo
        for entry in journal.entries_since(db, actor.person_id, undoer.kind, last.at)
        if entry.subject == undoer.final_subject
        if entry.surface == actor.surface and entry.id > last.id
    ]
    journal.mark_undone(db, final)
    return bool(final)


async def _within_scope(tasks: TaskService, actor: Actor, entries: list[Entry]) -> list[Entry]:
    """Those whose task can be seen here, and would stay so."""
    scope = actor.scope
    if not (scope.is_scoped and entries):
        return entries
    seen = await tasks.look_up(actor, {entry.subject for entry in entries})
    return [
        entry
        for entry in entries
        if entry.subject in seen
        and scope.admits((entry.before or seen[entry.subject].record).get("project", ""))
    ]
