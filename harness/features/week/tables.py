"""The table of accepted blocks."""

from sqlalchemy import Boolean, Column, Table, Text

from harness.store.tables import Instant, metadata, person_column, required

blocks = Table(
    "blocks",
    metadata,
    person_column(key=True),
    Column("task", Text, primary_key=True),
    Column("start", Instant, primary_key=True),
    required("end", Instant),
    required("is_pinned", Boolean),
)
