"""A Reply as rows of styled text, for surfaces that have no chips or cards of their own."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import assert_never

from harness.common.words import one_line
from harness.messages.reply import (
    Button,
    Chip,
    Choices,
    File,
    Part,
    Picture,
    Receipt,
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
    if chip.state == "deleted":
        spans.append(Span(" (deleted)"))
    elif chip.priority and not chip.is_closed:
        spans += [Span(" "), Span(chip.priority, code=True)]
    return spans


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
            detail = f" · {chip.detail}" if chip.detail else ""
            note = f"\n{part.note}" if part.note and not chip.is_closed else ""
            spans = flatten([Span(lead), chip, Span(detail), Span(note, italic=True)])
            subject = lead + one_line(chip.title, 40)
            return Row(spans, "body", part.buttons, subject, part.named_above)
        case Receipt():
            lines = (f"{'⚠' if line.failed else '✓'} {line.text}" for line in part.lines)
            # A message may hold several receipts, each with its own Undo.
            about = part.lines[0].text.split(": ", 1)[-1] if part.buttons and part.lines else ""
            more = f" +{len(part.lines) - 1}" if about and part.lines[1:] else ""
            subject = one_line(about.partition(" · ")[0], 26 if more else 40) + more
            return Row(flatten([Span("\n".join(lines))]), "quote", part.buttons, subject)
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


def plain_text(reply: Reply) -> str:
    return "\n".join(row.text for row in rows_of(reply) if row.spans and not row.optional)
