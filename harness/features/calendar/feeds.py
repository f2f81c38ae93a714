"""Downloading a calendar feed. Its URL is a secret, and may point anywhere."""

import io
import logging
import re
import socket
import threading
import time
from contextlib import ExitStack, closing, suppress
from contextvars import ContextVar
from ipaddress import IPv4Address, IPv6Address, ip_address, ip_network
from typing import TYPE_CHECKING, Any
from urllib.parse import urljoin, urlsplit

from harness.common.errors import CoachError

if TYPE_CHECKING:
    from requests import Response
    from requests.adapters import HTTPAdapter

MAX_BYTES = 100_000_000
MAX_SECONDS = 60.0
MAX_REDIRECTS = 5
MAX_URL_CHARS = 2000
USER_AGENT = (
    "Mozilla/5.0 (X11; Linux x86_64) AppleWebKit/537.36 (KHTML, like Gecko) "
    "Chrome/140.0.0.0 Safari/537.36 cas-coach"
)
"""Some Microsoft 365 tenants answer 500 to anything that does not look like a browser."""

_CHECK_LINK = "Copy the calendar's iCal link again and send it with /set calendar."
_fetching = ContextVar("fetching", default=False)


def check_feed_url(url: str) -> str:
    """The URL to store. Where it leads is checked on every fetch, as that can change."""
    url = re.sub(r"(?i)^webcals?://", "https://", url.strip().strip('<>"“”'))
    with suppress(ValueError):
        parts = urlsplit(url)
        plain = len(url) <= MAX_URL_CHARS and url.isprintable() and " " not in parts.netloc
        if plain and parts.scheme in ("http", "https") and parts.hostname and parts.port != 0:
            return parts.geturl()
    raise CoachError(
        "That isn't a calendar link.", remedy="It should start with https:// or webcal://."
    )


def is_public(address: str) -> bool:
    ip = ip_address(address)
    if isinstance(ip, IPv6Address):
        # These carry an IPv4 address, which is where the connection ends up.
        translated = IPv4Address(ip.packed[-4:]) if ip in ip_network("64:ff9b::/96") else None
        if inner := ip.ipv4_mapped or ip.sixtofour or translated:
            return is_public(str(inner))
        return ip.is_global and ip in ip_network("2000::/3")
    return ip.is_global and not ip.is_multicast


def fetch_feed(url: str, *, allow_private: bool) -> bytes:
    import requests
    import urllib3

    url = check_feed_url(url)
    for name in ("connection", "connectionpool", "poolmanager", "response", "util.retry"):
        logging.getLogger(f"urllib3.{name}").addFilter(_is_not_about_a_feed)
    with ExitStack() as cleanup:
        cleanup.callback(_fetching.reset, _fetching.set(True))
        connector = _Connector(cleanup, allow_private=allow_private)
        # The libraries' own errors quote the URL, so they are neither shown nor chained.
        try:
            feed = _download(url, cleanup.enter_context(closing(_adapter(connector))))
        except requests.exceptions.SSLError:
            fault = "The calendar's server has no secure connection that I can trust."
        except (OSError, ValueError, urllib3.exceptions.HTTPError):
            fault = "I couldn't reach the calendar's server."
        else:
            fault = ""
        if connector.seconds_left() <= 0:
            fault = f"The calendar took over {MAX_SECONDS:g} seconds to download."
    if fault:
        raise CoachError(fault, remedy="Try again later, or check the link.")
    return feed


def _is_not_about_a_feed(record: logging.LogRecord) -> bool:
    return not _fetching.get()


def _download(url: str, adapter: "HTTPAdapter") -> bytes:
    import requests

    headers = {**requests.utils.default_headers(), "User-Agent": USER_AGENT}
    # A Session would read each redirect's body without limit, and send through any proxy in the
    # environment, where the address can't be checked.
    for _ in range(MAX_REDIRECTS + 1):
        request = requests.Request("GET", url, headers=headers).prepare()
        with adapter.send(request, stream=True, timeout=MAX_SECONDS) as response:
            if not response.is_redirect:
                return _body(response)
            url = check_feed_url(urljoin(url, response.headers["Location"]))
    raise CoachError("The calendar link redirects too many times.", remedy=_CHECK_LINK)


def _body(response: "Response") -> bytes:
    if (status := response.status_code) != 200:
        raise CoachError(
            f"The calendar's server answered with error {status}.",
            remedy="Try again later." if status == 429 or status >= 500 else _CHECK_LINK,
        )
    body = io.BytesIO()
    for chunk in response.iter_content(65536):
        body.write(chunk)
        if body.tell() > MAX_BYTES:
            raise CoachError(
                f"The calendar is over {MAX_BYTES // 1_000_000} MB.",
                remedy="Publish a shorter range of dates.",
            )
    return body.getvalue()


class _Connector:
    """Opens the sockets of one fetch: only to addresses it has checked, and only for so long."""

    def __init__(self, cleanup: ExitStack, *, allow_private: bool) -> None:
        self._cleanup = cleanup
        self._allow_private = allow_private
        self._deadline = time.monotonic() + MAX_SECONDS

    def seconds_left(self) -> float:
        return self._deadline - time.monotonic()

    def connect(self, host: str, port: int) -> socket.socket:
        found = socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)
        addresses = [str(each[4][0]) for each in found]
        if not self._allow_private and not all(map(is_public, addresses)):
            raise CoachError(
                "The calendar link leads to a private address.",
                remedy="Use a public link, or ask the owner to set COACH_PRIVATE_FEEDS=true.",
            )
        for tried, address in enumerate(addresses):
            if (share := self.seconds_left() / (len(addresses) - tried)) > 0:
                with suppress(OSError):
                    return self._cut_off_in_time(socket.create_connection((address, port), share))
        raise ConnectionError

    def _cut_off_in_time(self, connection: socket.socket) -> socket.socket:
        """A read timeout alone never ends a server that sends a byte now and then."""
        # TLS takes the original socket over, so the timer needs a handle of its own.
        handle = self._cleanup.enter_context(connection.dup())

        def cut_off() -> None:
            with suppress(OSError):
                handle.shutdown(socket.SHUT_RDWR)

        timer = threading.Timer(self.seconds_left(), cut_off)
        timer.daemon = True
        timer.start()
        self._cleanup.callback(timer.cancel)
        return connection


def _adapter(connector: _Connector) -> "HTTPAdapter":
    from requests.adapters import HTTPAdapter

    def connect(connection: Any) -> socket.socket:
        return connector.connect(connection.host, connection.port)

    def with_connector(pool: Any) -> Any:
        connection = type("Connection", (pool.ConnectionCls,), {"_new_conn": connect})
        return type("Pool", (pool,), {"ConnectionCls": connection})

    adapter = HTTPAdapter()
    pools = adapter.poolmanager.pool_classes_by_scheme
    adapter.poolmanager.pool_classes_by_scheme = {
        name: with_connector(pools[name]) for name in pools
    }
    return adapter
