"""The table of memories."""

from sqlalchemy import Boolean, Column, Date, Text, UniqueConstraint

from harness.store.tables import numbered_table, person_column, required

memories = numbered_table(
    "memories",
    person_column(),
    required("name"),
    required("type"),
    required("content"),
    Column("surface", Text),
    required("is_shared", Boolean, False),
    Column("last_day", Date),
    UniqueConstraint("person_id", "name"),
)
