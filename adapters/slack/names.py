"""The names of people, channels and groups, which Slack's payloads give as ids."""

import asyncio
import time
from collections.abc import Iterable

import structlog

from adapters.slack.api import Json, SlackApi
from harness.common.recent import keep_recent
from harness.messages.surface import Blocked, SurfaceError, Undeliverable

log = structlog.get_logger()

FRESH_SECONDS = 3600
MAX_KEPT = 5000
MAX_LOOKUPS = 30
"""For one message or thread. Slack allows 100 a minute."""


def name_of(user: Json) -> str:
    """Someone from another organisation may have only a profile."""
    profile = user.get("profile") or user
    names = (user.get("real_name"), *map(profile.get, ("real_name", "display_name")))
    return next(filter(None, names), user.get("name") or "")


class Names:
    def __init__(self, api: SlackApi) -> None:
        self._api = api
        self._known: dict[str, tuple[str, float]] = {}

    async def of(self, ids: Iterable[str], seconds: float) -> dict[str, str]:
        """Those that Slack tells within the time."""
        wanted, now = list(dict.fromkeys(ids)), time.monotonic()
        stale = [id_ for id_ in wanted if self._known.get(id_, ("", now))[1] <= now]
        if stale:
            try:
                async with asyncio.timeout(seconds):
                    await asyncio.gather(*map(self._look_up, stale[:MAX_LOOKUPS]))
            except TimeoutError:
                log.info("slack names not looked up", reason="too slow")
        return {id_: self._known[id_][0] for id_ in wanted if id_ in self._known}

    async def _look_up(self, id_: str) -> None:
        try:
            name = await self._ask(id_)
        except (Blocked, Undeliverable):
            name = ""
        except SurfaceError as error:
            log.info("slack name not looked up", reason=str(error))
            return
        keep_recent(self._known, id_, (name, time.monotonic() + FRESH_SECONDS), MAX_KEPT)

    async def _ask(self, id_: str) -> str:
        call, client = self._api.call, self._api.client
        if id_[0] in "UW":
            return name_of((await call(client.users_info(user=id_)))["user"])
        if id_[0] == "S":
            groups = (await call(client.usergroups_list()))["usergroups"]
            return next((group["handle"] for group in groups if group["id"] == id_), "")
        if id_[0] == "C":
            channel = (await call(client.conversations_info(channel=id_)))["channel"]
            # Whoever asks may not be in a private one.
            return "" if channel.get("is_private") else channel.get("name") or ""
        return ""
