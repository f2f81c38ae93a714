"""A person in a chat app, and what they see there, in the same terms on every platform."""

import time
from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any

from tests.standins.loopback import Json, Signal

MORE = "More…"


class Stamped(str):
    """Text that passed by, such as a draft or a toast, with its `perf_counter` time."""

    def __init__(self, _: str) -> None:
        self.at = time.perf_counter()

    @property
    def text(self) -> str:
        return str(self)


@dataclass(frozen=True)
class Button:
    label: str
    row: int
    data: str | None = None
    url: str | None = None
    raw: Json = field(default_factory=dict, repr=False)


@dataclass(frozen=True)
class State:
    """A message as it looked at one moment. It can be tapped after the message has moved on."""

    text: str
    struck: list[str] = field(default_factory=list)
    buttons: list[Button] = field(default_factory=list)
    links: list[str] = field(default_factory=list)
    mentions: list[str] = field(default_factory=list)
    """Markup that would notify someone, such as Slack's `<!channel>`."""
    previews: bool = False
    """Whether the platform would fetch a link in it."""
    raw: Json = field(default_factory=dict, repr=False)
    at: float = field(default_factory=time.perf_counter, repr=False)
    message: "Message | None" = field(default=None, repr=False, compare=False)

    @property
    def labels(self) -> list[str]:
        return [button.label for button in self.buttons]

    def __contains__(self, text: str) -> bool:
        return text in self.text


class Message:
    """One of the bot's messages or views. It reads as its newest `State`, and follows edits."""

    def __init__(
        self,
        id: Any,
        chat: Any,
        state: State,
        *,
        silent: bool = False,
        thread: Any = None,
        image: bytes | None = None,
        on_change: Callable[[], None] = lambda: None,
    ) -> None:
        self.id = id
        self.chat = chat
        self.silent = silent
        self.thread = thread
        """The id of its Slack thread, or of the Telegram message that it replies to."""
        self.image = image
        self.deleted = False
        self.state = replace(state, message=self)
        self.history: list[State] = []
        self.sent_at = state.at
        self._on_change = on_change

    def __getattr__(self, name: str) -> Any:
        if name == "state":
            raise AttributeError(name)
        return getattr(self.state, name)

    def __contains__(self, text: str) -> bool:
        return text in self.state.text

    def __repr__(self) -> str:
        return f"<{self.id} {self.text!r}{''.join(f' [{label}]' for label in self.labels)}>"

    @property
    def edits(self) -> int:
        return len(self.history)

    def redraw(self, state: State) -> None:
        self.history.append(self.state)
        self.state = replace(state, message=self)
        self._on_change()


@dataclass(eq=False)
class Sent:
    """Something that the person did: a message, a command or a tap. Times are `perf_counter`."""

    id: Any
    text: str = ""
    raw: Json = field(default_factory=dict, repr=False)
    thread: Any = None
    at: float = field(default_factory=time.perf_counter)
    delivered_at: float | None = None
    acked_at: float | None = None
    """When the bot acked the envelope, answered the tap or confirmed the update."""
    answer: Json | None = None


class User(ABC):
    platform: str

    def __init__(self, id: Any) -> None:
        self.id = id
        self.account = f"{self.platform}:{id}"
        self.messages: list[Message] = []
        self.drafts: list[Stamped] = []
        self.toasts: list[Stamped] = []
        self.changed = Signal()

    @abstractmethod
    async def sends(self, text: str, reply_to: Message | Sent | None = None) -> Sent: ...

    @abstractmethod
    async def edits(self, sent: Sent, text: str) -> Sent: ...

    @abstractmethod
    async def forwards(self, text: str, sender: str = "Dana") -> Sent: ...

    @abstractmethod
    async def sends_sticker(self) -> Sent: ...

    @abstractmethod
    async def sends_photo(self, data: bytes, caption: str = "") -> Sent: ...

    @abstractmethod
    async def sends_voice(self, data: bytes) -> Sent: ...

    @abstractmethod
    async def sends_file(self, name: str, data: bytes, caption: str = "") -> Sent: ...

    @abstractmethod
    async def says_in_group(self, text: str) -> Sent: ...

    @abstractmethod
    async def _press(self, button: Button, state: State) -> Sent: ...

    async def taps(
        self,
        label: str,
        on: Message | State | None = None,
        index: int = 0,
        *,
        data: str | None = None,
        wait: bool = True,
        timeout: float = 10,
    ) -> Sent:
        """Press the `index`th button whose label contains `label`, and wait for the ack.

        Without `on`, it is in the newest message that has one. It is looked for behind More too.
        `data` replaces what the button carries, as a modified app could.
        """
        if on is None:
            offers = (m for m in reversed(self.messages) if any(label in x for x in m.labels))
            on = next(offers, None) or next(
                (m for m in reversed(self.messages) if MORE in m.labels), None
            )
            assert on, f"No message has a {label!r} button.\n{self.transcript()}"
        while isinstance(on, Message) and label != MORE and MORE in on.labels:
            if (seen := sum(label in each for each in on.labels)) > max(index, 0):
                break
            index -= seen
            await self.opens_more(on, timeout)
        state = on.state if isinstance(on, Message) else on
        buttons = [button for button in state.buttons if label in button.label]
        assert -len(buttons) <= index < len(buttons), f"No {label!r} button {index} on {on!r}"
        button = buttons[index] if data is None else replace(buttons[index], data=data)
        press = await self._press(button, state)
        return await self.acked(press, timeout) if wait else press

    async def opens_more(self, on: Message, timeout: float = 10) -> list[str]:
        """Returns the labels that it shows."""
        before = on.labels
        await self.taps(MORE, on, timeout=timeout)
        await self.until(lambda: on.labels != before, timeout, "More showed nothing new")
        return on.labels

    async def acked(self, sent: Sent, timeout: float = 10) -> Sent:
        await self.until(lambda: sent.acked_at, timeout, f"no ack for {sent.text!r}")
        return sent

    async def sees(
        self, wanted: str | Callable[[Message], Any], timeout: float = 10, *, after: int = 0
    ) -> Message:
        """The newest message, past the first `after`, that holds the text or passes the test."""
        matches = wanted if callable(wanted) else lambda message: wanted in message.text
        return await self.until(
            lambda: next(filter(matches, reversed(self.messages[after:])), None),
            timeout,
            f"no message matches {wanted!r}",
        )

    async def sees_streamed(self, text: str) -> None:
        """In a draft or in a message, since an answer under way may be in either."""
        await self.until(
            lambda: any(text in shown.text for shown in [*self.drafts, *self.messages]),
            failure=f"no draft or message holds {text!r}",
        )

    async def sees_toast(self, text: str = "", timeout: float = 10) -> Stamped:
        return await self.until(
            lambda: next((toast for toast in reversed(self.toasts) if text in toast), None),
            timeout,
            f"no toast holds {text!r}",
        )

    async def next_message(self, after: int | None = None, timeout: float = 10) -> Message:
        """The message that follows the first `after`: by default, those there are now."""
        count = len(self.messages) if after is None else after
        await self.until(lambda: len(self.messages) > count, timeout, "no new message came")
        return self.messages[count]

    async def until(
        self, find: Callable[[], Any], timeout: float = 10, failure: str = "it has not happened"
    ) -> Any:
        """The first true value of `find`, tried whenever something changes for this person."""
        return await self.changed.until(find, timeout, lambda: f"{failure}.\n{self.transcript()}")

    def transcript(self) -> str:
        lines = [f"{self.account} sees:", *(f"  {message!r}" for message in self.messages)]
        return "\n".join(lines + [f"  toast: {toast!r}" for toast in self.toasts])

    def receive(self, message: Message) -> None:
        self.messages.append(message)
        self.changed.notify()

    def toast(self, text: str) -> None:
        self.toasts.append(Stamped(text))
        self.changed.notify()

    def note_ack(self, sent: Sent, answer: Json | None = None) -> None:
        if sent.acked_at is None:
            sent.acked_at, sent.answer = time.perf_counter(), answer
            self.changed.notify()
