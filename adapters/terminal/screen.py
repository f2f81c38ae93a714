"""What the terminal has shown, and so what a typed line means."""

from dataclasses import dataclass, field
from functools import partial

from rich.console import Console
from rich.text import Text

from adapters.terminal.client import MAX_SENT, Json
from adapters.terminal.downloads import save
from adapters.terminal.render import draw_row, line
from harness.common.codec import to_json
from harness.messages.reply import REPLY, Button, File, Reply, button_id
from harness.messages.rows import Row, row_of, rows_of


@dataclass
class Screen:
    """Buttons are numbered from the last thing said, and a number keeps its meaning until the
    next: a push that arrives while one is typed cannot change what it presses."""

    console: Console
    frame: Text = field(default_factory=Text)
    """The answer being written. It is shown by the prompt, and never printed."""
    prompt_card: str | None = None
    """The question that takes the next line."""
    _buttons: list[str] = field(default_factory=list)
    _current: dict[str, list[Row]] = field(default_factory=dict)
    """The cards shown since the last thing said. Any other's redraw prints only if it is news."""
    _printed: set[Row] = field(default_factory=set)
    _known: set[str] = field(default_factory=set)
    _awaited: set[str] = field(default_factory=set)
    _streaming: str | None = None

    def message_for(self, typed: str) -> Json | None:
        """None if there is nothing to send."""
        words, question = typed.strip(), self.prompt_card
        if not words:
            return None
        self.prompt_card = None
        self._printed.clear()
        is_number = words.isdecimal() and len(words) < 6
        if is_number and not question and 0 < int(words) <= len(self._buttons):
            return {"type": "press", "button": self._buttons[int(words) - 1]}
        if question and words.lower() == "/cancel":
            self.say("Left unanswered.")
            return None
        self._buttons.clear()
        self._current.clear()
        return {"type": "say", "text": words[:MAX_SENT], "reply_to": question}

    def say(self, words: str, style: str = "dim") -> None:
        self.console.print(line(words, style))

    def take(self, event: Json) -> None:
        match event["type"]:
            case "history":
                self._catch_up(event)
            case "stored":
                self._awaited.add(event["card"])
            case "thinking" if not self.frame:
                self.frame = line("Thinking…", "dim")
            case "tool_use" if self.console.is_terminal:
                self.say(f"· {event['name'].replace('_', ' ')}")
            case "text":
                self._streaming = event["card"]
                drawn = (draw_row(row, lambda _: 0) for row in rows_of(_reply(event)))
                self.frame = Text("\n").join(drawn) or line("Thinking…", "dim")
            case "reply" if event["card"] not in self._known:
                self._show(event)
            case "reply" | "redraw" if event["card"] in (self._streaming, *self._current):
                self._show(event)
            case "redraw" if event.get("is_news"):
                self._show(event)
            case "notice" | "refused":
                self.say(event["text"], "yellow")
            case "handled" if self._streaming is None:
                self.frame = Text()
            case "disconnected":
                self.frame, self._streaming = line("Reconnecting…", "dim"), None

    def _catch_up(self, history: Json) -> None:
        self.frame = Text()
        if self.console.is_terminal and not history["events"]:
            self.say("New here? /start sets up your time zone, working hours and calendar.")
        missed = {*history["unseen"], *self._awaited} - self._known
        for event in history["events"]:
            if event["type"] == "reply" and event["card"] in (*missed, *self._current):
                self._show(event)

    def _show(self, event: Json) -> None:
        """A redraw prints only the rows that changed, and that no other card has just printed."""
        card, shown = event["card"], _reply(event)
        rows, before = rows_of(shown), self._current.get(card)
        self._current[card] = rows
        self._known.add(card)
        if card == self._streaming:
            self.frame, self._streaming = Text(), None
        if before is not None:
            rows = [row for row in rows if row not in before and row not in self._printed]
        elif shown.on_reply:
            self.prompt_card = card
        self._printed.update(rows)
        for row in rows:
            self.console.print(draw_row(row, partial(self._number, card)))
        for part in shown.parts:
            if isinstance(part, File) and row_of(part) in rows:
                self._save(part)
        if rows:
            self.console.print()

    def _save(self, file: File) -> None:
        try:
            self.console.print(line(f"Saved as {save(file)}"), soft_wrap=True)
        except OSError as error:
            self.say(f"I cannot write {error.filename or file.name}: {error.strerror}.", "yellow")

    def _number(self, card: str, button: Button) -> int:
        if (name := button_id(card, button)) not in self._buttons:
            self._buttons.append(name)
        return self._buttons.index(name) + 1


def _reply(event: Json) -> Reply:
    return REPLY.load(to_json(event["reply"]))
