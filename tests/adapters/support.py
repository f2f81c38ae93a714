"""What the tests of both chat adapters use: a recording intake, and pages to send."""

import asyncio
import base64
import json
from contextlib import asynccontextmanager
from datetime import UTC, datetime
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings
from hypothesis import strategies as st

from bot.wiring import declared_features
from harness.common.ids import CardId, TaskId
from harness.messages.pages import Page
from harness.messages.reply import (
    Action,
    Button,
    Chip,
    Choices,
    Picture,
    Receipt,
    ReceiptLine,
    Reply,
    Span,
    TaskCard,
    Text,
    reply,
)
from tests.buttons import button
from tests.standins import eventually

COMMANDS = declared_features().command_help
NOW = datetime(2027, 3, 5, 9, 0, tzinfo=UTC)
CARD = CardId("c0ffee00c0ffee00")
PNG = b"\x89PNG a chart"
CHART = Picture(base64.b64encode(PNG).decode(), "Tasks by day", (button("More", "more"),))
AWKWARD = "mail <ops@example.com> re a_b & *c &lt; <!channel> 🎂"
TASK_TEXTS = Path(__file__).parents[1] / "cases/task-texts.json"


class RecordingIntake:
    def __init__(self):
        self.batches = []
        self.heard = {}
        self.is_full = False

    @property
    def arrivals(self):
        return [arrival for batch in self.batches for arrival in batch]

    @property
    def texts(self):
        """As an inbox would hold them: in order, each key once."""
        return list({arrival.key: arrival.text for arrival in self.arrivals}.values())

    async def receive(self, *arrivals):
        if self.is_full:
            raise OSError("No space left on device")
        self.batches.append(arrivals)

    async def last_heard(self, surface):
        return dict(self.heard)

    async def gets(self, count=1):
        """The `count`th arrival."""
        await eventually(lambda: len(self.arrivals) >= count)
        return self.arrivals[count - 1]


@asynccontextmanager
async def listening(surface, intake):
    task = asyncio.create_task(surface.listen(intake))
    try:
        yield
    finally:
        task.cancel()
        with pytest.raises(asyncio.CancelledError):
            await task


def page(*parts, **flags):
    return Page(CARD, reply(*parts), **flags)


def task_card(title, state="open", **fields):
    buttons = tuple(button(label, label.lower(), title) for label in ("Done", "Start", "Details"))
    return TaskCard(Chip(TaskId(title), title, state, "H", "due Fri"), buttons, **fields)


def task_texts():
    return json.loads(TASK_TEXTS.read_text(encoding="utf-8"))


few_examples = settings(
    max_examples=60,
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=list(HealthCheck),
)

_short = st.text("a &<>*_.\n🎂é", max_size=12) | st.just("&lt;")
_words = st.builds(lambda text, times: text * times, _short, st.sampled_from([1, 1, 1, 40, 700]))
_flag = st.booleans()
_spans = st.builds(
    Span, _short | _words, _flag, _flag, _flag, _flag, st.none() | st.just("https://example.com/a")
)
_chips = st.builds(Chip, st.just("u"), _words, st.sampled_from(["open", "done"]), st.just("H"))
_buttons = st.builds(
    lambda label, times: (Button(label, Action("same")),) * times,
    _words,
    st.sampled_from([0, 1, 3, 26]),
)
_styles = st.sampled_from(["body", "heading", "quote", "code", "aside"])
_many_spans = st.builds(lambda span: (span,) * 250, st.builds(Span, _short, _flag, _flag, _flag))
_parts = st.one_of(
    st.builds(
        Text, st.lists(_spans | _chips, max_size=4).map(tuple) | _many_spans, _styles, _buttons
    ),
    st.builds(TaskCard, _chips, _buttons, number=st.none() | st.integers(1, 3), named_above=_flag),
    st.builds(Receipt, st.lists(st.builds(ReceiptLine, _words), max_size=3).map(tuple), _buttons),
    st.builds(Choices, _buttons),
)
replies = st.builds(
    lambda parts, times: Reply(tuple(parts) * (times if len(repr(parts)) < 4000 else 1)),
    st.lists(_parts, min_size=1, max_size=4),
    st.sampled_from([1, 40]),
)
