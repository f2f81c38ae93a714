"""Starts nanobot, in its own environment, with nothing in reach but this machine.

It has no settings for these things. TELEGRAM_API_URL names the stand-in. The fixed sleep before
each message is taken out.
"""

import os
import socket
from typing import Any

DEBOUNCE_SECONDS = 0.2


def refuse_all_but_loopback() -> None:
    look_up = socket.getaddrinfo

    def loopback_only(host: str | bytes | None, *args: Any, **kwargs: Any) -> Any:
        if (host and os.fsdecode(host)) not in (None, "127.0.0.1", "::1", "localhost"):
            raise socket.gaierror(socket.EAI_NONAME, f"{host!r} is not this machine")
        return look_up(host, *args, **kwargs)

    socket.getaddrinfo = loopback_only


def point_telegram_at(url: str) -> None:
    from telegram.ext import Application

    builder = Application.builder
    Application.builder = staticmethod(
        lambda: builder().base_url(f"{url}/bot").base_file_url(f"{url}/file/bot")
    )


def count_tokens_by_the_byte() -> None:
    """The real vocabulary is a download. Doing without it spares nanobot 35 MiB."""
    from nanobot.utils import token_encoding

    def build() -> Any:
        from tiktoken import Encoding

        ranks = {bytes([byte]): byte for byte in range(256)}
        return Encoding("bytes", pat_str=r"\S+|\s+", mergeable_ranks=ranks, special_tokens={})

    token_encoding._build_encoding = build


def remove_debounce() -> None:
    from nanobot.channels.telegram.runtime import TelegramChannel

    drain = TelegramChannel._drain_ordered_updates
    constants = list(drain.__code__.co_consts)
    constants[constants.index(DEBOUNCE_SECONDS)] = 0
    drain.__code__ = drain.__code__.replace(co_consts=tuple(constants))


def main() -> None:
    refuse_all_but_loopback()
    point_telegram_at(os.environ["TELEGRAM_API_URL"])
    count_tokens_by_the_byte()
    remove_debounce()
    from nanobot.cli import entry

    entry.main()


if __name__ == "__main__":
    main()
