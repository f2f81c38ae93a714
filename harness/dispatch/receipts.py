"""Receipts and previews: both from the journal, never from the model's words."""

import json
from collections import Counter
from collections.abc import Iterable
from dataclasses import replace
from itertools import groupby
from typing import Literal

from sqlalchemy import Connection

from harness.common.codec import Codec
from harness.common.words import clip, count
from harness.dispatch import confirmation
from harness.dispatch.confirmation import Effect
from harness.messages.navigation import page_of
from harness.messages.reply import (
    UNDO,
    Action,
    ActionType,
    Button,
    Part,
    Receipt,
    ReceiptLine,
    Reply,
    Span,
    text,
)
from harness.people.person import Actor
from harness.store import journal

MAX_LINES = 12
CONFIRM = ActionType[str]("confirm")
DISMISS = ActionType[str]("dismiss")
LEAVE_OUT = ActionType[str, str, str, Literal["out", "in"]]("leave_out")
"""Takes the turn, the page and the change's key."""
PREVIEW_PAGE = ActionType[str, str]("preview_page")
CHANGES_PER_PAGE = 10
OFFER = "offer"
BUTTON: Codec[Button] = Codec(Button)


def offer(db: Connection, actor: Actor, button: Button) -> None:
    """Puts a button beside the Undo of this turn, tap or command."""
    journal.record(db, actor, OFFER, "", "", step=json.dumps(BUTTON.dump(button)))


def share_label(surfaces: Iterable[str]) -> str:
    return f"Share with {' and '.join(map(str.title, surfaces))}"


def without_offer(taken: Action, shown: Reply) -> Reply:
    parts = (
        replace(part, buttons=tuple(each for each in part.buttons if each.action != taken))
        if isinstance(part, Receipt)
        else part
        for part in shown.parts
    )
    return replace(shown, parts=tuple(parts))


def receipt(db: Connection, actor: Actor, *, of_tap: bool = False) -> Receipt | None:
    recorded = journal.entries_of(db, actor.person_id, actor.key)
    entries = [e for e in recorded if e.summary]
    if not entries:
        return None
    lines = list(dict.fromkeys(e.summary for e in entries if e.state == "failed"))
    failed = [ReceiptLine(clip(line, 400), failed=True) for line in lines]
    alike = Counter(clip(e.summary, 600) for e in entries if e.state != "failed")
    done = [ReceiptLine(f"{line} ×{times}" if times > 1 else line) for line, times in alike.items()]
    shown = _first(done, f"{alike.total()} changes in all")
    shown += _first(failed, f"{len(failed)} failed in all")
    can_undo = any(entry.state == "done" and entry.can_undo for entry in entries)
    buttons = (UNDO.button("↩ Undo", actor.key),) if can_undo else ()
    offers = dict.fromkeys(BUTTON.load(json.loads(e.step)) for e in recorded if e.kind == OFFER)
    return Receipt(tuple(shown), (*buttons, *offers), of_tap)


def preview(db: Connection, actor: Actor, turn: str, page: str = "0") -> list[Part]:
    """What a turn wants to do but may not without a tap.

    Every change is named, since Confirm makes them all. Only the buttons come in pages.
    """
    changes = confirmation.changes(confirmation.waiting(db, actor, turn))
    if not changes:
        return []
    wanted = sum(not change.is_left_out for change in changes)
    left_out = f" ({len(changes) - wanted} left out)" if wanted < len(changes) else ""
    spans = [Span(f"Waiting for you: {count(wanted, 'change')}, not made yet{left_out}", bold=True)]
    for is_left_out, run in groupby(enumerate(changes, 1), lambda each: each[1].is_left_out):
        lines = (f"{f'{n}.' if changes[1:] else '•'} {clip(c.preview, 450)}" for n, c in run)
        spans += [Span("\n"), Span("\n".join(lines), strike=is_left_out)]
    buttons = [CONFIRM.button("Confirm", turn, style="danger"), DISMISS.button("Cancel", turn)]
    buttons += _leave_out_buttons(changes, turn, page) if changes[1:] else []
    return [replace(text(*spans), buttons=tuple(buttons))]


def _leave_out_buttons(changes: list[Effect], turn: str, asked: str) -> list[Button]:
    page, last = page_of(len(changes), CHANGES_PER_PAGE, asked)

    def numbers(at: int) -> range:
        return range(1, len(changes) + 1)[at * CHANGES_PER_PAGE : (at + 1) * CHANGES_PER_PAGE]

    buttons = [
        LEAVE_OUT.button(f"Put back {number}", turn, str(page), change.key, "in")
        if (change := changes[number - 1]).is_left_out
        else LEAVE_OUT.button(f"Leave out {number}", turn, str(page), change.key, "out")
        for number in numbers(page)
    ]
    return buttons + [
        PREVIEW_PAGE.button(label.format(numbers(to)[0], numbers(to)[-1]), turn, str(to))
        for label, to in (("‹ {} to {}", page - 1), ("{} to {} ›", page + 1))
        if 0 <= to <= last
    ]


def with_tap_receipt(shown: Reply, newest: Receipt, most: int) -> Reply:
    """Earlier taps keep their receipts while those have an Undo, up to `most` in all."""
    of_taps = [part for part in shown.parts if isinstance(part, Receipt) and part.of_tap]
    others = (part for part in shown.parts if part not in of_taps)
    earlier = [part for part in of_taps if part.buttons and part.buttons != newest.buttons]
    return replace(shown, parts=(*others, *[*earlier, newest][-most:]))


def _first(lines: list[ReceiptLine], total: str) -> list[ReceiptLine]:
    if len(lines) <= MAX_LINES:
        return lines
    rest = f"…and {len(lines) - MAX_LINES} more: {total}"
    return [*lines[:MAX_LINES], replace(lines[0], text=rest)]
