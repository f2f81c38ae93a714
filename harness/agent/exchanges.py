"""Stored exchanges as a reader would see them, without the markup that is meant for the model."""

import re
from collections.abc import Iterable, Iterator
from html import unescape

from harness.messages.reply import Span, Text

_ELEMENT = re.compile(
    r"<(forwarded|sent-earlier|correction|highlighted|file|unread)\b[^<>]*?(?:/>|>(.*?)</\1>)",
    flags=re.DOTALL,
)


def pieces_said(said: str) -> Iterator[tuple[str, bool]]:
    """The person's own words, then what they forwarded, each with whether it was forwarded."""
    if own := _ELEMENT.sub(" ", said).strip():
        yield own, False
    for name, content in _ELEMENT.findall(said):
        if name == "correction":
            yield unescape(content.partition("<now>")[2].removesuffix("</now>")), False
        elif name in ("forwarded", "file"):
            yield unescape(content), True


def plain_text(paragraphs: Iterable[Text]) -> str:
    """A task is given by its title."""
    return "\n".join(
        "".join(span.text if isinstance(span, Span) else span.title for span in paragraph.spans)
        for paragraph in paragraphs
    )
