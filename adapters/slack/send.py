"""Everything that the coach writes to Slack."""

import base64
from collections.abc import Awaitable, Callable, Collection
from dataclasses import replace

import structlog
from slack_sdk.web.async_slack_response import AsyncSlackResponse

from adapters.slack.api import BlocksRefused, Json, SlackApi
from adapters.slack.forms import fits_modal, modal_of
from adapters.slack.ids import HOME, locate, message_id
from adapters.slack.prose import for_slack
from adapters.slack.render import blocks_of, plain_blocks_of, summary_of
from harness.common.ids import CardId, Destination, MessageId
from harness.common.words import one_line
from harness.messages.incoming import ButtonPress, Incoming, IncomingMessage, Mentioned, OpenedPanel
from harness.messages.pages import Page
from harness.messages.reply import File, Form, Upload, reply
from harness.messages.surface import MessageGone, Undeliverable

log = structlog.get_logger()

UPLOADED = message_id("upload", "0")
"""Stands for an upload's message, whose id Slack does not give."""


class SlackSender:
    def __init__(self, api: SlackApi, commands: Collection[str]) -> None:
        self._commands = commands
        self._api = api
        self._uploaded: set[tuple[CardId, int]] = set()
        """Uploads whose caption is still to be posted, so that a retry does not repeat them."""

    async def send(self, to: Destination, page: Page) -> MessageId:
        if page.panel:
            return await self._publish(to.account.user, page)
        user, page = to.account.user, for_slack(page, self._commands)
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
            lambda blocks: self._api.client.chat_postMessage(
                # A user id names their DM too, and only 50 DMs can be looked up in a minute.
                channel=self._api.direct_channels.get(user, user),
                thread_ts=to.thread,
                text=summary_of(page),
                blocks=blocks or None,
                mrkdwn=False,
                unfurl_links=False,
                unfurl_media=False,
            ),
            page,
        )
        self._uploaded.discard(upload)
        channel = self._api.direct_channels[user] = posted["channel"]
        return message_id(channel, posted["ts"])

    async def edit(self, to: Destination, message: MessageId, page: Page) -> None:
        if page.panel:
            await self._publish(to.account.user, page)
            return
        channel, ts = _editable(message)
        page = for_slack(page, self._commands)
        await self._styled_or_plain(
            lambda blocks: self._api.client.chat_update(
                channel=channel, ts=ts, text=summary_of(page), blocks=blocks, parse="none"
            ),
            page,
            is_edit=True,
        )

    async def delete(self, to: Destination, message: MessageId) -> None:
        channel, ts = _editable(message)
        if channel == HOME:
            # A view needs at least one block.
            await self._api.call(self._show_home(to.account.user, [{"type": "divider"}]))
        else:
            await self._api.call(self._api.client.chat_delete(channel=channel, ts=ts))

    async def draft(
        self, to: Destination, message: MessageId | None, page: Page
    ) -> MessageId | None:
        if not page.reply.parts:
            return message
        if message is None:
            return await self.send(to, page)
        await self.edit(to, message, page)
        return message

    async def respond(self, to: Incoming, notice: str) -> None:
        if not notice:
            return
        user, page = to.account.user, Page(CardId(""), reply(notice))
        match to:
            case IncomingMessage():
                await self.send(to.destination, page)
            case OpenedPanel():
                await self._publish(user, page)
            case Mentioned():
                await self._post_ephemeral(user, *locate(to.token), notice)
            case ButtonPress():
                await self._post_ephemeral(
                    user, await self._api.direct_channel(user), to.thread, notice
                )

    async def open_form(self, tap: ButtonPress, form: Form) -> bool:
        if not fits_modal(form):
            return False
        view = modal_of(form, tap)
        await self._api.call(self._api.client.views_open(trigger_id=tap.token, view=view))
        return True

    async def _post_ephemeral(
        self, user: str, channel: str, thread: str | None, notice: str
    ) -> None:
        page = for_slack(Page(CardId(""), reply(notice)), self._commands)
        await self._api.call(
            self._api.client.chat_postEphemeral(
                channel=channel,
                user=user,
                thread_ts=thread or None,
                text=summary_of(page),
                blocks=blocks_of(page),
            )
        )

    async def _upload(self, channel: str, thread: str | None, part: Upload) -> None:
        if isinstance(part, File):
            data, name, title, alt = part.content.encode(), part.name, part.caption, None
        else:
            data, name = base64.b64decode(part.png_base64), "picture.png"
            title, alt = part.alt, one_line(part.alt, 500)
        await self._api.call(
            self._api.client.files_upload_v2(
                channel=channel,
                thread_ts=thread,
                file=data,
                filename=name,
                title=one_line(title, 100),
                alt_txt=alt,
            )
        )

    async def _publish(self, user: str, page: Page) -> MessageId:
        await self._styled_or_plain(
            lambda blocks: self._show_home(user, blocks), for_slack(page, self._commands)
        )
        return message_id(HOME, user)

    def _show_home(self, user: str, blocks: list[Json]) -> Awaitable[AsyncSlackResponse]:
        return self._api.client.views_publish(user_id=user, view={"type": "home", "blocks": blocks})

    async def _styled_or_plain(
        self,
        call: Callable[[list[Json]], Awaitable[AsyncSlackResponse]],
        page: Page,
        *,
        is_edit: bool = False,
    ) -> AsyncSlackResponse:
        try:
            return await self._api.call(call(blocks_of(page)))
        except BlocksRefused as error:
            log.warning("slack refused the blocks; sending plain text", reason=str(error))
            return await self._api.call(call(plain_blocks_of(page, replaces_rich_text=is_edit)))


def _editable(message: MessageId) -> tuple[str, str]:
    if message == UPLOADED:
        raise MessageGone("Slack: an upload cannot be changed")
    return locate(message)
