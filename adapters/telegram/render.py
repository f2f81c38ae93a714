"""A page as Telegram's text, entities and inline keyboard. No markup is ever parsed."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace

from telegram import InlineKeyboardButton, InlineKeyboardMarkup, MessageEntity

from harness.common.words import one_line
from harness.messages.pages import Page, Size
from harness.messages.reply import Span, TextStyle
from harness.messages.rows import Row, labelled_rows, rows_of
from harness.messages.utf16 import utf16_length

MAX_ENTITIES = 100
MAX_BUTTONS = 100
PAGE_LIMIT = Size(characters=4096, spans=MAX_ENTITIES, parts=100, buttons=60)

LINE_WIDTH = 40
"""About as many characters as a phone shows across one line of buttons."""
BUTTONS_IN_LINE = 4

# Telegram refuses a message with nothing else in it.
INVISIBLE = re.compile(
    r"[\s\0-\x1f\u180e\u200b-\u200f\u202a-\u202e\u2800\ufeff\ufffc\U000e0000-\U000e007f]*"
)
# It also refuses one that links to a host with no dot, such as localhost.
LINKABLE = re.compile(r"https?://([^/?#@]*@)?(\[[\da-f:]+\]|[^/?#@:.]+\.[^/?#@]*)([:/?#]|$)", re.I)

ROW_ENTITIES: dict[TextStyle, str] = {
    "heading": "bold",
    "quote": "blockquote",
    "code": "pre",
    "aside": "italic",
}


@dataclass(frozen=True)
class Body:
    text: str
    entities: tuple[MessageEntity, ...] = ()


def body_of(page: Page) -> Body:
    rows = [row for row in rows_of(page.reply) if not INVISIBLE.fullmatch(row.text)]
    rows = _without_bad_links([row for row in rows if not row.optional] or rows)
    text, offset = "", 0
    entities: list[MessageEntity] = []
    for before, row in zip([None, *rows], rows, strict=False):
        gap = _gap(before, row)
        text += gap
        start = offset = offset + len(gap)
        for span in row.spans:
            length = utf16_length(span.text)
            for kind in _styles(span) if row.style != "code" else ():
                url = span.url if kind == "text_link" else None
                entities.append(MessageEntity(kind, offset, length, url=url))
            text += span.text
            offset += length
        if row.style in ROW_ENTITIES:
            entities.append(MessageEntity(ROW_ENTITIES[row.style], start, offset - start))
    # Telegram ignores entities past its limit. Links go first, so only styles are lost.
    kept = sorted(entities, key=lambda entity: not entity.url)[:MAX_ENTITIES]
    kept.sort(key=lambda entity: (entity.offset, -entity.length))
    return Body(text or ("Choose:" if any(page.reply.buttons()) else "…"), tuple(kept))


def _without_bad_links(rows: list[Row]) -> list[Row]:
    """An address that cannot be a link is written out to be copied, while there is room."""
    room = PAGE_LIMIT.characters - sum(utf16_length(row.text) + 2 for row in rows)

    def mended(span: Span) -> list[Span]:
        nonlocal room
        if not span.url or LINKABLE.match(span.url):
            return [span]
        address, label = Span(span.url, code=True), replace(span, url=None)
        if span.text == span.url:
            return [address]
        room -= utf16_length(f" ({span.url})")
        return [label, Span(" ("), address, Span(")")] if room >= 0 else [label]

    return [
        replace(row, spans=tuple(piece for span in row.spans for piece in mended(span)))
        for row in rows
    ]


def _gap(before: Row | None, row: Row) -> str:
    if before is None:
        return ""
    continues_list = row.subject and (before.subject or all(span.bold for span in before.spans))
    continues_list = continues_list or (row.subject and before.style == "heading")
    return "\n" if continues_list else "\n\n"


def _styles(span: Span) -> list[str]:
    if span.code and not span.url:
        # Telegram lets no other style share text with code.
        return ["code"]
    styles = {
        "text_link": span.url,
        "bold": span.bold,
        "italic": span.italic,
        "strikethrough": span.strike,
    }
    return [kind for kind, is_set in styles.items() if is_set]


def keyboard_of(page: Page) -> InlineKeyboardMarkup | None:
    """Each task's buttons get a line, but a list with one for each task is a grid."""
    groups: list[list[InlineKeyboardButton]] = []
    is_grid, room = False, MAX_BUTTONS
    for row in labelled_rows(page.reply, is_keyboard_apart=True):
        keys = [
            InlineKeyboardButton(
                one_line(button.label, 64) or "…",
                callback_data=page.button_id(button),
                style=None if button.style == "plain" else button.style,
            )
            for button in row.buttons[:room]
        ]
        if not keys:
            continue
        room -= len(keys)
        was_grid, is_grid = is_grid, len(keys) == 1 and bool(row.subject)
        if is_grid and was_grid:
            groups[-1] += keys
        else:
            groups.append(keys)
    lines = [line for keys in groups for line in _wrapped(keys)]
    return InlineKeyboardMarkup(lines) if lines else None


def _wrapped(keys: list[InlineKeyboardButton]) -> Iterator[list[InlineKeyboardButton]]:
    """The buttons of a line share its width equally, so the longest label decides."""
    line: list[InlineKeyboardButton] = []
    for key in keys:
        widest = max(len(each.text) for each in (*line, key))
        if line and (len(line) == BUTTONS_IN_LINE or widest * (len(line) + 1) > LINE_WIDTH):
            yield line
            line = []
        line.append(key)
    if line:
        yield line
