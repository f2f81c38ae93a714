"""Running the model's tool calls: validated, guarded and journalled, whichever runtime asks."""

from collections.abc import Awaitable, Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime
from functools import cached_property, lru_cache, partial
from typing import Any

from pydantic import BaseModel, ConfigDict, ValidationError

from harness.common.errors import CoachError, explain
from harness.common.ids import TaskId
from harness.dispatch import confirmation
from harness.dispatch.confirmation import Effect, Proposal
from harness.dispatch.schemas import Schema, schema_of, without_repeats
from harness.dispatch.storable import storable
from harness.messages.events import AgentEvent, ToolResult, ToolUse
from harness.people import directory
from harness.people.person import Actor
from harness.store import journal
from harness.store.database import Database, DatabaseDown
from harness.store.journal import Kind
from harness.tasks.reader import UnknownTask
from harness.tasks.service import TaskService
from harness.tasks.task import Task
from harness.tasks.tasklist import TaskList
from harness.taskwarrior.client import StillWriting

MAX_CALLS = 40
REPLY = "reply"
"""An argument of the tools that write: the whole answer, if all goes as asked."""
REPLY_NOT_SHOWN = "\nYour reply was not shown. Answer now."


class Arguments(BaseModel):
    model_config = ConfigDict(extra="forbid", defer_build=True)


class Named(Arguments):
    id: str


@dataclass(frozen=True, eq=False)
class Tool:
    name: str
    description: str
    arguments: type[BaseModel]
    run: Callable[["Toolbox", Any], Awaitable[str]]
    doing: str
    """Shown while it runs: "Adding tasks"."""
    writes: Kind | None = None
    effects: Callable[["Toolbox", Any], Awaitable[Sequence[Effect]]] | None = None
    """For a tool that changes what exists: what a call would do, without doing it."""
    items: str | None = None
    """The list among its arguments that has an entry for each effect."""
    resolve: Callable[["Toolbox", Any], Awaitable[BaseModel]] | None = None
    """Replaces a filter with what it matches now, so that the gate and Confirm see the same."""
    in_pushes: bool = False
    """Also offered in a turn that the person did not start."""

    @cached_property
    def spec(self) -> dict[str, Any]:
        schema = schema_of(self.arguments)
        return {"name": self.name, "description": self.description, "input_schema": schema}


def offered(tools: Sequence[Tool]) -> list[dict[str, Any]]:
    """As a request to the model carries them. The result is shared, so it must not be changed."""
    return _offered(tuple(tools))


@lru_cache(8)
def _offered(tools: tuple[Tool, ...]) -> list[dict[str, Any]]:
    specs = []
    earlier: dict[str, Schema] = {}
    for tool in tools:
        schema = without_repeats(tool.spec["input_schema"], earlier)
        earlier[tool.name] = tool.spec["input_schema"]
        if tool.writes:
            schema["properties"][REPLY] = {"type": "string"}
        specs.append(tool.spec | {"input_schema": schema})
    return specs


class Surprise(str):
    """A result that is no failure, but that the model must read before it answers."""


class Reported(CoachError):
    """A failure that the journal already holds."""


@dataclass
class Toolbox:
    """The tools of one turn, with what they need."""

    tools: Sequence[Tool]
    actor: Actor
    database: Database
    tasks: TaskService
    emit: Callable[[AgentEvent], None] = lambda _: None
    sources: Sequence[str] = ()
    """Where this turn's forwarded messages came from. Each new task gets them as notes."""
    sent_at: datetime | None = None
    """When the person wrote. None if the coach began this turn itself, to write a push."""
    gate: Callable[["Toolbox", list[Proposal]], Awaitable[str]] | None = None
    """In place of the turn's own. It returns what to say of calls that it holds, or else ""."""
    can_show: Callable[["Toolbox", str], Awaitable[bool]] | None = None
    """Whether a `reply` can be drawn as it was meant."""
    met: TaskList = field(init=False)
    """The tasks that the model has been shown, so that a chip can be drawn as the text streams."""
    added: list[TaskId] = field(default_factory=list)
    reply: str = ""
    """The answer that came with the last response's calls, if each did just what was asked."""
    _calls: int = 0

    def __post_init__(self) -> None:
        self.met = TaskList((), self.actor.person.list_zone)

    def meet(self, named: Iterable[Task], current: TaskList) -> None:
        self.met = current.only([*self.met.tasks.values(), *named])

    @property
    def specs(self) -> list[dict[str, Any]]:
        return offered(self.tools)

    @property
    def gated_kinds(self) -> set[Kind]:
        return {tool.writes for tool in self.tools if tool.effects and tool.writes}

    async def run(
        self, calls: Sequence[tuple[str, dict[str, Any]]], *, may_end: bool = False
    ) -> list[ToolResult]:
        """All the calls of one model response. None runs until the gate has seen them all."""
        replies = [arguments.get(REPLY) for _, arguments in calls]
        calls = [(name, {k: v for k, v in given.items() if k != REPLY}) for name, given in calls]
        checked = [await self._check(name, arguments) for name, arguments in calls]
        changes = [call for call in checked if isinstance(call, Proposal) and call.effects]
        held = await (self.gate or Toolbox._hold_if_risky)(self, changes) if changes else ""
        results = []
        for (name, arguments), call in zip(calls, checked, strict=True):
            self.emit(ToolUse(name, arguments))
            if isinstance(call, Exception):
                results.append(await self._failure(name, call, model_hears=True))
            elif held and call.effects:
                results.append(ToolResult(name, Surprise(held)))
            else:
                results.append(await self.carry_out(call, model_hears=True))
            self.emit(results[-1])
        given = "\n\n".join(dict.fromkeys(r.strip() for r in replies if isinstance(r, str))).strip()
        ends = bool(may_end and given) and all(map(self._is_as_asked, results))
        self.reply = given if ends and self.can_show and await self.can_show(self, given) else ""
        if given and not self.reply:
            results[-1] = replace(results[-1], text=results[-1].text + REPLY_NOT_SHOWN)
        return results

    async def propose(self, name: str, arguments: dict[str, Any]) -> Proposal:
        """Raises for a call that cannot work as things stand."""
        tool = self._tool(name)
        if tool is None:
            raise CoachError("That tool is not available in this turn.")
        checked = tool.arguments.model_validate(storable(arguments))
        if tool.resolve:
            checked = await tool.resolve(self, checked)
        effects = await tool.effects(self, checked) if tool.effects else ()
        return Proposal(name, checked.model_dump(mode="json", exclude_unset=True), tuple(effects))

    def split(self, call: Proposal) -> list[Proposal]:
        """One call for each effect."""
        tool = self._tool(call.tool)
        if not (tool and tool.items):
            return [call]
        return [
            Proposal(call.tool, call.arguments | {tool.items: [item]}, (effect,))
            for item, effect in zip(call.arguments[tool.items], call.effects, strict=True)
        ]

    def join(self, parts: Sequence[Proposal]) -> list[Proposal]:
        """Makes one call again of some parts of it, or none of none."""
        tool = self._tool(parts[0].tool) if parts else None
        if not (tool and tool.items):
            return list(parts)
        items = [item for part in parts for item in part.arguments[tool.items]]
        effects = tuple(effect for part in parts for effect in part.effects)
        return [Proposal(tool.name, parts[0].arguments | {tool.items: items}, effects)]

    async def carry_out(self, call: Proposal, *, model_hears: bool = False) -> ToolResult:
        """Past the gate: for a call that it has let through, or that the person has confirmed."""
        tool = self._tool(call.tool)
        assert tool is not None
        try:
            # The zone or the scope may have changed since the last call.
            person = await self.database.read(partial(directory.load, person=self.actor.person_id))
            self.actor = replace(self.actor, person=person or self.actor.person)
            checked = tool.arguments.model_validate(call.arguments)
            return ToolResult(tool.name, await tool.run(self, checked))
        except DatabaseDown:
            raise
        except Exception as error:
            return await self._failure(tool.name, error, model_hears=model_hears)

    async def _hold_if_risky(self, changes: list[Proposal]) -> str:
        is_held = await self.database.write(
            lambda db: confirmation.hold_if_risky(db, self.actor, changes, self.gated_kinds)
        )
        return confirmation.HELD if is_held else ""

    def _is_as_asked(self, result: ToolResult) -> bool:
        """What a tool that only reads has found is always news."""
        tool = self._tool(result.name)
        return bool(tool and tool.writes) and not (
            result.failed or isinstance(result.text, Surprise)
        )

    def _tool(self, name: str) -> Tool | None:
        return next((tool for tool in self.tools if tool.name == name), None)

    async def _check(self, name: str, arguments: dict[str, Any]) -> Proposal | Exception:
        self._calls += 1
        if self._calls > MAX_CALLS:
            return CoachError(f"A turn can make {MAX_CALLS} tool calls.")
        try:
            return await self.propose(name, arguments)
        except DatabaseDown:
            raise
        except Exception as error:
            return error

    async def _failure(self, name: str, error: Exception, *, model_hears: bool) -> ToolResult:
        """Puts a failed write in the receipt, and returns what the model should know."""
        if isinstance(error, ValidationError):
            faults = (f"{'.'.join(map(str, e['loc']))}: {e['msg']}" for e in error.errors()[:5])
            for_person = "The model's request was not valid."
            for_model = f"{for_person} {'; '.join(faults)}"
        else:
            for_person = for_model = explain(error)
            for_model += f" Unknown: {error.names}" if isinstance(error, UnknownTask) else ""
            # A plain refusal's remedy is for whoever wrote the arguments. Faults of the list
            # have classes of their own, and only the person can mend those.
            if model_hears and type(error) is CoachError:
                for_person = error.cause
        tool = self._tool(name)
        if tool and tool.writes and not isinstance(error, Reported):
            lead = "Unsure" if isinstance(error, StillWriting) else f"Failed ({tool.doing.lower()})"
            summary, kind = f"{lead}: {for_person}", tool.writes
            await self.database.write(
                lambda db: journal.record_failure(db, self.actor, kind, summary)
            )
        return ToolResult(name, for_model, failed=True)
