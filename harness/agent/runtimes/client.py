"""The Messages API's client, and asking it about a model that we do not know."""

import asyncio
from typing import TYPE_CHECKING

import structlog

from harness.agent.models import Accepts, is_claude, known_model
from harness.agent.runtimes.runtime import STALL_SECONDS, ModelSettings
from harness.common.lazy_imports import import_lazily

if TYPE_CHECKING:
    from anthropic import AsyncAnthropic

log = structlog.get_logger()

LOOKUP_SECONDS = 5


def make_client(settings: ModelSettings) -> "AsyncAnthropic":
    """Slow the first time, for the import."""
    # Whole, it is 3,800 modules and 50 MiB, mostly the types of other APIs.
    import_lazily("anthropic")
    from anthropic import AsyncAnthropic, DefaultAioHttpClient

    return AsyncAnthropic(
        api_key=settings.key,
        base_url=settings.url,
        timeout=STALL_SECONDS,
        max_retries=0,
        http_client=DefaultAioHttpClient(),
    )


class Capabilities:
    def __init__(self, settings: ModelSettings) -> None:
        self._settings = settings
        self._accepts: Accepts | None = None
        if model := known_model(settings.model):
            self._accepts = model.accepts
        elif not is_claude(settings.model):
            self._accepts = Accepts()

    async def accepts(self) -> Accepts | None:
        """None while the endpoint does not say."""
        self._accepts = self._accepts or await self._look_up()
        return self._accepts

    async def _look_up(self) -> Accepts | None:
        async with await asyncio.to_thread(make_client, self._settings) as client:
            from anthropic import APIError

            models = await asyncio.to_thread(lambda: client.models)  # Imported on first use.
            try:
                info = await models.retrieve(self._settings.model, timeout=LOOKUP_SECONDS)
            except (APIError, ValueError) as error:
                log.warning("model not described", error=type(error).__name__)
                return None
        try:
            able = info.to_dict()["capabilities"]
        except (AttributeError, KeyError):
            return None
        match able:
            case {
                "thinking": {"types": {"adaptive": {"supported": bool(thinks)}}},
                "effort": {"supported": bool(has_effort)},
            }:
                return Accepts(thinks, has_effort)
        return None
