"""Weekly goals."""

import sqlalchemy as sa
from alembic import op

revision = "0010"
down_revision = "0009"


def upgrade() -> None:
    owner = sa.ForeignKey("people.id", ondelete="CASCADE")
    op.create_table(
        "goals",
        sa.Column("id", sa.Integer(), primary_key=True),
        sa.Column("person_id", sa.Integer(), owner, nullable=False),
        *(sa.Column(name, sa.Text(), nullable=False) for name in ("key", "name", "filter", "unit")),
        sa.Column("target", sa.Integer(), nullable=False),
        sa.Column("since", sa.Date(), nullable=False),
        sa.Column("surface", sa.Text()),
        sa.Column("is_shared", sa.Boolean(), nullable=False),
        sa.Column("offered_on", sa.Date()),
        sa.UniqueConstraint("person_id", "key"),
        sqlite_autoincrement=True,
    )
