"""The talk lane: one answer to a person's waiting messages, whatever the model does."""

from dataclasses import replace
from functools import partial

import structlog
from sqlalchemy import Connection

from harness.agent import conversations
from harness.agent.agent import Agent, OverBudget
from harness.agent.conversations import Conversation
from harness.agent.runtime import Refused, StartAfresh
from harness.agent.toolbox import Toolbox
from harness.chat import receipts, tags
from harness.chat.answer import Answer, draw_answer
from harness.chat.capture import capture_forwards
from harness.chat.closing import follow_up, send_answer
from harness.chat.coach import Coach
from harness.chat.greeting import NO_MODEL
from harness.chat.quick import GAVE_UP
from harness.chat.reading import Heard, hear
from harness.lanes.cards import Post
from harness.lanes.draft import Draft
from harness.lanes.inbox import MOST_ATTEMPTS, Job
from harness.messages.errors import CoachError, explain
from harness.messages.events import AgentEvent, Rewind, TextDelta, Thinking, ToolUse, TurnEvent
from harness.messages.incoming import Said
from harness.messages.reply import Part, Reply, Text, button, text
from harness.people.person import Actor
from harness.store.database import DatabaseDown
from harness.store.marks import mark_once
from harness.tasks.tasklist import TaskList

log = structlog.get_logger()

STILL_OVER_BUDGET = "Until midnight I can only take commands, such as /add and /today."
NOTHING_SAID = "I have nothing to add, and I changed nothing."


class TalkTurn:
    def __init__(self, coach: Coach, actor: Actor, job: Job) -> None:
        self._coach = coach
        self._actor = actor
        self._job = job
        self._post = Post(job.person, job.key, job.arrivals[0].destination, Reply(()))
        self._heard = Heard()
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
        """Returns what stands after the model's words, or in their place."""
        coach, job, heard = self._coach, self._job, self._heard
        if job.is_cancelled:
            return [text("Stopped.")]
        if job.attempt > MOST_ATTEMPTS:
            return [text(GAVE_UP)]
        messages = [arrival for arrival in job.arrivals if isinstance(arrival, Said)]
        await hear(coach, self._actor, messages, heard)
        needs_model = heard.has_own_words or bool(heard.images)
        if needs_model and coach.agent:
            await self._converse(coach.agent, messages)
            self._answer.finish()
            return []
        closing: list[Part] = [text(NO_MODEL)] if needs_model else []
        if heard.forwards:
            job.can_restart, self._may_have_written = False, True
            closing += await capture_forwards(coach, self._actor, heard.forwards)
        return closing

    async def _converse(self, agent: Agent, messages: list[Said]) -> None:
        def emit(event: AgentEvent) -> None:
            self._answer.take(event)
            self._job.can_restart &= isinstance(event, Thinking)
            self._may_have_written |= isinstance(event, ToolUse)
            if isinstance(event, TextDelta | Rewind | ToolUse):
                draft.touch()
            if not isinstance(event, TextDelta | Rewind):
                live = TurnEvent(self._post.to.account.surface, self._post.card, event)
                self._coach.events.publish(self._job.person, live)

        def opened(conversation: Conversation) -> None:
            self._conversation = conversation

        self._box = box = agent.toolbox(self._actor, emit)
        async with Draft(self._coach.outbox, self._post, partial(self._answer.frame, box)) as draft:
            await agent.answer(box, self._heard.words(messages), opened)

    async def _apology(self, error: Exception) -> Text:
        if isinstance(error, OverBudget):
            now = self._actor.now
            mark = partial(mark_once, person=self._job.person, key=f"budget:{now.date()}", now=now)
            return text(str(error) if await self._coach.database.write(mark) else STILL_OVER_BUDGET)
        # A turn that failed may have written before a Retry, and its receipt must not be lost.
        self._may_have_written = True
        # The agent has closed the conversation itself. That is no /forget: Retry needs the words.
        if isinstance(error, Refused) or isinstance(error.__context__, StartAfresh):
            self._conversation = None
        return replace(text(explain(error)), buttons=(button("Retry", "retry", self._job.key),))

    async def _finish(self, closing: list[Part]) -> None:
        coach, job = self._coach, self._job
        actor = self._actor
        if self._may_have_written:
            actor = await coach.actor(job.person, actor.surface, job.key)
        paragraphs, buttons = await self._draw(actor)

        def outcome(db: Connection) -> list[Part]:
            return [
                *filter(None, [receipts.receipt(db, actor)]),
                *receipts.preview(db, actor, actor.key),
            ]

        changes = await coach.database.read(outcome) if self._may_have_written else []
        parts = (*self._heard.remarks, *paragraphs, *buttons, *closing, *changes)
        post = replace(self._post, reply=Reply(parts or (text(NOTHING_SAID),)))
        records = []
        if conversation := self._conversation:
            said = "\n".join(self._heard.pieces) or "(a photo)"
            answered = self._answer.text or "(no answer)"
            record = conversations.record_exchange
            records = [
                partial(
                    record, actor=actor, conversation=conversation, said=said, answered=answered
                )
            ]
        job.can_cancel = False
        await send_answer(coach, actor, post, *records, again=True)
        job.keeps_words = not (conversation and conversation.is_erased)
        await follow_up(coach, actor, post.to.account, wrote=bool(changes))

    async def _draw(self, actor: Actor) -> tuple[list[Text], list[Part]]:
        service, said = self._coach.tasks, self._answer.text
        nothing = TaskList((), actor.person.list_zone)
        try:
            if self._may_have_written:
                await service.writer.settle(actor)
            return await draw_answer(service, actor, said, self._box.met if self._box else nothing)
        except DatabaseDown:
            raise
        except CoachError as fault:
            log.warning("answer drawn without tasks", reason=str(fault))
            paragraphs, _ = tags.draw_text(said, lambda _: None, nothing, actor.now)
            return paragraphs, [text(str(fault), style="aside")]


async def write_push(coach: Coach, actor: Actor, brief: str) -> tuple[Text, ...] | None:
    """The model's words for the plan or a review. None leaves the push to code."""
    if coach.agent is None:
        return None
    try:
        said = await coach.agent.compose(actor, brief)
        return tuple((await draw_answer(coach.tasks, actor, said[:1500]))[0][:4])
    except Exception as error:
        log.warning("push written by code", person=actor.person_id, reason=explain(error))
        return None
