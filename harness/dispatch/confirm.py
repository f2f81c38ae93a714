"""Confirm, Cancel and Leave out, under a preview."""

from dataclasses import replace
from functools import partial

from sqlalchemy import Connection

from harness.common.errors import ALREADY_ANSWERED, CoachError
from harness.common.words import count
from harness.dispatch import confirmation, other_agents
from harness.dispatch.confirmation import Proposal, Proposed
from harness.dispatch.feature import Feature, Registry, on
from harness.dispatch.preview import CONFIRM, DISMISS, LEAVE_OUT, PREVIEW_PAGE, preview
from harness.dispatch.request import CardEdit, Request, Result
from harness.dispatch.tools import Toolbox
from harness.messages.reply import Part, Reply, text
from harness.people.person import MCP, Actor
from harness.store import journal

TOO_OLD = "That preview is too old to confirm. Ask me again if you still want it."
OUT_OF_DATE = "That preview was out of date, so here is a fresh one."
NOTHING_LEFT = "None of that is left to do."


def confirm_feature(features: Registry) -> Feature:
    return Feature(
        actions=[
            on(CONFIRM, partial(confirm, features)),
            on(DISMISS, dismiss),
            on(LEAVE_OUT, leave_out),
            on(PREVIEW_PAGE, turn_page),
        ]
    )


async def confirm(features: Registry, request: Request, turn: str, seen: str = "") -> Result:
    """Leaves alone whatever has changed since the preview, and makes nothing that it lacked."""
    actor = request.actor
    if other_agents.is_theirs(turn):
        actor = replace(actor, surface=MCP, shown_on=actor.surface)
    if (proposed := await _unanswered(request, turn)) is None:
        return _in_place_of_the_preview(text(TOO_OLD, style="aside"))
    if {e.is_left_out for call in proposed.calls for e in call.effects if e.subjects} == {True}:
        return await dismiss(request, turn)
    box = Toolbox(features.tools, replace(actor, is_model=True), request.database, request.tasks)
    # Read first, so that a list which cannot be read does not use the confirmation up.
    begun = {entry.subject for entry in await request.tasks.writer.recover(actor)}
    await request.tasks.list_of(actor)
    current, unchanged, notes = [], [], []
    for call in proposed.calls:
        wanted = [part for part in box.split(call) if not part.effects[0].is_left_out]
        pairs = [(part.effects[0], await _afresh(box, part)) for part in wanted]
        current += box.join([now for _, now in pairs if now])
        same = []
        for effect, now in pairs:
            # After a crash, this tap's own work is no change made by someone else.
            if now and (now.effects[0].version == effect.version or begun & {*effect.subjects}):
                same.append(now)
            elif effect.subjects and not begun & {*effect.subjects}:
                notes.append(_why_left(now))
        unchanged += box.join(same)

    def answer(db: Connection, who: Actor) -> bool:
        """False if the preview is out of date. Another agent may add to one at any moment."""
        latest = confirmation.waiting(db, who, turn)
        if latest and seen not in ("", confirmation.fingerprint(latest)):
            return False
        if proposed.is_expired:
            confirmation.hold(db, who, turn, current)
        else:
            confirmation.mark_answered(db, who, turn, proposed.calls)
        return not proposed.is_expired

    if not await request.write(answer):
        fresh = await request.read(lambda db, who: preview(db, who, turn))
        lead = text(OUT_OF_DATE if fresh else NOTHING_LEFT, style="aside")
        return _in_place_of_the_preview(lead, *fresh)
    for call in unchanged:
        if any(effect.subjects for effect in call.effects):
            await box.carry_out(call)
    return replace(_in_place_of_the_preview(), notes=tuple(notes))


async def leave_out(request: Request, turn: str, page: str, key: str, way: str) -> Result:
    await request.write(
        lambda db, who: confirmation.leave_out(db, who, turn, key, is_left_out=way == "out")
    )
    return await turn_page(request, turn, page)


async def turn_page(request: Request, turn: str, page: str) -> Result:
    await _unanswered(request, turn)
    drawn = await request.read(lambda db, who: preview(db, who, turn, page))
    return _in_place_of_the_preview(*drawn or [text(TOO_OLD, style="aside")])


async def dismiss(request: Request, turn: str) -> Result:
    proposed = await _unanswered(request, turn)
    changes = confirmation.changes(proposed.calls) if proposed else []

    def cancel(db: Connection, actor: Actor) -> None:
        confirmation.mark_answered(db, actor, turn, [])
        # It speaks only of what was held: the same turn may have made other changes.
        held = f": {count(len(changes), 'change')} not made" if changes else ""
        journal.record(db, actor, "task", "", f"Cancelled{held}")

    await request.write(cancel)
    return _in_place_of_the_preview()


async def _unanswered(request: Request, turn: str) -> Proposed | None:
    """The same tap may answer again, after a crash."""
    proposed = await request.read(lambda db, who: confirmation.load(db, who, turn))
    if proposed and proposed.answered_by not in (None, request.actor.key):
        raise CoachError(ALREADY_ANSWERED)
    return proposed


async def _afresh(box: Toolbox, part: Proposal) -> Proposal | None:
    """None if it can no longer be done."""
    try:
        return await box.propose(part.tool, part.arguments)
    except CoachError:
        return None


def _why_left(now: Proposal | None) -> str:
    if now is None:
        return "One change could no longer be made."
    (effect,) = now.effects
    why = "it has changed since the preview" if effect.subjects else "it is already as asked"
    return f"Left {effect.name} alone: {why}."


def _in_place_of_the_preview(*parts: Part) -> CardEdit:
    def revise(shown: Reply) -> Reply:
        rest = replace(shown, parts=tuple(part for part in shown.parts if part not in parts))
        return rest.without(CONFIRM, *parts)

    return CardEdit(revise)
