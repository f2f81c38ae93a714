"""Forgetting reaches the plans too, since the model wrote their words from what it knew."""

from collections.abc import Callable
from dataclasses import replace
from datetime import date

from sqlalchemy import Connection, update

from harness.coaching import plans
from harness.coaching.plans import PLAN, Plan
from harness.lanes import cards
from harness.memory import memories
from harness.memory.forgetting import erase_conversations
from harness.messages.ids import CardId, SurfaceName
from harness.messages.reply import Action, Reply, TaskCard, reply
from harness.messages.rows import plain_text
from harness.people.person import Actor
from harness.store import journal, tables


def forget_memory(db: Connection, actor: Actor, name: str) -> None:
    traces = memories.forget(db, actor, name)
    _erase_from_plans(db, actor, lambda plan: traces.are_in(_words(plan)))
    for card in cards.views(db, actor.person_id, "plan", traces.may_be_in):
        if traces.are_in(plain_text(card.reply)):
            cards.revise(db, card.id, _tasks_alone)


def forget_everything(db: Connection, actor: Actor, keep: CardId) -> None:
    memories.forget_everything(db, actor, keep)
    _erase_from_plans(db, actor, lambda _: True)
    for card in cards.views(db, actor.person_id, "plan"):
        cards.revise(db, card.id, _tasks_alone)


def forget_surface(db: Connection, actor: Actor, surface: SurfaceName, keep: CardId | None) -> None:
    """Nothing that was said or shown there under its old scope may come back under the new."""
    erase_conversations(db, actor.person_id, surface, keep)
    _erase_from_plans(db, actor, lambda plan: plan.written_on == surface)
    # An Undo quotes what it restores. That of a task checks the scope for itself.
    entry = tables.journal.c
    made_there = (entry.person_id == actor.person_id, entry.surface == surface)
    quoting = entry.kind.in_(("memory", "reminder", "plan"))
    db.execute(update(tables.journal).where(*made_there, quoting), {"can_undo": False})
    # The panel's heading names its filter.
    for card in cards.views(db, actor.person_id, "panel"):
        if card.to.account.surface == surface:
            cards.revise(db, card.id, lambda shown: replace(shown, view=Action("panel")))


def _erase_from_plans(db: Connection, actor: Actor, is_meant: Callable[[Plan], bool]) -> None:
    for plan in filter(is_meant, plans.between(db, actor.person_id, date.min, date.max)):
        bare = tuple(replace(item, reason="") for item in plan.items)
        plans.store(db, actor.person_id, replace(plan, intro=(), items=bare))
    for entry in journal.entries_since(db, actor.person_id, "plan", actor.person.created_at):
        images = filter(None, (entry.before, entry.after))
        if any(is_meant(PLAN.load(image["plan"])) for image in images):
            journal.erase(db, actor.person_id, "plan", entry.subject)


def _words(plan: Plan) -> str:
    return plain_text(reply(*plan.intro, *(item.reason for item in plan.items)))


def _tasks_alone(shown: Reply) -> Reply:
    """Only our copy changes here. The chat's follows when the plan is next drawn."""
    listed = (replace(part, note="") for part in shown.parts if isinstance(part, TaskCard))
    return replace(shown, parts=(*shown.parts[:1], *listed))
