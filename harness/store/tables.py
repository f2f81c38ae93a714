"""The engine's tables. JSON is kept as text, since `jsonb` would reorder the model's history."""

from datetime import UTC, datetime
from typing import Any

from sqlalchemy import (
    Boolean,
    Column,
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


def person_column(*, key: bool = False) -> Column[int]:
    owner = ForeignKey("people.id", ondelete="CASCADE")
    return Column("person_id", Integer, owner, nullable=False, primary_key=key)


def required(name: str, kind: Any = Text, default: object = None) -> Column[Any]:
    return Column(name, kind, nullable=False, default=default)


def numbered_table(name: str, *columns: Any) -> Table:
    """Ids give the order of events, so they must not be reused after pruning."""
    return Table(name, metadata, _id(), *columns, sqlite_autoincrement=True)


# One row: the COACH_HOME that this database belongs to, and where that was.
home = Table("home", metadata, Column("name", Text, primary_key=True), required("place"))

people = numbered_table(
    "people",
    required("is_owner", Boolean, False),
    required("preferences"),
    required("secret"),
    required("list_zone"),
    Column("link", Text),
    # The state of the list's files when `seen_tasks` was written; null until it is first read.
    Column("list_stamp", Text),
    required("uses_shell", Boolean, False),
    required("created_at", Instant),
    Column("active_at", Instant),
    Column("wake_at", Instant, index=True),
)

accounts = numbered_table(
    "accounts",
    person_column(),
    required("surface"),
    required("user_id"),
    required("name", Text, ""),
    required("admitted_by"),
    required("is_admitted", Boolean, True),
    required("is_blocked", Boolean, False),
    required("is_greeted", Boolean, False),
    required("heard_at", Instant),
    UniqueConstraint("surface", "user_id"),
    Index("ix_accounts_person", "person_id"),
)

codes = Table(
    "codes",
    metadata,
    Column("hash", Text, primary_key=True),
    person_column(),
    required("purpose"),
    required("expires_at", Instant),
)

inbox = numbered_table(
    "inbox",
    person_column(),
    Column("key", Text, nullable=False, unique=True),
    required("lane"),
    required("surface"),
    Column("message", Text),
    # A digest that outlives the payload, to tell a real edit from one that changed nothing.
    Column("words", Text),
    Column("payload", Text),
    Column("turn", Text),
    required("attempts", Integer, 0),
    required("is_done", Boolean, False),
    required("received_at", Instant),
    Index("ix_inbox_open", "person_id", "is_done"),
)

uploads = Table(
    "uploads",
    metadata,
    Column("handle", Text, primary_key=True),
    person_column(),
    # The key of the message in the inbox.
    required("key"),
    required("size", Integer),
    required("at", Instant),
    # Base64, which a backup can hold.
    required("content"),
)

cards = numbered_table(
    "cards",
    person_column(),
    Column("card", Text, nullable=False, unique=True),
    required("surface"),
    required("user_id"),
    Column("thread", Text),
    required("kind"),
    required("reply"),
    required("actions"),
    # Space-separated, to find the cards that show a task or that a person replies to.
    required("tasks"),
    required("messages", Text, ""),
    # The name of the view that builds it, and the keys that its Undo buttons take back.
    Column("view", Text),
    required("undo_keys", Text, ""),
    required("page_digests", Text, ""),
    required("version", Integer, 1),
    required("sent_version", Integer, 0),
    required("is_silent", Boolean, False),
    required("is_untold", Boolean, False),
    required("is_secret", Boolean, False),
    required("created_at", Instant),
    Index("ix_cards_person", "person_id", "surface", "is_untold"),
    Index("ix_cards_account", "surface", "user_id"),
)

journal = numbered_table(
    "journal",
    person_column(),
    Column("surface", Text),
    required("key"),
    required("kind"),
    required("subject"),
    required("step", Text, ""),
    required("state"),
    Column("before", Text),
    Column("after", Text),
    required("summary", Text, ""),
    required("can_undo", Boolean, True),
    required("at", Instant),
    Index("ix_journal_key", "person_id", "key"),
    Index("ix_journal_state", "person_id", "state"),
)

seen_tasks = Table(
    "seen_tasks",
    metadata,
    person_column(key=True),
    Column("uuid", Text, primary_key=True),
    required("record"),
)

proposals = Table(
    "proposals",
    metadata,
    person_column(key=True),
    Column("key", Text, primary_key=True),
    required("edits"),
    required("expires_at", Instant),
    Column("used_by", Text),
)


conversations = numbered_table(
    "conversations",
    person_column(),
    required("surface"),
    required("fingerprint"),
    Column("baseline", Text),
    required("turns", Integer, 0),
    required("size", Integer, 0),
    required("spoke_at", Instant),
    UniqueConstraint("person_id", "surface"),
)

transcript = numbered_table(
    "transcript",
    Column(
        "conversation_id",
        Integer,
        ForeignKey("conversations.id", ondelete="CASCADE"),
        nullable=False,
        index=True,
    ),
    required("turn"),
    required("message"),
)

exchanges = numbered_table(
    "exchanges",
    person_column(),
    required("surface"),
    required("turn"),
    required("said"),
    required("answered"),
    required("at", Instant),
    # What `full_text` indexes. On SQLite, recreating this table would drop the index's triggers.
    required("words", Text, ""),
    required("is_scoped", Boolean, False),
    # Ended by /new, and so left out of a handover.
    required("is_closed", Boolean, False),
    Index("ix_exchanges_chat", "person_id", "surface", "id"),
    UniqueConstraint("person_id", "turn"),
)

spend = numbered_table(
    "spend",
    person_column(),
    required("turn"),
    required("input_tokens", Integer),
    required("output_tokens", Integer),
    required("cache_read_tokens", Integer),
    required("cache_write_tokens", Integer),
    Column("dollars", Float),
    required("at", Instant),
    Index("ix_spend_person", "person_id", "at"),
)

flags = Table(
    "flags",
    metadata,
    person_column(key=True),
    Column("key", Text, primary_key=True),
    required("value", Text, ""),
    required("at", Instant),
)
