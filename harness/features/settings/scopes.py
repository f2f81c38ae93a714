"""`/set scope`: limiting a surface to some projects."""

from collections.abc import Sequence
from dataclasses import replace

from sqlalchemy import Connection, update

from harness.agent.forgetting import erase_conversations
from harness.common.errors import CoachError
from harness.common.ids import CardId, SurfaceName
from harness.common.words import clip
from harness.dispatch.commands import RERUN_COMMAND
from harness.dispatch.feature import Erasure, Registry
from harness.dispatch.redraw import Redrawer
from harness.dispatch.request import Request
from harness.features.settings.changes import refreshed
from harness.inbox.lanes import Lanes
from harness.messages.reply import Choices, Reply, reply
from harness.people.person import MCP, Actor, surface_title
from harness.people.scope import Scope, UnknownProjects, parse_scope
from harness.store import journal, tables


def _split_surface(text: str, chats: Sequence[SurfaceName]) -> tuple[SurfaceName, str]:
    """The surface and its projects, from "CHAT project:work"."""
    name, *projects = text.split(maxsplit=1) or [""]
    if name.lower() not in (*chats, MCP) or not projects:
        raise CoachError(
            f"Name {', '.join(map(str.title, chats))} or MCP, then its projects.",
            remedy=f"For example: /set scope {chats[0]} project:work",
        )
    return name.lower(), projects[0]


def _check_scope(actor: Actor, surface: SurfaceName, scope: Scope) -> None:
    person = actor.person
    if actor.scope.is_scoped and not (surface == actor.surface and actor.scope.contains(scope)):
        raise CoachError(
            "From inside a scope, I can only narrow that scope.",
            remedy="Use your other surface if it has no scope, or the page or the terminal.",
        )
    if scope.is_scoped and all(each.account.surface == surface for each in person.memberships):
        raise CoachError(
            "A scope needs a second surface, or what is outside it would show nowhere.",
            remedy="First open the page with /web, or join another account with /link.",
        )


def _store(
    features: Registry,
    chats: Sequence[SurfaceName],
    db: Connection,
    actor: Actor,
    surface: SurfaceName,
    scope: Scope,
    keep: CardId | None = None,
) -> None:
    """Not undoable, as an Undo from inside the scope would remove it.

    `keep` is the card that will show the receipt.
    """
    actor = refreshed(db, actor)
    chosen = actor.person.preferences
    _check_scope(actor, surface, scope)
    scopes = {
        name: each for name, each in (chosen.scopes | {surface: scope}).items() if each.is_scoped
    }
    if scopes != chosen.scopes:
        features.save_preferences(db, actor, replace(chosen, scopes=scopes))
        if scope.is_scoped:
            _forget_surface(features, db, actor, surface, keep)
    summary = f"{surface_title(surface)} now sees: {scope}."
    if scope.is_scoped and surface in chats and scopes.keys() >= set(chats):
        summary += " Only the page and the terminal see the rest, and can widen a scope."
    journal.record(db, actor, "setting", "scope", summary)


async def set_scope(
    features: Registry,
    chats: Sequence[SurfaceName],
    lanes: Lanes,
    redrawer: Redrawer,
    request: Request,
    words: str,
) -> Reply:
    actor = request.actor
    surface, projects = _split_surface(words, chats)
    in_use = {task.project for task in (await request.tasks.list_of(actor)).tasks.values()}
    try:
        scope = parse_scope(projects, in_use, surface)
    except UnknownProjects as question:
        _check_scope(actor, surface, question.readings[-1])
        choices = tuple(
            RERUN_COMMAND.button(
                clip(f"Only {each}", 60), "set", f"scope {surface} {each.as_typed}"
            )
            for each in question.readings
        )
        asked = f"{question} Nothing is changed yet. What should {surface_title(surface)} see?"
        return reply(asked, Choices(choices))
    tapped = request.card.id if request.card else None
    await request.write(lambda db, who: _store(features, chats, db, who, surface, scope, tapped))
    lanes.cancel_turn(actor.person_id, surface)
    await redrawer.redraw_surface(actor.person_id, surface)
    return reply()


def _forget_surface(
    features: Registry, db: Connection, actor: Actor, surface: SurfaceName, keep: CardId | None
) -> None:
    """Nothing that was said or shown there under its old scope may come back under the new."""
    erase_conversations(db, actor.person_id, surface, keep)
    features.erase_all(db, actor, Erasure(surface=surface))
    # An Undo shows the text that it restores. Only a task's Undo checks the scope first.
    entry = tables.journal.c
    made_there = (entry.person_id == actor.person_id, entry.surface == surface)
    quoting = entry.kind.not_in(("task", "setting"))
    db.execute(update(tables.journal).where(*made_there, quoting), {"can_undo": False})
