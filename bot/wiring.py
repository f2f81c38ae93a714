"""Building the coach's parts from the settings. What is not set up is never imported."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cache, partial
from importlib.resources import files
from pathlib import Path

from adapters.web.platform import WEB
from bot.clock import system_clock
from bot.env_file import ENCODING
from bot.home import Home
from bot.platforms import CHATS
from bot.settings import Settings
from harness.agent.agent import Agent
from harness.agent.push_writer import PushWriter
from harness.agent.runtimes.api import ApiRuntime
from harness.agent.runtimes.runtime import ModelSettings, Runtime
from harness.agent.turn import TurnRunner
from harness.agent.turn_input import InputReader
from harness.agent.voice import Transcriber
from harness.common.background import Background
from harness.common.errors import CoachError
from harness.common.ids import Account, SurfaceName
from harness.dispatch.answers import Answers
from harness.dispatch.confirm import confirm_feature
from harness.dispatch.dispatcher import Dispatcher
from harness.dispatch.feature import Feature, Registry
from harness.dispatch.intake import Intake
from harness.dispatch.navigation import navigation_feature
from harness.dispatch.profiles import Profiles
from harness.dispatch.redraw import Redrawer
from harness.dispatch.undo import undo_feature
from harness.features.accounts.feature import accounts_feature
from harness.features.calendar.agenda import Calendars
from harness.features.calendar.feature import calendar_feature
from harness.features.calendar_sync.feature import calendar_sync_feature
from harness.features.calendar_sync.links import Links
from harness.features.calendar_sync.syncer import Syncer
from harness.features.capture.feature import Capture
from harness.features.check_ins.check_ins import CheckIns
from harness.features.clock.feature import clock_feature
from harness.features.coming_back.feature import coming_back_feature
from harness.features.conversation.feature import conversation_feature
from harness.features.goals.feature import goals_feature
from harness.features.goals.tracker import Tracker
from harness.features.goals.view import for_review
from harness.features.mcp.gateway import Gateway
from harness.features.mcp.toolset import Toolset
from harness.features.memory.feature import memory_feature
from harness.features.nudges.feature import nudges_feature
from harness.features.plan import plans
from harness.features.plan.feature import plan_feature, redraw_plans
from harness.features.plan.morning import Morning
from harness.features.plan.planner import Planner
from harness.features.reminders.feature import reminders_feature
from harness.features.repeats.feature import repeats_feature
from harness.features.reviews.feature import reviews_feature
from harness.features.reviews.reviews import Reviews
from harness.features.search.feature import search_feature
from harness.features.search.passages import Search
from harness.features.settings.core import CORE_SETTINGS
from harness.features.settings.feature import settings_feature
from harness.features.settings.pause import pause_setting
from harness.features.stats.feature import stats_feature
from harness.features.stats.history import Histories
from harness.features.tasks.feature import tasks_feature
from harness.features.tasks.sync_faults import report_sync
from harness.features.triage.feature import triage_feature
from harness.features.waiting.feature import waiting_feature
from harness.features.week.feature import wake_soon, week_feature
from harness.features.week.weeks import Weeks
from harness.features.welcome.feature import welcome_feature
from harness.features.work_log.feature import work_log_feature
from harness.features.work_log.learning import Learning
from harness.features.work_log.past import Past
from harness.inbox.lanes import Lanes
from harness.messages.events import EventHub
from harness.messages.surface import Surface
from harness.outbox.outbox import Outbox
from harness.outbox.pacing import Pacer
from harness.people import directory
from harness.people.admission import Policy
from harness.people.sides import Sides
from harness.scheduler.timers import Timers
from harness.store.database import Database
from harness.tasks.finished import FinishedTasks
from harness.tasks.lists import TaskLists
from harness.tasks.reader import TaskReader
from harness.tasks.routines import is_routine
from harness.tasks.service import TaskService
from harness.tasks.watcher import Watcher
from harness.taskwarrior.binary import TaskBinary

WORK_CHAT = next(chat.name for chat in CHATS if chat.is_for_work)
SIDES = Sides(WORK_CHAT)


@dataclass(frozen=True)
class Coach:
    """Every part, for whoever starts and stops them. No part is handed this."""

    features: Registry
    events: EventHub
    lanes: Lanes
    outbox: Outbox
    tasks: TaskService
    weeks: Weeks
    histories: Histories
    redrawer: Redrawer
    agent: Agent | None
    """None without a key."""
    intake: Intake
    timers: Timers
    watcher: Watcher
    gateway: Gateway
    background: tuple[Background, ...]
    """Of the parts that need no order when they stop."""


def build_weeks(home: Home, fetching: Background, goals: Tracker | None = None) -> Weeks:
    settings, database = home.settings, home.database
    allow_private = settings.coach_private_feeds
    calendars = Calendars(database, settings.coach_home, fetching, allow_private=allow_private)
    weeks = Weeks(
        database,
        TaskReader(home.lists),
        calendars,
        Learning(home.lists, FinishedTasks(home.lists), SIDES, fetching, is_routine),
        SIDES,
    )
    weeks.choices.append(plans.choices)
    weeks.owed.append((goals or Tracker(home.lists, weeks.sides, fetching)).owed)
    return weeks


def build_calendar_links(home: Home) -> Links:
    return Links(home.database, home.settings.coach_home, TaskReader(home.lists), SIDES)


def build_coach(
    home: Home, surfaces: Mapping[SurfaceName, Surface], sign_in_url: Callable[[str], str]
) -> Coach:
    settings, database = home.settings, home.database

    async def note_blocked(account: Account) -> None:
        await database.write(partial(directory.change_account, account=account, is_blocked=True))

    features, events, lanes = Registry(), EventHub(), Lanes(database)
    pacer = Pacer(enabled=settings.coach_rate_limits)
    outbox = Outbox(database, surfaces, pacer, home.clock, note_blocked, WORK_CHAT)
    tasks = TaskService(home.lists, is_read_only=settings.coach_read_only)
    home.lists.makes_instances = not settings.coach_read_only
    redrawer = Redrawer(features, database, home.clock, home.lists, tasks, outbox, events)
    agent = None
    if model := model_settings(settings):
        runtime, budget = build_runtime(settings, model), settings.coach_daily_budget
        agent = Agent(
            runtime, model.model, system_prompt(settings), budget, features, database, tasks
        )
    writer = PushWriter(agent, tasks)
    fetching = Background()
    goals = Tracker(home.lists, SIDES, fetching)
    weeks = build_weeks(home, fetching, goals)
    calendars, planner = weeks.calendars, Planner(tasks, weeks)
    finished = weeks.learning.finished
    past = Past(home.lists, finished)
    histories = Histories(database, tasks, finished, past)
    reviews = Reviews(tasks, outbox, writer, histories, calendars)
    reviews.sections.append(partial(for_review, goals))
    memory = memory_feature(features, database, events)
    search = search_feature(Search(database, tasks, finished))

    features.add(
        Feature(settings=[*CORE_SETTINGS, pause_setting(weeks.sides)]),
        work_log_feature(tasks, finished, past, outbox),
        plan_feature(features, planner, Morning(planner, home.lists, outbox, writer)),
        week_feature(weeks, tasks, outbox, events),
        calendar_sync_feature(Syncer(build_calendar_links(home), outbox, fetching)),
        tasks_feature(features, tasks, outbox, redrawer, lanes if agent else None),
        undo_feature(features, outbox),
        reminders_feature(tasks, outbox, redrawer, CheckIns(tasks, outbox, writer).ring),
        waiting_feature(features, tasks),
        triage_feature(tasks, weeks),
        reviews_feature(reviews),
        goals_feature(goals),
        coming_back_feature(tasks, planner, outbox),
        stats_feature(histories),
        calendar_feature(calendars),
        nudges_feature(tasks, outbox, calendars),
        memory,
        search,
        accounts_feature(features, sign_in_url),
        repeats_feature(home.lists, outbox),
        clock_feature(database),
        welcome_feature(features, outbox),
        navigation_feature(features),
        confirm_feature(features),
    )
    preferences = settings_feature(features, lanes, redrawer, [chat.name for chat in CHATS])
    answers = Answers(features, outbox, redrawer)
    toolset = Toolset(features, weeks, private=[memory, search], withheld=[preferences])
    gateway = Gateway(toolset, tasks, outbox, answers, events, WEB.name)
    features.add(
        preferences,
        conversation_feature(features, outbox, lanes, agent),
        Feature(on_wake=[redrawer.on_wake, gateway.on_wake]),
    )

    watcher = Watcher(database, home.clock, home.lists, partial(report_sync, outbox))
    home.lists.listeners = [watcher.on_tasks_changed, redrawer.on_tasks_changed]
    calendars.listeners += [
        partial(wake_soon, database, outbox),
        partial(redraw_plans, redrawer, lanes),
    ]

    dispatcher = Dispatcher(features, database, tasks, outbox, redrawer, answers)
    input_reader = InputReader(database, outbox, Transcriber(settings.coach_voice_model), redrawer)
    turns = TurnRunner(agent, database, input_reader, tasks, outbox, answers, events)
    intake = Intake(
        database,
        home.clock,
        lanes,
        outbox,
        events,
        home.policy,
        Profiles(features, outbox, home.policy),
        {"turn": turns.run, "command": dispatcher.run},
        capture=Capture(agent, tasks, outbox, answers).run,
        limits_floods=settings.coach_rate_limits,
    )
    owners = (tasks.writer, intake, dispatcher, redrawer, gateway)
    background = (*(owner.background for owner in owners), fetching)
    timers = Timers(features, database, home.clock, home.lists, outbox)
    return Coach(
        features,
        events,
        lanes,
        outbox,
        tasks,
        weeks,
        histories,
        redrawer,
        agent,
        intake,
        timers,
        watcher,
        gateway,
        background,
    )


@cache
def declared_features() -> Registry:
    """For reading what the features declare. Their parts have no data, and are never started."""
    database, binary = Database("sqlite://"), TaskBinary(Path("task"), "3.0")
    lists = TaskLists(database, binary, Path(), system_clock, lambda _: None)
    home = Home(
        Settings.model_construct(coach_home=Path()), Policy("UTC"), system_clock, database, lists
    )
    return build_coach(home, {}, str).features


def model_settings(settings: Settings) -> ModelSettings | None:
    if settings.anthropic_api_key is None:
        return None
    key, scratch = settings.anthropic_api_key.get_secret_value(), settings.coach_home / "scratch"
    return ModelSettings(key, settings.anthropic_base_url, settings.coach_model, scratch)


def build_runtime(settings: Settings, model: ModelSettings) -> Runtime:
    if settings.coach_runtime == "agent-sdk":
        from harness.agent.runtimes.sdk import SdkRuntime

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
