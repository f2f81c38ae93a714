"""People and their accounts, as stored. Nothing is cached: other commands change them too."""

import json
import secrets
from collections import defaultdict
from datetime import datetime
from functools import lru_cache
from typing import Any
from zoneinfo import ZoneInfo

from sqlalchemy import ColumnElement, Connection, Result, bindparam, delete, insert, select, update

from harness.common.codec import to_json
from harness.common.ids import Account, PersonId, SurfaceName
from harness.people.person import LINK, Actor, Admission, Link, Membership, Person
from harness.people.preferences import Preferences, from_image, to_image
from harness.store.database import value_of
from harness.store.tables import accounts, people, seen_tasks


@lru_cache(256)
def _read_preferences(stored: str) -> Preferences:
    return from_image(json.loads(stored))


# Every message runs these, and building a statement costs more than running it.
_EVERYONE = (
    select(people, *(column for column in accounts.c if column.name != "id"))
    .outerjoin_from(
        people, accounts, (accounts.c.person_id == people.c.id) & accounts.c.is_admitted
    )
    .order_by(people.c.id, accounts.c.id)
)
_ONE = _EVERYONE.where(people.c.id == bindparam("person"))
_CHANGE = update(people).where(people.c.id == bindparam("person"))
_IS_ACCOUNT = (accounts.c.surface == bindparam("on")) & (accounts.c.user_id == bindparam("user"))
_HOLDER = select(accounts.c.person_id).where(_IS_ACCOUNT)
_ADMITTED = _HOLDER.where(accounts.c.is_admitted)
_CHANGE_ACCOUNT = update(accounts).where(_IS_ACCOUNT)
_HEAR = _CHANGE_ACCOUNT.where(accounts.c.heard_at < bindparam("sent_at"))
_UNBLOCK = _CHANGE_ACCOUNT.where(accounts.c.is_blocked).values(is_blocked=False)


def load(db: Connection, person: PersonId) -> Person | None:
    return next(iter(_people(db.execute(_ONE, {"person": person}))), None)


def owner(db: Connection) -> Person:
    return find(db, people.c.is_owner)[0]


def admitted(db: Connection, account: Account) -> PersonId | None:
    return value_of(db, _ADMITTED, PersonId, **_named(account))


def with_account(db: Connection, account: Account) -> Person | None:
    person = admitted(db, account)
    return load(db, person) if person else None


def find(db: Connection, where: ColumnElement[bool] | None = None) -> list[Person]:
    return _people(db.execute(_EVERYONE if where is None else _EVERYONE.where(where)))


def _people(found: Result[Any]) -> list[Person]:
    rows = found.all()
    memberships = defaultdict(list)
    for row in rows:
        if row.surface:
            account = Account(row.surface, row.user_id)
            memberships[row.id].append(
                Membership(account, row.name, row.admitted_by, row.is_blocked, row.is_greeted)
            )
    return [
        Person(
            row.id,
            row.is_owner,
            _read_preferences(row.preferences),
            row.secret,
            ZoneInfo(row.list_zone),
            row.link and LINK.load(row.link),
            row.list_stamp,
            row.uses_shell,
            row.created_at,
            row.active_at,
            tuple(memberships[row.id]),
        )
        for row in {row.id: row for row in rows}.values()
    ]


def create(db: Connection, zone: str, now: datetime, *, is_owner: bool = False) -> PersonId:
    values = {
        "is_owner": is_owner,
        "preferences": to_json(to_image(Preferences(zone))),
        "secret": secrets.token_hex(32),
        "list_zone": zone,
        "created_at": now,
        "wake_at": now,
    }
    return PersonId(db.execute(insert(people).returning(people.c.id), values).scalar_one())


def change(db: Connection, person: PersonId, **columns: object) -> None:
    db.execute(_CHANGE, {"person": person, **columns})


def preferences_of(db: Connection, actor: Actor) -> Preferences:
    """As stored now: the actor's own may be older."""
    return (load(db, actor.person_id) or actor.person).preferences


def save_preferences(db: Connection, person: PersonId, chosen: Preferences, now: datetime) -> None:
    """Also wakes the person's schedule, which depends on them."""
    change(db, person, preferences=to_json(to_image(chosen)), wake_at=now)
    # While the list is empty, its zone can follow: the first one is often only a guess.
    has_tasks = select(seen_tasks.c.uuid).where(seen_tasks.c.person_id == person).exists()
    is_free = (people.c.id == person, people.c.link.is_(None), ~has_tasks)
    db.execute(update(people).where(*is_free).values(list_zone=chosen.zone))


def switch_list(
    db: Connection, person: PersonId, link: Link | None, list_zone: str, now: datetime
) -> None:
    """What was last seen belonged to the other list, so it is forgotten."""
    db.execute(delete(seen_tasks).where(seen_tasks.c.person_id == person))
    stored = link and LINK.dump(link)
    change(db, person, link=stored, list_zone=list_zone, list_stamp=None, wake_at=now)


def remove(db: Connection, person: PersonId) -> None:
    """Takes all their rows with it."""
    db.execute(delete(people).where(people.c.id == person))


def former_holder(db: Connection, account: Account) -> PersonId | None:
    """Whose account this is or was, admitted or not."""
    return value_of(db, _HOLDER, PersonId, **_named(account))


def attach(
    db: Connection, person: PersonId, account: Account, admitted_by: Admission, now: datetime
) -> None:
    values = {"person_id": person, "admitted_by": admitted_by, "is_admitted": True}
    if former_holder(db, account):
        change_account(db, account, **values)
    else:
        place = {"surface": account.surface, "user_id": account.user, "heard_at": now}
        db.execute(insert(accounts), values | place)
    change(db, person, wake_at=now)


def change_account(db: Connection, account: Account, **columns: object) -> None:
    db.execute(_CHANGE_ACCOUNT, _named(account) | columns)


def note_heard(
    db: Connection, person: PersonId, account: Account, sent_at: datetime | None, now: datetime
) -> None:
    """`sent_at` is given for a message that stands in the platform's history."""
    change(db, person, active_at=now)
    if sent_at:
        db.execute(_HEAR, _named(account) | {"sent_at": sent_at, "heard_at": sent_at})
    if db.execute(_UNBLOCK, _named(account)).rowcount:
        change(db, person, wake_at=now)


def last_heard(db: Connection, surface: SurfaceName) -> dict[Account, datetime]:
    rows = db.execute(select(accounts).where(accounts.c.surface == surface, accounts.c.is_admitted))
    return {Account(surface, row.user_id): row.heard_at for row in rows}


def _named(account: Account) -> dict[str, object]:
    return {"on": account.surface, "user": account.user}
