"""The Home tab: the panel, and the answers to taps made there.

An answer opens in a modal. Slack allows that for three seconds after the tap, so a later one
stands above the panel until the next tap.
"""

import asyncio
import time
from collections import defaultdict
from dataclasses import dataclass, field

import structlog

from adapters.slack.api import BlocksRefused, Json, SlackApi, TriggerExpired
from adapters.slack.ids import locate, message_id
from adapters.slack.render import label
from harness.common.ids import MessageId
from harness.common.recent import keep_recent
from harness.messages.incoming import ButtonPress
from harness.messages.surface import MessageGone, SurfaceError

log = structlog.get_logger()

MAX_BLOCKS = 100
MAX_TAPS_KEPT = 500
MAX_ANSWER_SECONDS = 60
"""After that the person has moved on, and an answer is better sent as a message."""
DIVIDER: Json = {"type": "divider"}


@dataclass
class _Answer:
    user: str
    trigger: str
    is_over_modal: bool
    tapped_at: float = field(default_factory=time.monotonic)
    pages: list[list[Json]] = field(default_factory=list)
    modal: str | None = None


class Home:
    def __init__(self, api: SlackApi) -> None:
        self._api = api
        self._panels: dict[str, list[Json]] = {}
        self._above: dict[str, _Answer] = {}
        self._locks: defaultdict[str, asyncio.Lock] = defaultdict(asyncio.Lock)
        """All three by user id."""
        self._answers: dict[str, _Answer] = {}
        """By the tap's thread."""

    def note_tap(self, tap: ButtonPress, view: Json) -> bool:
        """`view` is what was tapped or submitted. True if the tab now needs a `refresh`."""
        user = tap.account.user
        is_form = tap.values is not None
        is_over_modal = bool(view.get("previous_view_id")) if is_form else view["type"] == "modal"
        if tap.thread and tap.thread not in self._answers:
            answer = _Answer(user, tap.token, is_over_modal)
            keep_recent(self._answers, tap.thread, answer, MAX_TAPS_KEPT)
        if view["type"] != "home":
            return False
        self._panels.setdefault(user, view["blocks"])
        above = self._above.get(user)
        return bool(above and tap.button not in str(above.pages) and self.dismiss(user))

    def dismiss(self, user: str) -> bool:
        """Drops the answer above the panel. True if there was one."""
        return self._above.pop(user, None) is not None

    async def refresh(self, user: str) -> None:
        try:
            await self.publish(user)
        except SurfaceError as error:
            log.info("slack home tab not refreshed", reason=str(error))

    async def publish(self, user: str, panel: list[Json] | None = None) -> None:
        """In turn, or an older panel could land on a newer one."""
        async with self._locks[user]:
            panel = self._panels[user] if panel is None else panel
            above = [*_joined(self._above[user].pages), DIVIDER] if user in self._above else []
            view = {"type": "home", "blocks": [*above, *panel][:MAX_BLOCKS]}
            await self._api.call(self._api.client.views_publish(user_id=user, view=view))
            self._panels[user] = panel

    async def open_modal(self, thread: str | None, trigger: str, view: Json) -> str:
        answer = self._answers.get(thread or "")
        client = self._api.client
        opening = client.views_push if answer and answer.is_over_modal else client.views_open
        return str((await self._api.call(opening(trigger_id=trigger, view=view)))["view"]["id"])

    async def answer(self, thread: str, blocks: list[Json]) -> MessageId | None:
        """None if it cannot be shown there."""
        answer = self._answers.get(thread)
        if answer is None or time.monotonic() - answer.tapped_at > MAX_ANSWER_SECONDS:
            return None
        pages = [*answer.pages, blocks]
        if len(_joined(pages)) > MAX_BLOCKS:
            return None
        try:
            if answer.pages:
                await self._redraw(answer, pages)
            else:
                await self._open(thread, answer, pages)
        except (MessageGone, BlocksRefused) as error:
            log.info("slack answer not shown on the home tab", reason=str(error))
            return None
        return message_id(thread, str(len(pages) - 1))

    async def edit(self, message: MessageId, blocks: list[Json]) -> None:
        thread, place = locate(message)
        if (answer := self._answers.get(thread)) is None:
            raise MessageGone("Slack: the view is closed")
        pages = list(answer.pages)
        pages[int(place)] = blocks
        await self._redraw(answer, pages)

    async def _open(self, thread: str, answer: _Answer, pages: list[list[Json]]) -> None:
        try:
            answer.modal = await self.open_modal(thread, answer.trigger, _modal(pages))
            answer.pages = pages
        except TriggerExpired:
            if answer.user in self._panels:
                self._above[answer.user] = answer
            await self._redraw(answer, pages)

    async def _redraw(self, answer: _Answer, pages: list[list[Json]]) -> None:
        before, answer.pages = answer.pages, pages
        try:
            if answer.modal:
                update = self._api.client.views_update(view_id=answer.modal, view=_modal(pages))
                await self._api.call(update)
            elif self._above.get(answer.user) is answer:
                await self.publish(answer.user)
            else:
                raise MessageGone("Slack: the view is closed")
        except BaseException:
            answer.pages = before
            raise


def _joined(pages: list[list[Json]]) -> list[Json]:
    return [block for page in pages for block in page]


def _modal(pages: list[list[Json]]) -> Json:
    return {
        "type": "modal",
        "title": label("Coach", 24),
        "close": label("Close", 24),
        "blocks": _joined(pages)[:MAX_BLOCKS] or [DIVIDER],
    }
