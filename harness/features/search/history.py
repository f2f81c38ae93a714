"""How long a person's conversations are kept."""

import re
from datetime import datetime, timedelta

from sqlalchemy import Connection

from harness.agent.conversations import MAX_SILENCE
from harness.agent.forgetting import drop_transcripts, erase_older
from harness.common.errors import CoachError
from harness.common.ids import PersonId
from harness.dispatch.feature import Setting
from harness.dispatch.pickers import choice
from harness.features.search.results import erase_results
from harness.people import directory
from harness.people.person import Actor
from harness.people.preferences import Preference, Preferences
from harness.store.pruning import KEPT

YEAR, OFF = "1y", "off"
HISTORY = Preference("history", str, YEAR)
LENGTHS = {YEAR: KEPT["exchanges"], "30d": timedelta(days=30), OFF: MAX_SILENCE}
_SPELLINGS = {
    YEAR: r"(1|a|one)? ?y(ear)?|12 ?months|365 ?d(ays)?",
    "30d": r"30 ?d(ays)?|(1|a|one)? ?month",
    OFF: r"off|none|no|never",
}
_REMARKS = {
    YEAR: "",
    "30d": "older conversations are erased, and Undo does not bring them back",
    OFF: "all but the running conversation is erased, and Undo does not bring it back",
}


def _read(typed: str, actor: Actor) -> str:
    if actor.scope.is_scoped:
        raise CoachError(
            "That setting would reach beyond this chat's scope.", remedy="Use your other surface."
        )
    for value, spelling in _SPELLINGS.items():
        if re.fullmatch(spelling, typed, re.IGNORECASE):
            return value
    raise CoachError(
        "Conversations can be kept for a year, for 30 days, or not at all.",
        remedy="Send /set history 1y, /set history 30d or /set history off.",
    )


SETTING = Setting(
    "history",
    HISTORY,
    "Conversation history",
    example="30d",
    read=_read,
    takes_on=True,
    for_model=False,
    must_agree=True,
    picker=choice(*LENGTHS, hint="A shorter time erases older conversations for good"),
    remark=lambda value, _: _REMARKS[value],
)


def is_kept(preferences: Preferences) -> bool:
    return HISTORY.of(preferences) != OFF


def trim(db: Connection, person: PersonId, preferences: Preferences, now: datetime) -> bool:
    """Erases what is past their limit. False if there was nothing."""
    before = now - LENGTHS[HISTORY.of(preferences)]
    if erased := erase_older(db, person, before, closed_too=not is_kept(preferences)):
        erase_results(db, person)
    return erased


def trim_if_shortened(db: Connection, actor: Actor, old: Preferences) -> None:
    new = actor.person.preferences
    is_shorter = LENGTHS[HISTORY.of(new)] < LENGTHS[HISTORY.of(old)]
    if is_shorter and trim(db, actor.person_id, new, actor.now):
        # They may quote what has gone, in a handover or in the results of a search.
        drop_transcripts(db, actor.person_id)


def trim_all(db: Connection, now: datetime) -> None:
    """The engine's own pruning sees to those who keep a year."""
    for person in directory.find(db):
        if HISTORY.of(person.preferences) != YEAR:
            trim(db, person.id, person.preferences, now)
