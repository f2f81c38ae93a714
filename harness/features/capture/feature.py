"""Capture: a mention or a shortcut, where others can read, makes a task for whoever asked."""

import asyncio
from dataclasses import dataclass
from functools import partial
from urllib.parse import urlsplit

import structlog

from harness.agent.agent import Agent, OverBudget
from harness.common.errors import CoachError, explain
from harness.common.ids import Destination, TaskId
from harness.dates.order import order_of
from harness.dispatch import receipts
from harness.dispatch.answers import Answers
from harness.dispatch.dispatcher import GAVE_UP, respond
from harness.features.capture.plain import plain_task
from harness.features.capture.reading import (
    MAX_MESSAGES,
    MAX_TASKS,
    Earlier,
    add_from_thread,
    finish_interrupted,
    name_of,
)
from harness.inbox.inbox import MAX_ATTEMPTS, Job
from harness.messages.incoming import CaptureRequest, ReadsThreads, Thread
from harness.messages.reply import Part, reply, text
from harness.outbox.cards import Post
from harness.outbox.outbox import Outbox
from harness.people.person import Actor
from harness.store.database import DatabaseDown
from harness.tasks.cards import added_cards
from harness.tasks.describe import quoted
from harness.tasks.service import TaskService
from harness.tasks.task import Task
from harness.tasks.tasklist import TaskList

log = structlog.get_logger()

ADDED_NOTHING = "I added nothing."
NO_TASK = (
    f"{ADDED_NOTHING} Here I only make tasks: mention me with what you will do. "
    "For anything else, send me a direct message."
)
ALREADY_THERE = "{} is already on your list. To change it, send me a direct message."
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
        """The job's requests all point at one message. The last has its newest words."""
        job.can_restart = job.can_cancel = job.keeps_words = False
        request = job.arrivals[-1]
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
        if not job.is_new:
            # Asked again, the model would word it differently, which would make a second task.
            if job.attempt <= MAX_ATTEMPTS:
                await finish_interrupted(self.outbox.database, self.tasks, actor)
            if await self._added(actor):
                return []
        if job.attempt > MAX_ATTEMPTS:
            return [GAVE_UP]
        surface = self.outbox.surfaces[request.account.surface]
        assert isinstance(surface, ReadsThreads)
        thread = await surface.read_thread(request, MAX_MESSAGES)
        tasks = await self.tasks.list_of(actor)
        earlier = Earlier(_linking_to(tasks, *thread.link_marks))
        # By the path alone: a message's link gains a query once it has replies.
        if made := _linking_to(tasks, urlsplit(thread.link).path):
            return _already_there(made[:1])
        remarks = [THREAD_UNREAD] if thread.is_unread else []
        sees_no_task = False
        if self.agent and not self.tasks.is_read_only:
            excuse = await self._ask_model(self.agent, actor, tasks, request, thread, earlier)
            if await self._added(actor) or earlier.asked_again:
                return [*remarks, *_already_there(earlier.asked_again)]
            sees_no_task = excuse is None
            remarks += filter(None, [excuse])
        zone, order = actor.person.zone, order_of(actor)
        plain = await asyncio.to_thread(
            plain_task, thread, zone, order, is_comment=request.is_own, name=name_of(actor)
        )
        if plain and sees_no_task and request.is_own and earlier.tasks:
            return [ADDED_NOTHING, *_already_there(earlier.tasks[:MAX_TASKS])]
        # Whatever a thread tells the model, the shortcut and "I'll take this" make a task.
        if plain is None or (sees_no_task and plain.is_in_own_words):
            return [NO_TASK]
        if earlier.has(plain.fields.description or ""):
            return _already_there(earlier.asked_again)
        await self.tasks.add(actor, [plain.fields])
        return [*remarks, *filter(None, [plain.doubt])]

    async def _ask_model(
        self,
        agent: Agent,
        actor: Actor,
        tasks: TaskList,
        request: CaptureRequest,
        thread: Thread,
        earlier: Earlier,
    ) -> str | None:
        """What to say if it has added nothing. None if it saw nothing to add."""
        try:
            has_tried = await add_from_thread(
                agent, actor, tasks, thread, earlier, is_comment=request.is_own
            )
        except DatabaseDown:
            raise
        except OverBudget:
            return BUDGET_SPENT
        except Exception as error:
            log.warning("thread not read by the model", reason=explain(error))
            return MODEL_FAILED
        return "" if has_tried else None

    async def _added(self, actor: Actor) -> list[TaskId]:
        entries = await self.tasks.writer.recover(actor)
        return [TaskId(e.subject) for e in entries if e.kind == "task" and e.state != "failed"]

    async def _cards(self, actor: Actor) -> list[Part]:
        try:
            added, tasks = await self._added(actor), await self.tasks.list_of(actor)
        except CoachError as fault:
            log.warning("receipt sent without its tasks", reason=str(fault))
            return []
        return added_cards([tasks.tasks.get(uuid) for uuid in added], tasks, actor.now)


def _linking_to(tasks: TaskList, *marks: str) -> list[Task]:
    return [
        task
        for task in tasks.open
        if any(mark and mark in note for note in task.notes for mark in marks)
    ]


def _already_there(tasks: list[Task]) -> list[str]:
    return [ALREADY_THERE.format(quoted(task)) for task in tasks]
