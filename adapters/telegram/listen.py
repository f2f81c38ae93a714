"""Long polling that confirms an update only once it is stored."""

import asyncio
from collections.abc import Callable, Mapping

import structlog

from adapters.telegram.api import TelegramApi
from adapters.telegram.updates import UPDATE_KINDS, Json, arrival_of, content_of, name_of
from harness.common.background import Background
from harness.common.clock import Clock
from harness.common.recent import keep_recent
from harness.messages.incoming import Incoming
from harness.messages.retry_pause import RetryPause
from harness.messages.surface import Receiver, SurfaceError, TryLater

log = structlog.get_logger()

POLL_SECONDS = 25
GRACE_SECONDS = 10
MENU_RETRY_SECONDS = 15
NAMES_KEPT = 1000
NOT_STORED = "Telegram's messages cannot be stored. Check the disk and the database."


class Poller:
    def __init__(
        self,
        api: TelegramApi,
        clock: Clock,
        report: Callable[[str | None], None],
        commands: Mapping[str, str],
    ) -> None:
        self._commands = commands
        self._api = api
        self._clock = clock
        self._report = report
        self._offset: int | None = None
        self._is_prepared = False
        self.names: dict[str, str] = {}
        """Of the latest senders, by user id."""

    async def run(self, intake: Receiver) -> None:
        background = Background()
        pause, has_failed = RetryPause(), False
        try:
            while True:
                asked = None
                try:
                    await self._prepare(background)
                    # After a fault, a short poll shows soon that all is well again.
                    await self._poll(intake, 1 if has_failed else POLL_SECONDS)
                except SurfaceError as error:
                    log.warning("telegram poll failed", reason=str(error))
                    self._report(str(error))
                    asked = error.seconds
                except Exception:
                    log.exception("telegram updates not stored")
                    self._report(NOT_STORED)
                else:
                    self._report(None)
                    if not has_failed:
                        pause.reset()
                    has_failed = False
                    continue
                has_failed = True
                await pause.wait(asked)
        finally:
            await background.stop()

    async def _prepare(self, background: Background) -> None:
        if self._is_prepared:
            return
        await self._api.username()
        with self._api.refusals():
            await self._api.bot.delete_webhook()
        background.start(self._register_menu())
        self._is_prepared = True

    async def _register_menu(self) -> None:
        while True:
            try:
                with self._api.refusals():
                    await self._api.bot.set_my_commands(list(self._commands.items()))
                return
            except TryLater as error:
                log.warning("telegram command menu not set", reason=str(error))
                await asyncio.sleep(error.seconds or MENU_RETRY_SECONDS)

    async def _poll(self, intake: Receiver, seconds: int) -> None:
        asked = {"offset": self._offset, "timeout": seconds, "allowed_updates": UPDATE_KINDS}
        # The library's own `get_updates` loses a whole batch to one update that it cannot parse.
        with self._api.refusals():
            updates = await self._api.bot.do_api_request(
                "getUpdates", asked, read_timeout=seconds + GRACE_SECONDS
            )
        username = await self._api.username()
        if arrivals := [found for update in updates if (found := self._read(update, username))]:
            await intake.receive(*arrivals)
        # The offset is dropped once used: after an idle week, update ids restart at random.
        self._offset = updates[-1]["update_id"] + 1 if updates else None

    def _read(self, update: Json, username: str) -> Incoming | None:
        try:
            arrival = arrival_of(update, self._api.bot_id, username, self._clock(), self._commands)
        except (LookupError, TypeError, ValueError, AttributeError):
            log.exception("telegram update not understood", update=update["update_id"])
            return None
        if arrival:
            name = name_of(content_of(update)["from"])
            keep_recent(self.names, arrival.account.user, name, NAMES_KEPT)
        return arrival
