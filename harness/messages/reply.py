"""What the coach shows, in no platform's markup. All text in it is literal."""

import base64
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Annotated, Generic, Literal, TypeVarTuple

from pydantic import Discriminator

from harness.common.codec import Codec, digest
from harness.common.ids import TaskId

TaskState = Literal[
    "open", "active", "overdue", "waiting", "blocked", "series", "done", "deleted", "gone"
]
ButtonStyle = Literal["plain", "primary", "danger"]
Args = TypeVarTuple("Args")
TextStyle = Literal["body", "heading", "quote", "code", "aside"]
MAX_BUTTONS = 16


@dataclass(frozen=True)
class Action:
    """What a button does. It stays in our database; the platform gets an opaque id."""

    name: str
    args: tuple[str, ...] = ()

    @property
    def id(self) -> str:
        return digest(self.name, self.args, length=12)


@dataclass(frozen=True)
class Button:
    label: str
    action: Action
    style: ButtonStyle = "plain"
    is_extra: bool = False
    """In a chat it goes behind More, unless the message has only a few buttons."""


def button_id(card: str, button: Button) -> str:
    """What a surface sends back when the button is pressed."""
    return f"{card}.{button.action.id}"


def extra(*buttons: Button) -> tuple[Button, ...]:
    return tuple(replace(button, is_extra=True) for button in buttons)


@dataclass(frozen=True)
class ActionType(Generic[*Args]):
    """A kind of button or view, with the types of its arguments. All are stored as text."""

    name: str

    def __call__(self, *args: *Args) -> Action:
        return Action(self.name, tuple(map(str, args)))

    def button(self, label: str, *args: *Args, style: ButtonStyle = "plain") -> Button:
        return Button(label, self(*args), style)


UNDO = ActionType[str]("undo")
"""Takes the key of the turn, tap or command."""


@dataclass(frozen=True)
class Chip:
    """A task as Taskwarrior had it when the message was last drawn."""

    uuid: TaskId
    title: str
    state: TaskState
    priority: str = ""
    detail: str = ""
    """The due date and the project, in words."""

    @property
    def is_closed(self) -> bool:
        return self.state in ("done", "deleted", "gone")


@dataclass(frozen=True)
class Span:
    text: str
    bold: bool = False
    italic: bool = False
    strike: bool = False
    code: bool = False
    url: str | None = None
    """Always http or https."""
    starts: Literal["item", "row", "cell"] | None = None
    """It is a list's bullet or a table's divider, which a surface may draw in its own way."""
    filter: str | None = None
    """The tasks that these words stand for. A button under the text shows the same."""


@dataclass(frozen=True)
class Text:
    spans: tuple[Span | Chip, ...]
    style: TextStyle = "body"
    buttons: tuple[Button, ...] = ()
    subject: str = ""
    """What the buttons act on, for a surface that shows them away from the text."""
    type: Literal["text"] = "text"


@dataclass(frozen=True)
class TaskCard:
    chip: Chip
    buttons: tuple[Button, ...]
    button_set: str = "list"
    """Picks the buttons each time the card is drawn."""
    number: int | None = None
    note: str = ""
    named_above: bool = False
    """The text or the receipt already names it, so the buttons alone are enough."""
    menu: str = ""
    """Another set of buttons, shown in its place while the menu is open."""
    type: Literal["task"] = "task"


@dataclass(frozen=True)
class ReceiptLine:
    text: str
    failed: bool = False
    subject: str = ""
    """What changed, as the journal names it: for a task, its UUID."""
    title: str = ""
    """The task's name as `text` quotes it. The task may since have been renamed."""

    def naming(self, name: str) -> "ReceiptLine":
        """With other words, such as "it", in place of the title."""
        return replace(self, text=self.text.replace(self.title, name, 1)) if self.title else self


@dataclass(frozen=True)
class Receipt:
    """What really changed. Code makes it from the journal."""

    lines: tuple[ReceiptLine, ...]
    buttons: tuple[Button, ...] = ()
    of_tap: bool = False
    """It reports a tap on this message, and not the turn or command that sent it."""
    subject: str = ""
    """What Undo acts on, where the lines do not name it."""
    type: Literal["receipt"] = "receipt"


@dataclass(frozen=True)
class Choices:
    buttons: tuple[Button, ...]
    type: Literal["choices"] = "choices"


@dataclass(frozen=True)
class Picture:
    png_base64: str
    alt: str
    buttons: tuple[Button, ...] = ()
    type: Literal["picture"] = "picture"


@dataclass(frozen=True)
class File:
    """A text file to keep or open."""

    name: str
    media_type: str
    content: str
    caption: str
    buttons: tuple[Button, ...] = ()
    type: Literal["file"] = "file"


Upload = Picture | File
Part = Text | TaskCard | Receipt | Choices | Picture | File


def file_of(upload: Upload) -> tuple[bytes, str, str]:
    """Its bytes, file name and caption."""
    if isinstance(upload, File):
        return upload.content.encode(), upload.name, upload.caption
    return base64.b64decode(upload.png_base64), "picture.png", upload.alt


@dataclass(frozen=True)
class Reply:
    parts: tuple[Annotated[Part, Discriminator("type")], ...]
    view: Action | None = None
    """Set where a change of tasks changes more than chips: it names what to build afresh."""
    on_reply: Action | None = None
    """Takes the text of a reply to this message, in place of the model."""
    max_buttons: int = MAX_BUTTONS
    """The most that a chat shows at once."""
    more: int = 0
    """Which page of the buttons behind More is open, counting from 1."""

    def buttons(self) -> Iterator[Button]:
        for part in self.parts:
            yield from part.buttons

    def offers(self, action: "ActionType[*Args]") -> bool:
        return any(button.action.name == action.name for button in self.buttons())

    def without(self, action: "ActionType[*Args]", *instead: Part) -> "Reply":
        """Less the parts that offer the action."""
        parts = (part for part in self.parts if not Reply((part,)).offers(action))
        return replace(self, parts=(*parts, *instead))

    def chips(self) -> Iterator[Chip]:
        for part in self.parts:
            if isinstance(part, TaskCard):
                yield part.chip
            elif isinstance(part, Text):
                yield from (span for span in part.spans if isinstance(span, Chip))


REPLY: Codec[Reply] = Codec(Reply)


def text(*pieces: str | Span | Chip, style: TextStyle = "body") -> Text:
    return Text(tuple(Span(piece) if isinstance(piece, str) else piece for piece in pieces), style)


def reply(*parts: Part | str, view: Action | None = None) -> Reply:
    return Reply(tuple(text(part) if isinstance(part, str) else part for part in parts), view)


@dataclass(frozen=True)
class Field:
    name: str
    label: str
    value: str = ""
    hint: str = ""
    required: bool = False
    multiline: bool = False
    options: tuple[str, ...] = ()


@dataclass(frozen=True)
class Form:
    """Submitting it presses the button that opened it once more, with `values`."""

    title: str
    fields: tuple[Field, ...]
