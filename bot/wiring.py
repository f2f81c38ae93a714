"""Building the coach's parts from the settings. What is not set up is never imported."""

from collections.abc import Callable, Mapping
from functools import partial
from importlib.resources import files

from bot.env_file import ENCODING
from bot.home import Home
from bot.settings import Settings
from harness.agent.agent import Agent
from harness.agent.api_runtime import ApiRuntime
from harness.agent.runtime import ModelSettings, Runtime
from harness.chat.coach import Coach
from harness.chat.meetings import redraw_plans
from harness.chat.voice import Transcriber
from harness.coaching.agenda import Calendars
from harness.coaching.planner import Planner
from harness.coaching.reviews import Reviews
from harness.lanes.lanes import Lanes
from harness.lanes.outbox import Outbox
from harness.lanes.pacing import Pacer
from harness.messages.background import Background
from harness.messages.clock import Clock
from harness.messages.errors import CoachError
from harness.messages.ids import Account, SurfaceName
from harness.messages.surface import Surface
from harness.people import directory
from harness.tasks.service import TaskService


def chat_surfaces(settings: Settings, clock: Clock) -> dict[SurfaceName, Surface]:
    surfaces: dict[SurfaceName, Surface] = {}
    if token := settings.telegram_bot_token:
        from adapters.telegram.surface import TelegramSurface

        url = settings.telegram_api_url
        surfaces["telegram"] = TelegramSurface(token.get_secret_value(), url, clock)
    if (token := settings.slack_bot_token) and (app_token := settings.slack_app_token):
        from adapters.slack.surface import SlackSurface

        tokens = token.get_secret_value(), app_token.get_secret_value()
        surfaces["slack"] = SlackSurface(*tokens, settings.slack_api_url, clock)
    return surfaces


def model_settings(settings: Settings) -> ModelSettings | None:
    if settings.anthropic_api_key is None:
        return None
    key, scratch = settings.anthropic_api_key.get_secret_value(), settings.coach_home / "scratch"
    return ModelSettings(key, settings.anthropic_base_url, settings.coach_model, scratch)


def build_coach(
    home: Home, surfaces: Mapping[SurfaceName, Surface], sign_in_url: Callable[[str], str]
) -> Coach:
    settings, database = home.settings, home.database

    async def note_blocked(account: Account) -> None:
        await database.write(partial(directory.change_account, account=account, is_blocked=True))

    pacer = Pacer(enabled=settings.coach_rate_limits)
    outbox = Outbox(database, surfaces, pacer, home.clock, note_blocked)
    tasks = TaskService(home.lists, is_read_only=settings.coach_read_only)
    background, allow_private = Background(), settings.coach_private_feeds
    calendars = Calendars(database, settings.coach_home, background, allow_private=allow_private)
    planner = Planner(tasks, outbox, calendars)
    agent = None
    if model := model_settings(settings):
        runtime, budget = build_runtime(settings, model), settings.coach_daily_budget
        agent = Agent(runtime, model.model, system_prompt(settings), budget, tasks, planner)
    coach = Coach(
        database,
        home.clock,
        home.policy,
        Lanes(database),
        outbox,
        tasks,
        planner,
        Reviews(tasks, outbox),
        agent,
        Transcriber(settings.coach_voice_model),
        sign_in_url,
        background=background,
    )
    calendars.listeners.append(partial(redraw_plans, coach))
    return coach


def build_runtime(settings: Settings, model: ModelSettings) -> Runtime:
    if settings.coach_runtime == "agent-sdk":
        from harness.agent.sdk_runtime import SdkRuntime

        return SdkRuntime(model)
    return ApiRuntime(model)


def system_prompt(settings: Settings) -> str:
    own = settings.coach_home / "prompt.md"
    if not own.exists():
        return (files("harness.agent") / "prompt.md").read_text(ENCODING)
    remedy = "Save it as UTF-8 text, or remove it to use the built-in prompt."
    try:
        prompt = own.read_text(ENCODING)
    except (OSError, UnicodeDecodeError):
        raise CoachError(f"I cannot read {own}.", remedy=remedy) from None
    if not prompt.strip() or "\0" in prompt:
        raise CoachError(f"{own} is empty, or is not text.", remedy=remedy)
    return prompt
