"""One CalDAV calendar. Every write is conditional, and the password goes to one origin only."""

from base64 import b64encode
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass, field
from ipaddress import ip_address
from xml.etree import ElementTree

import aiohttp
from yarl import URL

from harness.common.errors import CoachError
from harness.common.words import one_line
from harness.features.calendar_sync.events import MEDIA_TYPE

MAX_SECONDS = 20.0
MAX_BYTES = 2_000_000
MAX_REDIRECTS = 5
DAV, CALDAV = "{DAV:}", "{urn:ietf:params:xml:ns:caldav}"
PROPERTIES = (
    '<?xml version="1.0"?><propfind xmlns="DAV:" xmlns:c="urn:ietf:params:xml:ns:caldav"><prop>'
    "<resourcetype/><current-user-privilege-set/><c:supported-calendar-component-set/>"
    "</prop></propfind>"
)
COPY_ADDRESS = "Copy the calendar's CalDAV address from its settings."


class NeedsLinking(CoachError):
    """Waiting is unlikely to mend it."""


class UidTaken(Exception):
    """The calendar has an event with this UID under another name, as after an import."""


@dataclass(frozen=True)
class Login:
    url: str
    username: str
    password: str = field(repr=False)


@dataclass(frozen=True)
class Answer:
    status: int
    body: bytes
    etag: str
    location: str


def check_url(typed: str) -> str:
    """The address is never quoted, since it may hold a password."""
    try:
        url = URL(typed.strip())
    except ValueError:
        url = URL()
    if url.scheme not in ("http", "https") or not url.host or url.query_string:
        raise CoachError(
            "That is not a CalDAV address, which starts with https://.", remedy=COPY_ADDRESS
        )
    if url.user or url.password:
        raise CoachError(
            "The address holds a user name or a password.",
            remedy="Leave them out: give --username, and the password when it is asked for.",
        )
    if url.scheme == "http" and not _is_loopback(url.host):
        raise CoachError("Plain http would send the password unencrypted.", remedy="Use https://.")
    return str(url.with_fragment(None)).rstrip("/") + "/"


def _is_loopback(host: str) -> bool:
    with suppress(ValueError):
        return ip_address(host).is_loopback
    return host == "localhost"


@asynccontextmanager
async def connect(login: Login) -> AsyncIterator["Calendar"]:
    pair = b64encode(f"{login.username}:{login.password}".encode()).decode()
    # A proxy that compresses makes ETags weak, and If-Match accepts only strong ones.
    headers = {"Authorization": f"Basic {pair}", "Accept-Encoding": "identity"}
    timeout = aiohttp.ClientTimeout(total=MAX_SECONDS)
    async with aiohttp.ClientSession(headers=headers, timeout=timeout) as session:
        yield Calendar(session, URL(login.url))


class Calendar:
    def __init__(self, session: aiohttp.ClientSession, url: URL) -> None:
        self._session = session
        self.url = url

    async def check(self) -> None:
        """That it is a calendar which takes our events. Follows it within its server."""
        for _ in range(MAX_REDIRECTS):
            answer = await self._describe(depth=0)
            if not answer.location:
                break
            self.url = self._redirected(answer.location)
        else:
            raise NeedsLinking("The calendar's address redirects too often.", remedy=COPY_ADDRESS)
        if answer.status in (404, 410):
            raise NeedsLinking("There is no calendar at that address.", remedy=COPY_ADDRESS)
        if not (found := _resources(answer)):
            raise NeedsLinking("That address does not answer as CalDAV.", remedy=COPY_ADDRESS)
        if not _is_calendar(found[0]):
            inside = filter(_is_calendar, _resources(await self._describe(depth=1)))
            urls = [str(self.url.join(URL(each.findtext(f"{DAV}href", "")))) for each in inside]
            remedy = f"Use one of: {', '.join(urls[:10])}" if urls else COPY_ADDRESS
            raise NeedsLinking("That address is a folder, not a calendar.", remedy=remedy)
        kinds = {each.get("name") for each in found[0].iter(f"{CALDAV}comp")}
        if kinds and "VEVENT" not in kinds:
            raise NeedsLinking("That calendar takes no events.", remedy="Choose another.")
        rights = {right.tag for each in found[0].iter(f"{DAV}privilege") for right in each}
        if rights and rights.isdisjoint(f"{DAV}{name}" for name in ("all", "write", "bind")):
            raise NeedsLinking("That calendar is read-only.", remedy="Choose another.")

    async def get(self, uid: str) -> Answer | None:
        answer = await self._request("GET", self._place(uid), {})
        if answer.status in (404, 410):
            return None
        _require_success(answer)
        if not answer.etag:
            raise NeedsLinking("The calendar's server gives no ETags, which protect your edits.")
        return answer

    async def put(self, uid: str, text: str, etag: str | None) -> None:
        """With no ETag, only where there is nothing."""
        headers = {"If-Match": etag} if etag else {"If-None-Match": "*"}
        headers["Content-Type"] = f"{MEDIA_TYPE}; charset=utf-8"
        answer = await self._request("PUT", self._place(uid), headers, text)
        if answer.status in (403, 409) and b"no-uid-conflict" in answer.body:
            raise UidTaken
        _require_success(answer)

    async def delete(self, uid: str, etag: str) -> None:
        answer = await self._request("DELETE", self._place(uid), {"If-Match": etag})
        if answer.status not in (404, 410):
            _require_success(answer)

    def _place(self, uid: str) -> URL:
        return self.url / f"{uid.replace('@', '-')}.ics"

    def _redirected(self, location: str) -> URL:
        with suppress(ValueError):
            url, here = self.url.join(URL(location)), self.url
            if (url.scheme, url.host, url.port) == (here.scheme, here.host, here.port):
                return url
        raise NeedsLinking(
            f"The address redirects to {one_line(ascii(location), 200)}, "
            "and I do not send the password to another server.",
            remedy="If you trust that one, link its address instead.",
        )

    async def _describe(self, depth: int) -> Answer:
        headers = {"Depth": str(depth), "Content-Type": "application/xml; charset=utf-8"}
        answer = await self._request("PROPFIND", self.url, headers, PROPERTIES)
        if answer.status in (403, 429) or answer.status >= 500:
            _require_success(answer)
        return answer

    async def _request(
        self, method: str, url: URL, headers: dict[str, str], text: str | None = None
    ) -> Answer:
        body = bytearray()
        try:
            async with self._session.request(
                method, url, headers=headers, data=text, allow_redirects=False
            ) as response:
                async for chunk in response.content.iter_any():
                    body += chunk
                    if len(body) > MAX_BYTES:
                        break
        except aiohttp.ClientSSLError:
            raise CoachError(
                "The calendar's server has no secure connection that I can trust.",
                remedy="Check its certificate.",
            ) from None
        except (aiohttp.ClientError, TimeoutError):
            raise CoachError(
                "I couldn't reach the calendar's server.", remedy="Check that it is running."
            ) from None
        if response.status == 401:
            raise NeedsLinking(
                "The calendar's server refused the user name or the password.",
                remedy="Some servers need an app password.",
            )
        location = response.headers.get("Location", "") if response.status // 100 == 3 else ""
        return Answer(response.status, bytes(body), response.headers.get("ETag", ""), location)


def _require_success(answer: Answer) -> None:
    if answer.status == 403:
        raise NeedsLinking(
            "The calendar's server denies that user access.",
            remedy="Check the address, and who may write to it.",
        )
    if answer.status == 412:
        raise CoachError("An event was changed while I was writing it.")
    if answer.status // 100 != 2:
        raise CoachError(f"The calendar's server answered with error {answer.status}.")


def _resources(answer: Answer) -> list[ElementTree.Element]:
    with suppress(ElementTree.ParseError):
        return ElementTree.fromstring(answer.body).findall(f"{DAV}response")
    return []


def _is_calendar(resource: ElementTree.Element) -> bool:
    return resource.find(f".//{DAV}resourcetype/{CALDAV}calendar") is not None
