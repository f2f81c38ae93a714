"""What Telegram can do."""

from harness.messages.platform import Platform, UserIds

TELEGRAM = Platform(
    "telegram", "in Telegram", UserIds(r"\d+", "user id", "7"), panel="pinned", opens_reply_box=True
)
