"""Who gets in. Nobody does by default."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime

from sqlalchemy import Connection, update

from harness.common.errors import CoachError
from harness.common.ids import Account, PersonId
from harness.messages.platform import Platform
from harness.people import codes, directory
from harness.people.person import Admission, Person
from harness.store.tables import accounts, exchanges, people, spend


class NoRoom(CoachError):
    """A person has one account on each platform."""


@dataclass(frozen=True)
class Policy:
    zone: str
    """A new person's."""
    allowed: tuple[tuple[Account, ...], ...] = ()
    """Each person's accounts, the owner first."""
    admits_workspace: bool = False


def parse_account(text: str, platforms: Sequence[Platform]) -> Account:
    name, _, user = (part.strip() for part in text.partition(":"))
    known = {each.name: each.user_ids for each in platforms if each.user_ids}
    if (ids := known.get(name.lower())) and re.fullmatch(ids.pattern, user, re.I):
        return Account(name.lower(), user.upper())
    forms = " or ".join(f"{name}:<{ids.called}>" for name, ids in known.items())
    examples = " or ".join(f"{name}:{ids.example}" for name, ids in known.items())
    raise CoachError(
        f"“{text.strip()}” is not an account.", remedy=f"Write {forms}, such as {examples}."
    )


def parse_allowed(text: str, platforms: Sequence[Platform]) -> tuple[tuple[Account, ...], ...]:
    groups = (group for group in text.split(",") if group.strip())
    allowed = tuple(
        tuple(parse_account(each, platforms) for each in group.split("+")) for group in groups
    )
    named = [account for group in allowed for account in group]
    is_doubled = any(len({account.surface for account in group}) < len(group) for group in allowed)
    if is_doubled or len(set(named)) < len(named):
        raise CoachError(
            "An account is named twice, or one person has two on the same platform.",
            remedy="Separate people with commas, and join one person's accounts with +.",
        )
    return allowed


def apply_policy(db: Connection, policy: Policy, now: datetime, *, shuts_out: bool) -> None:
    """Makes the owner if there is none, and admits or shuts out as the settings now say.

    An account that is shut out keeps its data, and has it back once it is admitted again. Only
    the server shuts out: another command may be run from a shell with other settings.
    """
    if not directory.find(db, people.c.is_owner):
        directory.create(db, policy.zone, now, is_owner=True)
    if shuts_out:
        lapsed = ["list"] if policy.admits_workspace else ["list", "workspace"]
        db.execute(
            update(accounts).where(accounts.c.admitted_by.in_(lapsed)), {"is_admitted": False}
        )
    for position, group in enumerate(policy.allowed):
        holders = {account: directory.former_holder(db, account) for account in group}
        person = next(filter(None, holders.values()), None)
        if person is None and position == 0 and _is_unclaimed(db, directory.owner(db), group):
            person = directory.owner(db).id
        person = person or directory.create(db, policy.zone, now)
        for account, holder in holders.items():
            if directory.with_account(db, account) is None:
                directory.attach(db, holder or person, account, "list", now)


def _is_unclaimed(db: Connection, owner: Person, group: tuple[Account, ...]) -> bool:
    """Once the owner has a chat account, a new name at the head of the list is somebody else."""
    held = accounts.select().where(
        accounts.c.person_id == owner.id,
        accounts.c.admitted_by != "local",
        accounts.c.is_greeted,
    )
    return db.execute(held).first() is None and not any(
        owner.membership_on(account.surface) for account in group
    )


def admit(
    db: Connection, account: Account, admitted_by: Admission, zone: str, now: datetime
) -> Person | None:
    """As a person of their own."""
    person = directory.former_holder(db, account) or directory.create(db, zone, now)
    directory.attach(db, person, account, admitted_by, now)
    return directory.load(db, person)


def admit_by_code(
    db: Connection, account: Account, code: str, zone: str, now: datetime
) -> Person | None:
    """For a stranger. None if the code is wrong, used or out of date."""
    if codes.redeem(db, code, "invite", now):
        return admit(db, account, "code", zone, now)
    holder = codes.redeem(db, code, "join", now)
    if person := holder and directory.load(db, holder):
        _require_room(person, account)
        directory.attach(db, person.id, account, "code", now)
    return directory.with_account(db, account)


def merge(db: Connection, keep: Person, empty: Person, now: datetime) -> PersonId:
    """Moves the chat accounts, spend and exchanges of a person with no list, and removes them."""
    for membership in empty.chats:
        _require_room(keep, membership.account)
        directory.attach(db, keep.id, membership.account, membership.admitted_by, now)
    for table in (spend, exchanges):
        db.execute(update(table).where(table.c.person_id == empty.id).values(person_id=keep.id))
    if empty.is_owner:
        directory.change(db, keep.id, is_owner=True)
    directory.remove(db, empty.id)
    return keep.id


def _require_room(person: Person, account: Account) -> None:
    if person.membership_on(account.surface):
        raise NoRoom(
            f"That code is for someone who already has a {account.surface.title()} account here.",
            remedy="To admit another person, the owner runs `coach pair --new`.",
        )
