import gzip
import logging
import socket
import threading
import traceback
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
import responses

from harness.common.errors import CoachError
from harness.features.calendar import feeds
from harness.features.calendar.feeds import check_feed_url, fetch_feed, is_public

SECRET = "s3cret"
URL = f"https://calendar.test/{SECRET}.ics"


class Calendar(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.asked.append(self.path)
        self.wfile.write(b"HTTP/1.0 200 OK\r\n")
        with suppress(OSError):
            while "slow" in self.path and not self.server.closing.wait(0.02):
                self.wfile.write(b"x")
            self.wfile.write(b"a header that urllib3 warns of\r\n\r\nfeed")


@pytest.fixture(autouse=True)
def lookups(monkeypatch):
    """Every name leads to loopback."""
    real, names = socket.getaddrinfo, []

    def resolve(host, *rest, **options):
        names.append(host)
        return real("127.0.0.1", *rest, **options)

    monkeypatch.setattr(socket, "getaddrinfo", resolve)
    return names


@pytest.fixture
def server():
    with ThreadingHTTPServer(("127.0.0.1", 0), Calendar) as server:
        server.asked, server.closing = [], threading.Event()
        server.url = f"http://home.test:{server.server_port}/{SECRET}"
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        yield server
        server.closing.set()
        server.shutdown()


def refusal(url, *, allow_private=False):
    with pytest.raises(CoachError) as refused:
        fetch_feed(url, allow_private=allow_private)
    assert SECRET not in "".join(traceback.format_exception(refused.value))
    return str(refused.value)


def test_a_webcal_link_is_read_over_https():
    assert check_feed_url(f" <WEBCAL://calendar.test/{SECRET}.ics> ") == URL


@pytest.mark.parametrize("url", ["", "my calendar", "file:///a.ics", "https://", "http://a.test:x"])
def test_what_is_not_a_web_link_is_refused(url):
    assert "isn't a calendar link" in refusal(url)


@responses.activate
def test_a_feed_is_followed_to_where_it_moved():
    responses.get(URL, status=302, headers={"Location": "/new.ics"})
    responses.get("https://calendar.test/new.ics", body=b"feed")
    assert fetch_feed(URL, allow_private=False) == b"feed"


@responses.activate
@pytest.mark.parametrize(
    ("answer", "said"),
    [
        ({"status": 404}, "404"),
        ({"status": 503}, "later"),
        ({"body": ConnectionError(URL)}, "couldn't reach"),
        ({"status": 302, "headers": {"Location": URL}}, "redirects"),
        ({"status": 302, "headers": {"Location": "file:///a.ics"}}, "isn't a calendar link"),
    ],
)
def test_a_feed_that_is_down_says_why_without_its_link(answer, said):
    responses.get(URL, **answer)
    assert said in refusal(URL)


@responses.activate
def test_a_feed_that_unpacks_past_the_limit_is_refused(monkeypatch):
    monkeypatch.setattr(feeds, "MAX_BYTES", 10_000_000)
    packed = gzip.compress(bytes(feeds.MAX_BYTES + 1))
    responses.get(URL, body=packed, headers={"Content-Encoding": "gzip"})
    assert "over 10 MB" in refusal(URL)


@responses.activate
def test_a_private_address_is_never_asked_even_by_redirect(server):
    secure = server.url.replace("http:", "https:")
    responses.get(URL, status=302, headers={"Location": server.url})
    responses.add_passthru(server.url)
    responses.add_passthru(secure)
    for url in (server.url, secure, URL):
        assert "private address" in refusal(url)
    assert server.asked == []


def test_an_allowed_private_feed_is_read_and_its_link_is_not_logged(server, caplog):
    caplog.set_level(logging.DEBUG, "urllib3")
    assert fetch_feed(server.url, allow_private=True) == b"feed"
    assert SECRET not in caplog.text


def test_a_name_gets_no_second_chance_to_lead_elsewhere(server, lookups):
    fetch_feed(server.url, allow_private=True)
    assert lookups.count("home.test") == 1


def test_a_server_that_never_finishes_is_cut_off(server, monkeypatch):
    monkeypatch.setattr(feeds, "MAX_SECONDS", 0.2)
    assert "seconds to download" in refusal(f"{server.url}/slow", allow_private=True)


def test_private_addresses_are_known_in_every_spelling():
    private = ["10.0.0.1", "169.254.1.1", "100.64.0.1", "0.0.0.0", "224.0.0.1", "::1", "fe80::1"]
    wrapped = ["::ffff:127.0.0.1", "64:ff9b::7f00:1", "2002:7f00:1::", "::127.0.0.1"]
    public = ["11.0.0.1", "2a00::1"]
    assert list(filter(is_public, private + wrapped + public)) == public
