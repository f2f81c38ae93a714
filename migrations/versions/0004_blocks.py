"""The blocks of a schedule that a person has accepted."""

import sqlalchemy as sa
from alembic import op

revision = "0004"
down_revision = "0003"


def upgrade() -> None:
    owner = sa.ForeignKey("people.id", ondelete="CASCADE")
    op.create_table(
        "blocks",
        sa.Column("person_id", sa.Integer(), owner, primary_key=True),
        sa.Column("task", sa.Text(), primary_key=True),
        sa.Column("start", sa.DateTime(), primary_key=True),
        sa.Column("end", sa.DateTime(), nullable=False),
        sa.Column("is_pinned", sa.Boolean(), nullable=False),
    )
