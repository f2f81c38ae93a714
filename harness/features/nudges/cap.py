"""The daily cap on messages that ring unasked."""

from sqlalchemy import Connection

from harness.features.nudges.settings import CAP
from harness.people.person import Actor
from harness.store.flags import claim_flag, read_flags


def has_room(db: Connection, actor: Actor) -> bool:
    return len(read_flags(db, actor.person_id, _today(actor))) < CAP.of(actor.person.preferences)


def count(db: Connection, actor: Actor, key: str) -> None:
    claim_flag(db, actor.person_id, _today(actor) + key, actor.now)


def _today(actor: Actor) -> str:
    return f"nudged:{actor.now.date()}:"
