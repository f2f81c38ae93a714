"""A Reply as rows of styled text, for surfaces that have no chips or cards of their own."""

import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import assert_never

from harness.common.words import one_line, priority_words
from harness.messages.reply import (
    Button,
    Chip,
    Choices,
    File,
    Part,
    Picture,
    Receipt,
    ReceiptLine,
    Reply,
    Span,
    TaskCard,
    TaskState,
    Text,
    TextStyle,
)

STATE_MARKS: dict[TaskState, str] = {
    "open": "⚪",
    "active": "🟢",
    "overdue": "🔴",
    "waiting": "💤",
    "blocked": "🔒",
    "series": "🔁",
    "done": "✅",
    "deleted": "🗑",
    "gone": "▫",
}
UNSAID_PRIORITIES = ("M", "L", "")
"""Details has them."""
SUBJECT_CHARS = 30
_NUMBER = re.compile(r"\d+\. ")


@dataclass(frozen=True)
class Row:
    spans: tuple[Span, ...]
    style: TextStyle = "body"
    buttons: tuple[Button, ...] = ()
    subject: str = ""
    """What the buttons act on, for a surface that shows them away from the text."""
    optional: bool = False
    """The text repeats what stands above; it is there to label the buttons."""

    @property
    def text(self) -> str:
        return "".join(span.text for span in self.spans)


def chip_spans(chip: Chip) -> list[Span]:
    title = Span(chip.title, bold=not chip.is_closed, strike=chip.is_closed)
    spans = [Span(f"{STATE_MARKS[chip.state]} "), title]
    return [*spans, Span(" (deleted)")] if chip.state == "deleted" else spans


def mark_of(line: ReceiptLine) -> str:
    return "⚠" if line.failed else "✓"


def subject_of(card: TaskCard) -> str:
    return (f"{card.number}. " if card.number else "") + one_line(card.chip.title, 200)


def flatten(pieces: Iterable[Span | Chip]) -> tuple[Span, ...]:
    return tuple(
        span
        for piece in pieces
        for span in (chip_spans(piece) if isinstance(piece, Chip) else [piece])
        if span.text
    )


def row_of(part: Part) -> Row:
    match part:
        case Text():
            return Row(flatten(part.spans), part.style, part.buttons, part.subject)
        case TaskCard(chip):
            lead = f"{part.number}. " if part.number else ""
            is_unsaid = chip.is_closed or chip.priority in UNSAID_PRIORITIES
            facts = filter(None, [chip.detail, "" if is_unsaid else priority_words(chip.priority)])
            detail = "".join(f" · {fact}" for fact in facts)
            note = f"\n{part.note}" if part.note and not chip.is_closed else ""
            spans = flatten([Span(lead), chip, Span(detail), Span(note, italic=True)])
            return Row(spans, "body", part.buttons, subject_of(part), part.named_above)
        case Receipt():
            lines = "\n".join(f"{mark_of(line)} {line.text}" for line in part.lines)
            # Each tap on a message has a receipt, with its own Undo.
            about = part.lines[0].text.rstrip(".") if part.of_tap and part.lines else ""
            return Row(flatten([Span(lines)]), "quote", part.buttons, part.subject or about)
        case Choices():
            return Row((), buttons=part.buttons)
        case Picture():
            return Row((Span(part.alt),), "aside", part.buttons)
        case File():
            return Row((Span(f"{part.name}: {part.caption}"),), "aside", part.buttons)
        case _:
            assert_never(part)


def rows_of(reply: Reply) -> list[Row]:
    return [row_of(part) for part in reply.parts]


def labelled_rows(reply: Reply, *, is_keyboard_apart: bool) -> list[Row]:
    """Buttons that do not stand under their own task name it, if the message has another."""
    rows = rows_of(reply)
    receipts = [part for part in reply.parts if isinstance(part, Receipt)]
    if sum(bool(receipt.buttons) for receipt in receipts) == 1:
        rows = [
            replace(row, subject=part.subject) if isinstance(part, Receipt) else row
            for row, part in zip(rows, reply.parts, strict=True)
        ]
    subjects = {row.subject for row in rows if row.subject}
    shown = {chip.uuid for chip in reply.chips()}
    others = (
        line
        for receipt in receipts
        for line in receipt.lines
        if not (receipt.subject or line.subject in shown)
    )
    if len(subjects) < 2 and len(shown) < 2 and not any(others):
        return rows
    numbers = Counter(found[0] for subject in subjects if (found := _NUMBER.match(subject)))
    names = _short_names([row.subject for row in rows], reply)

    def labelled(row: Row, name: str) -> Row:
        if not (row.subject and (is_keyboard_apart or row.optional)):
            return row
        number = _NUMBER.match(row.subject)
        before, after = (
            (number[0], "") if number and numbers[number[0]] == 1 else ("", f" · {name}")
        )
        buttons = (replace(each, label=before + each.label + after) for each in row.buttons)
        return replace(row, buttons=tuple(buttons))

    return [labelled(row, name) for row, name in zip(rows, names, strict=True)]


def _short_names(subjects: list[str], reply: Reply) -> list[str]:
    """Two tasks that begin alike show their ends, and two of one title their dates."""
    cards = [part for part in reply.parts if isinstance(part, TaskCard)]

    def name(subject: str, part: Part) -> str:
        if isinstance(part, TaskCard) and sum(subject_of(c) == subject for c in cards) > 1:
            return f"{one_line(subject, 14)}, {one_line(part.chip.detail, 22)}".rstrip(", ")
        short = one_line(subject, SUBJECT_CHARS)
        others = {*subjects, *(chip.title for chip in reply.chips())} - {subject}
        if any(one_line(other, SUBJECT_CHARS) == short for other in others):
            return one_line(subject, SUBJECT_CHARS // 3) + subject[-2 * SUBJECT_CHARS // 3 :]
        return short

    return [name(subject, part) for subject, part in zip(subjects, reply.parts, strict=True)]


def plain_text(reply: Reply) -> str:
    return "\n".join(row.text for row in rows_of(reply) if row.spans and not row.optional)
