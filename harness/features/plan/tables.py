"""The table of plans."""

from sqlalchemy import Column, Date, Table

from harness.store.tables import metadata, person_column, required

plans = Table(
    "plans",
    metadata,
    person_column(key=True),
    Column("day", Date, primary_key=True),
    required("plan"),
)
