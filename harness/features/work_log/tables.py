"""The tables of the work log."""

from sqlalchemy import Boolean, Column, Float, Integer, Table, Text

from harness.store.tables import Instant, metadata, person_column, required

# One row for each source that saw a stretch. `work_log.stretches` counts it once.
work_stretches = Table(
    "work_stretches",
    metadata,
    person_column(key=True),
    Column("task", Text, primary_key=True),
    Column("start", Instant, primary_key=True),
    Column("source", Text, primary_key=True, default="timer"),
    required("seconds", Float),
    required("project"),
    required("state", Text, "believed"),
    # A timer's `start` in Taskwarrior, whose clock need not be the coach's.
    Column("task_start", Instant),
)

work_log_versions = Table(
    "work_log_versions", metadata, person_column(key=True), required("version", Integer)
)

postponements = Table(
    "postponements",
    metadata,
    person_column(key=True),
    Column("task", Text, primary_key=True),
    # A day, or "after-" and the day from whose plan it was dropped.
    Column("moved_to", Text, primary_key=True),
    Column("field", Text, primary_key=True),
    Column("moved_from", Text),
    required("at", Instant),
    required("is_forgiven", Boolean, False),
)
