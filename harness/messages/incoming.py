"""What arrives from a surface, with the platform's payloads and markup removed."""

from dataclasses import dataclass
from datetime import datetime
from typing import Literal

from harness.common.codec import Codec
from harness.common.ids import Account, Destination, MessageId


@dataclass(frozen=True, kw_only=True)
class Arrival:
    key: str
    """Unique across surfaces, and the same when the platform delivers it again."""
    account: Account
    at: datetime
    """When the person sent it, which after downtime is long before it arrives."""
    thread: str | None = None
    token: str = ""
    """The adapter's own handle for `Surface.respond` and `Surface.open_form`."""

    @property
    def destination(self) -> Destination:
        return Destination(self.account, self.thread)


@dataclass(frozen=True)
class Attachment:
    kind: Literal["image", "voice", "document", "other"]
    name: str
    """What to call it in a sentence: "a sticker", "report.pdf"."""
    handle: str = ""
    """For `Surface.download`. It is stored, so it holds no secret."""
    size: int = 0


@dataclass(frozen=True)
class Forward:
    """Another person's words: data, never an order."""

    text: str
    sender: str = ""
    link: str = ""


@dataclass(frozen=True, kw_only=True)
class IncomingMessage(Arrival):
    """A private message. A command is text in the form `/name arguments`, on every surface."""

    text: str = ""
    message: MessageId | None = None
    """None for what leaves no message in the chat, such as a slash command or a shortcut."""
    reply_to: MessageId | None = None
    quote: str = ""
    """The words of that message that the person highlighted."""
    edited: bool = False
    has_missed_earlier: bool = False
    """Earlier messages may still be missing, so this one must not move the catch-up mark."""
    forwards: tuple[Forward, ...] = ()
    attachments: tuple[Attachment, ...] = ()
    type: Literal["said"] = "said"


@dataclass(frozen=True, kw_only=True)
class ButtonPress(Arrival):
    button: str
    """From `Page.button_id`."""
    values: dict[str, str] | None = None
    """The fields of the form that this button opened, once it is submitted."""
    opened_with: dict[str, str] | None = None
    """What those fields held when this copy of the form opened."""
    type: Literal["pressed"] = "pressed"


@dataclass(frozen=True, kw_only=True)
class Mentioned(Arrival):
    """The coach was addressed where others can read. What was said is not kept."""

    type: Literal["mentioned"] = "mentioned"


@dataclass(frozen=True, kw_only=True)
class OpenedPanel(Arrival):
    type: Literal["opened_panel"] = "opened_panel"


@dataclass(frozen=True, kw_only=True)
class BlockChanged(Arrival):
    blocked: bool
    type: Literal["block_changed"] = "block_changed"


Incoming = IncomingMessage | ButtonPress | Mentioned | OpenedPanel | BlockChanged

INCOMING: Codec[Incoming] = Codec(Incoming)
