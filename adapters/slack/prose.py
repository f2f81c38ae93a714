"""Rewriting text for Slack, where `/today` is `/coach today` and a bare URL is no link."""

import re
from collections.abc import Collection, Iterator
from dataclasses import replace
from functools import partial

from harness.messages.pages import Page
from harness.messages.reply import Chip, Span, Text

# Words in curly quotes are the person's own, so they are matched only to be passed over.
COMMAND = re.compile(r"“[^“”]*”|(?<![^\s(])/(\w+)(?![\w/-]|\.\w)")
BARE_URL = re.compile(r"(https?://\w[^\s<>“”\"]*)")
SENTENCE_MARKS = ".,;:!?'"


def for_slack(page: Page, commands: Collection[str]) -> Page:
    """Task titles and receipts stay exactly as they are."""
    parts = (
        _adapted(part, commands) if isinstance(part, Text) else part for part in page.reply.parts
    )
    return replace(page, reply=replace(page.reply, parts=tuple(parts)))


def _adapted(part: Text, commands: Collection[str]) -> Text:
    if part.style == "code":
        return part
    # A row with a subject is a memory or a reminder, and a quote is a note.
    is_ours = not part.subject and part.style != "quote"
    respell = partial(_respelled, commands)
    spans: list[Span | Chip] = []
    for span in part.spans:
        if isinstance(span, Chip) or span.url:
            spans.append(span)
        else:
            worded = replace(span, text=COMMAND.sub(respell, span.text)) if is_ours else span
            spans += [worded] if span.code else _linked(worded)
    return replace(part, spans=tuple(spans))


def _respelled(commands: Collection[str], found: re.Match[str]) -> str:
    """Slack refuses `/today`, and `/remind` is a command of its own."""
    return f"/coach {found[1]}" if found[1] in commands else found[0]


def _linked(span: Span) -> Iterator[Span]:
    """In rich text, only a link element can be clicked."""
    for index, piece in enumerate(BARE_URL.split(span.text)):
        url = piece.rstrip(SENTENCE_MARKS + ")" * ("(" not in piece)) if index % 2 else ""
        if url:
            yield replace(span, text=url, url=url)
        if rest := piece[len(url) :]:
            yield replace(span, text=rest)
