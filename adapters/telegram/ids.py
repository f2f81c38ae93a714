"""A Telegram message's id: its chat and its number there."""

from harness.common.ids import MessageId


def message_id(chat: int | str, number: int) -> MessageId:
    return MessageId(f"{chat}:{number}")


def locate(message: str) -> tuple[int, int]:
    chat, number = message.split(":")
    return int(chat), int(number)
