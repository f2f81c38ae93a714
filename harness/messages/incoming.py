"""What arrives from a surface, with the platform's payloads and markup removed."""

from dataclasses import dataclass
from datetime import datetime
from typing import Literal, Protocol, runtime_checkable

from harness.common.codec import Codec
from harness.common.ids import Account, Destination, MessageId

AttachmentKind = Literal["image", "voice", "document", "other"]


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
    kind: AttachmentKind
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
class CaptureRequest(Arrival):
    """A task is wanted from a message outside the private chat.

    `thread` names that message, so that the request shares a turn with nothing else.
    """

    source: str
    """The adapter's own copy of the message, for `read_thread`."""
    is_own: bool
    """The person wrote it to the coach. Otherwise they picked it, and it is data."""
    type: Literal["capture"] = "capture"


@dataclass(frozen=True)
class Remark:
    """One message of a thread."""

    text: str
    sender: str
    at: datetime
    is_own: bool = False


@dataclass(frozen=True)
class Thread:
    remarks: tuple[Remark, ...]
    """Oldest first."""
    chosen: int
    """The place of the one that the request points at."""
    link: str
    place: str = ""
    """Such as "#general"."""
    is_unread: bool = False
    """The request is a reply to messages that could not be fetched."""
    link_marks: tuple[str, ...] = ()
    """A link that has one of these in it leads to a message of this thread."""


@runtime_checkable
class ReadsThreads(Protocol):
    """A surface that sends `CaptureRequest`s."""

    async def read_thread(self, request: CaptureRequest, most: int) -> Thread:
        """At most that many messages. If the platform refuses, the chosen one alone."""


@dataclass(frozen=True, kw_only=True)
class OpenedPanel(Arrival):
    type: Literal["opened_panel"] = "opened_panel"


@dataclass(frozen=True, kw_only=True)
class BlockChanged(Arrival):
    blocked: bool
    type: Literal["block_changed"] = "block_changed"


Incoming = IncomingMessage | ButtonPress | Mentioned | CaptureRequest | OpenedPanel | BlockChanged

INCOMING: Codec[Incoming] = Codec(Incoming)
