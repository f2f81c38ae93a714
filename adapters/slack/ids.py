"""A Slack message's id: its channel and its `ts`."""

from datetime import UTC, datetime

from harness.common.ids import MessageId

HOME = "home"
"""Stands for the channel of a person's App Home."""


def message_id(channel: str, ts: str) -> MessageId:
    return MessageId(f"{channel}:{ts}")


def locate(message: str) -> tuple[str, str]:
    channel, _, ts = message.partition(":")
    return channel, ts


def time_of(ts: str) -> datetime:
    return datetime.fromtimestamp(float(ts), UTC)
