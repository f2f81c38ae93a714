"""Splitting a Reply into messages that a platform accepts."""

from collections.abc import Iterator
from dataclasses import astuple, dataclass, replace
from operator import sub
from typing import Self

from harness.common.ids import CardId
from harness.messages.markdown import as_plain_lines
from harness.messages.more import with_more
from harness.messages.once import named_once
from harness.messages.reply import Button, Chip, Part, Receipt, Reply, Span, Text, Upload, button_id
from harness.messages.rows import flatten, row_of
from harness.messages.utf16 import utf16_head, utf16_length

BREAKS = ("\n\n", "\n", ". ", " ")


@dataclass(frozen=True)
class Size:
    """How much a part takes of a message, or the most that a message holds."""

    characters: int
    """In UTF-16 units, with two more for each part to separate it from the next."""
    spans: int
    parts: int
    buttons: int

    def __add__(self, other: Self) -> "Size":
        return Size(
            self.characters + other.characters,
            self.spans + other.spans,
            self.parts + other.parts,
            self.buttons + other.buttons,
        )

    def __sub__(self, other: Self) -> "Size":
        return Size(*map(sub, astuple(self), astuple(other)))

    def fits(self, limit: Self) -> bool:
        return (
            self.characters <= limit.characters
            and self.spans <= limit.spans
            and self.parts <= limit.parts
            and self.buttons <= limit.buttons
        )


NOTHING = Size(0, 0, 0, 0)


@dataclass(frozen=True)
class Page:
    """One platform message. A picture or a file always has a page to itself."""

    card: CardId
    reply: Reply
    silent: bool = False
    panel: bool = False
    """Whether it goes in the platform's tab or pinned message."""

    def button_id(self, button: Button) -> str:
        return button_id(self.card, button)


def size_of(part: Part) -> Size:
    row = row_of(part)
    return Size(utf16_length(row.text) + 2, len(row.spans), 1, len(row.buttons))


def for_chat(reply: Reply, *, is_tab: bool = False) -> Reply:
    """A tab has room for all its buttons."""
    return named_once(reply) if is_tab else with_more(named_once(reply))


def paginate(reply: Reply, limit: Size | None) -> list[Reply]:
    """Breaks between parts where it can, else at a line, a sentence or a word."""
    if limit is None:
        return [reply]
    pages: list[list[Part]] = []
    used = limit
    for group in _groups(reply, limit):
        size = limit if isinstance(group[0], Upload) else _total(group)
        if not (used + size).fits(limit):
            pages.append([])
            used = NOTHING
        pages[-1] += group
        used += size
    return [replace(reply, parts=tuple(parts)) for parts in pages]


def _groups(reply: Reply, limit: Size) -> list[list[Part]]:
    """Parts that must share a page, each group small enough for one."""
    groups: list[list[Part]] = []
    for whole in reply.parts:
        part = as_plain_lines(whole) if isinstance(whole, Text) else whole
        lead = groups.pop() if groups and _introduces(groups[-1], part, limit) else []
        first, *rest = _split(part, limit - _total(lead) if lead else limit)
        groups += [[*lead, first], *([piece] for piece in rest)]
    return groups


def _introduces(lead: list[Part], part: Part, limit: Size) -> bool:
    """A heading stays with what follows, and so does a short text before one that is split."""
    last = lead[-1]
    if not isinstance(last, Text) or isinstance(part, Upload):
        return False
    short = Size(limit.characters // 4, limit.spans // 4, limit.parts // 2, buttons=0)
    return _total(lead).fits(short) and (last.style == "heading" or not size_of(part).fits(limit))


def _total(parts: list[Part]) -> Size:
    return sum(map(size_of, parts), NOTHING)


def _split(part: Part, limit: Size) -> list[Part]:
    if size_of(part).fits(limit):
        return [part]
    if isinstance(part, Receipt) and (half := len(part.lines) // 2):
        first = replace(part, lines=part.lines[:half], buttons=())
        return _split(first, limit) + _split(replace(part, lines=part.lines[half:]), limit)
    row = row_of(part)
    spans = part.spans if isinstance(part, Text) else row.spans
    pieces = [Text(tuple(group), row.style) for group in _fill(spans, limit)]
    return [*pieces[:-1], replace(pieces[-1], buttons=row.buttons, subject=row.subject)]


def _fill(spans: tuple[Span | Chip, ...], limit: Size) -> Iterator[list[Span | Chip]]:
    room = limit.characters - 2
    group: list[Span | Chip] = []
    used = NOTHING
    for piece in (piece for span in spans for piece in _pieces(span, room)):
        flat = flatten([piece])
        size = Size(sum(utf16_length(span.text) for span in flat), len(flat), 0, 0)
        if group and not (used + size).fits(replace(limit, characters=room)):
            yield group
            group, used = [], NOTHING
        group.append(piece)
        used += size
    yield group


def _pieces(span: Span | Chip, room: int) -> Iterator[Span | Chip]:
    """Of at most `room` units."""
    if isinstance(span, Chip):
        yield span
        return
    start = 0
    while utf16_length(window := span.text[start : start + room + 1]) > room:
        window = utf16_head(window, room)
        ends = (window.rfind(mark) + len(mark) for mark in BREAKS)
        end = next((end for end in ends if end > len(window) // 2), len(window))
        yield replace(span, text=window[:end])
        start += end
    yield replace(span, text=window)
