"""Expiring secrets that admit an account or sign a browser in. Only their hashes are stored."""

import re
import secrets
from datetime import UTC, datetime, timedelta
from typing import Literal

from sqlalchemy import Connection, delete, insert, select

from harness.common.codec import digest
from harness.common.ids import PersonId
from harness.people import directory
from harness.people.person import Person
from harness.store.database import value_of
from harness.store.flags import read_flag, set_flag
from harness.store.tables import codes

Purpose = Literal["join", "invite", "sign-in", "session"]
"""`join` adds an account to the code's person; `invite` admits somebody new."""

LIFETIMES: dict[Purpose, timedelta] = {
    "join": timedelta(minutes=30),
    "invite": timedelta(hours=24),
    "sign-in": timedelta(minutes=10),
    "session": timedelta(days=30),
}

BAD_CODE = "That code is wrong, used or out of date."

_LETTERS = "23456789ABCDEFGHJKMNPQRSTUVWXYZ"
_PAIRING_CODE = re.compile(rf"\bCAS-([{_LETTERS}]{{5}})-?([{_LETTERS}]{{5}})\b", re.I)


def find_pairing_code(text: str) -> str | None:
    found = _PAIRING_CODE.search(text)
    return f"CAS-{found[1]}-{found[2]}".upper() if found else None


def issue(db: Connection, person: PersonId, purpose: Purpose, now: datetime) -> str:
    if purpose in ("join", "invite"):
        letters = "".join(secrets.choice(_LETTERS) for _ in range(10))
        code = f"CAS-{letters[:5]}-{letters[5:]}"
    else:
        code = secrets.token_urlsafe(32)
    expiry = now.astimezone(UTC) + LIFETIMES[purpose]
    db.execute(
        insert(codes).values(hash=_hash(code), person_id=person, purpose=purpose, expires_at=expiry)
    )
    return code


def holder(db: Connection, code: str, purpose: Purpose, now: datetime) -> PersonId | None:
    """Whose it is, without using it up."""
    is_valid = [codes.c.hash == _hash(code), codes.c.purpose == purpose, codes.c.expires_at > now]
    if purpose != "session":
        # A code issued while the clock was set ahead must not stay valid for that long.
        is_valid.append(codes.c.expires_at <= now.astimezone(UTC) + 2 * LIFETIMES[purpose])
    return value_of(db, select(codes.c.person_id).where(*is_valid), PersonId)


def redeem(db: Connection, code: str, purpose: Purpose, now: datetime) -> PersonId | None:
    if person := holder(db, code, purpose, now):
        db.execute(delete(codes).where(codes.c.hash == _hash(code)))
    return person


def open_session(db: Connection, sign_in_code: str, now: datetime) -> str | None:
    """Trades a sign-in code for a session's. None if it is wrong, used or out of date."""
    holder_id = redeem(db, sign_in_code, "sign-in", now)
    person = directory.load(db, holder_id) if holder_id else None
    if person is None or not (person.is_owner or _chat_accounts(person)):
        return None
    session = issue(db, person.id, "session", now)
    set_flag(db, person.id, _accounts_flag(session), now, " ".join(_chat_accounts(person)))
    return session


def signed_in(db: Connection, session: str, now: datetime) -> Person | None:
    """Any of their chat accounts may have asked for the link, so none may since be shut out."""
    holder_id = holder(db, session, "session", now)
    person = directory.load(db, holder_id) if holder_id else None
    accounts_then = read_flag(db, person.id, _accounts_flag(session)) if person else None
    if person is None or accounts_then is None:
        return None
    return person if set(accounts_then.split()) <= set(_chat_accounts(person)) else None


def _chat_accounts(person: Person) -> list[str]:
    return [str(chat.account) for chat in person.chats]


def _accounts_flag(session: str) -> str:
    """The key of the flag that lists the chat accounts which the person had at sign-in."""
    return f"session:{_hash(session)}"


def _hash(code: str) -> str:
    return digest(code, length=64)
