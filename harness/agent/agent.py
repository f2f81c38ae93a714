"""One turn with the model: its conversation, context, tools and cost. Runtimes do the rest."""

import asyncio
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from functools import cached_property, partial

from sqlalchemy import Connection

from harness.agent import conversations, faults, spend
from harness.agent.conversations import Conversation
from harness.agent.personal_tools import PERSONAL_TOOLS
from harness.agent.runtime import Block, Message, ModelError, Refused, Runtime, StartAfresh, Turn
from harness.agent.task_tools import FIND_TASKS, SAVE_PLAN, TASK_WRITERS
from harness.agent.toolbox import Tool, Toolbox
from harness.coaching import plans
from harness.coaching.planner import Planner
from harness.context.block import Situation, build_context
from harness.context.markup import data, element
from harness.lanes import cards
from harness.memory import memories
from harness.messages.codec import digest
from harness.messages.errors import CoachError
from harness.messages.events import AgentEvent, Rewind, TextDelta, ToolUse, Usage
from harness.messages.reply import Reply
from harness.people.person import Actor
from harness.store import journal
from harness.tasks.service import TaskService

TURN_SECONDS = 240
PUSH_SECONDS = 90
MOST_SHOWN = 5
READ_ONLY_NOTE = "\n\nTasks are read-only here: you cannot change them. Say so if you are asked to."


@dataclass(frozen=True)
class Words:
    """What the person sent, ready for the model."""

    text: str
    sent_at: datetime
    images: Sequence[Block] = ()
    sources: Sequence[str] = ()
    replying_to: Reply | None = None


class OverBudget(CoachError):
    def __init__(self, budget: float) -> None:
        super().__init__(
            f"You have reached today's limit of ${budget:.2f} for the model. It resets at "
            "midnight, your time; the owner can raise it with COACH_DAILY_BUDGET.",
            remedy="Commands, buttons, plans and reminders still work.",
        )


def available_tools(service: TaskService) -> tuple[Tool, ...]:
    writers = () if service.is_read_only else TASK_WRITERS
    return FIND_TASKS, *writers, SAVE_PLAN, *PERSONAL_TOOLS


class Agent:
    def __init__(
        self,
        runtime: Runtime,
        model: str,
        prompt: str,
        daily_budget: float | None,
        service: TaskService,
        planner: Planner,
    ) -> None:
        self.runtime = runtime
        self.model = model
        self.daily_budget = daily_budget
        self._system = prompt + READ_ONLY_NOTE * service.is_read_only
        self._service = service
        self._planner = planner
        self._database = service.lists.database
        self.tools = available_tools(service)

    async def load(self) -> None:
        """Does in advance what the first turn would otherwise wait for."""
        await self.runtime.load()
        await asyncio.to_thread(lambda: self._fingerprint)

    def toolbox(self, actor: Actor, emit: Callable[[AgentEvent], None]) -> Toolbox:
        return Toolbox(
            self.tools, replace(actor, is_model=True), self._service, self._planner, emit
        )

    async def answer(
        self, box: Toolbox, words: Words, opened: Callable[[Conversation], None]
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
            raise ModelError(
                "That is too long for the model.", remedy="Send less at once."
            ) from None

    async def compose(self, actor: Actor, brief: str) -> str:
        """The words for a push, from a turn that belongs to no conversation and changes no task."""
        said: list[str] = []

        def listen(event: AgentEvent) -> None:
            if isinstance(event, TextDelta):
                said.append(event.text)
            elif isinstance(event, ToolUse | Rewind):
                said.clear()

        async def keep_nothing(_: Sequence[Message]) -> None:
            pass

        box = self.toolbox(actor, listen)
        box.tools = (FIND_TASKS, SAVE_PLAN)
        situation = await self._database.read(partial(self._situation, actor=actor))
        situation = replace(situation, agenda=situation.plan.agenda if situation.plan else None)
        context = await build_context(actor, self._service, situation, "", None, 0)
        content = _text(context.text, element("from-the-system", data(brief)))
        charge = partial(self._charge, box)
        try:
            async with asyncio.timeout(PUSH_SECONDS):
                await self.runtime.run(
                    Turn(self._system, box, [], content, None, listen, charge, keep_nothing)
                )
        except (TimeoutError, StartAfresh):
            raise faults.unreachable() from None
        return "".join(said)

    async def _converse(
        self, box: Toolbox, words: Words, opened: Callable[[Conversation], None], *, afresh: bool
    ) -> None:
        actor = box.actor
        assert actor.surface is not None
        surface = actor.surface
        fingerprint = digest(self._fingerprint, actor.scope)

        def begin(db: Connection) -> tuple[Conversation, Situation, list[cards.Card], list[str]]:
            situation = self._situation(db, actor)
            done = journal.entries_of(db, actor.person_id, actor.key)
            return (
                conversations.open_conversation(db, actor, fingerprint, afresh=afresh),
                situation,
                cards.untold(db, actor.person_id, surface, MOST_SHOWN),
                [entry.summary for entry in done if entry.state == "done"],
            )

        conversation, situation, shown, already = await self._database.write(begin)
        opened(conversation)
        situation = replace(
            situation,
            agenda=await self._planner.agenda_at_hand(actor),
            shown=[card.reply for card in shown],
            replying_to=words.replying_to,
        )
        context = await build_context(
            actor, self._service, situation, words.text, conversation.baseline, conversation.turns
        )
        box.met = context.shown
        redone = (
            element("already-done-for-this-message", data("\n".join(already))) if already else ""
        )
        content = [
            *_text(conversation.handover, context.text),
            *words.images,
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
            Turn(self._system, box, history, content, resumes_at, box.emit, charge, store)
        )

    def _situation(self, db: Connection, actor: Actor) -> Situation:
        """Raises `OverBudget`, so that no turn begins past the day's limit."""
        today, budget = actor.now.date(), self.daily_budget
        if budget is not None and spend.total_since(db, actor, today).dollars >= budget:
            raise OverBudget(budget)
        return Situation(memories.visible(db, actor), plans.load(db, actor.person_id, today))

    async def _charge(self, box: Toolbox, usage: Usage) -> None:
        usage = spend.priced(usage, self.model)
        box.emit(usage)
        await self._database.write(partial(spend.record, actor=box.actor, usage=usage))

    @cached_property
    def _fingerprint(self) -> str:
        return digest(
            self.runtime.name, self.model, self._system, [tool.spec for tool in self.tools]
        )


def _text(*texts: str) -> list[Block]:
    return [{"type": "text", "text": text} for text in texts if text.strip()]
