"""Linked calendars, and the events that were written to them."""

import sqlalchemy as sa
from alembic import op

revision = "0006"
down_revision = "0005"


def upgrade() -> None:
    op.create_table(
        "calendar_links",
        _person(),
        sa.Column("url", sa.Text(), nullable=False),
        sa.Column("failing_since", sa.DateTime()),
        sa.Column("told", sa.Text()),
    )
    op.create_table(
        "calendar_events",
        _person(),
        sa.Column("calendar", sa.Text(), primary_key=True),
        sa.Column("uid", sa.Text(), primary_key=True),
        sa.Column("task", sa.Text(), nullable=False),
        sa.Column("start", sa.DateTime(), nullable=False),
        sa.Column("end", sa.DateTime(), nullable=False),
        sa.Column("checksum", sa.Text(), nullable=False),
        sa.Column("state", sa.Text(), nullable=False),
    )


def _person() -> sa.Column[int]:
    owner = sa.ForeignKey("people.id", ondelete="CASCADE")
    return sa.Column("person_id", sa.Integer(), owner, primary_key=True)
