"""Receipts and previews: both from the journal, never from the model's words."""

from dataclasses import replace

from sqlalchemy import Connection

from harness.common.words import clip, count
from harness.dispatch import confirmation
from harness.messages.reply import UNDO, ActionType, Part, Receipt, ReceiptLine, Reply, Span, text
from harness.people.person import Actor
from harness.store import journal

MAX_LINES = 12
CONFIRM = ActionType[str]("confirm")
DISMISS = ActionType[str]("dismiss")


def receipt(db: Connection, actor: Actor, *, of_tap: bool = False) -> Receipt | None:
    entries = [e for e in journal.entries_of(db, actor.person_id, actor.key) if e.summary]
    if not entries:
        return None
    lines = list(dict.fromkeys(e.summary for e in entries if e.state == "failed"))
    failed = [ReceiptLine(clip(line, 400), failed=True) for line in lines]
    done = [ReceiptLine(clip(e.summary, 600)) for e in entries if e.state != "failed"]
    shown = [*_first(done, "changes in all"), *_first(failed, "failed in all")]
    can_undo = any(entry.state == "done" and entry.can_undo for entry in entries)
    buttons = (UNDO.button("↩ Undo", actor.key),) if can_undo else ()
    return Receipt(tuple(shown), buttons, of_tap)


def preview(db: Connection, actor: Actor, turn: str) -> list[Part]:
    """What a turn wants to do but may not without a tap. Every change is named."""
    changes = confirmation.previews(confirmation.waiting(db, actor, turn))
    if not changes:
        return []
    heading = Span(f"Waiting for you: {count(len(changes), 'change')}, not made yet", bold=True)
    lines = "".join(f"\n• {clip(change, 450)}" for change in changes)
    confirm = CONFIRM.button("Confirm", turn, style="danger")
    return [replace(text(heading, lines), buttons=(confirm, DISMISS.button("Cancel", turn)))]


def with_tap_receipt(shown: Reply, newest: Receipt, most: int) -> Reply:
    """Earlier taps keep their receipts while those have an Undo, up to `most` in all."""
    of_taps = [part for part in shown.parts if isinstance(part, Receipt) and part.of_tap]
    others = (part for part in shown.parts if part not in of_taps)
    earlier = [part for part in of_taps if part.buttons and part.buttons != newest.buttons]
    return replace(shown, parts=(*others, *[*earlier, newest][-most:]))


def _first(lines: list[ReceiptLine], total: str) -> list[ReceiptLine]:
    if len(lines) <= MAX_LINES:
        return lines
    rest = f"…and {len(lines) - MAX_LINES} more: {len(lines)} {total}"
    return [*lines[:MAX_LINES], replace(lines[0], text=rest)]
