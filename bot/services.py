"""Trying each key and token against its service."""

import asyncio

from bot.clock import system_clock
from bot.platforms import CHATS, chat_surfaces
from bot.settings import Settings
from harness.agent.runtimes import faults
from harness.agent.runtimes.runtime import ModelError, Refused, StartAfresh
from harness.common.errors import CoachError
from harness.common.ids import SurfaceName
from harness.messages.surface import SurfaceError

CHECK_SECONDS = 20
TRIAL_SECONDS = 60
CHECK_NETWORK = "Check the network and ANTHROPIC_BASE_URL."


class Unconfirmed(CoachError):
    """The service could not be used, but the key or token may be right."""


async def check_chat(settings: Settings, name: SurfaceName) -> str:
    """The bot's name."""
    others = {f"{chat.name}_bot_token" for chat in CHATS if chat.name != name}
    alone = settings.model_copy(update=dict.fromkeys(others))
    surface = chat_surfaces(alone, system_clock, {})[name]
    try:
        return await asyncio.wait_for(surface.check(), CHECK_SECONDS)
    except SurfaceError as fault:
        raise Unconfirmed(str(fault)) from None
    except TimeoutError:
        raise Unconfirmed(
            f"{name.title()} did not answer in time.",
            remedy=f"Check the network and {name.upper()}_API_URL.",
        ) from None
    finally:
        await surface.close()


async def check_model(settings: Settings) -> str:
    """Runs a turn, since only that shows that the account has credit and the model accepts it."""
    from bot.trial_turn import run_trial_turn

    try:
        settings.require_runtime()
    except CoachError as fault:
        raise Unconfirmed(str(fault)) from None
    try:
        await asyncio.wait_for(run_trial_turn(settings), TRIAL_SECONDS)
    except TimeoutError:
        raise Unconfirmed("The model did not answer in time.", remedy=CHECK_NETWORK) from None
    except faults.Unreachable:
        raise Unconfirmed("The model cannot be reached.", remedy=CHECK_NETWORK) from None
    except faults.KeyRefused:
        raise CoachError(
            "Anthropic refused the API key.",
            remedy="Make a new one in the Anthropic console, and give it to `coach setup`.",
        ) from None
    except (faults.Rejected, StartAfresh):
        raise Unconfirmed(
            f"{settings.coach_model} rejects what a turn sends.",
            remedy="Set COACH_MODEL to a model that takes tools and 32,000 tokens of context.",
        ) from None
    except (ModelError, Refused) as fault:
        raise Unconfirmed(str(fault).removesuffix(faults.STILL_WORKS).strip()) from None
    return f"{settings.coach_model} answers"
