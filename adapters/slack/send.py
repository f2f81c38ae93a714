"""Everything that the coach writes to Slack."""

import math
import re
import time
from collections.abc import Awaitable, Callable, Collection
from dataclasses import replace
from functools import partial
from typing import TypeVar

import structlog

from adapters.slack.api import BlocksRefused, Json, SlackApi, TriggerExpired
from adapters.slack.forms import fits_modal, modal_of
from adapters.slack.home import DIVIDER, Home
from adapters.slack.ids import HOME, is_on_home, locate, message_id
from adapters.slack.prose import for_slack
from adapters.slack.render import blocks_of, plain_blocks_of, summary_of
from harness.common.errors import CoachError
from harness.common.ids import CardId, Destination, MessageId
from harness.common.recent import keep_recent
from harness.common.words import one_line
from harness.messages.incoming import (
    ButtonPress,
    CaptureRequest,
    Incoming,
    IncomingMessage,
    OpenedPanel,
)
from harness.messages.pages import Page
from harness.messages.reply import File, Form, Picture, Reply, Text, Upload, file_of, reply
from harness.messages.rows import plain_text
from harness.messages.surface import MessageGone, Undeliverable

log = structlog.get_logger()

T = TypeVar("T")

SENTENCE = re.compile(r"[^\W\d][^\w\s]?[.!?]\s|[。！？]|\S\n+\S")
NOTIFICATION_CHARS = 60
"""About what a lock screen shows in a line or two."""
STREAMED_SECONDS = 5
"""An answer that is complete this soon after its first words was watched as it came."""
MAX_DRAFTS_KEPT = 100
UPLOADED = message_id("upload", "0")
"""Stands for an upload's message, whose id Slack does not give."""


class SlackSender:
    def __init__(self, api: SlackApi, commands: Collection[str]) -> None:
        self._commands = commands
        self._api = api
        self._home = Home(api)
        self._repost_from: dict[MessageId, float] = {}
        """Drafts whose notification said nothing, and from when the answer needs its own."""
        self._drafted: dict[CardId, None] = {}
        """The model's answers. They belong in the conversation, wherever they were asked for."""
        self._uploaded: set[tuple[CardId, int]] = set()
        """Uploads whose caption is still to be posted, so that a retry does not repeat them."""

    async def send(self, to: Destination, page: Page) -> MessageId:
        if page.panel:
            return await self._publish(to.account.user, page)
        user, page = to.account.user, for_slack(page, self._commands)
        if to.thread and is_on_home(to.thread):
            needs_chat = (
                page.reply.on_reply
                or page.card in self._drafted
                or any(isinstance(part, Upload) for part in page.reply.parts)
            )
            if not needs_chat and (shown := await self._home.answer(to.thread, blocks_of(page))):
                return shown
            to = Destination(to.account)
        # An upload returns no message id, so the caption and buttons go in a second message.
        upload = (page.card, hash(page.reply))
        for part in page.reply.parts:
            if isinstance(part, Upload) and upload not in self._uploaded:
                try:
                    await self._upload(await self._api.direct_channel(user), to.thread, part)
                    self._uploaded.add(upload)
                except Undeliverable as error:
                    # A workspace may forbid uploads or be full. The pages after this must still go.
                    log.warning("slack refused an upload", reason=str(error))
                    if isinstance(part, File):
                        refusal = f"I couldn't upload {part.name}. {error}"
                        page = replace(page, reply=reply(refusal))
        if (
            upload in self._uploaded
            and len(page.reply.parts) == 1
            and not any(page.reply.buttons())
        ):
            # The upload has the caption as its title, and a second message would only ping again.
            self._uploaded.discard(upload)
            return UPLOADED
        posted = await self._styled_or_plain(
            lambda blocks: self._api.call(
                self._api.client.chat_postMessage(
                    # A user id names their DM too, and only 50 DMs can be looked up in a minute.
                    channel=self._api.direct_channels.get(user, user),
                    thread_ts=to.thread,
                    text=summary_of(page),
                    blocks=blocks or None,
                    mrkdwn=False,
                    unfurl_links=False,
                    unfurl_media=False,
                )
            ),
            page,
        )
        self._uploaded.discard(upload)
        channel = self._api.direct_channels[user] = posted["channel"]
        return message_id(channel, posted["ts"])

    async def edit(self, to: Destination, message: MessageId, page: Page) -> None:
        if page.panel:
            await self._publish(to.account.user, page)
        elif self._repost_from.pop(message, math.inf) <= time.monotonic():
            # The outbox then deletes the draft.
            raise MessageGone("Slack: an edit would not notify, so the answer is posted anew")
        else:
            await self._update(message, page)

    async def _update(self, message: MessageId, page: Page) -> None:
        channel, ts = _editable(message)
        page = for_slack(page, self._commands)
        if is_on_home(channel):
            await self._styled_or_plain(partial(self._home.edit, message), page)
            return
        await self._styled_or_plain(
            lambda blocks: self._api.call(
                self._api.client.chat_update(
                    channel=channel, ts=ts, text=summary_of(page), blocks=blocks, parse="none"
                )
            ),
            page,
            is_edit=True,
        )

    async def delete(self, to: Destination, message: MessageId) -> None:
        channel, ts = _editable(message)
        if channel == HOME:
            # A view needs at least one block.
            await self._home.publish(to.account.user, [DIVIDER])
        elif is_on_home(channel):
            await self._home.edit(message, [])
        else:
            await self._api.call(self._api.client.chat_delete(channel=channel, ts=ts))

    async def draft(
        self, to: Destination, message: MessageId | None, page: Page
    ) -> MessageId | None:
        keep_recent(self._drafted, page.card, None, MAX_DRAFTS_KEPT)
        if not page.reply.parts:
            return message
        if message is not None:
            await self._update(message, page)
            return message
        message = await self.send(to, page)
        if not self.is_worth_notifying(page.reply):
            due = time.monotonic() + (0 if _is_progress(page.reply) else STREAMED_SECONDS)
            keep_recent(self._repost_from, message, due, MAX_DRAFTS_KEPT)
        return message

    def is_worth_notifying(self, frame: Reply) -> bool:
        words = plain_text(frame)
        says_enough = len(words) >= NOTIFICATION_CHARS or bool(SENTENCE.search(f"{words} "))
        return says_enough and not _is_progress(frame)

    async def respond(self, to: Incoming, notice: str) -> None:
        if not notice:
            return
        user, page = to.account.user, Page(CardId(""), reply(notice))
        match to:
            case IncomingMessage():
                await self.send(to.destination, page)
            case OpenedPanel():
                await self._publish(user, page)
            case CaptureRequest():
                channel, thread = locate(to.token)
                if url := self._api.response_urls.pop(to.key, None):
                    await self._api.whisper(url, self._ephemeral(page, thread))
                else:
                    await self._post_ephemeral(user, channel, thread, page)
            case ButtonPress() if is_on_home(to.thread):
                await self.send(to.destination, page)
            case ButtonPress():
                await self._post_ephemeral(
                    user, await self._api.direct_channel(user), to.thread, page
                )

    async def open_form(self, tap: ButtonPress, form: Form) -> bool:
        if not fits_modal(form):
            return False
        try:
            await self._home.open_modal(tap.thread, tap.token, modal_of(form, tap))
        except TriggerExpired:
            raise CoachError(
                "I was too slow for Slack to open the form.", remedy="Tap the button again."
            ) from None
        return True

    async def _post_ephemeral(
        self, user: str, channel: str, thread: str | None, page: Page
    ) -> None:
        message = self._ephemeral(page, thread)
        await self._api.call(
            self._api.client.chat_postEphemeral(channel=channel, user=user, **message)
        )

    def _ephemeral(self, page: Page, thread: str | None) -> Json:
        page = for_slack(page, self._commands)
        inside = {"thread_ts": thread} if thread else {}
        return {"text": summary_of(page), "blocks": blocks_of(page), **inside}

    async def _upload(self, channel: str, thread: str | None, part: Upload) -> None:
        data, name, title = file_of(part)
        await self._api.call(
            self._api.client.files_upload_v2(
                channel=channel,
                thread_ts=thread,
                file=data,
                filename=name,
                title=one_line(title, 100),
                alt_txt=one_line(title, 500) if isinstance(part, Picture) else None,
            )
        )

    async def _publish(self, user: str, page: Page) -> MessageId:
        await self._styled_or_plain(
            partial(self._home.publish, user), for_slack(page, self._commands)
        )
        return message_id(HOME, user)

    async def _styled_or_plain(
        self,
        call: Callable[[list[Json]], Awaitable[T]],
        page: Page,
        *,
        is_edit: bool = False,
    ) -> T:
        try:
            return await call(blocks_of(page))
        except BlocksRefused as error:
            log.warning("slack refused the blocks; sending plain text", reason=str(error))
            return await call(plain_blocks_of(page, replaces_rich_text=is_edit))


def _is_progress(frame: Reply) -> bool:
    """It says what the coach is doing, as in "Adding tasks…"."""
    return any(isinstance(part, Text) and part.style == "aside" for part in frame.parts)


def _editable(message: MessageId) -> tuple[str, str]:
    if message == UPLOADED:
        raise MessageGone("Slack: an upload cannot be changed")
    return locate(message)
