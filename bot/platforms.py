"""Every chat platform, and how to build its surface."""

from collections.abc import Mapping
from typing import TYPE_CHECKING

from adapters.slack.platform import SLACK
from adapters.telegram.platform import TELEGRAM
from harness.common.clock import Clock
from harness.common.ids import SurfaceName
from harness.messages.surface import Surface

if TYPE_CHECKING:
    from bot.settings import Settings

CHATS = (SLACK, TELEGRAM)


def chat_surfaces(
    settings: "Settings", clock: Clock, commands: Mapping[str, str]
) -> dict[SurfaceName, Surface]:
    """Those whose tokens are set. A chat library is imported only if it is used."""
    surfaces: list[Surface] = []
    if token := settings.telegram_bot_token:
        from adapters.telegram.surface import TelegramSurface

        url = settings.telegram_api_url
        surfaces.append(TelegramSurface(token.get_secret_value(), url, clock, commands))
    if (token := settings.slack_bot_token) and (app_token := settings.slack_app_token):
        from adapters.slack.surface import SlackSurface

        tokens = token.get_secret_value(), app_token.get_secret_value()
        surfaces.append(SlackSurface(*tokens, settings.slack_api_url, clock, commands))
    return {surface.platform.name: surface for surface in surfaces}
