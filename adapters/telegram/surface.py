"""Telegram: a private chat with the bot, by long polling."""

from collections.abc import Mapping

from adapters.telegram.api import TelegramApi, TelegramTokenRefused
from adapters.telegram.listen import Poller
from adapters.telegram.platform import TELEGRAM
from adapters.telegram.render import PAGE_LIMIT
from adapters.telegram.send import TelegramSender
from harness.common.clock import Clock
from harness.common.errors import CoachError
from harness.common.ids import Account
from harness.messages.incoming import Attachment, ButtonPress
from harness.messages.pages import Size
from harness.messages.reply import Form
from harness.messages.surface import (
    Call,
    Profile,
    Rate,
    Receiver,
    check_download_size,
)


class TelegramSurface(TelegramSender):
    platform = TELEGRAM
    page_limit: Size | None = PAGE_LIMIT
    frame_seconds = 1.0

    def __init__(self, token: str, api_url: str, clock: Clock, commands: Mapping[str, str]) -> None:
        super().__init__(TelegramApi(token, api_url))
        self._poller = Poller(self._api, clock, self._report, commands)
        self.fault: str | None = None

    def rates(self, call: Call, account: Account) -> tuple[Rate, ...]:
        # Edits and drafts count as messages. Telegram lets a short burst pass.
        # 30 a second, in smaller bursts: calls that wait for a connection arrive with the next.
        return Rate(str(account), 4, 4), Rate("telegram", 21, 0.7)

    def is_open(self, account: Account) -> bool:
        return True

    async def check(self) -> str:
        try:
            return f"@{await self._api.username(afresh=True)}"
        except TelegramTokenRefused as error:
            raise CoachError(str(error)) from None

    async def listen(self, intake: Receiver) -> None:
        await self._poller.run(intake)

    async def close(self) -> None:
        await self._api.close()

    async def open_form(self, tap: ButtonPress, form: Form) -> bool:
        return False

    async def download(self, attachment: Attachment) -> bytes:
        check_download_size(attachment, attachment.size)
        with self._api.refusals():
            file = await self._bot.get_file(attachment.handle)
            check_download_size(attachment, file.file_size or 0)
            content = await file.download_as_bytearray()
        check_download_size(attachment, len(content))
        return bytes(content)

    async def profile(self, account: Account) -> Profile:
        if (name := self._poller.names.get(account.user)) is None:
            with self._api.refusals():
                name = (await self._bot.get_chat(int(account.user))).full_name
        return Profile(name or "")

    def _report(self, fault: str | None) -> None:
        self.fault = fault
