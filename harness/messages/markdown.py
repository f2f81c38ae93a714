"""The model's Markdown, parsed once into neutral text."""

from collections.abc import Iterator
from dataclasses import replace
from functools import cache
from itertools import groupby

from markdown_it import MarkdownIt
from markdown_it.tree import SyntaxTreeNode

from harness.messages.reply import Chip, Span, Text, TextStyle

PLAIN = Span("")


@cache
def _parser() -> MarkdownIt:
    return MarkdownIt("commonmark", {"html": False}).enable(["strikethrough", "table"])


def parse_markdown(source: str) -> list[Text]:
    blocks = _blocks(SyntaxTreeNode(_parser().parse(source)), "body")
    return [Text(tuple(spans), style) for style, spans in blocks if any(s.text for s in spans)]


def as_plain_lines(text: Text) -> Text:
    """For a chat, where bullets and dividers are ordinary words and need no runs of their own."""
    if not any(isinstance(span, Span) and span.starts for span in text.spans):
        return text
    spans: list[Span | Chip] = []
    for _, run in groupby(text.spans, type):
        pieces = list(run)
        words = (replace(each, starts=None) for each in pieces if isinstance(each, Span))
        spans += _merged(words) or pieces
    return replace(text, spans=tuple(spans))


def _blocks(parent: SyntaxTreeNode, style: TextStyle) -> Iterator[tuple[TextStyle, list[Span]]]:
    for node in parent.children:
        match node.type:
            case "blockquote":
                yield from _blocks(node, "quote")
            case "heading":
                yield "heading", _merged(_lines(node))
            case "fence" | "code_block":
                yield "code", [Span(node.content.rstrip("\n"))]
            case "table":
                yield style, _merged(_table(node, is_whole_block=True))
            case _:
                yield style, _merged(_lines(node))


def _lines(node: SyntaxTreeNode, indent: str = "") -> Iterator[Span]:
    match node.type:
        case "inline":
            yield from _inline(node, PLAIN)
        case "fence" | "code_block":
            yield Span(node.content.rstrip("\n"), code=True)
        case "bullet_list" | "ordered_list":
            for index, item in enumerate(node.children):
                number = int(node.attrs.get("start", 1)) + index
                mark = f"{number}. " if node.type == "ordered_list" else "• "
                yield Span(("\n" if index else "") + indent + mark, starts="item")
                yield from _lines(item, indent + "   ")
        case "table":
            yield from _table(node, is_whole_block=False)
        case _:
            for index, child in enumerate(node.children):
                yield Span("\n" if index else "")
                yield from _lines(child, indent)


def _table(table: SyntaxTreeNode, *, is_whole_block: bool) -> Iterator[Span]:
    """Chat apps have no tables, and aligned columns wrap badly on a phone."""
    for line, row in enumerate(row for section in table.children for row in section.children):
        if line:
            yield Span("\n", starts="row" if is_whole_block else None)
        for column, cell in enumerate(row.children):
            if column:
                yield Span(" | ", starts="cell" if is_whole_block else None)
            yield from _inline(cell, replace(PLAIN, bold=cell.type == "th"))


def _inline(parent: SyntaxTreeNode, look: Span) -> Iterator[Span]:
    for node in parent.children:
        match node.type:
            case "text":
                yield replace(look, text=node.content)
            case "code_inline":
                yield replace(look, text=node.content, code=True)
            case "softbreak" | "hardbreak":
                yield replace(look, text="\n")
            case "strong":
                yield from _inline(node, replace(look, bold=True))
            case "em":
                yield from _inline(node, replace(look, italic=True))
            case "s":
                yield from _inline(node, replace(look, strike=True))
            case "link":
                url = str(node.attrs["href"])
                is_web = url.lower().startswith(("http://", "https://"))
                yield from _inline(node, replace(look, url=url if is_web else None))
            case _:
                yield from _inline(node, look)


def _merged(spans: Iterator[Span]) -> list[Span]:
    """Joins neighbours that look alike, since platforms cap the number of styled runs."""
    merged: list[Span] = []
    for span in spans:
        if merged and not span.starts and replace(merged[-1], text=span.text) == span:
            merged[-1] = replace(span, text=merged[-1].text + span.text)
        elif span.text:
            merged.append(span)
    return merged
