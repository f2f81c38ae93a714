"""A turn: one answer to a person's waiting messages, whatever the model does."""

from dataclasses import dataclass, replace
from functools import partial

import structlog
from sqlalchemy import Connection

from harness.agent import conversations, tags
from harness.agent.agent import Agent, OverBudget
from harness.agent.answer import Answer, draw_answer
from harness.agent.conversations import Conversation
from harness.agent.exchanges import plain_text
from harness.agent.forwards import capture_forwards
from harness.agent.models import is_claude
from harness.agent.runtimes.runtime import Refused, StartAfresh
from harness.agent.turn_input import InputReader, TurnInput
from harness.common.errors import CoachError, explain
from harness.dispatch import receipts
from harness.dispatch.answers import Answers
from harness.dispatch.dispatcher import GAVE_UP
from harness.dispatch.preview import preview
from harness.dispatch.tools import Toolbox
from harness.inbox.inbox import MAX_ATTEMPTS, Job
from harness.messages.events import (
    AgentEvent,
    EventHub,
    Rewind,
    TextDelta,
    Thinking,
    ToolUse,
    TurnEvent,
)
from harness.messages.incoming import IncomingMessage
from harness.messages.reply import ActionType, Part, Reply, Text, text
from harness.outbox.cards import Post
from harness.outbox.draft import Draft
from harness.outbox.outbox import Outbox
from harness.people.actors import load_actor
from harness.people.person import Actor
from harness.store.database import Database, DatabaseDown
from harness.store.flags import claim_flag
from harness.tasks.cards import added_cards
from harness.tasks.service import TaskService
from harness.tasks.tasklist import TaskList

log = structlog.get_logger()

RETRY = ActionType[str]("retry")
NO_MODEL = (
    "I have no model yet, so I can only take commands: /add, /today, /tasks, /help. To talk "
    "freely, the owner runs `coach setup` or sets ANTHROPIC_API_KEY, then restarts me."
)
STILL_OVER_BUDGET = "Until midnight I can only take commands, such as /add and /today."
NOTHING_SAID = "I have nothing to add, and I changed nothing."


@dataclass(frozen=True)
class TurnRunner:
    agent: Agent | None
    """None without a key."""
    database: Database
    input_reader: InputReader
    tasks: TaskService
    outbox: Outbox
    answers: Answers
    events: EventHub

    async def run(self, actor: Actor, job: Job) -> None:
        await _Turn(self, actor, job).run()


class _Turn:
    def __init__(self, runner: TurnRunner, actor: Actor, job: Job) -> None:
        self._runner = runner
        self._database = runner.database
        self._actor = actor
        self._job = job
        self._post = Post(job.person, job.key, job.arrivals[0].destination, Reply(()))
        self._given = TurnInput(takes_scans=bool(runner.agent and is_claude(runner.agent.model)))
        self._answer = Answer()
        self._box: Toolbox | None = None
        self._conversation: Conversation | None = None
        self._may_have_written = job.is_cancelled or not job.is_new

    async def run(self) -> None:
        try:
            closing = await self._work()
        except DatabaseDown:
            raise
        except Exception as error:
            closing = [await self._apology(error)]
        self._job.can_restart = False
        await self._finish(closing)

    async def _work(self) -> list[Part]:
        """Returns the parts that follow the model's text, or replace it."""
        runner, job, given = self._runner, self._job, self._given
        if job.is_cancelled:
            return [text("Stopped.")]
        if job.attempt > MAX_ATTEMPTS:
            return [text(GAVE_UP)]
        messages = [arrival for arrival in job.arrivals if isinstance(arrival, IncomingMessage)]
        await runner.input_reader.read(self._actor, messages, given)
        needs_model = given.has_own_words or bool(given.images or given.files)
        if needs_model and runner.agent:
            await self._converse(runner.agent, messages)
            self._answer.finish()
            return []
        closing: list[Part] = [text(NO_MODEL)] if needs_model else []
        if given.forwards:
            job.can_restart, self._may_have_written = False, True
            closing += await capture_forwards(runner.tasks, self._actor, given.forwards)
        return closing

    async def _converse(self, agent: Agent, messages: list[IncomingMessage]) -> None:
        def emit(event: AgentEvent) -> None:
            self._answer.take(event)
            self._job.can_restart &= isinstance(event, Thinking)
            self._may_have_written |= isinstance(event, ToolUse)
            if isinstance(event, TextDelta | Rewind | ToolUse):
                draft.touch()
            if not isinstance(event, TextDelta | Rewind):
                live = TurnEvent(self._post.to.account.surface, self._post.card, event)
                self._runner.events.publish(self._job.person, live)

        def opened(conversation: Conversation) -> None:
            self._conversation = conversation

        self._box = box = agent.toolbox(self._actor, emit)
        async with Draft(
            self._runner.outbox, self._post, partial(self._answer.frame, box)
        ) as draft:
            await agent.answer(box, self._given.words(messages), opened)

    async def _apology(self, error: Exception) -> Text:
        if isinstance(error, OverBudget):
            now = self._actor.now
            claim = partial(
                claim_flag, person=self._job.person, key=f"budget:{now.date()}", now=now
            )
            return text(str(error) if await self._database.write(claim) else STILL_OVER_BUDGET)
        # A turn that failed may have written before a Retry, and its receipt must not be lost.
        self._may_have_written = True
        # The agent has closed the conversation itself. That is no /forget: Retry needs the words.
        if isinstance(error, Refused) or isinstance(error.__context__, StartAfresh):
            self._conversation = None
        self._job.keeps_files = True
        return replace(text(explain(error)), buttons=(RETRY.button("Retry", self._job.key),))

    async def _finish(self, closing: list[Part]) -> None:
        answers, job = self._runner.answers, self._job
        actor = self._actor
        if self._may_have_written:
            actor = await load_actor(
                self._database, actor.clock, job.person, actor.surface, job.key
            )
        paragraphs, buttons = await self._draw(actor)

        def outcome(db: Connection) -> list[Part]:
            return [
                *filter(None, [receipts.receipt(db, actor)]),
                *preview(db, actor, actor.key),
            ]

        changes = await self._database.read(outcome) if self._may_have_written else []
        parts = (*self._given.remarks, *paragraphs, *buttons, *closing, *changes)
        post = replace(self._post, reply=Reply(parts or (text(NOTHING_SAID),)))
        # The model did not see this through, so its next turn learns what came of it.
        post = replace(post, tell_model=bool(self._given.remarks or changes) and self._box is None)
        records = []
        if conversation := self._conversation:
            asked = self._given.summary()
            answered = self._answer.text or "(no answer)"
            record = partial(conversations.record_exchange, actor=actor, conversation=conversation)
            records = [
                partial(record, asked=asked, answered=answered, shown=plain_text(paragraphs))
            ]
        job.can_cancel = False
        await answers.send(actor, post, *records, again=True)
        job.keeps_words = not (conversation and conversation.is_erased)
        await answers.follow_up(actor, post.to.account, wrote=bool(changes))

    async def _draw(self, actor: Actor) -> tuple[list[Text], list[Part]]:
        service, answer = self._runner.tasks, self._answer.text
        nothing = TaskList((), actor.person.list_zone)
        try:
            if self._may_have_written:
                await service.writer.recover(actor)
            met = self._box.met if self._box else nothing
            paragraphs, buttons = await draw_answer(service, actor, answer, met)
            # An answer that came with its call cannot name what that call added.
            named = {chip.uuid for chip in Reply(tuple(paragraphs)).chips()}
            new = [uuid for uuid in (self._box.added if self._box else ()) if uuid not in named]
            added = added_cards([met.tasks.get(uuid) for uuid in new], met, actor.now)
            return paragraphs, [*added, *buttons]
        except CoachError as fault:
            log.warning("answer drawn without tasks", reason=str(fault))
            paragraphs, _ = tags.draw_text(answer, lambda _: None, nothing, actor.now)
            return paragraphs, [text(str(fault), style="aside")]
