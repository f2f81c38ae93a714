"""A Slack message's id: its channel and its `ts`."""

from datetime import UTC, datetime

from harness.common.codec import digest
from harness.common.ids import MessageId

HOME = "home"
"""Stands for the channel of a person's App Home."""


def home_thread(tap: str) -> str:
    """Stands for the thread of a tap on the Home tab, so that its answer finds the way back."""
    return f"{HOME}-{digest(tap, length=12)}"


def is_on_home(thread: str | None) -> bool:
    return bool(thread and thread.startswith(f"{HOME}-"))


def message_id(channel: str, ts: str) -> MessageId:
    return MessageId(f"{channel}:{ts}")


def locate(message: str) -> tuple[str, str]:
    channel, _, ts = message.partition(":")
    return channel, ts


def time_of(ts: str) -> datetime:
    return datetime.fromtimestamp(float(ts), UTC)
