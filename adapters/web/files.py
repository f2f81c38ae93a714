"""Photos and files from the page. Each is stored before the message that names it is sent."""

from functools import partial

from aiohttp import web

from adapters.web.backend import Backend
from adapters.web.platform import WEB
from adapters.web.wire import SentFile, arrival_key
from harness.agent.media import MAX_BYTES
from harness.common.errors import CoachError
from harness.common.ids import Account, PersonId
from harness.common.words import one_line
from harness.inbox import uploads
from harness.messages.file_kinds import kind_of
from harness.messages.incoming import Attachment


async def take(backend: Backend, person: PersonId, request: web.Request) -> None:
    name = one_line(request.query.get("name", ""), 100) or "that file"
    if kind_of(request.query.get("name", ""), request.content_type) == "other":
        raise CoachError(
            f"I can't read {name}.", remedy="Photos, and text, Markdown and PDF files work."
        )
    try:
        content = await request.clone(client_max_size=MAX_BYTES + 1).read()
    except web.HTTPRequestEntityTooLarge:
        raise CoachError(
            f"{name} is over {MAX_BYTES // 10**6} MB.", remedy="Send a smaller copy."
        ) from None
    key = arrival_key(Account(WEB.name, str(person)), request.match_info["message"])
    number, now = int(request.match_info["number"]), backend.clock()
    await backend.database.write(
        partial(uploads.store, person=person, key=key, number=number, content=content, now=now)
    )


def attachments(key: str, files: tuple[SentFile, ...]) -> tuple[Attachment, ...]:
    return tuple(
        Attachment(kind_of(file.name, file.media_type), file.name, uploads.handle_of(key, number))
        for number, file in enumerate(files)
    )
