"""Taking back one turn, tap or command, from the journal."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace

from sqlalchemy import Connection

from harness.chat.coach import Request
from harness.coaching import notices, plans, reminders, settings
from harness.lanes import cards
from harness.memory import memories
from harness.messages.errors import CoachError
from harness.messages.reply import Action, Part, Receipt, Reply, Span, text
from harness.messages.words import count
from harness.people.person import Actor
from harness.store import journal
from harness.store.journal import Entry, Kind

FINAL: tuple[tuple[Kind, str], ...] = (("memory", ""), ("setting", "scope"))
"""The kind and subject under which forgetting, and a change of scope, are journalled."""
BEHIND_THE_WALL = "I left what is no longer available here as it is."


def _undo_reminder_or_snooze(db: Connection, actor: Actor, entry: Entry) -> None:
    (notices.undo_snooze if entry.step == notices.SNOOZE else reminders.undo)(db, actor, entry)


UNDOERS: dict[Kind, Callable[[Connection, Actor, Entry], None]] = {
    "memory": memories.undo,
    "reminder": _undo_reminder_or_snooze,
    "setting": settings.undo,
    "plan": plans.undo,
}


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
        """It quotes no entry: one may be older than this surface's scope."""
        if all(entry.kind == "task" and entry.before is None for entry in self.entries):
            return f"Undone: adding {count(len(self.entries), 'task')}."
        return f"Undone: {count(len(self.entries), 'change')}."

    def is_own_receipt(self, part: Part) -> bool:
        return any(each.action == Action("undo", (self.key,)) for each in part.buttons)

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


async def take_back(request: Request, key: str) -> Undone:
    coach, actor = request.coach, replace(request.actor, is_undoing=True)
    await coach.tasks.writer.settle(actor)
    recorded = await request.read(lambda db, who: journal.entries_of(db, who.person_id, key))
    entries = [entry for entry in recorded if entry.state == "done" and entry.can_undo]
    if not entries:
        raise CoachError("That has already been undone.")
    task_entries = [entry for entry in entries if entry.kind == "task"]
    reachable = await _within_scope(request, task_entries)
    notes = [BEHIND_THE_WALL] if len(reachable) < len(task_entries) else []
    outcomes = await coach.tasks.undo(actor, reachable) if reachable else []
    notes += [o.summary for o in outcomes if not (o.is_changed or o.is_failed)]
    # What Taskwarrior refused stays in the journal, to be tried again.
    if refused := {outcome.uuid for outcome in outcomes if outcome.is_failed}:
        entries = [entry for entry in entries if entry.subject not in refused]
        notes.append("Not all of it could be taken back. You can try again.")

    def undo_the_rest(db: Connection) -> list[str]:
        kept = []
        for entry in reversed(entries):
            try:
                if entry.kind != "task":
                    UNDOERS[entry.kind](db, actor, entry)
            except CoachError as reason:
                kept.append(str(reason))
        journal.mark_undone(db, [entry.id for entry in entries])
        return kept

    notes += await coach.database.write(undo_the_rest)
    final = [entry.summary for entry in recorded if not entry.can_undo]
    return Undone(key, entries, notes, bool(refused), final)


def pass_over_final_changes(db: Connection, actor: Actor, newer_than: str) -> bool:
    """True once if the last change here is one with no Undo, which `/undo` must not skip unsaid."""
    last = journal.entries_of(db, actor.person_id, newer_than)[-1]
    final = [
        entry.id
        for kind, subject in FINAL
        for entry in journal.entries_since(db, actor.person_id, kind, last.at)
        if entry.subject == subject and entry.surface == actor.surface and entry.id > last.id
    ]
    journal.mark_undone(db, final)
    return bool(final)


async def revise_receipts(request: Request, undone: Undone) -> None:
    """For `/undo`, which unlike the button does not come with its card."""
    found = await request.read(lambda db, who: cards.offering(db, who.person_id, undone.key))
    await request.coach.outbox.revise({card.id: undone.revise for card in found})


async def _within_scope(request: Request, entries: list[Entry]) -> list[Entry]:
    """Those whose task can be seen here, and would stay so."""
    scope = request.actor.scope
    if not (scope.is_walled and entries):
        return entries
    seen = await request.coach.tasks.look_up(request.actor, {entry.subject for entry in entries})
    return [
        entry
        for entry in entries
        if entry.subject in seen
        and scope.admits((entry.before or seen[entry.subject].record).get("project", ""))
    ]
