"""Receipts: from the journal, never from the model's words."""

import json
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace
from zoneinfo import ZoneInfo

from sqlalchemy import Connection

from harness.common.codec import Codec
from harness.common.words import clip, count, quoted_title, sentence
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
from harness.store.journal import Entry, Image
from harness.tasks.describe import verbs_of
from harness.tasks.task import Task

MAX_LINES = 12
FEW_LINES = 3
OFFER = "offer"
BUTTON: Codec[Button] = Codec(Button)


def offer(db: Connection, actor: Actor, button: Button) -> None:
    """Puts a button beside the Undo of this turn, tap or command."""
    journal.record(db, actor, OFFER, "", "", step=json.dumps(BUTTON.dump(button)))


def about(task: Task, verb: str) -> Image:
    """For the `after` of a feature's entry, so that a receipt can count it and name its task."""
    return {"description": task.description, "verb": verb}


def wording(entry: Entry) -> str:
    return clip(sentence(entry.summary), 600)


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
    failed = [ReceiptLine(clip(sentence(line), 400), failed=True) for line in lines]
    made = _lines([e for e in entries if e.state != "failed"])
    shown = [*_totals(made, recorded), *_first([_line(*each) for each in made.items()])]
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


def _lines(made: Sequence[Entry]) -> dict[str, list[Entry]]:
    """Each line with the things that it is about. The same said of one thing counts once."""
    newest: dict[tuple[str, object], Entry] = {}
    for entry in made:
        said = wording(entry), entry.subject or entry.id
        newest.pop(said, None)
        newest[said] = entry
    lines = defaultdict(list)
    for (line, _), entry in newest.items():
        lines[line].append(entry)
    return lines


def _line(words: str, entries: list[Entry]) -> ReceiptLine:
    if len(entries) > 1:
        return ReceiptLine(f"{words} ×{len(entries)}")
    (entry,) = entries
    title = (entry.after or {}).get("description")
    return ReceiptLine(words, subject=entry.subject, title=quoted_title(title) if title else "")


def _verbs(recorded: Sequence[Entry]) -> dict[int, str]:
    """By entry, for those that are about a task."""
    writes = [e for e in recorded if e.kind == "task" and e.after]
    ended = {e.subject for e in writes if (e.after or {}).get("status") == "deleted"}

    def task(record: Image) -> Task:
        # A verb depends on no zone, and on a series only in that it goes on.
        alone = Task(record, ZoneInfo("UTC"))
        return (
            replace(alone, series=record) if alone.parent and alone.parent not in ended else alone
        )

    verbs = verbs_of([(task(e.before) if e.before else None, task(e.after or {})) for e in writes])
    others = {e.id: e.after["verb"] for e in recorded if e.after and "verb" in e.after}
    return others | {entry.id: verb for entry, verb in zip(writes, verbs, strict=True)}


def _totals(lines: dict[str, list[Entry]], recorded: Sequence[Entry]) -> list[ReceiptLine]:
    """A long receipt leads with its counts."""
    if len(lines) <= FEW_LINES:
        return []
    known = {id_: verb.lower() for id_, verb in _verbs(recorded).items() if " " not in verb}
    verbs = Counter(known.get(e.id, "other") for entries in lines.values() for e in entries)
    total = count(verbs.total(), "change")
    if len(verbs) == 1:
        (verb,) = verbs
        total = total if verb == "other" else f"{count(verbs.total(), 'task')} {verb}"
        return [ReceiptLine(f"{total}:")]
    counted = sorted(verbs.most_common(), key=lambda each: each[0] == "other")
    kinds = ", ".join(f"{times:,} {verb}" for verb, times in counted)
    return [ReceiptLine(f"{total} ({kinds}):")]


def _first(lines: list[ReceiptLine]) -> list[ReceiptLine]:
    if len(lines) <= MAX_LINES:
        return lines
    rest = ReceiptLine(f"…and {len(lines) - MAX_LINES:,} more.", lines[0].failed)
    return [*lines[:MAX_LINES], rest]
