"""Running another agent's tool calls through the same service, journal and gate as the model's."""

import asyncio
from collections import defaultdict
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import structlog

from harness.agent.context.markup import data, element
from harness.common.background import Background
from harness.common.errors import CoachError
from harness.common.ids import Destination, PersonId, SurfaceName
from harness.dispatch import other_agents, undo
from harness.dispatch.answers import Answers
from harness.dispatch.tools import Tool, Toolbox
from harness.features.mcp import previews, turns
from harness.features.mcp.toolset import Toolset
from harness.features.mcp.turns import Turn
from harness.messages.events import EventHub, TaskwarriorUpdated, ToolResult
from harness.messages.reply import reply
from harness.outbox.cards import Post
from harness.outbox.outbox import Outbox
from harness.people.actors import load_actor
from harness.people.person import MCP, Actor
from harness.store import journal
from harness.tasks.service import TaskService

log = structlog.get_logger()

READ_ONLY = "It is in read-only mode, so it cannot change tasks: COACH_READ_ONLY is on."
NOT_UNDONE = (
    "Nothing was undone, since a preview is waiting for the person. Ask them to tap Cancel under "
    "it, or Undo under the receipt for what was already changed."
)
NOT_RUNNING = (
    "The coach is not running, so its receipts, previews and reminders reach the person only "
    "once `coach run` or `coach chat` is started."
)


@dataclass(frozen=True)
class Grant:
    """What the settings of one `coach mcp` allow."""

    with_private: bool
    is_read_only: bool


@dataclass(frozen=True)
class Call:
    id: str
    """SESSION/NUMBER. The same when a call is sent again, so that it is done once."""
    client: str
    tool: str
    arguments: dict[str, Any]


class NoSuchTool(CoachError):
    pass


class Gateway:
    def __init__(
        self,
        toolset: Toolset,
        tasks: TaskService,
        outbox: Outbox,
        answers: Answers,
        events: EventHub,
        page: SurfaceName,
    ) -> None:
        self.background = Background()
        self.is_closing = False
        self._toolset = toolset
        self._tasks = tasks
        self._read_only_tasks = TaskService(tasks.lists, is_read_only=True)
        self._outbox = outbox
        self._database = outbox.database
        self._answers = answers
        self._events = events
        self._page = page
        self._locks: defaultdict[PersonId, asyncio.Lock] = defaultdict(asyncio.Lock)

    def tools(self, grant: Grant) -> list[Tool]:
        is_read_only = self._service(grant).is_read_only
        tools = self._toolset.tools(with_private=grant.with_private)
        return [tool for tool in tools if not (is_read_only and tool.writes == "task")]

    async def call(self, person: PersonId, grant: Grant, call: Call) -> tuple[ToolResult, str]:
        """The result, and the time. A caller that goes away does not cut it short."""

        async def attempt() -> tuple[ToolResult, str]:
            # One at a time, or two clients could each pass the gate on the same count.
            async with self._locks[person]:
                return await self._call(person, grant, call)

        return await self.background.complete(attempt)

    async def on_wake(self, actor: Actor) -> None:
        """Sends a receipt that a crash or a fault kept back."""
        if await self._database.read(partial(turns.owed, actor=actor)):
            async with self._locks[actor.person_id]:
                await self._settle(actor)

    async def close(self, grace_seconds: float) -> None:
        """A call that is cut short is sent again, to whoever serves next."""
        self.is_closing = True
        try:
            await asyncio.wait_for(self.background.join(), grace_seconds)
        except TimeoutError:
            await self.background.stop()

    def _service(self, grant: Grant) -> TaskService:
        return self._read_only_tasks if grant.is_read_only else self._tasks

    async def _call(self, person: PersonId, grant: Grant, call: Call) -> tuple[ToolResult, str]:
        tools = self.tools(grant)
        if not (tool := next((each for each in tools if each.name == call.tool), None)):
            missing = f"The coach offers no tool named {call.tool[:80]}."
            if self._service(grant).is_read_only:
                raise CoachError(missing, remedy=READ_ONLY)
            raise NoSuchTool(missing)
        key = other_agents.CALL + call.id
        actor = await load_actor(self._database, self._outbox.clock, person, MCP, key)
        actor = replace(actor, is_model=True)
        box = Toolbox(tools, actor, self._database, self._service(grant), sent_at=actor.now)
        if tool.writes:
            result = await self._write(box, tool, call)
        else:
            (result,) = await box.run([(call.tool, call.arguments)])
        now, zone = actor.now, actor.person.preferences.zone
        stamp = now.isoformat(timespec="seconds")
        return result, element("current-time", stamp, day=f"{now:%A}", zone=zone)

    async def _write(self, box: Toolbox, tool: Tool, call: Call) -> ToolResult:
        # What an Undo writes is no part of the turn: the receipt strikes out what it took back.
        if tool.writes != undo.KIND:
            places = turns.places(box.actor.person, self._outbox, self._page)
            turn = await self._database.write(
                lambda db: turns.join(db, box.actor, call.id, call.client, places)
            )
            box.actor = replace(box.actor, key=turn.key + call.id)
            box.gate = partial(previews.hold_if_risky, self._outbox, self._page, turn, places)
        elif await self._database.read(partial(turns.is_waiting, actor=box.actor)):
            # The agent most likely means the call that was held, and would lose the one before it.
            return ToolResult(tool.name, NOT_UNDONE, failed=True)
        actor = box.actor
        # The gate must count a write that a crash left open.
        earlier = await self._tasks.writer.recover(actor)
        (result,) = await box.run([(call.tool, call.arguments)])
        notes = [] if self._outbox.surfaces or result.failed else [NOT_RUNNING]
        # A filter no longer matches what the first run changed, so the result may lack that.
        lines = (entry.summary for entry in earlier if entry.state == "done")
        if made := [line for line in lines if data(line) not in result.text]:
            notes += ["This call was run twice, across a restart. The first run made:", *made]
        try:
            await self._settle(actor)
            await self._show(actor)
        except CoachError as fault:
            log.warning("receipt postponed", person=actor.person_id, reason=str(fault))
        return replace(result, text="\n".join([result.text, *map(data, notes)]))

    async def _show(self, actor: Actor) -> None:
        """The task service redraws what shows a task. This is for the other views."""
        entries = await self._database.read(
            lambda db: journal.entries_of(db, actor.person_id, actor.key)
        )
        for chosen in [entry.subject for entry in entries if entry.step == undo.CHOSEN]:
            read = partial(journal.entries_of, person=actor.person_id, key=chosen)
            entries += await self._database.read(read)
        if others := [e for e in entries if e.kind != "task" and e.state != "failed"]:
            await self._answers.redraw_views(actor, others)
            self._events.publish(actor.person_id, TaskwarriorUpdated())

    async def _settle(self, actor: Actor) -> None:
        await self._tasks.writer.recover(actor)
        for turn in await self._database.read(partial(turns.owed, actor=actor)):
            await self._send_receipt(actor, turn)
            await self._database.write(partial(turns.settle, actor=actor, turn=turn))

    async def _send_receipt(self, actor: Actor, turn: Turn) -> None:
        """To the best place, and to the next only for changes that the first may not see."""
        entries = await self._database.read(lambda db: other_agents.changes_of(db, actor, turn.key))
        untold = [entry for entry in entries if entry.summary]
        for place in turn.places:
            viewer = replace(actor, surface=place.surface)
            seen = {entry.id for entry in other_agents.seen_within(viewer.scope, entries)}
            unseen = [entry for entry in untold if entry.id not in seen]
            if len(unseen) < len(untold):
                parts = await other_agents.draw_receipt(self._tasks, viewer, turn.key, entries)
                shown = reply(turn.heading("Changed"), *parts)
                post = Post(
                    actor.person_id, f"{turn.key}{place}", Destination(place), shown, "push"
                )
                await self._outbox.post(replace(post, silent=True, tell_model=True), replace=True)
            untold = unseen
