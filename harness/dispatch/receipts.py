"""Receipts: from the journal, never from the model's words."""

import json
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace

from sqlalchemy import Connection

from harness.common.codec import Codec
from harness.common.words import clip, count
from harness.messages.reply import (
    UNDO,
    Action,
    Button,
    Receipt,
    ReceiptLine,
    Reply,
)
from harness.people.person import Actor, surface_title
from harness.store import journal
from harness.store.journal import Entry

MAX_LINES = 12
FEW_LINES = 3
OFFER = "offer"
BUTTON: Codec[Button] = Codec(Button)


def offer(db: Connection, actor: Actor, button: Button) -> None:
    """Puts a button beside the Undo of this turn, tap or command."""
    journal.record(db, actor, OFFER, "", "", step=json.dumps(BUTTON.dump(button)))


def share_label(surfaces: Iterable[str]) -> str:
    return f"Share with {' and '.join(map(surface_title, surfaces))}"


def without_offer(taken: Action, shown: Reply) -> Reply:
    parts = (
        replace(part, buttons=tuple(each for each in part.buttons if each.action != taken))
        if isinstance(part, Receipt)
        else part
        for part in shown.parts
    )
    return replace(shown, parts=tuple(parts))


def receipt(db: Connection, actor: Actor, *, of_tap: bool = False) -> Receipt | None:
    return receipt_for(journal.entries_of(db, actor.person_id, actor.key), actor.key, of_tap=of_tap)


def receipt_for(recorded: Sequence[Entry], key: str, *, of_tap: bool = False) -> Receipt | None:
    entries = [e for e in recorded if e.summary]
    if not entries:
        return None
    lines = list(dict.fromkeys(e.summary for e in entries if e.state == "failed"))
    failed = [ReceiptLine(clip(line, 400), failed=True) for line in lines]
    made = [e for e in entries if e.state != "failed"]
    alike = Counter(clip(e.summary, 600) for e in made)
    subjects = {clip(e.summary, 600): e.subject for e in made}
    done = [
        ReceiptLine(f"{line} ×{times}") if times > 1 else ReceiptLine(line, subject=subjects[line])
        for line, times in alike.items()
    ]
    shown = [*_totals(alike), *_first(done)]
    shown += _first(failed)
    can_undo = any(entry.state == "done" and entry.can_undo for entry in entries)
    buttons = (UNDO.button("↩ Undo", key),) if can_undo else ()
    offers = dict.fromkeys(BUTTON.load(json.loads(e.step)) for e in recorded if e.kind == OFFER)
    return Receipt(tuple(shown), (*buttons, *offers), of_tap)


def with_tap_receipt(shown: Reply, newest: Receipt, most: int) -> Reply:
    """Earlier taps keep their receipts while those have an Undo, up to `most` in all."""
    of_taps = [part for part in shown.parts if isinstance(part, Receipt) and part.of_tap]
    others = (part for part in shown.parts if part not in of_taps)
    earlier = [part for part in of_taps if part.buttons and part.buttons != newest.buttons]
    return replace(shown, parts=(*others, *[*earlier, newest][-most:]), more=0)


def _totals(lines: Counter[str]) -> list[ReceiptLine]:
    """A long receipt leads with its counts. A line about a task begins with its verb."""
    if len(lines) <= FEW_LINES:
        return []
    verbs: Counter[str] = Counter()
    for line, times in lines.items():
        verb, is_about_task, _ = line.partition(" “")
        verbs[verb.lower() if is_about_task and " " not in verb else "other"] += times
    total = count(lines.total(), "change")
    if len(verbs) == 1:
        (verb,) = verbs
        total = total if verb == "other" else f"{count(lines.total(), 'task')} {verb}"
        return [ReceiptLine(f"{total}:")]
    counted = sorted(verbs.most_common(), key=lambda each: each[0] == "other")
    kinds = ", ".join(f"{times:,} {verb}" for verb, times in counted)
    return [ReceiptLine(f"{total} ({kinds}):")]


def _first(lines: list[ReceiptLine]) -> list[ReceiptLine]:
    if len(lines) <= MAX_LINES:
        return lines
    rest = ReceiptLine(f"…and {len(lines) - MAX_LINES:,} more.", lines[0].failed)
    return [*lines[:MAX_LINES], rest]
