"""A turn's messages, with their forwards, photos and voice notes, as words for the model."""

import asyncio
import base64
from dataclasses import dataclass, field, replace
from datetime import timedelta
from functools import partial

from harness.agent.agent import UserMessage
from harness.agent.context.markup import data, element
from harness.agent.forwards import source_notes
from harness.agent.runtimes.runtime import Block
from harness.agent.voice import Transcriber
from harness.common.errors import CoachError
from harness.dispatch.redraw import Redrawer
from harness.inbox import inbox
from harness.messages.incoming import Attachment, Forward, IncomingMessage
from harness.messages.reply import Part, Reply, TaskCard, text
from harness.messages.surface import SurfaceError
from harness.outbox import cards
from harness.outbox.outbox import Outbox
from harness.people.person import Actor
from harness.store.database import Database

MAX_IMAGES = 10
SENT_EARLIER = timedelta(minutes=5)


@dataclass
class TurnInput:
    pieces: list[str] = field(default_factory=list)
    images: list[Block] = field(default_factory=list)
    forwards: list[Forward] = field(default_factory=list)
    remarks: list[Part] = field(default_factory=list)
    """To stand above the answer: a transcript, or what could not be read."""
    has_own_words: bool = False
    replying_to: Reply | None = None

    def words(self, messages: list[IncomingMessage]) -> UserMessage:
        sources = [note for forward in self.forwards for note in source_notes(forward)]
        joined = "\n\n".join(self.pieces)
        return UserMessage(joined, messages[0].at, self.images, sources, self.replying_to)


class InputReader:
    def __init__(
        self, database: Database, outbox: Outbox, transcriber: Transcriber, redrawer: Redrawer
    ) -> None:
        self._database = database
        self._outbox = outbox
        self._transcriber = transcriber
        self._redrawer = redrawer

    async def read(self, actor: Actor, messages: list[IncomingMessage], given: TurnInput) -> None:
        for message in messages:
            words = [message.text] if message.text.strip() else []
            forwards = list(message.forwards)
            for attachment in message.attachments:
                try:
                    if spoken := await self._attachment(message, attachment, given):
                        if forwards:
                            forwards.append(Forward(spoken, forwards[0].sender))
                        else:
                            words.append(spoken)
                except (CoachError, SurfaceError) as fault:
                    given.remarks.append(text(str(fault)))
            given.has_own_words |= bool(words)
            if message.edited:
                words = await self._correction(actor, message)
            forwards = [forward for forward in forwards if forward.text.strip() or forward.link]
            given.forwards += forwards
            words += [
                element("forwarded", data(f.text), by=f.sender, link=f.link) for f in forwards
            ]
            replied_to = await self._card_replied_to(message)
            is_secret = replied_to is not None and replied_to.is_secret
            if message.quote.strip() and not is_secret:
                words.insert(0, element("highlighted", data(message.quote)))
            if replied_to and not is_secret:
                revise = await self._redrawer.revision_for(actor, replied_to.reply)
                given.replying_to = _with_reasons_of(replied_to.reply, revise(replied_to.reply))
            if words and actor.now - message.at > SENT_EARLIER:
                at = message.at.astimezone(actor.person.zone)
                words.insert(
                    0, element("sent-earlier", at.isoformat(timespec="minutes"), day=f"{at:%A}")
                )
            given.pieces += words

    async def _attachment(
        self, message: IncomingMessage, attachment: Attachment, given: TurnInput
    ) -> str:
        """Returns any words in it."""
        download = partial(self._outbox.surfaces[message.account.surface].download, attachment)
        if attachment.kind == "voice":
            self._transcriber.require()
            spoken = await asyncio.to_thread(self._transcriber.transcribe, await download())
            given.remarks.append(text(f"🎤 {spoken}", style="quote"))
            return spoken
        if attachment.kind != "image":
            raise CoachError(
                f"I can't read {attachment.name}.", remedy="Text, photos and voice notes work."
            )
        if len(given.images) == MAX_IMAGES:
            raise CoachError(f"I looked only at the first {MAX_IMAGES} photos.")
        from harness.agent.media import shrink_image

        jpeg = base64.b64encode(await asyncio.to_thread(shrink_image, await download())).decode()
        source = {"type": "base64", "media_type": "image/jpeg", "data": jpeg}
        given.images.append({"type": "image", "source": source})
        return ""

    async def _correction(self, actor: Actor, message: IncomingMessage) -> list[str]:
        find = partial(inbox.earlier_version, person=actor.person_id, edit=message)
        earlier = await self._database.read(find)
        was = element("was", data(earlier.text)) if earlier else ""
        return [element("correction", was + element("now", data(message.text)))]

    async def _card_replied_to(self, message: IncomingMessage) -> cards.Card | None:
        if message.reply_to is None:
            return None
        return await self._database.read(
            partial(cards.holding, account=message.account, message=message.reply_to)
        )


def _with_reasons_of(seen: Reply, redrawn: Reply) -> Reply:
    """A redraw drops a "Due soon" that time has overtaken, but those are the words replied to."""
    reasons = {part.chip.uuid: part.note for part in seen.parts if isinstance(part, TaskCard)}
    parts = (
        replace(part, note=part.note or reasons.get(part.chip.uuid, ""))
        if isinstance(part, TaskCard) and not part.chip.is_closed
        else part
        for part in redrawn.parts
    )
    return replace(redrawn, parts=tuple(parts))
