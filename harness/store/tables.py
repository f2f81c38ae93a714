"""Every table. JSON is kept as text, since `jsonb` would reorder the model's history."""

from datetime import UTC, datetime
from typing import Any

from sqlalchemy import (
    Boolean,
    Column,
    Date,
    DateTime,
    Dialect,
    Float,
    ForeignKey,
    Index,
    Integer,
    MetaData,
    Table,
    Text,
    TypeDecorator,
    UniqueConstraint,
)


class Instant(TypeDecorator[datetime]):
    """An aware time, stored in UTC."""

    impl = DateTime
    cache_ok = True

    def process_bind_param(self, value: datetime | None, dialect: Dialect) -> datetime | None:
        return value and value.astimezone(UTC).replace(tzinfo=None)

    def process_result_value(self, value: datetime | None, dialect: Dialect) -> datetime | None:
        return value and value.replace(tzinfo=UTC)


metadata = MetaData()


def _id() -> Column[int]:
    return Column("id", Integer, primary_key=True)


def _person(*, key: bool = False) -> Column[int]:
    owner = ForeignKey("people.id", ondelete="CASCADE")
    return Column("person_id", Integer, owner, nullable=False, primary_key=key)


def _needed(name: str, kind: Any = Text, default: object = None) -> Column[Any]:
    return Column(name, kind, nullable=False, default=default)


def _numbered(name: str, *columns: Any) -> Table:
    """Ids give the order of events, so they must not be reused after pruning."""
    return Table(name, metadata, _id(), *columns, sqlite_autoincrement=True)


# One row: the COACH_HOME that this database belongs to, and where that was.
home = Table("home", metadata, Column("name", Text, primary_key=True), _needed("place"))

people = _numbered(
    "people",
    _needed("is_owner", Boolean, False),
    _needed("preferences"),
    _needed("secret"),
    _needed("list_zone"),
    Column("link", Text),
    # The state of the list's files when `seen_tasks` was written; null until it is first read.
    Column("list_stamp", Text),
    _needed("uses_shell", Boolean, False),
    _needed("created_at", Instant),
    Column("active_at", Instant),
    Column("wake_at", Instant, index=True),
)

accounts = _numbered(
    "accounts",
    _person(),
    _needed("surface"),
    _needed("user_id"),
    _needed("name", Text, ""),
    _needed("admitted_by"),
    _needed("is_admitted", Boolean, True),
    _needed("is_blocked", Boolean, False),
    _needed("is_greeted", Boolean, False),
    _needed("heard_at", Instant),
    UniqueConstraint("surface", "user_id"),
    Index("ix_accounts_person", "person_id"),
)

codes = Table(
    "codes",
    metadata,
    Column("hash", Text, primary_key=True),
    _person(),
    _needed("purpose"),
    _needed("expires_at", Instant),
)

inbox = _numbered(
    "inbox",
    _person(),
    Column("key", Text, nullable=False, unique=True),
    _needed("lane"),
    _needed("surface"),
    Column("message", Text),
    # A digest that outlives the payload, to tell a real edit from one that changed nothing.
    Column("words", Text),
    Column("payload", Text),
    Column("turn", Text),
    _needed("attempts", Integer, 0),
    _needed("is_done", Boolean, False),
    _needed("received_at", Instant),
    Index("ix_inbox_open", "person_id", "is_done"),
)

cards = _numbered(
    "cards",
    _person(),
    Column("card", Text, nullable=False, unique=True),
    _needed("surface"),
    _needed("user_id"),
    Column("thread", Text),
    _needed("kind"),
    _needed("reply"),
    _needed("actions"),
    # Space-separated, to find the cards that show a task or that a person replies to.
    _needed("tasks"),
    _needed("messages", Text, ""),
    _needed("page_digests", Text, ""),
    _needed("version", Integer, 1),
    _needed("sent_version", Integer, 0),
    _needed("is_silent", Boolean, False),
    _needed("is_untold", Boolean, False),
    _needed("is_secret", Boolean, False),
    _needed("created_at", Instant),
    Index("ix_cards_person", "person_id", "surface", "is_untold"),
    Index("ix_cards_account", "surface", "user_id"),
)

journal = _numbered(
    "journal",
    _person(),
    Column("surface", Text),
    _needed("key"),
    _needed("kind"),
    _needed("subject"),
    _needed("step", Text, ""),
    _needed("state"),
    Column("before", Text),
    Column("after", Text),
    _needed("summary", Text, ""),
    _needed("can_undo", Boolean, True),
    _needed("at", Instant),
    Index("ix_journal_key", "person_id", "key"),
    Index("ix_journal_state", "person_id", "state"),
)

seen_tasks = Table(
    "seen_tasks",
    metadata,
    _person(key=True),
    Column("uuid", Text, primary_key=True),
    _needed("record"),
)

proposals = Table(
    "proposals",
    metadata,
    _person(key=True),
    Column("key", Text, primary_key=True),
    _needed("edits"),
    _needed("expires_at", Instant),
    Column("used_by", Text),
)

memories = _numbered(
    "memories",
    _person(),
    _needed("name"),
    _needed("type"),
    _needed("content"),
    Column("surface", Text),
    _needed("is_shared", Boolean, False),
    Column("last_day", Date),
    UniqueConstraint("person_id", "name"),
)

conversations = _numbered(
    "conversations",
    _person(),
    _needed("surface"),
    _needed("fingerprint"),
    Column("baseline", Text),
    _needed("turns", Integer, 0),
    _needed("size", Integer, 0),
    _needed("spoke_at", Instant),
    UniqueConstraint("person_id", "surface"),
)

transcript = _numbered(
    "transcript",
    Column(
        "conversation_id",
        Integer,
        ForeignKey("conversations.id", ondelete="CASCADE"),
        nullable=False,
        index=True,
    ),
    _needed("turn"),
    _needed("message"),
)

exchanges = _numbered(
    "exchanges",
    _person(),
    _needed("surface"),
    _needed("turn"),
    _needed("said"),
    _needed("answered"),
    _needed("at", Instant),
    UniqueConstraint("person_id", "turn"),
)

spend = _numbered(
    "spend",
    _person(),
    _needed("turn"),
    _needed("input_tokens", Integer),
    _needed("output_tokens", Integer),
    _needed("cache_read_tokens", Integer),
    _needed("cache_write_tokens", Integer),
    Column("dollars", Float),
    _needed("at", Instant),
    Index("ix_spend_person", "person_id", "at"),
)

marks = Table(
    "marks",
    metadata,
    _person(key=True),
    Column("key", Text, primary_key=True),
    _needed("value", Text, ""),
    _needed("at", Instant),
)

reminders = _numbered(
    "reminders",
    _person(),
    _needed("name"),
    _needed("text"),
    Column("rule", Text),
    Column("task", Text),
    Column("surface", Text),
    Column("ring_at", Instant, nullable=False, index=True),
    UniqueConstraint("person_id", "name"),
)

notices = _numbered(
    "notices",
    _person(),
    _needed("key"),
    _needed("kind"),
    _needed("task"),
    _needed("detail", Text, ""),
    _needed("tell_at", Instant),
    UniqueConstraint("person_id", "key"),
)

plans = Table(
    "plans",
    metadata,
    _person(key=True),
    Column("day", Date, primary_key=True),
    _needed("plan"),
)
