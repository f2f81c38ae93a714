"""A page as Block Kit. Rich text and plain text are literal, so nothing in them is markup."""

import re
from collections.abc import Iterator
from dataclasses import replace

from adapters.slack.api import Json
from harness.common.words import one_line
from harness.messages.pages import Page, Size
from harness.messages.reply import Span, TextStyle
from harness.messages.rows import Row, labelled_rows, plain_text
from harness.messages.utf16 import utf16_clip, utf16_head

# A part takes two of a message's 50 blocks; the rest are for long texts and long rows of buttons.
PAGE_LIMIT = Size(characters=3800, spans=200, parts=23, buttons=72)
MAX_BLOCKS = 50
BUTTONS_IN_BLOCK = 25
SECTION_UNITS = 3000
HEADER_UNITS = 150
MAX_URL_CHARS = 3000
TEXT_BYTES = 4000

CONTAINERS: dict[TextStyle, str] = {"quote": "rich_text_quote", "code": "rich_text_preformatted"}


def label(text: str, units: int) -> Json:
    return _literal(utf16_clip(one_line(_escape_entities(text), units), units) or "…")


def escape(text: str) -> str:
    return text.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")


def summary_of(page: Page) -> str:
    """For notifications and screen readers: the whole text where it fits."""
    labels = ", ".join(button.label for button in page.reply.buttons())
    text = escape(plain_text(page.reply).strip() or labels or "…")
    if len(text.encode()) <= TEXT_BYTES:
        return text
    text = text.encode()[: TEXT_BYTES - len("…".encode())].decode(errors="ignore")
    last = text.rfind("&")
    return (text[:last] if last > text.rfind(";") else text) + "…"


def _rows(page: Page) -> list[Row]:
    rows = labelled_rows(page.reply, is_keyboard_apart=False)
    if not plain_text(page.reply).strip():
        return rows
    return [replace(row, spans=()) if row.optional else row for row in rows]


def blocks_of(page: Page) -> list[Json]:
    blocks: list[Json] = []
    for row in _rows(page):
        if page.panel and row.style == "heading" and row.text.strip():
            blocks.append({"type": "header", "text": label(row.text, HEADER_UNITS)})
        elif row.text.strip():
            blocks.append(_rich(row))
        blocks += _actions(page, row, len(blocks))
    # Slack refuses an edit that takes all the rich text out of a message.
    if not plain_text(page.reply).strip():
        blocks.insert(0, _rich(Row((Span("Choose:" if blocks else "…"),))))
    return blocks[:MAX_BLOCKS]


def plain_blocks_of(page: Page, *, replaces_rich_text: bool = False) -> list[Json]:
    """With no styles, and no blocks at all where the summary says everything."""
    is_whole = summary_of(page) == escape(plain_text(page.reply).strip())
    if is_whole and not page.panel and not any(page.reply.buttons()):
        return []
    blocks: list[Json] = []
    for row in _rows(page):
        if not replaces_rich_text:
            pieces = _sections(_escape_entities(row.text))
            blocks += ({"type": "section", "text": _literal(text)} for text in pieces)
        elif row.text.strip():
            blocks.append(_rich(Row((Span(row.text),))))
        blocks += _actions(page, row, len(blocks))
    return blocks[:MAX_BLOCKS] if plain_text(page.reply).strip() else blocks_of(page)


def _escape_entities(text: str) -> str:
    """Slack decodes these three entities even in plain text."""
    return re.sub(r"&(?=(amp|lt|gt);)", "&amp;", text)


def _literal(text: str) -> Json:
    return {"type": "plain_text", "text": text, "emoji": False}


def _sections(text: str) -> Iterator[str]:
    while text:
        head = utf16_head(text, SECTION_UNITS)
        if head.strip():
            yield head
        text = text[len(head) :]


def _rich(row: Row) -> Json:
    container = {
        "type": CONTAINERS.get(row.style, "rich_text_section"),
        "elements": [_element(span, row.style) for span in row.spans if span.text],
    }
    return {"type": "rich_text", "elements": [container]}


def _element(span: Span, style: TextStyle) -> Json:
    element: Json = {"type": "text", "text": span.text}
    if span.url and len(span.url) <= MAX_URL_CHARS:
        element |= {"type": "link", "url": span.url}
    looks = {
        "bold": span.bold or style == "heading",
        "italic": span.italic or style == "aside",
        "strike": span.strike,
        "code": span.code,
    }
    if any(looks.values()):
        element["style"] = {look: True for look, is_set in looks.items() if is_set}
    return element


def _actions(page: Page, row: Row, place: int) -> list[Json]:
    buttons = [
        {
            "type": "button",
            "text": label(button.label, 75),
            # One action may stand twice in a message, and its ids must differ.
            "action_id": f"{button.action.id}.{place}.{index}",
            "value": page.button_id(button),
            **({} if button.style == "plain" else {"style": button.style}),
        }
        for index, button in enumerate(row.buttons)
    ]
    return [
        {"type": "actions", "elements": buttons[start : start + BUTTONS_IN_BLOCK]}
        for start in range(0, len(buttons), BUTTONS_IN_BLOCK)
    ]
