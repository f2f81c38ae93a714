"""Erases the model's text from plans when a memory that it may repeat is forgotten."""

from dataclasses import replace
from datetime import date

from sqlalchemy import Connection

from harness.dispatch.feature import Erasure
from harness.features.plan import plans
from harness.features.plan.plans import PLAN, Plan
from harness.features.plan.view import PLAN_VIEW
from harness.messages.reply import Reply, TaskCard, reply
from harness.messages.rows import plain_text
from harness.outbox import cards
from harness.people.person import Actor
from harness.store import journal


def erase_from_plans(db: Connection, actor: Actor, erasure: Erasure) -> None:
    def is_meant(plan: Plan) -> bool:
        return erasure.surface in (None, plan.written_on) and erasure.holds(_words(plan))

    if erasure.surface is None:
        for card in cards.views(db, actor.person_id, PLAN_VIEW.name, erasure.may_hold):
            if erasure.holds(plain_text(card.reply)):
                cards.revise(db, card.id, _tasks_alone)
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
