"""Running commands and taps, which never wait for the model."""

import asyncio
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import TypeVar

import structlog
from sqlalchemy import Connection

from harness.common.background import Background
from harness.common.errors import CoachError, explain
from harness.common.ids import CardId
from harness.dispatch import receipts
from harness.dispatch.answers import Answers
from harness.dispatch.commands import COMMAND, run_command, without_secrets
from harness.dispatch.feature import Registry
from harness.dispatch.redraw import Redrawer
from harness.dispatch.request import CardEdit, Request, Result, Toast
from harness.inbox.inbox import MAX_ATTEMPTS, Job
from harness.messages.incoming import ButtonPress, Incoming, IncomingMessage
from harness.messages.more import MORE, MORE_ACTIONS
from harness.messages.reply import Action, Receipt, ReceiptLine, Reply, reply
from harness.messages.surface import Surface, SurfaceError
from harness.outbox import cards
from harness.outbox.cards import Card, Post
from harness.outbox.outbox import Outbox
from harness.people import directory
from harness.people.person import Actor
from harness.store import journal
from harness.store.database import Database, DatabaseDown
from harness.tasks.service import TaskService

T = TypeVar("T")
log = structlog.get_logger()

ACKNOWLEDGE_WITHIN = 0.7
"""Seconds. A tap is usually done sooner, and its one acknowledgement can then say how it went."""
CARD_RECEIPTS = 10
PANEL_RECEIPTS = 3
"""The panel must stay one message. /undo reaches the taps before those."""
TOO_OLD = "That message is too old for its buttons to work. /tasks shows your tasks afresh."
GAVE_UP = "I stopped several times while working on that, so I have given up on it. Try it again."


class DryRun(Request):
    """A tap whose write outlived a crash. It runs again only to learn how its card changes."""

    async def write(self, work: Callable[[Connection, Actor], T]) -> T:
        def rolled_back(db: Connection, actor: Actor) -> T:
            with db.begin_nested() as savepoint:
                result = work(db, actor)
                savepoint.rollback()
            return result

        return await super().write(rolled_back)


class Dispatcher:
    def __init__(
        self,
        features: Registry,
        database: Database,
        tasks: TaskService,
        outbox: Outbox,
        redrawer: Redrawer,
        answers: Answers,
    ) -> None:
        self.background = Background()
        self._features = features
        self._database = database
        self._tasks = tasks
        self._outbox = outbox
        self._redrawer = redrawer
        self._answers = answers

    async def run(self, actor: Actor, job: Job) -> None:
        arrival = job.arrivals[0]
        surface = self._outbox.surfaces[arrival.account.surface]
        request = Request(actor, arrival, surface, self._database, self._tasks)
        with self._outbox.holding_redraws(arrival.account):
            done = await self._recover(request) if job.attempt > 1 else set()
            if job.attempt > MAX_ATTEMPTS:
                wrote = await self._answer(request, reply(GAVE_UP))
            elif isinstance(arrival, ButtonPress):
                wrote = await self._tap(request, arrival, done)
            elif isinstance(arrival, IncomingMessage):
                if surface.platform.replays_messages and COMMAND.fullmatch(arrival.text):
                    job.kept = replace(arrival, text=without_secrets(self._features, arrival.text))
                wrote = await self._message(request, arrival, done)
            else:
                for show_panel in self._features.on_panel_opened:
                    await show_panel(request)
                return
        await self._answers.follow_up(actor, arrival.account, wrote=wrote)

    async def _recover(self, request: Request) -> set[journal.Kind]:
        """What an earlier attempt has written. The task service repeats none of its own writes."""
        try:
            await request.tasks.writer.recover(request.actor)
        except CoachError as fault:
            log.warning("interrupted write still open", reason=str(fault))
        entries = await request.read(lambda db, who: journal.entries_of(db, who.person_id, who.key))
        return {entry.kind for entry in entries if entry.state == "done"}

    async def _message(
        self, request: Request, message: IncomingMessage, done: set[journal.Kind]
    ) -> bool:
        command = COMMAND.fullmatch(message.text)
        name = command[1].lower() if command else ""
        known = self._features.command(name)
        if done and known and not known.is_repeatable:
            return await self._answer(request, reply())
        result: Result
        try:
            if message.edited:
                raise CoachError(
                    "Editing a command does not run it again.", remedy="Send a new one."
                )
            if command:
                result = await run_command(self._features, request, name, command[2] or "")
            else:
                result = await self._reply_to_prompt(request, message)
        except DatabaseDown:
            raise
        except Exception as error:
            result = reply(explain(error))
        if isinstance(result, Toast):
            result = reply(result.text)
        shown = result if isinstance(result, Reply) else reply()
        return await self._answer(
            request,
            shown,
            tell_model=known.tells_model if known else any(shown.chips()),
            is_secret=bool(known and known.is_secret),
        )

    async def _reply_to_prompt(self, request: Request, message: IncomingMessage) -> Result:
        card = await request.read(lambda db, _: cards.prompt_answered_by(db, message))
        if card is None or card.reply.on_reply is None:
            raise CoachError("That question is no longer open.")
        typed = replace(request, values={"text": message.text})
        try:
            return await self._features.run_action(typed, card.reply.on_reply)
        except CoachError as refusal:
            # The refusal takes the prompt's place, or their next try would go to the model.
            return replace(reply(explain(refusal)), on_reply=card.reply.on_reply)

    async def _answer(
        self, request: Request, shown: Reply, *, tell_model: bool = False, is_secret: bool = False
    ) -> bool:
        """Sends it with its receipt, and returns whether anything was written."""
        arrival = request.arrival
        receipt = await request.read(receipts.receipt)
        # Joining accounts may just have made this account another person's.
        person = await request.read(lambda db, _: directory.with_account(db, arrival.account))
        actor = replace(request.actor, person=person or request.actor.person)
        whole = replace(shown, parts=(*shown.parts, *filter(None, [receipt])))
        post = Post(actor.person_id, actor.key, arrival.destination, whole, is_secret=is_secret)
        post = replace(post, tell_model=tell_model or receipt is not None)
        # A control of the page taps the very card that its answer takes.
        await self._answers.send(
            actor, post, again=bool(request.card and request.card.id == post.card)
        )
        return receipt is not None

    async def _tap(self, request: Request, tap: ButtonPress, done: set[journal.Kind]) -> bool:
        card_id, _, action_id = tap.button.partition(".")
        card = await request.read(lambda db, _: cards.load(db, CardId(card_id)))
        is_theirs = (
            card and card.person == request.actor.person_id and card.to.account == tap.account
        )
        action = (MORE_ACTIONS | card.actions).get(action_id) if card and is_theirs else None
        if card is None or action is None:
            is_gone = card is None or is_theirs
            await respond(request.surface, tap, TOO_OLD if is_gone else "That button is not yours.")
            return False
        request = replace(request, card=card, values=tap.values)
        work = asyncio.ensure_future(self._carry_out(request, card, action, done))
        try:
            is_late = bool((await asyncio.wait([work], timeout=ACKNOWLEDGE_WITHIN))[1])
            if is_late:
                await respond(request.surface, tap, "")
            notice, wrote = await work
        finally:
            work.cancel()
        # A toast holds little, and a submitted form has nothing left to show one on.
        is_message = bool(notice) and (is_late or len(notice) > 180 or tap.values is not None)
        if is_message:
            post = Post(card.person, f"notice:{tap.key}", tap.destination, reply(notice))
            await self._outbox.post(post)
        if not is_late:
            self.background.start(respond(request.surface, tap, "" if is_message else notice))
        return wrote

    async def _carry_out(
        self, request: Request, card: Card, action: Action, done: set[journal.Kind]
    ) -> tuple[str, bool]:
        """Returns the text of its toast, and whether anything was written."""
        result: Result
        acting = DryRun(**vars(request)) if done - {"task"} else request
        try:
            result = await self._features.run_action(acting, action)
        except DatabaseDown:
            raise
        except Exception as error:
            result = Toast(explain(error) + _typed(request.values))
        if acting is not request and isinstance(result, Toast):
            result = None  # It would object to its own earlier work, which the receipt reports.
        shown = card.reply.view
        view = self._features.view(shown.name) if shown else None
        if shown and view and (on_tap := view.on_tap) and action.name != MORE.name:
            await request.write(lambda db, who: on_tap(db, who, *shown.args))
        if isinstance(result, Reply):
            if card.reply.more:
                await self._outbox.revise({card.id: partial(replace, more=0)})
            return "", await self._answer(request, result, tell_model=any(result.chips()))

        change = result if isinstance(result, CardEdit) else CardEdit(_unchanged)
        receipt = await request.read(partial(receipts.receipt, of_tap=True))
        wrote = receipt is not None
        if change.notes:
            receipt = receipt or Receipt((), of_tap=True)
            notes = (ReceiptLine(note, failed=True) for note in change.notes[: receipts.MAX_LINES])
            receipt = replace(receipt, lines=(*receipt.lines, *notes))
        try:
            redraw = await self._redrawer.revision_for(request.actor, change.revision(card.reply))
        except CoachError as fault:
            log.warning("card not redrawn", card=card.id, reason=str(fault))
            redraw = _unchanged

        def revise(current: Reply) -> Reply:
            drawn = redraw(change.revision(current))
            most = PANEL_RECEIPTS if card.kind == "panel" else CARD_RECEIPTS
            return receipts.with_tap_receipt(drawn, receipt, most) if receipt else drawn

        is_news = wrote and card.kind != "panel" and not (view and view.is_private)
        await self._outbox.revise({card.id: revise}, urgent=True, tell_model=is_news)
        return result.text if isinstance(result, Toast) else "", wrote


async def respond(surface: Surface, to: Incoming, notice: str) -> None:
    try:
        await surface.respond(to, notice)
    except SurfaceError as fault:
        log.info("notice not shown", surface=surface.platform.name, reason=str(fault))


def _unchanged(shown: Reply) -> Reply:
    return shown


def _typed(values: dict[str, str] | None) -> str:
    """A form closes when it is submitted, so a refusal hands back what was in it."""
    filled = [value for value in (values or {}).values() if value.strip()]
    return f"\nYou entered: {' · '.join(filled)}" if filled else ""
