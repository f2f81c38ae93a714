"""One turn with the model: its conversation, context, tools and cost. Runtimes do the rest."""

import asyncio
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from functools import cached_property, partial

from sqlalchemy import Connection

from harness.agent import conversations, spend
from harness.agent.answer import names_real_tasks
from harness.agent.cache import NONE, SHORT, Lives
from harness.agent.context.block import Occasion, build_context
from harness.agent.context.markup import data, element
from harness.agent.conversations import Conversation
from harness.agent.models import is_claude
from harness.agent.runtimes import faults
from harness.agent.runtimes.runtime import (
    Block,
    Message,
    Refused,
    Runtime,
    RuntimeInput,
    StartAfresh,
)
from harness.common.codec import digest
from harness.common.errors import CoachError
from harness.common.in_order import InOrder
from harness.dispatch.feature import Registry
from harness.dispatch.tools import Tool, Toolbox
from harness.messages.events import AgentEvent, Rewind, TextDelta, ToolUse, Usage
from harness.messages.reply import Reply
from harness.outbox import cards
from harness.people.person import Actor
from harness.store import journal
from harness.store.database import Database
from harness.tasks.service import TaskService
from harness.taskwarrior.records import Record

TURN_SECONDS = 240
PUSH_SECONDS = 90
CONTEXT_SECONDS = 0.1
"""More than most turns take to gather their context."""
MAX_SHOWN = 5
READ_ONLY_NOTE = "\n\nTasks are read-only here: you cannot change them. Say so if you are asked to."


@dataclass(frozen=True)
class UserMessage:
    """What the person sent, ready for the model."""

    text: str
    sent_at: datetime
    attachments: Sequence[Block] = ()
    """Its files and pictures."""
    sources: Sequence[str] = ()
    replying_to: Reply | None = None


@dataclass(frozen=True)
class Brief:
    """What the model is asked to write in a push."""

    instructions: str
    facts: str = ""
    """Escaped elements. They stand apart from the instructions, since they hold people's text."""
    is_read_only: bool = False
    """Without even the writing tools that a push may have."""
    seconds: float | None = None


class OverBudget(CoachError):
    def __init__(self, budget: float) -> None:
        super().__init__(
            f"You have reached today's limit of ${budget:.2f} for the model. It resets at "
            "midnight, your time; the owner can raise it with COACH_DAILY_BUDGET.",
            remedy="Commands, buttons, plans and reminders still work.",
        )


class Agent:
    def __init__(
        self,
        runtime: Runtime,
        model: str,
        prompt: str,
        daily_budget: float | None,
        features: Registry,
        database: Database,
        tasks: TaskService,
    ) -> None:
        self.runtime = runtime
        self.model = model
        self.daily_budget = daily_budget
        self._system = prompt + READ_ONLY_NOTE * tasks.is_read_only
        self._features = features
        self._database = database
        self._tasks = tasks
        self._ran_alone_at: dict[str, datetime] = {}
        """By system prompt."""
        self._in_order = InOrder(CONTEXT_SECONDS)

    async def load(self) -> None:
        """Does in advance what the first turn would otherwise wait for."""
        await self.runtime.load()
        await asyncio.to_thread(lambda: self._fingerprint)

    def toolbox(self, actor: Actor, emit: Callable[[AgentEvent], None]) -> Toolbox:
        as_model = replace(actor, is_model=True)
        return Toolbox(
            self._features.tools,
            as_model,
            self._database,
            self._tasks,
            emit,
            can_show=names_real_tasks,
        )

    async def answer(
        self, box: Toolbox, words: UserMessage, opened: Callable[[Conversation], None]
    ) -> None:
        """Raises `CoachError`, after which the next message works."""
        box.sources, box.sent_at = words.sources, words.sent_at
        try:
            async with asyncio.timeout(TURN_SECONDS):
                try:
                    await self._converse(box, words, opened, afresh=False)
                except StartAfresh:
                    box.emit(Rewind())
                    await self._converse(box, words, opened, afresh=True)
        except TimeoutError:
            raise faults.unreachable() from None
        except (Refused, StartAfresh) as fault:
            await self._database.write(partial(conversations.close, actor=box.actor))
            if isinstance(fault, Refused):
                raise
            raise faults.failed_afresh(fault) from None

    async def compose(self, actor: Actor, brief: Brief) -> str:
        """The words for a push, from a turn that belongs to no conversation and changes no task."""
        chunks: list[str] = []

        def listen(event: AgentEvent) -> None:
            if isinstance(event, TextDelta):
                chunks.append(event.text)
            elif isinstance(event, ToolUse | Rewind):
                chunks.clear()

        box = self.toolbox(actor, listen)
        box.tools = [tool for tool in box.tools if tool.in_pushes]
        if brief.is_read_only:
            box.tools = [tool for tool in box.tools if not tool.writes]
        await self._database.read(partial(self._check_budget, actor=actor))
        context = await build_context(actor, self._features, self._tasks, Occasion(""))
        content = _text(
            context.text, brief.facts, element("from-the-system", data(brief.instructions))
        )
        await self._run_alone(self._system, box, content, brief.seconds or PUSH_SECONDS)
        return "".join(chunks)

    async def act(
        self, actor: Actor, prompt: str, tools: Sequence[Tool], facts: str, seconds: float
    ) -> bool:
        """A turn that knows only `facts` and has only `tools`. Returns whether it called any."""
        events: list[AgentEvent] = []
        box = self.toolbox(actor, events.append)
        box.tools = tools
        await self._database.read(partial(self._check_budget, actor=actor))
        await self._run_alone(prompt, box, _text(facts), seconds)
        return any(isinstance(event, ToolUse) for event in events)

    async def _run_alone(
        self, system: str, box: Toolbox, content: list[Block], seconds: float
    ) -> None:
        """Outside any conversation: nothing of it is stored."""

        async def keep_nothing(_: Sequence[Message]) -> None:
            pass

        charge, now = partial(self._charge, box), box.actor.now
        # Only when many people's pushes fall together is such a prompt soon sent again.
        last, self._ran_alone_at[system] = self._ran_alone_at.get(system), now
        lives = Lives(fixed=SHORT if last and abs(now - last) < SHORT else NONE)
        try:
            async with asyncio.timeout(seconds):
                await self.runtime.run(
                    RuntimeInput(
                        system, box, [], content, None, box.emit, charge, keep_nothing, lives
                    )
                )
        except (TimeoutError, StartAfresh):
            raise faults.unreachable() from None

    async def _converse(
        self,
        box: Toolbox,
        words: UserMessage,
        opened: Callable[[Conversation], None],
        *,
        afresh: bool,
    ) -> None:
        actor = box.actor
        assert actor.surface is not None
        surface = actor.surface
        fingerprint = digest(self._fingerprint, actor.scope)

        def begin(db: Connection) -> tuple[Conversation, list[cards.Card], list[Record], list[str]]:
            self._check_budget(db, actor)
            done = journal.entries_of(db, actor.person_id, actor.key)
            current = conversations.open_conversation(
                db, actor, fingerprint, afresh=afresh, is_cached=is_claude(self.model)
            )
            untold = cards.untold(db, actor.person_id, surface, MAX_SHOWN)
            return (
                current,
                untold,
                conversations.tasks_written(db, actor, current, with_shown=bool(untold)),
                [entry.summary for entry in done if entry.state == "done"],
            )

        async with self._in_order.place():
            conversation, shown, written, already = await self._database.write(begin)
            opened(conversation)
            seen = [card.reply for card in shown]
            attached = [block.get("text", "") for block in words.attachments]
            occasion = Occasion(
                words.text, seen, words.replying_to, conversation.handover.tasks, attached, written
            )
            context = await build_context(
                actor,
                self._features,
                self._tasks,
                occasion,
                conversation.baseline,
                conversation.turns,
            )
        box.met = context.shown
        redone = (
            element("already-done-for-this-message", data("\n".join(already))) if already else ""
        )
        content = [
            *_text(conversation.handover.text, context.text),
            *words.attachments,
            *_text(words.text, redone),
        ]
        is_received = conversation.resumes_at is not None

        async def store(messages: Sequence[Message]) -> None:
            nonlocal is_received
            is_first, is_received = not is_received, True

            def append(db: Connection) -> None:
                conversations.append(db, actor, conversation, messages)
                if is_first:
                    conversations.note_received(db, conversation, context.baseline)
                if is_first and shown:
                    cards.mark_told(db, actor.person_id, surface, shown[-1].number)

            await self._database.write(append)

        history, resumes_at = conversation.history, conversation.resumes_at
        charge = partial(self._charge, box)
        await self.runtime.run(
            RuntimeInput(
                self._system,
                box,
                history,
                content,
                resumes_at,
                box.emit,
                charge,
                store,
                conversation.cache,
            )
        )

    def _check_budget(self, db: Connection, actor: Actor) -> None:
        """Raises `OverBudget`, so that no turn begins past the day's limit."""
        today, budget = actor.now.date(), self.daily_budget
        if budget is not None and spend.total_since(db, actor, today).dollars >= budget:
            raise OverBudget(budget)

    async def _charge(self, box: Toolbox, usage: Usage) -> None:
        usage = spend.priced(usage, self.model)
        box.emit(usage)
        await self._database.write(partial(spend.record, actor=box.actor, usage=usage))

    @cached_property
    def _fingerprint(self) -> str:
        return digest(
            self.runtime.name,
            self.model,
            self._system,
            [tool.spec for tool in self._features.tools],
        )


def _text(*texts: str) -> list[Block]:
    return [{"type": "text", "text": text} for text in texts if text.strip()]
