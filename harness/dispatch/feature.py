"""What a feature can add to the coach. The engine knows these types, and no feature by name."""

from collections.abc import Awaitable, Callable, Iterable, Sequence
from dataclasses import dataclass, field, fields, replace
from datetime import date, datetime, time, timedelta
from typing import Any, Generic, TypeVar

from sqlalchemy import Connection

from harness.common.ids import Account, PersonId, SurfaceName, TaskId
from harness.dispatch.pickers import Picker
from harness.dispatch.request import Request, Result
from harness.dispatch.tools import Tool
from harness.messages.reply import Action, ActionType, Args, Part, Reply
from harness.people import directory
from harness.people.person import Actor
from harness.people.preferences import Preference, Preferences, Side
from harness.store.journal import Entry, Image
from harness.store.pruning import Expired
from harness.tasks.cards import ButtonSet
from harness.tasks.changes import TasksChanged
from harness.tasks.tasklist import TaskList

T = TypeVar("T")
OnSent = Callable[[Connection], object]
"""Commits with the message, so that it is sent once."""


@dataclass(frozen=True)
class Command:
    name: str
    run: Callable[[Request, str], Awaitable[Reply]]
    """The receipt is added to its Reply, which may therefore be empty."""
    help: str = ""
    """Without it, the command is not listed."""
    example: str = ""
    question: str = ""
    """Asks for its words when it raises `MissingWords`."""
    tells_model: bool = False
    """The model learns what it showed, as it does of any receipt, but never what was typed."""
    is_secret: bool = False
    is_repeatable: bool = True
    """False if running it again after a crash could change something else."""
    without_secrets: Callable[[str], str] | None = None
    """What a history may keep of its words, where some of them can be secret."""


@dataclass(frozen=True)
class Handler:
    name: str
    run: Callable[..., Awaitable[Result]]


def on(action: ActionType[*Args], run: Callable[[Request, *Args], Awaitable[Result]]) -> Handler:
    return Handler(action.name, run)


@dataclass(frozen=True)
class View:
    """A message that is built afresh whenever what it shows has changed."""

    name: str
    build: Callable[..., Awaitable[Reply]]
    """Takes the actor, then the arguments of the view's action."""
    on_tap: Callable[..., None] | None = None
    """Takes a connection, the actor and the same arguments."""
    is_private: bool = False
    """Every copy of it is kept up to date, and the model is not told of taps on it."""


@dataclass(frozen=True)
class Undoer:
    """For one kind of journal entry."""

    kind: str
    undo: Callable[[Connection, Actor, Entry], None]
    view: str = ""
    """The view to redraw after such a change."""
    final_subject: str | None = None
    """Entries with this subject have no Undo, and `/undo` says so before it passes them."""


@dataclass(frozen=True)
class Setting(Generic[T]):
    name: str
    preference: Preference[T]
    label: str
    example: str
    read: Callable[[str, Actor], T]
    show: Callable[[Any, Actor], str] = lambda value, _: str(value)
    unset: str = "off"
    aliases: tuple[str, ...] = ()
    takes_on: bool = False
    """`on` brings its default back."""
    for_model: bool = True
    remark: Callable[[T, Actor], str] = lambda _value, _actor: ""
    """Added to the receipt of a change."""
    advice: str = ""
    """For the model, where the example does not say enough."""
    must_agree: bool = False
    """It erases data, so an account that has the default does not take it over by joining."""
    picker: Picker = field(default_factory=Picker)
    is_secret: bool = False
    """What was typed for it is kept in no history."""

    def values(self, typed: str, actor: Actor) -> Image:
        """What to store, by key."""
        is_default = self.takes_on and typed.lower() == "on"
        value = self.preference.default if is_default else self.read(typed, actor)
        return {self.preference.key: self.preference.to_json(value)}

    def shown(self, preferences: Preferences, actor: Actor) -> str:
        value = self.preference.of(preferences)
        return self.unset if value in (None, (), timedelta()) else self.show(value, actor)


@dataclass(frozen=True)
class ContextPart:
    """A feature's share of the model's `<context>` block."""

    elements: Sequence[str] = ()
    tasks: Sequence[TaskId] = ()
    """Those that it names, which the model is then shown."""
    precedes_tasks: bool = False


@dataclass(frozen=True)
class DailyPush:
    name: str
    time_on: Callable[[Preferences, date], time | None]
    send: Callable[[Actor, OnSent], Awaitable[bool]]
    """False if there is nothing to say."""
    latest: time | None = None
    """Until when it is still sent after downtime, if it was due over an hour before."""
    side: Side | None = None
    """Whose pause it obeys. Without one it counts as work, and is not sent on days off."""
    write_ahead: Callable[[Actor, datetime], Awaitable[None]] | None = None
    """In a crowd, called in the minutes before the given time, so that `send` has little to do."""


@dataclass(frozen=True)
class Timer:
    """Work that is due at the times in a feature's own rows."""

    due: Callable[[Connection, datetime], Iterable[tuple[PersonId, str]]]
    fire: Callable[[Actor, str], Awaitable[bool]]
    """False if the person cannot be reached, so that it stays due."""


@dataclass(frozen=True)
class Erasure:
    """Words that must go: those that `holds` finds, or all that were written on a surface."""

    holds: Callable[[str], bool] = lambda _: True
    may_hold: Callable[[str], bool] = bool
    """A quick test of stored JSON."""
    surface: SurfaceName | None = None


@dataclass
class Feature:
    commands: list[Command] = field(default_factory=list)
    actions: list[Handler] = field(default_factory=list)
    views: list[View] = field(default_factory=list)
    button_sets: list[ButtonSet] = field(default_factory=list)
    tools: list[Tool] = field(default_factory=list)
    undo: list[Undoer] = field(default_factory=list)
    settings: list[Setting[Any]] = field(default_factory=list)
    context: list[Callable[[Actor, TaskList], Awaitable[ContextPart]]] = field(default_factory=list)
    greeting: list[Callable[[Actor, Reply | None], list[Part]]] = field(default_factory=list)
    """Takes the answer that it will follow, or None if buttons would not last in that message."""

    pushes: list[DailyPush] = field(default_factory=list)
    timers: list[Timer] = field(default_factory=list)
    on_wake: list[Callable[[Actor], Awaitable[datetime | None]]] = field(default_factory=list)
    """Runs after any change and at midnight, and returns when it next needs to."""
    before_pushes: list[Callable[[Actor], Awaitable[datetime | None]]] = field(default_factory=list)
    """As `on_wake`, but ahead of the daily pushes, so that it can take the place of one."""
    on_tick: list[Callable[[datetime], Awaitable[None]]] = field(default_factory=list)

    on_tasks_changed: list[Callable[[Connection, TasksChanged, datetime], None]] = field(
        default_factory=list
    )
    on_preferences_changed: list[Callable[[Connection, Actor, Preferences], None]] = field(
        default_factory=list
    )
    """Takes the old ones."""
    on_answered: list[Callable[[Actor, Account, list[Entry]], Awaitable[None]]] = field(
        default_factory=list
    )
    """Takes what the turn, tap or command wrote."""
    on_panel_opened: list[Callable[[Request], Awaitable[None]]] = field(default_factory=list)

    export: list[Callable[[Connection, Actor], dict[str, list[Any]]]] = field(default_factory=list)
    erase: list[Callable[[Connection, Actor, Erasure], None]] = field(default_factory=list)
    expired: list[Expired] = field(default_factory=list)


class Registry(Feature):
    """Every feature as one. It starts empty, since some features are handed it."""

    def add(self, *features: Feature) -> None:
        for feature in features:
            for part in fields(feature):
                getattr(self, part.name).extend(getattr(feature, part.name))

    @property
    def command_help(self) -> dict[str, str]:
        return {command.name: command.help for command in self.commands if command.help}

    def command(self, name: str) -> Command | None:
        return next((command for command in self.commands if command.name == name), None)

    def view(self, name: str) -> View:
        return next(view for view in self.views if view.name == name)

    def button_set(self, name: str) -> ButtonSet:
        return next(buttons for buttons in self.button_sets if buttons.name == name)

    async def build(self, actor: Actor, view: Action) -> Reply:
        return await self.view(view.name).build(actor, *view.args)

    async def run_action(self, request: Request, action: Action) -> Result:
        handler = next(handler for handler in self.actions if handler.name == action.name)
        return await handler.run(request, *action.args)

    def exported(self, db: Connection, actor: Actor) -> dict[str, list[Any]]:
        return {name: rows for export in self.export for name, rows in export(db, actor).items()}

    def erase_all(self, db: Connection, actor: Actor, erasure: Erasure) -> None:
        for erase in self.erase:
            erase(db, actor, erasure)

    def save_preferences(self, db: Connection, actor: Actor, new: Preferences) -> Actor:
        """Returns the actor with them."""
        directory.save_preferences(db, actor.person_id, new, actor.now)
        changed = replace(actor, person=replace(actor.person, preferences=new))
        for follow in self.on_preferences_changed:
            follow(db, changed, actor.person.preferences)
        return changed
