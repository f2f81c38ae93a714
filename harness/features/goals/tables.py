"""The table of goals. Progress is never stored."""

from sqlalchemy import Boolean, Column, Date, Integer, Text, UniqueConstraint

from harness.store.tables import numbered_table, person_column, required

goals = numbered_table(
    "goals",
    person_column(),
    required("key"),
    required("name"),
    required("filter"),
    required("target", Integer),
    required("unit"),
    required("since", Date),
    Column("surface", Text),
    required("is_shared", Boolean),
    Column("offered_on", Date),
    UniqueConstraint("person_id", "key"),
)
