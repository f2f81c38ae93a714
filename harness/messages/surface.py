"""The boundary between the coach and one place where people meet it."""

from dataclasses import dataclass
from datetime import datetime
from typing import Literal, Protocol

from harness.common.ids import Account, Destination, MessageId, SurfaceName
from harness.messages.incoming import Attachment, ButtonPress, Incoming
from harness.messages.pages import Page, Size
from harness.messages.platform import Platform
from harness.messages.reply import Form

Call = Literal["send", "edit", "panel", "draft"]
MAX_DOWNLOAD_BYTES = 20 * 1024 * 1024


class SurfaceError(Exception):
    """A platform refused a call. The text holds no secret."""

    seconds: float | None = None
    """The pause that the platform asked for, if it did."""


class TryLater(SurfaceError):
    """A passing fault."""

    def __init__(self, reason: str, seconds: float | None = None) -> None:
        super().__init__(reason)
        self.seconds = seconds


class MessageGone(SurfaceError):
    """The message was deleted or can no longer be edited."""


class Blocked(SurfaceError):
    """The person has blocked the bot or left."""


class Undeliverable(SurfaceError):
    """Sending the same again cannot help."""


def check_download_size(attachment: Attachment, size: int) -> None:
    if size > MAX_DOWNLOAD_BYTES:
        raise Undeliverable(f"I can't fetch {attachment.name}: it is over 20 MB.")


@dataclass(frozen=True)
class Rate:
    """A budget of `calls` in `seconds`, shared by all calls that give the same name."""

    name: str
    calls: int
    seconds: float


@dataclass(frozen=True)
class Profile:
    name: str = ""
    zone: str | None = None
    is_full_member: bool = False
    """Of the workspace that the app is installed in: no guest, outsider or bot."""


class Receiver(Protocol):
    """The coach, as a surface sees it."""

    async def receive(self, *arrivals: Incoming) -> None:
        """Stores them together and drops repeats. Acknowledge only once this has returned."""

    async def last_heard(self, surface: SurfaceName) -> dict[Account, datetime]:
        """For each admitted account, the time after which its messages may have been missed."""


class Surface(Protocol):
    """One chat service. Its payloads and markup stop here.

    The outbox splits, paces and retries, so a method makes its call once and raises a
    `SurfaceError`. A dead bot token is `TryLater`: the message waits for a new one.
    """

    platform: Platform
    page_limit: Size | None
    frame_seconds: float
    """The least time between two frames of a streamed answer."""
    fault: str | None
    """Why it is not receiving at present, with the remedy; None while it is well."""

    def rates(self, call: Call, account: Account) -> tuple[Rate, ...]:
        """The budgets that a call draws on. A 429 pauses the first."""

    def is_open(self, account: Account) -> bool:
        """Whether a message sent now would be noticed. A chat app notifies even when closed."""

    async def check(self) -> str:
        """Tries the tokens and returns the bot's name.

        Raises `CoachError` for a wrong token or a missing scope, `TryLater` when unreachable.
        """

    async def listen(self, intake: Receiver) -> None:
        """Receives until cancelled, recovering by itself and keeping `fault` true."""

    async def close(self) -> None: ...

    async def send(self, to: Destination, page: Page) -> MessageId: ...

    async def edit(self, to: Destination, message: MessageId, page: Page) -> None: ...

    async def delete(self, to: Destination, message: MessageId) -> None: ...

    async def draft(
        self, to: Destination, message: MessageId | None, page: Page
    ) -> MessageId | None:
        """Shows a frame of an unfinished answer.

        Returns the message that holds it, if there is one: later frames and the answer go there.
        """

    async def respond(self, to: Incoming, notice: str) -> None:
        """A passing word: a tap's toast, a line to a stranger or in a group. It is not retried.

        Every tap gets exactly one call, with an empty notice if there is nothing to say.
        """

    async def open_form(self, tap: ButtonPress, form: Form) -> bool:
        """False on a surface without forms."""

    async def download(self, attachment: Attachment) -> bytes: ...

    async def profile(self, account: Account) -> Profile: ...
