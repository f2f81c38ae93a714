"""Everything that the coach writes to Telegram."""

from collections.abc import Awaitable, Callable
from contextlib import suppress
from dataclasses import replace
from typing import TypeVar

import structlog
from telegram import (
    ForceReply,
    InlineKeyboardMarkup,
    InputMediaDocument,
    InputMediaPhoto,
    LinkPreviewOptions,
    Message,
    ReplyParameters,
)

from adapters.telegram.api import StylesRefused, TelegramApi, TooOldToDelete
from adapters.telegram.ids import locate, message_id
from adapters.telegram.render import Body, body_of, keyboard_of
from adapters.telegram.updates import Json
from harness.common.ids import Destination, MessageId
from harness.messages.incoming import ButtonPress, Incoming, IncomingMessage, Mentioned
from harness.messages.pages import Page
from harness.messages.reply import Picture, Text, Upload, file_of
from harness.messages.surface import MessageGone, SurfaceError, Undeliverable
from harness.messages.utf16 import utf16_clip

log = structlog.get_logger()

T = TypeVar("T")

NO_PREVIEW = LinkPreviewOptions(is_disabled=True)
CAPTION_UNITS = 1024
TOAST_UNITS = 200
RETIRED = "(out of date)"


class TelegramSender:
    def __init__(self, api: TelegramApi) -> None:
        self._api = api
        self._bot = api.bot
        self._unpinned: set[MessageId] = set()
        self._statuses: set[MessageId] = set()
        """Silent messages that say what the coach is doing, until it has words to show."""

    async def send(self, to: Destination, page: Page) -> MessageId:
        chat, silent = int(to.account.user), page.silent or page.panel

        def post(body: Body) -> Awaitable[Message]:
            options: Json = {"disable_notification": silent, "message_thread_id": _topic(to)}
            if upload := _upload(page):
                is_picture = isinstance(upload, Picture)
                send = self._bot.send_photo if is_picture else self._bot.send_document
                content, name, caption = file_of(upload)
                options |= {
                    "filename": name,
                    "caption": utf16_clip(caption, CAPTION_UNITS),
                    "reply_markup": keyboard_of(page),
                }
                return send(chat, content, **options)
            return self._bot.send_message(
                chat,
                body.text,
                entities=body.entities or None,
                reply_markup=_markup(page),
                link_preview_options=NO_PREVIEW,
                **options,
            )

        sent = await self._styled_or_plain(post, body_of(page))
        if sent is None:
            raise Undeliverable("Telegram did not take the message.")
        message = message_id(chat, sent.message_id)
        if page.panel:
            await self._pin(message)
        return message

    async def edit(self, to: Destination, message: MessageId, page: Page) -> None:
        if message in self._statuses and not _is_status(page):
            raise MessageGone("An edit makes no sound, so the answer needs a message of its own.")
        chat, number = locate(message)

        def change(body: Body) -> Awaitable[object]:
            if upload := _upload(page):
                kind = InputMediaPhoto if isinstance(upload, Picture) else InputMediaDocument
                content, name, caption = file_of(upload)
                return self._bot.edit_message_media(
                    kind(content, caption=utf16_clip(caption, CAPTION_UNITS), filename=name),
                    chat,
                    number,
                    reply_markup=keyboard_of(page),
                )
            return self._bot.edit_message_text(
                body.text,
                chat,
                number,
                entities=body.entities or None,
                reply_markup=keyboard_of(page),
                link_preview_options=NO_PREVIEW,
            )

        await self._styled_or_plain(change, body_of(page))
        if message in self._unpinned:
            await self._pin(message)

    async def delete(self, to: Destination, message: MessageId) -> None:
        try:
            with self._api.refusals():
                await self._bot.delete_message(*locate(message))
        except TooOldToDelete:
            await self._retire(message)
        self._statuses.discard(message)

    async def draft(
        self, to: Destination, message: MessageId | None, page: Page
    ) -> MessageId | None:
        """As a message that is edited.

        Telegram's own drafts outlast an answer that begins otherwise, and block Android's Send.
        """
        if not page.reply.parts:
            with self._api.refusals():
                await self._bot.send_chat_action(int(to.account.user), "typing", _topic(to))
            return message
        is_status = _is_status(page)
        if message and (is_status or message not in self._statuses):
            await self.edit(to, message, page)
            return message
        if message:
            await self.delete(to, message)
        message = await self.send(to, replace(page, silent=is_status))
        if is_status:
            self._statuses.add(message)
        return message

    async def respond(self, to: Incoming, notice: str) -> None:
        with self._api.refusals():
            if isinstance(to, ButtonPress):
                await self._bot.answer_callback_query(
                    to.token, utf16_clip(notice, TOAST_UNITS) or None
                )
            elif notice and isinstance(to, Mentioned):
                group, number = locate(to.token)
                await self._bot.send_message(
                    group,
                    notice,
                    link_preview_options=NO_PREVIEW,
                    reply_parameters=ReplyParameters(number, allow_sending_without_reply=True),
                )
            elif notice and isinstance(to, IncomingMessage):
                await self._bot.send_message(
                    int(to.account.user),
                    notice,
                    link_preview_options=NO_PREVIEW,
                    message_thread_id=_topic(to.destination),
                )

    async def _retire(self, message: MessageId) -> None:
        """Leaves as little as can be of a message that has to stay."""
        chat, number = locate(message)
        # Not every such message is pinned.
        with suppress(MessageGone, Undeliverable), self._api.refusals():
            await self._bot.unpin_chat_message(chat, number)
        with self._api.refusals():
            await self._bot.edit_message_text(RETIRED, chat, number)

    async def _styled_or_plain(self, call: Callable[[Body], Awaitable[T]], body: Body) -> T | None:
        """None where Telegram says that there was nothing to change."""
        try:
            with self._api.refusals():
                return await call(body)
        except StylesRefused:
            log.warning("telegram refused the styles; sending plain text")
            with self._api.refusals():
                return await call(Body(body.text))
        return None

    async def _pin(self, message: MessageId) -> None:
        """A failure waits for the next edit: raising it would have the panel sent twice."""
        try:
            with self._api.refusals():
                await self._bot.pin_chat_message(*locate(message), disable_notification=True)
            self._unpinned.discard(message)
        except SurfaceError as error:
            log.warning("telegram panel not pinned", reason=str(error))
            self._unpinned.add(message)


def _is_status(page: Page) -> bool:
    return all(isinstance(part, Text) and part.style == "aside" for part in page.reply.parts)


def _markup(page: Page) -> InlineKeyboardMarkup | ForceReply | None:
    """A message with `ForceReply` can never be edited, so one with buttons goes without."""
    return keyboard_of(page) or (ForceReply() if page.reply.on_reply else None)


def _upload(page: Page) -> Upload | None:
    return next((part for part in page.reply.parts if isinstance(part, Upload)), None)


def _topic(to: Destination) -> int | None:
    return int(to.thread) if to.thread else None
