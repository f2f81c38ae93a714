"""The table of reminders."""

from sqlalchemy import Column, Text, UniqueConstraint

from harness.store.tables import Instant, numbered_table, person_column, required

reminders = numbered_table(
    "reminders",
    person_column(),
    required("name"),
    required("text"),
    Column("rule", Text),
    Column("task", Text),
    Column("surface", Text),
    Column("ring_at", Instant, nullable=False, index=True),
    required("skipped", Text, ""),
    Column("check_in", Text),
    UniqueConstraint("person_id", "name"),
)
