"""The tables of the work log."""

from sqlalchemy import Column, Float, Table, Text

from harness.store.tables import Instant, metadata, person_column, required

work_stretches = Table(
    "work_stretches",
    metadata,
    person_column(key=True),
    Column("task", Text, primary_key=True),
    Column("start", Instant, primary_key=True),
    required("seconds", Float),
    required("project"),
)

postponements = Table(
    "postponements",
    metadata,
    person_column(key=True),
    Column("task", Text, primary_key=True),
    # A day, or "after-" and the day from whose plan it was dropped.
    Column("moved_to", Text, primary_key=True),
    required("at", Instant),
)
