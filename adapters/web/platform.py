"""What the two clients of the coach's own server can do."""

from harness.messages.platform import Platform

WEB = Platform("web", "on the web page", replays_messages=True)
TERMINAL = Platform("terminal", "in the terminal", opens_reply_box=True)
