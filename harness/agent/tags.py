"""The model's tags as chips and buttons. No raw tag or UUID reaches the reader."""

import re
from collections.abc import Callable, Iterator
from dataclasses import replace
from datetime import datetime
from html import unescape

from harness.common.words import one_line
from harness.messages.markdown import parse_markdown
from harness.messages.reply import Button, Chip, Choices, Part, Span, Text
from harness.tasks.cards import ANSWER_BUTTONS, FILTER, task_card
from harness.tasks.describe import chip_of
from harness.tasks.task import Task
from harness.tasks.tasklist import TaskList

MAX_CARDS = 10
MAX_FILTERS = 5
UNKNOWN = "(a task I cannot find)"

_UUID = r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}"
_ATTRIBUTE = (
    r"""\s*[\w-]+\s*=\s*(?:"[^"\n]{0,600}"|'[^'\n]{0,600}'|“[^”\n]{0,600}”|["'“]?[^\s<>/]*)"""
)
_TOKEN = re.compile(
    rf"""
    `?(?:<|&lt;)\s*task[-_](?P<kind>ref|filter)\b(?P<attributes>(?:{_ATTRIBUTE}){{0,4}}+)
      (?:\s*/\s*(?:>|&gt;)?
        |\s*(?:>|&gt;)(?:(?P<label>[^<\n]{{0,300}}?)(?:<|&lt;)/\s*task[-_]\w*\s*(?:>|&gt;)?)?
        |[^<>\n]{{0,60}}>
      )?`?
    | (?:<|&lt;)/\s*task[-_](?:ref|filter)\s*(?:>|&gt;)?
    | (?<![\w/=-])(?P<bare>{_UUID}|[0-9a-f]{{8}})(?![\w-])
    """,
    re.VERBOSE | re.IGNORECASE,
)
_UNFINISHED = re.compile(
    r"""(?:<[a-z/]{0,5}-?[a-z]{0,6}|<task-(?:"[^"\n]*"?|[^>\n])*+|(?<![\w-])[0-9a-f][0-9a-f-]*)\Z""",
    re.IGNORECASE,
)
# Private-use characters stand for chips while the Markdown around them is parsed.
_PLACEHOLDER = re.compile("\ue000(\\d+)\ue001")


def names_in(text: str) -> list[str]:
    """The tasks that the text refers to. A bare word counts only if it is a whole UUID."""
    names = (
        _attribute(token, "uuid") if token["kind"] else token["bare"] or ""
        for token in _TOKEN.finditer(text)
        if token["kind"] or len(token["bare"] or "") > 8
    )
    return list(dict.fromkeys(filter(None, names)))


def without_unfinished(text: str) -> str:
    """For a frame: holds back what may yet become a tag or a UUID."""
    head, tail = text[:-800], text[-800:]
    return head + _UNFINISHED.sub("", tail)


def draw_text(
    text: str,
    find: Callable[[str], Task | None],
    tasks: TaskList,
    now: datetime,
    unknown: str = UNKNOWN,
) -> tuple[list[Text], list[Part]]:
    """The text with its chips, and the buttons that go under it."""
    inserts: list[Task | Span | str] = []
    filters: list[Button] = []

    def stand_in(token: re.Match[str]) -> str:
        kind, label = (token["kind"] or "").lower(), token["label"] or ""
        if kind == "filter":
            wanted = _attribute(token, "filter")
            words = one_line(unescape(label) or wanted or "All tasks", 60)
            filters.append(FILTER.button(f"☰ {words}", wanted))
            inserts.append(Span(words, filter=wanted))
        elif kind or token["bare"]:
            task = find((_attribute(token, "uuid") if kind else token["bare"]).lower())
            if task is None and len(token["bare"] or "") == 8:
                return token[0]
            inserts.append(task or _TOKEN.sub("", unescape(label)).strip() or unknown)
        else:
            return ""
        # One backtick of a pair belongs to code around the tag, not to the tag.
        ticks = token[0].startswith("`"), token[0].endswith("`")
        before, after = ("", "") if all(ticks) else ("`" * ticks[0], "`" * ticks[1])
        return f"{before}\ue000{len(inserts) - 1}\ue001{after}"

    def filled(span: Span) -> Iterator[Span | Chip]:
        for position, piece in enumerate(_PLACEHOLDER.split(span.text)):
            insert = inserts[int(piece)] if position % 2 else piece
            if isinstance(insert, Task):
                yield chip_of(insert, tasks, now)
            elif isinstance(insert, Span):
                yield replace(span, text=insert.text, filter=insert.filter)
            elif insert:
                yield replace(span, text=insert)

    # The parser would turn a character reference into a placeholder of the text's own making.
    safe = re.sub("[\ue000\ue001]|&#(x0*e00[01]|0*5734[45]);", "", text, flags=re.IGNORECASE)
    paragraphs = [
        replace(part, spans=tuple(p for s in part.spans if isinstance(s, Span) for p in filled(s)))
        for part in parse_markdown(_TOKEN.sub(stand_in, safe))
    ]
    named = {insert.uuid: insert for insert in inserts if isinstance(insert, Task)}
    live = [task for task in named.values() if task.is_open or task.is_series][:MAX_CARDS]
    under: list[Part] = [
        task_card(task, tasks, now, ANSWER_BUTTONS, named_above=True) for task in live
    ]
    if filters:
        under.append(Choices(tuple(dict.fromkeys(filters))[:MAX_FILTERS]))
    return paragraphs, under


def _attribute(token: re.Match[str], name: str) -> str:
    pattern = rf"""\b{name}\s*=\s*(?:"([^"]*)"|'([^']*)'|“([^”]*)”|["'“]?(\S*))"""
    found = re.search(pattern, token["attributes"], re.IGNORECASE)
    return unescape("".join(found.groups(""))).strip() if found else ""
