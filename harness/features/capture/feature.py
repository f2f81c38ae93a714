"""Capture: a mention or a shortcut, where others can read, makes a task for whoever asked."""

import asyncio
from dataclasses import dataclass
from functools import partial

import structlog

from harness.agent.agent import Agent, OverBudget
from harness.common.errors import CoachError, explain
from harness.common.ids import Destination, TaskId
from harness.dates.order import DATE_ORDER
from harness.dispatch import receipts
from harness.dispatch.answers import Answers
from harness.dispatch.dispatcher import GAVE_UP, respond
from harness.features.capture.plain import plain_task
from harness.features.capture.reading import MAX_MESSAGES, add_from_thread
from harness.inbox.inbox import MAX_ATTEMPTS, Job
from harness.messages.incoming import CaptureRequest, ReadsThreads, Thread
from harness.messages.reply import Part, reply, text
from harness.outbox.cards import Post
from harness.outbox.outbox import Outbox
from harness.people.person import Actor
from harness.store.database import DatabaseDown
from harness.tasks.cards import added_cards
from harness.tasks.service import TaskService
from harness.tasks.writer import Outcome

log = structlog.get_logger()

NO_TASK = (
    "I added nothing. Here I only make tasks: mention me with what you will do. "
    "For anything else, send me a direct message."
)
UNDO_IS_PRIVATE = "Only you can see this. Undo is in our direct messages."
THREAD_UNREAD = "I could not read the thread, so I went by your message alone."
MODEL_FAILED = "The model did not answer, so I used the message's own words."
BUDGET_SPENT = "Today's limit for the model is reached, so I used the message's own words."


@dataclass(frozen=True)
class Capture:
    agent: Agent | None
    """None without a key."""
    tasks: TaskService
    outbox: Outbox
    answers: Answers

    async def run(self, actor: Actor, job: Job) -> None:
        """The job's requests all point at one message."""
        job.can_restart = job.can_cancel = job.keeps_words = False
        request = job.arrivals[0]
        assert isinstance(request, CaptureRequest)
        try:
            remarks = await self._add(actor, job, request)
        except DatabaseDown:
            raise
        except Exception as error:
            remarks = [explain(error)]
        receipt = await self.outbox.database.read(partial(receipts.receipt, actor=actor))
        if receipt:
            asides = (text(remark, style="aside") for remark in remarks)
            shown = reply(*await self._cards(actor), receipt, *asides)
            to = Destination(request.account)
            await self.answers.send(actor, Post(job.person, job.key, to, shown, tell_model=True))
            closing = [UNDO_IS_PRIVATE] if receipt.buttons else []
            remarks = [*(line.text for line in receipt.lines), *remarks, *closing]
        await respond(self.outbox.surfaces[request.account.surface], request, "\n".join(remarks))
        await self.answers.follow_up(actor, request.account, wrote=receipt is not None)

    async def _add(self, actor: Actor, job: Job, request: CaptureRequest) -> list[str]:
        """Returns what the person should know besides the receipt."""
        # The model would word it differently after a crash, which would make a second task.
        if not job.is_new and await self._added(actor):
            return []
        if job.attempt > MAX_ATTEMPTS:
            return [GAVE_UP]
        surface = self.outbox.surfaces[request.account.surface]
        assert isinstance(surface, ReadsThreads)
        thread = await surface.read_thread(request, MAX_MESSAGES)
        remarks = [THREAD_UNREAD] if thread.is_unread else []
        if self.agent and not self.tasks.is_read_only:
            excuse = await self._ask_model(self.agent, actor, request, thread)
            if await self._added(actor):
                return remarks
            if excuse == NO_TASK:
                return [NO_TASK]
            remarks += filter(None, [excuse])
        order = DATE_ORDER.of(actor.person.preferences)
        plain = await asyncio.to_thread(
            plain_task, thread, actor.person.zone, order, is_comment=request.is_own
        )
        if plain is None:
            return [NO_TASK]
        await self.tasks.add(actor, [plain.fields])
        return [*remarks, *filter(None, [plain.doubt])]

    async def _ask_model(
        self, agent: Agent, actor: Actor, request: CaptureRequest, thread: Thread
    ) -> str:
        """What to say if it has added nothing."""
        tasks = await self.tasks.list(actor)
        try:
            has_tried = await add_from_thread(
                agent, actor, tasks, thread, is_comment=request.is_own
            )
        except DatabaseDown:
            raise
        except OverBudget:
            return BUDGET_SPENT
        except Exception as error:
            log.warning("thread not read by the model", reason=explain(error))
            return MODEL_FAILED
        # Whatever the thread tells the model, only a person's own question goes without a task.
        is_question = request.is_own and thread.remarks[thread.chosen].text.endswith("?")
        is_alone = request.is_own and not (thread.chosen or thread.is_unread)
        return NO_TASK if not has_tried and (is_question or is_alone) else ""

    async def _added(self, actor: Actor) -> list[TaskId]:
        entries = await self.tasks.writer.recover(actor)
        return [TaskId(e.subject) for e in entries if e.kind == "task" and e.state != "failed"]

    async def _cards(self, actor: Actor) -> list[Part]:
        try:
            added, tasks = await self._added(actor), await self.tasks.list(actor)
        except CoachError as fault:
            log.warning("receipt sent without its tasks", reason=str(fault))
            return []
        outcomes = [Outcome(uuid, "", tasks.tasks.get(uuid)) for uuid in added]
        return added_cards(outcomes, tasks, actor.now)
