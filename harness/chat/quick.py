"""The quick lane: commands and taps, which never wait for the model."""

import asyncio
from collections.abc import Callable
from dataclasses import replace
from datetime import date
from functools import partial
from typing import TypeVar

import structlog
from sqlalchemy import Connection

from harness.chat import live, receipts
from harness.chat.closing import follow_up, send_answer
from harness.chat.coach import Coach, Request
from harness.chat.commands import COMMAND, SAFE_TO_TELL, SECRET, run_command
from harness.chat.results import Change, Notice, Result
from harness.chat.taps import ACTIONS
from harness.coaching import plans
from harness.lanes import cards
from harness.lanes.cards import Card, Post
from harness.lanes.inbox import MOST_ATTEMPTS, Job
from harness.messages.errors import CoachError, explain
from harness.messages.ids import CardId
from harness.messages.incoming import Incoming, Pressed, Said
from harness.messages.reply import Action, Receipt, ReceiptLine, Reply, reply
from harness.messages.surface import Surface, SurfaceError
from harness.people import directory
from harness.people.person import Actor
from harness.store import journal
from harness.store.database import DatabaseDown

T = TypeVar("T")
log = structlog.get_logger()

ACKNOWLEDGE_WITHIN = 0.7
"""Seconds. A tap is usually done sooner, and its one acknowledgement can then say how it went."""
CARD_RECEIPTS = 10
PANEL_RECEIPTS = 3
"""The panel must stay one message. /undo reaches the taps before those."""
TOO_OLD = "That message is too old for its buttons to work. /tasks shows your tasks afresh."
GAVE_UP = "I stopped several times while working on that, so I have given up on it. Try it again."


class _Rehearsal(Request):
    """A tap whose write outlived a crash. It runs again only to learn how its card changes."""

    async def write(self, work: Callable[[Connection, Actor], T]) -> T:
        def taken_back(db: Connection, actor: Actor) -> T:
            with db.begin_nested() as savepoint:
                result = work(db, actor)
                savepoint.rollback()
            return result

        return await super().write(taken_back)


async def run_quick(coach: Coach, actor: Actor, job: Job) -> None:
    arrival = job.arrivals[0]
    request = Request(coach, actor, arrival)
    with coach.outbox.holding_redraws(arrival.account):
        done = await _recover(request) if job.attempt > 1 else set()
        if job.attempt > MOST_ATTEMPTS:
            wrote = await _answer(request, reply(GAVE_UP))
        elif isinstance(arrival, Pressed):
            wrote = await _tap(request, arrival, done)
        elif isinstance(arrival, Said):
            wrote = await _message(request, arrival, done)
        else:
            await _open_panel(request)
            return
    await follow_up(coach, actor, arrival.account, wrote=wrote)


async def respond(surface: Surface, to: Incoming, notice: str) -> None:
    try:
        await surface.respond(to, notice)
    except SurfaceError as fault:
        log.info("notice not shown", surface=surface.name, reason=str(fault))


async def _recover(request: Request) -> set[journal.Kind]:
    """What an earlier attempt has written. The task service repeats none of its own writes."""
    try:
        await request.coach.tasks.writer.settle(request.actor)
    except DatabaseDown:
        raise
    except CoachError as fault:
        log.warning("interrupted write still open", reason=str(fault))
    entries = await request.read(lambda db, who: journal.entries_of(db, who.person_id, who.key))
    return {entry.kind for entry in entries if entry.state == "done"}


async def _open_panel(request: Request) -> None:
    coach, actor, account = request.coach, request.actor, request.arrival.account
    try:
        await live.show_panel(coach, actor, account, None)
    except DatabaseDown:
        raise
    except CoachError as fault:
        await live.post_panel(coach, actor, account, reply(str(fault), view=Action("panel")))


async def _message(request: Request, said: Said, done: set[journal.Kind]) -> bool:
    command = COMMAND.fullmatch(said.text)
    name = command[1].lower() if command else ""
    # Run again, "/done report" might find another task to finish.
    if done and name in ("done", "undo"):
        return await _answer(request, reply())
    result: Result
    try:
        if said.edited:
            raise CoachError("Editing a command does not run it again.", remedy="Send a new one.")
        if command:
            result = await run_command(request, name, command[2] or "")
        else:
            result = await _reply_to_prompt(request, said)
    except DatabaseDown:
        raise
    except Exception as error:
        result = reply(explain(error))
    if isinstance(result, Notice):
        result = reply(result.text)
    shown = result if isinstance(result, Reply) else reply()
    return await _answer(request, shown, tell_model=name in SAFE_TO_TELL, is_secret=name in SECRET)


async def _reply_to_prompt(request: Request, said: Said) -> Result:
    card = await request.read(lambda db, _: cards.prompt_answered_by(db, said))
    if card is None or card.reply.on_reply is None:
        raise CoachError("That question is no longer open.")
    action = card.reply.on_reply
    return await ACTIONS[action.name](replace(request, values={"text": said.text}), *action.args)


async def _answer(
    request: Request, shown: Reply, *, tell_model: bool = False, is_secret: bool = False
) -> bool:
    """Sends it with its receipt, and returns whether anything was written."""
    coach, arrival = request.coach, request.arrival
    receipt = await request.read(receipts.receipt)
    # Joining accounts may just have made this account another person's.
    person = await request.read(lambda db, _: directory.with_account(db, arrival.account))
    actor = replace(request.actor, person=person or request.actor.person)
    whole = replace(shown, parts=(*shown.parts, *filter(None, [receipt])))
    post = Post(actor.person_id, actor.key, arrival.destination, whole, is_secret=is_secret)
    post = replace(post, tell_model=tell_model or receipt is not None)
    await send_answer(coach, actor, post)
    return receipt is not None


async def _tap(request: Request, tap: Pressed, done: set[journal.Kind]) -> bool:
    card_id, _, action_id = tap.button.partition(".")
    card = await request.read(lambda db, _: cards.load(db, CardId(card_id)))
    is_theirs = card and card.person == request.actor.person_id and card.to.account == tap.account
    action = card.actions.get(action_id) if card and is_theirs else None
    if card is None or action is None:
        is_gone = card is None or is_theirs
        await respond(request.surface, tap, TOO_OLD if is_gone else "That button is not yours.")
        return False
    request = replace(request, card=card, values=tap.values)
    work = asyncio.ensure_future(_carry_out(request, card, action, done))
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
        await request.coach.outbox.post(
            Post(card.person, f"notice:{tap.key}", card.to, reply(notice))
        )
    if not is_late:
        request.coach.background.start(respond(request.surface, tap, "" if is_message else notice))
    return wrote


async def _carry_out(
    request: Request, card: Card, action: Action, done: set[journal.Kind]
) -> tuple[str, bool]:
    """Returns what to say in passing, and whether anything was written."""
    result: Result
    acting = _Rehearsal(**vars(request)) if done - {"task"} else request
    try:
        result = await ACTIONS[action.name](acting, *action.args)
    except DatabaseDown:
        raise
    except Exception as error:
        result = Notice(explain(error) + _typed(request.values))
    if acting is not request and isinstance(result, Notice):
        result = None  # It would object to its own earlier work, which the receipt reports.
    if (view := card.reply.view) and view.name == "plan" and view.args:
        day = date.fromisoformat(view.args[0])
        await request.write(lambda db, who: plans.touch(db, who.person_id, day))
    if isinstance(result, Reply):
        return "", await _answer(request, result, tell_model=any(result.chips()))

    coach = request.coach
    change = result if isinstance(result, Change) else Change(_unchanged)
    receipt = await request.read(partial(receipts.receipt, of_tap=True))
    wrote = receipt is not None
    if change.notes:
        receipt = receipt or Receipt((), of_tap=True)
        notes = (ReceiptLine(note, failed=True) for note in change.notes[: receipts.MOST_LINES])
        receipt = replace(receipt, lines=(*receipt.lines, *notes))
    try:
        redraw = await live.redrawing(coach, request.actor, change.revision(card.reply))
    except DatabaseDown:
        raise
    except CoachError as fault:
        log.warning("card not redrawn", card=card.id, reason=str(fault))
        redraw = _unchanged

    def revise(current: Reply) -> Reply:
        drawn = redraw(change.revision(current))
        most = PANEL_RECEIPTS if card.kind == "panel" else CARD_RECEIPTS
        return receipts.with_tap_receipt(drawn, receipt, most) if receipt else drawn

    is_news = wrote and card.kind != "panel" and not (view and view.name == "memories")
    await coach.outbox.revise({card.id: revise}, urgent=True, tell_model=is_news)
    return result.text if isinstance(result, Notice) else "", wrote


def _unchanged(shown: Reply) -> Reply:
    return shown


def _typed(values: dict[str, str] | None) -> str:
    """A form closes when it is submitted, so a refusal hands back what was in it."""
    filled = [value for value in (values or {}).values() if value.strip()]
    return f"\nYou entered: {' · '.join(filled)}" if filled else ""
